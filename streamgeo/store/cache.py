"""What a process keeps of the segments and of single documents, within a budget."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import count
from threading import Lock
from typing import Any
from weakref import WeakSet

_OTHER_BYTES = 4096  # the guess for a value that is no array
_ENTRY_BYTES = 300  # what a Recent spends on a key
_AFTER_EVICTION = 0.9  # of the budget, so that not every addition evicts
_clock = count()


@dataclass(slots=True)
class Kept:
    value: Any
    stamp: object
    size: int
    used: int


class Budget:
    """Keeps the sum of some caches under `size` bytes, by dropping what was used longest ago."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._caches: WeakSet[Cache] = WeakSet()
        self._lock = Lock()
        self._at_most = 0  # a cache may have gone since it was counted

    def used(self) -> int:
        with self._lock:
            return sum(kept.size for _, _, kept in self._all())

    def charge(self, cache: "Cache", size: int) -> None:
        with self._lock:
            self._caches.add(cache)
            self._at_most += size
            if self._at_most > self.size:
                listed = sorted(self._all(), key=lambda each: each[2].used, reverse=True)
                self._at_most = sum(kept.size for _, _, kept in listed)
                while self._at_most > self.size * _AFTER_EVICTION:
                    owner, name, kept = listed.pop()
                    owner.kept.pop(name, None)
                    self._at_most -= kept.size

    def _all(self) -> list[tuple["Cache", str, Kept]]:
        return [(cache, *item) for cache in self._caches for item in cache.kept.copy().items()]


class Cache:
    """One segment's values by name. Without a budget, all stay."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.kept: dict[str, Kept] = {}
        self._budget = budget

    def get(self, name: str) -> Kept | None:
        if kept := self.kept.get(name):
            kept.used = next(_clock)
        return kept

    def put(self, name: str, value: object, stamp: object = None) -> None:
        size = _size(value)
        self.kept[name] = Kept(value, stamp, size, next(_clock))
        if self._budget:
            self._budget.charge(self, size)


class Recent:
    """Many small values, of which the most recently used `size` bytes stay."""

    def __init__(self, size: int) -> None:
        self._room, self._lock = size, Lock()
        self._kept: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get(self, keys: Iterable[Hashable]) -> list[Any]:
        """None for each key that is not kept."""
        found = []
        with self._lock:
            for key in keys:
                if kept := self._kept.get(key):
                    self._kept.move_to_end(key)
                found.append(kept and kept[0])
        return found

    def put(self, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = value, size + _ENTRY_BYTES
                self._room -= size + _ENTRY_BYTES
            while self._room < 0:
                self._room += self._kept.popitem(last=False)[1][1]


def _size(value: object) -> int:
    if isinstance(value, tuple):
        return sum(map(_size, value))
    return getattr(value, "nbytes", _OTHER_BYTES)
