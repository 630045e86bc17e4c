"""How common terms and places are: what scores need to know of the other documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Mask
from streamgeo.query.tally import Piece, Tallies
from streamgeo.store.segments import Segment, Snapshot

SAMPLE_ROWS = 100_000  # enough for an idf, and few enough for a query to read


@dataclass(frozen=True)
class Statistics:
    """Of the whole store, or of a sample of it."""

    segments: Sequence[Segment]
    alive: Sequence[Mask | None]
    pieces: list[Piece]
    documents: int
    tallies: Tallies
    is_sample: bool = False

    @classmethod
    def of(cls, snapshot: Snapshot, tallies: Tallies) -> Self:
        pieces: list[Piece] = [*snapshot.segments, *snapshot.removals]
        return cls(snapshot.segments, snapshot.alive, pieces, snapshot.documents, tallies)

    def around(self, since: int, until: int) -> Self:
        """Those of the segments nearest to a period, so that the rest need not be read.

        The rows that were removed from them still count.
        """

        def gap(segment: Segment) -> int:
            return max(since - segment.period[1], segment.period[0] - until, 0)

        if self.documents <= SAMPLE_ROWS:
            return self
        chosen, rows = [], 0
        for segment in sorted(self.segments, key=lambda each: (gap(each), -each.last)):
            chosen.append(segment)
            if (rows := rows + segment.rows) >= SAMPLE_ROWS:
                break
        fields = chosen, [None] * len(chosen), list[Piece](chosen), rows
        return type(self)(*fields, self.tallies, is_sample=True)

    def counts(self, index: str, keys: Integers) -> NDArray[np.int32]:
        """The documents of each of the "terms", or the mentions of each of the "places"."""
        return self.tallies[index, self.is_sample].lookup(self.pieces, keys)

    def documents_with(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        """How many documents name each place, or something in it."""
        total = np.zeros(len(keys), np.int64)
        for segment, alive in zip(self.segments, self.alive, strict=True):
            lengths = segment.lengths("places", keys)
            if alive is not None and lengths.any():
                remain = alive.take(segment.postings("places", keys)[1]["row"])
                owners = np.repeat(np.arange(len(keys)), lengths)
                lengths = np.bincount(owners[remain], minlength=len(keys))
            total += lengths
        return total
