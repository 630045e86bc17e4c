"""One worker process: Faust agents, the leader, the watchdog and the health server."""

import asyncio
import faulthandler
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event, Thread

from streamgeo.errors import SettingsError
from streamgeo.leader import Leader
from streamgeo.query.catalog import Catalog
from streamgeo.settings import Settings
from streamgeo.store.store import Store
from streamgeo.stream import expiry
from streamgeo.stream.agent import Agent
from streamgeo.stream.dead_letters import post
from streamgeo.stream.health import Health, serve_health
from streamgeo.stream.metrics import Metrics
from streamgeo.stream.names import Names
from streamgeo.stream.sender import open_sender
from streamgeo.stream.story_relay import StoryRelay
from streamgeo.stream.topology import load_topology
from streamgeo.stream.transport import BatchApp, Offsets
from streamgeo.stream.warm_up import warm_up
from streamgeo.stream.watchdog import Activity, Watchdog
from streamgeo.watches.courier import Courier

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 15
_CLOSE_SECONDS = 5
_BACKUP_SECONDS = 2  # of waiting for one, after which it counts as an outage and not as a stall


def _tune_interpreter() -> None:
    # A batch makes tens of thousands of objects and no cycles, so most collections are wasted.
    gc.collect()
    gc.freeze()
    gc.set_threshold(100_000)
    # A batch gives up the GIL at every kernel and socket call. While the leader works, the default
    # would make it wait 5 ms each time to get it back.
    sys.setswitchinterval(0.0005)


class Worker:
    """Runs the named agents of the topology, or all. Its topics must exist already."""

    def __init__(self, settings: Settings, agents: Sequence[str] = ()) -> None:
        self._settings = settings
        self._topology = load_topology(settings)
        self._plans = self._topology.select(agents)
        self._health, self._metrics, self._activity = Health(), Metrics(), Activity()
        self._threads: list[Thread] = []

    def run(self) -> None:
        """Work until SIGTERM or SIGINT, and finish the batch in hand. Raises what else ends it."""
        settings = self._settings
        with ExitStack() as stack:
            address = stack.enter_context(serve_health(settings, self._health, self._metrics))
            fields = {"metrics": address, "agents": [plan.name for plan in self._plans]}
            log.info("Starting.", extra={"fields": fields})
            self._store = store = stack.enter_context(Store(settings))
            watched = self._health, self._metrics, self._activity.busy
            agents = [
                Agent(plan, self._topology, settings, store, *watched) for plan in self._plans
            ]
            if error := warm_up(settings):  # before joining the group, where others would wait
                raise SettingsError(f"{error} No document would get through.")
            store.gate.patience = _BACKUP_SECONDS
            _tune_interpreter()
            asyncio.run(self._work(agents, store))
            log.info("Stopped.")
            if any(thread.is_alive() for thread in self._threads):
                # Such as the leader, learning. Its writes are transactions, so nothing is lost.
                # An orderly exit would take the store from under it, and abort in compiled code.
                os._exit(os.EX_OK)

    async def _work(self, agents: list[Agent], store: Store) -> None:
        loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[None] = loop.create_future()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._end)
        async with open_sender(self._settings) as self._sender:
            app = BatchApp(self._settings, self._topology.batch, self._activity, self)
            for agent in agents:
                handle = partial(agent.handle, sender=self._sender)
                app.add_agent(agent.plan.name, agent.plan.sources, handle)
            with ExitStack() as threads:
                threads.enter_context(self._thread("watchdog", self._watchdog(store).run))
                tasks = [asyncio.create_task(self._run_app(app))]
                if any(agent.indexes for agent in agents):
                    threads.enter_context(self._thread("leader", Leader(store, self._settings).run))
                    courier = Courier(store, Catalog(store, self._settings))
                    threads.enter_context(self._thread("alerts", courier.run))
                    tasks.append(asyncio.create_task(self._relay_stories()))
                try:
                    await self._ended
                    await self._drain(app)
                finally:
                    for task in tasks:
                        task.cancel()
                    tasks.append(asyncio.create_task(app.stop()))
                    await asyncio.wait(tasks, timeout=_CLOSE_SECONDS)

    def _end(self, error: BaseException | None = None) -> None:
        if not self._ended.done():
            self._health.phase = "stopping"
            self._ended.set_exception(error) if error else self._ended.set_result(None)

    async def _drain(self, app: BatchApp) -> None:
        log.info("Finishing the batch in hand.")
        try:
            patience = 1 if self._health.outages() else _DRAIN_SECONDS
            await asyncio.wait_for(app.finish(), patience)
        except TimeoutError:
            log.warning("The last batch is unconfirmed, and will be delivered again.")

    def on_ready(self, partitions: int) -> None:
        if not self._ended.done():
            self._health.phase = None
            log.info("Ready.", extra={"fields": {"partitions": partitions}})

    def on_failure(self, error: Exception) -> None:
        self._end(error)

    def on_commit(self, offsets: Offsets) -> None:
        expiry.save_offsets(self._store, offsets)

    async def on_gaps(self, gaps: Sequence[expiry.Gap]) -> None:
        names = Names(self._settings)

        async def report() -> list[expiry.Loss]:
            losses = expiry.losses(self._store, gaps, names)
            await post([loss.letter() for loss in losses], self._sender, names)
            return losses

        for loss in await self._health.patiently(report):
            log.error(str(loss))
            self._metrics.expired.labels(loss.partition.topic).inc(len(loss.offsets))
            self._metrics.dead_letters.labels("expired").inc()

    async def _run_app(self, app: BatchApp) -> None:
        try:
            await app.start()
            await app.wait_until_stopped()
            raise app.crash_reason or RuntimeError("Faust stopped by itself.")
        except Exception as error:
            self._end(error)

    async def _relay_stories(self) -> None:
        try:
            await StoryRelay(self._store, self._settings).run(self._sender)
        except Exception as error:
            self._end(error)

    def _watchdog(self, store: Store) -> Watchdog:
        topics = [topic for plan in self._plans for topic in plan.sources]
        watched = self._health, self._metrics, self._activity
        return Watchdog(self._settings, topics, store, *watched, on_stall=self._abort)

    def _abort(self, what: str) -> None:
        """End at once, since the event loop may be what hangs."""
        seconds = self._settings.stall_seconds
        log.critical("No progress in %g s on %s. Ending this worker.", seconds, what)
        faulthandler.dump_traceback()
        os._exit(os.EX_SOFTWARE)

    @contextmanager
    def _thread(self, name: str, work: Callable[[Event], None]) -> Iterator[None]:
        """Run `work(stop)` beside the agents. If it fails, so does the worker."""
        loop, stop = asyncio.get_running_loop(), Event()

        def run() -> None:
            try:
                work(stop)
            except Exception as error:
                if not stop.is_set():
                    loop.call_soon_threadsafe(self._end, error)

        self._threads.append(thread := Thread(target=run, name=name, daemon=True))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(_CLOSE_SECONDS)
