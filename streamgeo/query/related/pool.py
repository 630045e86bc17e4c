"""A query document and its candidates, as sparse vectors under the live statistics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Floats, Integers
from streamgeo.arrays.ragged import Ragged, spans
from streamgeo.query.view import Addresses, View
from streamgeo.store.segments.columns import content, emphasis, group_by
from streamgeo.topics.features import Features

Parts = dict[str, Floats]
Scored = tuple[Floats, Parts]  # some documents' scores, and the parts of those

SMOOTHING = 0.1  # λ of Zhang 2014, 5.2
_IDF_POWER, _IDF_PRIOR = 0.8, 40  # tuned on events_neus_train


def idf(view: View, frequencies: Integers) -> Floats:
    """Of terms that this many documents have. The prior holds down misspellings."""
    documents = np.float32(view.statistics.documents + _IDF_PRIOR + 1)
    return np.log(documents / (frequencies.astype(np.float32) + _IDF_PRIOR)) ** _IDF_POWER


def place_weights(named: Floats, lengths: Floats, everywhere: Floats | Integers) -> Floats:
    """(1 − λ) · tf / length + λ · tf / tf_collection."""
    return named * ((1 - SMOOTHING) / lengths + SMOOTHING / np.maximum(everywhere, 1))


@dataclass(frozen=True)
class Sparse:
    """One row a document. Value `i` is in row `owners[i]`, and stands for `keys[columns[i]]`."""

    offsets: NDArray[np.int64]
    owners: NDArray[np.int64]
    keys: Integers
    columns: NDArray[np.intp]
    counts: Floats

    @classmethod
    def of(cls, rows: Ragged, key: str, count: str) -> Self:
        keys, runs, order = group_by(rows.values[key])
        columns = np.empty(len(order), np.intp)
        columns[order.astype(np.intp)] = np.arange(len(keys)).repeat(runs[1:] - runs[:-1])
        return cls(
            rows.offsets, rows.owners(), keys, columns, rows.values[count].astype(np.float64)
        )

    def keys_of(self, row: int) -> Integers:
        return self.keys.take(self.columns[self.offsets[row] : self.offsets[row + 1]])

    def sums(self, values: Floats) -> Floats:
        return cast(Floats, np.bincount(self.owners, values, len(self.offsets) - 1))

    def unit(self, values: Floats) -> Floats:
        return values / np.sqrt(self.sums(values * values)).take(self.owners)

    def spread(self, values: Floats, row: int) -> Floats:
        """For each value, what `row` has in the same column."""
        own, dense = slice(self.offsets[row], self.offsets[row + 1]), np.zeros(len(self.keys))
        dense[self.columns[own]] = values[own]
        return dense.take(self.columns)

    def products(self, values: Floats, rows: NDArray[np.intp]) -> Floats:
        """The dot product of each pair of `rows`, and zeros on the diagonal."""
        lengths = np.diff(self.offsets)[rows]
        chosen = spans(self.offsets[rows], lengths)
        columns = self.columns.take(chosen)
        # Most columns are in only one of the rows, and add nothing to any pair.
        shared = np.bincount(columns, minlength=len(self.keys)) > 1
        dense = np.zeros((len(rows), np.count_nonzero(shared) + 1), np.float32)
        slots = (shared.cumsum() * shared).take(columns)
        dense[np.repeat(np.arange(len(rows)), lengths), slots] = values.take(chosen)
        dense[:, 0] = 0
        products = (dense @ dense.T).astype(np.float64)
        np.fill_diagonal(products, 0)
        return products


class Pool:
    """Row 0 is the query; the others are the documents at `addresses`."""

    def __init__(self, view: View, features: Features, addresses: Addresses) -> None:
        self.view, self.features, self.addresses = view, features, addresses
        self._terms = content(features.terms)

    @cached_property
    def terms(self) -> Sparse:
        return Sparse.of(self._terms, "id", "count")

    @cached_property
    def places(self) -> Sparse:
        places = self.features.places
        return Sparse.of(places.where(places.values["named"] > 0), "key", "named")

    @cached_property
    def term_vectors(self) -> Floats:
        """The values of `terms`, as tf-idf vectors of length 1."""
        rarity = idf(self.view, self.view.statistics.counts("terms", self.terms.keys)).take(
            self.terms.columns
        )
        return self.terms.unit(emphasis(self._terms) * rarity)

    @cached_property
    def place_vectors(self) -> Floats:
        """The values of `places`, as the thesis's location vectors of length 1."""
        places = self.places
        lengths = places.sums(places.counts).take(places.owners)
        everywhere = self.view.statistics.counts("places", places.keys).take(places.columns)
        return places.unit(place_weights(places.counts, lengths, everywhere))

    def term_cosines(self) -> Floats:
        """Of every row with the query."""
        return self.terms.sums(self.term_vectors * self.terms.spread(self.term_vectors, 0))

    def place_cosines(self) -> Floats:
        return self.places.sums(self.place_vectors * self.places.spread(self.place_vectors, 0))
