"""What is known of each word, and how each text uses capitals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.hash_table import build_table, find_all
from streamgeo.arrays.kernel import kernel
from streamgeo.languages import tokens as t
from streamgeo.places.tagging import kind_words
from streamgeo.places.tagging.hashtags import IN_HASHTAG, tokenize_hashtags
from streamgeo.text.assets import load_arrays

# Bits of a word's traits.
STOP = 1  # a function word
COMMON = 2  # usually written in lower case
ENDS_NO_PLACE = 4  # frequent, and all but never the last word of a place's name
JOINER = 8  # may stand between the capitalised words of one name: "-", "de"
IN_WORDNET = 16
WORDNET_PLACE = 32
DOT = 64
PREFIX = 128  # a kind of place that stands before its name, and is no part of it

# Bits of a token's role, which follows from its word, its shape and its text's style.
CAPITALISED = 1
NAMELIKE = 2  # may be in a run of capitalised words
JOINS = 4  # may stand between two that are
STARTS = 8  # may start one of the gazetteer's names
MAY_START = 16  # may start one of the user's
PLAIN = 32  # is no name by itself
ENDS_NO_RUN = 64
IS_DOT = 128

# How a text uses capitals. SHORT is added for a text as short as a post.
PROSE, NO_CAPITALS, TITLE_CASE, ALL_CAPS, SHORT = range(5)
_SHORT_WORDS = 60
_WORDLIKE, _FREQUENT = 0.15, 40  # a share of uses in lower case, and a number of uses in news

# A word's vector starts with these measures; principal components of its meaning follow.
MEASURES = (
    "lower_case", "frequency", "common", "wordnet_place", "wordnet_person",
    "place", "given_name", "surname", "organisation", "in_organisation", "ends_place", "demonym",
    "before_place", "before_person", "after_place", "after_person",
)  # fmt: skip
COMPONENTS = 24
VECTOR_WIDTH = len(MEASURES) + COMPONENTS
VECTOR_UNIT = 8  # vectors are stored as whole numbers, this many to a standard deviation


def key_of(word: str) -> np.uint64:
    """The key of a token of lower-case ASCII, without compiling the tokenizer.

    >>> bool(key_of("of") == t.word_keys(["Of"])[0])
    True
    """
    key = int(t.FNV_BASIS)
    for char in word:
        key = (key ^ ord(char)) * int(t.FNV_PRIME) % 2**64
    return np.uint64(key)


class Vocabulary(NamedTuple):
    """The arrays after `keys` have one more row, the last, for unknown words.

    Words are in order of frequency, so that those which most tokens need lie together in memory.
    """

    slots: NDArray[np.int32]
    keys: NDArray[np.uint64]
    traits: NDArray[np.uint8]
    kinds: NDArray[np.uint8]  # the codes of kind_words.py, or 0
    vectors: NDArray[np.int8]


@cache
def vocabulary() -> Vocabulary:
    arrays, kind_keys = load_arrays("words"), t.word_keys(list(kind_words.CODES))
    known = arrays["keys"]  # sorted
    missing = kind_keys[known.take(known.searchsorted(kind_keys), mode="clip") != kind_keys]
    order = arrays["vectors"][:-1, MEASURES.index("frequency")].argsort(kind="stable")
    rows = np.concatenate([np.full(len(missing), -1), order, [-1]])
    keys, traits = np.append(missing, known[order]), arrays["traits"][rows]
    slots, kinds = build_table(keys), np.zeros(len(traits), np.uint8)
    kinds[find_all(slots, keys, kind_keys)] = list(kind_words.CODES.values())
    traits[kinds & kind_words.PRECEDES > 0] |= PREFIX
    return Vocabulary(slots, keys, traits, kinds, arrays["vectors"].take(rows, axis=0))


@dataclass(frozen=True, slots=True)
class Words:
    """Text `i` has `tokens[bounds[i]:bounds[i + 1]]`, and each token a row of the vocabulary."""

    tokens: Records
    bounds: NDArray[np.int64]
    entries: NDArray[np.int32]
    roles: NDArray[np.uint8]
    styles: NDArray[np.uint8]


@kernel
def is_wordlike(vector: Integers) -> bool:
    """Whether a word is frequent, and often written in lower case: "union", "metro"."""
    lower_case, frequency = vector[0] / VECTOR_UNIT, vector[1] / VECTOR_UNIT
    return (lower_case + 2) / 4 > _WORDLIKE and math.expm1(2 * frequency - 2) > _FREQUENT


def read_words(texts: Sequence[str]) -> Words:
    rows, (slots, keys, traits, *_) = tokenize_hashtags(texts), vocabulary()
    entries, roles = find_all(slots, keys, rows.values["key"]), np.empty(len(rows.values), np.uint8)
    styles = np.empty(len(texts), np.uint8)
    _read(rows.values, rows.offsets, traits, entries, roles, styles)
    return Words(rows.values, rows.offsets, entries, roles, styles)


@kernel
def _read(
    tokens: Records,
    bounds: Integers,
    traits: Integers,
    entries: Integers,
    roles: Integers,
    styles: Integers,
) -> None:
    for row in range(len(styles)):
        words = capitals = shouted = plain = 0
        for i in range(bounds[row], bounds[row + 1]):
            shape = tokens[i].shape
            word = shape & (t.WORD | t.DIGIT | t.HANDLE | t.HASHTAG | IN_HASHTAG) == t.WORD
            words += word
            capitals += word & (shape & (t.CAPITAL | t.SENTENCE_START) == t.CAPITAL)
            shouted += word & (shape & t.UPPER != 0)
            plain += word & (shape & t.CAPITAL == 0) & (traits[entries[i]] & STOP == 0)
        style = PROSE
        if shouted > 0.7 * words:
            style = ALL_CAPS
        elif capitals > 0.6 * words and plain <= 1 + words // 20:  # else it is a list of names
            style = TITLE_CASE
        elif capitals < 0.01 * words:
            style = NO_CAPITALS
        styles[row] = style + SHORT * (words <= _SHORT_WORDS)
        careless, headline = (words <= _SHORT_WORDS) | (style == NO_CAPITALS), style >= TITLE_CASE
        for i in range(bounds[row], bounds[row + 1]):
            shape, trait = tokens[i].shape, traits[entries[i]]
            word = shape & (t.WORD | t.HANDLE) == t.WORD
            capital = word & (shape & t.CAPITAL != 0)
            stop, common, dot = trait & STOP != 0, trait & COMMON != 0, trait & DOT != 0
            tagged = shape & (t.HASHTAG | IN_HASHTAG) != 0
            initial = dot & (tokens[i - 1].end - tokens[i - 1].start <= 2)
            dash = shape & (t.WORD | t.SPACED) == t.SPACED
            starts = capital | (word & ~stop & (careless | tagged))
            following = tokens[i + 1 if i + 1 < bounds[row + 1] else i].shape
            leads = following & t.CAPITAL != 0  # as "the" does in "the Old Pier"
            roles[i] = (
                CAPITALISED * capital
                | NAMELIKE
                * (capital & (trait & (STOP | PREFIX) == 0) & ~(common & (headline | tagged)))
                | JOINS * (initial | ((trait & JOINER != 0) & ~(dash & common)))
                | STARTS * starts
                | MAY_START * (starts | (word & (~common | leads)))
                | PLAIN * ((common & ~capital) | (stop & (shape & t.UPPER == 0)))
                | ENDS_NO_RUN * (trait & ENDS_NO_PLACE != 0)
                | IS_DOT * dot
            )
