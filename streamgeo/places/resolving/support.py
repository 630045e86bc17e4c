"""How a document's other places bear on each reading of a name."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.places.gazetteer.schema import ADMIN1, COUNTRY
from streamgeo.places.sphere import EARTH_KM
from streamgeo.text.kernel import kernel

RELATIONS = (
    "any other place", "a small place", "named beside its peers", "within 30 km", "within 120 km",
    "within 500 km", "within 2,000 km", "same county", "same region", "same country",
    "inside a named region", "inside a named country", "holds a named place",
)  # fmt: skip
_COUNT = len(RELATIONS)
_AT_ANY_DISTANCE = 3  # the first so many

# A reading's support is RELATIONS to all other names, the same to those that stand close beside
# it in the text, and the pull of the document's clusters.
WIDTH = 2 * _COUNT + 1

_WINDOW = 24  # names further away in the text are not heard, which keeps the time linear
_BESIDE = 50  # characters
_LEAST_VOTE = 0.01
_LARGEST_LOCAL_KM = 120
_FAR_KM = 3000
_SMALL = 4.7  # prominence

MAX_CLUSTERS = 8
CENTRE = np.dtype([(field, "f8") for field in ("x", "y", "z", "weight")])
_NEW_CLUSTER_KM = 400
_PULL_KM = 200.0


@kernel
def add_support(
    names: NDArray[Any],
    offsets: NDArray[Any],
    rows: NDArray[Any],
    places: NDArray[Any],
    beliefs: NDArray[Any],
    related: NDArray[Any],
    support: NDArray[Any],
) -> None:
    """Add to `support[a]` the votes of other names' readings, for each relation they have to `a`.

    A reading's vote is the belief in it, times its name's voice. `related` is scratch space.
    """
    for name in range(len(names)):
        for other in range(name - _WINDOW, name + _WINDOW + 1):
            if (other < 0) | (other >= len(names)) | (other == name):
                continue
            if names[other].document != names[name].document:
                continue
            gap = names[other].position - names[name].position
            for b in range(offsets[other], offsets[other + 1]):
                vote, q, area = beliefs[b] * names[other].voice, places[b], rows[b]
                if vote < _LEAST_VOTE:
                    continue
                related[0], related[1] = 1, q.prominence < _SMALL
                for a in range(offsets[name], offsets[name + 1]):
                    p, count = places[a], _AT_ANY_DISTANCE
                    square = squared_km(p, q)
                    country = (p.country == q.country) & (p.country >= 0)
                    peers = (p.kind == COUNTRY) | ((p.kind == ADMIN1) & country)
                    related[2] = (p.kind == q.kind) & peers
                    if country | (square < _FAR_KM**2):
                        local = (p.radius_km < _LARGEST_LOCAL_KM) & (
                            q.radius_km < _LARGEST_LOCAL_KM
                        )
                        count, fourth, own = _COUNT, square * square, rows[a]
                        related[3] = local * 30.0**4 / (30.0**4 + fourth)
                        related[4] = local * 120.0**4 / (120.0**4 + fourth)
                        related[5] = 500.0**4 / (500.0**4 + fourth)
                        related[6] = 2000.0**4 / (2000.0**4 + fourth)
                        related[7] = (p.admin2 == q.admin2) & (p.admin2 >= 0)
                        related[8] = (p.admin1 == q.admin1) & (p.admin1 >= 0)
                        related[9] = country
                        related[10] = (p.admin1 == area) | (p.admin2 == area)
                        related[11] = p.country == area
                        related[12] = (q.admin1 == own) | (q.admin2 == own) | (q.country == own)
                    for r in range(count):
                        support[a, r] += vote * related[r]
                    for r in range(count * (gap * gap < _BESIDE**2)):
                        support[a, _COUNT + r] += vote * related[r]


@kernel
def add_clusters(
    names: NDArray[Any],
    offsets: NDArray[Any],
    places: NDArray[Any],
    beliefs: NDArray[Any],
    best: NDArray[Any],
    centres: NDArray[Any],
    support: NDArray[Any],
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
                for c in range(k):
                    others = centres[c].weight - names[member].share * (names[member].cluster == c)
                    fall = squared_km(places[a], centres[c]) / _PULL_KM**2
                    support[a, WIDTH - 1] += others * (others > 0) / (1 + fall * fall)
        first, k = name + 1, 0


@kernel
def squared_km(a: Any, b: Any) -> float:
    """The squared chord between two records that have x, y and z."""
    x, y, z = a.x - b.x, a.y - b.y, a.z - b.z
    return (x * x + y * y + z * z) * EARTH_KM**2
