"""Latent Dirichlet allocation (Zhang 2014, 4.1), learned online.

Learning is stepwise expectation-maximisation over expected topic-term counts. Unlike variational
Bayes it needs no digamma function, so the inner loop is multiplications and additions alone.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.halves import halved, widened
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import load, prefetch, store
from streamgeo.arrays.ragged import Ragged
from streamgeo.languages import terms as t
from streamgeo.topics.features import Features
from streamgeo.topics.vocabulary import Arrays, Bags, Floats, Vocabulary

ALPHA = 0.1  # the prior count of each topic in a document
ETA = 0.02  # the prior count of each term in a topic
SWEEPS = 12
_BLOCK = 32  # terms, or topics, that are worked on at once


def content_counts(terms: Ragged) -> NDArray[np.uint8]:
    """Each term's count, or zero for a stop word or a number."""
    return terms.values["count"] * (terms.values["flags"] & (t.STOP | t.NUMBER) == 0)


def term_probabilities(counts: Floats) -> Floats:
    """Each topic's distribution over the terms, as a column."""
    smoothed = counts + np.float32(ETA)
    smoothed /= np.ones(len(counts), np.float32) @ smoothed
    return smoothed


def infer(bags: Bags, probabilities: Floats, tally: Floats | None = None) -> Floats:
    """Each document's topic shares. If given, `tally` gains the expected topic-term counts."""
    k, longest = probabilities.shape[1], int(np.diff(bags.offsets).max(initial=0))
    shares = np.empty((len(bags), k), np.float32)
    width, length = -(-k // _BLOCK) * _BLOCK, longest + _BLOCK
    by_term, by_topic = np.ones((length, width), np.float32), np.ones((k, length), np.float32)
    tally = np.empty((0, k), np.float32) if tally is None else tally
    counts, ratios = np.zeros((2, length), np.float32)
    work = by_term, by_topic, counts, ratios, np.zeros(width, np.float32)
    _infer(bags.offsets, bags.columns, bags.weights, probabilities, *work, shares, tally)
    return shares


@dataclass(frozen=True, eq=False)
class Lda:
    """`counts` has a row for each term of `vocabulary` and a column for each topic."""

    version: int
    vocabulary: Vocabulary
    counts: Floats
    learned: int  # documents so far

    @classmethod
    def from_arrays(cls, version: int, arrays: Arrays) -> Self:
        counts = widened(arrays["counts"])
        return cls(version, Vocabulary(arrays["ids"]), counts, int(arrays["learned"][0]))

    def to_arrays(self) -> Arrays:
        learned = np.array([self.learned])
        return {"ids": self.vocabulary.ids, "counts": halved(self.counts), "learned": learned}

    @property
    def k(self) -> int:
        return int(self.counts.shape[1])

    @property
    def numbers(self) -> NDArray[np.int64]:
        """The topics' numbers. Learning continues each topic, so they are its columns."""
        return np.arange(self.k)

    @cached_property
    def probabilities(self) -> Floats:
        return term_probabilities(self.counts)

    @cached_property
    def shares(self) -> Floats:
        """Each topic's part of all the words learned."""
        return self.counts.sum(axis=0) / self.counts.sum()

    @cached_property
    def terms(self) -> Floats:
        """How well each term names each topic: its probability times the log of its lift."""
        overall = self.probabilities @ self.shares
        return self.probabilities * np.log(self.probabilities / overall[:, None])

    def bags(self, terms: Ragged) -> Bags:
        return self.vocabulary.bags(terms, content_counts(terms))

    def project(self, features: Features) -> Floats:
        """Topic shares that add up to 1. They are all zero for a text that cannot be read."""
        bags = self.bags(features.terms)
        return infer(bags, self.probabilities) * bags.is_read(features.terms)[:, None]


@kernel
def _infer(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    counts: Floats,
    probabilities: Floats,
    by_term: Floats,
    by_topic: Floats,
    own_counts: Floats,
    ratios: Floats,
    sums: Floats,
    shares: Floats,
    tally: Floats,
) -> None:
    # A document's probabilities are copied in both layouts, so that each product below runs
    # along a row. What a block holds beyond the document's terms or the topics is never used.
    topics = probabilities.shape[1]
    for row in range(len(offsets) - 1):
        start, n = offsets[row], offsets[row + 1] - offsets[row]
        share, total = shares[row], topics * ALPHA
        for i in range(n):
            prefetch(probabilities, (columns[start + i], 0))
            prefetch(probabilities, (columns[start + i], topics - 1))
        for i in range(n):
            own_counts[i] = counts[start + i]
            total += own_counts[i]
            for k in range(topics):
                by_term[i, k] = by_topic[k, i] = probabilities[np.uint32(columns[start + i]), k]
        for k in range(topics):
            share[k] = 1 / topics
        for sweep in range(SWEEPS):
            for i in range(0, n, _BLOCK):
                mixture = load(by_topic, (0, i), _BLOCK) * share[0]
                for k in range(1, topics):
                    mixture = mixture + load(by_topic, (k, i), _BLOCK) * share[k]
                store(ratios, i, load(own_counts, i, _BLOCK) / mixture)
            ratios[n] = 0
            for k in range(0, topics, _BLOCK):
                even = odd = load(by_term, (0, k), _BLOCK) * 0  # two sums, for half the waiting
                for i in range(0, n, 2):
                    even = even + load(by_term, (i, k), _BLOCK) * ratios[i]
                    odd = odd + load(by_term, (i + 1, k), _BLOCK) * ratios[i + 1]
                store(sums, k, even + odd)
            if len(tally) and sweep == SWEEPS - 1:
                for i in range(n):
                    column, weight = np.uint32(columns[start + i]), ratios[i]
                    for k in range(topics):
                        tally[column, k] += weight * share[k] * by_term[i, k]
            for k in range(topics):
                share[k] = (ALPHA + share[k] * sums[k]) / total
