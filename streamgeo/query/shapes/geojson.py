"""Reading the polygons of a GeoJSON file, text or object."""

import json
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from streamgeo.errors import InputError, LimitError
from streamgeo.query.shapes.polygons import Polygons, Ring

MAX_BYTES = 64 << 20
MAX_CORNERS = 2_000_000
MAX_POLYGONS = 50_000

_MAX_LONGITUDE = 3600  # a web map that has been dragged around the world gives more than 180
_PARTS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}
_SAVE_AS = "Save it as GeoJSON in EPSG:4326 (in QGIS: Export, Save Features As)."
_SIMPLIFY = "Simplify it (in QGIS: Vector, Geometry Tools, Simplify)."


def read_polygons(value: object) -> Polygons:
    """The polygons of a file, of GeoJSON as text or a dict, or of a `__geo_interface__`.

    Points and lines among them are passed over.
    """
    if isinstance(value, Polygons):
        return value
    if isinstance(value, str) and value.lstrip().startswith("{"):
        return parse_polygons(value.encode(errors="replace"))
    if not isinstance(value, str | PathLike):
        layer: Any = value
        return _polygons(layer.to_crs(4326) if getattr(layer, "crs", None) else value, "The area")
    try:
        with Path(value).expanduser().open("rb") as file:
            return parse_polygons(file.read(MAX_BYTES + 1), str(value))
    except OSError as error:
        raise InputError(f"Cannot read {value}: {error.strerror}. Give a GeoJSON file.") from None


def parse_polygons(data: bytes, name: str = "The area") -> Polygons:
    """The polygons of a GeoJSON text. This never opens a file, so it is safe for requests."""
    if len(data) > MAX_BYTES:
        raise LimitError(f"{name} is over the limit of {MAX_BYTES >> 20} MiB. {_SIMPLIFY}")
    text = data.decode(json.detect_encoding(data), "replace")  # only properties can be garbled
    try:
        value = json.loads(text)  # unlike orjson, it takes the NaN of a data frame's empty property
    except (ValueError, RecursionError) as error:
        try:  # a feature on each line, as in QGIS's "GeoJSON - Newline Delimited"
            value = [json.loads(line) for line in map(str.strip, text.split("\n")) if line]
        except (ValueError, RecursionError):
            raise InputError(f"{name} is not GeoJSON: {error}. {_SAVE_AS}") from None
    return _polygons(value, name)


def _polygons(value: object, name: str) -> Polygons:
    polygons: list[list[Ring]] = []
    corners = 0
    try:
        for rings in _coordinates(value):
            corners += sum(map(len, rings))
            if corners > MAX_CORNERS or len(polygons) == MAX_POLYGONS:
                limits = f"{MAX_POLYGONS:,} polygons and {MAX_CORNERS:,} corners"
                raise LimitError(f"{name} is over the limit of {limits}. {_SIMPLIFY}")
            polygons.append([_ring(ring, name) for ring in rings])
    except InputError:
        raise
    except (TypeError, ValueError, LookupError, OverflowError, RecursionError):
        raise InputError(
            f"{name} has a broken polygon. Its coordinates must be a list of rings, each a list "
            "of [longitude, latitude]."
        ) from None
    if not polygons:
        raise InputError(
            f"{name} has no GeoJSON Polygon or MultiPolygon. For the area around a point, use "
            f"`near`. For another format: {_SAVE_AS}"
        )
    return Polygons(polygons)


def _coordinates(value: object) -> Iterator[list[list[list[float]]]]:
    """The rings of each polygon that is not empty."""
    value = getattr(value, "__geo_interface__", value)
    if isinstance(value, list | tuple):
        for part in value:
            yield from _coordinates(part)
    elif isinstance(value, Mapping):
        kind = value.get("type")
        if kind == "Feature":
            yield from _coordinates(value.get("geometry"))
        elif kind in _PARTS:
            yield from _coordinates(value.get(_PARTS[kind]))
        elif kind in ("Polygon", "MultiPolygon"):
            given = value["coordinates"]
            yield from filter(any, [given] if kind == "Polygon" else given)


def _ring(corners: list[list[float]], name: str) -> Ring:
    ring = np.array([(corner[0], corner[1]) for corner in corners], np.float64)  # without heights
    if len(ring) < 3:
        raise InputError(f"{name} has a ring of {len(ring)} corners, but a polygon needs three.")
    on_earth = (np.abs(ring) <= (_MAX_LONGITUDE, 90.0001)).all(axis=1)
    if not on_earth.all():
        raise InputError(
            f"{name} has the corner {ring[on_earth.argmin()].tolist()}, which is not [longitude, "
            f"latitude] in degrees. {_SAVE_AS}"
        )
    return ring
