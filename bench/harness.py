"""What every benchmark shares: the corpora, the spaCy peer, and the rows of the report."""

import gzip
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any

import orjson
from threadpoolctl import threadpool_limits

STREAMGEO = (sys.executable, "-m", "streamgeo")


@dataclass(frozen=True)
class Row:
    """One figure, beside its peer from the same run and its target."""

    name: str
    value: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


@dataclass
class Bench:
    shared: Path  # holds data/ and tools/geoscore
    scratch: Path  # an empty folder, removed afterwards
    pipeline: str  # the name or path of en_core_web_sm
    long: bool  # run at full size
    documents: int | None = None  # the size of `disk` and `web`

    def path(self, name: str) -> Path:
        """The file of a corpus such as "news/bbc2004" or "geo/lgl.dev"."""
        return self.shared / "data" / f"{name}.jsonl.gz"

    def corpus(self, name: str) -> list[dict[str, Any]]:
        with gzip.open(self.path(name)) as lines:
            return [orjson.loads(line) for line in lines]

    @cached_property
    def _nlp(self) -> Any:
        import spacy

        nlp = spacy.load(self.pipeline, enable=["ner"])
        list(nlp.pipe(["Hail hit Paris, Texas, on Monday."] * 8))
        return nlp

    def spacy_rate(self, texts: Sequence[str], words: int = 60_000) -> float:
        """Texts a second through spaCy's NER alone, on one core.

        It is timed on an even sample of about `words` words, and scaled by length.
        """
        total = sum(len(text.split()) for text in texts)
        sample, nlp = texts[:: max(1, total // words)], self._nlp
        with one_core(), threadpool_limits(1):
            elapsed = seconds(lambda: list(nlp.pipe(sample)))
        return len(texts) * sum(len(text.split()) for text in sample) / total / elapsed


def speedup(name: str, rate: float, peer: str, peer_rate: float, target: float) -> Row:
    """A row for a rate that should be at least `target` times the peer's."""
    ratio = rate / peer_rate
    value = f"{rate:,.0f}/s, {ratio:.1f}x"
    return Row(name, value, f"{peer} {peer_rate:,.0f}/s", f"{target:g}x", ratio >= target)


def at_least(name: str, value: float, target: float, peer: str = "") -> Row:
    return Row(name, f"{value:.3f}", peer, f">= {target:g}", value >= target)


def at_most(name: str, value: float, target: float, unit: str = "", peer: str = "") -> Row:
    shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return Row(
        name, f"{shown} {unit}".strip(), peer, f"<= {target:g} {unit}".strip(), value <= target
    )


def seconds(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started


@contextmanager
def one_core() -> Iterator[None]:
    """Pin this thread, and the processes that it starts meanwhile, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
