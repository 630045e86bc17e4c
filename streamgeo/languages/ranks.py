"""The commonest terms, each with a *rank*, which is shorter to store than its id.

The table is part of the store's format. It need not agree with today's lemmas: a term that it
lacks, or has with other flags, only takes more room.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Records
from streamgeo.arrays.kernel import kernel
from streamgeo.languages.terms import LEAD, TERM, TITLE

FILE = Path(__file__).with_name("ranks.bin")
OF_WORD = 0xFF ^ (TITLE | LEAD)  # the flags that the table has
NO_RANK = 0xFFFF

_SLOTS = 1 << 18
_WORD_BITS = 64
# The position of a word's one set bit, by the top six bits of its product with a de Bruijn number.
_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_POSITIONS = np.argsort(_DE_BRUIJN << np.arange(64, dtype=np.uint64) >> np.uint64(58))

Work = tuple[NDArray[np.uint16], NDArray[np.uint32], NDArray[np.uint64], NDArray[np.int32]]


@cache
def table() -> Records:
    """Each rank's TERM, as it is in most documents that have it once."""
    return np.fromfile(FILE, TERM)


@cache
def _lookup() -> tuple[NDArray[np.uint16], NDArray[np.uint32]]:
    slots, ids = np.full(_SLOTS, NO_RANK, np.uint16), table()["id"].copy()
    _enter(ids, slots)
    return slots, ids


def work() -> Work:
    """What `by_rank` needs, for one thread."""
    return *_lookup(), np.zeros(NO_RANK // _WORD_BITS + 1, np.uint64), np.empty(NO_RANK, np.int32)


@kernel
def _enter(ids: NDArray[np.uint32], slots: NDArray[np.uint16]) -> None:
    for rank in range(len(ids)):
        slot = np.int64(ids[rank]) % _SLOTS
        while slots[slot] != NO_RANK:
            slot = (slot + 1) % _SLOTS
        slots[slot] = rank


def ranks_of(ids: NDArray[np.uint32]) -> NDArray[np.uint16]:
    """Each id's rank, or NO_RANK."""
    _find_each(*_lookup(), ids, found := np.empty(len(ids), np.uint16))
    return found


@kernel
def find(slots: NDArray[np.uint16], ids: NDArray[np.uint32], id_: int) -> np.int64:
    """An id's rank or NO_RANK, given the first two parts of `work`."""
    slot = np.int64(id_) % _SLOTS
    while slots[slot] != NO_RANK and ids[slots[slot]] != id_:
        slot = (slot + 1) % _SLOTS
    return np.int64(slots[slot])


@kernel
def _find_each(
    slots: NDArray[np.uint16],
    ids: NDArray[np.uint32],
    wanted: NDArray[np.uint32],
    found: NDArray[np.uint16],
) -> None:
    for i in range(len(wanted)):
        found[i] = find(slots, ids, wanted[i])


@kernel
def by_rank(values: Records, work: Work, order: NDArray[np.int32], ranks: NDArray[np.int32]) -> int:
    """Fill `order` with the positions of `values`, and `ranks` with the rank of each in turn.

    First come those whose id has no rank, or has come before; their number is returned. The rest
    follow by increasing rank.
    """
    slots, ids, present, positions = work
    n, last = 0, np.int64(0)
    for i in range(len(values)):
        rank = find(slots, ids, values[i].id)
        word, bit = rank // _WORD_BITS, np.uint64(1) << np.uint64(rank % _WORD_BITS)
        if rank == NO_RANK or present[word] & bit:
            order[n] = i
            n += 1
        else:
            present[word] |= bit
            positions[rank], last = i, max(last, word)
    unranked = n
    for at in range(last + 1):
        while present[at]:
            lowest = present[at] & (~present[at] + np.uint64(1))
            rank = at * _WORD_BITS + _POSITIONS[lowest * _DE_BRUIJN >> np.uint64(58)]
            order[n], ranks[n] = positions[rank], rank
            present[at] ^= lowest
            n += 1
    return unranked
