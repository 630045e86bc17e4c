"""Sends that the broker has confirmed."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError

from streamgeo.settings import Settings
from streamgeo.stream.cluster import MAX_MESSAGE_BYTES
from streamgeo.stream.connection import client_options, kafka_errors

_REQUEST_SECONDS = 30
# Under Kafka's default limit of 1 MB, so a batch that a topic refuses is one large message.
_BATCH_BYTES = 512 * 1024


class Message(NamedTuple):
    topic: str
    key: bytes
    value: bytes
    headers: Sequence[tuple[str, bytes]] = ()


@asynccontextmanager
async def open_sender(settings: Settings) -> AsyncIterator["Sender"]:
    producer = AIOKafkaProducer(
        **client_options(settings),
        acks="all",
        compression_type="zstd",
        max_batch_size=_BATCH_BYTES,
        max_request_size=MAX_MESSAGE_BYTES,
        request_timeout_ms=_REQUEST_SECONDS * 1000,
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
        self._producer = producer

    async def send(self, messages: Sequence[Message]) -> list[int]:
        """Send `messages`, and wait until all in-sync replicas have them.

        Returns the indexes of those too large for their topic. After an UnavailableError any of
        the messages may have arrived.
        """
        futures: list[asyncio.Future[object]] = []
        with kafka_errors(self._settings, "confirming messages"):
            try:
                for message in messages:
                    futures.append(await self._enqueue(message))
            finally:
                outcomes = await asyncio.gather(*futures, return_exceptions=True)
            too_large = []
            for index, outcome in enumerate(outcomes):
                if isinstance(outcome, MessageSizeTooLargeError):
                    too_large.append(index)
                elif isinstance(outcome, BaseException):
                    raise outcome
        return too_large

    async def _enqueue(self, message: Message) -> asyncio.Future[object]:
        topic, key, value, headers = message
        try:
            return await self._producer.send(topic, value, key, headers=list(headers))
        except MessageSizeTooLargeError as error:
            refused = asyncio.get_running_loop().create_future()
            refused.set_exception(error)
            return refused
