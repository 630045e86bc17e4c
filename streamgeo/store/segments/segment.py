"""One segment, in memory or in Redis. Either makes or fetches a column when it is first needed."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streamgeo.arrays.dtypes import Array, Integers, Records
from streamgeo.document import DAY_MS, now_millis
from streamgeo.errors import UnavailableError
from streamgeo.store.cache import Budget, Cache
from streamgeo.store.rows import Rows
from streamgeo.store.segments import demand, pages
from streamgeo.store.segments.columns import BUILDERS, DTYPES, Columns, id_columns
from streamgeo.store.segments.manifest import Entry
from streamgeo.store.store import Store
from streamgeo.topics.features import Features, Model

T = TypeVar("T")
Spans = Iterable[tuple[int, int]]  # of bytes

_READS_BY_RANGE = 3  # a process that comes back to a column more often fetches all of it
_FEW_VISITS = 3
_CHUNK = 2048  # the most rows, or ranges of a column, that one request asks for


class StaleError(Exception):
    """A segment was merged away, or a model replaced: start again from a new snapshot."""


def vector_column(kind: str, model: Model) -> str:
    return f"{kind}.{model.version}"


def period_of(times: Integers) -> tuple[int, int]:
    return int(times.min()), int(times.max())


class Segment(ABC):
    """Safe to share between threads: at worst, two of them fetch the same column."""

    resident = True  # whether its postings are worth keeping in memory whole

    def __init__(self, rows: int, last: int, budget: Budget | None = None) -> None:
        self.rows, self.last = rows, last
        self._cache = Cache(budget)

    @property
    @abstractmethod
    def period(self) -> tuple[int, int]:
        """The earliest and the latest time of its rows."""

    def column(self, name: str) -> Array:
        if kept := self._cache.get(name):
            return cast(Array, kept.value)
        columns = self._load(name)
        for each, column in columns.items():
            self._cache.put(each, column)
        return columns[name]

    def derived(self, name: str, stamp: object, make: Callable[[], T], *, anew: bool = False) -> T:
        """What `make` gives, kept while `stamp` stays the same and the budget has room."""
        if not anew and (kept := self._cache.get(name)) and kept.stamp == stamp:
            return cast(T, kept.value)
        self._cache.put(name, value := make(), stamp)
        return value

    def revisited(self, purpose: str) -> bool:
        """Count a visit. After a few, it pays to read or derive a whole column for that purpose."""
        return next(self.derived(f"visits for {purpose}", None, count)) >= _FEW_VISITS

    def vectors(self, kind: str, model: Model) -> NDArray[np.float32]:
        """One row a document, laid out by column, which products with a vector read fastest."""
        return self.derived(
            kind, model.version, lambda: self.packed_vectors(kind, model).astype(np.float32, "F")
        )

    def postings(self, index: str, keys: Integers) -> tuple[NDArray[np.int64], Records]:
        """How many postings each key has, and all of them, one key after another."""
        starts, stops = self._bounds(index, keys)
        dtype = DTYPES[name := f"{index}.values"]
        spans = zip(
            (starts * dtype.itemsize).tolist(), (stops * dtype.itemsize).tolist(), strict=True
        )
        pieces = self._read(name, [span for span in spans if span[0] < span[1]])
        return stops - starts, np.frombuffer(b"".join(pieces), dtype)

    def lengths(self, index: str, keys: Integers) -> NDArray[np.int64]:
        starts, stops = self._bounds(index, keys)
        return stops - starts

    def ids(self, rows: Integers) -> list[str]:
        offsets = self.column("ids.offsets")
        spans = list(zip(offsets[rows].tolist(), offsets[1:][rows].tolist(), strict=True))
        return [str(piece, "utf-8") for piece in self._read("ids.values", spans)]

    def counts(self, index: str) -> tuple[Integers, Integers]:
        """The documents of each term or the mentions of each place, removed rows included."""
        if index == "places":
            return self.column("places.keys"), self.column("places.mentions")
        return self.column("terms.keys"), np.diff(self.column("terms.offsets"))

    def alive(self, removed: Integers) -> NDArray[np.bool_] | None:
        """Which rows remain, given all of this segment's removed numbers; None if all do."""

        def mark() -> NDArray[np.bool_]:
            alive = np.ones(self.rows, np.bool_)
            alive[self.column("number").searchsorted(removed)] = False
            return alive

        return self.derived("alive", len(removed), mark) if len(removed) else None

    def _bounds(self, index: str, keys: Integers) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        known, offsets = self.column(f"{index}.keys"), self.column(f"{index}.offsets")
        starts = offsets.take(known.searchsorted(keys)).astype(np.int64)
        return starts, offsets.take(known.searchsorted(keys, "right"))

    def _read(self, name: str, spans: list[tuple[int, int]]) -> Sequence[bytes | memoryview]:
        data = self.column(name).view(np.uint8).data
        return [data[start:stop] for start, stop in spans]

    @abstractmethod
    def _load(self, name: str) -> Columns:
        """The named column, and any others that come with it."""

    @abstractmethod
    def packed_vectors(self, kind: str, model: Model) -> NDArray[np.float16]:
        """The vectors as they are stored: three digits are all that ranking needs."""


