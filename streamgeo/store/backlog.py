"""What the learned models have not seen yet. It is in the store, so any leader can carry on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from streamgeo.store.store import Store

SAMPLE = 16_384


@dataclass(frozen=True, slots=True)
class Attempt:
    """The last time that a model was learned, or found to have too little data."""

    time: float  # when it ended, in seconds since 1970
    commits: int = 0  # documents ever written, edits included
    documents: int = 0
    seconds: float = 0.0


class Backlog:
    """Writes take a transaction from `Lease.transaction`."""

    def __init__(self, store: Store) -> None:
        self._redis = store.redis
        self._attempts, self._sample, self._offered = (
            store.keys("backlog", name) for name in ("attempts", "sample", "offered")
        )

    def attempts(self) -> dict[str, Attempt]:
        listed = self._redis.hgetall(self._attempts).items()
        return {kind.decode(): Attempt(**orjson.loads(value)) for kind, value in listed}

    def record(self, transaction: Any, kind: str, attempt: Attempt) -> None:
        transaction.hset(self._attempts, kind, orjson.dumps(attempt))

    def offer(self, transaction: Any, ids: Sequence[str]) -> None:
        """Keep an even sample of the documents offered since `clear`, by reservoir sampling."""
        before = int(self._redis.get(self._offered) or 0)
        ranks = np.arange(before, before + len(ids))
        slots = np.where(ranks < SAMPLE, ranks, np.random.default_rng(before).integers(ranks + 1))
        if chosen := {int(slots[i]): ids[i] for i in np.flatnonzero(slots < SAMPLE).tolist()}:
            transaction.hset(self._sample, mapping=chosen)
        transaction.incrby(self._offered, len(ids))

    def sample(self) -> list[str]:
        """The sample's ids, shuffled. Some may have been deleted since."""
        ids = sorted({id_.decode() for id_ in self._redis.hvals(self._sample)})
        return [ids[i] for i in np.random.default_rng(0).permutation(len(ids))]

    def clear(self, transaction: Any) -> None:
        transaction.unlink(self._sample, self._offered)
