"""Queries, memory and the ingest rate with 100,000 documents stored, or 1,000,000 with --long.

BENCH_STORE names a data folder to keep the store in. A later run adds only what it lacks.
"""

import os
import resource
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from time import perf_counter, process_time, sleep
from typing import Any

import numpy as np
import shapely

from bench import corpus
from bench.harness import STREAMGEO, Bench, Row, at_least, at_most, one_core, seconds
from bench.query_scan import BruteForce
from streamgeo import Index
from streamgeo.query.results import MODES

SIZE, LONG_SIZE = 100_000, 1_000_000
TIMED_DOCUMENTS = 20_000
ROUNDS = 400  # of every kind of query in turn, so that each meets every phase of the ingest
RECALL_QUERIES = 100
WORDS = ("flood", "vote", "police", "market", "school", "fire", "court", "storm", "match", "strike")


def run(bench: Bench) -> Iterator[Row]:
    size = LONG_SIZE if bench.long else SIZE
    with Index(data_dir=Path(os.environ.get("BENCH_STORE") or bench.scratch / "full")) as index:
        if len(index) < size:
            rest = _more(bench, index, size - len(index))
            subprocess.run(_command(index, "ingest", rest), check=True, stdout=subprocess.DEVNULL)
        with Index(data_dir=bench.scratch / "empty") as empty:
            rows = [*_rates(bench, empty, index), _memory(bench, index)]
        rows += _commands(index, 3.0 if bench.long else 1.0)
        rows += _whole_store(index)
        rows += _while_ingesting(bench, index, 15 if bench.long else 10)
        rows += _against_brute_force(index, 10 if bench.long else None)
    for row in rows:
        yield Row(**vars(row) | {"name": f"{size:,} documents: {row.name}"})


def _more(bench: Bench, index: Index, count: int) -> Path:
    return corpus.write(bench, bench.scratch / "more.jsonl", count, start=len(index))


def _command(index: Index, *arguments: object) -> list[str]:
    return [*STREAMGEO, *map(str, arguments), "--data-dir", str(index.settings.folder)]


def _ingest(index: Index, path: Path) -> subprocess.Popen[bytes]:
    with one_core():
        return subprocess.Popen(_command(index, "ingest", path), stdout=subprocess.DEVNULL)


def _cpu_seconds(index: Index) -> float:
    """Of the finished commands and of the server."""
    used, server = resource.getrusage(resource.RUSAGE_CHILDREN), index.store.redis.info("cpu")
    return used.ru_utime + used.ru_stime + server["used_cpu_user"] + server["used_cpu_sys"]


def _rates(bench: Bench, *indexes: Index) -> Iterator[Row]:
    """The whole `ingest` command on as many new documents, into an empty store and a full one."""
    rates = []
    for index in indexes:
        path, stored = _more(bench, index, TIMED_DOCUMENTS), len(index)
        cpu, started = _cpu_seconds(index), perf_counter()
        _ingest(index, path).wait()
        spent = np.array([perf_counter() - started, _cpu_seconds(index) - cpu])
        rates.append((len(index) - stored) / spent)
    for name, empty, full in zip(("second", "CPU second"), *rates, strict=True):
        value, peer = f"{full:,.0f}, {full / empty:.0%}", f"when empty {empty:,.0f}"
        yield Row(f"ingested a {name}", value, peer, ">= 80%", full >= 0.8 * empty)


def _memory(bench: Bench, index: Index) -> Row:
    text = np.mean([len(record["text"].encode()) for record in corpus.recombined(bench, 5000)])
    extra = index.store.memory() / len(index) - text
    return at_most("Redis a document, beyond its text", extra, 3000, "B", f"text {text:,.0f} B")


def _commands(index: Index, target: float) -> Iterator[Row]:
    id_ = index.search("Paris").hits[0].id
    for name, arguments in {
        "search": ("search", "Paris", "London"),
        "search --words": ("search", "London", "--words", "flood"),
        "related": ("related", id_),
        "related --by combined": ("related", id_, "--by", "combined"),
    }.items():
        cpu, times = _cpu_seconds(index), []
        for _ in range(3):
            started = perf_counter()
            subprocess.run(_command(index, *arguments), check=True, capture_output=True)
            times.append(perf_counter() - started)
        peer = f"CPU {(_cpu_seconds(index) - cpu) / len(times):.2f} s"
        yield at_most(f"streamgeo {name}", float(np.median(times)), target, "s", peer)


def _whole_store(index: Index) -> Iterator[Row]:
    """Queries that have to look at much of the store, the first time and then again."""
    for name, query in {
        "counts by country and day": lambda: index.counts(["country", "day"]),
        "counts by admin2": lambda: index.counts("admin2"),
        "a phrase alone": lambda: index.search(words='"prime minister"'),
    }.items():
        yield Row(name, f"{seconds(query) * 1000:,.0f} ms, then {seconds(query) * 1000:,.0f} ms")


