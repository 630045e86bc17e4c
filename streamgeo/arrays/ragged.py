"""Rows of different lengths, in one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray


def offsets_of(lengths: Sequence[int] | NDArray[Any]) -> NDArray[np.int64]:
    """Where rows of these lengths start, and where the last one ends."""
    if not isinstance(lengths, np.ndarray):  # often a list of one or two
        return np.fromiter(accumulate(lengths, initial=0), np.int64, len(lengths) + 1)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def spans(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
    """The ranges `start : start + length`, joined.

    >>> spans(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    offsets = offsets_of(lengths)
    return (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1])


def joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """np.concatenate for flat arrays of one type, which it would copy field by field."""
    as_bytes = [np.ascontiguousarray(array).view(np.uint8) for array in arrays]
    return np.concatenate(as_bytes).view(arrays[0].dtype)


@dataclass(frozen=True, slots=True)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`. The values are often a structured array.

    >>> rows = Ragged(offsets_of([2, 0, 1]), np.array([5, 6, 7]))
    >>> rows[0].tolist(), rows.owners().tolist(), rows.take([2, 0]).values.tolist()
    ([5, 6], [0, 0, 2], [7, 5, 6])
    """

    offsets: NDArray[np.int64]
    values: NDArray[Any]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> NDArray[Any]:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def lengths(self) -> NDArray[np.int64]:
        return self.offsets[1:] - self.offsets[:-1]

    def owners(self) -> NDArray[np.int64]:
        """The row of each value."""
        return np.arange(len(self)).repeat(self.lengths())

    def take(self, rows: Sequence[int] | NDArray[Any]) -> Self:
        chosen = np.asarray(rows, np.int64)
        starts = self.offsets[chosen]
        lengths = self.offsets[chosen + 1] - starts
        return type(self)(offsets_of(lengths), self.values.take(spans(starts, lengths)))

    def where(self, keep: NDArray[np.bool_]) -> Self:
        """The same rows, with only the values marked in `keep`."""
        return type(self)(offsets_of(keep)[self.offsets], self.values.compress(keep))

    def to_bytes(self) -> list[bytes]:
        data, ends = self.values.tobytes(), (self.offsets * self.values.itemsize).tolist()
        return [data[ends[i] : ends[i + 1]] for i in range(len(self))]

    @classmethod
    def from_bytes(cls, rows: Sequence[bytes], dtype: DTypeLike) -> Self:
        values = np.frombuffer(bytearray().join(rows), dtype)
        return cls(offsets_of([*map(len, rows)]) // values.itemsize, values)

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> Self:
        lengths = np.concatenate([part.lengths() for part in parts])
        return cls(offsets_of(lengths), joined([part.values for part in parts]))
