"""Tokens with hashtags cut into their words, so that "#PrayForNepal" holds "Nepal"."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.ragged import Ragged
from streamgeo.languages.tokens import tokenize

IN_HASHTAG = 1 << 13  # a further bit of a token's shape: one word of a hashtag that has several

_END = 1 << 62  # past every position
_HASHTAG = re.compile(r"#(\w{4,60})\b")
# Hashtags without capitals are cut only at words that often frame a place's name.
_OPENING = r"pray(?:ers|ing)?(?:for|4)|standwith|helpfor|occupy|onlyin|visit|save"
_CLOSING = (
    r"flood(?:s|ing|relief)?|(?:wild|bush)?fires?|(?:earth)?quake|storms?|tornado|strong"
    r"|attacks?|shooting|protests?|elections?|weather|news|crisis"
)
_FRAMED = re.compile(rf"((?i:{_OPENING}))?(.{{2,}}?)((?:{_CLOSING})\d*)?")
_CAMEL = re.compile(
    r"(?=[A-Z])(?:(?<=[^\W_A-Z])(?<!Mc)|(?<=[A-Z])(?=.[a-z]{2}))|(?=\d)(?<=[^\W\d]{3})"
)


@lru_cache(maxsize=1 << 14)
def _cut(hashtag: str) -> tuple[str, tuple[int, ...]]:
    """The hashtag with spaces between its words, and where in the original they were put.

    >>> [_cut(tag)[0] for tag in ("PrayForNepal", "keralafloods", "Tokyo2020", "McAllen_TX")]
    ['Pray For Nepal', 'kerala floods', 'Tokyo 2020', 'McAllen TX']
    """
    framed = _FRAMED.fullmatch(hashtag)
    found = {match.start() for match in _CAMEL.finditer(hashtag)}
    if framed:
        found = {cut for cut in found if cut < framed.end(2) - 1} | set(framed.span(2))
    cuts = sorted(found - {0, len(hashtag)})
    words = (hashtag[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
    return " ".join(words).replace("_", " "), tuple(cuts)


def tokenize_hashtags(texts: Sequence[str]) -> Ragged:
    """Each text's tokens. Their offsets index the text as it was given."""
    added: list[int] = []  # each added space, as row << 32 | its offset in the spaced text
    edges: list[int] = []  # likewise the start and end of each hashtag that was cut
    spaced = [
        _space(text, row << 32, added, edges) if "#" in text else text
        for row, text in enumerate(texts)
    ]
    rows = tokenize(spaced).rows
    if edges:
        _restore(rows.values, rows.offsets, np.array([*added, _END]), np.array([*edges, _END]))
    return rows


@kernel
def _restore(tokens: Records, bounds: Integers, added: Integers, edges: Integers) -> None:
    """Take the added spaces out of the tokens' offsets, and mark the words of cut hashtags."""
    space = edge = 0
    for row in range(len(bounds) - 1):
        base = row << 32
        while added[space] < base:
            space += 1
        earlier = space
        for i in range(bounds[row], bounds[row + 1]):
            token = tokens[i]
            while added[space] < base + token.start:
                space += 1
            while edges[edge] <= base + token.start:
                edge += 1
            token.shape |= edge % 2 * IN_HASHTAG
            token.start -= space - earlier  # no token holds a space, so its end moves as far
            token.end -= space - earlier


def _space(text: str, base: int, added: list[int], edges: list[int]) -> str:
    earlier = len(added)

    def replace(match: re.Match[str]) -> str:
        words, cuts = _cut(match[1])
        if " " in words:
            start = base + match.start(1) + len(added) - earlier
            added.extend([start + cut + i for i, cut in enumerate(cuts)])
            edges.extend((start, start + len(words)))
        return "#" + words

    return _HASHTAG.sub(replace, text)
