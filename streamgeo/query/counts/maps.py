"""The matching documents on a map, gathered into the cells of a grid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.query.counts.spots import Places, Spots, places_of, spots_of
from streamgeo.query.hits import places_at
from streamgeo.query.results import Cluster, Clusters
from streamgeo.query.selection import Selection
from streamgeo.query.shapes.areas import box_reach_km, is_point
from streamgeo.query.view import Addresses, View
from streamgeo.topics.contextual.cells import Cells

NO_CELL = -1


class Centre(NamedTuple):
    """Where a cell's documents are on average, its most named place, and how many places it has."""

    lat: float
    lon: float
    place_id: str | None
    name: str | None
    places: int


def clusters(selection: Selection, degrees: float, k: int) -> Clusters:
    """The `k` grid cells with the most documents: as many as a search of the cell's box finds.

    Filters on where documents are (`about`, `within`, `near`) leave out the cells elsewhere.
    """
    spots, filters, view = spots_of(selection), selection.condition.filters, selection.view
    located = cells_of(spots.points, degrees)
    if filters.about or filters.within or filters.near:
        spots, wanted = spots_of(selection, in_passing=True), located
        located = cells_of(spots.points, degrees)
        located[~np.isin(located, wanted)] = NO_CELL
    cells, cell = np.unique(located, return_inverse=True)
    documents, newest = np.zeros((2, len(cells)), np.int64)
    np.maximum.at(newest, cell, spots.newest())
    order = np.argsort(cell, kind="stable")[np.count_nonzero(located == NO_CELL) :]
    last_cell = np.full(newest.max(initial=0) + 1, NO_CELL, np.int32)
    _count(order, cell, spots.documents.offsets, spots.document, last_cell, documents)
    chosen = np.argsort(-documents, kind="stable")[: min(k, np.count_nonzero(documents))]
    grid = Cells("place", degrees)
    found = [
        Cluster(
            c.lat,
            c.lon,
            documents.item(i),
            list(grid.box(cells.item(i))),
            c.place_id,
            c.name,
            c.places,
            id_,
        )
        for i, c, id_ in zip(
            chosen, centres(view, spots, cell, chosen), view.ids(newest[chosen]), strict=True
        )
    ]
    return Clusters(selection.total(), degrees, found)


def cells_of(points: Records, degrees: float) -> Integers:
    """Each point's cell. A place too large to count in it, by the rule of a box, has NO_CELL."""
    lat, lon = points["lat"].astype(float), points["lon"].astype(float)
    middles = (np.floor((lat + 90) / degrees) + 0.5) * degrees - 90
    small = is_point(points, box_reach_km(degrees, degrees, middles))
    return np.where(small, Cells("place", degrees).locate(lat, lon), NO_CELL)


def centres(view: View, spots: Spots, cell: NDArray[np.intp], chosen: Integers) -> list[Centre]:
    """Those of the `chosen` cells. `cell` is each spot's, numbered from 0 without gaps."""
    if not len(chosen):
        return []
    sizes, places = spots.sizes(), places_of(spots)
    lat, lon = (
        (np.bincount(cell, spots.points[x] * sizes) / np.bincount(cell, sizes))[chosen].round(4)
        for x in ("lat", "lon")
    )
    main, named = (each[chosen] for each in _main_places(places, cell, int(cell.max()) + 1))
    mains = places_at(view, places.keys[main], places.newest[main])
    names = [(place.place_id, place.name) if place else (None, None) for place in mains]
    return [
        Centre(lat.item(i), lon.item(i), place_id, name, named.item(i))
        for i, (place_id, name) in enumerate(names)
    ]


@kernel
def _count(
    order: Integers,
    cell: Integers,
    offsets: Integers,
    addresses: Addresses,
    last_cell: Integers,
    documents: Integers,
) -> None:
    """Count each cell's distinct documents, going through the spots in the order of their cells."""
    for spot in order:
        own, new = cell[spot], 0
        for address in addresses[offsets[spot] : offsets[spot + 1]]:
            new += last_cell[address] != own
            last_cell[address] = own
        documents[own] += new


def _main_places(places: Places, cell: NDArray[np.intp], cells: int) -> tuple[Integers, Integers]:
    """Each cell's most named place, and how many places it has. `cell` is that of each spot."""
    order = np.argsort(places.sizes, kind="stable")
    ranks, best, homes = np.argsort(order), np.zeros(cells, np.intp), np.zeros(len(order), np.intp)
    np.maximum.at(best, cell, ranks.take(places.of_spot))
    homes[places.of_spot] = cell
    return order.take(best), np.bincount(homes[places.keys > 0], minlength=cells)
