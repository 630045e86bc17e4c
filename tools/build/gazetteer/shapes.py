"""Read Natural Earth's shapefiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapefile

from streamgeo.places.sphere import arc_km, to_lat_lon, unit_vectors

_FOLDER = "cartopy/env/share/cartopy/shapefiles/natural_earth"


@dataclass(frozen=True)
class Shape:
    fields: dict[str, Any]
    points: np.ndarray  # unit vectors along its outline or course


def shapes(sources: Path, layer: str) -> Iterator[Shape]:
    with shapefile.Reader(sources / _FOLDER / f"{layer}.shp") as reader:
        for item in reader.iterShapeRecords():
            if item.shape.points:
                lon, lat = np.array(item.shape.points).T
                fields = {name.lower(): value for name, value in item.record.as_dict().items()}
                yield Shape(fields, unit_vectors(lat, lon))


def records(sources: Path, layer: str) -> Iterator[dict[str, Any]]:
    with shapefile.Reader(sources / _FOLDER / f"{layer}.shp") as reader:
        for record in reader.iterRecords():
            yield {name.lower(): value for name, value in record.as_dict().items()}


def extent(points: np.ndarray) -> tuple[float, float, float]:
    """The middle of some unit vectors, and their typical distance from it in km."""
    lat, lon = to_lat_lon(points.sum(axis=0))
    spread = np.sqrt(np.mean(arc_km(points, unit_vectors(lat, lon)) ** 2))
    return float(lat), float(lon), float(spread)
