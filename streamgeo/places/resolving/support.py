"""How a document's other places bear on each reading of a name."""

import math

import numpy as np

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import add_each, aligned, load, sqrt, store, where
from streamgeo.places.gazetteer.schema import ADMIN1, COUNTRY
from streamgeo.places.network import Floats
from streamgeo.places.sphere import EARTH_KM, squared_km

RELATIONS = (
    "any other place", "a small place", "named beside its peers", "within 30 km", "within 120 km",
    "within 500 km", "within 2,000 km", "same county", "same region", "same country",
    "inside a named region", "inside a named country", "holds a named place",
    "within a named extent",
)  # fmt: skip
_COUNT = len(RELATIONS)

# A reading's support is RELATIONS to all other names, the same to those that stand close beside
# it in the text, and the pull of the document's clusters. The kernels here write its fourth root,
# which tells a faint support from none and flattens a long list's, to a table's last columns.
WIDTH = 2 * _COUNT + 1

_WINDOW = 24  # names further away in the text are not heard, which keeps the time linear
_BESIDE = 50  # characters
_LEAST_VOTE = 0.01
_LARGEST_LOCAL_KM = 120
_MARGIN_KM = 10  # around a place's radius: its extent, which needs no hierarchy to be right
_SMALL = 4.7  # prominence

_FAR_KM = 3000  # a voter this far away in another country has only the first three relations

_TILE = 16  # readings that hear a voter at once
# The rows of a tile's two tables.
_X, _Y, _Z, _RADIUS = range(4)
_NAME, _DOCUMENT, _POSITION, _ROW, _KIND, _COUNTRY, _ADMIN1, _ADMIN2 = range(8)

MAX_CLUSTERS = 8
CENTRE = np.dtype([(field, "f8") for field in ("x", "y", "z", "weight")])
_NEW_CLUSTER_KM = 400
_PULL_KM = 200.0


def add_support(
    names: Records,
    offsets: Integers,
    rows: Integers,
    places: Records,
    beliefs: Floats,
    support: Floats,
) -> None:
    """Give `support[a]` the votes of other names' readings, for each relation they have to `a`.

    A reading's vote is the belief in it, times its name's voice.
    """
    owners, voters, starts = np.empty((3, len(rows) + 1), np.uint32)
    lists = owners, voters, starts
    tile = np.zeros((4, _TILE), np.float32), np.zeros((8, _TILE), np.int32)
    sums = aligned(np.zeros((2 * _COUNT, _TILE), np.float32))
    _count_votes(names, offsets, rows, places, beliefs, *lists, *tile, sums, support)


