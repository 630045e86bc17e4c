"""A store on Kvrocks as it grows: to 100,000 documents, 2 million with --long, or --documents.

BENCH_STORE names a folder to keep the stores in. A later run repeats the rows that were measured
while they grew, adds only what they lack, and times the queries again.
"""

import gzip
import os
import resource
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from random import Random
from time import perf_counter, process_time, sleep
from typing import NamedTuple

import numpy as np
import orjson

from bench import corpus
from bench.harness import STREAMGEO, Bench, Row, at_least, at_most, seconds
from streamgeo import Index
from streamgeo.store.backlog import Backlog
from tests.support import KvrocksServer, RedisServer, Server

PLACES = ("London", "France", "Texas", "China", "Sydney", "Africa", "Iraq", "Scotland")
WARM_UPS, QUERIES = 8, 40
CLOSED = 153_000  # documents in the embedded store
TARGET_MS = {"last week": 25, "everything": 250}


class Cost(NamedTuple):
    seconds: float
    cpu: float  # seconds, in the command and the server
    peak_mb: float  # of the command


def run(bench: Bench) -> Iterator[Row]:
    size = bench.documents or (2_000_000 if bench.long else 100_000)
    yield from _against_redis(bench)
    yield _closed_store(bench, min(size, CLOSED))
    yield from on_kvrocks(bench, size)


