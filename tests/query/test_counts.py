from collections import Counter
from datetime import timedelta
from itertools import groupby, product
from math import floor

import numpy as np
import pytest
from geopandas import GeoDataFrame

from streamgeo.document import from_millis
from streamgeo.errors import InputError
from streamgeo.query.filters import Filters
from tests.query.world import START, document, lies_in, named, place, sections_of, within


def tally(counts):
    return {count.key: count.count for count in counts.counts}


def from_post(world):
    return [d for d in world.documents.values() if d.source == "post"]


def test_by_place_section_and_day(world):
    documents = from_post(world)
    expected = {
        "place": Counter(place_id for d in documents for place_id in named(d)),
        "section": Counter(name for d in documents for name in sections_of(d)),
        "day": Counter(from_millis(d.time).date().isoformat() for d in documents),
    }
    for by, counts in expected.items():
        found = world.index.counts(by, k=100, source="post")
        assert (tally(found), found.total) == (counts, len(documents))
    most = [count.count for count in world.index.counts("place", k=3, source="post").counts]
    assert most == [n for _, n in expected["place"].most_common(3)]


def test_by_cell_a_document_counts_once_in_each_and_a_country_in_none(world):
    expected = Counter()
    for d in from_post(world):
        points = [(m.lat, m.lon) for m in d.places if m.radius_km <= 111]
        points += [] if d.lat is None else [(d.lat, d.lon)]
        expected.update({(floor(lon / 2) * 2, floor(lat / 2) * 2) for lat, lon in points})
    found = tally(world.index.counts("cell", cell_degrees=2, source="post"))
    assert {tuple(map(float, key.split(",")[:2])): n for key, n in found.items()} == expected


def test_clusters_lie_in_the_box_and_are_named(empty):
    empty.put(
        document("a", "rain", ["Lyon", "Marseille", "Tokyo"]),
        document("b", "rain", ["Marseille"]),
        document("c", "rain", lat=10.0, lon=10.0),
    )
    france, own = empty.index.clusters(cell_degrees=10, box=(0, 0, 20, 60)).clusters
    assert (france.count, france.name, france.places, france.id) == (2, "Marseille", 2, "b")
    assert place("Marseille").lat < france.lat < place("Lyon").lat
    assert (own.count, own.name, own.box, own.id) == (1, None, [10, 10, 20, 20], "c")


@pytest.mark.parametrize("where", [{}, {"box": (-10, 35, 30, 62)}, {"words": "hail"}])
def test_clusters_count_as_searches_do_over_segments_and_deletes(empty, where):
    for _ in range(3):
        empty.add(40)
        empty.seal()
    empty.add(10)
    for id_ in list(empty.documents)[::7]:
        empty.delete(id_)
    found = empty.index.clusters(cell_degrees=0.5, **where)
    assert found.total == empty.index.search(**where).total > 0
    assert found.clusters
    for cluster in found.clusters:
        hits = empty.index.search(**where | {"box": cluster.box}, k=200).hits
        assert cluster.count == len(hits) and cluster.id in [hit.id for hit in hits]


def test_a_few_documents_without_an_hour_make_the_timeline_daily(empty):
    def dated(n, minutes):
        return document(f"t{n}", "rain", published=START + timedelta(minutes=minutes))

    empty.put(*[dated(n, 61 * n) for n in range(20)])  # one happens to be at midnight
    assert empty.index.timeline().step_seconds == 3600
    empty.put(*[dated(n, 0) for n in range(20, 24)])
    assert empty.index.timeline().step_seconds == 86_400


def test_the_timeline_has_no_gaps(empty):
    hours = [0.5, 0.5, 1, 30]
    empty.put(
        *[
            document(f"t{i}", "rain", published=START + timedelta(hours=h))
            for i, h in enumerate(hours)
        ]
    )
    line = empty.index.timeline(buckets=8)
    assert (line.step_seconds, line.counts[0].start) == (6 * 3600, START)
    assert [period.count for period in line.counts] == [3, 0, 0, 0, 0, 1]
    empty.put(document("ancient", "rain", published=START.replace(year=1)))
    line = empty.index.timeline(buckets=8)
    assert len(line.counts) <= 8 and sum(period.count for period in line.counts) == 5


def test_suggestions_put_places_with_documents_first(empty):
    empty.put(document("a", "hail", ["Paris, Texas"]))
    first, second = empty.index.suggest("Paris", k=2)
    assert (first.place_id, first.documents) == (place("Paris, Texas").place_id, 1)
    assert (second.place_id, second.documents) == (place("Paris").place_id, 0)


