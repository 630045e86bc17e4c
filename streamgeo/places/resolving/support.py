"""How a document's other places bear on each reading of a name."""

from typing import Any

from numpy.typing import NDArray

from streamgeo.places.gazetteer.schema import ADMIN1, COUNTRY
from streamgeo.places.sphere import EARTH_KM
from streamgeo.text.kernel import kernel

RELATIONS = (
    "within 30 km", "within 120 km", "within 500 km", "within 2,000 km", "same county",
    "same region", "same country", "inside a named region", "inside a named country",
    "holds a named place", "named beside its peers", "any other place", "a small place",
)  # fmt: skip
WIDTH = len(RELATIONS)
_WINDOW = 24  # names further away in the text are not heard, which keeps the time linear
_BESIDE = 50  # characters
_LEAST_BELIEF = 0.01
_LARGEST_LOCAL_KM = 120
_SMALL = 4.7  # prominence

MAX_CLUSTERS = 8
_CLUSTER_KM = 400


@kernel
def add_support(
    names: NDArray[Any],
    offsets: NDArray[Any],
    rows: NDArray[Any],
    places: NDArray[Any],
    votes: NDArray[Any],
    related: NDArray[Any],
    support: NDArray[Any],
) -> None:
    """Add to `support[a]` the votes of other names' readings, for each relation they have to `a`.

    The second WIDTH columns count only names that stand close beside it in the text.
    """
    for name in range(len(names)):
        for other in range(name - _WINDOW, name + _WINDOW + 1):
            if other < 0 or other >= len(names) or other == name:
                continue
            if names[other].document != names[name].document:
                continue
            gap = names[other].position - names[name].position
            beside = -_BESIDE < gap < _BESIDE
            for b in range(offsets[other], offsets[other + 1]):
                if votes[b] < _LEAST_BELIEF:
                    continue
                q = places[b]
                for a in range(offsets[name], offsets[name + 1]):
                    p = places[a]
                    x, y, z = p.x - q.x, p.y - q.y, p.z - q.z
                    square = (x * x + y * y + z * z) * EARTH_KM**2
                    local = (p.radius_km < _LARGEST_LOCAL_KM) & (q.radius_km < _LARGEST_LOCAL_KM)
                    country = (p.country == q.country) & (p.country >= 0)
                    related[0] = local / (1 + square * square / 30.0**4)
                    related[1] = local / (1 + square * square / 120.0**4)
                    related[2] = 1 / (1 + square * square / 500.0**4)
                    related[3] = 1 / (1 + square * square / 2000.0**4)
                    related[4] = (p.admin2 == q.admin2) & (p.admin2 >= 0)
                    related[5] = (p.admin1 == q.admin1) & (p.admin1 >= 0)
                    related[6] = country
                    related[7] = (p.admin1 == rows[b]) | (p.admin2 == rows[b])
                    related[8] = p.country == rows[b]
                    related[9] = (
                        (q.admin1 == rows[a]) | (q.admin2 == rows[a]) | (q.country == rows[a])
                    )
                    related[10] = (p.kind == q.kind) & (
                        (p.kind == COUNTRY) | ((p.kind == ADMIN1) & country)
                    )
                    related[11] = 1
                    related[12] = q.prominence < _SMALL
                    for r in range(WIDTH):
                        support[a, r] += votes[b] * related[r]
                        support[a, WIDTH + r] += votes[b] * related[r] * beside


@kernel
def add_clusters(
    bounds: NDArray[Any],
    owners: NDArray[Any],
    places: NDArray[Any],
    votes: NDArray[Any],
    centres: NDArray[Any],
    members: NDArray[Any],
    pull: NDArray[Any],
) -> None:
    """Cluster each document's likely readings, `bounds[d]:bounds[d + 1]`, by MacQueen's K-means.

    `pull[a]` becomes the weight of the other names in the clusters near reading `a`.
    """
    for document in range(len(bounds) - 1):
        k = 0
        for second_pass in range(2):
            for a in range(bounds[document], bounds[document + 1]):
                p, nearest, least = places[a], k, _CLUSTER_KM**2 if k < MAX_CLUSTERS else 1e9
                for c in range(k):
                    centre, own = centres[c], members[owners[a]]
                    x, y, z = p.x - centre.x, p.y - centre.y, p.z - centre.z
                    square = (x * x + y * y + z * z) * EARTH_KM**2
                    if square < least:
                        nearest, least = c, square
                    others = centre.weight - own.weight * (own.cluster == c)
                    pull[a] += second_pass * others / (1 + square * square / 200.0**4)
                if not second_pass and votes[a] > 0.5:  # at most one reading of a name
                    centre = centres[nearest]
                    centre.weight = centre.weight * (nearest < k) + votes[a]
                    step = votes[a] / centre.weight
                    centre.x = centre.x * (1 - step) + p.x * step
                    centre.y = centre.y * (1 - step) + p.y * step
                    centre.z = centre.z * (1 - step) + p.z * step
                    members[owners[a]].cluster, members[owners[a]].weight = nearest, votes[a]
                    k += nearest == k
