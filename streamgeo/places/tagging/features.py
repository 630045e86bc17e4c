"""What the tagger's network sees of a candidate. Training and tagging both use this."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from streamgeo.places.network import Floats
from streamgeo.places.tagging import words as w
from streamgeo.places.tagging.candidates import UNLISTED, Candidates
from streamgeo.places.tagging.hashtags import IN_HASHTAG
from streamgeo.text import tokens as t

# The tokens looked at, each as (a candidate's field, an offset from it).
_AROUND = {
    "first": ("first", 0), "last": ("last", 0), "head": ("run_last", 0), "lead": ("run_first", 0),
    "left1": ("first", -1), "right1": ("last", 1), "left2": ("first", -2), "right2": ("last", 2),
    "left3": ("first", -3), "right3": ("last", 3),
    "before": ("run_first", -1), "after": ("run_last", 1),
}  # fmt: skip
FIRST, LAST, HEAD = range(3)
_WITH_VECTORS = 8  # the first so many of them
_ANCHORS = ("first", "last", "run_first", "run_last")

# Each template's atoms are hashed together to a row of the embeddings. A token's name stands for
# its word, and with "~" for its shape and the kind of place, if any, that it can be part of.
_SPAN_ATOMS = ("how", "kind", "style", "outline")
_TEMPLATES = (
    "first last", "last", "left1", "right1", "left2", "right2", "left3", "right3",
    "left2 left1", "right1 right2", "left1 right1", "head outline", "before", "after",
    "first~ last~ style", "left1~ left2~", "right1~ right2~", "left1~ first~ right1~",
    "right1 right2~ right3~", "left1 left2~ left3~", "how kind first~", "outline style",
)  # fmt: skip
EMBEDDING_BITS = 17
EMBEDDING_WIDTH = 8
EMBEDDING_UNIT = 16  # they are stored as whole numbers, this many to 1

_SHAPE = t.WORD | t.CAPITAL | t.UPPER | t.HASHTAG | t.LINE_START | IN_HASHTAG
_NAMELESS = t.DIGIT | t.HANDLE | t.LINK  # all tokens of such a shape count as one word


def _multipliers() -> NDArray[np.uint64]:
    atoms = [*_AROUND, *(f"{token}~" for token in _AROUND), *_SPAN_ATOMS]
    matrix = np.zeros((len(atoms), len(_TEMPLATES)), np.uint64)
    for column, template in enumerate(_TEMPLATES):
        for atom in template.split():
            matrix[atoms.index(atom), column] = xxh3_64_intdigest(f"{atom}:{template}".encode()) | 1
    return matrix


_MULTIPLIERS = _multipliers()
_FIELDS = [_ANCHORS.index(field) for field, _ in _AROUND.values()]
_OFFSETS = np.array([offset for _, offset in _AROUND.values()])


class Features(NamedTuple):
    """Compact enough to keep for millions of candidates; `inputs` expands them."""

    words: NDArray[np.int32]  # rows of the vocabulary
    hashed: NDArray[np.int32]  # rows of the embeddings
    measures: Floats

    def take(self, rows: Any) -> "Features":
        return Features(self.words[rows], self.hashed[rows], self.measures[rows])

    def inputs(self, embeddings: NDArray[Any]) -> Floats:
        """The network's inputs, in the units in which the vectors and `embeddings` are stored."""
        learned = embeddings.take(self.hashed, axis=0).reshape(len(self.hashed), -1)
        vectors = w.vocabulary().vectors.take(self.words, axis=0).reshape(len(self.words), -1)
        return np.concatenate([learned, vectors, self.measures], axis=1, dtype=np.float32)


def extract(candidates: Candidates) -> Features:
    """The features of each candidate, of which there must be one or more."""
    words, found = candidates.words, candidates.found
    anchors = np.array([found[field] for field in _ANCHORS])
    first, last, run_first, run_last = anchors
    at, row = anchors[_FIELDS].T + _OFFSETS, found["row"][:, None]
    inside = (at >= words.bounds[row]) & (at < words.bounds[1:][row])
    tokens = words.tokens.take(at, mode="clip")
    nameless = (tokens["shape"] & _NAMELESS).astype(np.uint64)

    kinds = np.zeros(len(words.tokens), np.int32)
    listed = found[(found["kind"] != UNLISTED) & (found["nested"] == 0)]
    kinds[listed["first"]] = kinds[listed["last"]] = listed["kind"].clip(2, 5) << 16
    shapes = tokens["shape"] & (_SHAPE | _NAMELESS) | kinds.take(at, mode="clip")

    style, length = words.styles[found["row"]], np.minimum(last - first, 3)
    follows, precedes = run_first < first, run_last > last
    outline = 1 + length + 4 * follows + 8 * precedes + 16 * found["nested"]
    own = np.array([found["how"], found["kind"], style, outline]).T
    keys = np.where(nameless, nameless, tokens["key"])
    atoms = np.concatenate(
        [keys * inside, shapes * inside, own], axis=1, dtype=np.uint64, casting="unsafe"
    )
    hashed = (atoms @ _MULTIPLIERS >> np.uint64(64 - EMBEDDING_BITS)).astype(np.int32)

    shape, letters = tokens["shape"][:, FIRST], tokens["end"][:, LAST] - tokens["start"][:, FIRST]
    flags = shape[:, None] & _FLAGS > 0
    sizes = [found["prominence"] / 4, length / 2, letters <= 3, follows, precedes, found["nested"]]
    measures = np.concatenate([np.array(sizes).T, flags, _STYLES[style]], axis=1, dtype=np.float32)
    entries = np.where(inside, words.entries.take(at, mode="clip"), -1)
    return Features(entries[:, :_WITH_VECTORS], hashed, measures)


_FLAGS = np.array([t.CAPITAL, t.UPPER, t.HASHTAG, IN_HASHTAG, t.SENTENCE_START])
_STYLES = np.array(
    [[s % w.SHORT == k for k in range(1, w.SHORT)] + [s >= w.SHORT] for s in range(2 * w.SHORT)]
)
