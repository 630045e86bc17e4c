"""Relatedness as a weighted sum of parts: place, section, LDA and context (Zhang 2014, 5).

Each part can `scan` a whole segment, closely enough to find the candidates, and give their
`exact` values.
"""

from collections.abc import Callable, Mapping
from functools import partial
from math import log
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Floats
from streamgeo.query.related.pool import Parts, Pool, Scored, place_weights
from streamgeo.query.selection import Matches, width
from streamgeo.store.segments import Segment

Vector = Callable[[str], Floats]  # the query's vector of each kind
_TINY = 1e-30


class Part(Protocol):
    def scan(self, segment: Segment) -> Floats: ...

    def exact(self, pool: Pool) -> Floats: ...


class PlaceCosine:
    def __init__(self, query: Pool, _: Vector) -> None:
        self._view, self._keys = query.view, query.places.keys_of(0)
        self._weights = query.place_vectors.astype(np.float32)
        self._everywhere = self._view.statistics.counts("places", self._keys).astype(np.float32)
        # Lengths depend a little on the statistics, which have to drift a fifth to renew them.
        self._era = round(log(self._view.snapshot.documents + 1, 1.2))

    def scan(self, segment: Segment) -> Floats:
        counts, postings = segment.postings("places", self._keys)
        if not len(postings):
            return np.zeros(segment.rows, np.float32)
        lengths, scales = segment.derived(
            "place lengths", self._era, partial(self._lengths, segment)
        )
        rows = postings["row"].astype(np.intp)
        weights = place_weights(
            postings["named"], lengths.take(rows), self._everywhere.repeat(counts)
        )
        scores = np.zeros(segment.rows, np.float32)
        np.add.at(scores, rows, weights * self._weights.repeat(counts))
        return scores * scales

    def exact(self, pool: Pool) -> Floats:
        return pool.place_cosines()[1:]

    def _lengths(self, segment: Segment) -> tuple[Floats, Floats]:
        """Each row's number of mentions, and one over the length of its location vector."""
        postings, keys = segment.column("places.values"), segment.column("places.keys")
        everywhere = self._view.statistics.counts("places", keys).repeat(
            np.diff(segment.column("places.offsets"))
        )
        rows, named = postings["row"].astype(np.intp), postings["named"]
        lengths = np.bincount(rows, named, segment.rows).clip(1)
        weights = place_weights(named, lengths.take(rows), everywhere)
        scales = 1 / np.sqrt(np.bincount(rows, weights * weights, segment.rows) + _TINY)
        return lengths.astype(np.float32), scales.astype(np.float32)


class VectorCosine:
    """Of a model's vectors; `half` picks by terms (0) or by place (1) from a contextual one."""

    def __init__(self, kind: str, half: int, query: Pool, vector: Vector) -> None:
        self._kind, self._model = kind, query.view.model(kind)
        k = width(query.view, kind)
        self._columns = slice(half * k, (half + 1) * k)
        own = vector(kind)[self._columns].astype(np.float64)
        self._query = own / (np.linalg.norm(own) + _TINY)

    def scan(self, segment: Segment) -> Floats:
        vectors = segment.vectors(self._kind, self._model)[:, self._columns]
        name = f"{self._kind} scales {self._columns.start > 0}"
        scales = segment.derived(name, self._model.version, partial(_scales, vectors))
        return vectors @ self._query.astype(np.float32) * scales

    def exact(self, pool: Pool) -> Floats:
        vectors = pool.view.vectors(self._kind, pool.addresses)[:, self._columns].astype(np.float64)
        return vectors @ self._query * _scales(vectors)


class TopicCloseness:
    """One minus the Jensen-Shannon divergence of LDA vectors, in bits."""

    def __init__(self, query: Pool, vector: Vector) -> None:
        self._model, self._query = query.view.model("lda"), vector("lda")

    def scan(self, segment: Segment) -> Floats:
        def roots() -> Floats:
            return np.sqrt(segment.vectors("lda", self._model))

        # The Bhattacharyya coefficient needs no logarithms, and its power 1.5 is close to 1 − JS.
        overlap = segment.derived("lda roots", self._model.version, roots) @ np.sqrt(self._query)
        return overlap * np.sqrt(overlap)

    def exact(self, pool: Pool) -> Floats:
        others, own = (
            pool.view.vectors("lda", pool.addresses).astype(float),
            self._query.astype(float),
        )
        closeness = 1 - _entropy((others + own) / 2) + (_entropy(others) + _entropy(own)) / 2
        return closeness * (others.any(axis=1) & own.any())  # zeros stand for an unread text


PARTS: dict[str, Callable[[Pool, Vector], Part]] = {
    "place": PlaceCosine,
    "section": partial(VectorCosine, "sections", 0),
    "lda": TopicCloseness,
    "context_terms": partial(VectorCosine, "context", 0),
    "context_place": partial(VectorCosine, "context", 1),
}


class Blend:
    """Every mode but `story`."""

    def __init__(self, query: Pool, vector: Vector, weights: Mapping[str, float]) -> None:
        self._weights = weights
        self._parts = {
            name: PARTS[name](query, vector) for name, weight in weights.items() if weight
        }

    def scan(self, matches: Matches, floor: float) -> tuple[NDArray[np.intp], Floats]:
        first, *others = (
            p.scan(matches.segment) * self._weights[name] for name, p in self._parts.items()
        )
        scores = sum(others, first)
        rows = matches.rows(scores >= floor)
        return rows, scores.take(rows)

    def score(self, pool: Pool) -> Scored:
        parts = {name: part.exact(pool) for name, part in self._parts.items()}
        return np.sum(
            [values * self._weights[name] for name, values in parts.items()], axis=0
        ), parts

    def settle(self, pool: Pool, rows: NDArray[np.intp], scores: Floats, parts: Parts) -> Scored:
        return scores, parts


def _scales(vectors: Floats) -> Floats:
    return 1 / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + _TINY)


def _entropy(shares: Floats) -> Floats:
    return -(shares * np.log2(shares + _TINY)).sum(axis=-1)
