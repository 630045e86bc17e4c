"""What documents can be counted by. To add a group, add it to GROUPS and to results.GROUPS."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import orjson

from streamgeo.arrays.dtypes import Integers
from streamgeo.query.counts.maps import NO_CELL, cells_of, centres
from streamgeo.query.counts.spots import Spots, spots_of
from streamgeo.query.counts.timeline import DAY
from streamgeo.query.hits import load, places_at
from streamgeo.query.results import CountedPlace
from streamgeo.query.selection import Selection, in_sections
from streamgeo.query.view import Addresses, View
from streamgeo.topics.contextual.cells import Cells
from streamgeo.topics.features import LEVELS, language_code


class Label(NamedTuple):
    """One value of a group. `value` goes in the group's column of a table."""

    key: str
    name: str
    value: str
    lat: float | None = None
    lon: float | None = None
    place: CountedPlace | None = None


@dataclass
class Counting:
    """What the groups of one count share."""

    selection: Selection
    cell_degrees: float

    @property
    def view(self) -> View:
        return self.selection.view

    @cached_property
    def spots(self) -> Spots:
        return spots_of(self.selection, parts_only=True)

    @cached_property
    def sections(self) -> tuple[Integers, Integers]:
        """Each pair of a match, by its position among them, and a section that applies to it."""
        applying = self.selection.values(partial(in_sections, self.view))
        width = len(self.view.models.sections.names)
        return np.divmod(np.flatnonzero(applying), width)


class Group(NamedTuple):
    """`keys` gives a number for each matching document or, if `spatial`, for each spot.

    `labels` describes some of those numbers, given the address of a document that has each. It
    may give None for one whose document was deleted a moment ago.
    """

    keys: Callable[[Counting], Integers]
    labels: Callable[[Counting, Integers, Addresses], list[Label | None]]
    absent: int | None = 0  # the key that means "none", which gets no row
    spatial: bool = False
    in_order: bool = False  # listed by key, instead of largest first
    default_k: int | None = None
    # If a document may have any number of keys: each key's document, by position among the matches.
    owners: Callable[[Counting], Integers] | None = None

    @property
    def several(self) -> bool:
        """Whether a document may have more than one of its values."""
        return self.spatial or self.owners is not None


def plain(text: str) -> Label:
    return Label(text, text, text)


def _column(name: str, counting: Counting) -> Integers:
    return counting.selection.values(lambda segment: segment.column(name))


def _areas(level: int, counting: Counting) -> Integers:
    return counting.spots.points["areas"][:, level]


def _places(counting: Counting, keys: Integers, holders: Addresses) -> list[Label | None]:
    return [
        Label(p.place_id, p.name, p.name, p.lat, p.lon, p) if p else None
        for p in places_at(counting.view, keys, holders)
    ]


def _countries(counting: Counting, keys: Integers, holders: Addresses) -> list[Label | None]:
    """The column `country` has the ISO code, as a mention's and a hit's do."""
    return [
        own._replace(value=own.place.country or own.name) if own and own.place else None
        for own in _places(counting, keys, holders)
    ]


def _cell_keys(counting: Counting) -> Integers:
    return cells_of(counting.spots.points, counting.cell_degrees)


def _cells(counting: Counting, keys: Integers, _: Addresses) -> list[Label | None]:
    cells, cell = np.unique(_cell_keys(counting), return_inverse=True)
    found = centres(counting.view, counting.spots, cell, cells.searchsorted(keys))
    grid = Cells("place", counting.cell_degrees)
    return [
        Label(box := ",".join(map(str, grid.box(key))), c.name or "", box, c.lat, c.lon)
        for key, c in zip(keys.tolist(), found, strict=True)
    ]


def _section_keys(counting: Counting) -> Integers:
    return counting.sections[1]


def _sections(counting: Counting, keys: Integers, _: Addresses) -> list[Label | None]:
    return [plain(counting.view.models.sections.names[key]) for key in keys.tolist()]


def _day_keys(counting: Counting) -> Integers:
    return counting.selection.times() // (DAY * 1000)


def _days(_: Counting, keys: Integers, __: Addresses) -> list[Label | None]:
    return [plain(day) for day in keys.astype("datetime64[D]").astype(str).tolist()]


def _sources(counting: Counting, _: Integers, holders: Addresses) -> list[Label | None]:
    found = counting.view.store.documents.json(counting.view.ids(holders))
    return [plain(orjson.loads(data).get("source", "")) if data else None for data in found]


def _languages(_: Counting, keys: Integers, __: Addresses) -> list[Label | None]:
    return [plain(language_code(key) or "") for key in keys.tolist()]


def _stories(counting: Counting, keys: Integers, holders: Addresses) -> list[Label | None]:
    """A story is named by the title of one of its documents: choosing the best would take long."""
    found = load(counting.view, holders, [0.0] * len(holders))
    return [
        Label(str(key), own.hit.title or own.hit.snippet, str(key)) if own else None
        for key, own in zip(keys.tolist(), found, strict=True)
    ]


GROUPS = {
    "place": Group(lambda c: c.spots.points["place"], _places, spatial=True, default_k=20),
    **{
        kind: Group(partial(_areas, level), _places if level else _countries, spatial=True)
        for level, kind in enumerate(LEVELS)
    },
    "cell": Group(_cell_keys, _cells, absent=NO_CELL, spatial=True, default_k=1000),
    "day": Group(_day_keys, _days, absent=None, in_order=True),
    "section": Group(_section_keys, _sections, absent=None, owners=lambda c: c.sections[0]),
    "source": Group(partial(_column, "source"), _sources),
    "lang": Group(partial(_column, "lang"), _languages),
    "story": Group(lambda c: c.selection.values(c.view.stories), _stories),
}
