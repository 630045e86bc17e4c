"""From a document's features to a story of that one document."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import prefetch
from streamgeo.languages.terms import LEAD, MAX_COUNT, NUMBER, STOP, TITLE
from streamgeo.stories.table import TERMS, Table, bucket_of, rank
from streamgeo.text.assets import load_arrays
from streamgeo.topics.features import Features
from streamgeo.topics.vocabulary import Vocabulary

# Tuned on the training streams of tools/train/stories.
_BY_COUNT = 1 + 0.6 * np.log(np.arange(MAX_COUNT + 1, dtype=np.float32).clip(1))
_FLAGS = np.arange(256)
_BY_FLAGS = (np.where(_FLAGS & TITLE, 1.4, 1) * np.where(_FLAGS & NUMBER, 1.1, 1)).astype(
    np.float32
)
_OPENING_TERMS, _OPENING_POWER = 50, 0.15  # the longer a text runs on, the more its opening weighs
# A term's rarity is log(1 + _COMMON / share). Its share is _RAREST, plus its share of the terms in
# English news, plus _LIVE times its share of the active stories' terms and _FEWEST_ENTRIES more.
_COMMON, _RAREST, _LIVE, _FEWEST_ENTRIES = 0.05, 1e-5, 4.0, 2000
_SHORT = 25.0  # about the squared weight of one word

_AHEAD = 12  # terms
_FINGERPRINT_TERMS = 127
_MIX = np.uint64(0x9E3779B97F4A7C15)
_BYTES = np.uint64(0x0101010101010101)


class Words(NamedTuple):
    """What is known of English terms before any document comes. Row 0 is for all the others."""

    vocabulary: Vocabulary  # the term of each row from 1 on
    shares: NDArray[np.float32]  # of all the terms in news
    vectors: NDArray[np.int8]

    def rows(self, terms: NDArray[np.uint32]) -> NDArray[np.int32]:
        return self.vocabulary.columns(terms) + 1


@cache
def shipped_words() -> Words:
    arrays = load_arrays("story_words")
    return Words(Vocabulary(arrays["ids"]), arrays["shares"].astype(np.float32), arrays["vectors"])


class Arrivals(NamedTuple):
    """Some documents, as flat arrays. Stop words are left out."""

    numbers: NDArray[np.int64]
    times: NDArray[np.int64]
    dated: NDArray[np.bool_]
    term_offsets: NDArray[np.int64]
    terms: Records  # languages.terms.TERM
    emphasis: NDArray[np.float32]  # of each term, in its document
    words: NDArray[np.int32]  # each term's row in Words
    shares: NDArray[np.float32]
    place_offsets: NDArray[np.int64]
    places: NDArray[np.uint32]
    place_weights: NDArray[np.float32]

    @classmethod
    def of(cls, numbers: NDArray[np.int64], features: Features, words: Words) -> Self:
        terms = features.terms.where(features.terms.values["flags"] & STOP == 0)
        rows, places = words.rows(terms.values["id"]), features.places.values
        flags, lengths = terms.values["flags"], terms.lengths()
        lift = ((lengths / np.float32(_OPENING_TERMS)).clip(1) ** _OPENING_POWER).astype(np.float32)
        emphasis = _BY_COUNT.take(terms.values["count"]) * _BY_FLAGS.take(flags)
        emphasis *= np.where(flags & (TITLE | LEAD), lift.repeat(lengths), 1)
        return cls(
            numbers,
            features.facts["time"].copy(),
            features.facts["dated"].copy(),
            terms.offsets,
            terms.values,
            emphasis,
            rows,
            words.shares.take(rows),
            features.places.offsets,
            places["key"].astype(np.uint32),
            np.sqrt(1 + places["within"] + 3 * places["named"].astype(np.float32)),
        )


@kernel
def start_story(table: Table, slot: int, new: Arrivals, i: int) -> None:
    """Fill a slot with a story of document `i` alone."""
    story, terms, places = table.stories[slot], table.terms[slot], table.places[slot]
    start, stop = new.term_offsets[i], new.term_offsets[i + 1]
    story.id = story.touched = new.numbers[i]
    story.first = story.last = new.times[i]
    story.documents = story.originals = story.pooled = 1
    story.announced, story.dated, story.words = (
        0,
        new.dated[i],
        np.log(1.0 + min(stop - start, TERMS)),
    )

    count, entries = 0, table.totals[0].entries + _FEWEST_ENTRIES
    for at in range(start, stop):
        if at + _AHEAD < len(new.terms):
            prefetch(table.buckets, bucket_of(new.terms[at + _AHEAD].id))
        term = new.terms[at]
        others = max(table.buckets[bucket_of(term.id)].stories - 1, 0)
        share = _RAREST + new.shares[at] + _LIVE * others / entries
        weight = new.emphasis[at] * np.log(1 + _COMMON / share)
        count = rank(terms, count, term.id, weight, new.words[at], term.flags)
    story.terms = count
    _shorten(terms, count, _SHORT)

    count = 0
    for at in range(new.place_offsets[i], new.place_offsets[i + 1]):
        count = rank(places, count, new.places[at], new.place_weights[at], 0, 0)
    story.places = count
    _shorten(places, count, 0.0)

    story.texts, table.texts[slot, 0] = 1, fingerprint(new.terms[start:stop])


@kernel
def _shorten(entries: Records, count: int, floor: float) -> None:
    """Scale to length 1, or less for a text of a word or two: `floor` adds to the square."""
    squares = floor
    for k in range(count):
        squares += entries[k].weight ** 2
    for k in range(count):
        entries[k].weight /= np.sqrt(squares)


@kernel
def fingerprint(terms: Records) -> np.uint64:
    """A SimHash (Charikar 2002) of the first terms: alike texts differ in few bits. Never 0."""
    count, bits = min(len(terms), _FINGERPRINT_TERMS), np.uint64(1)
    for shift in range(8):
        votes = np.uint64(0)  # eight counters, a byte each
        for k in range(count):
            mixed = np.uint64(terms[k].id) * _MIX
            votes += ((mixed ^ (mixed >> np.uint64(32))) * _MIX >> np.uint64(shift)) & _BYTES
        # A counter's top bit is set by this addition if more than half of the terms voted.
        votes += np.uint64(127 - count // 2) * _BYTES
        bits |= ((votes >> np.uint64(7)) & _BYTES) << np.uint64(shift)
    return bits
