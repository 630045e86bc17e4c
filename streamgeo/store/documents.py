"""Stored documents: the atomic commit, reading back, and retention."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from math import inf
from pathlib import Path
from typing import Any

from redis.typing import EncodableT

from streamgeo.document import DAY_MS, Document, now_millis
from streamgeo.store.branches import Branches
from streamgeo.store.changes import Change, Outcome, Plan, Seen, Write, plan_changes
from streamgeo.store.connection import Client
from streamgeo.store.keys import Keys
from streamgeo.store.order import Head
from streamgeo.store.rows import Rows, forms
from streamgeo.store.texts import compressor, decompress

__all__ = ["Change", "Documents", "Outcome"]

_CHUNK = 1000
_LISTED = 50_000  # ids a request
_SCRIPT_KEYS = "state heads texts rows times early tombstones deletions edits sources log"

Lessons = Mapping[str, tuple[bytes, bytes]]  # each source's clusters, before and after


@cache
def _source(script: str, flags: str) -> str:
    parts = [Path(__file__).with_name(f"{name}.lua").read_text() for name in ("common", script)]
    return "\n".join([f"#!lua flags={flags}", *parts])


def _fields(ids: Sequence[str]) -> list[bytes]:
    return [id_.encode(errors="surrogatepass") for id_ in ids]


class Documents:
    """A commit has three steps: `look`, `plan_changes`, and `apply` if nothing has moved since."""

    def __init__(self, redis: Client, keys: Keys) -> None:
        self._redis, self._keys = redis, keys
        self.branches = Branches(redis, keys("branches"), keys("state"), "number")

    def __len__(self) -> int:
        return int(self._redis.hlen(self._keys("rows")))

    def commit(self, changes: Sequence[Change]) -> list[Outcome]:
        """Apply changes in order, all or none, and append them to the log. Safe to repeat."""
        ids = [change.document.id for change in changes]
        while not self.apply(plan := plan_changes(changes, self.look(ids)), {}):
            pass
        return plan.outcomes

    def look(self, ids: Sequence[str]) -> Seen:
        time, _, id_ = (self._redis.hget(self._keys("state"), "watermark") or b"").partition(b" ")
        return Seen(
            dict(zip(ids, self.heads(ids), strict=True)), (int(time), id_) if time else None
        )

    def apply(self, plan: Plan, lessons: Lessons) -> bool:
        """Write a plan and its lessons at once. If another process came between, write nothing."""
        # What was seen may be an earlier attempt's, which the replicas have not confirmed.
        if not plan.writes and not (plan.changes and self._redis.replicas.count()):
            return True
        seen, compress = plan.seen, compressor()

        def written(write: Write) -> tuple[EncodableT, ...]:
            (action, head, change), d = write, write.change.document
            if action != "put":
                return action, d.id, head.pack(), "", "", "", "", ""
            early = d.received if d.is_dated_ahead else ""
            text = compress(change.json)
            return action, d.id, head.pack(), d.time, early, text, *forms(change.row)

        groups: list[Sequence[Sequence[EncodableT]]] = [
            [("watermark", b"%d %s" % seen.watermark if seen.watermark else b"")],
            [(id_, head.pack() if head else b"") for id_, head in seen.heads.items()],
            [(source, before) for source, (before, _) in lessons.items()],
            [(source, after) for source, (_, after) in lessons.items()],
            list(map(written, plan.writes)),
        ]
        arguments: list[EncodableT] = []
        for group in groups:
            arguments += len(group), *chain.from_iterable(group)
        adds = any(write.action == "put" for write in plan.writes)
        return bool(self._run("commit", arguments, self.branches.enter(), when_full=not adds))

    def expire(self, *, days: float | None, count: int | None) -> int:
        """Remove what is over `days` old or not among the `count` newest; return how many."""
        now, total = now_millis(), 0
        before = "-inf" if days is None else now - round(days * DAY_MS)
        arguments: list[EncodableT] = [before, count or 2**53, _CHUNK, now]
        more = days is not None or count is not None
        while more:
            gone, more = self._run("expire", arguments, when_full=True)
            total += gone
        return total

    def heads(self, ids: Sequence[str]) -> list[Head | None]:
        """The newest version seen of each id, deletes included."""
        return [Head.unpack(head) if head else None for head in self._fetch("heads", ids)]

    def tombstones(self, ids: Sequence[str]) -> list[Document]:
        """The tombstones of those ids that have one."""
        return [
            Document(id_, deleted=True, version=int(head.version), received=int(head.received))
            for id_, head in zip(ids, self.heads(ids), strict=True)
            if head and not head.live
        ]

    def deletions(self, after: int, upto: int, k: int) -> list[tuple[int, Document]]:
        """The first `k` deletes of stored documents with numbers above `after`, up to `upto`.

        One is listed until its document comes back, or retention removes its tombstone.
        """
        numbers = self._numbered("deletions", after, upto, k)
        kept = {each.id: each for each in self.tombstones(list(numbers))}
        # One that has gone meanwhile is still listed: a shorter list would pass for the whole.
        return [(n, kept.get(id_) or Document(id_, deleted=True)) for id_, n in numbers.items()]

    def edits(self, after: int, upto: int, k: int) -> list[tuple[int, str]]:
        """Like `deletions`, the ids of stored documents that have had an earlier row."""
        return [(number, id_) for id_, number in self._numbered("edits", after, upto, k).items()]

    def edited(self, ids: list[str]) -> set[str]:
        """Those of these ids that are among the `edits`."""
        numbers = self._redis.zmscore(self._keys("edits"), ids) if ids else []
        return {id_ for id_, number in zip(ids, numbers, strict=True) if number}

    def deleted_ids(self, prefix: str) -> list[str]:
        """The ids among the `deletions` that start so. This reads all of them."""
        pattern = re.sub(r"([\\*?\[])", r"\\\1", prefix) + "*"
        found = self._redis.zscan_iter(self._keys("deletions"), pattern, _CHUNK)
        return sorted({id_.decode() for id_, _ in found})

    def json(self, ids: Sequence[str]) -> list[bytes | None]:
        """The enriched documents as they were committed; None for an unknown id."""
        texts = self._fetch("texts", ids)
        found = iter(decompress(list(filter(None, texts))))
        return [text and next(found) for text in texts]

    def json_and_rows(self, ids: Sequence[str]) -> tuple[list[bytes], Rows]:
        """Both, of those ids that are stored, as they were at one moment."""
        transaction = self._redis.pipeline()
        for name in ("texts", "rows"):
            transaction.hmget(self._keys(name), _fields(ids))
        texts, rows = transaction.execute()
        return decompress(list(filter(None, texts))), Rows.unpack_kept(zip(ids, rows, strict=True))

    def rows(self, ids: Sequence[str]) -> Rows:
        """The rows of those ids that are stored, in the order asked."""
        return Rows.unpack_kept(zip(ids, self._fetch("rows", ids), strict=True))

    def scan(self, size: int = _CHUNK) -> Iterator[Rows]:
        """Every row, about `size` at a time, in no order. Under writes, a row may come twice."""
        cursor = None
        while cursor != 0:
            cursor, found = self._redis.hscan(self._keys("rows"), cursor or 0, count=size)
            if found:
                yield Rows.unpack_kept((id_.decode(), row) for id_, row in found.items())

    def ids(self, *, deleted: bool = False) -> list[str]:
        """The ids of the documents, or of the tombstones, oldest first."""
        return list(chain.from_iterable(self.id_chunks(_CHUNK, deleted=deleted)))

    def id_chunks(self, size: int, *, deleted: bool = False) -> Iterator[list[str]]:
        """The same, `size` at a time, in a memory that does not grow with the store."""
        key = self._keys("tombstones" if deleted else "times")
        last, ties = (-inf, b""), 0  # the last time and id given, and how many had that time before
        while True:
            found = self._redis.zrangebyscore(key, last[0], inf, ties, _LISTED, withscores=True)
            page = [(time, id_) for id_, time in found]
            if ties and not (page and page[0] <= last):  # some of the ties have been removed
                ties = max(ties - _LISTED // 2, 0)
                continue
            ids = [id_.decode() for time, id_ in page if (time, id_) > last]
            yield from (ids[start : start + size] for start in range(0, len(ids), size))
            if len(page) < _LISTED:
                return
            ties = (
                ties * (page[-1][0] == last[0]) + sum(time == page[-1][0] for time, _ in page) - 1
            )
            last = max(last, page[-1])

    def time_range(self) -> tuple[int, int] | None:
        """The times of the oldest and the newest document."""
        ends = [self._redis.zrange(self._keys("times"), i, i, withscores=True) for i in (0, -1)]
        return (int(ends[0][0][1]), int(ends[1][0][1])) if all(ends) else None

    def _numbered(self, name: str, after: int, upto: int, k: int) -> dict[str, int]:
        found = self._redis.zrangebyscore(self._keys(name), after + 1, upto, 0, k, withscores=True)
        return {id_.decode(): int(number) for id_, number in found}

    def _fetch(self, name: str, ids: Sequence[str]) -> list[bytes | None]:
        return self._redis.hmget(self._keys(name), _fields(ids)) if ids else []

    def _run(
        self, script: str, arguments: list[EncodableT], era: int | None = None, *, when_full: bool
    ) -> Any:
        # A script with a "#!lua" line is refused whole by a full server, never stopped halfway.
        run = self._redis.register_script(_source(script, "allow-oom" if when_full else ""))
        return run([self._keys(name) for name in _SCRIPT_KEYS.split()], arguments, era)
