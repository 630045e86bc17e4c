"""Stored documents: the atomic commit, reading back, and retention."""

import struct
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import zstandard

from streamgeo.document import Document, now_millis
from streamgeo.store.keys import Keys
from streamgeo.store.rows import Rows

_HEAD = struct.Struct("<4d16s")  # as in common.lua
_DAY_MS = 86_400_000
_CHUNK = 1000

# Part of the format: text that most documents share, which halves a compressed tweet.
_SHARED_TEXT = zstandard.ZstdCompressionDict(
    b'{"id":"","title":"","source":"","url":"https://www.","published":"T00:00:00Z","text":"",'
    b'"meta":{},"schema":1,"version":17,"received":17,"places":[{"text":"","field":"title",'
    b'"field":"text","start":,"end":,"place_id":"","geonameid":,"name":"","kind":"city",'
    b'"country":"US","admin1":null,"lat":,"lon":,"radius_km":,"confidence":0.9,"ancestors":['
    b'{"place_id":"","name":" County","kind":"admin2"},{"place_id":"","name":"","kind":"admin1"},'
    b'{"place_id":"6252001","name":"United States","kind":"country"},{"place_id":"6255149",'
    b'"name":"North America","kind":"continent"}],"alternatives":[]}],"focus":{"place_id":"",'
    b'"label":""},"focus":null,"sections":{"weather":0.0,"military":0.0,"politics":0.0,'
    b'"business":0.0,"education":0.0,"science":0.0,"health":0.0,"sports":0.0,"arts":0.0,'
    b'"fashion":0.0},"topics":{"model":1,"weights":[0.0]},"context":{"model":1,"by_terms":[0.0],'
    b'"by_place":[0.0,0.0,0.0]}}',
    dict_type=zstandard.DICT_TYPE_RAWCONTENT,
)


class Outcome(StrEnum):
    """What a commit did with one change."""

    CREATED = "created"
    UPDATED = "updated"
    DELETED = "deleted"
    UNCHANGED = "unchanged"  # the store has this very input
    OUTDATED = "outdated"  # the store has a newer version, or a newer delete
    EXPIRED = "expired"  # older than what retention has removed
    WANTED = "wanted"  # a "touch" of input that the store does not have after all: "put" it


class Change(NamedTuple):
    """One document to commit.

    "touch" sends no enrichment, for input that the store is believed to have. "redo" replaces the
    enrichment of input that it does have.
    """

    action: Literal["put", "redo", "touch", "delete"]
    document: Document
    digest: bytes
    json: bytes = b""
    row: bytes = b""


@cache
def _source(script: str, flags: str) -> str:
    parts = [Path(__file__).with_name(f"{name}.lua").read_text() for name in ("common", script)]
    return "\n".join([f"#!lua flags={flags}", *parts])


def _fields(ids: Sequence[str]) -> list[bytes]:
    return [id_.encode(errors="surrogatepass") for id_ in ids]


def _decompress(texts: Sequence[bytes | None]) -> list[Any]:
    decompress = zstandard.ZstdDecompressor(dict_data=_SHARED_TEXT).decompress
    return [text and decompress(text) for text in texts]


class Documents:
    def __init__(self, redis: Any, keys: Keys) -> None:
        self._redis, self._keys = redis, keys

    def __len__(self) -> int:
        return int(self._redis.hlen(self._keys("rows")))

    def commit(self, changes: Sequence[Change]) -> list[Outcome]:
        """Apply changes in order, all or none, and append them to the log. Safe to repeat."""
        compress = zstandard.ZstdCompressor(level=1, dict_data=_SHARED_TEXT).compress
        arguments: list[Any] = []
        for action, d, digest, json, row in changes:
            head = _HEAD.pack(d.version, d.received, d.sequence, d.time, digest)
            arguments += action, d.id, head, compress(json) if json else b"", row
        frees_memory = all(change.action == "delete" for change in changes)
        outcomes = self._run("commit", arguments, when_full=frees_memory)
        return [Outcome(outcome.decode()) for outcome in outcomes]

    def expire(self, *, days: float | None, count: int | None) -> int:
        """Remove what is over `days` old or not among the `count` newest; return how many."""
        if days is None and count is None:
            return 0
        before = "-inf" if days is None else now_millis() - round(days * _DAY_MS)
        total = 0
        while gone := self._run("expire", [before, count or 2**53, _CHUNK], when_full=True):
            total += gone
        return total

    def heads(self, ids: Sequence[str]) -> list[tuple[int, bytes] | None]:
        """The newest version seen of each id, deletes included, and the hash of its input."""
        heads = [head and _HEAD.unpack(head) for head in self._fetch("heads", ids)]
        return [(int(head[0]), head[4]) if head else None for head in heads]

    def json(self, ids: Sequence[str]) -> list[bytes | None]:
        """The enriched documents as they were committed; None for an unknown id."""
        return _decompress(self._fetch("texts", ids))

    def json_and_rows(self, ids: Sequence[str]) -> tuple[list[bytes], Rows]:
        """Both, of those ids that are stored, as they were at one moment."""
        transaction = self._redis.pipeline()
        for name in ("texts", "rows"):
            transaction.hmget(self._keys(name), _fields(ids))
        texts, rows = (list(filter(None, found)) for found in transaction.execute())
        return _decompress(texts), Rows.unpack(rows)

    def rows(self, ids: Sequence[str]) -> Rows:
        """The rows of those ids that are stored, in the order asked."""
        return Rows.unpack(filter(None, self._fetch("rows", ids)))

    def scan(self, size: int = _CHUNK) -> Iterator[Rows]:
        """Every row, about `size` at a time, in no order. Under writes, a row may come twice."""
        cursor = None
        while cursor != 0:
            cursor, found = self._redis.hscan(self._keys("rows"), cursor or 0, count=size)
            if found:
                yield Rows.unpack(found.values())

    def ids(self, *, deleted: bool = False) -> list[str]:
        """The ids of the documents, or of the tombstones, oldest first."""
        found = self._redis.zrange(self._keys("graves" if deleted else "times"), 0, -1)
        return [id_.decode() for id_ in found]

    def time_range(self) -> tuple[int, int] | None:
        """The times of the oldest and the newest document."""
        ends = [self._redis.zrange(self._keys("times"), i, i, withscores=True) for i in (0, -1)]
        return (int(ends[0][0][1]), int(ends[1][0][1])) if all(ends) else None

    def _fetch(self, name: str, ids: Sequence[str]) -> list[Any]:
        return self._redis.hmget(self._keys(name), _fields(ids)) if ids else []

    def _run(self, script: str, arguments: list[Any], *, when_full: bool) -> Any:
        # A script with a "#!lua" line is refused whole by a full server, never stopped halfway.
        source = _source(script, "allow-oom" if when_full else "")
        names = "state", "heads", "texts", "rows", "times", "graves", "log"
        return self._redis.register_script(source)([self._keys(n) for n in names], arguments)
