"""Following the enriched topic."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from aiokafka import AIOKafkaConsumer

from streamgeo.document import Document
from streamgeo.query.filters import Filters
from streamgeo.settings import Settings
from streamgeo.stream.blocking import BlockingLoop
from streamgeo.stream.cluster import open_cluster
from streamgeo.stream.connection import kafka_errors, reader_options

_POLL_MS = 200
_BATCH = 256


@contextmanager
def subscribe(
    settings: Settings, filters: Filters, *, from_beginning: bool = False
) -> Iterator[Iterator[list[bytes] | None]]:
    """Follow the enriched topic from the moment that this is entered, or from its beginning.

    The iterator never ends. It gives the JSON of the matching documents in each batch that arrives,
    or None after a fifth of a second in which nothing did.
    """
    from streamgeo.query.matcher import Matcher

    matcher = Matcher(filters, settings) if filters else None

    def select(values: list[bytes]) -> list[bytes]:
        if not matcher:
            return values
        documents = [Document.from_json(value) for value in values]
        chosen = set(map(id, matcher.select(documents)))
        return [value for each, value in zip(documents, values, strict=True) if id(each) in chosen]

    def batches() -> Iterator[list[bytes] | None]:
        while True:
            with kafka_errors(settings, "reading the enriched topic"):
                fetched = loop.run(consumer.getmany(timeout_ms=_POLL_MS, max_records=_BATCH))
            values = [record.value for run in fetched.values() for record in run if record.value]
            yield select(values) if values else None

    with BlockingLoop() as loop, loop.entered(_open(settings, from_beginning)) as consumer:
        yield batches()


@asynccontextmanager
async def _open(settings: Settings, from_beginning: bool) -> AsyncIterator[AIOKafkaConsumer]:
    async with open_cluster(settings) as cluster:
        partitions = await cluster.create_topics([cluster.names.enriched])
    consumer = AIOKafkaConsumer(**reader_options(settings), fetch_max_wait_ms=50)
    try:
        with kafka_errors(settings, "subscribing"):
            await consumer.start()
            consumer.assign(partitions)
            if not from_beginning:
                for partition, end in (await consumer.end_offsets(partitions)).items():
                    consumer.seek(partition, end)
        yield consumer
    finally:
        await consumer.stop()
