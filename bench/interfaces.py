"""Stories, filters, counts and backups through Python, HTTP and the command line.

The stores have 10,000 and 100,000 documents, or with --long 10,000 and a million. BENCH_STORE names
a data folder to keep the large one in. A command starts anew each time, with the store already up.
"""

import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import orjson

from bench.harness import STREAMGEO, Bench, Row, seconds
from bench.web import served
from streamgeo import Index

SMALL = 10_000
REPEATS, COMMAND_REPEATS = 9, 2
CHANNEL = {"type": "Polygon", "coordinates": [[[-5, 48], [4, 48], [4, 52], [-5, 52], [-5, 48]]]}

# The method, route and command of each query have one name, and so have their options.
QUERIES: list[tuple[str, dict[str, Any]]] = [
    ("stories", {}),
    ("stories", {"order": "size", "about": "France"}),
    ("trending", {}),
    ("search", {"about": "France", "lang": "en"}),
    ("search", {"within": CHANNEL}),
    ("search", {"words": "flood OR storm -football"}),
    ("search", {"words": '"prime minister"'}),
    ("counts", {"by": ["country", "day"]}),
    ("counts", {"by": ["story"], "k": 100}),
]


def run(bench: Bench) -> Iterator[Row]:
    size = bench.documents or (1_000_000 if bench.long else 100_000)
    small = dict(_times(bench, bench.scratch / "small", SMALL))
    folder = Path(os.environ.get("BENCH_STORE") or bench.scratch / "large")
    for name, taken in _times(bench, folder, size):
        peer = f"{small[name] * 1000:,.0f} ms at {SMALL:,}"
        yield Row(f"{size:,} documents: {name}", f"{taken * 1000:,.0f} ms", peer)


def _times(bench: Bench, folder: Path, size: int) -> Iterator[tuple[str, float]]:
    (polygon := bench.scratch / "area.geojson").write_bytes(orjson.dumps(CHANNEL))
    with (
        served(bench, folder, size) as (index, url),
        httpx.Client(base_url=f"{url}/api/", timeout=600, trust_env=False) as http,
    ):
        for method, options in QUERIES:
            flags = [
                word
                for name, values in options.items()
                for value in (values if isinstance(values, list) else [values])
                for word in ("-k" if name == "k" else f"--{name}", str(value))
            ]
            flags = ["--within", str(polygon)] if "within" in options else flags
            within = {"within": orjson.dumps(CHANNEL).decode()} if "within" in options else {}
            name = " ".join([method, *flags]).replace(str(polygon), "FILE")
            yield from _warm(f"{name}, in Python", partial(getattr(index, method), **options))
            yield from _warm(f"{name}, by HTTP", partial(_get, http, method, options | within))
            command = partial(_command, index, method, *flags)
            yield f"{name}, as a command", min(seconds(command) for _ in range(COMMAND_REPEATS))
        (backup := bench.scratch / "store.backup").unlink(missing_ok=True)
        yield "backup, as a command", seconds(lambda: _command(index, "backup", str(backup)))


def _warm(name: str, query: Callable[[], object]) -> Iterator[tuple[str, float]]:
    yield f"{name}, the first time", seconds(query)
    yield name, float(np.median([seconds(query) for _ in range(REPEATS)]))


def _get(http: httpx.Client, route: str, options: dict[str, Any]) -> None:
    http.get(route, params=options).raise_for_status()


def _command(index: Index, *words: str) -> None:
    where = "--data-dir", str(index.settings.folder)
    subprocess.run([*STREAMGEO, *words, *where], check=True, capture_output=True)
