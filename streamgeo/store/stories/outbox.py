"""What has happened to stories, kept for the Kafka topic and the event stream."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import orjson
import zstandard

from streamgeo.store.branches import Branches
from streamgeo.store.store import Store
from streamgeo.store.transaction import Transaction

KEPT = 10_000  # events, for a client of the event stream that comes back
KEPT_UNSENT = 1_000_000  # for Kafka, in a store that a worker has ever run on


class StoryEvent(NamedTuple):
    """`document` and `number` are of the document that caused it."""

    type: Literal["new", "grown", "merged"]
    story: int
    into: int | None  # the story that a merged one leads to
    documents: int
    document: str
    number: int


class Outbox:
    """Events have the ids 1, 2, 3... Each entry of a Redis stream is named after its last one."""

    def __init__(self, store: Store) -> None:
        redis, keys = store.redis, store.keys
        self._redis = redis
        self._stream, self._state = keys("stories", "events"), keys("stories", "outbox")
        self.branches = Branches(redis, keys("stories", "branches"), self._state, "last")

    def ends(self) -> tuple[int, int | None]:
        """The id of the last event, and of the last that Kafka has, if it has ever been used."""
        last, sent = self._redis.hmget(self._state, ["last", "sent"])
        return int(last or 0), None if sent is None else int(sent)

    def append(self, transaction: Transaction, events: Sequence[tuple[object, ...]]) -> None:
        """Add events, as plain tuples of StoryEvent's fields. At most once in a transaction."""
        if not events:
            return
        self.branches.enter()  # the transaction is fenced, and so fails in any other era
        last, sent = self.ends()
        last += len(events)
        packed = zstandard.compress(orjson.dumps(events), 1)
        transaction.xadd(self._stream, {"events": packed}, f"{last}-0")
        transaction.hset(self._state, "last", str(last))
        first = last - KEPT if sent is None else max(min(last - KEPT, sent), last - KEPT_UNSENT)
        transaction.xtrim(self._stream, minid=f"{max(first, 0)}-0", approximate=False)

    def read(self, after: int, most: int) -> dict[int, StoryEvent]:
        """Up to `most` of the events after this id that are still kept, by id."""
        found: dict[int, StoryEvent] = {}
        while len(found) < most and (
            entries := self._redis.xrange(self._stream, f"{after + 1}-0", count=4)
        ):
            for name, fields in entries:
                events = orjson.loads(zstandard.decompress(fields[b"events"]))
                last = int(name.partition(b"-")[0])
                for id_, event in enumerate(events, last - len(events) + 1):
                    if id_ > after and len(found) < most:
                        found[id_] = StoryEvent(*event)
                after = last
        return found

    def mark_sent(self, transaction: Transaction, id_: int) -> None:
        transaction.hset(self._state, "sent", str(id_))
