"""Taking batches from a reader through a pipeline, in this process or in several."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from multiprocessing import get_context, parent_process
from threading import Thread

from streamgeo.document import Document, Rejected
from streamgeo.errors import StreamgeoError
from streamgeo.pipeline.item import Item
from streamgeo.pipeline.pipeline import Pipeline
from streamgeo.pipeline.report import Report

Records = Sequence[Document | Rejected]

_forked_pipeline: Pipeline


def arriving(batches: Iterable[Records]) -> Iterator[Records]:
    """Stamp documents as they are read, so that their order holds wherever they are processed."""
    for records in batches:
        for record in records:
            if isinstance(record, Document):
                record.arrive()
        yield records


def process(pipeline: Pipeline, records: Records) -> tuple[list[Item], Report]:
    """Run one batch, and return the items that got through."""
    items = [Item.of(record) for record in records if isinstance(record, Document)]
    pipeline.run(items)
    report = Report.of(items, [record for record in records if isinstance(record, Rejected)])
    return [item for item in items if item.error is None], report


def ingest(
    pipeline: Pipeline,
    batches: Iterable[Records],
    processes: int,
    upkeep: Callable[[], None],
) -> Iterator[Report]:
    """Commit batches, calling `upkeep` between them, and yield the report of each.

    With one process, a batch is stored before the next is read. With more, batches commit in any
    order, which the documents' versions make harmless.
    """
    stamped = arriving(batches)
    # The first batch loads the kernels for the other processes, and short input needs no others.
    for records in islice(stamped, 1 if processes > 1 else None):
        yield process(pipeline, records)[1]
        if processes == 1:
            upkeep()
    if processes > 1:
        try:
            yield from _in_parallel(pipeline, stamped, processes, upkeep)
        except BrokenProcessPool:
            raise StreamgeoError(
                "An ingest process was killed, perhaps for lack of memory. Run the command again, "
                "with fewer --processes: it skips what is stored."
            ) from None


def _in_parallel(
    pipeline: Pipeline, batches: Iterator[Records], processes: int, upkeep: Callable[[], None]
) -> Iterator[Report]:
    # Forked processes share the gazetteer and the compiled kernels, and start at once.
    pool = ProcessPoolExecutor(processes, get_context("fork"), _adopt, (pipeline,))
    running: deque[Future[Report]] = deque()
    try:
        for records in batches:
            running.append(pool.submit(_process_forked, records))
            # Enough batches wait to keep the others busy while this process does the upkeep.
            while running and (running[0].done() or len(running) > 8 * processes):
                yield running.popleft().result()
            upkeep()
        while running:
            yield running.popleft().result()
            upkeep()
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(pipeline: Pipeline) -> None:
    global _forked_pipeline
    _forked_pipeline = pipeline
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _process_forked(records: Records) -> Report:
    return process(_forked_pipeline, records)[1]
