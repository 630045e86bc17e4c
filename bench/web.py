"""The web app in Chromium and every HTTP route, on 100,000 documents (1,000,000 with --long).

--documents sets another size. A route's peer is the same route on a tenth of the documents.
BENCH_STORE names a data folder to keep the large store in, as for the query benchmark. A later run
adds only what it lacks, and each run leaves in it the documents that arrived while it was timed.
"""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from random import Random
from threading import Thread
from time import perf_counter
from typing import Any
from urllib.parse import urlencode

import httpx
import numpy as np
from playwright.sync_api import Browser, Page

from bench import corpus
from bench.harness import STREAMGEO, Bench, Row, at_most, seconds
from streamgeo import Index
from streamgeo.query.results import MODES, Count
from tools.chromium import chromium

REPEATS = 7  # of a route
STEPS = 20  # pans, and searches
RATE = 500  # new documents a second
TEXT = "Heavy rain fell on Lyon and Grenoble overnight, and roads into the Alps were closed."

# Goes to a URL as the back button does, and gives the time until every part has been painted.
VISIT = """async (address) => {
    const started = performance.now();
    history.pushState(null, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
    const busy = () => document.querySelector("[aria-busy]");
    do {  // asking in every frame would have the browser draw frames that it otherwise does not
        while (busy()) await new Promise((resume) => setTimeout(resume, 4));
        await new Promise(requestAnimationFrame);
    } while (busy());
    await new Promise((resume) => setTimeout(resume));
    if (document.querySelector(".notice")?.textContent.includes("annot")) throw Error(address);
    return performance.now() - started;
}"""

# How late a 10 ms timer runs is how long a key or a click would wait.
DELAYS = """async () => {
    const delays = [];
    for (const end = performance.now() + 10000; performance.now() < end; ) {
        const started = performance.now();
        await new Promise((resume) => setTimeout(resume, 10));
        delays.push(performance.now() - started - 10);
    }
    return delays;
}"""


