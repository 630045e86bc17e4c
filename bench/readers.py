"""The readers: real samples, reading's share of `ingest`, and memory on a very large file."""

import csv
import gzip
import html
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from time import process_time
from typing import Any

import orjson

from bench.harness import STREAMGEO, Bench, Row, at_least, at_most
from streamgeo.document import Document
from streamgeo.sources import read

# Reads a file, and prints its count of documents and its peak memory in kB. getrusage would
# include the memory of the parent.
_READ_ONLY = """
import re, sys
from streamgeo.sources import read
count = sum(hasattr(item, "text") for batch in read(sys.argv[1:]) for item in batch)
print(count, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def run(bench: Bench) -> Iterator[Row]:
    inputs = bench.shared / "data" / "inputs"
    yield from (_tweets(inputs), _posts(inputs), _feeds(inputs), _pages(inputs))
    yield from _shares(bench)
    yield from _memory(bench)


def _documents(path: Path) -> list[Document]:
    return [item for batch in read([str(path)]) for item in batch if isinstance(item, Document)]


def _all_right(name: str, checks: list[bool]) -> Row:
    return Row(name, f"{sum(checks)} of {len(checks)} right", target="all", met=all(checks))


def _tweets(inputs: Path) -> Row:
    path = inputs / "tweets_v1.jsonl.gz"
    found = {document.id: document for document in _documents(path)}
    with gzip.open(path) as lines:
        tweets = [orjson.loads(line) for line in lines]
    checks = [t["id_str"] in found and _is_tweet(found[t["id_str"]], t) for t in tweets]
    return _all_right("sample tweets: id, text, time, coordinates", checks)


def _is_tweet(document: Document, tweet: dict[str, Any]) -> bool:
    if tweet["geo"]:
        located = [document.lat, document.lon] == tweet["geo"]["coordinates"]
    elif tweet["place"] and document.lat is not None:
        lons, lats = zip(*tweet["place"]["bounding_box"]["coordinates"][0], strict=True)
        located = min(lats) <= document.lat <= max(lats) and min(lons) <= document.lon <= max(lons)
    else:
        wide = not tweet["place"] or tweet["place"]["place_type"] in ("admin", "country")
        located = document.lat is None and wide
    text = html.unescape(tweet.get("retweeted_status", tweet)["text"])
    posted = datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y")
    return located and document.text.endswith(text) and document.published == posted


def _posts(inputs: Path) -> Row:
    def has(document: Document, time: str, url: str) -> bool:
        markup = re.search(r"</?\w+>|&\w+;|\[\+\d+ chars\]", document.text)
        moment = datetime.fromisoformat(time)
        return not markup and (document.published, document.url) == (moment, url)

    articles = orjson.loads((inputs / "newsapi.json").read_bytes())["articles"]
    checks = []
    for document, article in zip(_documents(inputs / "newsapi.json"), articles, strict=True):
        has_text = bool(document.text) == bool(article["content"] or article["description"])
        checks.append(has_text and has(document, article["publishedAt"], article["url"]))
    status = orjson.loads((inputs / "mastodon_status.json").read_bytes())
    [toot] = _documents(inputs / "mastodon_status.json")
    checks.append(toot.id == status["id"] and has(toot, status["created_at"], status["url"]))
    path = inputs / "bluesky_jetstream.jsonl"
    commits = [orjson.loads(line).get("commit", {}) for line in path.read_bytes().splitlines()]
    posts = [commit for commit in commits if commit.get("collection") == "app.bsky.feed.post"]
    for document, post in zip(_documents(path), posts, strict=True):
        expected = post["record"]["text"], datetime.fromisoformat(post["record"]["createdAt"])
        checks.append(
            post["rkey"] in document.id and (document.text, document.published) == expected
        )
    return _all_right("sample NewsAPI, Mastodon and Bluesky records", checks)


def _feeds(inputs: Path) -> Row:
    """Each item has its own id, clean text, and a time and position where its XML has them."""
    checks = []
    for path in sorted((inputs / "feeds").iterdir()):
        items = re.findall(rb"<(?:item|entry)[ >].*?</(?:item|entry)>", path.read_bytes(), re.S)
        found = _documents(path)
        uses = Counter(document.id for document in found)
        for document, xml in zip(found, items, strict=True):
            dated = re.search(rb"<(pubDate|published|updated|dc:date)>", xml)
            located = re.search(rb"<(geo:lat|georss:point)>", xml)
            garbled = re.search(
                "\ufffd|Ã[£©§¡³]|â€|</p>|&amp;", f"{document.title} {document.text}"
            )
            has = bool(document.published), document.lat is not None, bool(document.source)
            right = has == (bool(dated), bool(located), True)
            checks.append(right and uses[document.id] == 1 and not garbled)
    return _all_right("sample feed items", checks)


def _pages(inputs: Path) -> Row:
    scores = []
    for name, truth in orjson.loads((inputs / "html/ground_truth.json").read_bytes()).items():
        [page] = _documents(inputs / "html" / name)
        found, true = (Counter(re.findall(r"\w+", t)) for t in (page.text, truth["articleBody"]))
        scores.append(2 * (found & true).total() / (found.total() + true.total()))
    return at_least("sample pages: word F1 of the worst", min(scores), 0.9)


def _shares(bench: Bench) -> Iterator[Row]:
    """Reading's CPU time, as a share of that of `ingest` beyond its start-up."""
    empty = bench.scratch / "one.jsonl"
    empty.write_text('{"text": "Hail hit Paris, Texas."}\n')
    _ingest_seconds(bench, empty, "compile")
    start_up = _ingest_seconds(bench, empty, "start")
    for name, count in (("guardian2019", 3000), ("geo_tweets", 15_000)):
        records = bench.corpus(f"news/{name}")[: None if bench.long else count]
        for path in _write_both(records, bench.scratch / name):
            ingest = _ingest_seconds(bench, path, path.name.replace(".", "_")) - start_up
            started = process_time()
            documents = sum(map(len, read([str(path)])))
            reading = process_time() - started
            peer = f"{1e6 * reading / documents:.0f} of {1e6 * ingest / documents:.0f} us each"
            yield at_most(f"reading in ingest, {path.name}", 100 * reading / ingest, 10, "%", peer)


