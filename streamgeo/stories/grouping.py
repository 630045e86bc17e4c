"""The loop: each document starts a story, which merges with the stories that it matches."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import prefetch
from streamgeo.stories import pairs
from streamgeo.stories.arrivals import Arrivals, start_story
from streamgeo.stories.table import (
    TERMS,
    TEXTS,
    Table,
    bucket_of,
    link,
    prefetch_story,
    rank,
    release,
    summarise,
    unlink,
)

WINDOW = 4 * 86_400_000  # stories that lie further apart in time never merge
CANDIDATES = 8
COPY_BITS = 8  # in which a copy's fingerprint may differ: a cosine of about 0.92

_SEARCHED_TERMS = 16
_STORIES_A_TERM = 32
_STORIES_A_SEARCH = 128  # no further term is searched after this many, each a likely cache miss
_SEARCH_EVERY = 4  # originals
_MOST_POOLED = 48.0  # beyond this, older documents fade, so that a story can develop

# What became of a document.
OUTCOME = np.dtype(
    [
        ("story", "i8"),  # at that moment
        ("text", "u8"),  # its fingerprint, or that of the text which it copies
        ("copy", "?"),
        ("documents", "i4"),  # in the story now
        ("doubled", "?"),  # whether the story is new, or has twice the originals of its last event
    ]
)
# A story that has become part of another, and the number of the document that joined them.
MERGE = np.dtype([("old", "i8"), ("new", "i8"), ("number", "i8")])
# The stories that some evidence is about, and the number of the document that had just come.
PAIR = np.dtype([("own", "i8"), ("other", "i8"), ("number", "i8")])
_CURSORS = np.dtype([("merges", "i8"), ("pairs", "i8")])


class Work(NamedTuple):
    """The loop's working memory. The evidence is a ring, which training makes large, and reads."""

    scores: NDArray[np.float32]  # by slot, and zeros between documents
    found: NDArray[np.int32]  # the slots that have a score
    candidates: Records  # table.ENTRY, with slots for keys
    lookup: NDArray[np.int8]
    pooled: Records  # table.ENTRY
    evidence: Records  # pairs.EVIDENCE
    inputs: NDArray[np.float32]  # the same memory, as a matrix
    pairs: Records  # PAIR
    merges: Records  # MERGE
    cursors: Records  # one record: how much of those two is filled

    @classmethod
    def of(cls, table: Table, remembered: int = CANDIDATES) -> Self:
        evidence = np.zeros(remembered, pairs.EVIDENCE)
        return cls(
            np.zeros(len(table.stories), np.float32),
            np.zeros(_STORIES_A_SEARCH + _STORIES_A_TERM, np.int32),
            np.zeros(CANDIDATES, table.terms.dtype),
            np.zeros(pairs.LOOKUP_SLOTS, np.int8),
            np.zeros(TERMS, table.terms.dtype),
            evidence,
            evidence.view(np.float32).reshape(remembered, -1),
            np.zeros(remembered, PAIR),
            np.zeros(len(table.stories) + 2 * CANDIDATES, MERGE),
            np.zeros(1, _CURSORS),
        )


@kernel
def group(
    table: Table,
    work: Work,
    new: Arrivals,
    start: int,
    vectors: NDArray[np.int8],
    network: NDArray[np.float32],
    outcomes: Records,
) -> int:
    """Place the documents from `start` on, until memory is full. Return where to go on from."""
    totals, cursors, stories = table.totals[0], work.cursors[0], table.stories
    for i in range(start, len(new.numbers)):
        if not totals.free or cursors.merges + 2 * CANDIDATES > len(work.merges):
            return i
        totals.free -= 1
        slot, outcome = table.free[totals.free], outcomes[i]
        start_story(table, slot, new, i)
        summarise(stories[slot], table.terms[slot], table.meanings[slot], vectors)
        outcome.text = table.texts[slot, 0]
        slot = _settle(table, work, slot, vectors, network, outcome)
        # A story's pooled terms, and its span of time, may reach stories that no document's did.
        if not outcome["copy"] and stories[slot].originals % _SEARCH_EVERY == 0:
            slot = _settle(table, work, slot, vectors, network, outcome)
        story = stories[slot]
        link(table, slot)
        outcome.story, outcome.documents = story.id, story.documents
        if story.originals >= 2 * story.announced:
            outcome.doubled, story.announced = True, story.originals
        table.unsaved[slot] = True
    return len(new.numbers)


@kernel
def _settle(
    table: Table,
    work: Work,
    slot: int,
    vectors: NDArray[np.int8],
    network: NDArray[np.float32],
    outcome: np.record,
) -> int:
    """Merge a story that is not in the index with all that match. Return the result's slot."""
    cursors, stories, number = work.cursors[0], table.stories, table.stories[slot].touched
    count, crowd = _find_candidates(table, work, slot)
    while count:
        best, text = _best_candidate(table, work, slot, count, crowd, network)
        if best < 0:
            break
        other = _slot_of(work.candidates[best])
        count -= 1
        work.candidates[best] = work.candidates[count]
        unlink(table, other)
        if text:
            outcome.text, outcome["copy"], stories[slot].originals, count = text, True, 0, 0
        elif stories[slot].documents > stories[other].documents:
            slot, other = other, slot
        if stories[slot].id != number:
            merge = work.merges[cursors.merges]
            merge.old, merge.new, merge.number = stories[slot].id, stories[other].id, number
            cursors.merges += 1
        _merge(table, work, slot, other)
        slot = other
        stories[slot].touched = number
        summarise(stories[slot], table.terms[slot], table.meanings[slot], vectors)
    return slot


