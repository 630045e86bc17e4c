"""Documents at random."""

from collections.abc import Iterator

import numpy as np

from streamgeo.store.rows import Rows
from streamgeo.store.segments.manifest import Manifest
from streamgeo.store.segments.segment import StoredSegment
from streamgeo.store.segments.writer import as_leader
from streamgeo.store.store import Store

_DRAWS = 16  # of a segment, so that the cost does not grow with the store


def at_random(store: Store, count: int, size: int) -> Iterator[Rows]:
    """About `count` rows if there are so many, `size` at a time. For the leader.

    Redis scans by hash, which is as good as random. Kvrocks scans in order of id, so it would
    always give the same few sources or days.
    """
    entries = Manifest.from_json(store.redis.get(store.keys("segments"))).entries
    rows = np.array([entry.rows for entry in entries])
    if not store.on_disk or 2 * rows.sum() <= len(store.documents):
        yield from store.documents.scan(size)
        return
    random, ids = np.random.default_rng(entries[-1].last), []
    draws = (np.arange(_DRAWS) + random.random()) * rows.sum() / _DRAWS
    shares = np.bincount(rows.cumsum().searchsorted(draws, "right"), minlength=len(rows)) / _DRAWS
    with as_leader():
        for entry, share in zip(entries, shares, strict=True):
            wanted = entry.rows if rows.sum() <= count else min(round(share * count), entry.rows)
            if wanted:
                chosen = random.choice(entry.rows, wanted, replace=False)
                ids += StoredSegment(store, entry).ids(chosen)
    ids = list(dict.fromkeys(ids))  # an edited document may be in two segments
    random.shuffle(ids)
    for start in range(0, len(ids), size):
        yield store.documents.rows(ids[start : start + size])
