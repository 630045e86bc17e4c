"""Weak hints of where a document is about: its source's clusters, a home region, its own point."""

from collections.abc import Sequence

import numpy as np

from streamgeo.document import Document
from streamgeo.places.gazetteer import Place, schema
from streamgeo.places.network import Floats
from streamgeo.places.resolving.ranker import Readings
from streamgeo.places.sphere import EARTH_KM, unit_vectors

# A unit vector, the radius in km within which all points are equally near, and a weight up to 1.
Hint = Sequence[float]

# A reading within each distance of a hint of weight 1 becomes so many times likelier.
REACH_KM = np.array([100.0, 400.0, 1500.0])
GAINS = np.array([60.0, 12.0, 2.0])

_HOME_WEIGHT = 0.8
_POINT_WEIGHT = 0.5
_HALVING_KM = 300  # a home area this wide says half as much about any one town in it


def of_area(home: Place) -> Hint:
    weight = _HOME_WEIGHT / (1 + home.radius_km / _HALVING_KM)
    return (*unit_vectors(home.lat, home.lon), home.radius_km, weight)


def of_document(document: Document) -> list[Hint]:
    if document.lat is None or document.lon is None:
        return []
    return [(*unit_vectors(document.lat, document.lon), 0.0, _POINT_WEIGHT)]


def nearness(readings: Readings, hints: Sequence[Sequence[Hint]]) -> Floats:
    """For each reading and each of REACH_KM, the weight of its document's hints that near."""
    table = np.zeros((len(hints), max(map(len, hints)), 5))
    for document, own in enumerate(hints):
        if own:
            table[document, : len(own)] = own
    near = table[readings.documents]
    chords = np.sqrt(np.square(near[:, :, :3] - readings.points()[:, None]).sum(axis=2))
    beyond = np.maximum(chords * EARTH_KM - near[:, :, 3], 0)
    falls = np.square(np.square(beyond[:, :, None] / REACH_KM))
    return np.minimum((near[:, :, 4:] / (1 + falls)).cumsum(axis=1)[:, -1], 1).astype(np.float32)


def movable(readings: Readings, best: np.ndarray) -> np.ndarray:
    """Which readings hints bear on: no country, and none of a name that is taken for one."""
    kinds = readings.places["kind"]
    return (kinds[best] > schema.COUNTRY)[readings.owners] & (kinds > schema.COUNTRY)


def bonus(near: Floats) -> Floats:
    """What `nearness` adds to a reading's score."""
    return np.log1p((near * GAINS).sum(axis=1), dtype=np.float32)
