"""An area made of polygons, whose edges are straight in longitude and latitude."""

from collections.abc import Sequence
from math import pi, sqrt
from threading import Lock

import numpy as np
import shapely
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from streamgeo.arrays.dtypes import Floats, Mask
from streamgeo.query.shapes.areas import KM_PER_DEGREE, Area

Ring = NDArray[np.float64]  # a row of longitude and latitude for each corner

_LONGEST_EDGE = 270  # degrees of longitude; a longer one is meant to cross the date line
_MOST_PAIRS = 1 << 21  # of a point and a polygon, tested at once
_ROUGHNESS = 1.5  # a place's radius is rough, and a country must count within its own borders


class Polygons(Area):
    """Each of `polygons` is its outer ring followed by its holes. They may overlap."""

    def __init__(self, polygons: Sequence[Sequence[Ring]]) -> None:
        self._given = np.array([_polygon(rings) for rings in polygons])
        west, south, east, north = shapely.bounds(self._given).T
        beyond = self._given[(east >= 180) | (west <= -180)]
        copies = [shapely.transform(beyond, lambda p, x=x: np.add(p, (x, 0))) for x in (-360, 360)]
        self._parts = np.concatenate([self._given, *copies])
        self._tree = shapely.STRtree(self._parts)
        shapely.prepare(self._parts)
        self._lock = Lock()  # a prepared polygon builds its index on first use, unguarded
        self._west, self._south, self._east, self._north = shapely.total_bounds(self._parts)
        squares = shapely.area(self._given) @ np.cos(np.radians((south + north) / 2))
        self._radius_km = sqrt(max(squares, 0) / pi) * KM_PER_DEGREE
        self._digest = xxh3_64_hexdigest(b"".join(shapely.to_wkb(self._given)))

    def __repr__(self) -> str:
        return f"<{len(self._given)} polygons {self._digest}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polygons) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    @property
    def __geo_interface__(self) -> dict[str, object]:
        return shapely.multipolygons(self._given).__geo_interface__

    def latitudes(self) -> tuple[float, float]:
        return self._south, self._north

    def _reach_km(self) -> float:
        return _ROUGHNESS * self._radius_km

    def _covers(self, lat: Floats, lon: Floats) -> Mask:
        near = (self._west <= lon) & (lon <= self._east)
        near &= (self._south <= lat) & (lat <= self._north)
        if near.any():
            near[near] = self._meets(lat[near], lon[near])
        return near

    def _meets(self, lat: Floats, lon: Floats) -> Mask:
        # Many documents name the same place, so each distinct point is tested once.
        pairs = np.stack([lon, lat], axis=1, dtype=np.float32).view(np.uint64).ravel()
        distinct, of_point = np.unique(pairs, return_inverse=True)
        points = distinct.view(np.float32).reshape(-1, 2).astype(np.float64)
        inside = np.zeros(len(points), np.bool_)
        step = _MOST_PAIRS // len(self._parts)
        with self._lock:
            for start in range(0, len(points), step):
                point, part = self._tree.query(shapely.points(points[start : start + step]))
                point += start
                inside[point[shapely.intersects_xy(self._parts[part], *points[point].T)]] = True
        return inside.take(of_point)


def _polygon(rings: Sequence[Ring]) -> shapely.Polygon:
    """The polygon in one piece, moved by whole turns until its middle is on the map."""
    shell, *holes = map(_unwrapped, rings)
    shell = _moved_near(shell, 0)
    return shapely.Polygon(shell, [_moved_near(hole, _middle(shell)) for hole in holes])


def _unwrapped(ring: Ring) -> Ring:
    """A ring that jumps from 179 to -179, continued to 181 instead.

    One around a pole, or around the whole map, would not close or have no width: it is kept.
    """
    steps = np.diff(ring[:, 0], append=ring[0, 0])
    turns = (np.round(steps / 360) * (np.abs(steps) > _LONGEST_EDGE)).cumsum()
    lon = ring[:, 0] - 360 * np.append(0, turns[:-1])
    return ring if turns[-1] or np.ptp(lon) < 0.01 else np.stack([lon, ring[:, 1]], axis=1)


def _middle(ring: Ring) -> float:
    return (ring[:, 0].min() + ring[:, 0].max()) / 2


def _moved_near(ring: Ring, lon: float) -> Ring:
    return ring - (360 * round((_middle(ring) - lon) / 360), 0)
