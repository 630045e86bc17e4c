"""Which story each document is in.

A story's id is the number of the document that started it. Each document's MEMBER is written once,
in a packed array by number, and a list of merges leads from the story there to today's.
"""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Lock
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Records
from streamgeo.store.lease import Lease
from streamgeo.store.store import Store
from streamgeo.store.transaction import Transaction

Numbers = NDArray[np.int64]

# `story` is 0 for a document that has none yet. Copies of one text have the same `text`, and all
# but the first to come are marked `copy`.
MEMBER = np.dtype([("story", "i8"), ("text", "u4"), ("copy", "?")])
_CHUNK = 4096  # members under one key, which is deleted with the last of their documents
_CHUNKS_AT_ONCE = 64
_MOST_MERGE_ITEMS = 2048  # each is one transaction's merges


@dataclass(frozen=True, eq=False)
class Merges:
    """The id that each merged story leads to now.

    >>> merges = Merges.of(np.array([[5, 3], [3, 1]]))
    >>> merges.follow(np.array([5, 4, 3])).tolist()
    [1, 4, 1]
    """

    old: Numbers  # sorted
    new: Numbers

    @classmethod
    def of(cls, pairs: Numbers) -> Self:
        """From rows of an old id and the one that it was merged into."""
        merges = cls(*pairs[pairs[:, 0].argsort(kind="stable")].T.copy())
        while ((further := merges.follow(merges.new)) != merges.new).any():
            merges = cls(merges.old, further)
        return merges

    def then(self, later: "Merges") -> Self:
        """These and some later merges, without sorting or following all again."""
        at, new = self.old.searchsorted(later.old), later.follow(self.new)
        return type(self)(np.insert(self.old, at, later.old), np.insert(new, at, later.new))

    def pairs(self) -> Numbers:
        return np.column_stack([self.old, self.new])

    def follow(self, stories: Numbers) -> Numbers:
        if not len(self.old):
            return stories
        at = self.old.searchsorted(stories).clip(max=len(self.old) - 1)
        return np.where(self.old.take(at) == stories, self.new.take(at), stories)


@dataclass(frozen=True)
class Progress:
    """How far the grouping has come."""

    position: int  # in the log
    number: int  # of the last document that has a story
    stamp: bytes  # differs after every write
    merges: Merges
    merged: Numbers  # the old ids of the merges, in the order in which they were read
    edition: bytes | None  # while it stays the same, `merged` only grows