@kernel
def _count_votes(
    names: Records,
    offsets: Integers,
    rows: Integers,
    places: Records,
    beliefs: Floats,
    owners: Integers,
    voters: Integers,
    starts: Integers,
    reals: Floats,
    wholes: Integers,
    sums: Floats,
    support: Floats,
) -> None:
    """`owners` gets each reading's name. A name's `voters` are listed from its `starts` on."""
    count = starts[0] = 0
    for name in range(len(names)):
        for b in range(offsets[name], offsets[name + 1]):
            owners[b], voters[count] = name, b
            count += beliefs[b] * names[name].voice >= _LEAST_VOTE
        starts[name + 1] = count
    for tile in range(0, len(rows), _TILE):
        size = min(_TILE, len(rows) - tile)
        for k in range(size):
            p, own = places[tile + k], names[owners[tile + k]]
            reals[_X, k], reals[_Y, k], reals[_Z, k], reals[_RADIUS, k] = p.x, p.y, p.z, p.radius_km
            wholes[_NAME, k], wholes[_DOCUMENT, k] = owners[tile + k], own.document
            wholes[_POSITION, k], wholes[_ROW, k] = own.position, rows[tile + k]
            wholes[_KIND, k], wholes[_COUNTRY, k] = p.kind, p.country
            wholes[_ADMIN1, k], wholes[_ADMIN2, k] = p.admin1, p.admin2
        first, last = max(owners[tile] - _WINDOW, 0), owners[tile + size - 1] + _WINDOW
        last = min(last, len(names) - 1)
        while names[first].document < wholes[_DOCUMENT, 0]:
            first += 1
        while names[last].document > wholes[_DOCUMENT, size - 1]:
            last -= 1
        name, document = load(wholes, (_NAME, 0), _TILE), load(wholes, (_DOCUMENT, 0), _TILE)
        position, row = load(wholes, (_POSITION, 0), _TILE), load(wholes, (_ROW, 0), _TILE)
        kind, country = load(wholes, (_KIND, 0), _TILE), load(wholes, (_COUNTRY, 0), _TILE)
        admin1, admin2 = load(wholes, (_ADMIN1, 0), _TILE), load(wholes, (_ADMIN2, 0), _TILE)
        is_local = load(reals, (_RADIUS, 0), _TILE) < _LARGEST_LOCAL_KM
        for v in range(starts[first], starts[last + 1]):
            b = voters[v]
            q, other, area = places[b], owners[b], rows[b]
            voter = names[other]
            heard = (document == voter.document) & (name != other)
            heard = heard & (name >= other - _WINDOW) & (name <= other + _WINDOW)
            beside = (position > voter.position - _BESIDE) & (position < voter.position + _BESIDE)
            x, y = load(reals, (_X, 0), _TILE) - q.x, load(reals, (_Y, 0), _TILE) - q.y
            z = load(reals, (_Z, 0), _TILE) - q.z
            square = (x * x + y * y + z * z) * EARTH_KM**2
            fourth, extent = square * square, (1.2 * q.radius_km + _MARGIN_KM) ** 4
            same = (country == q.country) & (country >= 0)
            alike = ((kind == COUNTRY) | ((kind == ADMIN1) & same)) & (kind == q.kind)
            vote = where(heard, beliefs[b] * voter.voice, 0)
            near = where(same | (square < _FAR_KM**2), vote, 0)
            local = where(is_local & (q.radius_km < _LARGEST_LOCAL_KM), near, 0)
            votes = (
                vote, vote * (q.prominence < _SMALL), where(alike, vote, 0),
                local * 30.0**4 / (fourth + 30.0**4), local * 120.0**4 / (fourth + 120.0**4),
                near * 500.0**4 / (fourth + 500.0**4), near * 2000.0**4 / (fourth + 2000.0**4),
                where((admin2 == q.admin2) & (admin2 >= 0), near, 0),
                where((admin1 == q.admin1) & (admin1 >= 0), near, 0),
                where(same, near, 0),
                where((admin1 == area) | (admin2 == area), near, 0),
                where(country == area, near, 0),
                where((row == q.admin1) | (row == q.admin2) | (row == q.country), near, 0),
                near * (extent * (q.kind != COUNTRY)) / (fourth + (extent + 1)),
            )  # fmt: skip
            add_each(sums, (0, 0), votes, heard)
            add_each(sums, (_COUNT, 0), votes, beside)
        for r in range(2 * _COUNT):
            store(sums, (r, 0), sqrt(sqrt(load(sums, (r, 0), _TILE))))
        for k in range(size):
            own_support = support[tile + k, -WIDTH:]
            for r in range(2 * _COUNT):
                own_support[r], sums[r, k] = sums[r, k], 0


@kernel
def add_clusters(
    names: Records,
    offsets: Integers,
    places: Records,
    beliefs: Floats,
    best: Integers,
    centres: Records,
    support: Floats,
) -> None:
    """Cluster each document's names, at their `best` readings, by MacQueen's K-means.

    The last column of `support` gets the weight of the other names in the clusters near a reading.
    """
    first = k = 0
    for name in range(len(names)):
        p, vote = places[best[name]], beliefs[best[name]] * names[name].voice + 1e-6
        nearest, least = k, _NEW_CLUSTER_KM**2 if k < MAX_CLUSTERS else 1e9
        for c in range(k):
            if squared_km(p, centres[c]) < least:
                nearest, least = c, squared_km(p, centres[c])
        centre = centres[nearest]
        centre.weight = centre.weight * (nearest < k) + vote
        step, k = vote / centre.weight, k + (nearest == k)
        centre.x = centre.x * (1 - step) + p.x * step
        centre.y = centre.y * (1 - step) + p.y * step
        centre.z = centre.z * (1 - step) + p.z * step
        names[name].cluster, names[name].share = nearest, vote
        if name + 1 < len(names) and names[name + 1].document == names[name].document:
            continue
        for member in range(first, name + 1):
            for a in range(offsets[member], offsets[member + 1]):
                pull = 0.0
                for c in range(k):
                    others = centres[c].weight - names[member].share * (names[member].cluster == c)
                    fall = squared_km(places[a], centres[c]) / _PULL_KM**2
                    pull += others * (others > 0) / (1 + fall * fall)
                support[a, -1] = math.sqrt(math.sqrt(np.float32(pull)))
        first, k = name + 1, 0
