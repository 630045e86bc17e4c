"""Faust's Kafka transport, changed to hand an agent a whole batch as one event.

As it comes, Faust spends 0.1 ms on each event, buffers events without regard to their size,
stalls a second at a time on fixed fetch timeouts, and can commit past an unacked offset. Here the
consumer works in step with the agents: it fetches a batch, waits until that is acked, and only
then fetches the next (aiokafka reads ahead meanwhile). So the consumer's positions after an acked
batch are exactly what may be committed, and a batch is always either acked or rewound.

This is the only file that imports Faust, or uses private names of Faust or aiokafka.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any, Protocol, cast

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage, Message

from streamgeo.settings import Settings
from streamgeo.stream.connection import KAFKA_FAILURES, METADATA_MS, describe, reader_options
from streamgeo.stream.expiry import Gap
from streamgeo.stream.names import Names
from streamgeo.stream.watchdog import Activity

log = logging.getLogger(__name__)
_FAUST_LOG = logging.getLogger("faust.transport")  # else its chatter would pass for ours

SESSION_SECONDS = 10  # how long a killed worker keeps its partitions
_BATCH_BYTES = 2 * 1024 * 1024
_OVERSHOOT = 1.25  # a fetch is split only if it is this much larger
_BATCH_SECONDS = 1.0  # slow stages get smaller batches, so that rebalances are not kept waiting
_TAKE = 16  # records taken at a time, and so the most by which a fetch overshoots _BATCH_BYTES
_POLL_SECONDS = 0.5
# What was read ahead is only what came first during the last batch. Waiting for the rest, for up to
# this share of that batch's time, spares it a whole batch more of delay.
_TOP_UP_SHARE, _LONGEST_TOP_UP_SECONDS = 0.25, 0.02

Offsets = Mapping[TopicPartition, int]


class Owner(Protocol):
    """What the transport tells the worker that runs it."""

    def on_ready(self, partitions: int) -> None: ...

    def on_failure(self, error: Exception) -> None: ...

    def on_commit(self, offsets: Offsets) -> None: ...

    async def on_gaps(self, gaps: Sequence[Gap]) -> None:
        """Called before any offset past them is committed."""


@dataclass
class Fetch:
    records: dict[TopicPartition, list[ConsumerRecord]]
    positions: dict[TopicPartition, int]  # of all assigned partitions, after these records
    full: bool  # whether more may be waiting

    def starts(self) -> Offsets:
        """Where it began to read in each partition."""
        return self.positions | {each: run[0].offset for each, run in self.records.items()}

    def batches(self) -> Iterator[list[ConsumerRecord]]:
        """One for each topic, or several where large records have overshot the size by far."""
        by_topic: defaultdict[str, list[ConsumerRecord]] = defaultdict(list)
        for partition, run in self.records.items():
            by_topic[partition.topic] += run
        for records in by_topic.values():
            start = size = 0
            for i, record in enumerate(records):
                size += record.serialized_value_size
                if size > _OVERSHOOT * _BATCH_BYTES and i > start:
                    yield records[start:i]
                    start, size = i, record.serialized_value_size
            yield records[start:]


class BatchSchema(faust.Schema):
    """An event's value is the list of records as fetched."""

    def loads_value(self, app: object, message: Message, **options: object) -> list[ConsumerRecord]:
        return cast(list[ConsumerRecord], message.value)


