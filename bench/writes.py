"""What each way of writing costs in CPU time, at a usual size and at ten times that."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle, islice
from math import cos, sin, tau
from threading import Thread
from time import process_time
from typing import Any

import fastavro
import openpyxl
import orjson
from aiokafka import ConsumerRecord

from bench.harness import Bench, Row, at_most
from streamgeo import Index
from streamgeo.settings import Settings
from streamgeo.sources import read
from streamgeo.sources.options import Fields
from streamgeo.stream.input.decoder import Decoder, Input

LANGUAGES = ("ar-saudi", "de-standard", "es-news", "fr-bbc", "uk-mixed", "zh-cctv")
_COLUMNS = ("id", "title", "text", "published")
_ROW = {
    "type": "record",
    "name": "Row",
    "fields": [{"name": n, "type": "string"} for n in _COLUMNS],
}
_SLACK = 13  # times the cost, at ten times the size
Records = list[dict[str, Any]]


def run(bench: Bench) -> Iterator[Row]:
    articles = [{name: r[name] for name in _COLUMNS} for r in bench.corpus("news/guardian2019")]
    yield from messages(articles[:1000])
    yield from languages(bench, articles)
    yield from spreadsheets(bench)
    yield from single_documents(bench, articles)
    yield from polygons(bench, articles[:1500])


def cpu(work: Callable[..., object], *arguments: object) -> float:
    started = process_time()
    work(*arguments)
    return process_time() - started


def growth(name: str, costs: Sequence[float], unit: str, most: float = _SLACK) -> Row:
    small, large = costs
    return at_most(name, large / small, most, "x", f"{small:.3g} and {large:.3g} {unit}")


def messages(articles: Records) -> Iterator[Row]:
    """Decoding an article from each kind of Kafka message, and one ten times as long."""

    def avro(row: dict[str, Any]) -> bytes:
        fastavro.schemaless_writer(buffer := io.BytesIO(), _ROW, row)
        return (1).to_bytes(5) + buffer.getvalue()

    def change(row: dict[str, Any]) -> bytes:
        return orjson.dumps({"op": "u", "before": row, "after": row, "source": {"db": "cms"}})

    def micros(decoder: Decoder, encode: Callable[[Any], bytes], rows: Records) -> float:
        sent = [
            ConsumerRecord("cms", 0, 0, 0, 0, row["id"].encode(), encode(row), None, 0, 0, ())
            for row in rows
        ]
        assert all(decoder.decode(message).documents for message in sent)
        return min(cpu(list, map(decoder.decode, sent)) for _ in range(3)) / len(rows) * 1e6

    nested = Fields(id="post.id", title="post.title", text="post.text", published="post.published")
    longer = [row | {"text": row["text"] * 10} for row in articles[::10]]
    with _registry() as url:
        for name, given, encode in (
            ("the raw topic", Input("cms"), orjson.dumps),
            ("JSON with fields", Input("cms", fields=nested), lambda r: orjson.dumps({"post": r})),
            ("Debezium", Input("cms"), change),
            ("Avro", Input("cms", "avro", url), avro),
        ):
            decoder = Decoder(given, Settings())
            took = [micros(decoder, encode, rows) for rows in (articles[::10], longer)]
            yield growth(f"decoding {name}, ten times the text", took, "µs")


@contextmanager
def _registry() -> Iterator[str]:
    """A stand-in with one schema. A worker asks only once, so a real one would time the same."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(orjson.dumps({"schema": orjson.dumps(_ROW).decode()}))

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def languages(bench: Bench, articles: Records) -> Iterator[Row]:
    """`Index.add` of a megabyte in each language, beside English."""
    with Index(data_dir=bench.scratch / "languages", frozen=True) as index:

        def seconds_a_megabyte(records: Records) -> float:
            index.add(records[:20])
            size, chosen = 0, []
            for record in records[20:]:
                if size < 2**20:
                    size += len(record["text"].encode())
                    chosen.append(record)
            return cpu(index.add, chosen) / size * 2**20

        seconds_a_megabyte(articles[1000:])
        english = seconds_a_megabyte(articles)
        for name in LANGUAGES:
            own = seconds_a_megabyte(bench.corpus(f"languages/text/{name}"))
            peer = f"{own:.2f} s a MB, English {english:.2f}"
            yield at_most(f"Index.add, {name}, over English", own / english, 5, "x", peer)


def spreadsheets(bench: Bench) -> Iterator[Row]:
    records = bench.corpus("news/reuters21578")
    took: dict[str, list[float]] = {"csv": [], "xlsx": []}
    for size in 2000, 2000, 20_000:  # the first loads the readers
        rows = [_COLUMNS]
        for n, record in enumerate(islice(cycle(records), size)):
            text = " ".join(filter(str.isprintable, record.get("text", "").split()))
            rows.append((str(n), "Wire", text, record.get("published", "")))
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(bench.scratch / "table.xlsx")
        with (bench.scratch / "table.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        for kind, times in took.items():
            times.append(cpu(sum, map(len, read([str(bench.scratch / f"table.{kind}")]))))
    for kind, times in took.items():
        yield growth(f"reading .{kind}, 2,000 and 20,000 rows", times[1:], "s")


def single_documents(bench: Bench, articles: Records) -> Iterator[Row]:
    """One call for each document, in a store of 3,000 and then of 30,000."""
    events = bench.corpus("news/wiki_current_events")
    adds, corrections = [], []
    with Index(data_dir=bench.scratch / "single") as index:
        for size, some in (3000, articles[:100]), (30_000, articles[100:200]):
            index.add(events[:size])
            adds.append(sum(cpu(index.add, article) for article in some) / len(some) * 1000)
            pins = [(d.id, d.places[0].text) for r in some if (d := index.get(r["id"])).places]
            took = [cpu(index.correct, id_, name, "Lyon, France") for id_, name in pins]
            corrections.append(sum(took) / len(took) * 1000)
    yield growth("Index.add of one article, in ten times the store", adds, "ms", 1.5)
    yield growth("Index.correct, in ten times the store", corrections, "ms", 1.5)


def polygons(bench: Bench, articles: Records) -> Iterator[Row]:
    """Ten watches, each on a jagged ring around Europe."""

    def ring(corners: int, radius: float) -> dict[str, object]:
        reach = [(tau * i / corners, radius + i % 2 / 10) for i in range(corners)]
        points = [[10 + r * cos(angle), 50 + r * sin(angle)] for angle, r in reach]
        return {"type": "Polygon", "coordinates": [[*points, points[0]]]}

    took = []
    for corners in 5000, 50_000:
        with Index(data_dir=bench.scratch / f"within-{corners}", frozen=True) as index:
            for n in range(10):
                index.watch_add(
                    f"w{n}", "http://127.0.0.1:9/", digest="24h", within=ring(corners, 5 + n)
                )
            took.append(cpu(index.add, articles))
    yield growth("Index.add with ten watches of 5,000 and 50,000 corners", took, "s", 2)
