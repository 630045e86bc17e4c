"""C's counts in about two bytes each. Packed lists may be joined end to end.

A list is in order of rank (see languages/ranks.py). Each entry starts with a varint: the step from
the rank before, and in its low bits a count of 1 to 3, of the kind that is usual for the term. If
those bits are 0, a second varint has the count, its sign and its kind. A term with no rank has a
step of 0, and its id in four bytes; a term's second kind has its rank in two.

>>> from streamgeo.topics.contextual.counts import COMMON
>>> [data] = pack([np.array([(7, 3, COMMON), (9, -70_000, 0)], COUNT)])
>>> len(data), unpack([data + data]).values["count"].tolist()
(15, [3, -70000, 3, -70000])
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.ragged import Ragged, offsets_of
from streamgeo.languages import ranks
from streamgeo.languages.ranks import by_rank, find
from streamgeo.topics.contextual.counts import COUNT, is_common

_MOST_BYTES = 10  # of an entry
_SMALL_BITS = _KIND_BITS = 2
_SMALL, _KIND = (1 << _SMALL_BITS) - 1, (1 << _KIND_BITS) - 1
_ID, _START, _RANK = range(3)  # what a step of 0 stands for. _START is that of a list.
_MORE = 0x80  # set in every byte of a varint but its last

Bytes = NDArray[np.uint8]


def pack(rows: Sequence[Records]) -> list[bytes]:
    lists = Ragged.from_bytes([row.tobytes() for row in rows], COUNT)
    data = np.empty(len(lists.values) * _MOST_BYTES + len(rows), np.uint8)
    ends = np.zeros(len(rows) + 1, np.int64)
    order, sorted_ranks = np.empty((2, lists.lengths().max(initial=0)), np.int32)
    _pack(lists.offsets, lists.values, _usual(), ranks.work(), order, sorted_ranks, ends, data)
    return Ragged(ends, data[: ends[-1]]).to_bytes()


def unpack(rows: Sequence[bytes]) -> Ragged:
    data = np.frombuffer(bytearray().join(rows), np.uint8)
    values, ends = np.empty(len(data), COUNT), np.zeros(len(rows) + 1, np.int64)
    offsets = offsets_of(np.array([len(row) for row in rows], np.int64))
    _unpack(offsets, data, _usual(), ends, values)
    return Ragged(ends, values[: ends[-1]])


@cache
def _usual() -> Records:
    """Each rank's id and usual kind."""
    terms = ranks.table()
    usual = np.zeros(len(terms), COUNT)
    usual["id"], usual["kind"] = terms["id"], is_common(Ragged(offsets_of([len(terms)]), terms))
    return usual


@kernel
def _put(data: Bytes, at: int, number: int | np.int64) -> int:
    while number >= _MORE:
        data[at] = number & (_MORE - 1) | _MORE
        number, at = number >> 7, at + 1
    data[at] = number
    return at + 1


@kernel
def _get(data: Bytes, at: int) -> tuple[np.int64, int]:
    number, shift = np.int64(0), 0
    while data[at] >= _MORE:
        number |= (np.int64(data[at]) & (_MORE - 1)) << shift
        shift, at = shift + 7, at + 1
    return number | np.int64(data[at]) << shift, at + 1


@kernel
def _pack(
    offsets: Integers,
    values: Records,
    usual: Records,
    work: ranks.Work,
    order: NDArray[np.int32],
    sorted_ranks: NDArray[np.int32],
    ends: Integers,
    data: Bytes,
) -> None:
    at = 0
    for row in range(len(offsets) - 1):
        own = values[offsets[row] : offsets[row + 1]]
        unranked, last = by_rank(own, work, order, sorted_ranks), np.int64(-1)
        at = _put(data, at, _START)
        for i in range(len(own)):
            entry, small = own[order[i]], np.int64(0)
            count, kind = np.int64(entry.count), np.int64(entry.kind)
            if i < unranked:
                rank = find(work[0], work[1], entry.id)
                name, bits = (np.int64(entry.id), 32) if rank == ranks.NO_RANK else (rank, 16)
                at = _put(data, at, _ID if rank == ranks.NO_RANK else _RANK)
                for shift in range(0, bits, 8):
                    data[at] = name >> shift & 0xFF
                    at += 1
            else:
                rank = np.int64(sorted_ranks[i])
                small = count * ((count > 0) & (count <= _SMALL) & (kind == usual[rank].kind))
                at, last = _put(data, at, (rank - last) << _SMALL_BITS | small), rank
            if not small:
                at = _put(data, at, (abs(count) << 1 | (count < 0)) << _KIND_BITS | kind)
        ends[row + 1] = at


@kernel
def _unpack(
    offsets: Integers, data: Bytes, usual: Records, ends: Integers, values: Records
) -> None:
    at, n, rank = 0, 0, np.int64(0)
    for row in range(len(offsets) - 1):
        while at < offsets[row + 1]:
            code, at = _get(data, at)
            if code == _START:
                rank = np.int64(-1)
                continue
            entry = values[n]
            if code > _SMALL:
                rank += code >> _SMALL_BITS
                entry.id, entry.kind, entry.count = usual[rank].id, usual[rank].kind, code & _SMALL
            else:
                name = np.int64(0)
                for shift in range(0, 32 if code == _ID else 16, 8):
                    name |= np.int64(data[at]) << shift
                    at += 1
                entry.id = name if code == _ID else usual[name].id
            if code <= _SMALL or not code & _SMALL:
                rest, at = _get(data, at)
                size, negative = rest >> (_KIND_BITS + 1), rest >> _KIND_BITS & 1
                entry.kind, entry.count = rest & _KIND, -size if negative else size
            n += 1
        ends[row + 1] = n
