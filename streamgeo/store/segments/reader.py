"""A query process's part: the stored segments and the log's tail, kept current."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Lock
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from streamgeo.errors import UnavailableError
from streamgeo.store.log import TrimmedError
from streamgeo.store.segments.manifest import Entry, Manifest, next_merge
from streamgeo.store.segments.removal import Removal
from streamgeo.store.segments.segment import FreshSegment, Segment, StaleError, StoredSegment
from streamgeo.store.store import Store
from streamgeo.topics.models import Models

T = TypeVar("T")

_ATTEMPTS = 50
_ENTRIES_A_READ = 32
_RESIDENT_SHARE = 0.5  # of the budget, for the newest segments
_GROWTH = 4  # a query pays for each merge of the tail, so there are fewer than of stored segments
_FEW = 10  # segments of the tail stay apart: a busy stream is sealed before it has more


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The index at one moment. `alive` marks each segment's remaining rows; None means all."""

    segments: Sequence[Segment]
    alive: Sequence[NDArray[np.bool_] | None]
    removals: Sequence[Removal]
    models: Models
    number: int  # the last one given out
    documents: int
    stories_stamp: bytes  # see stories.members.Progress


class Reader:
    """Keeps what it has fetched, within a budget. Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, Lock()
        self._forget()

    def _forget(self) -> None:
        self._era, self._mark = self._store.era, 0
        self._stamp: bytes | None = None  # of the log at `_position`, if known
        self._listed: bytes | None = None
        self._published: dict[bytes, bytes] | None = None
        self._models: Models
        self._stories_stamp = b""
        self._sealed = 0  # the log position that the stored segments reach
        self._stored: dict[str, tuple[StoredSegment, list[Removal]]] = {}
        self._position = self._number = 0
        self._fresh: list[FreshSegment] = []
        self._fresh_removals: list[Removal] = []
        self._snapshot: Snapshot | None = None

    def read(self, query: Callable[[Snapshot], T]) -> T:
        """Run `query` on all that is committed, and again if a segment is merged meanwhile."""
        for _ in range(_ATTEMPTS):
            with suppress(TrimmedError, StaleError):  # the leader went on: look again
                era = self._store.era
                answer = query(self._current())
                if era == self._store.era:
                    return answer
        raise UnavailableError(
            f"Part of the index is missing from {self._store.address}. If it evicts keys, set its "
            "maxmemory-policy to noeviction; then ingest the documents into another namespace."
        )

    def _current(self) -> Snapshot:
        """If nothing is new, this takes one round trip, or none with the bell."""
        with self._lock:
            if (mark := self._store.bell.mark()) != self._mark or self._era != self._store.era:
                self._catch_up()
                self._mark = mark
            self._snapshot = self._snapshot or self._assemble()
            return self._snapshot

    def _catch_up(self) -> None:
        transaction, keys = self._store.redis.pipeline(), self._store.keys
        transaction.get(keys("segments"))
        transaction.hmget(keys("state"), ["position", "stamp"])
        transaction.hgetall(keys("models"))
        transaction.hget(keys("stories"), "stamp")
        listed, (position, last_stamp), published, stamp = transaction.execute()
        end = int(position or 0)
        if self._era != self._store.era:
            self._forget()
        if end < self._position:
            self._rewound()
        if end == self._position:
            self._follow(last_stamp or b"", last_stamp or b"")
        if (stamp or b"") != self._stories_stamp:
            self._stories_stamp = stamp or b""
            if self._snapshot:
                self._snapshot = replace(self._snapshot, stories_stamp=self._stories_stamp)
        if published != self._published:
            self._models, self._published = self._store.models.current(), published
            self._snapshot = None
        if listed != self._listed:
            self._adopt(Manifest.from_json(listed))
            self._listed = listed
        while self._position < end and (
            changes := self._store.log.read(self._position, _ENTRIES_A_READ)
        ):
            self._follow(changes.previous, changes.stamp)
            self._position, self._number, self._snapshot = changes.position, changes.number, None
            if len(changes.removed):
                self._fresh_removals.append(Removal.of(changes.removed))
            if len(changes.added):
                self._append(FreshSegment([changes.added]))

        if self._position == end and self._stamp is None:
            self._stamp = last_stamp or b""

    def _follow(self, previous: bytes, stamp: bytes) -> None:
        if self._stamp not in (None, previous):
            self._rewound()
        self._stamp = stamp

    def _rewound(self) -> None:
        """The store has lost what was read from it, or has been emptied."""
        self._store.redis.connection_pool.end_era()
        raise StaleError("log")

    def _adopt(self, manifest: Manifest) -> None:
        if manifest.position < self._sealed:
            self._rewound()
        self._snapshot = None
        self._stored = {entry.name: self._updated(entry) for entry in manifest.entries}
        room = self._store.budget.size * _RESIDENT_SHARE
        for segment, _ in reversed(self._stored.values()):
            room -= segment.entry.size
            segment.resident = room >= 0
        if manifest.position != self._sealed:
            self._stamp = self._stamp if manifest.position == self._position else None
            self._sealed = self._position = manifest.position
            self._number, self._fresh, self._fresh_removals = manifest.number, [], []

    def _updated(self, entry: Entry) -> tuple[StoredSegment, list[Removal]]:
        if entry.name in self._stored:
            segment, removals = self._stored[entry.name]
            known, segment.entry = segment.entry.removed, entry
        else:
            segment = StoredSegment(self._store, entry, lasting=self._listed is not None)
            removals, known = [], None
        if entry.removed["number"] and entry.removed != known:
            removals.append(Removal.stored(segment, known))
        return segment, removals

    def _append(self, segment: FreshSegment) -> None:
        fresh = self._fresh
        fresh.append(segment)
        while len(fresh) > _FEW and (
            run := next_merge([s.rows for s in fresh], [0] * len(fresh), _GROWTH)
        ):
            fresh[run] = [FreshSegment([batch for s in fresh[run] for batch in s.batches])]

    def _assemble(self) -> Snapshot:
        segments = [*[segment for segment, _ in self._stored.values()], *self._fresh]
        removals = [removal for _, own in self._stored.values() for removal in own]
        removals += self._fresh_removals
        numbers = [removal.column("number") for removal in removals]
        removed = np.sort(np.concatenate([np.zeros(0, np.int64), *numbers]))
        shares = np.split(removed, removed.searchsorted([s.last for s in segments], "right"))
        alive = [segment.alive(share) for segment, share in zip(segments, shares, strict=False)]
        documents = sum(segment.rows for segment in segments) - len(removed)
        return Snapshot(
            segments, alive, removals, self._models, self._number, documents, self._stories_stamp
        )
