import math
from random import Random

import numpy as np
import pytest

from streamgeo.arrays.ragged import Ragged
from streamgeo.places.gazetteer import schema
from streamgeo.places.resolving.names import Names
from streamgeo.places.resolving.ranker import Readings
from streamgeo.places.resolving.shortlists import pack
from streamgeo.places.resolving.support import RELATIONS
from streamgeo.places.spans import SPAN
from streamgeo.places.sphere import EARTH_KM, distance_km

# Each name's document, offset and readings, which are believed equally.
NAMES = [
    (0, 0, ["Paris, France", "Paris, Texas"]),
    (0, 20, ["Dallas, Texas"]),
    (0, 300, ["Texas"]),
    (1, 0, ["Lyon, France"]),
]


def support_of(names, gazetteer):
    spans = np.zeros(len(names), SPAN)
    spans[["row", "start", "name", "weight"]] = [
        (2 * document + 1, start, i, 1) for i, (document, start, _) in enumerate(names)
    ]
    lists = Ragged.from_bytes(
        [pack((row, schema.OWN) for row in rows) for *_, rows in names], schema.ENTRY
    )
    readings = Readings(Names(spans, spans["row"].astype(np.int64) // 2, lists), gazetteer)
    return readings.support(np.zeros(len(readings.rows), np.float32))


@pytest.fixture(scope="module")
def support(geoparser):
    find = geoparser.gazetteer.find
    names = [(d, start, [find(place).row for place in own]) for d, start, own in NAMES]
    rows = support_of(names, geoparser.gazetteer)
    return dict(zip([place for *_, own in NAMES for place in own], rows, strict=True))


def relations(places, a, b):
    p, q = places[a], places[b]
    km = EARTH_KM * math.dist(*(place[["x", "y", "z"]].item() for place in (p, q)))
    county, region, country = (p[x] == q[x] >= 0 for x in ("admin2", "admin1", "country"))
    alike = p["kind"] == schema.COUNTRY or (p["kind"] == schema.ADMIN1 and country)
    local = max(p["radius_km"], q["radius_km"]) < 120
    near = [(local or reach > 120) / (1 + (km / reach) ** 4) for reach in (30, 120, 500, 2000)]
    inside = b in (p["admin1"], p["admin2"]), b == p["country"]
    holds = a in (q["admin2"], q["admin1"], q["country"])
    extent = (q["kind"] != schema.COUNTRY) / (1 + (km / (1.2 * q["radius_km"] + 10)) ** 4)
    close = np.array([*near, county, region, country, *inside, holds, extent]) * (
        country or km < 3000
    )
    return np.array([1, q["prominence"] < 4.7, alike and p["kind"] == q["kind"], *close])


def test_support_is_its_formula_whatever_else_is_in_the_batch(geoparser):
    gazetteer, random = geoparser.gazetteer, Random(0)
    some = ("Paris", "Texas", "Georgia", "France", "Springfield", "Lamar County", "Ontario")
    rows = [place.row for name in some for place in gazetteer.find_all(name, 4)]
    names = [
        (document, 30 * i, random.sample(rows, random.randint(1, 3)))
        for document, count in enumerate((5, 1, 30, 2))
        for i in range(count)
    ]
    wanted = []
    for i, (document, start, own) in enumerate(names):
        for a in own:
            wanted.append(sums := np.zeros((2, len(RELATIONS))))
            for j, (other_document, other_start, others) in enumerate(names):
                if other_document == document and 0 < abs(i - j) <= 24:
                    votes = np.mean([relations(gazetteer.places, a, b) for b in others], axis=0)
                    sums += np.outer([1, abs(start - other_start) < 50], votes)
    found = support_of(names, gazetteer)
    assert found[:, :-1] == pytest.approx(np.reshape(wanted, (len(found), -1)), abs=1e-3)
    alone = [support_of([n for n in names if n[0] == d], gazetteer) for d in range(4)]
    assert (np.concatenate(alone) == found).all()


def test_votes_add_up_by_relation(support):
    def of(place, relation, beside=False):
        return round(support[place][RELATIONS.index(relation) + beside * len(RELATIONS)], 4)

    assert (of("Paris, Texas", "same region"), of("Paris, Texas", "same region", True)) == (2, 1)
    assert (of("Paris, Texas", "inside a named region"), of("Paris, France", "same country")) == (
        1,
        0,
    )
    assert (of("Dallas, Texas", "same region"), of("Texas", "holds a named place")) == (1.5, 1.5)


def test_nearness_falls_with_the_fourth_power(support):
    km = distance_km(33.661, -95.556, 32.783, -96.807)
    wanted = 1 / (1 + (km / 120) ** 4)
    assert support["Paris, Texas"][RELATIONS.index("within 120 km")] == pytest.approx(wanted, 0.01)


def test_clusters_pull_near_readings_but_not_through_their_own_name(support):
    assert support["Paris, Texas"][-1] > 0.2
    assert support["Paris, France"][-1] < 0.001


def test_documents_do_not_hear_each_other(support):
    assert not support["Lyon, France"].any()