class BatchApp(faust.App):
    """A Faust app on the batch transport. It has no tables, web server or producer."""

    logger = _FAUST_LOG

    def __init__(self, settings: Settings, batch: int, activity: Activity, owner: Owner) -> None:
        self.owner = owner
        self.settings = settings
        self.batch = batch
        self.activity = activity
        super().__init__(
            Names(settings).workers_group,
            web_enabled=False,
            topic_disable_leader=True,
            topic_allow_declare=False,
            stream_recovery_delay=0.0,
            stream_wait_empty=False,  # BatchConsumer waits for the batch in hand itself
            broker_commit_interval=1.0,
        )
        self.boot_strategy.enable_kafka_producer = False
        self.on_rebalance_complete.connect(self._announce)

    def add_agent(
        self,
        name: str,
        topics: Sequence[str],
        handle: Callable[[list[ConsumerRecord]], Awaitable[None]],
    ) -> None:
        async def consume(stream: faust.StreamT[object]) -> None:
            async for event in cast(faust.Stream[object], stream).noack().events():
                try:
                    await handle(cast(list[ConsumerRecord], event.value))
                except Exception as error:
                    self.owner.on_failure(error)  # unacked, so the batch goes to the next worker
                else:
                    event.ack()

        self.agent(self.topic(*topics, schema=BatchSchema()), name=name)(consume)

    async def _announce(self, *_: object, **__: object) -> None:
        self.owner.on_ready(len(self.consumer.assignment()))

    async def finish(self) -> None:
        await cast(BatchConsumer, self.consumer).finish()

    def _new_transport(self) -> "Transport":
        return Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """Faust's folders are for tables; ours would litter the working directory."""


class ConsumerThread(driver.AIOKafkaConsumerThread):
    logger = _FAUST_LOG
    app: BatchApp

    def _create_worker_consumer(self, transport: object) -> AIOKafkaConsumer:
        self.reader = AIOKafkaConsumer(
            **reader_options(self.app.settings),
            group_id=self.app.conf.id,
            metadata_max_age_ms=METADATA_MS,
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=1000,
            rebalance_timeout_ms=30_000,
            # What is read ahead counts towards the worker's memory. A larger message comes alone.
            max_partition_fetch_bytes=512 * 1024,
            fetch_max_bytes=8 * 1024 * 1024,
        )
        return self.reader

    async def fetch(self, limit: int, top_up: float) -> Fetch:
        """Up to `limit` records: those read ahead, and any that `top_up` seconds more bring."""
        consumer = self.reader
        records: defaultdict[TopicPartition, list[ConsumerRecord]] = defaultdict(list)
        count = size = 0
        for is_read_ahead in True, False:
            wait = 0 if is_read_ahead else top_up if count else _POLL_SECONDS
            while not (full := count >= limit or size >= _BATCH_BYTES):
                most = min(_TAKE, limit - count)
                if not (taken := await consumer.getmany(timeout_ms=wait * 1000, max_records=most)):
                    break
                wait = 0
                for partition, run in taken.items():
                    records[partition] += run
                    count += len(run)
                    size += sum(record.serialized_value_size for record in run)
        # Positions, unlike the records' offsets, also pass a transaction's closing marker.
        assignment = consumer._subscription.subscription.assignment
        consumed = assignment.all_consumed_offsets() if assignment else {}
        return Fetch(records, {each: at.offset for each, at in consumed.items()}, full)

    async def gaps(self, starts: Offsets, expected: Offsets) -> list[Gap] | None:
        """Those partitions that begin after the offset that we expected. None if Kafka fails."""
        try:
            async with asyncio.timeout(SESSION_SECONDS):
                beginnings = await self.reader.beginning_offsets(list(starts))
                offsets = {
                    each: expected[each] if each in expected else await self.reader.committed(each)
                    for each in starts
                }
        except KAFKA_FAILURES as error:
            log.warning("Offsets were not read: %s", describe(error))
            await asyncio.sleep(_POLL_SECONDS)
            return None
        gaps = [Gap(each, offsets[each], min(starts[each], beginnings[each])) for each in starts]
        return [gap for gap in gaps if (gap.offset or 0) < gap.first]

    async def rewind(self, fetch: Fetch) -> None:
        consumer = self.reader
        for partition in fetch.records.keys() & consumer.assignment():
            consumer.seek(partition, fetch.records[partition][0].offset)

    async def commit_positions(self, positions: dict[TopicPartition, int]) -> bool:
        consumer = self.reader
        owned = {each: positions[each] for each in positions.keys() & consumer.assignment()}
        try:
            await asyncio.wait_for(consumer.commit(owned), SESSION_SECONDS)
        except KAFKA_FAILURES as error:
            # No cause to stop: at worst the records are delivered again.
            log.warning("Offsets were not committed: %s", describe(error))
            return False
        return True


