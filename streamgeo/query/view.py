"""The index as one query sees it.

A document's *address* is its segment's position in the snapshot times MAX_ROWS, plus its row.
Addresses are in the order of arrival, and mean nothing outside their view.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Array, Integers, Records
from streamgeo.document import title_and_text
from streamgeo.errors import NotReadyError
from streamgeo.query.condition import taken
from streamgeo.query.filters import Filters
from streamgeo.query.grouping import Grouping, grouping_of, members_of
from streamgeo.query.results import Taken
from streamgeo.query.statistics import Statistics
from streamgeo.query.tally import Tallies
from streamgeo.settings import Settings
from streamgeo.store.cache import Recent
from streamgeo.store.segments import Segment, Snapshot
from streamgeo.store.segments.columns import MAX_ROWS
from streamgeo.store.store import Store
from streamgeo.store.stories.members import Members, Progress
from streamgeo.topics.features import Model, name_key
from streamgeo.topics.lda.learning import MIN_DOCUMENTS
from streamgeo.topics.models import Models

if TYPE_CHECKING:
    from streamgeo.places.gazetteer import Gazetteer, Place

T = TypeVar("T")
Addresses = NDArray[np.int64]

_NAMESAKES = 40
_NOT_LEARNED = {
    "lda": f"There is no LDA model yet. Ingest {MIN_DOCUMENTS} documents or more, with learning "
    "not frozen.",
    "context": "There are no contextual topics yet. Ingest more documents that name towns or "
    "have coordinates, then run `streamgeo refactorize`.",
}


def learned(models: Models, kind: str) -> Model:
    if (model := models.by_kind().get(kind)) is None:
        raise NotReadyError(_NOT_LEARNED[kind])
    return model


@lru_cache(maxsize=1024)
def _find(gazetteer: "Gazetteer", name: str) -> "Place":
    return gazetteer.find(name)


@lru_cache(maxsize=1024)
def _namesakes(gazetteer: "Gazetteer", name: str) -> list["Place"]:
    """The place that a name most likely means, and others so called that do not hold it."""
    place = _find(gazetteer, name)
    skipped = {place.place_id, *[area["place_id"] for area in place.ancestors]}
    similar = gazetteer.find_all(name, _NAMESAKES)
    return [place, *[p for p in similar if p.name == place.name and p.place_id not in skipped]]


class View:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        snapshot: Snapshot,
        tallies: Tallies,
        members: Members,
        recent: Recent | None = None,
    ) -> None:
        self.store, self.snapshot, self.models = store, snapshot, snapshot.models
        self.statistics = self._whole = Statistics.of(snapshot, tallies)
        self._settings, self._members = settings, members
        self._recent, self._era = recent or Recent(0), store.era
        self._groupings: dict[Segment, Grouping] = {}

    @property
    def gazetteer(self) -> "Gazetteer":
        from streamgeo.places.gazetteer import load_gazetteer

        return load_gazetteer(self._settings)

    def model(self, kind: str) -> Model:
        return learned(self.models, kind)

    def during(self, filters: Filters) -> "View":
        """The view for a query with these filters. With a period, its statistics are a sample's."""
        if not (filters.since or filters.until):
            return self
        (view := copy(self)).statistics = self._whole.around(*filters.period)
        return view

    def find(self, name: str) -> Taken:
        """The place that a name most likely means."""
        return taken(name, _find(self.gazetteer, name))

    def place(self, place_id: str) -> "Place":
        return _find(self.gazetteer, place_id)

    def resolve(self, name: str) -> Taken:
        """Like `find`, but a bare name whose place has no documents goes to a namesake that has.

        A namesake that merely has more documents is pointed out.
        """
        place = _find(self.gazetteer, name)
        bare = "," not in name and name != place.place_id
        namesakes = _namesakes(self.gazetteer, name) if bare else []
        if len(namesakes) < 2:
            return taken(name, place)
        keys = np.array([name_key(other.place_id) for other in namesakes], np.uint64)
        documents = self.statistics.documents_with(keys)
        if self.statistics.is_sample and not documents[0]:
            documents = self._whole.documents_with(keys)  # a period must not change what it means
        if (other := namesakes[documents.argmax()]) == place:
            return taken(name, place)
        if documents[0]:
            return taken(name, place, f"More documents name {other.label} (id {other.place_id}).")
        return taken(name, other, f"No document names {place.label} (id {place.place_id}).")

    @cached_property
    def grouped(self) -> Progress:
        """How far the stories have come. The newest documents may have none yet."""
        return self._members.progress(self.snapshot.stories_stamp)

    def story_id(self, id_: str) -> int:
        """The story that an id leads to now."""
        return int(self.grouped.merges.follow(np.array([int(id_)]))[0])

    def story_members(self, segment: Segment) -> Records:
        """Each row's MEMBER, which says whether it is a copy."""
        return members_of(segment, self._members, self.grouped)

    def grouping(self, segment: Segment) -> Grouping:
        if (found := self._groupings.get(segment)) is None:
            found = self._groupings[segment] = grouping_of(segment, self._members, self.grouped)
        return found

    def stories(self, segment: Segment) -> NDArray[np.int64]:
        """Each row's story, or 0."""
        return self.grouping(segment).of()

    def stories_at(self, addresses: Addresses) -> NDArray[np.int64]:
        """The stories of a few documents, with whole columns only for a process that comes back."""
        joined, unread = np.zeros((2, len(addresses)), np.int64)
        for segment, rows, chosen in self._by_segment(addresses):
            if segment.revisited("stories"):
                joined[chosen] = self.story_members(segment)["story"][rows]
            else:
                unread[chosen] = segment.column("number")[rows]
        if (wanted := (unread > 0) & (unread <= self.grouped.number)).any():
            joined[wanted] = self._members.read(unread[wanted])["story"]
        return self.grouped.merges.follow(joined)

    def address(self, number: int) -> int | None:
        """Where a stored document is, unless it came after the snapshot or has been purged."""
        for position, segment in enumerate(self.snapshot.segments):
            if number <= segment.last:
                row = int(segment.column("number").searchsorted(number))
                return (
                    position * MAX_ROWS + row if segment.column("number")[row] == number else None
                )
        return None

    def ids(self, addresses: Addresses) -> list[str]:
        ids = np.empty(len(addresses), object)
        for segment, rows, chosen in self._by_segment(addresses):
            ids[chosen] = segment.ids(rows)
        return list(ids)

    def texts(self, segment: Segment, rows: Integers) -> list[tuple[str, str]]:
        """The title and text of some rows. Both are empty for one deleted a moment ago."""
        stored = self.store.documents.json(segment.ids(rows))
        return [title_and_text(data) if data else ("", "") for data in stored]

    def gather(self, column: Callable[[Segment], Array], addresses: Addresses) -> Array:
        """What a column of each segment has for these documents."""
        found = None
        for segment, rows, chosen in self._by_segment(addresses):
            values = column(segment)[rows]
            if found is None:
                found = np.empty((len(addresses), *values.shape[1:]), values.dtype)
            found[chosen] = values
        return np.zeros(0, np.int64) if found is None else found

    def numbers(self, addresses: Addresses) -> NDArray[np.int64]:
        return self.gather(lambda segment: segment.column("number"), addresses)

    def vectors(self, kind: str, addresses: Addresses) -> NDArray[np.float32]:
        model = self.model(kind)
        return self.gather(lambda segment: segment.vectors(kind, model), addresses)

    def recall(
        self,
        name: str,
        addresses: Addresses,
        fetch: Callable[[list[str]], list[T | None]],
        size: Callable[[T], int],
    ) -> list[T | None]:
        """What `fetch` gives for the ids of these documents, unless it has lately given that.

        It cannot be out of date, since an edit gives a document a new number.
        """
        keys = [(name, self._era, number) for number in self.numbers(addresses).tolist()]
        found = self._recent.get(keys)
        if missing := [i for i, value in enumerate(found) if value is None]:
            for i, value in zip(missing, fetch(self.ids(addresses[missing])), strict=True):
                if value is not None:
                    found[i] = value
                    self._recent.put(keys[i], value, size(value))
        return found

    def remembered(self, name: str, addresses: Addresses) -> list[dict[int, Any]]:
        """For each address, a cache that lasts as long as its segment and the gazetteer do."""
        segments, gazetteer = self.snapshot.segments, self.gazetteer
        return [
            segments[i].derived(name, gazetteer, dict) for i in (addresses // MAX_ROWS).tolist()
        ]

    def _by_segment(
        self, addresses: Addresses
    ) -> Iterator[tuple[Segment, NDArray[np.int64], NDArray[np.intp]]]:
        """Each segment with addresses: their rows, and their positions among `addresses`."""
        segments, order = self.snapshot.segments, np.argsort(addresses, kind="stable")
        homes, rows = np.divmod(addresses[order], MAX_ROWS)
        bounds = homes.searchsorted(np.arange(len(segments) + 1)).tolist()
        for segment, start, stop in zip(segments, bounds, bounds[1:], strict=False):
            if start < stop:
                yield segment, rows[start:stop], order[start:stop]
