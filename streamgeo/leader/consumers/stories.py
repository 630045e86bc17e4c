"""Gives each document of the log its story."""

import secrets
from collections.abc import Sequence
from operator import itemgetter
from time import monotonic

import numpy as np

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.leader.consumers.base import Consumer
from streamgeo.settings import Settings
from streamgeo.store.lease import Lease
from streamgeo.store.log import Changes
from streamgeo.store.rows import Rows
from streamgeo.store.store import Store
from streamgeo.store.stories.active import Active
from streamgeo.store.stories.members import MEMBER, Members, Merges
from streamgeo.store.stories.outbox import Outbox
from streamgeo.stories.edits import still_the_same
from streamgeo.stories.grouper import Grouper

_ENTRIES_A_READ = 8
# In a long ingest, this many documents may wait this long for more, and share one transaction.
_BULK, _BULK_SECONDS = range(64, 2048), 0.4


class StoriesConsumer(Consumer):
    """It needs no `reset`: its memory is used only while the store has the stamp that it left."""

    prompt = True

    def __init__(self, store: Store, settings: Settings) -> None:
        self._log, self._members = store.log, Members(store)
        self._active, self._outbox = Active(store), Outbox(store)
        self._grouper: Grouper | None = None
        self._stamp: bytes | None = None
        self._number, self._due = 0, 0.0  # as of the last advance

    def position(self) -> int:
        return self._members.position()

    def advance(self, fence: Lease, final: bool) -> None:
        end, number = self._log.end()
        if not final and number - self._number in _BULK and monotonic() < self._due:
            return
        self._number, self._due = number, monotonic() + _BULK_SECONDS
        position, stamp = self._members.state()
        if position >= end:
            return
        if self._grouper is None or stamp != self._stamp:
            self._grouper = Grouper()
            self._grouper.load(self._active.read())
        entries = _ENTRIES_A_READ
        while position < end and (changes := self._log.read(position, entries)):
            if len(changes.removed) and changes.position > position + 1:
                entries = 1  # where a removal comes among the additions matters
                continue
            self._apply(self._grouper, changes, fence)
            position = changes.position
        self._members.compact(fence)

    def _apply(self, grouper: Grouper, changes: Changes, fence: Lease) -> None:
        self._stamp = None
        added, removed = _net(changes)
        members = np.zeros(len(added), MEMBER)
        fresh, left = added, np.zeros(0, np.int64)
        if len(removed):
            former = self._members.read(removed.numbers)
            former["story"] = self._members.progress().merges.follow(former["story"])
            before, after = _edits_that_stay(removed, added)
            members[after], left = former[before], np.delete(former["story"], before)
            fresh = added.take(np.flatnonzero(members["story"] == 0))

        outcomes, merges = grouper.add(fresh.numbers, fresh.features)
        grouped, pairs = members["story"] == 0, np.column_stack([merges["old"], merges["new"]])
        for field in MEMBER.names or ():
            members[field][grouped] = outcomes[field]
        if len(left):  # only now, so that a rewritten document may find its story again
            grouper.remove(Merges.of(pairs).follow(left))

        stamp = secrets.token_bytes(8)
        with fence.transaction() as transaction:
            self._members.write(transaction, added.numbers, members, removed.numbers)
            self._members.merge(transaction, pairs)
            self._active.write(transaction, *grouper.changes())
            self._outbox.append(transaction, _events(fresh, outcomes, merges))
            self._members.advance(transaction, changes.position, stamp)
        self._stamp = stamp
        if len(removed):
            self._members.drop_empty(fence)


def _net(changes: Changes) -> tuple[Rows, Rows]:
    """The added and the removed rows, without those that are both."""
    added, removed = changes.added, changes.removed
    if not len(removed):
        return added, removed
    return (
        added.take(np.flatnonzero(~np.isin(added.numbers, removed.numbers))),
        removed.take(np.flatnonzero(~np.isin(removed.numbers, added.numbers))),
    )


def _edits_that_stay(removed: Rows, added: Rows) -> tuple[Integers, Integers]:
    """The old and the new row of each edited document that keeps its story."""
    old_row = {id_: row for row, id_ in enumerate(removed.ids)}
    pairs = [(old_row[id_], row) for row, id_ in enumerate(added.ids) if id_ in old_row]
    before, after = np.array(pairs, np.intp).reshape(-1, 2).T
    same = still_the_same(removed.features.take(before), added.features.take(after))
    return before[same], after[same]


def _events(rows: Rows, outcomes: Records, merges: Records) -> Sequence[tuple[object, ...]]:
    """As the fields of StoryEvent, in the order in which they happened."""
    stories, sizes = outcomes["story"].tolist(), outcomes["documents"].tolist()
    ids, numbers = rows.ids, rows.numbers.tolist()
    causes = rows.numbers.searchsorted(merges["number"]).tolist()
    events: list[tuple[object, ...]] = [
        ("merged", old, stories[i], sizes[i], ids[i], numbers[i])
        for old, i in zip(merges["old"].tolist(), causes, strict=True)
    ]
    events += [
        (
            "new" if stories[i] == numbers[i] else "grown",
            stories[i],
            None,
            sizes[i],
            ids[i],
            numbers[i],
        )
        for i in np.flatnonzero(outcomes["doubled"]).tolist()
    ]
    return sorted(events, key=itemgetter(-1))
