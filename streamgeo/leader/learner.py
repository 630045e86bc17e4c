"""Learning the next model of each kind, and publishing it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic, time
from typing import Any

from streamgeo.errors import NotReadyError
from streamgeo.store.backlog import SAMPLE, Attempt, Backlog
from streamgeo.store.grid import Grid
from streamgeo.store.lease import Lease
from streamgeo.store.rows import Rows
from streamgeo.store.segments import Segments
from streamgeo.store.store import Store
from streamgeo.text.ragged import Ragged
from streamgeo.text.terms import TERM
from streamgeo.topics.contextual import ContextualTopics
from streamgeo.topics.lda import Lda
from streamgeo.topics.lda_learning import learn_lda

_SAMPLE_TERMS = 1_000_000  # about 4,000 articles, or all of a sample of tweets
_CHUNK = 500


class Learner:
    """Keeps nothing between calls: the published model is the state that learning resumes from."""

    def __init__(self, store: Store, grid: Grid, segments: Segments, backlog: Backlog) -> None:
        self._store, self._grid, self._segments, self._backlog = store, grid, segments, backlog

    def renew(self, kind: str, fence: Lease) -> None:
        """Learn and publish "lda" or "context". C must have been folded just before."""
        started, commits, documents = (
            monotonic(),
            self._store.log.end()[1],
            len(self._store.documents),
        )

        def record(transaction: Any) -> None:
            attempt = Attempt(time(), commits, documents, monotonic() - started)
            self._backlog.record(transaction, kind, attempt)

        try:
            model = self._next_lda() if kind == "lda" else self._next_context()
        except NotReadyError:
            with fence.transaction() as transaction:
                record(transaction)
            raise
        with self.publishing(kind, model, fence) as transaction:
            record(transaction)
            if kind == "lda":
                self._backlog.clear(transaction)

    @contextmanager
    def publishing(self, kind: str, model: Any, fence: Lease) -> Iterator[Any]:
        """Project the stored documents, and only then publish, with whatever the block adds."""
        self._segments.prepare(kind, model, fence)
        with fence.transaction() as transaction:
            self._store.models.publish(transaction, kind, model.version, model.to_arrays())
            yield transaction
        self._segments.seal(fence, self._store.models.current())  # drops the old vectors

    def _next_lda(self) -> Lda:
        k, previous = self._grid.recipe().lda_topics, self._store.models.current().lda
        documents, ids = self._store.documents, self._backlog.sample()
        chunks: Iterable[Rows] = (
            documents.rows(ids[i : i + _CHUNK]) for i in range(0, len(ids), _CHUNK)
        )
        if previous is None or previous.k != k:
            chunks = documents.scan(_CHUNK)
        return learn_lda(_first_terms(chunks), k, previous)

    def _next_context(self) -> ContextualTopics:
        from streamgeo.topics.contextual_learning import learn_contextual  # imports SciPy

        previous = self._store.models.current().context
        return learn_contextual(self._grid.rows.read, self._grid.recipe(), previous)


def _first_terms(chunks: Iterable[Rows]) -> Ragged:
    parts = [Ragged.from_bytes([], TERM)]
    for rows in chunks:
        parts.append(rows.features.terms)
        if sum(map(len, parts)) >= SAMPLE or sum(len(p.values) for p in parts) >= _SAMPLE_TERMS:
            break
    return Ragged.concatenate(parts)