class FreshSegment(Segment):
    """Rows from the log, which no stored segment has yet."""

    def __init__(self, batches: Sequence[Rows]) -> None:
        super().__init__(sum(map(len, batches)), int(batches[-1].numbers[-1]))
        self.batches = batches

    @cached_property
    def features(self) -> Features:
        return Features.concatenate([batch.features for batch in self.batches])

    @cached_property
    def period(self) -> tuple[int, int]:
        return period_of(self.column("time"))

    def _load(self, name: str) -> Columns:
        group = name.partition(".")[0]
        if group == "number":
            return {name: np.concatenate([batch.numbers for batch in self.batches])}
        if group == "ids":
            return id_columns([id_ for batch in self.batches for id_ in batch.ids])
        return BUILDERS[group](self.features)

    def packed_vectors(self, kind: str, model: Model) -> NDArray[np.float16]:
        return np.concatenate(
            [batch.vectors(kind, model) for batch in self.batches], dtype=np.float16
        )


class StoredSegment(Segment):
    """A segment in Redis. A command fetches parts of its postings, and a `lasting` process all.

    Of a segment that is not `resident`, every process fetches parts.
    """

    def __init__(self, store: Store, entry: Entry, *, lasting: bool = False) -> None:
        super().__init__(entry.rows, entry.last, store.budget)
        self.entry, self._store = entry, store
        self._reads_by_range = 0 if lasting else _READS_BY_RANGE
        self._reads: Counter[str] = Counter()

    @property
    def period(self) -> tuple[int, int]:
        return self.entry.period

    def key(self, column: str) -> str:
        return self._store.keys("segment", self.entry.name, column)

    def fetch(self, name: str, spans: Spans) -> list[bytes]:
        """Parts of a column that is not paged, none of them empty, straight from Redis."""
        pipeline, key = self._store.redis.pipeline(transaction=False), self.key(name)
        for start, stop in spans:
            pipeline.getrange(key, start, stop - 1)
        pieces: list[bytes] = pipeline.execute()
        if not all(pieces):
            raise StaleError(key)
        return pieces

    def vectors(self, kind: str, model: Model) -> NDArray[np.float32]:
        if self._store.on_disk and kind != "sections":
            hour = now_millis() // demand.RENEWED_MILLIS
            self.derived(f"noted {kind}", hour, lambda: demand.note(self._store, kind, self.entry))
        return super().vectors(kind, model)

    def project(self, kind: str, model: Model) -> NDArray[np.float16]:
        """The vectors, from the documents' own rows. Those of removed rows are zero."""
        numbers, vectors = self.column("number"), None
        for start in range(0, self.rows, _CHUNK):
            ids = self.ids(np.arange(start, min(start + _CHUNK, self.rows)))
            rows = self._store.documents.rows(ids)
            rows = rows.take(np.flatnonzero(rows.numbers <= self.last))  # not edited since
            chunk = rows.vectors(kind, model)
            if vectors is None:
                vectors = np.zeros((self.rows, chunk.shape[1]), np.float16, order="F")
            vectors[numbers.searchsorted(rows.numbers)] = chunk
        assert vectors is not None  # no segment is empty
        return vectors

    def _get(self, name: str, dtype: DTypeLike) -> Array:
        redis, key = self._store.redis, self.key(name)
        if (data := pages.read_all(redis, key) if pages.is_paged(name) else redis.get(key)) is None:
            raise StaleError(key)
        return np.frombuffer(data, dtype)

    def _load(self, name: str) -> Columns:
        return {name: self._get(name, DTYPES[name])}

    def packed_vectors(self, kind: str, model: Model) -> NDArray[np.float16]:
        if (name := vector_column(kind, model)) in self.entry.vectors:
            return self._get(name, np.float16).reshape(-1, self.rows).T
        if model.version < self._store.models.published().get(kind, (0, 0))[0]:
            raise StaleError(self.key(name))
        if not self._store.on_disk:
            return self.project(kind, model)
        # The leader leaves an old segment alone, so the first query to need it shares its work.
        shared = f"{name}.shared"
        with suppress(StaleError):
            return self._get(shared, np.float16).reshape(-1, self.rows).T
        vectors = self.project(kind, model)
        with suppress(UnavailableError):
            self._store.redis.set(self.key(shared), vectors.tobytes("F"), px=DAY_MS)
        return vectors

    def _read(self, name: str, spans: list[tuple[int, int]]) -> Sequence[bytes | memoryview]:
        in_parts = len(spans) < _CHUNK and self._reads[name] < self._reads_by_range
        if name in self._cache.kept or (self.resident and not in_parts):
            return super()._read(name, spans)
        self._reads[name] += 1
        if (pieces := pages.read_spans(self._store.redis, self.key(name), spans)) is None:
            raise StaleError(self.key(name))
        return pieces
