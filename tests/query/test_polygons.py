import json
from random import Random

import geopandas
import numpy as np
import pytest
import shapely

from streamgeo.errors import InputError, LimitError
from streamgeo.query.filters import Filters
from streamgeo.query.shapes import geojson
from streamgeo.store.segments.columns import POINT
from tests.query.world import document, place


def ring(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": list(rings)}


def collection(*geometries, **others):
    features = [
        {"type": "Feature", "properties": {"nom": "Rhône"}, "geometry": g} for g in geometries
    ]
    return {"type": "FeatureCollection", **others, "features": features}


def holds(area, *lon_lat):
    points = np.zeros(len(lon_lat), POINT)
    points["lon"], points["lat"] = zip(*lon_lat, strict=True)
    return Filters(within=area).within.holds(points).tolist()


LYON = polygon(ring(4, 45, 6, 46))
FIJI = [(178, -17), (-179, -17), (180, -17), (-180, -17), (0, -17), (170, -17)]


@pytest.mark.parametrize(
    "area",
    [
        {
            "type": "MultiPolygon",
            "coordinates": [[ring(177, -19, 180, -16)], [ring(-180, -19, -178, -16)]],
        },
        polygon(ring(177, -19, 182, -16)),
        polygon(ring(-183, -19, -178, -16)),
        polygon(ring(537, -19, 542, -16)),
        polygon(ring(177, -19, -178, -16)),
        polygon(ring(177, -19, -178, -16)[::-1]),
    ],
)
def test_every_way_to_cross_the_date_line(area):
    assert holds(area, *FIJI) == [True] * 4 + [False] * 2


def test_the_whole_map_a_polar_cap_and_a_hole_beyond_the_date_line():
    assert all(holds(polygon(ring(-180, -90, 180, 90)), *FIJI))
    cap = [[-180, -90], [180, -90], [180, -70], [60, -65], [-60, -65], [-180, -70]]
    assert holds(polygon(cap), (0, -80), (179, -80), (0, -60)) == [True, True, False]
    holed = polygon(ring(170, -19, -170, -16), ring(-179.5, -18, -178, -16.5))
    assert holds(holed, *FIJI[:2]) == [True, False]


def test_random_overlapping_boxes_with_holes():
    random = Random(0)
    corners = [(random.uniform(-170, 130), random.uniform(-80, 40)) for _ in range(40)]
    area = collection(
        *[
            polygon(ring(x, y, x + 40, y + 40), ring(x + 10, y + 10, x + 30, y + 30))
            for x, y in corners
        ]
    )
    points = [(random.randrange(-180, 180), random.randrange(-90, 90)) for _ in range(2000)]
    assert holds(area, *points) == [
        any(10 < max(abs(lon - x - 20), abs(lat - y - 20)) < 20 for x, y in corners)
        for lon, lat in points
    ]


CRS84 = {"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}
SAVED = json.dumps(
    collection(
        None, {"type": "Point", "coordinates": [0, 0]}, polygon(), LYON, name="a", crs=CRS84
    ),
    ensure_ascii=False,
    indent=1,
)


@pytest.mark.parametrize(
    "data",
    [
        *[SAVED.replace("\n", "\r\n").encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")],
        "".join(f"\x1e{json.dumps(f)}\n" for f in collection(None, LYON)["features"]).encode(),
        json.dumps(polygon([[x, y, 210.5] for x, y in ring(4, 45, 6, 46)[:-1]])).encode(),
        json.dumps({"type": "GeometryCollection", "geometries": [LYON]}).encode(),
    ],
    ids=range(6),
)
def test_files_as_they_are_saved(tmp_path, data):
    (path := tmp_path / "area.geojson").write_bytes(data)
    assert Filters(within=str(path)) == Filters(within=path) == Filters(within=LYON)


def test_objects_and_saved_filters():
    filters = Filters(within=shapely.geometry.shape(LYON), about="France", since="2024-05-01")
    layer = geopandas.GeoSeries([shapely.geometry.shape(LYON)], crs=4326)
    assert Filters(within=list(layer)).within == filters.within
    assert holds(layer.to_crs(3857), (5, 45.5), (3, 45.5)) == [True, False]
    assert filters.within == Filters(within=json.dumps(LYON)).within
    assert Filters.of(json.loads(json.dumps(filters.to_dict(), default=str))) == filters


def test_a_property_may_be_nan():
    shape = polygon(ring(4, 45, 6, 46))
    text = json.dumps({"type": "Feature", "properties": {"cases": float("nan")}, "geometry": shape})
    assert geojson.read_polygons(text) == geojson.read_polygons(shape)


@pytest.mark.parametrize(
    ("area", "message"),
    [
        ("missing.geojson", "Cannot read missing.geojson"),
        ('{"type": "Polygon"', "not GeoJSON"),
        ({"type": "Point", "coordinates": [4, 45]}, "no GeoJSON Polygon"),
        ({"type": "Topology"}, "no GeoJSON Polygon"),
        (polygon(ring(445277, 5621521, 667916, 5780349)), "EPSG:4326"),
        (polygon(ring(35, 139, 36, 140)), r"not \[longitude, latitude\]"),
        (polygon([[0, 0], [1, None], [1, 1]]), "not .longitude"),
        (polygon([[0, 0], [1, 1]]), "needs three"),
        ({"type": "Polygon", "coordinates": ring(4, 45, 6, 46)}, "broken polygon"),
        ({"type": "MultiPolygon", "coordinates": 5}, "broken polygon"),
    ],
)
def test_bad_areas_are_named(area, message):
    with pytest.raises(InputError, match=message):
        Filters(within=area)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CORNERS", "MAX_POLYGONS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(geojson, limit, 1)
    with pytest.raises(LimitError, match="Simplify"):
        Filters(within=json.dumps(collection(LYON, LYON)))


def test_it_is_what_a_document_is_about_that_must_lie_inside(empty):
    empty.put(
        document("lyon", "rain", ["Lyon", "Oslo"]),
        document("aside", "rain", ["Oslo", "Lyon"]),
        document("written there", "rain", lat=45.5, lon=5.0),
        document("written there of Oslo", "rain", ["Oslo"], lat=45.5, lon=5.0),
        document("france", "rain", ["France"]),
    )

    def found(area):
        return {hit.id for hit in empty.index.search(within=area).hits}

    assert found(LYON) == {"lyon", "written there"}
    x, y = place("France").lon, place("France").lat
    assert found(polygon(ring(x - 0.5, y - 0.5, x + 0.5, y + 0.5))) == set()
    assert found(polygon(ring(-4, 43, 8, 51))) == {"lyon", "written there", "france"}
    assert [row.name for row in empty.index.counts("place", within=LYON).counts] == ["Lyon"]
