"""The stored documents that meet some filters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Array, Mask
from streamgeo.errors import NotFoundError, unknown
from streamgeo.query.condition import Condition
from streamgeo.query.filters import Filters
from streamgeo.query.ranking import sections_that_apply, strongest
from streamgeo.query.results import Taken
from streamgeo.query.view import Addresses, View
from streamgeo.store.segments import Segment
from streamgeo.store.segments.columns import MAX_ROWS
from streamgeo.topics.models import Models

if TYPE_CHECKING:
    from streamgeo.topics.contextual.model import ContextualTopics
    from streamgeo.topics.lda.model import Lda


_SPARSE = 32  # with fewer than one address in so many, a search is quicker than a table


@dataclass
class Matches:
    """The matches in one segment. `base` is the address of its first row; no mask means all."""

    segment: Segment
    base: int
    mask: Mask | None

    @cached_property
    def chosen(self) -> NDArray[np.intp] | None:
        """The matching rows, or None for all."""
        return None if self.mask is None else self.mask.nonzero()[0]

    def of(self, column: Array) -> Array:
        """What a column of the segment has for the matches."""
        return column if self.chosen is None else column[self.chosen]

    def count(self) -> int:
        return self.segment.rows if self.mask is None else int(np.count_nonzero(self.mask))

    def rows(self, among: Mask | None = None) -> NDArray[np.intp]:
        """The matching rows, or only those of them that `among` marks."""
        if among is not None:
            return (among if self.mask is None else among & self.mask).nonzero()[0]
        return np.arange(self.segment.rows) if self.chosen is None else self.chosen


class Selection:
    """Only documents whose number is above `after` and at most `through` are considered."""

    def __init__(
        self,
        view: View,
        filters: Filters | Condition,
        *,
        resolve: Callable[[str], Taken] | None = None,
        after: int = 0,
        through: int | None = None,
    ) -> None:
        view = view.during(filters if isinstance(filters, Filters) else filters.filters)
        if isinstance(filters, Filters):
            filters = Condition(filters, resolve or view.resolve)
        self.view, self.condition, filters = view, filters, filters.filters
        self._after, self._through = after, view.snapshot.number if through is None else through
        self._section = self._topic = None  # columns of the models' vectors
        if filters.section is not None:
            self._section = section_number(view.models, filters.section)
        if filters.topic is not None:
            self._topic = cast("ContextualTopics", view.model("context")).column(filters.topic)

    def __iter__(self) -> Iterator[Matches]:
        return iter(self._matches)

    @cached_property
    def _matches(self) -> list[Matches]:
        return list(self.each())

    def each(self) -> Iterator[Matches]:
        """Like iterating, but it works out a segment's matches only on getting there."""
        snapshot, previous, overlaps = self.view.snapshot, 0, self.condition.overlaps
        for i, (segment, alive) in enumerate(zip(snapshot.segments, snapshot.alive, strict=True)):
            if segment.last > self._after and previous < self._through and overlaps(segment):
                others = self._masks(segment, previous)
                mask = self.condition.rows(segment, self.view.texts, alive, others)
                if mask is None or mask.any():
                    yield Matches(segment, i * MAX_ROWS, mask)
            previous = segment.last

    def total(self) -> int:
        return sum(matches.count() for matches in self)

    def addresses(self) -> Addresses:
        return np.concatenate([np.zeros(0, np.int64), *[m.rows() + m.base for m in self]])

    def positions(self, addresses: Addresses) -> NDArray[np.intp]:
        """Where each of these matches is among all of them."""
        own = self.addresses()
        if len(addresses) * _SPARSE < (size := len(self.view.snapshot.segments) * MAX_ROWS):
            return own.searchsorted(addresses)
        positions = np.empty(size, np.intp)
        positions[own] = np.arange(len(own))
        return positions.take(addresses)

    def values(self, column: Callable[[Segment], Array]) -> Array:
        """What a column of each segment has for the matches, in order of address."""
        parts = [matches.of(column(matches.segment)) for matches in self]
        return np.concatenate(parts or [np.zeros(0, np.int64)])

    def times(self) -> NDArray[np.int64]:
        return self.values(lambda segment: segment.column("time"))

    def _masks(self, segment: Segment, previous: int) -> Iterator[Mask]:
        """The rows that meet each filter that needs the store, and not just the document."""
        if previous < self._after:
            yield segment.column("number") > self._after
        if segment.last > self._through:
            yield segment.column("number") <= self._through
        if story := self.condition.filters.story:
            own = self.view.grouping(segment).rows_in(np.array([self.view.story_id(story)]))
            yield np.zeros(segment.rows, np.bool_) if own is None else own
        if self._section is not None:
            yield in_sections(self.view, segment)[:, self._section]
        if self._topic is not None:
            yield subjects(self.view, segment, "context") == self._topic


def section_number(models: Models, section: str) -> int:
    names = [name.lower() for name in models.sections.names]
    if section not in names:
        raise NotFoundError(unknown("section", section, names))
    return names.index(section)


def width(view: View, kind: str) -> int:
    """How many sections or topics a model has."""
    if kind == "sections":
        return len(view.models.sections.names)
    return cast("Lda | ContextualTopics", view.model(kind)).k


def in_sections(view: View, segment: Segment) -> Mask:
    """For each row and section, whether the section applies."""
    model = view.models.sections
    return segment.derived(
        "in sections",
        model.version,
        lambda: sections_that_apply(segment.vectors("sections", model)),
    )


def subjects(view: View, segment: Segment, kind: str) -> NDArray[np.int16]:
    """Each row's strongest section or topic, as a column of the vectors; -1 if it has none."""
    model = view.model(kind)

    def find() -> NDArray[np.int16]:
        return strongest(kind, segment.vectors(kind, model)[:, : width(view, kind)])

    return segment.derived(f"strongest {kind}", model.version, find)
