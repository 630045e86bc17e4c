"""Near-duplicates: one wire story in ten papers, or a tweet and its retweets."""

import numpy as np
from numpy.typing import NDArray

from streamgeo.query.pool import Pool, Sparse

# The least that two documents' counts overlap, as the sum of the smaller over that of the larger.
SAME_TERMS = 0.8
SAME_PLACES = 0.6  # one template, filled in for two towns, makes two stories


def group(pool: Pool, ranked: NDArray[np.intp], wanted: int) -> list[NDArray[np.intp]]:
    """Up to `wanted` groups of the `ranked` candidates: each is its best one, then its copies."""
    sizes = pool.terms.sums(pool.terms.counts), pool.places.sums(pool.places.counts)
    groups: list[NDArray[np.intp]] = []
    while len(ranked) and len(groups) < wanted:
        first = int(ranked[0]) + 1
        same = _overlapping(pool.terms, sizes[0], first, SAME_TERMS) & (sizes[0] > 0)
        same[first] = True
        if np.count_nonzero(same[1:]) > 1:
            same &= _overlapping(pool.places, sizes[1], first, SAME_PLACES)
        members = same[1:].take(ranked)
        groups.append(ranked[members])
        ranked = ranked[~members]
    return groups


def _overlapping(
    rows: Sparse, sizes: NDArray[np.float64], row: int, least: float
) -> NDArray[np.bool_]:
    shared = rows.sums(np.minimum(rows.counts, rows.spread(rows.counts, row)))
    return shared >= least * (sizes + sizes[row] - shared)
