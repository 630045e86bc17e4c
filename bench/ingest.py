"""The whole pipeline into the embedded store, and how quickly commands start."""

import compileall
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

import streamgeo
from bench import corpus
from bench.harness import STREAMGEO, Bench, Row, at_least, at_most, one_core, seconds, speedup
from streamgeo import Index

LINE = b'{"text": "Hail hit Paris, Texas, on Monday."}\n'
MANY = 100_000
LONG_ENOUGH = 300  # words. The BBC's and Reuters's articles that have so many have 490 on average.


def command(*arguments: object, input: bytes = b"", **variables: str) -> float:
    """The seconds that one streamgeo command takes, start-up included."""
    words = [*STREAMGEO, *map(str, arguments)]
    options: dict[str, Any] = {
        "input": input,
        "env": os.environ | variables,
        "capture_output": True,
    }
    return seconds(lambda: subprocess.run(words, check=True, **options))


def run(bench: Bench) -> Iterator[Row]:
    compileall.compile_dir(streamgeo.__path__[0], quiet=1)  # as installing does
    yield from start_up(bench.scratch)
    command("demo")  # so that no run below pays for compiling
    yield from unseen_articles(bench)
    yield from articles(bench)
    yield from tweets(bench)
    yield from upkeep(bench)


def start_up(scratch: Path) -> Iterator[Row]:
    caches = {"NUMBA_CACHE_DIR": str(scratch / "numba"), "XDG_CACHE_HOME": str(scratch / "cache")}
    yield at_most(
        "enrich one line, very first run", command("enrich", input=LINE, **caches), 9.3, "s"
    )
    later = min(command("enrich", input=LINE, **caches) for _ in range(3))
    yield at_most("enrich one line", later, 2, "s")
    yield at_most("--help", min(command("--help") for _ in range(5)), 0.3, "s")


def written(path: Path, records: list[dict[str, Any]]) -> Path:
    path.write_bytes(b"\n".join(map(orjson.dumps, records)))
    return path


def unseen_articles(bench: Bench) -> Iterator[Row]:
    """A short run, on articles of about 500 words whose places no model was taught."""
    wires = bench.corpus("news/bbc2004") + bench.corpus("news/reuters21578")
    records = [record for record in wires if len(record["text"].split()) >= LONG_ENOUGH]
    records += bench.corpus("stories/groundnews.dev")
    path = written(bench.scratch / "unseen.jsonl", records)
    spacy = bench.spacy_rate([record.get("text", "") for record in records])
    with one_core():
        rate = len(records) / command("ingest", path, "--data-dir", path.with_suffix(""))
    name = f"ingest, {len(records):,} unseen articles, one core"
    yield speedup(name, rate, "spaCy NER", spacy, 45)


def articles(bench: Bench) -> Iterator[Row]:
    records = bench.corpus("news/guardian2019") + bench.corpus("news/cnn2026")
    path = written(bench.scratch / "articles.jsonl", records)
    spacy = bench.spacy_rate([record["text"] for record in records])
    one, two = _on_one_core_and_two(path, len(records))
    yield speedup("ingest, long articles, one core", one, "spaCy NER", spacy, 80)
    yield at_least("ingest, two cores over one", two / one, 1.6, f"one core {one:,.0f}/s")
    # Starting up and the last learning use one core, and are a smaller share of a longer run.
    one, two = _on_one_core_and_two(corpus.write(bench, bench.scratch / "many.jsonl", MANY), MANY)
    yield at_least(f"the same, {MANY:,} short articles", two / one, 1.6, f"one core {one:,.0f}/s")


def tweets(bench: Bench) -> Iterator[Row]:
    records = bench.corpus("news/geo_tweets")
    with one_core(), Index(data_dir=bench.scratch / "tweets") as index:
        index.add(bench.corpus("news/guardian2019")[:300])
        rate = len(records) / seconds(lambda: index.add(records))
    spacy = bench.spacy_rate([record["text"] for record in records], words=15_000)
    yield speedup("Index.add, tweets, one core", rate, "spaCy NER", spacy, 7.9)


def _on_one_core_and_two(path: Path, count: int) -> tuple[float, float]:
    """The documents a second that `ingest` takes from a file into an empty store."""
    with one_core():
        one = command("ingest", path, "--data-dir", path.with_suffix(".one"))
    two = command("ingest", path, "--data-dir", path.with_suffix(".two"), "--processes", 2)
    return count / one, count / two


def upkeep(bench: Bench) -> Iterator[Row]:
    """Commands over a whole store, at a usual size and at ten times that."""
    records = bench.corpus("news/wiki_current_events")
    took: dict[str, list[float]] = {}
    sizes = (10_000, 100_000) if bench.long else (3000, 30_000)
    for size in sizes:
        with Index(data_dir=(folder := bench.scratch / str(size))) as index:
            index.add(records[:size])
            show = ["show", records[0]["id"]]
            for words in (["stats"], show, ["export"], ["reindex"], ["refactorize"]):
                took.setdefault(words[0], []).append(command(*words, "--data-dir", folder))
    for name, (small, large) in took.items():
        peer = f"{small:.2f} s at {sizes[0]:,}, {large:.2f} s at {sizes[1]:,}"
        yield at_most(f"{name}, time at ten times the size", large / small, 10, "x", peer)
