"""What the tagger's network sees of a candidate. Training and tagging both use this."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Mask, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import store_each
from streamgeo.languages import tokens as t
from streamgeo.places.gazetteer import schema
from streamgeo.places.network import Floats
from streamgeo.places.spans import EVIDENCE_PARTS
from streamgeo.places.tagging import words as w
from streamgeo.places.tagging.candidates import Candidates
from streamgeo.places.tagging.hashtags import IN_HASHTAG

# The tokens looked at, in the order in which `_extract` lists them. "lead" and "head" are the ends
# of the run of capitalised words around the candidate, "before" and "after" its neighbours.
_AROUND = (
    "first", "last", "head", "lead", "left1", "right1", "left2", "right2", "left3", "right3",
    "before", "after",
)  # fmt: skip
LAST = _AROUND.index("last")
_TOKENS = len(_AROUND)
_WITH_VECTORS = 8  # the first so many of them
MEASURES = EVIDENCE_PARTS["measures"]

# Each template's atoms are hashed together to a row of the embeddings. A token's name stands for
# its word, and with "~" for its shape and the kind of place, if any, that it can be part of.
_SPAN_ATOMS = ("name_kind", "kind", "style", "outline", "cue")
_TEMPLATES = (
    "first last", "last", "left1", "right1", "left2", "right2", "left3", "right3",
    "left2 left1", "right1 right2", "left1 right1", "head outline", "before", "after",
    "first~ last~ style", "left1~ left2~", "right1~ right2~", "left1~ first~ right1~",
    "right1 right2~ right3~", "left1 left2~ left3~", "name_kind kind first~", "outline style",
    "cue kind outline",
)  # fmt: skip
EMBEDDING_BITS = 17
EMBEDDING_WIDTH = 8
EMBEDDING_UNIT = 16  # they are stored as whole numbers, this many to 1

_SHAPE = t.WORD | t.CAPITAL | t.UPPER | t.HASHTAG | t.LINE_START | IN_HASHTAG
_NAMELESS = t.DIGIT | t.HANDLE | t.LINK  # all tokens of such a shape count as one word


# What a name's kind says about its neighbours: a country or larger, a region, or something local.
_COUNTRY, _REGION = schema.COUNTRY + 1, schema.ADMIN1 + 1
_MIX = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(64 - EMBEDDING_BITS)

# Each template as three positions among the atoms. The last atom is always 0.
_ATOMS = (*_AROUND, *(f"{token}~" for token in _AROUND), *_SPAN_ATOMS, "")
_POSITIONS = np.array(
    [[_ATOMS.index(atom) for atom in [*template.split(), "", ""][:3]] for template in _TEMPLATES],
    np.uint8,  # unsigned, so a kernel need not check for an index from the end
)


class Features(NamedTuple):
    """Compact enough to keep for millions of candidates; a Classifier expands them."""

    words: NDArray[np.int32]  # rows of the vocabulary
    hashed: NDArray[np.int32]  # rows of the embeddings
    measures: Floats

    def take(self, rows: Integers | Mask | slice) -> "Features":
        return Features(self.words[rows], self.hashed[rows], self.measures[rows])


def extract(candidates: Candidates) -> Features:
    words, found, count = candidates.words, candidates.found, len(candidates.found)
    features = Features(
        np.empty((count, _WITH_VECTORS), np.int32),
        np.empty((count, len(_TEMPLATES)), np.int32),
        np.empty((count, MEASURES), np.float32),
    )
    text = (words.tokens, words.bounds, words.entries, words.styles, candidates.kinds)
    _extract(found, *text, _POSITIONS, np.zeros(len(_ATOMS), np.uint64), *features)
    return features


@kernel
def _extract(
    found: Records,
    tokens: Records,
    bounds: Integers,
    entries: Integers,
    styles: Integers,
    kinds: Integers,
    templates: Integers,
    atoms: Integers,
    words: Integers,
    hashed: Integers,
    measures: Floats,
) -> None:
    for n in range(len(found)):
        c = found[n]
        first, last, lead, head = c.first + 0, c.last + 0, c.run_first + 0, c.run_last + 0
        around = (
            first, last, head, lead, first - 1, last + 1, first - 2, last + 2, first - 3, last + 3,
            lead - 1, head + 1,
        )  # fmt: skip
        store_each(atoms, 0, around)  # each is then replaced with its token's word
        for k in range(_TOKENS):
            i, entry = np.int64(atoms[k]), -1
            atoms[k] = atoms[_TOKENS + k] = 0
            if (i >= bounds[c.row]) & (i < bounds[c.row + 1]):
                shape, entry = tokens[i].shape, entries[i]
                atoms[k] = np.uint64(shape & _NAMELESS) if shape & _NAMELESS else tokens[i].key
                level = (kinds[i] > 0) + (kinds[i] > _COUNTRY) + (kinds[i] > _REGION)
                atoms[_TOKENS + k] = shape & (_SHAPE | _NAMELESS) | (level + 1) << 16
            if k < _WITH_VECTORS:
                words[n, k] = entry
        style, length = styles[c.row], last - first if last - first < 3 else 3
        outline = length + 4 * (lead < first) + 8 * (head > last) + 16 * c.nested
        outline += 32 * (c.suffix > 0)
        store_each(atoms, 2 * _TOKENS, (c.name_kind, c.kind, style, outline, c.cue))
        for k in range(len(templates)):
            key = np.uint64(k + 1) * _MIX
            for j in range(3):
                key = (key ^ (key >> _SHIFT) ^ atoms[templates[k, j]]) * _MIX
            hashed[n, k] = key >> _SHIFT
        shape = tokens[first].shape
        own = (
            c.prominence / 4, length / 2,
            tokens[last].end - tokens[first].start <= 3, lead < first, head > last, c.nested != 0,
            shape & t.CAPITAL != 0, shape & t.UPPER != 0, shape & t.HASHTAG != 0,
            shape & IN_HASHTAG != 0, shape & t.SENTENCE_START != 0, style >= w.SHORT,
            style % w.SHORT == w.NO_CAPITALS, style % w.SHORT == w.TITLE_CASE,
            style % w.SHORT == w.ALL_CAPS, c.suffix > 0, c.cue > 0, c.capital != 0,
            c.kind == schema.COUNTRY, c.name_kind == schema.DEMONYM,
        )  # fmt: skip
        store_each(measures, (n, 0), own)
