"""Group documents into batches, promptly for sources that make one wait."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from streamgeo.document import Document, Rejected, dumps
from streamgeo.sources.memory import Checkpoint, FeedMemory

Item = Document | Rejected | Checkpoint
# A source that may wait. It should end soon after the event is set.
LiveSource = Callable[[threading.Event], Iterable[Item]]

# Articles fill a batch by their characters first. Queries wait for a commit, so twice as many
# documents would nearly double their p99, and gain a thirtieth in speed.
BATCH_DOCUMENTS = 512
BATCH_CHARS = 1 << 20
_LINGER = 0.02  # seconds that a live batch waits for more after its first document


@dataclass(slots=True)
class Batch:
    items: list[Document | Rejected] = field(default_factory=list)
    checkpoints: dict[str, bytes] = field(default_factory=dict)
    chars: int = 0
    full: bool = False

    def add(self, item: Item) -> None:
        if isinstance(item, Document):
            self.chars += len(item.text)
            if item.meta or item.title or item.url or item.source or item.extra:
                self.chars += len(dumps((item.meta, item.title, item.url, item.source, item.extra)))
        elif isinstance(item, Checkpoint):
            self.checkpoints[item.key] = item.value
            return
        self.items.append(item)
        self.full = len(self.items) >= BATCH_DOCUMENTS or self.chars >= BATCH_CHARS


def in_batches(items: Iterable[Item]) -> Iterator[Batch]:
    """Full batches, for items that are all at hand."""
    batch = Batch()
    for item in items:
        batch.add(item)
        if batch.full:
            yield batch
            batch = Batch()
    yield batch


def in_live_batches(sources: Sequence[LiveSource]) -> Iterator[Batch]:
    """Read each source in a thread of its own, and give what they have as soon as they have it."""
    mailbox = _Mailbox(len(sources))
    for source in sources:
        # A daemon, as nothing can interrupt a read from a silent pipe.
        threading.Thread(target=mailbox.fill, args=(source,), daemon=True).start()
    try:
        while batch := mailbox.take():
            yield batch
    finally:
        mailbox.close()


def delivered(
    batches: Iterable[Batch], memory: FeedMemory | None
) -> Iterator[list[Document | Rejected]]:
    """Give each batch, and remember its checkpoints once the caller comes back for more."""
    for batch in batches:
        if batch.items:
            yield batch.items
        if memory is not None:
            for key, value in batch.checkpoints.items():
                memory.set(key, value)


class _Mailbox:
    """Holds one batch. Sources wait while it is full, which bounds their memory."""

    def __init__(self, sources: int) -> None:
        self._running = sources
        self._batch = Batch()
        self._error: Exception | None = None
        self._stop = threading.Event()
        self._changed = threading.Condition()

    def fill(self, source: LiveSource) -> None:
        try:
            for item in source(self._stop):
                with self._changed:
                    while self._batch.full and not self._stop.is_set():
                        self._changed.wait()
                    if self._stop.is_set():
                        return
                    first = not self._batch.items
                    self._batch.add(item)
                    if first or self._batch.full:
                        self._changed.notify_all()
        except Exception as error:  # raised again in the caller's thread
            self._error = error
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def take(self) -> Batch | None:
        """The next batch, or None after the last."""
        with self._changed:
            self._changed.wait_for(lambda: self._has_mail() or self._ended())
            self._changed.wait_for(lambda: self._batch.full or self._ended(), _LINGER)
            if self._has_mail():
                batch, self._batch = self._batch, Batch()
                self._changed.notify_all()
                return batch
        if self._error:
            raise self._error
        return None

    def close(self) -> None:
        with self._changed:
            self._stop.set()
            self._changed.notify_all()

    def _has_mail(self) -> bool:
        return bool(self._batch.items or self._batch.checkpoints)

    def _ended(self) -> bool:
        return not self._running or self._error is not None
