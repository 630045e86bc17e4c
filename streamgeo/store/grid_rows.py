"""C's rows in Redis: packed lists of counts, which grow by appending what has changed."""

import struct
from collections.abc import Iterator

import numpy as np
from redis.typing import EncodableT, FieldT

from streamgeo.arrays.dtypes import Records
from streamgeo.arrays.ragged import Ragged
from streamgeo.store import packed_counts
from streamgeo.store.connection import Client, Transaction
from streamgeo.store.keys import Keys
from streamgeo.store.lease import Lease
from streamgeo.topics.contextual.counts import COUNT, Counts

# A piece is named by its cell: "412". One that outgrows MAX_PIECE is split by four bits of the
# term id into "412.0" to "412.15", and so on, so that no row is ever too large to handle.
# It is a list, since appending to a string makes Redis double it, and Kvrocks write it again.
MAX_PIECE = 1 << 20
_SMALL = 1 << 9  # not worth compacting
_AT_ONCE = 1 << 23  # bytes compacted in one transaction, or read in one request
_SIZES = struct.Struct("<2q")  # a piece's unpacked bytes now, and when it was last compacted
_SPLIT = b"split"
_ID_BITS, _SPLIT_BITS = 32, 4

Pieces = dict[str, Records]
Sizes = dict[FieldT, EncodableT]  # packed _SIZES or _SPLIT, by piece


class GridRows:
    """Only the holder of the leader's lease may write, through its transaction."""

    def __init__(self, redis: Client, keys: Keys) -> None:
        self._redis, self._keys, self._sizes = redis, keys, keys("grid", "pieces")

    def add(self, transaction: Transaction, change: Counts) -> None:
        """Append to each row, and compact those that have doubled. Call it once a transaction."""
        pieces = {str(cell): change.rows[i] for i, cell in enumerate(change.cells.tolist())}
        allowance = _AT_ONCE
        while pieces := {name: values for name, values in pieces.items() if len(values)}:
            sizes: Sizes = {}
            grown: Pieces = {}
            doubled: Pieces = {}
            deeper: Pieces = {}
            states = self._redis.hmget(self._sizes, list(pieces))
            for (name, values), state in zip(pieces.items(), states, strict=True):
                if state == _SPLIT:
                    deeper |= _split(name, values)
                    continue
                size, compact = _SIZES.unpack(state) if state else (0, values.nbytes)
                size += values.nbytes
                if size > max(2 * compact, _SMALL) and allowance > 0:
                    doubled[name], allowance = values, allowance - size
                else:
                    grown[name], sizes[name] = values, _SIZES.pack(size, compact)
            self._append(transaction, grown)
            if sizes:
                transaction.hset(self._sizes, mapping=sizes)
            pieces = deeper | self._compact(transaction, doubled)

    def read(self) -> Iterator[Counts]:
        """All of C, in order of cell. A large cell comes as several rows with different terms."""
        listed = self._redis.hgetall(self._sizes).items()
        sizes = {
            name.decode(): _SIZES.unpack(state)[0] for name, state in listed if state != _SPLIT
        }
        names = sorted(sizes, key=_cell)
        requests = np.cumsum([sizes[name] for name in names]) // _AT_ONCE
        for request in np.unique(requests):
            chosen = [names[i] for i in np.flatnonzero(requests == request)]
            rows = self._summed(dict.fromkeys(chosen, np.empty(0, COUNT)))
            yield Counts(np.array([_cell(name) for name in chosen]), rows)

    def shrink(self, fence: Lease) -> Iterator[None]:
        """Compact every piece that has grown, the most grown first. Yields after each transaction.

        A removed document is appended as negative counts, so only this frees its share of C.
        """
        listed = self._redis.hgetall(self._sizes).items()
        sizes = {name.decode(): _SIZES.unpack(state) for name, state in listed if state != _SPLIT}
        grown = [name for name, (size, compact) in sizes.items() if size > compact]
        grown.sort(key=lambda name: sizes[name][1] - sizes[name][0])
        steps = np.cumsum([sizes[name][0] for name in grown]) // _AT_ONCE
        for step in np.unique(steps):
            pieces = {grown[i]: np.empty(0, COUNT) for i in np.flatnonzero(steps == step)}
            with fence.transaction() as transaction:
                while pieces:  # what is left are the parts of those that had to be split
                    pieces = self._compact(transaction, pieces)
            yield

    def clear(self, transaction: Transaction) -> None:
        for name in self._redis.hkeys(self._sizes):
            transaction.unlink(self._key(name.decode()))
        transaction.unlink(self._sizes)

    def _compact(self, transaction: Transaction, pieces: Pieces) -> Pieces:
        """Rewrite pieces with these values added. Return the parts of any that must be split."""
        rows = self._summed(pieces)
        sizes: Sizes = {}
        whole: Pieces = {}
        parts: Pieces = {}
        if pieces:
            transaction.delete(*map(self._key, pieces))
        for i, name in enumerate(pieces):
            size = rows[i].nbytes
            if 0 < size <= MAX_PIECE:
                whole[name], sizes[name] = rows[i], _SIZES.pack(size, size)
                continue
            transaction.hdel(self._sizes, name)
            if size:
                sizes[name], parts = _SPLIT, parts | _split(name, rows[i])
        self._append(transaction, whole)
        if sizes:
            transaction.hset(self._sizes, mapping=sizes)
        return parts

    def _append(self, transaction: Transaction, pieces: Pieces) -> None:
        for name, data in zip(pieces, packed_counts.pack(list(pieces.values())), strict=True):
            transaction.rpush(self._key(name), data)

    def _summed(self, pieces: Pieces) -> Ragged:
        pipeline = self._redis.pipeline(transaction=False)
        for name in pieces:
            pipeline.lrange(self._key(name), 0, -1)
        old = packed_counts.unpack([b"".join(lists) for lists in pipeline.execute()])
        new = Ragged.from_bytes([values.tobytes() for values in pieces.values()], COUNT)
        both = Ragged.concatenate([old, new]) if len(new.values) else old
        return Counts.summed(np.arange(len(both)) % max(len(pieces), 1), both).rows

    def _key(self, name: str) -> str:
        return self._keys("grid", "piece", name)


def _cell(name: str) -> int:
    return int(name.partition(".")[0])


def _split(name: str, values: Records) -> Pieces:
    # The high bits go first, because the kernel that adds up counts hashes on the low ones.
    count, depth = 1 << _SPLIT_BITS, name.count(".") + 1
    parts = (values["id"] >> (_ID_BITS - _SPLIT_BITS * depth)) % count
    return {f"{name}.{part}": values.compress(parts == part) for part in range(count)}
