"""Sends the alerts that wait: each watch's in order, and different watches' side by side."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from threading import Event, Lock, Thread
from time import monotonic, sleep

from streamgeo.document import DAY_MS, now_millis
from streamgeo.errors import UnavailableError
from streamgeo.query.catalog import Catalog
from streamgeo.store.store import Store
from streamgeo.store.watches import Pending, SavedWatch, Status, WatchStore
from streamgeo.watches.addresses import masked
from streamgeo.watches.alerts import alerts_of, digest_of
from streamgeo.watches.results import Alert
from streamgeo.watches.sending import DeliveryError, send

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_FINISH_SECONDS = 30.0
_FIRST_PAUSE_MS, _LONGEST_PAUSE_MS = 1000, 600_000  # after a failure; it doubles with each
_WRITTEN_TOGETHER = 32  # alerts of one watch
_LONGEST_DIGEST = 5000  # alerts. Lua takes at most 8,000 arguments.
# Threads. Watches that fail have few, so that their time-outs leave the others enough.
_SENDERS, _SENDERS_FOR_FAILING, _SENDERS_FOR_A_RECEIVER = 64, 16, 2
_TURN_SECONDS = 1.0  # after which a watch with a long backlog lets others of its receiver send


class Courier:
    """One process at a time delivers, under a lease. An alert leaves its backlog once it is taken.

    So it is sent again, with the same id, only if the process dies or the reply is lost.
    """

    def __init__(self, store: Store, catalog: Catalog) -> None:
        self._watches, self._documents, self._catalog = WatchStore(store), store.documents, catalog
        self._lease = store.lease("alerts")
        self._sending: dict[str, tuple[str, bool]] = {}  # by key: its address, and if it is failing
        self._lock, self._stop = Lock(), Event()
        self._background: Thread | None = None

    def run(self, stop: Event) -> None:
        """Deliver until `stop` is set, through outages of the store."""
        self._stop = stop
        while not stop.wait(_POLL_SECONDS):
            try:
                self._dispatch()
            except UnavailableError as error:
                logger.debug("Alerts are waiting for the store: %s", error)
        deadline = monotonic() + 1  # for a reply that is nearly there, which spares a repeat
        while self._sending and monotonic() < deadline:
            sleep(0.01)
        self._lease.release()

    def start(self) -> None:
        """Run in a thread until `finish`, if the store has a watch."""
        if self._background is None and self._watches.all():
            with self._lock:
                if self._background is None:
                    self._stop = Event()
                    self._background = Thread(target=self.run, args=(self._stop,), daemon=True)
                    self._background.start()

    def finish(self) -> None:
        """Send what is due, but wait neither for a receiver that failed nor for very long."""
        if self._background is None:
            return
        try:
            deadline = monotonic() + _FINISH_SECONDS
            while self._dispatch() and monotonic() < deadline:
                sleep(0.01)
            if self._sending:
                logger.warning("Some alerts still wait: see `streamgeo watch list`.")
        except UnavailableError as error:
            logger.warning("Some alerts may still wait: %s", error)
        finally:
            self._stop.set()
            self._background.join()
            self._background = None

    def _dispatch(self) -> bool:
        """Start a sender for each watch that is due and has room. Tell whether any is at work."""
        with self._lock:
            sending = self._sending.copy()  # first, or a watch that has just ended would seem due
            due = [key for key in self._watches.due(now_millis()) if key not in sending]
            if not due or not self._lease.acquire():
                return bool(sending)
            watches, busy = self._watches.all(), Counter(a for a, _ in sending.values())
            failing = sum(is_failing for _, is_failing in sending.values())
            for key in due:
                if (watch := watches.get(key)) is None:
                    self._watches.remove(key)
                elif len(self._sending) < _SENDERS and busy[watch.notify] < _SENDERS_FOR_A_RECEIVER:
                    status = self._watches.status(key)
                    if not status.failures or failing < _SENDERS_FOR_FAILING:
                        failing += bool(status.failures)
                        busy[watch.notify] += 1
                        self._sending[key] = watch.notify, bool(status.failures)
                        Thread(target=self._deliver, args=(watch, status), daemon=True).start()
            return True

    def _deliver(self, watch: SavedWatch, status: Status) -> None:
        try:
            self._take_turn(watch, status)
        except DeliveryError as error:
            self._failed(watch, status, str(error), error.wait)
        except UnavailableError as error:
            logger.debug("The watch %s is waiting for the store: %s", watch.name, error)
        except Exception as error:  # its text may hold the address
            cause = f"Sending to {masked(watch.notify)} failed: {type(error).__name__}."
            self._failed(watch, status, cause, 0)
        finally:
            del self._sending[watch.key]

    def _take_turn(self, watch: SavedWatch, status: Status) -> None:
        turn_ends = monotonic() + _TURN_SECONDS
        for alert, pending in self._alerts(watch, status):
            if alert:
                send(alert, watch.notify, watch.secret)
            now, status.digest_end = now_millis(), None
            if alert:
                status.sent, status.last_sent = status.sent + 1, now
                status.failures, status.error, status.error_time = 0, None, None
            due = now if len(pending) == _LONGEST_DIGEST else watch.due(now)
            self._watches.settle(watch.key, status, pending, due)
            if due > now or monotonic() >= turn_ends or self._stop.is_set():
                return
            if watch.key not in self._watches.all():
                return

    def _alerts(
        self, watch: SavedWatch, status: Status
    ) -> Iterator[tuple[Alert | None, list[Pending]]]:
        """Each alert in turn, with what it settles. The caller settles it before asking again."""
        read = self._catalog.read
        while pending := self._next(watch, status):
            if watch.digest:
                yield read(partial(digest_of, watch=watch, pending=pending)), pending
                continue
            alerts = read(partial(alerts_of, watch=watch, pending=pending))
            for i, alert in enumerate(alerts):
                if i and alert and self._shows_deleted(alert):
                    break
                yield alert, [pending[i]]
        yield None, []  # which takes the watch off the list of those that wait

    def _shows_deleted(self, alert: Alert) -> bool:
        """Whether one of its documents has gone while those before it were being sent."""
        hits = [*alert.documents, *(alert.story.hits if alert.story else ())]
        return not all(head and head.live for head in self._documents.heads([h.id for h in hits]))

    def _next(self, watch: SavedWatch, status: Status) -> list[Pending]:
        """The next alerts, or those of a digest: the same ones however often it is tried."""
        most = _LONGEST_DIGEST if watch.digest else 1 if status.failures else _WRITTEN_TOGETHER
        pending = self._watches.pending(watch.key, most)
        if watch.digest and pending and status.digest_end is None:
            status.digest_end = pending[-1].number
            self._watches.settle(watch.key, status, [], now_millis())
        return [each for each in pending if each.number <= (status.digest_end or each.number)]

    def _failed(self, watch: SavedWatch, status: Status, error: str, asked: float) -> None:
        if error != status.error:
            logger.warning("The watch %s will try again. %s", watch.name, error)
        pause = min(_FIRST_PAUSE_MS << min(status.failures, 20), _LONGEST_PAUSE_MS)
        now = now_millis()
        status.failures, status.error, status.error_time = status.failures + 1, error, now
        due = now + max(pause, int(min(asked * 1000, DAY_MS)))
        with suppress(UnavailableError):  # it is tried again once the store is back
            self._watches.settle(watch.key, status, [], due)
