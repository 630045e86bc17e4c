"""Filters with their names resolved, and which rows of a segment meet them."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import chain, pairwise
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from streamgeo.arrays.dtypes import Integers, Mask, Records
from streamgeo.query.filters import DEFAULT_RADIUS_KM, Filters
from streamgeo.query.pins import pins_of
from streamgeo.query.results import Taken
from streamgeo.query.shapes.areas import Area, Box, Circle
from streamgeo.query.words.matching import Words
from streamgeo.query.words.phrases import Texts
from streamgeo.store.segments import Segment
from streamgeo.topics.features import CERTAIN, language_key, name_key

if TYPE_CHECKING:
    from streamgeo.places.gazetteer import Place


def located(place: "Place") -> tuple[str, str, str, str, float, float, float]:
    """The fields of a `results.Located`."""
    p = place
    return p.place_id, p.name, p.label, p.kind, p.lat, p.lon, p.radius_km


def taken(query: str, place: "Place", note: str | None = None) -> Taken:
    return Taken(*located(place), query, note)


class Condition:
    """Every filter that a document alone can answer. `resolve` says which place a name means.

    `named` and `about` are the keys of those filters' places, and `keys` those of both.
    """

    def __init__(self, filters: Filters, resolve: Callable[[str], Taken]) -> None:
        self.filters = filters
        places = {name: resolve(name) for name in (*filters.places, *filters.about)}
        self.taken = list(places.values())
        self.named, self.about, self.keys = (
            list(dict.fromkeys(name_key(places[name].place_id) for name in names))
            for names in (filters.places, filters.about, places)
        )
        self.areas: list[Area] = [Box(*filters.box)] if filters.box else []
        radius = DEFAULT_RADIUS_KM if filters.radius_km is None else filters.radius_km
        if isinstance(filters.near, str):
            self.taken.append(centre := resolve(filters.near))
            if filters.radius_km is None:
                radius = max(radius, centre.radius_km + 1)
            self.areas.append(Circle(centre.lat, centre.lon, radius))
        elif filters.near:
            self.areas.append(Circle(*filters.near, radius))
        self.words = Words(filters.words, filters.lang) if filters.words else None
        self.least_confidence = round((filters.confidence or 0) * CERTAIN)
        self._period = filters.period
        self._postings: WeakKeyDictionary[Segment, dict[int, Records]] = WeakKeyDictionary()

    def rows(
        self, segment: Segment, texts: Texts, among: Mask | None = None, also: Iterable[Mask] = ()
    ) -> Mask | None:
        """The rows in `among` that meet every filter and are in each of `also`. None means all.

        `texts` is asked only for rows that may have a phrase.
        """
        for mask in chain(self._masks(segment), also):
            among = mask if among is None else mask & among
            if not among.any():
                return among
        return self.words.rows(segment, among, texts) if self.words else among

    def overlaps(self, segment: Segment) -> bool:
        """Whether any row may be in the period. This reads nothing."""
        return self._period[0] <= segment.period[1] and segment.period[0] < self._period[1]

    def postings(self, segment: Segment) -> dict[int, Records]:
        """The postings of each of `keys` that are sure enough. They are kept for ranking."""
        if segment not in self._postings:
            lengths, postings = segment.postings("places", np.array(self.keys, np.uint64))
            each = (self._sure(postings[a:b]) for a, b in pairwise([0, *lengths.cumsum()]))
            self._postings[segment] = dict(zip(self.keys, each, strict=True))
        return self._postings[segment]

    def _masks(self, segment: Segment) -> Iterator[Mask]:
        """For each filter in turn, the rows that meet it."""
        filters = self.filters
        if (in_period := self._in_period(segment)) is not None:
            yield in_period
        join = np.logical_and if filters.match == "all" else np.logical_or
        if self.named:
            each = (self.postings(segment)[key] for key in self.named)
            yield reduce(join, (_marked(segment, own["row"]) for own in each))
        if self.about:
            each = (self.postings(segment)[key] for key in self.about)
            yield reduce(join, (_marked(segment, p["row"][p["about_within"] > 0]) for p in each))
        for area in self.areas:
            yield self._in_area(segment, "points", area)
        if filters.within:
            yield self._in_area(segment, "about", filters.within)
        if self.least_confidence and not (self.keys or self.areas or filters.within):
            yield _marked(segment, self._sure(segment.column("places.values"))["row"])
        if filters.source:
            yield segment.column("source") == np.uint64(name_key(filters.source))
        if filters.lang:
            yield segment.column("lang") == language_key(filters.lang)

    def _in_period(self, segment: Segment) -> Mask | None:
        """None for a segment that lies all inside."""
        (since, until), (earliest, latest) = self._period, segment.period
        if since <= earliest and latest < until:
            return None
        times = segment.column("time")
        return (since <= times) & (times < until)

    def _in_area(self, segment: Segment, index: str, area: Area) -> Mask:
        if not (segment.resident and segment.revisited(index)):
            points = self._sure(segment.postings(index, area.bands())[1])
            return _marked(segment, points["row"][area.holds(points)])
        pins = pins_of(segment, index)
        rows = pins.row[chosen := pins.at(pins.inside(area))[1]]
        if self.least_confidence:
            rows = rows[pins.confidence[chosen] >= self.least_confidence]
        return _marked(segment, rows)

    def _sure(self, postings: Records) -> Records:
        if not self.least_confidence:
            return postings
        return postings.compress(postings["confidence"] >= self.least_confidence)


def _marked(segment: Segment, rows: Integers) -> Mask:
    mask = np.zeros(segment.rows, np.bool_)
    mask[rows.astype(np.intp)] = True
    return mask