def on_kvrocks(bench: Bench, size: int) -> Iterator[Row]:
    folder = _kept(bench, "kvrocks")
    notes = folder / "growth.jsonl"
    notes.touch()
    yield from (Row(**orjson.loads(line)) for line in notes.read_bytes().splitlines())
    with KvrocksServer(folder) as server:
        for step in (size // 8, size // 4, size // 2, size):
            if (rows := list(_grow(bench, server, folder, step, step == size))) and step == size:
                rows += _on_a_copy(bench, server)
            with notes.open("ab") as file:
                file.writelines(_noted(row) + b"\n" for row in rows)
            yield from rows
        yield from _queries_afresh(server)


def _noted(row: Row) -> bytes:
    return orjson.dumps(vars(row), option=orjson.OPT_SERIALIZE_NUMPY)


def _grow(bench: Bench, server: Server, folder: Path, size: int, compare: bool) -> Iterator[Row]:
    with Index(redis_url=server.url) as index:
        if (stored := len(index)) >= size:
            return
        added = corpus.write(bench, bench.scratch / "added.jsonl", size - stored, stored)
        cost = _ingest(server, added)
        learning = Backlog(index.store).attempts()["context"]
    each = cost.cpu / (size - stored) * 1e3
    yield Row(f"{size:,} documents on Kvrocks", f"{each:.2f} ms of CPU each")
    yield Row("  disk", f"{_disk_bytes(folder) / size / 1e3:.1f} kB each")
    yield Row("  the peak memory of ingest, which leads", f"{cost.peak_mb:.0f} MB")
    yield Row(f"  new contextual topics, at {learning.documents:,}", f"{learning.seconds:.1f} s")
    yield _queries_afresh(server)[-1]
    yield at_most("  the server's peak memory", _peak_mb(server.process.pid), 1500, "MB")
    if compare:
        with RedisServer(_folder(bench, "empty")) as redis:
            theirs = _ingest(redis, added)
        yield from _ratios("  that ingest against an empty Redis", cost, theirs, size - stored)


def _on_a_copy(bench: Bench, server: Server) -> Iterator[Row]:
    """Work that reads the whole store, or once did."""

    def row(name: str, work: Callable[[], object]) -> Row:
        return Row(f"  {name}", f"{seconds(work):.1f} s")

    file = bench.scratch / "store.backup"
    with Index(redis_url=server.url) as index:
        yield row("backup", lambda: index.backup(file))
    with KvrocksServer(_folder(bench, "copy")) as copy, Index(redis_url=copy.url) as index:
        yield row("restore", lambda: index.restore(file))
        yield at_most("  the server's peak memory in that", _peak_mb(copy.process.pid), 1500, "MB")
        file.unlink()
        yield row("a new section", lambda: index.define_section("shipping", "harbour,cargo"))
        yield row("a search after it", lambda: index.search("France"))
        yield row("the first search by topic", partial(_by_topic, index))
        yield row("new contextual topics after it", index.refactorize)
        yield row("the next search by topic", partial(_by_topic, index))


def _by_topic(index: Index) -> None:
    model = index.store.models.current().context
    assert model
    index.search(topic=int(model.numbers[0]))


def _against_redis(bench: Bench) -> Iterator[Row]:
    path, costs = bench.path("news/guardian2019"), []
    count = len(gzip.decompress(path.read_bytes()).splitlines())
    with RedisServer(_folder(bench, "warm-up")) as redis:  # which compiles the kernels
        _ingest(redis, corpus.write(bench, bench.scratch / "warm-up.jsonl", 2000))
    with RedisServer(_folder(bench, "redis")) as redis:
        costs.append(_ingest(redis, path))
        used = redis.ask("INFO", "memory")["used_memory"]
        yield at_most("Redis's memory for a Guardian article", used / count / 1e3, 9, "kB")
    with KvrocksServer(folder := _folder(bench, "article")) as kvrocks:
        costs.append(_ingest(kvrocks, path))
        kvrocks.ask("FLUSHMEMTABLE")
        yield Row("Kvrocks's disk for one", f"{_disk_bytes(folder) / count / 1e3:.1f} kB")
    with Index(data_dir=(folder := _folder(bench, "embedded"))) as index:
        command = *STREAMGEO, "ingest", str(path), "--data-dir", str(folder)
        subprocess.run(command, check=True, capture_output=True)
        used = index.store.memory()
        yield at_most("the embedded server's memory for one", used / count / 1e3, 9, "kB")
    yield from _ratios("ingest on Kvrocks against Redis", costs[1], costs[0], count)


def _ratios(label: str, kvrocks: Cost, redis: Cost, count: int) -> Iterator[Row]:
    for name, ours, theirs in zip(("the clock", "CPU"), kvrocks, redis, strict=False):
        peer = f"Redis {theirs / count * 1e3:.2f} ms each"
        yield at_least(f"{label}, by {name}", theirs / ours, 0.7, peer)


def _closed_store(bench: Bench, size: int) -> Row:
    folder = _kept(bench, "closed")

    def command(*words: object) -> None:
        where = "--data-dir", str(folder)
        subprocess.run([*STREAMGEO, *map(str, words), *where], check=True, capture_output=True)

    with Index(data_dir=folder) as index:
        stored = len(index)
    if stored < size:
        command("ingest", corpus.write(bench, bench.scratch / "added.jsonl", size - stored, stored))
    least = min(seconds(lambda: command("search", "France")) for _ in range(3))
    return at_most(f"a search on a closed embedded store of {size:,}", least, 1.5, "s")


def _ingest(server: Server, path: Path) -> Cost:
    def cpu() -> float:
        commands = resource.getrusage(resource.RUSAGE_CHILDREN)
        return commands.ru_utime + commands.ru_stime + _cpu_seconds(server.process.pid)

    command = [*STREAMGEO, "ingest", str(path), "--redis-url", server.url]
    started, before, peak = perf_counter(), cpu(), 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:  # getrusage's peak would include this process's own
            with suppress(IndexError):  # it has just ended
                peak = _peak_mb(process.pid)
            sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(perf_counter() - started, cpu() - before, peak)


def _queries_afresh(server: Server) -> list[Row]:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(_queries, server.url, server.process.pid).result()


def _queries(url: str, server: int) -> list[Row]:
    """Each kind's time, and lastly the process's memory."""
    rows, random = [], Random(0)
    week = round(7 * 86_400 / corpus.INTERVAL.total_seconds())
    with Index(redis_url=url) as index:
        size = len(index)
        for period, first in ("last week", max(size - week, 0)), ("everything", 0):
            since = {"since": corpus.FIRST_DAY + first * corpus.INTERVAL} if first else {}
            ids = iter(
                [f"mix-0-{random.randrange(first, size)}" for _ in range(WARM_UPS + QUERIES)]
            )
            queries: dict[str, Callable[[], object]] = {
                "search": lambda since=since: index.search([random.choice(PLACES)], **since),
                "related": lambda since=since, ids=ids: index.related(next(ids), **since),
                "stories": lambda since=since: index.stories(**since),
            }
            for name, query in queries.items():
                clock, cpu = _timed(query, server)
                label, peer = (
                    f"  {name}, {period}: p95",
                    f"mean CPU, with the server's: {cpu:.0f} ms",
                )
                rows.append(at_most(label, clock, TARGET_MS[period], "ms", peer))
    return [*rows, at_most("  the query process's peak memory", _peak_mb("self"), 600, "MB")]


def _timed(query: Callable[[], object], server: int) -> tuple[float, float]:
    for _ in range(WARM_UPS):
        query()
    times, before = [], process_time() + _cpu_seconds(server)
    for _ in range(QUERIES):
        started = perf_counter()
        query()
        times.append(perf_counter() - started)
    cpu = process_time() + _cpu_seconds(server) - before
    return float(np.percentile(times, 95)) * 1e3, cpu / QUERIES * 1e3


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / 100


def _peak_mb(pid: int | str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1e3


def _disk_bytes(folder: Path) -> int:
    """Without the write-ahead log, which has a fixed limit. The last writes are only there."""
    return sum(
        path.stat().st_size
        for path in (folder / "db").iterdir()
        if path.suffix in (".sst", ".blob")
    )


def _folder(bench: Bench, name: str) -> Path:
    (folder := bench.scratch / name).mkdir()
    return folder


def _kept(bench: Bench, name: str) -> Path:
    folder = Path(os.environ.get("BENCH_STORE") or bench.scratch) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
