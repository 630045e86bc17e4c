"""Running sums over segments: the documents of each term, or the mentions of each place."""

from collections.abc import Mapping
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Mask
from streamgeo.store.segments import Segment
from streamgeo.store.segments.columns import DTYPES
from streamgeo.store.segments.removal import Removal

Piece = Segment | Removal
Counts = tuple[Integers, Integers]  # sorted keys, and the count of each
Tallies = Mapping[tuple[str, bool], "Tally"]  # by index, and whether it is for samples

_NEW_SHARE = 1 / 16  # of the keys, that may wait to be put among the others


def tallies() -> Tallies:
    return {(index, s): Tally(index) for index in ("terms", "places") for s in (False, True)}


class _Sums:
    """A count for each of some sorted keys."""

    def __init__(self, index: str) -> None:
        # The largest possible key ends the list, so that every search lands on an entry.
        self.keys: Integers = ~np.zeros(1, DTYPES[f"{index}.keys"])
        self.counts = np.zeros(1, np.int32)

    def find(self, keys: Integers) -> tuple[NDArray[np.intp], Mask]:
        """Where each key is or belongs, and whether it is missing."""
        at = self.keys.searchsorted(keys)
        return at, self.keys.take(at) != keys

    def add(self, keys: Integers, counts: Integers, newcomers: "_Sums | None" = None) -> None:
        """The missing keys go to `newcomers` instead, if that is given."""
        at, new = self.find(keys)
        np.add.at(self.counts, at, counts * ~new)
        if newcomers:
            newcomers.add(keys[new], counts[new])
        elif new.any():
            self.keys = np.insert(self.keys, at[new], keys[new])
            self.counts = np.insert(self.counts, at[new], counts[new])

    def drop_zeros(self) -> None:
        kept = self.counts != 0
        kept[-1] = True
        self.keys, self.counts = self.keys[kept], self.counts[kept]


class Tally:
    """The sum over some segments, less their removed rows.

    Going from one list of them to another costs only as much as they differ. The counts of a
    segment that is not resident are not kept, so when one of those goes, all is counted again.
    """

    def __init__(self, index: str) -> None:
        self._index, self._lock = index, Lock()
        self._pieces: list[Piece] | None = None
        self._clear()

    def _clear(self) -> None:
        self._counted: dict[Piece, Counts | None] = {}
        # Every commit brings new words, and putting one among all the others would copy those.
        self._most, self._new = _Sums(self._index), _Sums(self._index)

    def lookup(self, pieces: list[Piece], keys: Integers) -> NDArray[np.int32]:
        """The count of each key. Sorted keys are found fastest."""
        with self._lock:
            if pieces != self._pieces:
                self._move_to(pieces)
            at, missing = self._most.find(keys)
            counts = self._most.counts.take(at)
            at, unknown = self._new.find(keys[missing])
            counts[missing] = self._new.counts.take(at) * ~unknown
            return counts

    def _move_to(self, pieces: list[Piece]) -> None:
        self._pieces = None  # a fetch may fail, which leaves the sum that of `_counted`
        for piece in self._counted.keys() - set(pieces):
            if (counted := self._counted.pop(piece)) is None:
                self._clear()
                break
            self._add(counted[0], -counted[1].astype(np.int32))
        for piece in pieces:
            if piece not in self._counted:
                keys, counts = self._counted[piece] = piece.counts(self._index)
                self._add(keys, counts.astype(np.int32))
            if isinstance(piece, Segment) and not piece.resident:
                self._counted[piece] = None
        self._pieces = pieces

    def _add(self, keys: Integers, counts: Integers) -> None:
        self._most.add(keys, counts, self._new)
        if len(self._new.keys) > _NEW_SHARE * len(self._most.keys):
            self._most.add(self._new.keys, self._new.counts)
            self._most.drop_zeros()  # those that no document has any more
            self._new = _Sums(self._index)
