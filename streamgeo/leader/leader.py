"""The leader: whichever process holds the lease. All that it writes is fenced by that lease."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from threading import Event, RLock
from time import monotonic, sleep, time

from streamgeo.errors import NotReadyError, UnavailableError
from streamgeo.leader.consumers import CONSUMERS
from streamgeo.leader.consumers.grid import GridConsumer
from streamgeo.leader.learner import Learner, Pace
from streamgeo.leader.schedule import Moment, is_due
from streamgeo.settings import Settings
from streamgeo.store.backlog import Attempt, Backlog
from streamgeo.store.grid import Grid
from streamgeo.store.lease import LeaseLostError
from streamgeo.store.log import TrimmedError
from streamgeo.store.segments import Segments
from streamgeo.store.server import NEARLY_FULL
from streamgeo.store.store import Store
from streamgeo.topics.options import TopicOptions
from streamgeo.topics.sections.model import Sections

logger = logging.getLogger(__name__)

_LEARNED = ("lda", "context")
_POLL_SECONDS = 0.5
_REST_SECONDS = 3.0  # without a commit, after which a running leader finishes what waits
_PAUSE_AFTER_FAULT = 30.0


class Leader:
    """Runs the log's consumers, trims the log, applies retention and renews the models."""

    def __init__(self, store: Store, settings: Settings) -> None:
        TopicOptions().updated(settings)  # bad settings fail now, not in the background
        self._store, self._settings, self._lease = store, settings, store.lease("leader")
        self._consumers = [make(store, settings) for make in CONSUMERS]
        # Learning reads C, so it needs that consumer in particular.
        [self._folding] = (each for each in self._consumers if isinstance(each, GridConsumer))
        self._grid, self._backlog = Grid(store, settings), Backlog(store)
        self._learner = Learner(store, self._grid, Segments(store), self._backlog)
        self._lock = RLock()
        self._since: float | None = None
        self._adopted, self._trimmed = False, 0

    @property
    def leading(self) -> bool:
        return self._since is not None

    def step(self, final: bool = False, pace: Pace = Pace.IN_TURN) -> None:
        """Do what is due, unless another process leads. `final`: no more input is on its way."""
        with self._lock:
            held = self._lease.fence
            if not self._lease.acquire():
                self._forget()
                return
            if self._lease.fence != held:  # it was lost and won again since the last step
                self._reset_consumers()
            try:
                self._work(final, pace)
            except (LeaseLostError, TrimmedError):  # only a newer leader trims past us
                self.close()
            except BaseException:
                self._reset_consumers()  # a transaction may or may not have run
                raise

    def run(self, stop: Event) -> None:
        """Step until `stop` is set, through outages of the store."""
        position, moved, outage = -1, monotonic(), ""
        while not stop.is_set():
            try:
                if position != (position := self._store.log.end()[0]):
                    moved = monotonic()
                at_rest = monotonic() - moved >= _REST_SECONDS
                self.step(at_rest, Pace.IN_TURN if at_rest else Pace.GENTLE)
                outage = ""
            except UnavailableError as error:
                if outage != (outage := str(error)):
                    logger.warning("The leader is waiting: %s", error)
            except Exception:
                logger.exception("The leader's work failed, and will be tried again")
                self.close()
                stop.wait(_PAUSE_AFTER_FAULT)
            stop.wait(_POLL_SECONDS)
        self.close()

    def close(self) -> None:
        """Give up the lease. A later `step` takes it again."""
        self._forget()
        self._lease.release()

    def catch_up(self) -> None:
        """Bring every consumer to the end of the log now, whichever process leads."""
        with self._taking_over():
            self._catch_up(final=True)

    def refactorize(self) -> None:
        """Publish new contextual topics now, or raise NotReadyError and keep the old settings."""
        with self._taking_over():
            options, attempts = self._grid.options(), self._backlog.attempts()
            try:
                self._catch_up(final=True)
                if errors := self._renew(["context"], Pace.IN_TURN):
                    raise errors[0]
            except BaseException:
                if self._grid.options() != options:
                    self._restore(options, attempts)
                raise

    def change_sections(self, change: Callable[[Sections], Sections]) -> None:
        """Publish `change(the current sections)`."""
        with self._taking_over():
            current = self._store.models.current().sections
            model = replace(change(current), version=current.version + 1)
            with self._keeping_up(), self._learner.publishing("sections", model, self._lease):
                logger.info("Publishing sections model %d", model.version)

    @contextmanager
    def _taking_over(self) -> Iterator[None]:
        """Take the lease from whoever has it. Commands queue, so that none displaces another."""
        turn = self._store.lease("command")
        with self._lock:
            self._forget()
            try:
                while not (turn.acquire() and self._lease.acquire(seize=True)):
                    sleep(0.05)
                yield
            except (LeaseLostError, TrimmedError):
                raise UnavailableError(
                    f"The lease on {self._store.address} was lost midway. Run the command again."
                ) from None
            finally:
                self.close()
                turn.release()

    def _forget(self) -> None:
        """Another process may lead before this one does again."""
        self._since = None
        self._reset_consumers()

    def _reset_consumers(self) -> None:
        for consumer in self._consumers:
            consumer.reset()

    def _work(self, final: bool, pace: Pace) -> None:
        self._since = self._since or monotonic()
        settings = self._settings
        crowded = self._store.fullness() > NEARLY_FULL
        self._store.documents.expire(days=settings.keep_days, count=settings.keep_documents)
        self._catch_up(final or crowded)  # what is removed takes memory until it is consumed
        if not settings.frozen and (due := self._due(final, monotonic() - self._since)):
            self._folding.advance(self._lease, final=True)
            for error in self._renew(due, pace):
                logger.info("%s", error)

    def _catch_up(self, final: bool) -> None:
        if not self._adopted:
            self._adopt_settings()
        for consumer in self._consumers:
            consumer.advance(self._lease, final)
        if (done := min(consumer.position() for consumer in self._consumers)) != self._trimmed:
            self._store.log.trim(done)
            self._trimmed = done

    def _adopt_settings(self) -> None:
        """Only once, so that a worker does not undo what a later command has chosen."""
        old, new = self._grid.adopt_settings(self._lease)
        if new.cells != old.cells and len(self._store.documents):
            logger.warning("The grid's settings have changed: counting the documents again.")
        known = self._backlog.attempts()
        changed = old.lda_topics != new.lda_topics, old.contextual() != new.contextual()
        for kind, outdated in zip(_LEARNED, changed, strict=True):
            if outdated or kind not in known:
                with self._lease.transaction() as transaction:
                    self._backlog.record(transaction, kind, Attempt(time()))
        self._adopted = True

    def _restore(self, options: TopicOptions, attempts: dict[str, Attempt]) -> None:
        """Undo `_adopt_settings`, and rebuild C if the cells change back."""
        self._grid.adopt(options, self._lease)
        with self._lease.transaction() as transaction:
            for kind, attempt in attempts.items():
                self._backlog.record(transaction, kind, attempt)
        self._adopted = False
        self._reset_consumers()
        self._folding.advance(self._lease, final=True)

    def _due(self, final: bool, leading_seconds: float) -> list[str]:
        now = Moment(
            time(), self._store.log.end()[1], len(self._store.documents), leading_seconds, final
        )
        every, drift = self._settings.model_minutes * 60, self._folding.drift
        drifted = bool(drift and drift.detected)
        attempts = self._backlog.attempts()
        last = {kind: attempts.get(kind, Attempt(0)) for kind in _LEARNED}
        return [kind for kind in _LEARNED if is_due(last[kind], now, every=every, drifted=drifted)]

    def _renew(self, kinds: list[str], pace: Pace) -> list[NotReadyError]:
        if "context" in kinds:
            self._folding.drift = None
        with self._keeping_up():
            return self._learner.renew(kinds, self._lease, pace)

    @contextmanager
    def _keeping_up(self) -> Iterator[None]:
        """Run the prompt consumers meanwhile: a large store's new model takes minutes."""
        done = Event()

        def follow() -> None:
            while not done.wait(_POLL_SECONDS):
                for consumer in self._consumers:
                    if consumer.prompt:
                        consumer.advance(self._lease, final=False)

        with ThreadPoolExecutor(1, "consumers") as pool:
            following = pool.submit(follow)
            try:
                yield
            finally:
                done.set()
        following.result()
