"""A tokenizer for whole batches, with no vocabulary to grow.

A token is a word, a link or one other character. Its `key` hashes its letters in lower case
without accents, dots or apostrophes, so "Bogotá" is "BOGOTA" and "U.S." is "us".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.ragged import Ragged, offsets_of
from streamgeo.text.assets import load_arrays

# Classes of characters. data/characters.npz has each one's class and its folded form.
SPACE, NEWLINE, SYMBOL, APOSTROPHE, IDEOGRAPH, MARK, NUMERAL, LOWER_CASE, UPPER_CASE = range(9)

# Bits of a token's shape.
WORD = 1
CAPITAL = 2  # starts with a capital
UPPER = 4  # two capitals or more, and no small letter
MIXED = 8  # small letters, and a capital after the first: "McAllen"
DIGIT = 16  # holds a digit
DOTTED = 32  # "U.S."
HASHTAG = 64  # the "#" is outside the span
HANDLE = 128  # the "@" is outside the span
LINK = 256
POSSESSIVE = 512  # "'s"
SPACED = 1024  # follows white space
LINE_START = 2048
SENTENCE_START = 4096  # the first word of a line, or after . ! ? : or an opening quote

TOKEN = np.dtype([("key", "u8"), ("start", "i4"), ("end", "i4"), ("shape", "i4")], align=True)

FNV_BASIS = np.uint64(0xCBF29CE484222325)
FNV_PRIME = np.uint64(0x100000001B3)

_LAST = 0xFFFF  # the tables end here; what lies beyond (emoji, mostly) counts as a symbol


@dataclass(frozen=True, slots=True)
class Tokens:
    """`rows[i]` has the tokens of text `i`; a token is `chars[i][start:end]`."""

    rows: Ragged
    chars: Ragged


def code_points(texts: Sequence[str], end: str = "") -> Ragged:
    """Each text's characters and `end`. Zeros follow the last, so that kernels may look ahead."""
    data = end.join([*texts, "\0" * 8]).encode("utf-32-le", "surrogatepass")
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return Ragged(offsets_of(lengths + len(end)), np.frombuffer(data, np.uint32))


def tokenize(texts: Sequence[str], characters: str = "characters") -> Tokens:
    """Split texts into tokens, by the table of `characters` in streamgeo/data.

    >>> text = "Xi'an's envoy left the U.S. #PrayForNepal https://t.co/x"
    >>> [text[token["start"] : token["end"]] for token in tokenize([text]).rows[0]]
    ["Xi'an", "'s", 'envoy', 'left', 'the', 'U.S.', 'PrayForNepal', 'https://t.co/x']
    """
    # A line break after each text stops every look-ahead at the text's end.
    chars = code_points(texts, "\n")
    table = load_arrays(characters)
    tokens = np.empty(len(chars.values), TOKEN)
    offsets = np.zeros(len(texts) + 1, np.int64)
    _scan(chars.values, chars.offsets, table["classes"], table["folded"], tokens, offsets)
    return Tokens(Ragged(offsets, tokens[: offsets[-1]]), chars)


def word_keys(words: Sequence[str]) -> NDArray[np.uint64]:
    """The key of each word's first token, or 0 if it has none."""
    rows = tokenize(words).rows
    keys = np.zeros(len(words), np.uint64)
    some = rows.lengths() > 0
    keys[some] = rows.values["key"][rows.offsets[:-1][some]]
    return keys


