"""A segment's points, by *spot*: a place, or coordinates that documents give for themselves."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.ragged import offsets_of, spans
from streamgeo.query.shapes.areas import Area
from streamgeo.store.segments import Segment
from streamgeo.store.segments.columns import MIX, POINT
from streamgeo.topics.features import LEVELS

# A POINT with the keys of the areas that it lies in: one for each of LEVELS, then any other.
SPOT = np.dtype([*POINT.descr, ("areas", "u8", (len(LEVELS) + 1,))])

_MOST_ANCESTORS = 4


class Pins(NamedTuple):
    """A pin puts a row at a spot. There are far fewer spots, so work is done on those."""

    spots: Records  # SPOT, from south to north
    lat: NDArray[np.float32]  # of each spot
    within: NDArray[np.uint64]  # a column for each: its own key and those of its areas
    offsets: NDArray[np.int64]  # where each spot's pins start
    row: NDArray[np.uint16]  # of each pin
    confidence: NDArray[np.uint16]

    def at(self, spots: Integers) -> tuple[Integers, Integers | slice]:
        """How many pins each of these sorted spots has, and all of them."""
        sizes = self.offsets.take(spots + 1) - (starts := self.offsets.take(spots))
        return sizes, slice(None) if len(spots) == len(self.spots) else spans(starts, sizes)

    def inside(self, area: Area) -> Integers:
        """The spots that an area holds."""
        south, north = area.latitudes()
        first, stop = self.lat.searchsorted(np.array([south - 0.01, north + 0.01], np.float32))
        return np.flatnonzero(area.holds(self.spots[first:stop])) + first


def pins_of(segment: Segment, index: str) -> Pins:
    """`index` is "points" or "about"."""
    return segment.derived(f"pins of {index}", None, partial(_pins, segment, index))


def _pins(segment: Segment, index: str) -> Pins:
    points = segment.column(f"{index}.values")
    identities = points["place"].copy()
    for name in ("lat", "lon", "radius_km"):  # another gazetteer may have moved a place
        identities = identities * MIX + points[name].view(np.uint32)
    distinct, spot = np.unique(identities, return_inverse=True)
    samples = np.empty(len(distinct), np.intp)
    samples[spot] = np.arange(len(spot))
    northward = np.argsort(points["lat"][samples], kind="stable")
    sizes = np.bincount(spot, minlength=len(distinct)).take(northward)
    order = np.argsort(np.argsort(northward).take(spot) << 16 | points["row"])
    spots = _with_areas(segment, points.take(samples.take(northward)))
    pins = points["row"].take(order), points["confidence"].take(order)
    within = np.ascontiguousarray(np.vstack([spots["place"], spots["areas"].T]))
    return Pins(spots, spots["lat"].copy(), within, offsets_of(sizes), *pins)


def _with_areas(segment: Segment, points: Records) -> Records:
    spots = np.zeros(len(points), SPOT)
    spots[list(POINT.names or ())] = points
    keys, areas = segment.column("places.keys"), segment.column("places.areas")
    climbing = np.flatnonzero(spots["place"])
    at = spots["place"][climbing]
    for _ in range(_MOST_ANCESTORS + 1):
        area = areas.take(keys.searchsorted(at))
        # The outermost ancestor comes last, so it is what stays in the column NO_LEVEL.
        spots["areas"][climbing, area["level"]] = at
        climbing, at = climbing[area["parent"] > 0], area["parent"][area["parent"] > 0]
    return spots