class BatchConsumer(driver.Consumer):
    logger = _FAUST_LOG
    app: BatchApp

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._limit, self._top_up = _TAKE, 0.0
        self._finishing = False
        self._in_batch = asyncio.Lock()
        self._batch_acked = asyncio.Event()
        self._done: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}

    async def finish(self) -> None:
        """Wait for the batch in hand, commit it, and take no other."""
        self._finishing = True
        async with self._in_batch:
            await self._commit_latest()

    def _new_consumer_thread(self) -> ConsumerThread:
        self.thread = ConsumerThread(self, loop=self.loop, beacon=self.beacon)
        return self.thread

    async def _drain_messages(self, fetcher: faust.ServiceT) -> None:
        while not (self._finishing or self.should_stop or fetcher.should_stop):
            if not self.flow_active:
                await self.can_resume_flow.wait()
            generation = self.app.consumer_generation_id
            fetch = await self.thread.call_thread(self.thread.fetch, self._limit, self._top_up)
            async with self._in_batch:
                ours = self.flow_active and generation == self.app.consumer_generation_id
                if ours and not self._finishing and await self._report_gaps(fetch):
                    await self._deliver(fetch)
                else:
                    await self.thread.call_thread(self.thread.rewind, fetch)

    async def _report_gaps(self, fetch: Fetch) -> bool:
        """Report expired messages, which aiokafka skips silently. False if Kafka cannot tell."""
        moved = {each: at for each, at in fetch.starts().items() if at > self._done.get(each, 0)}
        gaps = await self.thread.call_thread(self.thread.gaps, moved, self._done) if moved else []
        if gaps:
            await self.app.owner.on_gaps(gaps)
        return gaps is not None

    async def _deliver(self, fetch: Fetch) -> None:
        started = monotonic()
        for records in fetch.batches():
            self._batch_acked.clear()
            await self.callback(self._as_one_message(records))
            await self._batch_acked.wait()
        self._done, seconds = fetch.positions, monotonic() - started
        self._top_up = min(seconds * _TOP_UP_SHARE, _LONGEST_TOP_UP_SECONDS)
        if seconds > 2 * _BATCH_SECONDS:
            self._limit = max(1, self._limit // 2)
        elif fetch.full and seconds < _BATCH_SECONDS:
            self._limit *= 2
        self._limit = min(self._limit, self.app.batch)
        if fetch.full:
            self.app.activity.busy()

    def _as_one_message(self, records: list[ConsumerRecord]) -> ConsumerMessage:
        first = records[0]
        return ConsumerMessage(
            first.topic,
            first.partition,
            first.offset,
            timestamp=0.0,
            timestamp_type=0,
            headers=None,
            key=None,
            value=cast(bytes, records),
            checksum=None,
            serialized_value_size=first.serialized_value_size,
            generation_id=self.app.consumer_generation_id,
        )

    def track_message(self, message: Message) -> None:
        """Faust would keep it until its own `ack`."""

    def ack(self, message: Message) -> bool:
        message.acked = True
        self._batch_acked.set()
        return True

    async def force_commit(self, *args: object, **kwargs: object) -> bool:
        done = self._done
        if done == self._committed or not done:
            return False
        if committed := await self.thread.call_thread(self.thread.commit_positions, done):
            self._committed = done
            self.app.owner.on_commit(done)
        return committed

    async def _commit_latest(self) -> None:
        await self.maybe_wait_for_commit_to_finish()  # which may hold older positions
        await self.force_commit()

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        async with self._in_batch:
            self.stop_flow()
        self.app.activity.owned = None
        await self._commit_latest()
        self._done = self._committed = {}
        await super().on_partitions_revoked(revoked)

    def resume_flow(self) -> None:
        super().resume_flow()
        self.app.activity.owned = self.assignment()

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's check counts single events; `streamgeo.stream.watchdog` does its job."""


class Transport(driver.Transport):
    Consumer = BatchConsumer
