"""Tests new documents against the watches, and queues their alerts."""

from dataclasses import replace
from time import monotonic, thread_time

from streamgeo.document import now_millis
from streamgeo.leader.consumers.base import Consumer
from streamgeo.settings import Settings
from streamgeo.store.lease import Lease
from streamgeo.store.store import Store
from streamgeo.store.stories.members import Members
from streamgeo.store.watches import WatchStore
from streamgeo.watches.matching import Matcher

_ENTRIES_A_READ = 64
# A watch costs about the same for few documents as for many. So while documents keep coming, this
# waits for as long as it takes to use only this share of the time, but no longer than the limit.
_DUTY, _LONGEST_WAIT_SECONDS = 0.04, 1.0


class WatchesConsumer(Consumer):
    """It follows the consumer of stories, since it needs each document's story."""

    prompt = True

    def __init__(self, store: Store, settings: Settings) -> None:
        self._log, self._stories, self._watches = store.log, Members(store), WatchStore(store)
        self._matcher = Matcher(store, settings, self._watches)
        self._last_end, self._rested = 0, 0.0

    def position(self) -> int:
        end = self._log.end()[0]  # first: a watch that is added now starts after this
        return self._watches.position() if self._watches.all() else end

    def advance(self, fence: Lease, final: bool) -> None:
        if not self._watches.all():
            return
        busy = self._last_end != (end := self._log.end()[0])
        self._last_end, end = end, self._stories.position()
        if busy and not final and monotonic() < self._rested:
            return
        # While there was no watch, the log was trimmed past the saved position.
        started, position = thread_time(), max(self._watches.position(), self._log.trimmed())
        if position >= end:
            return
        while position < end:
            position = self._match(fence, position, min(end - position, _ENTRIES_A_READ))
        self._rested = monotonic() + min((thread_time() - started) / _DUTY, _LONGEST_WAIT_SECONDS)

    def _match(self, fence: Lease, position: int, entries: int) -> int:
        changes = self._log.read(position, entries)
        assert changes is not None  # the stories have been further
        watches, now = self._watches.all(), now_millis()
        fired = self._matcher.fired(watches, changes)
        with fence.transaction() as transaction:
            for key, result in fired.items():
                self._watches.remember(transaction, key, result.memory, result.merged)
                if result.alerts:
                    self._watches.queue(transaction, key, result.alerts, watches[key].due(now))
            self._watches.advance(transaction, changes.position)
        for key, error in self._matcher.errors.items():
            if (status := self._watches.status(key)).error != error:
                self._watches.settle(key, replace(status, error=error, error_time=now), [], now)
        if fired:  # one watch at a time is enough
            self._watches.forget_old_stories(list(fired)[changes.position % len(fired)])
        return changes.position
