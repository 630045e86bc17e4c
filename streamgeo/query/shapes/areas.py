"""Circles and boxes on the globe, and which points of the index lie in them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import cos, radians

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Floats, Mask, Records
from streamgeo.places.sphere import EARTH_KM, distance_km
from streamgeo.store.segments.columns import band

KM_PER_DEGREE = radians(EARTH_KM)
POINT_KM = 50.0  # a place no larger than this is always treated as a point


def is_point(points: Records, scale_km: float | Floats) -> Mask:
    """Which places are small enough to stand at their centres, seen at this scale."""
    return points["radius_km"] <= np.maximum(POINT_KM, scale_km)


def box_reach_km(width: float, height: float, lat: float | Floats) -> Floats:
    """The radius of the largest place that counts in a box of so many degrees around `lat`."""
    return np.minimum(width * np.cos(np.radians(lat)), height) / 2 * KM_PER_DEGREE


class Area(ABC):
    """A large place counts only in an area at least as large: "United States" is not in Kansas."""

    def bands(self) -> NDArray[np.uint8]:
        """The keys under which the index keeps the points that may lie here."""
        south, north = band(np.clip(self.latitudes(), -90, 90).astype(np.float32))
        return np.arange(south, north + 1, dtype=np.uint8)

    def holds(self, points: Records) -> Mask:
        lat, lon = points["lat"].copy(), points["lon"].copy()  # packed fields are slow to compare
        return self._covers(lat, lon) & is_point(points, self._reach_km())

    @abstractmethod
    def latitudes(self) -> tuple[float, float]:
        """Its southern and northern edge."""

    @abstractmethod
    def _reach_km(self) -> float: ...

    @abstractmethod
    def _covers(self, lat: Floats, lon: Floats) -> Mask: ...


@dataclass(frozen=True)
class Circle(Area):
    lat: float
    lon: float
    radius_km: float

    def latitudes(self) -> tuple[float, float]:
        degrees = self.radius_km / KM_PER_DEGREE
        return self.lat - degrees, self.lat + degrees

    def _reach_km(self) -> float:
        return self.radius_km

    def _covers(self, lat: Floats, lon: Floats) -> Mask:
        # Trigonometry is slow, so two cheap bounds settle most points first.
        reach_km = self.radius_km + 0.005  # stored coordinates are right to a few metres
        degrees = reach_km / KM_PER_DEGREE
        north, east = np.abs(lat - self.lat), np.abs(lon - self.lon)
        east = np.minimum(east, 360 - east)
        inside = north + east <= 0.99 * degrees  # going by meridian and parallel is never shorter
        over_a_pole = abs(self.lat) + degrees >= 90
        widest = 180 if over_a_pole else degrees / cos(radians(abs(self.lat) + degrees))
        unsure = np.flatnonzero(~inside & (east <= 1.01 * widest))
        inside[unsure] = distance_km(self.lat, self.lon, lat[unsure], lon[unsure]) <= reach_km
        return inside


@dataclass(frozen=True)
class Box(Area):
    """Runs east from `west`, across the antimeridian if `east` is the smaller."""

    west: float
    south: float
    east: float
    north: float

    def latitudes(self) -> tuple[float, float]:
        return self.south, self.north

    def _reach_km(self) -> float:
        degrees = self.east - self.west + (360 if self.east < self.west else 0)
        return float(box_reach_km(degrees, self.north - self.south, (self.south + self.north) / 2))

    def _covers(self, lat: Floats, lon: Floats) -> Mask:
        join = np.logical_or if self.east < self.west else np.logical_and
        return join(lon >= self.west, lon <= self.east) & (lat >= self.south) & (lat <= self.north)
