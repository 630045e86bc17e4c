"""Relatedness as "the same story": terms, places and time together.

Two documents are as similar as the cosine of their terms, less a share for differing places and
a share for lying far apart in time. The query's nearest documents are then ranked by a short
walk over their similarities to each other. The walk favours a document that is close to the
query's closest, and holds back one that has closer neighbours of its own, as the report of a
look-alike event has.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Floats
from streamgeo.query.related.pool import Parts, Pool, Scored, idf
from streamgeo.query.selection import Matches
from streamgeo.store.segments import Segment
from streamgeo.store.segments.columns import FULL_WEIGHT

NEIGHBOURS = 50
HALF_TIME = 7 * 86_400_000  # documents this far apart have a `time` part of one half
UNDATED = 0.5  # the `time` part when only one of two documents has a date

# Tuned on events_neus_train, whose stories have three reports, and on larger stories made from
# random parts of those.
_SELF, _COMPANY = 0.3, 0.3
_SHARPNESS, _CARRY, _STEPS = 7, 0.7, 4
_UNSEEN = 0.35  # a candidate's own neighbours may not be candidates: assume one this similar

# The scan reads the query's most telling terms, until it has about this many postings that pass
# the filters.
_POSTINGS, _POSTINGS_A_DOCUMENT = 60_000, 0.06


class Story:
    def __init__(self, query: Pool, weights: Mapping[str, float], matching: int) -> None:
        """`matching` is the number of documents that the filters let through."""
        view, ids = query.view, query.terms.keys_of(0)
        self._time, self._dated = query.features.facts[["time", "dated"]][0].tolist()
        self._weights = {
            "place": weights["place"] if len(query.places.keys) else 0.0,
            "time": weights["time"] if self._dated else 0.0,
        }
        self._walk_weight = weights["neighbours"]
        frequencies = view.statistics.counts("terms", ids)
        factors = np.multiply(query.term_vectors, idf(view, frequencies))
        order = np.argsort(-factors / np.sqrt(frequencies + 1))
        before = frequencies[order].cumsum() - frequencies[order]
        counted = view.statistics.documents
        budget = _POSTINGS + _POSTINGS_A_DOCUMENT * max(counted, matching)
        budget *= counted / max(matching, 1)
        chosen = order[before < budget]
        chosen = chosen[np.argsort(ids[chosen])]
        self._ids = ids[chosen]
        self._factors = (factors[chosen] / FULL_WEIGHT**2).astype(np.float32)

    def scan(self, matches: Matches, floor: float) -> tuple[NDArray[np.intp], Floats]:
        segment = matches.segment
        counts, postings = segment.postings("terms", self._ids)
        scores = np.zeros(segment.rows, np.float32)
        weights = postings["weight"].astype(np.float32)
        weights *= weights * self._factors.repeat(counts)
        np.add.at(scores, postings["row"].astype(np.intp), weights)
        if not self._weights["time"]:
            rows = matches.rows(scores >= np.float32(floor))
            return rows, scores.take(rows)
        rows = matches.rows(scores >= np.float32(floor / self._best_time_factor(segment)))
        if not len(rows):
            return rows, scores[:0]
        times, dated = segment.column("time").take(rows), segment.column("dated").take(rows)
        return rows, scores.take(rows) * self._factor("time", _closeness(times - self._time, dated))

    def score(self, pool: Pool) -> Scored:
        """Each candidate's similarity to the query, and its parts."""
        facts = pool.features.facts[1:]
        parts = {"terms": pool.term_cosines()[1:], "place": pool.place_cosines()[1:]}
        if self._dated:
            parts["time"] = _closeness(facts["time"] - self._time, facts["dated"])
        return self._similarity(parts), parts

    def settle(self, pool: Pool, rows: NDArray[np.intp], scores: Floats, parts: Parts) -> Scored:
        """The final score of the best candidates, which are given in order of similarity."""
        core = np.append(0, rows[:NEIGHBOURS] + 1)
        facts = pool.features.facts[core]
        pairs = {
            "terms": pool.terms.products(pool.term_vectors, core),
            "place": pool.places.products(pool.place_vectors, core),
            "time": _closeness(
                facts["time"][:, None] - facts["time"], facts["dated"][:, None] & facts["dated"]
            ),
        }
        reached = _walk(_in_company(self._similarity(pairs)))
        reached *= scores[0] / reached.max()
        # Documents beyond the walk follow those in it, in their own order.
        beyond = scores[NEIGHBOURS:] * (reached.min() / scores[:NEIGHBOURS][-1])
        neighbours = np.append(reached, beyond)
        final = scores + self._walk_weight * (neighbours - scores)
        return final, parts | {"neighbours": neighbours}

    def _similarity(self, parts: Mapping[str, Floats]) -> Floats:
        similarity = parts["terms"]
        for name, weight in self._weights.items():
            if weight:
                similarity = similarity * self._factor(name, parts[name])
        return similarity

    def _best_time_factor(self, segment: Segment) -> float:
        """Most segments lie far from the query in time, which lets the scan pass over more rows."""
        first, last = segment.period
        undated = segment.derived("undated", None, lambda: not segment.column("dated").all())
        gap = max(first - self._time, self._time - last, 0)
        return float(self._factor("time", max(HALF_TIME / (HALF_TIME + gap), UNDATED * undated)))

    def _factor(self, name: str, part: Floats | float) -> Floats | float:
        return 1 - self._weights[name] * (1 - part)


def _closeness(gaps: NDArray[np.int64], dated: NDArray[np.bool_]) -> Floats:
    """The time of arrival is no evidence: only published times are compared."""
    return np.where(dated, HALF_TIME / (HALF_TIME + np.abs(gaps)), UNDATED)


def _in_company(similarities: Floats) -> Floats:
    """Blend each pair's similarity with how alike their similarities to all the others are."""
    profiles = (similarities + _SELF * np.eye(len(similarities))) ** 2
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    return similarities ** (1 - _COMPANY) * (profiles @ profiles.T) ** _COMPANY


def _walk(similarities: Floats) -> Floats:
    """How strongly a walk from document 0 reaches each other one, on the scale of a similarity."""
    links = similarities**_SHARPNESS
    scales = 1 / np.sqrt(links.sum(axis=1) + _UNSEEN**_SHARPNESS)
    links *= scales * scales[:, None]
    here = reached = links[0]
    for _ in range(_STEPS):
        here = _CARRY * here @ links
        reached = reached + here
    return reached[1:] ** (1 / _SHARPNESS)
