"""Which segments of a store on disk are asked about topics.

A new model is applied in advance to those, and to the newest. The rest of the past is left alone.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from streamgeo.document import DAY_MS, now_millis
from streamgeo.errors import UnavailableError
from streamgeo.store.segments.manifest import Entry
from streamgeo.store.store import Store

LASTS_MILLIS = DAY_MS
RENEWED_MILLIS = LASTS_MILLIS // 24


def note(store: Store, kind: str, entry: Entry) -> None:
    """A segment is known by its last number, which still leads to it after a merge."""
    with suppress(UnavailableError):  # as for a user who may only read
        store.redis.hset(store.keys("demand", kind), str(entry.last), now_millis())


def wanted(store: Store, kind: str, entries: Sequence[Entry]) -> set[str]:
    """The names of the segments that were noted lately. Older notes are dropped."""
    key, since = store.keys("demand", kind), now_millis() - LASTS_MILLIS
    notes = store.redis.hgetall(key)
    if old := [number for number, time in notes.items() if int(time) < since]:
        store.redis.hdel(key, *old)
    numbers = [int(number) for number in notes.keys() - old]
    homes = np.searchsorted([entry.last for entry in entries], numbers)
    return {entries[home].name for home in homes.tolist() if home < len(entries)}
