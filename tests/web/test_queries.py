import csv
from dataclasses import fields

import orjson
import pytest

from streamgeo.document import dumps
from streamgeo.query.filters import Filters
from streamgeo.web.parameters import Where
from tests.support import RedisServer
from tests.web.support import error, serving

ID = "sample-002"


@pytest.mark.parametrize(
    ("url", "call"),
    [
        ("search?place=France&k=3&words=", lambda i: i.search("France", k=3)),
        (
            "search?place=Lyon&place=Bergen&match=any&order=time",
            lambda i: i.search(["Lyon", "Bergen"], match="any", order="time"),
        ),
        ("search?box=170,-50,-170,0", lambda i: i.search(box=(170, -50, -170, 0))),
        (
            "search?since=2026-12-20T23:00+12:00&k=0",
            lambda i: i.search(since="2026-12-20T11:00Z", k=0),
        ),
        ("search?near=Lyon&radius_km=120", lambda i: i.search(near="Lyon", radius_km=120)),
        (f"related?id={ID}&by=place&k=4", lambda i: i.related(ID, by="place", k=4)),
        (
            "related?text=Snow+in+Chamonix&by=place",
            lambda i: i.related(text="Snow in Chamonix", by="place"),
        ),
        (f"graph?id={ID}&k=3&depth=2", lambda i: i.graph(ID, k=3, depth=2)),
        ("counts?by=section&place=France", lambda i: i.counts("section", places="France")),
        (
            "counts?by=admin1&by=day&about=France",
            lambda i: i.counts(["admin1", "day"], about="France"),
        ),
        ("search?words=snow+OR+rain&lang=en", lambda i: i.search(words="snow OR rain", lang="en")),
        ("clusters?cell_degrees=10", lambda i: i.clusters(cell_degrees=10)),
        ("timeline?words=snow", lambda i: i.timeline(words="snow")),
        ("trending", lambda i: i.trending()),
        ("places?q=Pari&k=4", lambda i: i.suggest("Pari", k=4)),
        ("topics/map?topic=0", lambda i: i.topic_map(0)),
        ("compare?first=Lyon&second=Bergen", lambda i: i.compare("Lyon", "Bergen")),
        ("sections", lambda i: i.sections()),
    ],
)
def test_a_route_answers_as_the_index_does(sample, url, call):
    assert sample.http.get(f"/api/{url}").json() == orjson.loads(dumps(call(sample.index)))


def test_polygons_come_as_a_parameter_or_a_body_and_never_as_a_path(sample, tmp_path):
    area = {"type": "Polygon", "coordinates": [[[4, 45], [6, 45], [6, 46], [4, 46]]]}
    (path := tmp_path / "area.geojson").write_bytes(dumps(area))
    expected = sample.index.search(within=path)
    assert 0 < expected.total < len(sample.index)
    asked = sample.http.get("/api/search", params={"within": path.read_text()})
    assert asked.content == sample.http.post("/api/search", json=area).content == dumps(expected)
    table = sample.http.post("/api/counts?by=admin1&by=day&format=csv", json=area).text
    assert table == sample.index.counts("admin1,day", within=area).table().to_csv()
    for route in ("search", "events", f"related?id={ID}&"):
        url = f"/api/{route}{'' if '?' in route else '?'}within={path}"
        assert "not GeoJSON" in error(sample.http.get(url), 422)
    assert "no GeoJSON" in error(sample.http.post("/api/search", json=str(path)), 422)
    assert "twice" in error(sample.http.post("/api/search?within=x", json=area), 422)


def test_every_filter_is_a_parameter():
    names = {field.serialization_alias or name for name, field in Where.model_fields.items()}
    assert names == {field.name for field in fields(Filters)}


def test_related_takes_a_document_as_the_body(sample):
    body = {"text": "A storm surge has flooded the harbour in Bergen."}
    hits = sample.http.post("/api/related?k=3", json=body).json()["hits"]
    assert [hit["place"] for hit in hits] == ["Bergen"] * 3


def test_topics_come_with_terms_and_documents(sample):
    for kind in ("lda", "contextual"):
        found = sample.http.get(f"/api/topics?kind={kind}&terms=4&k=2").json()
        assert {(len(t["terms"]), len(t["documents"])) for t in found["topics"]} == {(4, 2)}