def run(bench: Bench) -> Iterator[Row]:
    size = bench.documents or (1_000_000 if bench.long else 100_000)
    with served(bench, bench.scratch / "tenth", size // 10) as (index, url):
        peers = dict(_routes(index, url))
    folder = Path(os.environ.get("BENCH_STORE") or bench.scratch / "full")
    with served(bench, folder, size) as (index, url), chromium() as browser:
        rows = [
            _route_row(route, taken, f"a tenth of them {peers[route]:.1f} ms")
            for route, taken in _routes(index, url)
        ]
        rows += _views(browser, index, url)
        rows += _live(bench, browser, index, url)
    for row in rows:
        yield Row(**vars(row) | {"name": f"{size:,} documents: {row.name}"})


def _route_row(route: str, taken: float, peer: str) -> Row:
    if route.partition("?")[0] in ("GET /api/topics", "GET /api/compare"):
        return at_most(route, taken, 50, "ms", peer)
    return Row(route, f"{taken:.1f} ms", peer)


def _ingest(bench: Bench, index: Index, count: int, *flags: str) -> list[str]:
    """The command that adds `count` new documents."""
    path = corpus.write(bench, bench.scratch / "more.jsonl", count, start=len(index))
    return [*STREAMGEO, "ingest", str(path), "--data-dir", str(index.settings.folder), *flags]


@contextmanager
def _running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


@contextmanager
def served(bench: Bench, folder: Path, size: int) -> Iterator[tuple[Index, str]]:
    with Index(data_dir=folder) as index:
        if len(index) < size:
            subprocess.run(
                _ingest(bench, index, size - len(index)), check=True, capture_output=True
            )
        command = [*STREAMGEO, "serve", "--port", "0", "--data-dir", str(folder)]
        with _running(command, stderr=subprocess.PIPE) as server:
            url = re.search(r"http://\S+", server.stderr.readline().decode())[0]
            Thread(target=sys.stderr.buffer.writelines, args=(server.stderr,), daemon=True).start()
            yield index, url


def _routes(index: Index, url: str) -> Iterator[tuple[str, float]]:
    """The median milliseconds of each route."""
    id_ = index.search("Paris").hits[0].id
    reads = ["health", "changes", "stats", "sections", "places?q=Par", f"documents/{id_}"]
    reads += ["search", "search?place=London", "search?place=France&words=vote"]
    reads += [f"search?place=London&k=1000&format={name}" for name in ("csv", "geojson")]
    reads += [f"related?id={id_}&by={by}" for by in MODES] + [f"graph?id={id_}"]
    reads += [f"counts?by={by}" for by in ("place", "cell", "section", "day")]
    reads += ["clusters?cell_degrees=22.5", "timeline", "trending", "counts?by=lang"]
    reads += ["stories?k=30", "stories?k=30&about=France", f"stories?id={_largest(index)}&k=200"]
    reads += ["topics", "topics?kind=lda", f"topics/map?topic={index.topics(k=0).topics[0].id}"]
    reads += ["compare?first=London&second=Paris"]

    with httpx.Client(base_url=f"{url}/api/", timeout=120, trust_env=False) as http:

        def timed(method: str, route: str, body: Callable[[int], Any] = lambda n: None) -> Any:
            def ask(n: int) -> None:
                http.request(method, route.format(n=n), json=body(n)).raise_for_status()

            times = [seconds(lambda n=n: ask(n)) for n in range(REPEATS)]
            name = re.sub(r"\b(id|topic)=[^&]+", r"\1=ID", route.replace(id_, "ID"))
            return f"{method} /api/{name}", 1000 * float(np.median(times))

        yield timed("POST", "enrich", lambda n: {"text": TEXT})
        yield timed("POST", "related", lambda n: {"text": TEXT})
        yield from (timed("GET", route) for route in reads)
        yield timed("POST", "documents", lambda n: {"id": f"timed-{n}", "text": TEXT})
        yield timed("DELETE", "documents/timed-{n}")


def _largest(index: Index) -> str:
    return index.stories(order="size", k=1).stories[0].id


def _open(browser: Browser, url: str) -> tuple[Page, float]:
    """The live map with an empty cache, and the seconds until its list, bubbles and land show."""
    page = browser.new_page(viewport={"width": 1440, "height": 900}, bypass_csp=True)
    started = perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function(
        "['.hit', '.bubble', '.leaflet-tile-loaded'].every((s) => document.querySelector(s))"
    )
    return page, perf_counter() - started


def _views(browser: Browser, index: Index, url: str) -> Iterator[Row]:
    page, first = _open(browser, url)
    yield at_most("first view, empty cache", first, 2, "s")
    yield from _pans_and_searches(page, index.counts("place", k=300).counts, "")
    id_ = urlencode({"id": index.search("Paris").hits[0].id})
    views = [f"/document?{id_}", f"/graph?{id_}", "/topics", "/compare?first=London&second=Paris"]
    views += [f"/story?id={_largest(index)}"]
    for address in (*views, f"/try#text={TEXT}", "/status"):
        yield Row(f"view {re.split('[?#]', address)[0]}", f"{page.evaluate(VISIT, address):.0f} ms")
    page.close()


def _pans_and_searches(page: Page, places: list[Count], when: str) -> Iterator[Row]:
    """A pan is a jump to another area and zoom, with the list and the timeline following it."""
    random = Random(0)
    some = random.choices(places, [place.count**0.5 for place in places], k=STEPS)
    steps = {
        "pan": [f"area=visible&view={p.lat},{p.lon},{random.randint(2, 7)}" for p in some],
        "search": [f"place={place.key}" for place in some],
    }
    for shown, (name, queries) in product(("documents", "stories"), steps.items()):
        times = [page.evaluate(VISIT, f"/?show={shown}&{query}") for query in queries]
        median, p95 = np.percentile(times, [50, 95])
        yield at_most(f"{name} of {shown}{when}, p95", p95, 300, "ms", f"median {median:.0f} ms")


def _live(bench: Bench, browser: Browser, index: Index, url: str) -> Iterator[Row]:
    page, when = _open(browser, url)[0], f" at {RATE} new a second"
    places, before = index.counts("place", k=300).counts, len(index)
    command = _ingest(bench, index, 300 * RATE, "--rate", str(RATE))
    with _running(command, stderr=subprocess.DEVNULL) as feed:
        while len(index) < before + 2 * RATE and feed.poll() is None:
            page.wait_for_timeout(100)
        before, started = len(index), perf_counter()
        delay = np.percentile(page.evaluate(DELAYS), 99)
        yield at_most(f"input delay{when}, p99", delay, 100, "ms")
        page.evaluate(VISIT, "/?show=documents")
        waits = [_wait_to_see(page, index, n) for n in range(10)]
        median = f"median {np.median(waits):.2f} s"
        yield at_most(f"indexed to on screen{when}, worst of 10", max(waits), 1, "s", median)
        yield from _pans_and_searches(page, places, when)
        rate = (len(index) - before) / (perf_counter() - started)
        yield Row("new documents meanwhile", f"{rate:.0f}/s", "", f"{RATE}/s", rate > 0.95 * RATE)


def _wait_to_see(page: Page, index: Index, n: int) -> float:
    """Dated now, the document is newer than the corpus, and so heads the list."""
    page.wait_for_timeout(Random(n).uniform(0, 600))  # anywhere between two refreshes
    index.add({"id": f"fresh-{n}", "title": f"Fresh {n}", "text": TEXT})
    shown = f"document.querySelector('.headline').textContent === 'Fresh {n}'"
    waited = seconds(lambda: page.wait_for_function(shown))
    index.delete(f"fresh-{n}")
    return waited