@kernel
def _find_candidates(table: Table, work: Work, slot: int) -> tuple[int, int]:
    """Fill `work.candidates` from the index. Return how many they are, and out of how many."""
    own, found, seen = table.stories[slot], 0, 0
    for mine in table.terms[slot, : min(own.terms, _SEARCHED_TERMS)]:
        at = table.buckets[bucket_of(mine.key)].head
        prefetch(table.terms, (at // TERMS, at % TERMS))
    for position in range(min(own.terms, _SEARCHED_TERMS)):
        if seen >= _STORIES_A_SEARCH:
            break
        mine = table.terms[slot, position]
        at = table.buckets[bucket_of(mine.key)].head
        for _ in range(_STORIES_A_TERM):
            if not at:
                break
            other, theirs = at // TERMS, table.terms[at // TERMS, at % TERMS]
            if theirs.key == mine.key:
                if not work.scores[other]:
                    prefetch(table.stories, other)
                    work.found[found] = other
                    found += 1
                work.scores[other] += mine.weight * theirs.weight + 1e-9
            at, seen = theirs.next, seen + 1
    count = crowd = 0
    for other in work.found[:found]:
        story = table.stories[other]
        if pairs.gap_between(own, story) <= WINDOW:
            count = rank(work.candidates, count, other, work.scores[other] / story.length, 0, 0)
            crowd += 1
        work.scores[other] = 0
    return count, crowd


@kernel
def _best_candidate(
    table: Table, work: Work, slot: int, count: int, crowd: int, network: NDArray[np.float32]
) -> tuple[int, np.uint64]:
    """The candidate to merge with, or -1; and the fingerprint of its text that is copied, or 0."""
    own, cursors = table.stories[slot], work.cursors[0]
    first = cursors.pairs if cursors.pairs + count <= len(work.pairs) else 0
    terms, places = table.terms[slot, : own.terms], table.places[slot, : own.places]
    for candidate in work.candidates[:count]:
        prefetch_story(table, _slot_of(candidate))
    pairs.fill_lookup(work.lookup, terms, own.terms)
    for k in range(count):
        at = _slot_of(work.candidates[k])
        out, pair = work.evidence[first + k], work.pairs[first + k]
        other = table.stories[at]
        scales = 1 / own.length, 1 / other.length
        pairs.compare_terms(out, terms, table.terms[at, : other.terms], scales, work.lookup)
        pairs.compare_places(out, places, table.places[at, : other.places])
        pairs.compare_stories(out, table.stories, table.meanings, slot, at)
        pair.own, pair.other, pair.number = own.id, other.id, own.touched
        if own.documents == 1 and (out.places > 0.9 or not out.placed):
            for text in table.texts[at, : other.texts]:
                if _differing_bits(text, table.texts[slot, 0]) <= COPY_BITS:
                    return k, text
    pairs.compare_rivals(work.evidence[first : first + count], crowd, table.totals[0])
    cursors.pairs = first + count
    best, most = -1, 0.0
    for k in range(count):
        odds = pairs.log_odds(work.inputs[first + k], network)
        if odds > most:
            best, most = k, odds
    return best, np.uint64(0)


@kernel
def _slot_of(candidate: np.record) -> int:
    """In 64 bits like any other slot, or what is given it would be compiled twice."""
    return np.int64(candidate.key)  # type: ignore[return-value]


@kernel
def _differing_bits(a: np.uint64, b: np.uint64) -> int:
    bits, count = a ^ b, 0
    while bits:
        bits, count = bits & (bits - np.uint64(1)), count + 1
    return count


@kernel
def _merge(table: Table, work: Work, slot: int, into: int) -> None:
    """Move one story into another, and free its slot. Neither is in the index."""
    old, new = table.stories[slot], table.stories[into]
    new.first, new.last = min(old.first, new.first), max(old.last, new.last)
    new.documents += old.documents
    new.dated |= old.dated
    if old.originals:  # a copy says nothing new
        pooled = old.pooled + new.pooled
        fading = min(_MOST_POOLED / pooled, 1.0)
        new.words = (old.words * old.pooled + new.words * new.pooled) / pooled
        new.pooled, new.originals = pooled * fading, new.originals + old.originals
        terms, places = table.terms[slot, : old.terms], table.places[slot, : old.places]
        new.terms = _pool(terms, table.terms[into], new.terms, fading, work)
        new.places = _pool(places, table.places[into], new.places, fading, work)
        new.texts = _append(table.texts[slot, : old.texts], table.texts[into], new.texts)
    release(table, slot)


@kernel
def _pool(added: Records, entries: Records, count: int, fading: float, work: Work) -> int:
    """Add some weights to the first `count` entries, and return how many there are now."""
    pairs.fill_lookup(work.lookup, entries, count)
    for entry in added:
        position = pairs.position_of(work.lookup, entries, entry.key)
        if position >= 0:
            entries[position].weight += entry.weight
            entries[position].flags |= entry.flags
            entry.weight = 0
    pooled, total = work.pooled[: len(entries)], 0
    for part in (entries[:count], added):
        for entry in part:
            if entry.weight:
                total = rank(
                    pooled, total, entry.key, entry.weight * fading, entry.word, entry.flags
                )
    for position in range(total):
        entries[position] = pooled[position]
    return total


@kernel
def _append(added: NDArray[np.uint64], texts: NDArray[np.uint64], count: int) -> int:
    """Add to the first `count` texts, dropping the oldest if need be. Return the new count."""
    dropped = max(count + len(added) - TEXTS, 0)
    for k in range(count - dropped):
        texts[k] = texts[k + dropped]
    for k in range(len(added)):
        texts[count - dropped + k] = added[k]
    return count - dropped + len(added)
