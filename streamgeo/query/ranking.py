"""Counting many numbers, and picking the best few."""

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Array, Floats, Integers, Mask

# A text about nothing has even section scores, or only tiny ones.
_LEAST_SECTION_SHARE, _LEAST_SECTION = 0.2, 0.02
_CLEAR_SECTION = 0.375  # exact in the 16 bits that the index keeps a score in

# Numbers that span at most this many, or so many for each of them, are counted without sorting.
_NARROW, _NARROW_FOR_EACH = 1 << 12, 4


def numbered(given: Integers) -> tuple[Integers, Integers]:
    """Sorted keys that include all that are given, and the position of each among them.

    >>> [part.tolist() for part in numbered(np.array([7, 5, 7]))]
    [[5, 6, 7], [2, 0, 2]]
    """
    low, high = (given.min(), given.max()) if len(given) else (0, 0)
    if int(high) - int(low) < _NARROW + _NARROW_FOR_EACH * len(given):
        codes = (given - low).astype(np.intp, copy=False)
        return np.arange(int(high) - int(low) + 1, dtype=given.dtype) + low, codes
    return np.unique(given, return_inverse=True)


def distinct(parts: list[Integers]) -> int:
    """How many different numbers there are in all of the parts."""
    if not (parts := [part for part in parts if len(part)]):
        return 0
    low, high = min(int(part.min()) for part in parts), max(int(part.max()) for part in parts)
    if high - low > 64 * sum(map(len, parts)):  # a mark takes one byte, so far more are worthwhile
        return int(np.count_nonzero(np.diff(np.sort(np.concatenate(parts))))) + 1
    seen = np.zeros(high - low + 1, np.bool_)
    for part in parts:
        seen[part - low] = True
    return int(np.count_nonzero(seen))


def strongest(kind: str, vectors: Floats) -> NDArray[np.int16]:
    """The position of each row's largest value, or -1 if that is too weak to be its subject."""
    least: Floats | float = 0.0
    if kind == "sections":
        least = (_LEAST_SECTION_SHARE * vectors.sum(axis=1)).clip(_LEAST_SECTION, _CLEAR_SECTION)
    return np.where(vectors.max(axis=1) > least, vectors.argmax(axis=1), -1).astype(np.int16)


def sections_that_apply(scores: Floats) -> Mask:
    """Marks each row's strongest section, and any other that clearly applies.

    >>> sections_that_apply(np.array([[0.9, 0.1, 0.8], [0.01, 0.2, 0], [0.01, 0, 0]])).tolist()
    [[True, False, True], [False, True, False], [False, False, False]]
    """
    first = strongest("sections", scores)[:, None] == np.arange(scores.shape[1])
    return np.asfortranarray(first | (scores >= _CLEAR_SECTION))


def top(k: int, *keys: Array) -> NDArray[np.intp]:
    """The positions of the `k` largest, in no order. Later keys settle ties of earlier ones.

    >>> sorted(top(2, np.array([5, 9, 5, 5]), np.array([0, 0, 7, 1])).tolist())
    [1, 2]
    """
    first, *others = keys
    if len(first) <= k or k == 0:
        return np.arange(min(k, len(first)))
    least = np.partition(first, -k)[-k]
    above, tied = (first > least).nonzero()[0], (first == least).nonzero()[0]
    room = k - len(above)
    if others and len(tied) > room:
        tied = tied[top(room, *[key[tied] for key in others])]
    return np.concatenate([above, tied[:room]])


class Best:
    """The `k` largest of the items offered, compared key by key.

    An item whose first key is under `floor` can no longer be among them.
    """

    def __init__(self, k: int, keys: int, floor: float = -np.inf) -> None:
        self._k, self.floor = k, floor
        self._kept: list[list[Array]] = [[] for _ in range(keys)]
        self._count = 0

    def offer(self, *keys: Array) -> None:
        if not len(keys[0]):
            return
        for kept, key in zip(self._kept, keys, strict=True):
            kept.append(key)
        self._count += len(keys[0])
        if self._count > 2 * self._k:
            self._thin()

    def ranked(self) -> list[Array]:
        """Each key of the best items, best first."""
        keys = self._thin()
        order = np.lexsort(keys[::-1])[::-1]
        return [key[order] for key in keys]

    def _thin(self) -> list[Array]:
        keys = [np.concatenate(kept or [np.zeros(0, np.int64)]) for kept in self._kept]
        chosen = top(self._k, *keys)
        keys = [key[chosen] for key in keys]
        self._kept, self._count = [[key] for key in keys], len(chosen)
        if self._count == self._k > 0:
            self.floor = keys[0].min()
        return keys