class Members:
    """Safe to share between threads. It keeps the merges, and fetches only the new ones."""

    def __init__(self, store: Store) -> None:
        redis, keys = store.redis, store.keys
        self._redis, self._keys, self._lock = redis, keys, Lock()
        self._state, self._living = keys("stories"), keys("stories", "living")
        self._merge_list = keys("stories", "merges")
        self._forget()

    def _forget(self) -> None:
        self._era = self._redis.connection_pool.era
        self._progress: Progress | None = None
        self._edition: bytes | None = None  # of the list, of which `_items` have been read
        self._forget_merges()

    def _forget_merges(self) -> None:
        self._items, self._merges = 0, Merges.of(np.zeros((0, 2), np.int64))
        self._merged = self._merges.old

    def position(self) -> int:
        """How far the log has been grouped."""
        return self.state()[0]

    def state(self) -> tuple[int, bytes]:
        """The position and the stamp of `progress`, without the cost of its merges."""
        position, stamp = self._redis.hmget(self._state, ["position", "stamp"])
        return int(position or 0), stamp or b""

    def progress(self, current_stamp: bytes | None = None) -> Progress:
        """A caller that has just read the stamp saves a request while that stays the same."""
        with self._lock:
            if self._era != self._redis.connection_pool.era:
                self._forget()
            if self._progress and self._progress.stamp == current_stamp:
                return self._progress
            while True:
                transaction = self._redis.pipeline()
                transaction.hmget(self._state, ["position", "number", "stamp", "edition"])
                transaction.lrange(self._merge_list, self._items, -1)
                (position, number, stamp, edition), items = transaction.execute()
                if edition == self._edition or not self._items:
                    break
                self._forget_merges()
            if items:
                pairs = np.frombuffer(b"".join(items), np.int64).reshape(-1, 2)
                self._merges = self._merges.then(Merges.of(pairs))
                self._merged = np.append(self._merged, pairs[:, 0])
            self._edition, self._items = edition, self._items + len(items)
            self._progress = Progress(
                int(position or 0),
                int(number or 0),
                stamp or b"",
                self._merges,
                self._merged,
                edition,
            )
            return self._progress

    def read(self, numbers: Numbers) -> Records:
        """The MEMBER of each document, as it was written."""
        runs, transaction = list(_runs(numbers)), self._redis.pipeline(transaction=False)
        for chunk, _, places in runs:
            start, stop = int(places[0]) * MEMBER.itemsize, (int(places[-1]) + 1) * MEMBER.itemsize
            transaction.getrange(self._chunk(chunk), start, stop - 1)
        members = np.zeros(len(numbers), MEMBER)
        for (_, chosen, places), data in zip(runs, transaction.execute(), strict=True):
            size = (places[-1] - places[0] + 1) * MEMBER.itemsize
            whole = (data or b"").ljust(size, b"\0")  # Kvrocks gives None for a missing key
            members[chosen] = np.frombuffer(whole, MEMBER).take(places - places[0])
        return members

    def stories(self, numbers: Numbers) -> Numbers:
        """The story that each of these documents is in now, or 0 if it has none yet."""
        joined = self.read(numbers)["story"]
        return self.progress().merges.follow(joined)

    def write(
        self, transaction: Transaction, numbers: Numbers, members: Records, removed: Numbers
    ) -> None:
        """Add members after all that are stored, and drop those of the `removed` documents."""
        changes: dict[int, int] = {}
        for chunk, chosen, places in _runs(numbers):
            run = np.zeros(places[-1] - places[0] + 1, MEMBER)
            run[places - places[0]] = members[chosen]
            transaction.setrange(
                self._chunk(chunk), int(places[0]) * MEMBER.itemsize, run.tobytes()
            )
            changes[chunk] = len(chosen)
        for chunk, chosen, _ in _runs(removed):
            changes[chunk] = changes.get(chunk, 0) - len(chosen)
        for chunk, change in changes.items():
            transaction.hincrby(self._living, str(chunk), change)
        if len(numbers):
            transaction.hset(self._state, "number", str(numbers.max()))

    def merge(self, transaction: Transaction, pairs: Numbers) -> None:
        if len(pairs):
            transaction.rpush(self._merge_list, pairs.tobytes())

    def advance(self, transaction: Transaction, position: int, stamp: bytes) -> None:
        transaction.hset(self._state, mapping={"position": position, "stamp": stamp})
        transaction.hsetnx(self._state, "edition", stamp)

    def drop_empty(self, fence: Lease) -> None:
        """Delete the members of each chunk whose documents are all gone."""
        if empty := [chunk for chunk, count in self._counts().items() if count <= 0]:
            with fence.transaction() as transaction:
                transaction.unlink(*map(self._chunk, empty))
                transaction.hdel(self._living, *map(str, empty))

    def compact(self, fence: Lease) -> None:
        """Once the list of merges is long, write it again without the stories that are gone."""
        if self._redis.llen(self._merge_list) <= _MOST_MERGE_ITEMS:
            return
        merges, chunks = self.progress().merges, list(self._counts())
        needed = np.zeros(len(merges.new), np.bool_)
        for start in range(0, len(chunks), _CHUNKS_AT_ONCE):
            keys = map(self._chunk, chunks[start : start + _CHUNKS_AT_ONCE])
            members = np.frombuffer(b"".join(filter(None, map(self._redis.get, keys))), MEMBER)
            needed |= np.isin(merges.new, merges.follow(np.unique(members["story"])))
        with fence.transaction() as transaction:
            transaction.delete(self._merge_list)
            self.merge(transaction, merges.pairs()[needed])
            transaction.hset(self._state, "edition", secrets.token_bytes(8))

    def _counts(self) -> dict[int, int]:
        """The stored documents of each chunk."""
        return {int(chunk): int(n) for chunk, n in self._redis.hgetall(self._living).items()}

    def _chunk(self, chunk: int) -> str:
        return self._keys("stories", "members", chunk)


def _runs(numbers: Numbers) -> Iterator[tuple[int, NDArray[np.intp], Numbers]]:
    """Each chunk that has some of the numbers: their positions here, and in it, in order."""
    order = numbers.argsort(kind="stable")
    chunks, places = np.divmod(numbers[order], _CHUNK)
    distinct, starts = np.unique(chunks, return_index=True)
    bounds = [*starts.tolist(), len(numbers)]
    for chunk, start, stop in zip(distinct.tolist(), bounds, bounds[1:], strict=False):
        yield chunk, order[start:stop], places[start:stop]
