"""Whether two stories are one: the evidence, and the network that weighs it."""

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Records
from streamgeo.arrays.kernel import kernel, summing_kernel
from streamgeo.languages.terms import LEAD, NUMBER, PROPER, TITLE
from streamgeo.stories.table import DIMENSIONS

_HOUR = 3_600_000
_MANY_STORIES = 1500  # about the most in a training stream
LOOKUP_SLOTS = 4096  # so sparse that the processor seldom guesses a probe wrong

# "Own" is the story that has just arrived or grown. Its rivals are its other candidates.
EVIDENCE = np.dtype(
    [
        (name, "f4")
        for name in (
            "terms",  # the cosine of the terms,
            "names",  # and the parts of it that come from names,
            "numbers",  # from numbers,
            "opening",  # from titles and first sentences,
            "strongest",  # and from the one strongest term
            "shared",  # how many terms both have
            "own_covered",  # the share of each story's weight that is on those
            "other_covered",
            "own_names_missed",  # the share that is on names which the other lacks
            "other_names_missed",
            "meaning",  # the cosine of the word vectors
            "known",
            "mean_terms",  # the same two, as means over the pairs of their documents
            "mean_meaning",
            "places",  # the cosine of the places
            "placed",  # whether both have any
            "own_size",
            "other_size",
            "smaller_size",
            "own_cohesion",  # how alike a story's documents are
            "other_cohesion",
            "own_words",
            "other_words",
            "gap",  # in time
            "dated",
            "rival_terms",  # the best among the rivals
            "rival_meaning",
            "crowd_terms",  # the mean among the rivals
            "crowd_meaning",
            "crowd_size",
            "crowd",  # how many stories share a telling term with this one
            "stories",  # how many are active
            "usual_size",  # and their mean size, which says how often a document starts a new one
        )
    ]
)
INPUTS = len(EVIDENCE.names or ())


@kernel
def gap_between(own: np.record, other: np.record) -> int:
    """The milliseconds between two stories, or 0 if they overlap."""
    return max(own.first - other.last, other.first - own.last, 0)


@kernel
def position_of(lookup: NDArray[np.int8], entries: Records, key: int) -> int:
    """Where `key` is among the entries that `fill_lookup` was given, or -1."""
    at = np.int64(key) & (LOOKUP_SLOTS - 1)
    while lookup[at] >= 0 and entries[lookup[at]].key != key:
        at = (at + 1) & (LOOKUP_SLOTS - 1)
    return np.int64(lookup[at])  # type: ignore[return-value]


@kernel
def fill_lookup(lookup: NDArray[np.int8], entries: Records, count: int) -> None:
    for slot in range(LOOKUP_SLOTS):
        lookup[slot] = -1
    for position in range(count):
        at = np.int64(entries[position].key) & (LOOKUP_SLOTS - 1)
        while lookup[at] >= 0:
            at = (at + 1) & (LOOKUP_SLOTS - 1)
        lookup[at] = position


@kernel
def compare_terms(
    out: np.record,
    own: Records,
    other: Records,
    scales: tuple[float, float],
    lookup: NDArray[np.int8],
) -> None:
    """`scales` bring both to length 1, and `lookup` is filled with `own`."""
    total = names = numbers = opening = strongest = shared = 0.0
    own_covered = other_covered = own_missed = other_missed = 0.0
    for mine in own:
        if mine.flags & PROPER:
            own_missed += (mine.weight * scales[0]) ** 2
    for theirs in other:
        b, position = theirs.weight * scales[1], position_of(lookup, own, theirs.key)
        if position < 0:
            other_missed += b * b if theirs.flags & PROPER else 0.0
            continue
        mine = own[position]
        a = mine.weight * scales[0]
        total, strongest, shared = total + a * b, max(strongest, a * b), shared + 1
        own_covered, other_covered = own_covered + a * a, other_covered + b * b
        own_missed -= a * a if mine.flags & PROPER else 0.0
        names += a * b if (mine.flags | theirs.flags) & PROPER else 0.0
        numbers += a * b if mine.flags & NUMBER else 0.0
        opening += a * b if mine.flags & (TITLE | LEAD) and theirs.flags & (TITLE | LEAD) else 0.0
    out.terms, out.names, out.numbers = np.sqrt(total), np.sqrt(names), np.sqrt(numbers)
    out.opening, out.strongest, out.shared = np.sqrt(opening), np.sqrt(strongest), np.log1p(shared)
    out.own_covered, out.other_covered = own_covered, other_covered
    out.own_names_missed, out.other_names_missed = own_missed, other_missed


@kernel
def compare_places(out: np.record, own: Records, other: Records) -> None:
    product = own_squares = other_squares = 0.0
    for theirs in other:
        other_squares += theirs.weight**2
    for mine in own:
        own_squares += mine.weight**2
        for theirs in other:
            if mine.key == theirs.key:
                product += mine.weight * theirs.weight
    out.placed = len(own) > 0 and len(other) > 0
    out.places = product / np.sqrt(own_squares * other_squares + 1e-9)


@summing_kernel
def compare_stories(
    out: np.record, stories: Records, meanings: NDArray[np.float32], slot: int, other_slot: int
) -> None:
    own, other, product = stories[slot], stories[other_slot], np.float32(0)
    for k in range(DIMENSIONS):
        product += meanings[slot, k] * meanings[other_slot, k]
    out.meaning, out.known = product, min(own.known, other.known)
    out.own_size, out.other_size = np.log(own.pooled), np.log(other.pooled)
    out.smaller_size = min(out.own_size, out.other_size)
    out.own_cohesion, out.other_cohesion = own.length / own.pooled, other.length / other.pooled
    out.mean_terms = out.terms * np.sqrt(out.own_cohesion * out.other_cohesion)
    out.mean_meaning = product * own.depth * other.depth / (own.pooled * other.pooled)
    out.own_words, out.other_words = own.words, other.words
    out.dated = own.dated and other.dated  # the time of arrival is no evidence
    out.gap = out.dated * np.log1p(gap_between(own, other) / (6 * _HOUR))


@kernel
def compare_rivals(evidence: Records, crowd: int, totals: np.record) -> None:
    """Tell each of a story's candidates how good the others are."""
    rivals = max(len(evidence) - 1, 1)
    for i in range(len(evidence)):
        out = evidence[i]
        out.rival_terms = out.rival_meaning = out.crowd_terms = out.crowd_meaning = 0
        out.stories = np.log(min(totals.stories, _MANY_STORIES) + 10)
        out.usual_size = np.log((totals.pooled + 20) / (totals.stories + 10))
        out.crowd_size, out.crowd = 0, np.log1p(crowd)
        for j in range(len(evidence)):
            if j != i:
                rival = evidence[j]
                out.rival_terms = max(out.rival_terms, rival.terms)
                out.rival_meaning = max(out.rival_meaning, rival.meaning)
                out.crowd_terms += rival.terms / rivals
                out.crowd_meaning += rival.meaning / rivals
                out.crowd_size += rival.other_size / rivals


@summing_kernel
def log_odds(inputs: NDArray[np.float32], network: NDArray[np.float32]) -> float:
    """That two stories are one.

    The network has a row for each hidden unit: its weights, its bias, and its weight in the sum.
    """
    total = np.float32(0)
    for unit in range(len(network)):
        value = network[unit, INPUTS]
        for k in range(INPUTS):
            value += network[unit, k] * inputs[k]
        total += max(value, np.float32(0)) * network[unit, INPUTS + 1]
    return total  # type: ignore[return-value]