def test_trending_finds_a_burst_but_not_a_place_that_is_always_busy(empty):
    def day(n, names):
        when = START + timedelta(days=n)
        return [
            document(f"{n}-{i}", "news", [name], published=when) for i, name in enumerate(names)
        ]

    usual = ["London"] * 8 + ["Paris"] * 3
    for n in range(10):
        empty.put(*day(n, usual + ["Oslo"] * (n % 2)))
    assert empty.index.trending().places == []
    empty.put(*day(10, 3 * usual + ["Oslo"] * 14), *day(300_000, ["Rome"]))
    [trend] = empty.index.trending().places
    assert (trend.name, trend.count) == ("Oslo", 14)
    assert 1 < trend.expected < 3
    assert empty.index.trending(until=START + timedelta(days=9, hours=1)).places == []


def test_chance_alone_is_no_trend(empty):
    empty.add(900)
    assert empty.index.trending(until=START + timedelta(days=19)).places == []


def test_the_catalog_gives_the_vectors_and_features_of_the_matches(world):
    catalog, filters, documents = world.index.catalog, Filters(source="post"), from_post(world)
    expected = np.array([d.topics["weights"] for d in documents])
    assert np.allclose(catalog.vectors("lda", filters), expected, atol=1e-3)
    ids, features = catalog.sample(filters, 10)
    assert ids == [documents[i * len(documents) // 10].id for i in range(10)]
    assert features.facts["time"].tolist() == [world.documents[id_].time for id_ in ids]


def values(d, group, inside=None):
    """A document's keys in a group. A spatial group gives those of each mention apart."""
    if group in ("place", "country", "admin1", "admin2"):
        chains = [
            [vars(m), *m.ancestors] for m in d.places if not inside or lies_in(vars(m), inside)
        ]
        if group == "place":
            return [chain[0]["place_id"] for chain in chains]
        return [next((p["place_id"] for p in c if p["kind"] == group), None) for c in chains]
    day = from_millis(d.time).date().isoformat()
    if group == "section":
        return sections_of(d) or [None]
    return [{"day": day, "source": d.source, "lang": d.lang}[group]]


@pytest.mark.parametrize("inside", [None, "Europe", "Lyon"])
@pytest.mark.parametrize(
    "by",
    [
        "country",
        "admin1",
        "admin2",
        "source",
        "lang",
        "place",
        "place,day",
        "day,admin1",
        "country,admin1",
        "source,section",
    ],
)
def test_each_document_counts_once_in_a_cell_of_the_table(world, by, inside):
    place_id, expected, ungrouped = inside and place(inside).place_id, Counter(), 0
    for d in world.documents.values():
        if not inside or within(d, place_id):
            own = [values(d, group, place_id) for group in by.split(",")]
            rows = zip(*own, strict=True) if by == "country,admin1" else product(*own)
            expected.update(cells := {"|".join(row) for row in rows if all(row)})
            ungrouped += not cells
    found = world.index.counts(by.split(","), k=1000, places=inside)
    assert (tally(found), found.ungrouped, found.more) == (expected, ungrouped, 0)


def test_k_keeps_whole_values_of_the_first_group(world):
    countries = world.index.counts("country", k=2)
    crossed = world.index.counts(["country", "day"], k=2)
    assert crossed.more == countries.more == len(world.index.counts("country").counts) - 2
    for country, (code, rows) in zip(
        countries.counts, groupby(crossed.counts, lambda row: row.groups["country"]), strict=True
    ):
        days = [(row.groups["day"], row.count) for row in rows]
        assert (code, sum(n for _, n in days)) == (country.place.country, country.count)
        assert days == sorted(days)


def test_an_area_that_is_never_named_has_its_own_point_and_codes(empty):
    empty.put(document("a", "hail", ["Dallas", "Paris, Texas"], published=START))
    found, texas = empty.index.counts(["admin1", "day"]), place("Texas")
    [row] = found.to_frame("polars").to_dicts()
    assert list(row)[:3] == ["admin1", "day", "documents"]
    expected = {"admin1": "Texas", "day": "2024-03-01", "documents": 1, "country": "US"}
    assert row.items() >= {**expected, "geonameid": texas.geonameid, "lat": texas.lat}.items()
    assert GeoDataFrame.from_features(found).geometry.x.tolist() == [texas.lon]


@pytest.mark.parametrize("by", [["day", "day"], ["day", "place", "lang"], [], "district"])
def test_bad_groups_are_refused(world, by):
    with pytest.raises(InputError, match="group"):
        world.index.counts(by)


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_every_answer_is_a_frame_a_layer_and_a_page(world, backend):
    index, id_ = world.index, next(iter(world.documents))
    for found in (
        *(
            index.search("France"),
            index.search(source="none"),
            index.related(id_),
            index.graph(id_),
        ),
        *(
            index.counts(["cell", "lang"]),
            index.clusters(cell_degrees=5),
            index.timeline(),
            index.trending(),
        ),
    ):
        rows = len(found.table())
        assert len(found.to_frame(backend)) == len(GeoDataFrame.from_features(found)) == rows
        assert found._repr_html_().count("<tr>") == 1 + min(rows, 50)
