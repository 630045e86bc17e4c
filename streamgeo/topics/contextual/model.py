"""Contextual topics (Sengstock and Gertz 2012): a map and a list of terms for each."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from streamgeo.arrays.halves import halved, widened
from streamgeo.arrays.ragged import Ragged
from streamgeo.errors import NotFoundError
from streamgeo.topics.contextual.cells import Keys
from streamgeo.topics.contextual.counts import is_common
from streamgeo.topics.features import Features
from streamgeo.topics.options import TopicOptions
from streamgeo.topics.vocabulary import Arrays, Bags, Floats, Vocabulary


def damp(counts: Floats, normalisation: str) -> Floats:
    """Weigh the counts of a document or a cell."""
    if normalisation == "binary":
        return np.minimum(counts, 1)
    return np.log1p(counts) if normalisation == "tf-idf" else counts


@dataclass(frozen=True, eq=False)
class ContextualTopics:
    """A factorization of C.

    `terms` is Hᵀ, with columns of length 1. `maps` is W, with a row for each of `cells` and
    columns that peak at 1. `rarity` is the weight that C's columns were given, and `shares` each
    topic's part of WH. `numbers` has the number by which users know each column, in rising order,
    and `retired` those of topics that have gone, oldest first.
    """

    version: int
    options: TopicOptions
    vocabulary: Vocabulary
    rarity: Floats
    terms: Floats
    cells: Keys
    maps: Floats
    shares: Floats
    numbers: Keys
    retired: Keys

    @classmethod
    def from_arrays(cls, version: int, arrays: Arrays) -> Self:
        options, vocabulary = (
            TopicOptions.from_json(arrays["recipe"].tobytes()),
            Vocabulary(arrays["ids"]),
        )
        # Release 0.1 numbered the topics by their columns.
        arrays = {"numbers": np.arange(len(arrays["shares"])), "retired": np.arange(0)} | arrays
        arrays["terms"] = widened(arrays["terms"])
        return cls(version, options, vocabulary, *(arrays[name] for name in _ARRAYS))

    def to_arrays(self) -> Arrays:
        options = np.frombuffer(self.options.to_json(), np.uint8)
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return arrays | {"recipe": options, "ids": self.vocabulary.ids, "terms": halved(self.terms)}

    @property
    def k(self) -> int:
        return int(self.terms.shape[1])

    def take(self, columns: Keys) -> Self:
        """Only these topics, in this order."""
        terms, maps = (each.take(columns, axis=1) for each in (self.terms, self.maps))
        shares = self.shares[columns] / self.shares[columns].sum()
        return replace(self, terms=terms, maps=maps, shares=shares, numbers=self.numbers[columns])

    def column(self, number: int) -> int:
        """Where the topic with this number is in `terms`, `maps` and each half of a projection."""
        numbers: list[int] = self.numbers.tolist()
        if number in numbers:
            return numbers.index(number)
        problem = f"There is no contextual topic {number}"
        if number in self.retired:
            problem += " any more: a newer model has nothing like it"
        raise NotFoundError(f"{problem}. Choose from {', '.join(map(str, numbers))}.")

    def by_number(self, vectors: Floats) -> Floats:
        """Half of a projection, with each topic at its number, and 0 at a number not in use."""
        spread = np.zeros((len(vectors), self.numbers[-1] + 1), np.float32)
        spread[:, self.numbers] = vectors
        return spread

    @cached_property
    def _known_cells(self) -> Vocabulary:
        return Vocabulary(self.cells.astype(np.uint32))

    def project(self, features: Features) -> Floats:
        return np.hstack([self.by_terms(features.terms), self.by_place(features)])

    def by_terms(self, terms: Ragged) -> Floats:
        """AHᵀ."""
        bags = self.bags(terms)
        return bags.times(self.terms) * bags.is_read(terms)[:, None]

    def bags(self, terms: Ragged) -> Bags:
        """A, weighted as C was and with its rows cut to length 1, so that size earns nothing.

        A few rare words are not much evidence, so very short rows are left shorter.
        """
        counts = terms.values["count"]
        if self.options.grid_terms == "common":
            counts = counts * is_common(terms)
        bags = self.vocabulary.bags(terms, counts)
        bags = Bags(bags.offsets, bags.columns, damp(bags.weights, self.options.normalisation))
        return bags.unit(self.rarity, self._floor)

    @cached_property
    def _floor(self) -> float:
        return float(np.mean(self.rarity**2))

    def by_place(self, features: Features) -> Floats:
        """BW, with each row of B adding up to 1, so that a list of places earns nothing."""
        cells = self.options.cells.of(features)
        shares = np.repeat(1 / cells.lengths().clip(1), cells.lengths())
        cells = Ragged(cells.offsets, cells.values.astype([("id", "u4")]))
        return self._known_cells.bags(cells, shares).times(self.maps)


_ARRAYS = ("rarity", "terms", "cells", "maps", "shares", "numbers", "retired")
