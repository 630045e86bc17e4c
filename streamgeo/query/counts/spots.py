"""Where the matching documents are: distinct spots, and which documents are at each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Mask, Records
from streamgeo.arrays.ragged import Ragged, joined, offsets_of
from streamgeo.query.pins import SPOT, Pins, pins_of
from streamgeo.query.selection import Selection
from streamgeo.query.shapes.areas import Area, Box
from streamgeo.query.view import Addresses

_ADDRESS_BITS = 32


@dataclass(frozen=True)
class Spots:
    """The spots of several segments, which may each have the same place. None is empty."""

    points: Records  # a SPOT for each spot
    documents: Ragged  # each one's addresses, in order

    @cached_property
    def spot(self) -> NDArray[np.int64]:
        """Of each pair of a spot and a document."""
        return self.documents.owners()

    @property
    def document(self) -> Addresses:
        """Likewise."""
        return self.documents.values

    def where(self, keep: Mask) -> "Spots":
        """Only the marked spots."""
        sizes = self.sizes()
        kept = Ragged(offsets_of(sizes[keep]), self.document[keep.repeat(sizes)])
        return Spots(self.points.compress(keep), kept)

    def sizes(self) -> NDArray[np.int64]:
        return self.documents.lengths()

    def newest(self) -> Addresses:
        """The last document at each spot."""
        return self.document.take(self.documents.offsets[1:] - 1)


class Places(NamedTuple):
    """Distinct places, with their documents' number and the newest of those."""

    keys: NDArray[np.uint64]
    sizes: NDArray[np.intp]
    newest: Addresses
    of_spot: NDArray[np.intp]


def spots_of(selection: Selection, *, parts_only: bool = False, in_passing: bool = False) -> Spots:
    """The places that the matches name, and their own coordinates.

    With the filter `about` or `within`, it is the places that they are about. With a box, a radius
    or polygons, only those inside are kept, and with `parts_only` those in the filter's places.
    With `in_passing`, it is all that they name, and only a box limits that.
    """
    condition, nothing = selection.condition, np.zeros(0, np.int64)
    within = [condition.filters.within] if condition.filters.within else []
    index = "about" if (condition.about or within) and not in_passing else "points"
    areas = [a for a in (*condition.areas, *within) if isinstance(a, Box) or not in_passing]
    keys = (condition.about or condition.named) if parts_only else []
    points, documents = [np.zeros(0, SPOT)], [nothing]
    counts: list[Integers] = [nothing]
    for matches in selection:
        pins = pins_of(matches.segment, index)
        if not len(spots := _wanted(pins, areas, keys)):
            continue
        sizes, chosen = pins.at(spots)
        rows = pins.row[chosen].astype(np.intp)
        kept = None if matches.mask is None else matches.mask.take(rows)
        if condition.least_confidence:
            sure = pins.confidence[chosen] >= condition.least_confidence
            kept = sure if kept is None else sure & kept
        if kept is not None and len(left := kept.nonzero()[0]) < len(rows):
            sizes, rows = np.diff(left.searchsorted(offsets_of(sizes))), rows.take(left)
            spots, sizes = spots[sizes > 0], sizes[sizes > 0]
        points.append(pins.spots.take(spots))
        counts.append(sizes)
        documents.append(rows + matches.base)
    offsets = offsets_of(np.concatenate(counts))
    return Spots(joined(points), Ragged(offsets, np.concatenate(documents)))


def distinct_pairs(codes: Integers, documents: Addresses) -> tuple[Integers, Addresses]:
    """Each pair of a small number and a document once, sorted."""
    pairs = np.sort(codes.astype(np.int64, copy=False) << _ADDRESS_BITS | documents)
    pairs = pairs.compress(np.diff(pairs, prepend=-1) > 0)
    return pairs >> _ADDRESS_BITS, pairs & ((1 << _ADDRESS_BITS) - 1)


def places_of(spots: Spots) -> Places:
    """Own coordinates count as one place, whose key is 0 and whose size is given as 0."""
    keys, of_spot = np.unique(spots.points["place"], return_inverse=True)
    sizes, newest = np.zeros((2, len(keys)), np.int64)
    np.add.at(sizes, of_spot, spots.sizes())
    np.maximum.at(newest, of_spot, spots.newest())
    return Places(keys, sizes * (keys > 0), newest, of_spot)


def _wanted(pins: Pins, areas: list[Area], keys: list[int]) -> Integers:
    """The spots that are in every area, and in one of the places if there are any."""
    spots = pins.inside(areas[0]) if areas else np.arange(len(pins.spots))
    for area in areas[1:]:
        spots = spots[area.holds(pins.spots.take(spots))]
    if keys:
        inside = np.zeros(len(pins.spots), np.bool_)
        for key in keys:
            inside |= (pins.within == np.uint64(key)).any(axis=0)
        spots = spots[inside.take(spots)]
    return spots
