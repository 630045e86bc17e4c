"""Related documents by brute force: every formula over every document, with SciPy and NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from streamgeo.query.related import neighbours as related
from streamgeo.query.related.pool import Pool, idf, place_weights
from streamgeo.query.related.story import HALF_TIME, Story
from streamgeo.query.results import MODES
from streamgeo.query.selection import Matches, Selection
from streamgeo.store.segments.columns import content, emphasis
from streamgeo.topics.features import Features

_CHUNK = 10_000


class BruteForce:
    """Holds all of a store that no longer changes, and whose documents are all dated."""

    def __init__(self, selection: Selection) -> None:
        self._selection, self._view = selection, selection.view
        self._addresses = selection.addresses()
        self.ids = self._view.ids(self._addresses)
        self.rows = {id_: row for row, id_ in enumerate(self.ids)}
        self._times = selection.times()
        terms, places = zip(*map(self._weigh, self._features()), strict=True)
        self._terms, self.places = _unit_matrix(terms), _unit_matrix(places)
        self._vectors = {
            kind: self._view.vectors(kind, self._addresses).astype(float)
            for kind in self._view.models.by_kind()
        }

    def scan(self, row: int) -> np.ndarray:
        """Every document's similarity to one, as `story` has it before its walk."""
        weights, place = MODES["story"], _cosines(self.places, row)
        time = HALF_TIME / (HALF_TIME + np.abs(self._times - self._times[row]))
        scores = _cosines(self._terms, row) * (1 - weights["time"] * (1 - time))
        return scores * (1 - weights["place"] * (1 - place)) if place.any() else scores

    def story(self, row: int, scores: np.ndarray) -> list[str]:
        """The ten hits of `story`, if its candidates are the truly best by `scores`."""
        addresses = self._addresses

        class Exhaustive(Story):
            def scan(self, matches: Matches, floor: float) -> tuple[Any, Any]:
                own = scores[addresses.searchsorted(matches.base) :][: matches.count()]
                return matches.rows()[own >= floor], own[own >= floor]

        query, address = related.query_of(self._view, self.ids[row])
        options = related.Options("story", MODES["story"], 10, collapse=True)
        scorer = Exhaustive(query, options.weights, len(addresses))
        return [hit.id for hit in related.rank(self._selection, query, address, scorer, options)]

    def blend(self, by: str, row: int) -> np.ndarray:
        """Every document's score in one of the other modes."""
        return sum(weight * self._part(name, row) for name, weight in MODES[by].items())

    def _part(self, name: str, row: int) -> np.ndarray:
        if name == "place":
            return _cosines(self.places, row)
        if name == "lda":
            shares = self._vectors["lda"]
            middle = (shares + shares[row]) / 2
            nats = (rel_entr(shares, middle) + rel_entr(shares[row], middle)).sum(axis=1) / 2
            return 1 - nats / np.log(2)
        if name == "section":
            vectors = self._vectors["sections"]
        else:
            vectors = np.hsplit(self._vectors["context"], 2)[name == "context_place"]
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1e-15)
        return vectors @ vectors[row] / (lengths * lengths[row])

    def _features(self) -> Iterator[Features]:
        for start in range(0, len(self.ids), _CHUNK):
            yield self._view.store.documents.rows(self.ids[start : start + _CHUNK]).features

    def _weigh(self, features: Features) -> tuple[Any, Any]:
        """The lengths, keys and weights of the rows of terms, and the same of places."""
        terms, places = content(features.terms), Pool(self._view, features, self._addresses).places
        ids, columns = np.unique(terms.values["id"], return_inverse=True)
        term_weights = (
            emphasis(terms) * idf(self._view, self._view.statistics.counts("terms", ids))[columns]
        )
        keys = places.keys[places.columns]
        mentions = places.sums(places.counts)[places.owners]
        weights = place_weights(
            places.counts, mentions, self._view.statistics.counts("places", keys)
        )
        return (terms.lengths(), ids[columns], term_weights), (
            np.diff(places.offsets),
            keys,
            weights,
        )


def _unit_matrix(chunks: Any) -> sparse.csr_array:
    from sklearn.preprocessing import normalize

    lengths, keys, weights = zip(*chunks, strict=True)
    known = np.unique(np.concatenate([np.unique(chunk) for chunk in keys]))
    columns = np.concatenate([known.searchsorted(chunk).astype(np.int32) for chunk in keys])
    offsets = np.append(0, np.concatenate(lengths).cumsum()).astype(np.int32)
    matrix = sparse.csr_array((np.concatenate(weights, dtype=np.float32), columns, offsets))
    return normalize(matrix, copy=False)


def _cosines(matrix: sparse.csr_array, row: int) -> np.ndarray:
    return matrix @ matrix[[row]].toarray()[0]
