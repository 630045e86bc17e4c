"""The change log: one entry for each commit that changed something, at positions 1, 2, 3..."""

from dataclasses import dataclass

from streamgeo.store.connection import Client
from streamgeo.store.keys import Keys
from streamgeo.store.rows import Rows


class TrimmedError(Exception):
    """The log no longer has what follows this position: start again from the segments."""


@dataclass(frozen=True, slots=True)
class Changes:
    """Some consecutive entries. An edit removes one number and adds another.

    A row may be both added and removed here: apply `added` first.
    """

    position: int  # of the last entry read; pass it to the next `read`
    end: int  # the log's last position at that moment
    number: int  # the last one given out by these entries, to a document or to a delete
    added: Rows  # by increasing number
    removed: Rows
    previous: bytes  # the stamp of the entry before these
    stamp: bytes  # of the last one; no other entry at that position would have it


class Log:
    def __init__(self, redis: Client, keys: Keys) -> None:
        self._redis, self._keys = redis, keys

    def end(self) -> tuple[int, int]:
        """The last position, and the last document number given out."""
        position, number = self._redis.hmget(self._keys("state"), "position", "number")
        return int(position or 0), int(number or 0)

    def trimmed(self) -> int:
        """The position up to which the entries have been dropped."""
        transaction = self._redis.pipeline()
        transaction.hget(self._keys("state"), "position")
        transaction.xlen(self._keys("log"))
        end, kept = transaction.execute()
        return int(end or 0) - int(kept)

    def read(self, after: int, entries: int = 64) -> Changes | None:
        """Up to `entries` entries after the position `after`, or None if there are none."""
        transaction = self._redis.pipeline()
        transaction.hget(self._keys("state"), "position")
        transaction.xrange(self._keys("log"), f"{after + 1}-0", count=entries)
        end, found = transaction.execute()
        if int(end or 0) == after:
            return None
        if not found or found[0][0] != b"%d-0" % (after + 1):
            raise TrimmedError(after)
        added = Rows.unpack(fields[b"added"] for _, fields in found)
        removed = Rows.unpack_removed(fields[b"removed"] for _, fields in found)
        first, last = found[0][1], found[-1][1]
        stamps = first.get(b"previous", b""), last.get(b"stamp", b"")  # a migration writes none
        return Changes(after + len(found), int(end), int(last[b"number"]), added, removed, *stamps)

    def trim(self, position: int) -> None:
        """Drop the entries up to `position`, which every consumer must have passed."""
        self._redis.xtrim(self._keys("log"), minid=f"{position + 1}-0", approximate=False)
