"""Learning the next model of each kind, and publishing it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from enum import Enum, auto
from functools import partial
from time import monotonic, time

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.blas import single_threaded
from streamgeo.errors import NotReadyError
from streamgeo.store.backlog import SAMPLE, Attempt, Backlog
from streamgeo.store.grid import Grid
from streamgeo.store.lease import Lease
from streamgeo.store.rows import Rows
from streamgeo.store.segments import Segments
from streamgeo.store.segments.sample import at_random
from streamgeo.store.store import Store
from streamgeo.store.stories.members import Members
from streamgeo.store.transaction import Transaction
from streamgeo.topics.contextual.counts import Counts
from streamgeo.topics.contextual.model import ContextualTopics
from streamgeo.topics.contextual.stories import Sample
from streamgeo.topics.features import Features
from streamgeo.topics.lda.learning import learn_lda
from streamgeo.topics.lda.model import Lda
from streamgeo.topics.models import Published
from streamgeo.topics.pauses import pause, pausing

logger = logging.getLogger(__name__)

_SAMPLE_TERMS = 1_000_000  # about 4,000 articles, or all of a sample of tweets
_CHUNK = 500


class Pace(Enum):
    """How much of the machine learning takes."""

    GENTLE = auto()  # a part of one core, beside a stream that must not be delayed
    IN_TURN = auto()
    # A thread for each model. Each keeps memory of its own, which in a worker added 100 MB over
    # time, so this is for a command that is about to end.
    AT_ONCE = auto()


class Learner:
    """Keeps nothing between calls: the published model is the state that learning resumes from."""

    def __init__(self, store: Store, grid: Grid, segments: Segments, backlog: Backlog) -> None:
        self._store, self._grid, self._segments, self._backlog = store, grid, segments, backlog

    def renew(self, kinds: Sequence[str], fence: Lease, pace: Pace) -> list[NotReadyError]:
        """Learn and publish each of "lda" and "context" that is in `kinds`, or say why not.

        C must have been folded just before.
        """
        commits, documents = self._store.log.end()[1], len(self._store.documents)
        errors = []
        with single_threaded(), ThreadPoolExecutor() as pool:
            learn = partial(self._learn, pace=pace)
            learned = pool.map(learn, kinds) if pace is Pace.AT_ONCE else map(learn, kinds)
            for kind, (model, seconds) in zip(kinds, learned, strict=True):
                started = monotonic() - seconds
                if isinstance(model, NotReadyError):
                    errors.append(model)
                    writing = fence.transaction()
                else:
                    writing = self.publishing(kind, model, fence)
                with writing as transaction:
                    attempt = Attempt(time(), commits, documents, monotonic() - started)
                    self._backlog.record(transaction, kind, attempt)
                    if isinstance(model, Lda):
                        self._backlog.clear(transaction)
        return errors

    @contextmanager
    def publishing(self, kind: str, model: Published, fence: Lease) -> Iterator[Transaction]:
        """Project the stored documents, and only then publish, with whatever the block adds."""
        arrays = model.to_arrays()  # which rounds, so project by the model as others will load it
        self._segments.prepare(kind, model.from_arrays(model.version, arrays), fence)
        with fence.transaction() as transaction:
            self._store.models.publish(transaction, kind, model.version, arrays)
            yield transaction
        self._segments.seal(fence, self._store.models.current())  # drops the old vectors

    def _learn(self, kind: str, pace: Pace) -> tuple[Lda | ContextualTopics | NotReadyError, float]:
        """The next model, or why there is none; and the seconds that it took."""
        logger.info("Learning a new %s model", kind)
        started = monotonic()
        try:
            with pausing() if pace is Pace.GENTLE else nullcontext():
                model = self._next_lda() if kind == "lda" else self._next_context()
        except NotReadyError as error:
            return error, monotonic() - started
        return model, monotonic() - started

    def _next_lda(self) -> Lda:
        k, previous = self._grid.options().lda_topics, self._store.models.current().lda
        documents, ids = self._store.documents, self._backlog.sample()
        chunks: Iterable[Rows] = (
            documents.rows(ids[i : i + _CHUNK]) for i in range(0, len(ids), _CHUNK)
        )
        if previous is None or previous.k != k:
            chunks = at_random(self._store, SAMPLE, _CHUNK)
        return learn_lda(_sampled(chunks)[1].terms, k, previous)

    def _next_context(self) -> ContextualTopics:
        from streamgeo.topics.contextual.learning import learn_contextual  # imports SciPy

        previous = self._store.models.current().context
        return learn_contextual(self._counts, self._grid.options(), previous, self._sample)

    def _counts(self) -> Iterator[Counts]:
        for part in self._grid.rows.read():
            pause()
            yield part

    def _sample(self) -> Sample:
        """Documents at random, with their stories. One that has none yet is a story by itself."""
        numbers, features = _sampled(at_random(self._store, SAMPLE, _CHUNK))
        stories = Members(self._store).stories(numbers)
        return Sample(features, np.where(stories > 0, stories, numbers))


def _sampled(chunks: Iterable[Rows]) -> tuple[NDArray[np.int64], Features]:
    """The numbers and features of as many chunks as make a sample.

    They are sorted by number, so that no model depends on the order in which a server scans.
    """
    parts, documents, terms = [Rows.unpack([])], 0, 0
    for rows in chunks:
        pause()
        parts.append(rows)
        documents, terms = documents + len(rows), terms + len(rows.features.terms.values)
        if documents >= SAMPLE or terms >= _SAMPLE_TERMS:
            break
    numbers = np.concatenate([rows.numbers for rows in parts])
    order = numbers.argsort()
    return numbers[order], Features.concatenate([rows.features for rows in parts]).take(order)
