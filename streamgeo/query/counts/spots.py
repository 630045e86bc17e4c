"""Where the matching documents are: distinct spots, and which documents are at each."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Mask, Records
from streamgeo.arrays.ragged import joined
from streamgeo.query.selection import Selection
from streamgeo.query.shapes.areas import Box
from streamgeo.query.view import Addresses
from streamgeo.store.segments import Segment
from streamgeo.store.segments.columns import POINT
from streamgeo.topics.features import LEVELS

# A POINT with the keys of the areas that it lies in: one for each of LEVELS, then any other.
SPOT = np.dtype([*POINT.descr, ("areas", "u8", (len(LEVELS) + 1,))])

_ADDRESS_BITS = 32
_MOST_ANCESTORS = 4


class Spots(NamedTuple):
    """A spot is a place within one segment, or one document's own coordinates.

    There are far fewer spots than pairs of a spot and a document, so work is done on spots.
    """

    points: Records  # a SPOT for each spot
    spot: NDArray[np.intp]  # of each pair
    document: Addresses  # of each pair

    def where(self, keep: Mask) -> "Spots":
        """Only the marked spots."""
        pairs, renumbered = keep.take(self.spot).nonzero()[0], keep.cumsum() - 1
        spot, document = renumbered.take(self.spot.take(pairs)), self.document.take(pairs)
        return Spots(self.points.compress(keep), spot, document)

    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.spot, minlength=len(self.points))

    def newest(self) -> Addresses:
        """The last document at each spot."""
        newest = np.zeros(len(self.points), np.int64)
        np.maximum.at(newest, self.spot, self.document)
        return newest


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
    points, spots, documents, first = [np.zeros(0, SPOT)], [nothing], [nothing], 0
    for matches in selection:
        segment, base, mask = matches.segment, matches.base, matches.mask
        make = partial(_spots, segment, index)
        own, spot, row, confidence = segment.derived(f"spots of {index}", None, make)
        if mask is not None or condition.least_confidence:
            kept = confidence >= condition.least_confidence
            pairs = (kept if mask is None else kept & mask.take(row)).nonzero()[0]
            spot, row = spot.take(pairs), row.take(pairs)
        points.append(own)
        spots.append(spot + first)
        documents.append(row + base)
        first += len(own)
    found = Spots(joined(points), np.concatenate(spots), np.concatenate(documents))
    keep = found.sizes() > 0
    for area in (*condition.areas, *within):
        if isinstance(area, Box) or not in_passing:
            keep &= area.holds(found.points)
    if parts_only and (keys := condition.about or condition.named):
        wanted = np.array(keys, np.uint64)
        inside = np.isin(found.points["areas"], wanted).any(axis=1)
        keep &= inside | np.isin(found.points["place"], wanted)
    return found if keep.all() else found.where(keep)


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


def _spots(
    segment: Segment, index: str
) -> tuple[Records, NDArray[np.intp], NDArray[np.intp], Integers]:
    """The segment's spots, and the spot, row and confidence of each point in the index."""
    points = segment.column(f"{index}.values")
    identities = np.where(points["place"] > 0, points["place"], points["row"])
    _, firsts, spot = np.unique(identities, return_index=True, return_inverse=True)
    spots = np.zeros(len(firsts), SPOT)
    spots[list(POINT.names or ())] = points.take(firsts)
    keys, areas = segment.column("places.keys"), segment.column("places.areas")
    climbing = np.flatnonzero(spots["place"])
    at = spots["place"][climbing]
    for _ in range(_MOST_ANCESTORS + 1):
        area = areas.take(keys.searchsorted(at))
        # The outermost ancestor comes last, so it is what stays in the column NO_LEVEL.
        spots["areas"][climbing, area["level"]] = at
        climbing, at = climbing[area["parent"] > 0], area["parent"][area["parent"] > 0]
    return spots, spot, points["row"].astype(np.intp), points["confidence"].copy()
