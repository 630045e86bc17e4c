"""Sends that the broker has confirmed."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple
from zlib import crc32

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import MessageSizeTooLargeError
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import DefaultRecordBatch

from streamgeo.settings import Settings
from streamgeo.stream.cluster import MAX_MESSAGE_BYTES
from streamgeo.stream.connection import client_options, kafka_errors
from streamgeo.stream.names import Names

_REQUEST_SECONDS = 30
_BATCH_BYTES = 512 * 1024  # for one partition, before compression; a larger message goes alone
# Between agents, zstd would take a sixth of a worker's time, for little: floats barely shrink.
_SMALL, _QUICK = DefaultRecordBatch.CODEC_ZSTD, DefaultRecordBatch.CODEC_SNAPPY


class Message(NamedTuple):
    topic: str
    key: bytes
    value: bytes
    headers: Sequence[tuple[str, bytes]] = ()


@asynccontextmanager
async def open_sender(settings: Settings) -> AsyncIterator["Sender"]:
    producer = AIOKafkaProducer(
        **client_options(settings), acks="all", request_timeout_ms=_REQUEST_SECONDS * 1000
    )
    try:
        with kafka_errors(settings, "connecting"):
            await producer.start()
        yield Sender(settings, producer)
    finally:
        # Whatever is still unsent has been reported as failed or interrupted.
        with suppress(TimeoutError):
            await asyncio.wait_for(producer.stop(), 2)


class Sender:
    """Made by `open_sender`."""

    def __init__(self, settings: Settings, producer: AIOKafkaProducer) -> None:
        self._settings = settings
        self._names = Names(settings)
        self._producer = producer

    async def send(self, messages: Sequence[Message]) -> list[int]:
        """Send `messages`, and wait until all in-sync replicas have them.

        Returns the indexes of those too large for their topic. After an UnavailableError any of
        the messages may have arrived.
        """
        with kafka_errors(self._settings, "confirming messages"):
            topics = {message.topic for message in messages}
            counts = {topic: len(await self._producer.partitions_for(topic)) for topic in topics}
            runs: defaultdict[TopicPartition, list[int]] = defaultdict(list)
            for index, (topic, key, _, _) in enumerate(messages):
                # librdkafka's default. aiokafka's own, in pure Python, takes 50 µs for a URL.
                runs[TopicPartition(topic, crc32(key) % counts[topic])].append(index)
            sends = [self._send_run(messages, partition, run) for partition, run in runs.items()]
            too_large = []
            for outcome in await asyncio.gather(*sends, return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome
                too_large += outcome
        return sorted(too_large)

    async def _send_run(
        self, messages: Sequence[Message], partition: TopicPartition, run: list[int]
    ) -> list[int]:
        """Send one partition's messages in order, in smaller batches if the topic refuses one."""
        too_large, most = [], len(run)
        codec = _QUICK if self._names.is_hop(partition.topic) else _SMALL
        while run:
            batch = BatchBuilder(_BATCH_BYTES, codec)
            for index in run[:most]:
                _, key, value, headers = messages[index]
                if not batch.append(key=key, value=value, timestamp=None, headers=[*headers]):
                    break
            count = batch.record_count()
            if not await self._accepts(batch, partition):
                if count > 1:
                    most = count // 2
                    continue
                too_large.append(run[0])
            run = run[count:]
        return too_large

    async def _accepts(self, batch: BatchBuilder, to: TopicPartition) -> bool:
        # A broker judges the compressed size, and hangs up on a request far past its limit.
        if batch.size() > MAX_MESSAGE_BYTES and len(batch._build()) > MAX_MESSAGE_BYTES:
            return False
        try:
            await (await self._producer.send_batch(batch, to.topic, partition=to.partition))
        except MessageSizeTooLargeError:
            return False
        return True