@kernel
def _scan(
    chars: NDArray[Any],
    bounds: NDArray[Any],
    classes: NDArray[Any],
    folded: NDArray[Any],
    tokens: NDArray[Any],
    offsets: NDArray[Any],
) -> None:
    n = 0
    for text in range(len(bounds) - 1):
        base, stop = bounds[text], bounds[text + 1]
        i = base
        before = SPACED | LINE_START | SENTENCE_START
        while i < stop:
            char = chars[i]
            kind = classes[char if char < _LAST else _LAST]
            if kind <= NEWLINE:
                before |= SPACED | LINE_START | SENTENCE_START if kind == NEWLINE else SPACED
                i += 1
                continue
            after = classes[chars[i + 1] if chars[i + 1] < _LAST else _LAST]
            shape = before
            if (char == 35 or char == 64) and after >= NUMERAL:  # "#" and "@"
                shape |= HASHTAG if char == 35 else HANDLE
                i, kind = i + 1, after
            start, key = i, FNV_BASIS
            if kind < NUMERAL:
                i += 1
                plain = folded[char] if char < _LAST else char
                key = (key ^ np.uint64(plain)) * FNV_PRIME
                if kind == IDEOGRAPH:
                    shape |= WORD
                elif (
                    kind == APOSTROPHE
                    and chars[i] | 32 == 115  # "s"
                    and not before & SPACED
                    and classes[chars[i + 1] if chars[i + 1] < _LAST else _LAST] < MARK
                ):
                    shape |= POSSESSIVE
                    key = (key ^ np.uint64(115)) * FNV_PRIME
                    i += 1
                ends = plain == 46 or plain == 33 or plain == 63 or plain == 58  # . ! ? :
                opens = (plain == 34 or plain == 39) and before & SPACED != 0  # quotes
                before = SENTENCE_START if ends or opens else before & SENTENCE_START
                if not shape & WORD:
                    shape &= ~SENTENCE_START
            else:
                shape |= WORD | CAPITAL if kind == UPPER_CASE else WORD
                seen, capitals, piece = 0, 0, i
                while True:
                    char = chars[i]
                    while (char >= 97) & (char <= 122):  # "a" to "z", which need no table
                        key, seen = (key ^ np.uint64(char)) * FNV_PRIME, seen | 1 << LOWER_CASE
                        i += 1
                        char = chars[i]
                    kind = classes[char if char < _LAST else _LAST]
                    if kind >= MARK:
                        plain = folded[char]  # up to two characters: "ß" is "ss"
                        while plain:
                            key = (key ^ np.uint64(plain & 0xFFFF)) * FNV_PRIME
                            plain >>= 16
                        seen |= 1 << kind
                        capitals += kind == UPPER_CASE
                    elif kind == APOSTROPHE or char == 46 or char == 95:  # "." and "_"
                        after = classes[chars[i + 1] if chars[i + 1] < _LAST else _LAST]
                        alone = classes[chars[i + 2] if chars[i + 2] < _LAST else _LAST] < MARK
                        if kind == APOSTROPHE:
                            if after < LOWER_CASE or (alone and chars[i + 1] | 32 == 115):
                                break
                        elif char == 95:
                            if not shape & (HASHTAG | HANDLE):
                                break
                        elif i - piece != 1 or seen & (1 << NUMERAL):
                            break
                        elif after >= LOWER_CASE and alone:
                            shape |= DOTTED
                            piece = i + 1
                        else:
                            i += shape & DOTTED != 0
                            break
                    else:
                        break
                    i += 1
                if seen & (1 << NUMERAL):
                    shape |= DIGIT
                if capitals > (shape & CAPITAL != 0):
                    shape |= MIXED if seen & (1 << LOWER_CASE) else UPPER
                scheme = char == 58 and chars[i + 1] == 47 and chars[i + 2] == 47  # "://"
                www = char == 46 and i - start == 3 and chars[start] == chars[start + 1] == 119
                if scheme or www:
                    shape = (before & ~SENTENCE_START) | LINK
                    while chars[i] < _LAST and classes[chars[i]] > NEWLINE:
                        i += 1
                before = 0
            token = tokens[n]
            token.key, token.start, token.end, token.shape = key, start - base, i - base, shape
            n, spaced = n + 1, chars[i] == 32  # saves a turn of the loop, and a wrong guess
            i, before = i + spaced, before | SPACED * spaced
        offsets[text + 1] = n
