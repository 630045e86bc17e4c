"""A search's scores: by its places if it has any, else by its words."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers
from streamgeo.query.condition import Condition
from streamgeo.query.statistics import Statistics
from streamgeo.query.words.matching import Words
from streamgeo.store.segments import Segment
from streamgeo.topics.features import CERTAIN, UNWEIGHED

Scores = NDArray[np.float64]

K1, B = 1.2, 0.75  # BM25's usual constants
# What being about a place adds to log(1 + mentions), and what its weight adds at most. The first
# is above that logarithm for the most mentions that a document may have.
ABOUT, ABOUT_WEIGHT = 10.0, 5.0

# Looked up, so that equal counts give equal bits however NumPy would vectorise the logarithm.
_BY_MENTIONS = np.log1p(np.arange(1 << 16))
_WEIGHTS = np.arange(CERTAIN + 1)
_BY_WEIGHT = (ABOUT + ABOUT_WEIGHT * _WEIGHTS / CERTAIN) * (_WEIGHTS > UNWEIGHED)


class Scorer(Protocol):
    def statistics(self, of: Statistics) -> list[float]:
        """What the scores need of the other documents. A cursor keeps it for the later pages."""
        ...

    def scores(self, segment: Segment, rows: Integers, statistics: list[float]) -> Scores: ...


def scorer_of(condition: Condition) -> Scorer | None:
    if condition.keys:
        return PlaceScorer(condition)
    return WordScorer(condition.words) if condition.words and condition.words.wanted else None


class PlaceScorer:
    """Tf-idf (Zhang 2014, 3.4), with the documents that are about a place put first."""

    def __init__(self, condition: Condition) -> None:
        self._condition = condition

    def statistics(self, of: Statistics) -> list[float]:
        """Each place's idf. The thesis's is not positive for a place in nearly every document."""
        frequencies = of.documents_with(np.array(self._condition.keys, np.uint64))
        return np.log1p(of.documents / (1 + frequencies)).tolist()

    def scores(self, segment: Segment, rows: Integers, statistics: list[float]) -> Scores:
        """The product over the places, or for "any" the sum."""
        every = self._condition.filters.match == "all"
        scores, join = np.full(len(rows), float(every)), np.multiply if every else np.add
        for own, idf in zip(self._condition.postings(segment).values(), statistics, strict=True):
            mentions, weights = own["within"], own["about_within"]
            if not every or len(own) != len(rows):  # else the postings are just those of the rows
                dense = np.zeros(segment.rows, np.uint32)
                dense[own["row"].astype(np.intp)] = mentions.astype(np.uint32) << 16 | weights
                mentions, weights = (both := dense.take(rows)) >> 16, both & 0xFFFF
            strength = _BY_MENTIONS.take(mentions) + _BY_WEIGHT.take(weights)
            join(scores, strength * idf, out=scores)
        return scores


class WordScorer:
    """BM25 (Robertson and Zaragoza 2009), with Lucene's idf, which is always positive."""

    def __init__(self, words: Words) -> None:
        self._words = words

    def statistics(self, of: Statistics) -> list[float]:
        """The mean length of a document, and then each word's idf."""
        length = 0
        frequencies = np.zeros(len(self._words.wanted))
        for segment, alive in zip(of.segments, of.alive, strict=True):
            counts, kept = self._words.counts(segment), slice(None) if alive is None else alive
            frequencies += [np.count_nonzero(counts[word][kept]) for word in self._words.wanted]
            length += int(segment.column("length")[kept].sum())
        idf = np.log1p((of.documents - frequencies + 0.5) / (frequencies + 0.5))
        return [max(length, 1) / max(of.documents, 1), *idf.tolist()]

    def scores(self, segment: Segment, rows: Integers, statistics: list[float]) -> Scores:
        mean_length, *idfs = statistics
        damping = K1 * (1 - B + B * segment.column("length").take(rows) / mean_length)
        scores, counts = np.zeros(len(rows)), self._words.counts(segment)
        for word, idf in zip(self._words.wanted, idfs, strict=True):
            often = counts[word].take(rows)
            scores += idf * (K1 + 1) * often / (often + damping)
        return scores
