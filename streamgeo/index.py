"""The index, for Python programs, the command line and the HTTP API alike."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from threading import Event, Lock, Thread
from time import sleep
from typing import TYPE_CHECKING, Any, Self

from streamgeo.document import Document, from_millis, now_millis
from streamgeo.errors import InputError, NotFoundError
from streamgeo.leader import Leader
from streamgeo.leader.api import Learning
from streamgeo.leader.learner import Pace
from streamgeo.limits import MAX_DOCUMENT_BYTES
from streamgeo.pipeline.garbage import seldom_collecting
from streamgeo.pipeline.item import Item
from streamgeo.pipeline.report import Report
from streamgeo.query.api import Queries
from streamgeo.query.catalog import Catalog
from streamgeo.query.stories.api import StoryQueries
from streamgeo.query.values import text, whole
from streamgeo.settings import Settings
from streamgeo.store.backup import copying
from streamgeo.store.backup.file import Backup
from streamgeo.store.documents import Change
from streamgeo.store.store import Store
from streamgeo.watches.api import Watching
from streamgeo.watches.courier import Courier

if TYPE_CHECKING:
    from streamgeo.pipeline.batches import Records
    from streamgeo.pipeline.pipeline import Pipeline

logger = logging.getLogger(__name__)

Input = Mapping[str, Any] | str | Document
_CHUNK = 256
_WAIT_SECONDS = 0.1
_BULK = 20  # after fewer documents than this, the leader is not hurried to finish its work


@dataclass(frozen=True)
class ModelStats:
    version: int
    published: datetime
    age_seconds: float


@dataclass(frozen=True)
class Stats:
    documents: int
    grid_total: int  # the sum of C
    oldest: datetime | None
    newest: datetime | None
    commits: int  # documents written so far, edits included
    models: dict[str, ModelStats]
    server_bytes: int


def _log_errors(report: Report) -> None:
    for error in report.errors:
        logger.warning("Rejected %s", error)


class Index(Queries, StoryQueries, Learning, Watching):
    """A store of enriched documents, and the queries over it. Safe to share between threads.

    Keywords are settings, such as `data_dir` or `redis_url`.

    >>> with Index(namespace="example") as index:
    ...     print(index.add([{"id": "hail", "text": "Hail fell on Lyon overnight."}]))
    ...     [hit.id for hit in index.search(["France"]).hits]
    1 read, 1 indexed, 0 unchanged, 0 rejected
    ['hail']
    """

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        self.settings = Settings.load(settings, **overrides)
        self.store = Store(self.settings)
        self.catalog = Catalog(self.store, self.settings)
        self._leading, self._courier = Lock(), Courier(self.store, self.catalog)
        if self.store.just_migrated:
            logger.warning(
                "Rebuilding the indexes. `streamgeo reindex` then applies the new models."
            )
            self._leader.catch_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Send the alerts that this index's documents have set off, and disconnect.

        >>> index = Index(namespace="closed")  # or use `with`, which calls this
        >>> index.close()
        """
        self._courier.finish()
        self.store.close()

    def __len__(self) -> int:
        return len(self.store.documents)

    def add(self, documents: Iterable[Input] | Input) -> Report:
        """Enrich and store input documents, plain texts, or a data frame's rows.

        They can be found on return. A bad one costs no other: it is logged, and listed in the
        report's `errors`.

        Args:
            documents: One or many. Batches are much faster than single documents.

        >>> with Index(namespace="added") as index:
        ...     print(index.add(["Hail fell on Lyon.", {"id": "fog", "text": "Fog in Oslo."}]))
        2 read, 2 indexed, 0 unchanged, 0 rejected
        """
        from streamgeo.pipeline.batches import ingest

        batches = self._after_retention(_read(documents))
        return self._total(ingest(self._pipeline, batches, 1, self._lead), _log_errors)

    def ingest(
        self,
        batches: Iterable["Records"],
        *,
        processes: int = 1,
        endless: bool = False,
        on_batch: Callable[[Report], None] = _log_errors,
    ) -> Report:
        """Like `add`, for the batches that `streamgeo.sources.read` gives.

        On return every document has its story, whichever process leads.

        Args:
            batches: Lists of documents, and of records that could not be read.
            processes: How many enrich at once. Use 1 for feeds and live sources.
            endless: Keep up the models and retention in a thread, even while nothing arrives.
            on_batch: Called with the report of each batch. By default rejections are logged.

        >>> from streamgeo.sources import read_bytes
        >>> with Index(namespace="ingested") as index:
        ...     index.ingest(read_bytes(b"id,text\\nhail,Hail in Lyon", "text/csv")).indexed
        1
        """
        from streamgeo.pipeline.batches import ingest

        batches = self._after_retention(batches)
        if self.settings.kafka:
            from streamgeo.stream.producer import announcing_deletes

            batches = announcing_deletes(batches, self.settings)
        if not endless:
            reports = ingest(self._pipeline, batches, processes, self._lead)
            total = self._total(reports, on_batch, cores=processes)
            self._await_stories()
            return total
        stop = Event()
        self._courier.start()
        (leading := Thread(target=self._leader.run, args=(stop,), daemon=True)).start()
        try:
            return self._total(ingest(self._pipeline, batches, 1, self._courier.start), on_batch)
        finally:
            stop.set()
            leading.join()

    def settle(self) -> None:
        """Do the work that small `add`s leave for later, such as learning the models that are due.

        It does nothing while another process leads, since that one does it.

        >>> with Index(namespace="settled") as index:
        ...     for number in range(3):
        ...         _ = index.add({"id": number, "text": "Hail fell on Lyon overnight."})
        ...     index.settle()
        """
        with self._leading:
            try:
                self._leader.step(final=True)
            finally:
                self._leader.close()

    def enrich(self, documents: Iterable[Input] | Input) -> list[Document]:
        """Enrich `documents` with the store's models, and store nothing. A bad one raises.

        >>> with Index(namespace="enriched") as index:
        ...     index.enrich("Hail fell on Lyon overnight.")[0].focus["country"], len(index)
        ('FR', 0)
        """
        from streamgeo.pipeline.batches import arriving, process

        enriched = []
        for records in arriving(_read(documents)):
            items, report = process(self._enricher, records)
            if report.errors:
                raise InputError(str(report.errors[0]))
            enriched += [item.document for item in items]
        return enriched

    def get(self, id: str) -> Document:
        """The stored document with this `id`, with its vectors under the current models.

        >>> with Index(namespace="fetched") as index:
        ...     _ = index.add({"id": "hail", "text": "Hail fell on Lyon overnight."})
        ...     index.get("hail").places[0].name
        'Lyon'
        """
        if not (found := self._load([str(id)])):
            raise NotFoundError(f"Document {id!r} not found. `streamgeo search` lists ids.")
        return found[0]

    def delete(self, id: str) -> None:
        """Delete the document with this `id`. With Kafka, a worker then publishes its tombstone.

        >>> with Index(namespace="deleted") as index:
        ...     _ = index.add({"id": "hail", "text": "Hail fell on Lyon overnight."})
        ...     index.delete("hail")
        ...     len(index)
        0
        """
        stored, [head] = self.get(id), self.store.documents.heads([str(id)])
        tombstone = Document(stored.id, deleted=True)
        # After the stored version, even if that came from a machine whose clock is ahead.
        tombstone.arrive(max(now_millis(), int(head.received) + 1 if head else 0))
        if self.settings.kafka:
            from streamgeo.stream.producer import RawProducer

            with RawProducer(self.settings) as producer:
                producer.send([tombstone])
        self.store.documents.commit([Change("delete", tombstone, tombstone.digest())])

    def correct(
        self, id: str, name: str, to: str | None, *, occurrence: int | None = None
    ) -> Document:
        """Move or remove a pin in one document, for good. Returns the corrected document.

        Args:
            id: A stored document.
            name: The name, as the document writes it.
            to: The right place, as a name or an id. None says that the name is no place.
            occurrence: Only this time that the name comes, from 1. Default: each time.

        >>> with Index(namespace="corrected") as index:
        ...     _ = index.add([{"id": "port", "text": "Tripoli's port has reopened."}])
        ...     index.correct("port", "Tripoli", "Tripoli, Lebanon").focus["country"]
        'LB'
        """
        place = None if to is None else text("to", to)
        self._pipeline.corrector().correct(str(id), _name(name), place, _occurrence(occurrence))
        return self._announced(id)

    def undo_correction(
        self, id: str, name: str | None = None, *, occurrence: int | None = None
    ) -> Document:
        """Take back a correction. Returns the document as it then is.

        Args:
            id: A stored document.
            name: As given to `correct`. Without one, all the document's corrections go.
            occurrence: As given to `correct`.

        >>> with Index(namespace="undone") as index:
        ...     _ = index.add([{"id": "hail", "text": "Hail fell on Lyon overnight."}])
        ...     index.correct("hail", "Lyon", None).places
        ...     index.undo_correction("hail").places[0].name
        []
        'Lyon'
        """
        name = None if name is None else _name(name)
        self._pipeline.corrector().undo(str(id), name, _occurrence(occurrence))
        return self._announced(id)

    def export(self, *, deleted: bool = False) -> Iterator[Document]:
        """Every document, oldest first, and with `deleted` the tombstones. `add` takes both.

        >>> with Index(namespace="exported") as index:
        ...     _ = index.add({"id": "hail", "text": "Hail fell on Lyon overnight."})
        ...     [document.id for document in index.export()]
        ['hail']
        """
        for ids in self._chunks():
            yield from self._load(ids)
        for ids in self._chunks(deleted=True) if deleted else ():
            yield from self.store.documents.tombstones(ids)

    def backup(self, file: Path | str) -> Backup:
        """Write the whole store to a file, as it is at one moment. Writers wait meanwhile.

        Args:
            file: Where to write. It is replaced only once the backup is whole.

        >>> file = getfixture("tmp_path") / "news.backup"
        >>> with Index(namespace="backed-up") as index:
        ...     _ = index.add([{"id": "hail", "text": "Hail fell on Lyon overnight."}])
        ...     index.backup(file).documents
        1
        """
        return copying.back_up(self.store, Path(file).expanduser())

    def restore(self, file: Path | str) -> Backup:
        """Fill this store, which must have no documents, from a backup: wholly or not at all.

        Args:
            file: What `backup` wrote, on any kind of server and in any namespace.

        >>> file = getfixture("tmp_path") / "news.backup"
        >>> with Index(namespace="original") as index, Index(namespace="copy") as copy:
        ...     _ = index.add([{"id": "hail", "text": "Hail fell on Lyon overnight."}])
        ...     _ = index.backup(file), copy.restore(file)
        ...     copy.get("hail").text
        'Hail fell on Lyon overnight.'
        """
        return copying.restore(self.store, Path(file).expanduser())

    def reindex(
        self, *, force: bool = False, on_batch: Callable[[Report], None] = _log_errors
    ) -> Report:
        """Enrich every stored document again, as after a change of gazetteer or model.

        This index's `gazetteer` and `places_file` become the ones that every writer must have.

        Args:
            force: Go on even if the store was written with one of those and this index has none.
            on_batch: Called with the report of each batch.

        >>> with Index(namespace="reindexed") as index:
        ...     _ = index.add([{"id": "hail", "text": "Hail fell on Lyon overnight."}])
        ...     index.reindex().indexed
        1
        """
        from streamgeo.pipeline.agreement import Agreement

        Agreement(self.store, self.settings).change(force=force)

        def redo(ids: list[str]) -> Report:
            # Hashes first: if an edit lands in between, the commit sees a stale one and declines.
            heads = self.store.documents.heads(ids)
            stored = zip(self.store.documents.json(ids), heads, strict=True)
            items = [Item(Document.from_json(j), head.digest) for j, head in stored if j and head]
            self._pipeline.run(items, redo=True)
            self._lead()
            return Report.of(items)

        return self._total(map(redo, self._chunks()), on_batch)

    def stats(self) -> Stats:
        """What the store holds, and how old its models are.

        >>> with Index(namespace="counted") as index:
        ...     _ = index.add({"id": "hail", "text": "Hail fell on Lyon overnight."})
        ...     index.stats().documents
        1
        """
        from streamgeo.store.grid import Grid

        now, ends = now_millis(), self.store.documents.time_range()
        return Stats(
            documents=len(self),
            grid_total=Grid(self.store, self.settings).total(),
            oldest=from_millis(ends[0]) if ends else None,
            newest=from_millis(ends[1]) if ends else None,
            commits=self.store.log.end()[1],
            models={
                kind: ModelStats(version, from_millis(time), (now - time) / 1000)
                for kind, (version, time) in sorted(self.store.models.published().items())
            },
            server_bytes=self.store.memory(),
        )

    @cached_property
    def _pipeline(self) -> "Pipeline":
        from streamgeo.pipeline.pipeline import Pipeline

        return Pipeline(self.settings, self.store, writer=True)

    @cached_property
    def _enricher(self) -> "Pipeline":
        from streamgeo.pipeline.pipeline import Pipeline
        from streamgeo.pipeline.stages import ENRICH_STAGES

        return Pipeline(self.settings, self.store, ENRICH_STAGES)

    @cached_property
    def _leader(self) -> Leader:
        return Leader(self.store, self.settings)

    def _after_retention(self, batches: Iterable["Records"]) -> Iterator["Records"]:
        """Apply retention before the first batch too: a full server would refuse that batch."""
        days, count = self.settings.keep_days, self.settings.keep_documents
        if removed := self.store.documents.expire(days=days, count=count):
            self._lead(final=removed >= _BULK)
        yield from batches

    def _lead(self, *, final: bool = False) -> None:
        """Do the leader's work that is due, unless another thread or process is doing it."""
        if self._leading.acquire(blocking=False):
            try:
                self._leader.step(final)
                self._courier.start()
            finally:
                self._leading.release()

    @seldom_collecting()
    def _total(
        self, reports: Iterable[Report], on_batch: Callable[[Report], None], cores: int = 1
    ) -> Report:
        total = Report()
        try:
            for report in reports:
                on_batch(report)
                total.include(report)
            with self._leading:
                self._leader.step(total.read >= _BULK, Pace.AT_ONCE if cores > 1 else Pace.IN_TURN)
            self._courier.start()
        finally:
            with self._leading:
                self._leader.close()  # an idle Index must not keep the lease from the workers
        return total

    def _await_stories(self) -> None:
        """Wait for another leader to group what is stored, or take over if it ends first."""
        end = self.store.log.end()[0]
        while self.catalog.members.position() < end:
            sleep(_WAIT_SECONDS)
            self._total((), _log_errors)

    def _announced(self, id: str) -> Document:
        """A stored document. With Kafka, it is sent in again, which makes a worker publish it."""
        document = self.get(id)
        if self.settings.kafka:
            from streamgeo.stream.producer import RawProducer

            with RawProducer(self.settings) as producer:
                producer.send([document])
        return document

    def _chunks(self, *, deleted: bool = False) -> Iterator[list[str]]:
        return self.store.documents.id_chunks(_CHUNK, deleted=deleted)

    def _load(self, ids: Sequence[str]) -> list[Document]:
        json, rows = self.store.documents.json_and_rows(ids)
        documents, models = [Document.from_json(data) for data in json], self.store.models.current()
        if documents:
            if stale := (~rows.annotated_by(models.by_kind())).nonzero()[0].tolist():
                vectors = models.project(rows.features.take(stale))
                models.annotate([documents[i] for i in stale], vectors)
            stories = self.catalog.members.stories(rows.numbers).tolist()
            for document, story in zip(documents, stories, strict=True):
                document.story = str(story) if story else None
        return documents


def _name(name: str) -> str:
    if not (name := text("name", name)):
        raise InputError("Give the name to correct, as the document writes it.")
    return name


def _occurrence(number: int | None) -> int | None:
    return None if number is None else whole("occurrence", number, 1, MAX_DOCUMENT_BYTES)


def _read(documents: Iterable[Input] | Input) -> Iterable["Records"]:
    from streamgeo.sources import read_records

    return read_records(
        [documents] if isinstance(documents, Mapping | str | Document) else documents
    )
