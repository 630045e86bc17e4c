"""Any number of documents of about 150 words, made by a seeded recombination of real paragraphs."""

import gzip
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import orjson

from bench.harness import Bench

CORPORA = ("guardian2019", "allsides", "cnn2026", "bbc2004")
WORDS = 120  # paragraphs are added up to here; the last one and the title bring it to about 150
SOURCES = 200
DATELINE = "London"  # opens half of the documents, so that one place is as common as can be
FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)
INTERVAL = timedelta(seconds=30)

# Whole sentences up to a line's end or for 150 characters, since one corpus has no line breaks.
_PARAGRAPH = re.compile(r"\S.{150,}?[.!?]”?(?= [A-Z“]|$)|\S.{60,}$", re.MULTILINE)
_LONGEST = 500


def recombined(
    bench: Bench, count: int, *, start: int = 0, seed: int = 0
) -> Iterator[dict[str, Any]]:
    """Input records number `start` onwards. Each depends only on its number and the seed."""
    paragraphs = _paragraphs(tuple(bench.path(f"news/{name}") for name in CORPORA))
    for number in range(start, start + count):
        random = Random(seed << 32 | number)
        chosen = [random.choice(paragraphs)]
        while sum(words for _, _, words in chosen) < WORDS:
            chosen.append(random.choice(paragraphs))
        dateline = random.choice([f"{DATELINE.upper()} — ", ""])
        yield {
            "id": f"mix-{seed}-{number}",
            "title": chosen[0][0],
            "text": dateline + "\n\n".join(text for _, text, _ in chosen),
            "source": f"paper-{random.randrange(SOURCES)}",
            "published": (FIRST_DAY + number * INTERVAL).isoformat(),
        }


def write(bench: Bench, path: Path, count: int, start: int = 0) -> Path:
    """Write such records as JSON Lines."""
    with path.open("wb") as file:
        file.writelines(orjson.dumps(r) + b"\n" for r in recombined(bench, count, start=start))
    return path


@cache
def _paragraphs(paths: tuple[Path, ...]) -> list[tuple[str, str, int]]:
    """Every paragraph, as (its article's title, its text, its number of words)."""
    return [
        (article.get("title", ""), text, text.count(" ") + 1)
        for path in paths
        for article in map(orjson.loads, gzip.decompress(path.read_bytes()).splitlines())
        for text in _PARAGRAPH.findall(article["text"])
        if len(text) <= _LONGEST
    ]
