"""Articles through Kafka: the rates of the fused and staged topologies, and the delay."""

import gc
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import numpy as np
import orjson

from bench.harness import Bench, Row, at_most, one_core, speedup
from streamgeo import Geoparser, Index
from streamgeo.document import now_millis
from streamgeo.query.filters import Filters
from streamgeo.settings import Settings
from streamgeo.sources.records import to_documents
from streamgeo.stream.producer import RawProducer
from streamgeo.stream.subscriber import subscribe
from tests.stream.rig import Rig, Worker
from tests.watches.receivers import Hook
from tools.kafka.broker import Broker

CORPUS = "news/guardian2019"
PACED_SECONDS = 15
POSTS_A_SECOND, POSTS_SECONDS = 5000, 12
_GULF = [[[47, 23], [58, 23], [58, 31], [47, 31], [47, 23]]]
WATCHES: list[dict[str, Any]] = [
    {"about": "Hong Kong"},
    {"about": "Syria"},
    {"about": "Venezuela"},
    {"places": "Glasgow"},
    {"places": "India", "words": "election OR vote"},
    {"places": "Australia", "words": "bushfire OR drought"},
    {"words": '"state of emergency"'},
    {"section": "disaster"},
    {"near": "Paris"},
    {"within": {"type": "Polygon", "coordinates": _GULF}},
]


@contextmanager
def open_rig(bench: Bench, broker: Broker, name: str) -> Iterator[Rig]:
    """A namespace with default settings, on an embedded store of its own."""
    folder = bench.scratch / name
    with Rig(Settings(kafka=broker.address, namespace=name, data_dir=folder), folder) as rig:
        yield rig


@contextmanager
def watched_rig(bench: Bench, broker: Broker, name: str) -> Iterator[tuple[Rig, Hook]]:
    """The same with the ten WATCHES, and the webhook to which the worker sends their alerts."""
    with Hook() as hook, open_rig(bench, broker, name) as rig:
        with Index(rig.settings) as index:
            for number, filters in enumerate(WATCHES):
                index.watch_add(f"watch-{number}", hook.url, **filters)
        yield rig, hook


def pinned_worker(rig: Rig, topology: str = "news") -> Worker:
    """A ready worker on one core. Kafka, Redis and this process may use any."""
    with one_core():
        return rig.worker("--topology", topology).ready()


def run(bench: Bench) -> Iterator[Row]:
    records = bench.corpus(CORPUS)
    spacy = bench.spacy_rate([record["text"] for record in records])
    with Broker(bench.scratch / "kafka") as broker:
        with watched_rig(bench, broker, "fused") as (rig, hook):
            fused, cpu = _work_off(rig, bench, "news")
            yield speedup("Kafka to enriched topic, ten watches", fused, "spaCy", spacy, 70)
            yield Row("  alerts sent meanwhile", f"{len(hook.posts):,}")
            yield Row("  its CPU time an article", f"{cpu:.2f} ms")
            yield from _server_costs(rig, broker, len(records))
            with open_rig(bench, broker, "ingest") as other:
                other.run("ingest", bench.path(CORPUS), "--processes", 1).check_returncode()
                yield from _compare(rig, other, {record["id"] for record in records})
        with watched_rig(bench, broker, "staged") as (rig, _):
            staged, cpu = _work_off(rig, bench, "staged")
            yield speedup("the same, staged", staged, "fused", fused, 0.5)
            yield Row("  its CPU time an article", f"{cpu:.2f} ms")
        with watched_rig(bench, broker, "paced") as (rig, _):
            delays = _delays(rig, records[: round(fused / 2 * PACED_SECONDS)], fused / 2)
            name = f"raw topic to subscriber at {fused / 2:,.0f}/s, p99"
            yield at_most(name, np.percentile(delays, 99), 200, "ms")
            yield Row("  the same, median", f"{np.median(delays):.0f} ms")
        with watched_rig(bench, broker, "posts") as (rig, _):
            delays = _delays(rig, _posts(bench, POSTS_A_SECOND * POSTS_SECONDS), POSTS_A_SECOND)
            name = f"the same for {POSTS_A_SECOND:,} posts a second, p99"
            yield at_most(name, np.percentile(delays, 99), 1000, "ms")
            yield Row("  the same, median", f"{np.median(delays):.0f} ms")


