"""The leader's part: sealing the log into segments, merging them and filling vector columns."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import monotonic

import numpy as np

from streamgeo.arrays.dtypes import Array
from streamgeo.document import dumps, now_millis
from streamgeo.store.connection import Transaction
from streamgeo.store.lease import Lease, LeaseLostError
from streamgeo.store.log import Changes, TrimmedError
from streamgeo.store.rows import Rows
from streamgeo.store.segments import demand, pages
from streamgeo.store.segments.columns import DTYPES, Columns
from streamgeo.store.segments.manifest import REMOVED, Entry, Manifest, next_merge
from streamgeo.store.segments.merge import merge_columns
from streamgeo.store.segments.removal import Removal
from streamgeo.store.segments.segment import (
    FreshSegment,
    StaleError,
    StoredSegment,
    period_of,
    vector_column,
)
from streamgeo.store.store import Store
from streamgeo.topics.features import Model
from streamgeo.topics.models import Models

SEAL_ROWS = 2048  # every new reader has to index what is not sealed
SEAL_SECONDS = 10.0
PURGE_SHARE = 0.1  # a segment is rewritten once this share of its rows is removed,
PURGE_MILLIS = 3_600_000  # or this long after the first was
RECENT_ROWS = 100_000  # of a store on disk, which a new model waits for

_ENTRIES_A_READ = 8


class Segments:
    """For one thread. Each step is one transaction, which runs only while `fence` is held."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting_since: float | None = None

    def position(self) -> int:
        """How far the log is sealed."""
        return self._manifest().position

    def seal(self, fence: Lease, models: Models, final: bool = False) -> None:
        """Do what is due; with `final`, seal all of the log."""
        with as_leader():
            manifest, current = self._manifest(), models.by_kind()
            self._seal_log(fence, manifest, current, final)
            while run := _next_rewrite(manifest):
                self._merge(fence, manifest, run, current)
            wanted = [vector_column(kind, model) for kind, model in current.items()]
            for kind, model in current.items():
                for entry in self._recent(manifest):
                    if vector_column(kind, model) not in entry.vectors:
                        self._project(fence, manifest, entry, kind, model)
            self._drop_vectors(fence, manifest, wanted)
            # Every hit shows its section, so a change of those is carried into the past, newest
            # first and a segment at a time.
            name = vector_column("sections", models.sections)
            for entry in [entry for entry in manifest.entries if name not in entry.vectors][-1:]:
                self._project(fence, manifest, entry, "sections", models.sections)

    def prepare(self, kind: str, model: Model, fence: Lease) -> None:
        """Give the segments their vectors under a model that is about to be published."""
        with as_leader():
            manifest = self._manifest()
            count = len(manifest.entries)
            asked = demand.wanted(self._store, kind, manifest.entries)
            asked |= {entry.name for entry in self._recent(manifest)}
            for entry in [entry for entry in manifest.entries if entry.name in asked]:
                self._project(fence, manifest, entry, kind, model)
                # In a large store this takes minutes, and the log must not pile up meanwhile.
                self._seal_log(fence, manifest, self._store.models.current().by_kind(), False)
            for entry in manifest.entries[count:]:
                self._project(fence, manifest, entry, kind, model)

    def _recent(self, manifest: Manifest) -> list[Entry]:
        """The segments that always have their vectors. A query projects others if it must."""
        first, rows = len(manifest.entries), 0
        while first and (rows < RECENT_ROWS or not self._store.on_disk):
            first -= 1
            rows += manifest.entries[first].rows
        return manifest.entries[first:]

    def _manifest(self) -> Manifest:
        return Manifest.from_json(self._store.redis.get(self._store.keys("segments")))

    @contextmanager
    def _step(self, fence: Lease, manifest: Manifest) -> Iterator[Transaction]:
        with fence.transaction() as transaction:
            yield transaction
            transaction.set(self._store.keys("segments"), dumps(manifest))

    def _key(self, entry: Entry, column: str) -> str:
        return StoredSegment(self._store, entry).key(column)

    def _seal_log(
        self, fence: Lease, manifest: Manifest, models: Mapping[str, Model], final: bool
    ) -> None:
        end, number = self._store.log.end()
        if end == manifest.position:
            self._waiting_since = None
            return
        self._waiting_since = self._waiting_since or monotonic()
        late = monotonic() - self._waiting_since >= SEAL_SECONDS
        if final or late or number - manifest.number >= SEAL_ROWS:
            while manifest.position < end:
                self._seal_changes(fence, manifest, self._read(manifest.position), models)
            self._waiting_since = None

    def _read(self, position: int) -> list[Changes]:
        """The next changes, up to about twice SEAL_ROWS of them."""
        read: list[Changes] = []
        while changes := self._store.log.read(position, _ENTRIES_A_READ):
            read.append(changes)
            position = changes.position
            if (
                position == changes.end
                or sum(len(c.added) + len(c.removed) for c in read) >= 2 * SEAL_ROWS
            ):
                break
        return read

    def _seal_changes(
        self, fence: Lease, manifest: Manifest, read: list[Changes], models: Mapping[str, Model]
    ) -> None:
        removed = np.concatenate([changes.removed.numbers for changes in read])
        added = [changes.added for changes in read if len(changes.added)]
        if len(removed):
            added = [rows.take(np.flatnonzero(~np.isin(rows.numbers, removed))) for rows in added]
        with self._step(fence, manifest) as transaction:
            for changes in read:
                self._record_removed(transaction, manifest, changes.removed)
            if added := [rows for rows in added if len(rows)]:
                fresh = FreshSegment(added)
                columns = {name: fresh.column(name) for name in DTYPES}
                vectors = {
                    vector_column(*pair): fresh.packed_vectors(*pair) for pair in models.items()
                }
                manifest.entries.append(self._write(transaction, columns, vectors))
            manifest.position, manifest.number = read[-1].position, read[-1].number

    def _record_removed(self, transaction: Transaction, manifest: Manifest, rows: Rows) -> None:
        homes = np.searchsorted([entry.last for entry in manifest.entries], rows.numbers)
        for home in np.unique(homes[homes < len(manifest.entries)]):
            entry, removal = (
                manifest.entries[home],
                Removal.of(rows.take(np.flatnonzero(homes == home))),
            )
            for name in REMOVED:
                transaction.append(
                    self._key(entry, f"removed.{name}"), removal.column(name).tobytes()
                )
                entry.removed[name] += len(removal.column(name))
            entry.removed_since = entry.removed_since or now_millis()

    def _merge(
        self, fence: Lease, manifest: Manifest, run: slice, models: Mapping[str, Model]
    ) -> None:
        kept = []
        for entry in manifest.entries[run]:
            if entry.removed["number"] < entry.rows:
                segment = StoredSegment(self._store, entry)
                alive = segment.alive(Removal.stored(segment).column("number"))
                kept.append(
                    (segment, np.arange(entry.rows) if alive is None else np.flatnonzero(alive))
                )
        with self._step(fence, manifest) as transaction:
            for entry in manifest.entries[run]:
                names = *DTYPES, *entry.vectors, *[f"removed.{name}" for name in REMOVED]
                transaction.delete(*[self._key(entry, name) for name in names])
            manifest.entries[run] = []
            if kept:
                columns = merge_columns(kept)
                vectors = {
                    vector_column(*pair): np.concatenate(
                        [s.packed_vectors(*pair)[rows] for s, rows in kept]
                    )
                    for pair in models.items()
                }
                kept.clear()  # frees the old columns before the new ones are sent
                manifest.entries.insert(run.start, self._write(transaction, columns, vectors))

    def _write(self, transaction: Transaction, columns: Columns, vectors: Columns) -> Entry:
        numbers, size = columns["number"], sum(column.nbytes for column in columns.values())
        last, period = int(numbers[-1]), period_of(columns["time"])
        entry = Entry(secrets.token_hex(8), last, len(numbers), size, period, list(vectors))
        for name, column in (columns | vectors).items():
            if pages.is_paged(name):
                pages.write(transaction, self._key(entry, name), _packed(column))
            else:
                transaction.set(self._key(entry, name), _packed(column))
        return entry

    def _project(
        self, fence: Lease, manifest: Manifest, entry: Entry, kind: str, model: Model
    ) -> None:
        vectors, name = (
            StoredSegment(self._store, entry).project(kind, model),
            vector_column(kind, model),
        )
        with self._step(fence, manifest) as transaction:
            transaction.set(self._key(entry, name), _packed(vectors))
            entry.vectors = sorted({*entry.vectors, name})

    def _drop_vectors(self, fence: Lease, manifest: Manifest, wanted: list[str]) -> None:
        unused = [
            self._key(e, name) for e in manifest.entries for name in e.vectors if name not in wanted
        ]
        if unused:
            with self._step(fence, manifest) as transaction:
                transaction.delete(*unused)
                for entry in manifest.entries:
                    entry.vectors = [name for name in entry.vectors if name in wanted]


@contextmanager
def as_leader() -> Iterator[None]:
    """A missing segment or log entry means that another leader has taken over."""
    try:
        yield
    except (StaleError, TrimmedError) as error:
        raise LeaseLostError(str(error)) from None


def _packed(column: Array) -> memoryview:
    return column.ravel("F").view(np.uint8).data


def _next_rewrite(manifest: Manifest) -> slice | None:
    entries = manifest.entries
    for i, entry in enumerate(entries):
        overdue = entry.removed_since and now_millis() - entry.removed_since >= PURGE_MILLIS
        if overdue or entry.removed["number"] >= PURGE_SHARE * entry.rows:
            return slice(i, i + 1)
    return next_merge([entry.rows for entry in entries], [entry.size for entry in entries])
