"""The active stories, and an index of them by term.

Each story has a *slot*, which is its row in every array. Slot 0 stays empty, so that 0 means
"none" and a table of zeros is an empty one, which takes no memory until it is used.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Records
from streamgeo.arrays.kernel import kernel, summing_kernel
from streamgeo.arrays.lanes import floats, load, prefetch, store

TERMS = 120  # the most that a story keeps of its terms,
PLACES = 8  # of its places,
TEXTS = 32  # and of its latest texts' fingerprints
DIMENSIONS = 128  # of a word vector
VECTOR_LENGTH = 32  # word vectors are whole numbers, and about this long
_BUCKETS = 1 << 19
_ONE = np.uint64(1)
_LINE = 64  # bytes that the processor fetches at once

STORY = np.dtype(
    [
        ("id", "i8"),  # the number of the document that started it; 0 in a free slot
        ("touched", "i8"),  # the number of the last document that joined it
        ("first", "i8"),  # its documents' earliest and latest times
        ("last", "i8"),
        ("documents", "i4"),
        ("originals", "i4"),  # its documents that were no copies when they came
        ("announced", "i4"),  # `originals` at its last event
        ("pooled", "f4"),  # how many documents the weights are the sum of
        ("words", "f4"),  # the mean logarithm of those documents' numbers of terms
        ("length", "f4"),  # of the vector of its terms' weights
        ("known", "f4"),  # the share of that vector which has word vectors
        ("depth", "f4"),  # the length of its meaning, before that was scaled to 1
        ("terms", "u1"),  # how many are in use
        ("places", "u1"),
        ("texts", "u1"),
        ("dated", "?"),
    ]
)

# A term or a place of a story. A story's are in order of weight. `word` is the row of a term's
# word vector, or 0. `next` and `previous` chain the terms of one bucket, each as its slot times
# TERMS plus its position, from the story that was touched last to the one touched first.
ENTRY = np.dtype(
    [
        ("key", "u4"),
        ("weight", "f4"),
        ("next", "i4"),
        ("previous", "i4"),
        ("word", "u2"),
        ("flags", "u2"),
    ]
)
_BUCKET = np.dtype([("head", "i4"), ("stories", "i4")])
_TOTALS = np.dtype([("stories", "i8"), ("entries", "i8"), ("pooled", "i8"), ("free", "i8")])


class Table(NamedTuple):
    stories: Records  # STORY
    terms: Records  # ENTRY
    places: Records  # ENTRY
    texts: NDArray[np.uint64]  # fingerprints, the latest last
    meanings: NDArray[np.float32]  # the weighted sum of the terms' word vectors, of length 1
    unsaved: NDArray[np.bool_]
    buckets: Records
    free: NDArray[np.int64]  # a stack of the free slots
    totals: Records  # one record: sums over the stories in the index, and that stack's height

    @classmethod
    def empty(cls, capacity: int) -> Self:
        slots = capacity + 1
        return cls(
            np.zeros(slots, STORY),
            np.zeros((slots, TERMS), ENTRY),
            np.zeros((slots, PLACES), ENTRY),
            np.zeros((slots, TEXTS), np.uint64),
            np.zeros((slots, DIMENSIONS), np.float32),
            np.zeros(slots, np.bool_),
            np.zeros(_BUCKETS, _BUCKET),
            np.arange(capacity, 0, -1, dtype=np.int64),
            np.array([(0, 0, 0, capacity)], _TOTALS),
        )


@kernel
def bucket_of(key: int) -> int:
    return key & (_BUCKETS - 1)


@kernel
def prefetch_story(table: Table, slot: int) -> None:
    """Start to fetch what comparing with a story reads."""
    for position in range(0, table.stories[slot].terms, _LINE // table.terms.itemsize):
        prefetch(table.terms, (slot, position))
    for k in range(0, DIMENSIONS, _LINE // table.meanings.itemsize):
        prefetch(table.meanings, (slot, k))
    prefetch(table.places, (slot, 0))


@kernel
def link(table: Table, slot: int) -> None:
    """Put a story's terms at the head of their buckets."""
    terms = table.terms
    for entry in terms[slot, : table.stories[slot].terms]:
        head = table.buckets[bucket_of(entry.key)].head
        prefetch(terms, (head // TERMS, head % TERMS))
    for position in range(table.stories[slot].terms):
        entry = terms[slot, position]
        bucket = table.buckets[bucket_of(entry.key)]
        entry.next, entry.previous = bucket.head, 0
        if bucket.head:
            terms[bucket.head // TERMS, bucket.head % TERMS].previous = slot * TERMS + position
        bucket.head = slot * TERMS + position
        bucket.stories += 1
    _count(table.totals[0], table.stories[slot], 1)


@kernel
def unlink(table: Table, slot: int) -> None:
    terms = table.terms
    for entry in terms[slot, : table.stories[slot].terms]:
        prefetch(table.buckets, bucket_of(entry.key))
        prefetch(terms, (entry.previous // TERMS, entry.previous % TERMS))
        prefetch(terms, (entry.next // TERMS, entry.next % TERMS))
    for position in range(table.stories[slot].terms):
        entry = terms[slot, position]
        bucket = table.buckets[bucket_of(entry.key)]
        if entry.previous:
            terms[entry.previous // TERMS, entry.previous % TERMS].next = entry.next
        else:
            bucket.head = entry.next
        if entry.next:
            terms[entry.next // TERMS, entry.next % TERMS].previous = entry.previous
        bucket.stories -= 1
    _count(table.totals[0], table.stories[slot], -1)


@kernel
def _count(totals: np.record, story: np.record, sign: int) -> None:
    totals.stories += sign
    totals.entries += sign * story.terms
    totals.pooled += sign * int(story.pooled)


@kernel
def release(table: Table, slot: int) -> None:
    """Free the slot of a story that is not in the index."""
    table.stories[slot].id, table.unsaved[slot] = 0, False
    table.free[table.totals[0].free] = slot
    table.totals[0].free += 1


@kernel
def rank(entries: Records, count: int, key: int, weight: float, word: int, flags: int) -> int:
    """Add to the first `count` entries, in order of weight, and return how many there are now.

    When they are full, the lightest drops out.
    """
    if count == len(entries):
        if weight <= entries[count - 1].weight:
            return count
        count -= 1
    at = np.uint64(count)  # unsigned, which spares each move the test for a negative index
    while at and entries[at - _ONE].weight < weight:
        entries[at] = entries[at - _ONE]
        at -= _ONE
    entry = entries[at]
    entry.key, entry.weight, entry.word, entry.flags = key, weight, word, flags
    return count + 1


@summing_kernel
def summarise(
    story: np.record, terms: Records, meaning: NDArray[np.float32], vectors: NDArray[np.int8]
) -> None:
    """Work out what follows from a story's terms: its `length`, `known` and meaning."""
    squares = known = 0.0
    for term in terms[: story.terms]:
        for k in range(0, DIMENSIONS, _LINE):
            prefetch(vectors, (term.word, k))
    total = floats(load(vectors, (0, 0), DIMENSIONS)) * 0
    for term in terms[: story.terms]:
        squares += term.weight * term.weight
        if term.word:
            known += term.weight * term.weight
            total = total + floats(load(vectors, (term.word, 0), DIMENSIONS)) * term.weight
    store(meaning, 0, total)
    story.length, story.known = np.sqrt(squares), known / max(squares, 1e-9)
    size = np.float32(1e-9)
    for k in range(DIMENSIONS):
        size += meaning[k] * meaning[k]
    story.depth = np.sqrt(size) / VECTOR_LENGTH
    scale = np.float32(1) / np.sqrt(size)
    for k in range(DIMENSIONS):
        meaning[k] *= scale
