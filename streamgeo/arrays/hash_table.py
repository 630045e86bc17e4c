"""A read-only hash table in one array, which kernels can search and files can hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import prefetch

_MIX = np.uint64(0x9E3779B97F4A7C15)
_AHEAD = 16  # keys


def build_table(keys: NDArray[np.uint64]) -> NDArray[np.int32]:
    """Slots for `find`: each holds the position of one of the distinct `keys`, or -1.

    Of keys that want the same slot, the last gets it, and is the quickest to find.
    """
    slots = np.full(1 << (2 * len(keys)).bit_length(), -1, np.int32)
    add_keys(slots, keys, 0)
    return slots


def add_keys(slots: NDArray[np.int32], keys: NDArray[np.uint64], first: int) -> None:
    """Enter `keys[first:]` into slots that have room for them."""
    waiting = np.arange(first, len(keys), dtype=np.int32)
    slot = ((keys[first:] * _MIX) >> np.uint64(32)).astype(np.int64)
    while len(waiting):
        slot &= len(slots) - 1
        free = slots[slot] < 0
        slots[slot[free]] = waiting[free]
        lost = slots[slot] != waiting
        waiting, slot = waiting[lost], slot[lost] + 1


@kernel
def first_slot(slots: NDArray[Any], key: np.uint64) -> np.int64:
    """Where `find` starts to look."""
    return np.int64((key * _MIX) >> np.uint64(32)) & (len(slots) - 1)


@kernel
def find(slots: NDArray[Any], keys: NDArray[Any], key: np.uint64) -> int:
    """The position of `key` in `keys`, or -1.

    >>> keys = np.array([30, 10, 20], np.uint64)
    >>> [find(build_table(keys), keys, np.uint64(key)) for key in (20, 21)]
    [2, -1]
    """
    slot = first_slot(slots, key)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slots[slot]


def find_all(slots: NDArray[Any], keys: NDArray[Any], wanted: NDArray[Any]) -> NDArray[np.int32]:
    """`find` for each of the `wanted` keys, but quicker: the waits for memory overlap."""
    positions = np.empty(len(wanted), np.int32)
    _find_each(slots, keys, np.ascontiguousarray(wanted), positions)
    return positions


@kernel
def _find_each(
    slots: NDArray[Any], keys: NDArray[Any], wanted: NDArray[Any], positions: NDArray[Any]
) -> None:
    for i in range(len(wanted)):
        positions[i] = slots[first_slot(slots, wanted[i])]
    for i in range(len(wanted)):
        if i + _AHEAD < len(wanted):
            prefetch(keys, positions[i + _AHEAD])
        if positions[i] >= 0 and keys[positions[i]] != wanted[i]:
            positions[i] = find(slots, keys, wanted[i])
