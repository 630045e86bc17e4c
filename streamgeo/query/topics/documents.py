"""The strongest documents of every topic. A segment is searched once, and remembers its best."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Mask
from streamgeo.query.hits import load
from streamgeo.query.ranking import top
from streamgeo.query.selection import Selection
from streamgeo.query.topics.results import Topic
from streamgeo.query.topics.where import WEAK
from streamgeo.query.view import Addresses
from streamgeo.store.segments import Segment
from streamgeo.topics.contextual.model import ContextualTopics
from streamgeo.topics.features import Model
from streamgeo.topics.lda.model import Lda
from streamgeo.topics.vocabulary import Floats

Ranked = tuple[Floats, Addresses]  # a row for each list; a score of 0 pads a short one
Scoring = Callable[[Floats], Iterator[Floats]]  # from vectors to the scores of each list in turn

_LISTS = ("documents", "by_place", "terms_only", "place_only")
_TIE = 1e-3  # a cell's documents tie by place: those that also sound like the topic go first


def add_documents(
    selection: Selection, model: Lda | ContextualTopics, topics: list[Topic], k: int
) -> None:
    """Fill in the lists of each of the model's topics, unless another model has replaced it."""
    kind, count = "lda" if isinstance(model, Lda) else "context", len(topics)
    if selection.view.model(kind).version != model.version:
        return
    best = partial(_best, selection, kind, model, k)
    scores, addresses = best("by terms", None, lambda vectors: iter(vectors.T[:count]))
    if kind == "context" and scores.size:
        peaks = scores[:, 0]
        more = best("by place", peaks.tobytes(), partial(_by_place, peaks))
        scores, addresses = np.vstack([scores, more[0]]), np.vstack([addresses, more[1]])

    shown = np.unique(addresses[scores > 0])
    loaded = load(selection.view, shown, [0.0] * len(shown))
    hits = {a: own.hit for a, own in zip(shown.tolist(), loaded, strict=True) if own}
    for row, own in enumerate(zip(scores.tolist(), addresses.tolist(), strict=True)):
        listed = [
            replace(hits[a], score=s) for s, a in zip(*own, strict=True) if s > 0 and a in hits
        ]
        setattr(topics[row % count], _LISTS[row // count], listed)


def _by_place(peaks: Floats, vectors: Floats) -> Iterator[Floats]:
    """The scores of `by_place` for every topic, then of `terms_only`, then of `place_only`."""
    by_terms, by_place = np.vsplit(vectors.T, 2)
    placed, topics = by_place.any(axis=0), list(zip(by_terms, by_place, peaks, strict=True))
    for terms, place, peak in topics:
        yield place * (1 - _TIE * (peak - terms))
    for terms, place, peak in topics:
        yield terms * (placed & (place < WEAK) & (terms >= WEAK * peak))
    for terms, place, peak in topics:
        yield place * ((place >= WEAK) & (terms < WEAK * peak))


def _best(
    selection: Selection, kind: str, model: Model, k: int, name: str, stamp: object, score: Scoring
) -> Ranked:
    """The `k` best of each list, best first; of equals, the newest."""

    def search(segment: Segment, alive: Mask | None) -> Ranked:
        found = [_best_rows(own, alive, k) for own in score(segment.vectors(kind, model))]
        return np.array([scores for scores, _ in found]), np.array([rows for _, rows in found])

    scores, addresses = [], []
    for matches in selection:
        segment, base, alive = matches.segment, matches.base, matches.mask
        state = model.version, k, stamp, matches.count()  # rows only ever leave a segment
        own, rows = segment.derived(f"best {kind} {name}", state, partial(search, segment, alive))
        scores.append(own)
        addresses.append(rows + base)
    if not scores:
        return np.zeros((0, k), np.float32), np.zeros((0, k), np.int64)
    all_scores, all_addresses = np.hstack(scores), np.hstack(addresses)
    order = np.lexsort((-all_addresses, -all_scores))[:, :k]
    return np.take_along_axis(all_scores, order, 1), np.take_along_axis(all_addresses, order, 1)


def _best_rows(scores: Floats, alive: Mask | None, k: int) -> tuple[Floats, NDArray[np.int64]]:
    rows = np.flatnonzero(scores > 0 if alive is None else (scores > 0) & alive)
    rows = rows[top(k, scores[rows], rows)]
    best, found = np.zeros(k, np.float32), np.zeros(k, np.int64)
    best[: len(rows)], found[: len(rows)] = scores[rows], rows
    return best, found