def test_csv_pages_through_its_headers(sample):
    query, ids = {"place": "France", "format": "csv", "k": 10}, []
    while query.get("cursor", "") is not None:
        page = sample.http.get("/api/search", params=query)
        ids += [row["id"] for row in csv.DictReader(page.text.splitlines())]
        query["cursor"] = page.headers.get("x-next-cursor")
    assert len(set(ids)) == len(ids) == int(page.headers["x-total-count"]) > 10


def test_geojson_has_longitude_first(sample):
    found = sample.http.get("/api/search?place=Timbuktu&format=geojson")
    assert found.headers["content-type"] == "application/geo+json"
    assert found.json()["features"][0]["geometry"]["coordinates"] == pytest.approx([-3, 17], abs=1)


@pytest.mark.parametrize(
    ("url", "status", "says"),
    [
        ("search?k=10001", 422, "10000"),
        ("search?k=many", 422, "k:"),
        ("search?sectoin=arts", 422, "Did you mean 'section'?"),
        ("search?section=arts&section=weather", 422, "section is given 2 times"),
        ("stats?namespace=other", 422, "takes none"),
        (f"documents?id={ID}&id=b", 422, "id is given 2 times"),
        (f"documents/{ID}?fields=text", 422, "'fields'"),
        ("search?since=soon", 422, "2024-05-01"),
        ("search?" + "&".join(f"place={n}" for n in range(33)), 422, "32"),
        ("search?words=" + "a" * 1001, 422, "1,000"),
        ("search?words=" + "a" * 40_000, 414, "32,768"),
        ("search?place=Lyonnnx", 404, "Lyonnnx"),
        ("counts", 422, "Give the parameter 'by'"),
        ("related", 422, "id or a text"),
        (f"related?id={ID}&by=stroy", 422, "Did you mean 'story'?"),
        ("graph?id=none", 404, "not found"),
        ("nothing", 404, "/docs"),
        ("enrich", 405, "GET /api/enrich"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_failure_names_its_cause(sample, url, status, says):
    assert says in error(sample.http.get(f"/api/{url}"), status)


def test_a_write_with_an_unknown_parameter_changes_nothing(empty):
    assert "'source'" in error(empty.http.post("/api/documents?source=wire", content="Rain."), 422)
    assert len(empty.index) == 0


@pytest.mark.parametrize(("route", "name"), [("clusters", "cell_degrees"), ("trending", "hours")])
def test_the_stated_bounds_are_accepted(sample, route, name):
    listed = sample.http.get("/openapi.json").json()["paths"][f"/api/{route}"]["get"]["parameters"]
    [schema] = [parameter["schema"] for parameter in listed if parameter["name"] == name]
    for bound in (schema["minimum"], schema["maximum"]):
        assert sample.http.get(f"/api/{route}", params={name: bound}).status_code == 200


def test_a_model_that_is_not_there_yet_is_a_conflict(empty):
    assert error(empty.http.get("/api/topics"), 409)


def test_status_routes_follow_the_store(empty):
    before = empty.http.get("/api/changes").json()
    empty.index.add({"id": "a", "text": "Rain."})
    added = empty.http.get("/api/changes").json()
    assert empty.http.get("/api/stats").json()["documents"] == added["documents"] == 1
    empty.index.delete("a")
    deleted = empty.http.get("/api/changes").json()
    assert before["position"] < added["position"] < deleted["position"]
    assert empty.http.get("/api/stream").json() is None


def test_a_lost_store_is_reported_and_then_found_again(settings, tmp_path):
    with RedisServer(tmp_path) as redis, serving(settings, redis_url=redis.url) as site:
        assert site.http.get("/api/health").json() == {"status": "ok"}
        redis.kill()
        assert str(redis.port) not in error(site.http.get("/api/health"), 503)
        assert str(redis.port) in error(site.http.get("/api/search"), 503)
        redis.start()
        assert site.http.get("/api/search").json()["total"] == 0


def test_every_json_answer_has_a_schema(sample):
    for path, operations in sample.http.get("/openapi.json").json()["paths"].items():
        for operation in operations.values():
            for answer in operation["responses"].values():
                json = answer.get("content", {}).get("application/json")
                assert json is None or json["schema"], path
