"""Counts of the matching documents by place, cell, section and time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgeo.document import from_millis
from streamgeo.query.areas import KM_PER_DEGREE, is_point
from streamgeo.query.hits import mentions_at
from streamgeo.query.results import Cluster, Clusters, Count, Counts, Period, Timeline
from streamgeo.query.selection import Selection, subjects
from streamgeo.query.view import Addresses
from streamgeo.topics.cells import Cells

GROUPS = ("place", "cell", "section", "day")
DAY = 86_400

_HOUR = 3600
_STEPS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY)


class Places(NamedTuple):
    """The places that some documents name, and for each pair of the two, which they are."""

    keys: NDArray[np.uint64]
    holders: Addresses  # a document that names each place
    place: NDArray[np.intp]  # of each pair, as a position in `keys`
    document: Addresses  # of each pair


def named_places(selection: Selection) -> Places:
    points, addresses = selection.points()
    named = points["place"] > 0
    keys, place = np.unique(points["place"][named], return_inverse=True)
    holders = np.zeros(len(keys), np.int64)
    holders[place] = addresses[named]
    return Places(keys, holders, place, addresses[named])


def counts(selection: Selection, by: str, k: int | None, cell_degrees: float) -> Counts:
    """The `k` largest counts, largest first; by day, the last `k` in order."""
    if by == "place":
        found = _by_place(selection, k or 20)
    elif by == "cell":
        cells = clusters(selection, cell_degrees, k or 1000).clusters
        found = [
            Count(",".join(map(str, c.box)), c.name or "", c.count, c.lat, c.lon) for c in cells
        ]
    elif by == "section":
        found = _by_section(selection)[:k]
    else:
        days, tally = np.unique(selection.times() // (DAY * 1000), return_counts=True)
        names = days.astype("datetime64[D]").astype(str).tolist()
        found = [Count(day, day, n) for day, n in zip(names, tally.tolist(), strict=True)]
        found = found[-k:] if k else found
    return Counts(by, selection.total(), found, selection.condition.taken)


def clusters(selection: Selection, degrees: float, k: int) -> Clusters:
    """The `k` grid cells with the most documents. A document counts once in each that it names."""
    points, addresses = selection.points()
    small = is_point(points, degrees * KM_PER_DEGREE / 2)
    points, addresses = points.compress(small), addresses[small]
    grid = Cells("place", degrees)
    cells, cell = np.unique(grid.locate(points["lat"], points["lon"]), return_inverse=True)
    documents = np.bincount(_distinct(cell << 32 | addresses) >> 32, minlength=len(cells))
    chosen = _largest(documents, k)

    sizes, newest = np.bincount(cell), np.zeros(len(cells), np.int64)
    np.maximum.at(newest, cell, addresses)
    lat, lon = ((np.bincount(cell, points[name]) / sizes).round(4) for name in ("lat", "lon"))
    keys, holders, places = _main_places(points["place"], addresses, cell, len(cells))
    mentions = mentions_at(selection.view, keys[chosen], holders[chosen])
    found = [
        Cluster(
            float(lat[i]),
            float(lon[i]),
            int(documents[i]),
            list(grid.box(int(cells[i]))),
            mention.place_id if mention else None,
            mention.name if mention else None,
            int(places[i]),
            id_,
        )
        for i, mention, id_ in zip(
            chosen, mentions, selection.view.ids(newest[chosen]), strict=True
        )
    ]
    return Clusters(selection.total(), degrees, found)


def timeline(selection: Selection, buckets: int) -> Timeline:
    """Counts in at most `buckets` equal periods of a round length, from the first to the last."""
    seconds = selection.times() // 1000
    if not len(seconds):
        return Timeline(0, DAY, [])
    first, last = int(seconds.min()), int(seconds.max())
    years = -(-(last - first + 1) // ((buckets - 1) * _STEPS[-1]))
    step = next((s for s in _STEPS if last // s - first // s < buckets), years * _STEPS[-1])
    tally = np.bincount(seconds // step - first // step).tolist()
    earliest = -62_135_596_800  # year 1, before which Python has no dates
    starts = (max((first // step + i) * step, earliest) for i in range(len(tally)))
    periods = [Period(from_millis(start * 1000), n) for start, n in zip(starts, tally, strict=True)]
    return Timeline(len(seconds), step, periods)


def _largest(values: NDArray[Any], k: int) -> NDArray[np.intp]:
    return np.argsort(-values, kind="stable")[:k]


def _distinct(values: NDArray[np.int64]) -> NDArray[np.int64]:
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def _by_place(selection: Selection, k: int) -> list[Count]:
    places = named_places(selection)
    tally = np.bincount(places.place)
    chosen = _largest(tally, k)
    mentions = mentions_at(selection.view, places.keys[chosen], places.holders[chosen])
    return [
        Count(m.place_id or "", m.name or "", n, m.lat, m.lon)
        for m, n in zip(mentions, tally[chosen].tolist(), strict=True)
        if m
    ]


def _by_section(selection: Selection) -> list[Count]:
    names = selection.view.models.sections.names
    main = selection.values(lambda segment: subjects(selection.view, segment, "sections"))
    tally = np.bincount(main[main >= 0], minlength=len(names))
    return [
        Count(names[i], names[i], int(tally[i])) for i in _largest(tally, len(names)) if tally[i]
    ]


def _main_places(
    keys: NDArray[np.uint64], addresses: Addresses, cell: NDArray[np.intp], cells: int
) -> tuple[NDArray[np.uint64], Addresses, NDArray[np.intp]]:
    """Each cell's most named place (else 0), a document that names it, and its number of places."""
    named = np.flatnonzero(keys)
    distinct, place = np.unique(keys[named], return_inverse=True)
    examples = np.zeros(len(distinct), np.intp)
    examples[place] = named
    examples = examples[np.argsort(np.bincount(place), kind="stable")]
    main, holders = np.zeros(cells, np.uint64), np.zeros(cells, np.int64)
    main[cell[examples]], holders[cell[examples]] = (
        keys[examples],
        addresses[examples],
    )  # the last wins
    return main, holders, np.bincount(cell[examples], minlength=cells)