def _queries(index: Index) -> dict[str, Callable[[], Any]]:
    """Each kind of query, on a place or a document drawn anew for each call."""
    random, places = Random(0), index.counts("place", k=300).counts
    ids = index.catalog.sample(limit=5000)[0]

    def some(count: int) -> list[Any]:
        return random.choices(places, [place.count**0.5 for place in places], k=count)

    def names(count: int) -> list[str]:
        return [place.key for place in some(count)]

    def words(pattern: str) -> str:
        return pattern.format(*random.sample(WORDS, 3))

    def around(place: Any) -> shapely.Polygon:
        return shapely.Point(place.lon, place.lat).buffer(1, quad_segs=64)

    return {
        "search, two places": lambda: index.search(names(2)),
        "search, any of three": lambda: index.search(names(3), match="any"),
        "search, a place in half": lambda: index.search(corpus.DATELINE),
        "search, radius": lambda: index.search(near=names(1)[0], radius_km=100),
        "search, words and section": lambda: index.search(
            names(1), words="vote", section="politics"
        ),
        "search, about": lambda: index.search(about=names(1)),
        "search, within": lambda: index.search(within=around(some(1)[0])),
        "search, words with operators": lambda: index.search(words=words("{} OR {} -{}")),
        "search, a phrase and a place": lambda: index.search(names(1), words=words('"the {}"')),
        "counts, a place by day": lambda: index.counts(["admin1", "day"], about=names(1)),
        "stories": index.stories,
        "stories, about a place": lambda: index.stories(about=names(1)),
        "stories, within": lambda: index.stories(within=around(some(1)[0]), order="size"),
    } | {f"related by {by}": lambda by=by: index.related(random.choice(ids), by=by) for by in MODES}


def _while_ingesting(bench: Bench, index: Index, target: float) -> Iterator[Row]:
    path = _more(bench, index, 10 * TIMED_DOCUMENTS)
    queries, stored = _queries(index), len(index)
    for query in list(queries.values()) * 20:  # a warm process
        query()
    with _ingest(index, path) as ingest:
        while len(index) == stored and ingest.poll() is None:
            sleep(0.1)
        timed = [[_times(query) for query in queries.values()] for _ in range(ROUNDS)]
        if ingest.poll() is not None:
            raise RuntimeError("The ingest ended before the queries did.")
        ingest.terminate()
    for name, times in zip(queries, zip(*timed, strict=True), strict=True):
        (wall, cpu), (rare, _) = np.percentile(times, [95, 99], axis=0) * 1000
        peer = f"p95 of CPU {cpu:.1f} ms; p99 {rare:.1f} ms"
        yield at_most(f"{name}, p95 under ingest", wall, target, "ms", peer)


def _times(query: Callable[[], Any]) -> tuple[float, float]:
    cpu = process_time()
    return seconds(query), process_time() - cpu


def _against_brute_force(index: Index, target: float | None) -> Iterator[Row]:
    brute, random = index.catalog.select(None, BruteForce), Random(1)
    commonest = brute.places[:, [np.bincount(brute.places.indices).argmax()]].nonzero()[0]
    samples = {
        "": random.sample(range(len(brute.ids)), RECALL_QUERIES),
        f", a place in {len(commonest) / len(brute.ids):.0%}": random.sample(
            list(commonest), RECALL_QUERIES
        ),
    }
    ours = np.median([seconds(lambda r=row: index.related(brute.ids[r])) for row in samples[""]])
    theirs = np.median(
        [seconds(lambda r=row: brute.scan(r).argpartition(-11)) for row in samples[""][:20]]
    )
    yield Row(
        "related, median",
        f"{ours * 1000:.1f} ms, {theirs / ours:.1f}x",
        f"SciPy scan {theirs * 1000:.0f} ms",
        f"{target}x" if target else "",
        theirs >= target * ours if target else None,
    )
    for label, rows in samples.items():
        for by in MODES if not label else ("story", "place", "combined"):
            chosen = rows if by in ("story", "place") else rows[:30]
            recall = np.mean([_recall(index, brute, by, row) for row in chosen])
            yield at_least(f"recall@10 by {by}{label}", float(recall), 0.95)


def _recall(index: Index, brute: BruteForce, by: str, row: int) -> float:
    """The share of the true ten that was found. Of documents with equal scores, any will do."""
    hits = index.related(brute.ids[row], by=by, collapse=by == "story").hits
    if by == "story":
        best = brute.story(row, brute.scan(row))
        return len(set(best) & {hit.id for hit in hits}) / len(best) if best else 1.0
    scores = brute.blend(by, row)
    scores[row] = 0
    best = np.partition(scores, -10)[-10:]
    best = best[best > 1e-6]
    found = [scores[brute.rows[hit.id]] for hit in hits]
    return (
        min(sum(score >= best.min() - 1e-6 for score in found) / len(best), 1) if len(best) else 1.0
    )
