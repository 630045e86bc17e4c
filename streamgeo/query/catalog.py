"""A process's always current picture of the index."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamgeo.query.filters import Filters
from streamgeo.query.results import Taken
from streamgeo.query.selection import Selection, width
from streamgeo.query.tally import tallies
from streamgeo.query.view import View
from streamgeo.settings import Settings
from streamgeo.store.cache import Recent
from streamgeo.store.segments import Reader
from streamgeo.store.store import Store
from streamgeo.store.stories.members import Members
from streamgeo.topics.features import Features
from streamgeo.topics.models import Models

T = TypeVar("T")

_RECENT_BYTES = 32 << 20  # of the documents that were listed last: about ten thousand


class Catalog:
    """Fetches only what queries need, and keeps it. Safe to share between threads."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._reader, self.members = Reader(store), Members(store)
        self._tallies = tallies()
        self._recent = Recent(min(store.budget.size // 16, _RECENT_BYTES))

    def read(self, query: Callable[[View], T]) -> T:
        """Run `query` on everything committed so far. It may be started more than once."""
        return self._reader.read(
            lambda snapshot: query(
                View(
                    self._store, self._settings, snapshot, self._tallies, self.members, self._recent
                )
            )
        )

    def select(self, filters: Filters | None, query: Callable[[Selection], T]) -> T:
        """Like `read`, on the documents that match."""
        return self.read(lambda view: query(Selection(view, filters or Filters())))

    def models(self) -> Models:
        return self._store.models.current()

    def resolve(self, name: str) -> Taken:
        """The place that a search for `name` would take."""
        return self.read(lambda view: view.resolve(name))

    def count(self, filters: Filters | None = None) -> int:
        return self.select(filters, Selection.total)

    def frequencies(self, terms: ArrayLike) -> NDArray[np.int32]:
        """How many documents have each term. Stop words are not counted."""
        return self.read(lambda view: view.statistics.counts("terms", np.asarray(terms, np.uint32)))

    def sample(
        self, filters: Filters | None = None, limit: int = 2000
    ) -> tuple[list[str], Features]:
        """The ids and features of up to `limit` matches, spread evenly over all of them."""

        def spread(selection: Selection) -> list[str]:
            addresses = selection.addresses()
            count = min(limit, len(addresses))
            return selection.view.ids(addresses[np.arange(count) * len(addresses) // max(count, 1)])

        rows = self._store.documents.rows(self.select(filters, spread))
        return rows.ids, rows.features

    def vectors(self, kind: str, filters: Filters | None = None) -> NDArray[np.float32]:
        """The vector of every match, under the current model of this kind."""

        def collect(selection: Selection) -> NDArray[np.float32]:
            model = selection.view.model(kind)
            columns = width(selection.view, kind) * (2 if kind == "context" else 1)
            return selection.values(lambda segment: segment.vectors(kind, model)).reshape(
                -1, columns
            )

        return self.select(filters, collect).astype(np.float32, copy=False)
