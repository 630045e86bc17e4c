"""Published models, as plain arrays."""

from collections.abc import Mapping
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.document import now_millis
from streamgeo.store.keys import Keys

if TYPE_CHECKING:
    from streamgeo.topics.models import Models

Arrays = dict[str, NDArray[Any]]


def pack_arrays(arrays: Mapping[str, Any]) -> bytes:
    np.savez(buffer := BytesIO(), allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack_arrays(data: bytes) -> Arrays:
    with np.load(BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)


class ModelStore:
    """Writes take a transaction from `Lease.transaction`."""

    def __init__(self, redis: Any, keys: Keys) -> None:
        self._redis, self._keys = redis, keys
        self._cached: tuple[dict[str, tuple[int, int]], Models] | None = None

    def published(self) -> dict[str, tuple[int, int]]:
        """Each published kind's version, and when it was published, in milliseconds."""
        return _parse(self._redis.hgetall(self._keys("models")))

    def current(self) -> "Models":
        """The published models. They are fetched again only after one has changed."""
        from streamgeo.topics.models import Models

        listed = self.published()
        while not (cached := self._cached) or cached[0] != listed:
            transaction = self._redis.pipeline()
            transaction.hgetall(self._keys("models"))
            for kind in listed:
                transaction.get(self._keys("model", kind))
            latest, *packed = transaction.execute()
            asked, listed = listed, _parse(latest)
            if asked == listed:
                arrays = zip(asked, map(unpack_arrays, packed), strict=True)
                self._cached = asked, Models.from_arrays({k: (asked[k][0], a) for k, a in arrays})
        return cached[1]

    def publish(self, transaction: Any, kind: str, version: int, arrays: Arrays) -> None:
        transaction.set(self._keys("model", kind), pack_arrays(arrays))
        transaction.hset(self._keys("models"), kind, f"{version} {now_millis()}")


def _parse(listed: dict[bytes, bytes]) -> dict[str, tuple[int, int]]:
    pairs = {kind.decode(): value.split() for kind, value in listed.items()}
    return {kind: (int(version), int(time)) for kind, (version, time) in pairs.items()}
