"""Replay an archive as a stream."""

import time
from collections.abc import Iterable, Iterator

from streamgeo.document import Document, Rejected, to_millis
from streamgeo.sources.batches import Batch
from streamgeo.sources.options import ReadOptions

_TICK = 0.02  # seconds. Documents due within it go out together.
_CATCH_UP = 1.0  # seconds of lost time that a rate makes up for
_LONGEST_SLEEP = 3600.0


class Schedule:
    """When each document is due, by --rate and --replay-speed."""

    def __init__(self, options: ReadOptions) -> None:
        self._rate, self._speed = options.rate, options.replay_speed
        self._due: float | None = None
        self._origin: tuple[float, int] | None = None  # the first dated document's two times

    def due(self, item: Document | Rejected, now: float) -> float:
        """A document that is undated, or older than one already sent, does not wait its turn."""
        if not isinstance(item, Document):
            return now
        due = now
        if self._rate and self._due is not None:
            due = max(self._due + 1 / self._rate, now - _CATCH_UP)
        if self._speed and (moment := item.published or item.updated):
            started, first = self._origin = self._origin or (due, to_millis(moment))
            due = max(due, started + (to_millis(moment) - first) / 1000 / self._speed)
        self._due = due
        return due


def paced(batches: Iterable[Batch], options: ReadOptions) -> Iterator[Batch]:
    """Cut batches wherever a document is not yet due, and wait for it."""
    schedule = Schedule(options)
    for batch in batches:
        ready = Batch()
        for item in batch.items:
            due = schedule.due(item, time.monotonic())
            if due > time.monotonic() + _TICK:
                yield ready
                ready = Batch()
                while (wait := due - time.monotonic()) > 0:
                    time.sleep(min(wait, _LONGEST_SLEEP))
            ready.add(item)
        ready.checkpoints = batch.checkpoints
        yield ready