def _posts(bench: Bench, count: int) -> list[dict[str, Any]]:
    """Real tweets, each under as many ids as it takes."""
    tweets = bench.corpus("news/geo_tweets") + bench.corpus("news/events_crisis_tweets")
    # The first text in a language on this machine builds that language's table of names.
    list(Geoparser().parse_many([tweet["text"] for tweet in tweets]))
    return [tweet | {"id": str(n)} for n, tweet in zip(range(count), cycle(tweets))]


def _work_off(rig: Rig, bench: Bench, topology: str) -> tuple[float, float]:
    """Articles a second from a worker's joining to its last message, and CPU ms for each."""
    rig.run("feed", bench.path(CORPUS)).check_returncode()
    worker = pinned_worker(rig, topology)
    started, cpu = time.time(), -worker.metric("process_cpu_seconds_total")
    rig.drain(3600)
    cpu += worker.metric("process_cpu_seconds_total")
    worker.stop()
    times = [record.timestamp / 1000 for record in rig.read(rig.names.enriched)]
    return len(times) / (max(times) - started), 1000 * cpu / len(times)


def _server_costs(rig: Rig, broker: Broker, count: int) -> Iterator[Row]:
    info = rig.store.redis.info()
    cpu = info["used_cpu_sys_main_thread"] + info["used_cpu_user_main_thread"]
    yield Row("  Redis's CPU time an article", f"{1000 * cpu / count:.3f} ms")
    yield Row("  Redis's memory an article", f"{rig.store.memory() / count / 1000:.1f} kB")
    for topic in rig.names.raw, rig.names.enriched:
        size = sum(path.stat().st_size for path in broker.folder.glob(f"data/{topic}-*/*.log"))
        yield Row(f"  Kafka's disk an article, {topic}", f"{size / count / 1000:.1f} kB")


def _compare(streamed: Rig, ingested: Rig, ids: set[str]) -> Iterator[Row]:
    stored, expected = streamed.stored(), ingested.stored()
    published = Counter(record.key.decode() for record in streamed.read(streamed.names.enriched))
    postings, expected_postings = streamed.postings(), ingested.postings()
    counts = {
        "in the store": len(stored.keys() & ids),
        "on the enriched topic once": sum(published[id_] == 1 for id_ in ids),
        "with the places that ingest gives": sum(
            stored[id_]["places"] == expected[id_]["places"] for id_ in stored
        ),
        "with the postings that ingest gives": sum(
            postings[id_] == expected_postings[id_] for id_ in stored
        ),
    }
    for name, count in counts.items():
        yield Row(f"  articles {name}", f"{count:,}", "", f"{len(ids):,}", count == len(ids))


def _delays(rig: Rig, records: list[dict], rate: float) -> list[int]:
    """Milliseconds from the broker's stamp on each raw record to a subscriber's having it."""
    documents = [document for record in records for document in to_documents(record)]

    def send() -> None:
        started, sent = time.monotonic(), 0
        while sent < len(documents):
            time.sleep(0.01)
            due = round((time.monotonic() - started) * rate)
            producer.send(documents[sent:due])
            sent = due

    pinned_worker(rig)
    gc.collect()
    gc.freeze()  # or a collection of the corpus here would count as delay
    delays: list[int] = []
    with (
        RawProducer(rig.settings) as producer,
        subscribe(rig.settings, Filters()) as batches,
        ThreadPoolExecutor(1) as pool,
    ):
        producer.connect()
        sending, deadline = pool.submit(send), time.monotonic() + 20 * PACED_SECONDS
        while len(delays) < len(documents) and time.monotonic() < deadline:
            batch, now = next(batches), now_millis()
            delays += [now - orjson.loads(data)["received"] for data in batch or ()]
        sending.result()
    if len(delays) < len(documents):
        raise RuntimeError(f"Only {len(delays)} articles arrived. The worker's log:\n{rig.logs()}")
    return delays