def _write_both(records: list[dict[str, Any]], stem: Path) -> list[Path]:
    lines, table = stem.with_suffix(".jsonl"), stem.with_suffix(".csv")
    lines.write_bytes(b"\n".join(map(orjson.dumps, records)))
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({key: None for record in records for key in record}))
        writer.writeheader()
        writer.writerows(records)
    return [lines, table]


def _ingest_seconds(bench: Bench, path: Path, store: str) -> float:
    folder = str(bench.scratch / store)
    command = [*STREAMGEO, "ingest", str(path), "--processes", "1", "--data-dir", folder]
    before = os.times()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return after.children_user + after.children_system - sum(before[2:4])


def _memory(bench: Bench) -> Iterator[Row]:
    """Peak memory on a large file, beside that on a smaller one."""
    records = bench.corpus("news/bbc2004")
    lines, table = (path.read_bytes() for path in _write_both(records, bench.scratch / "part"))
    header, _, rows = table.partition(b"\n")
    layouts = {
        "JSON Lines": ("big.jsonl", b"", lines, b"\n", b""),
        "a JSON array": ("big.json", b"[", lines.replace(b"\n", b","), b",", b"]"),
        "CSV": ("big.csv", header + b"\n", rows, b"", b""),
    }
    sizes = (200, 2000) if bench.long else (30, 120)
    for label, (name, start, part, between, end) in layouts.items():
        path, peaks = bench.scratch / name, []
        for megabytes in sizes:
            copies = round(megabytes * 1e6 / len(part))
            with path.open("wb") as file:
                file.writelines([start, part, *[between, part] * (copies - 1), end])
            output = subprocess.check_output([sys.executable, "-c", _READ_ONLY, str(path)])
            count, peak = map(int, output.split())
            if count != copies * len(records):
                raise RuntimeError(f"{name}: read {count} of {copies * len(records)} documents")
            peaks.append(peak / 1000)
        path.unlink()
        name = f"peak memory reading {sizes[1]:,} MB of {label}"
        yield at_most(
            name, peaks[1], round(1.2 * peaks[0]), "MB", f"{peaks[0]:.0f} at {sizes[0]} MB"
        )
