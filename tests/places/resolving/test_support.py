import numpy as np
import pytest

from streamgeo.places.gazetteer import schema
from streamgeo.places.resolving.names import Names
from streamgeo.places.resolving.ranker import Readings
from streamgeo.places.resolving.shortlists import pack
from streamgeo.places.resolving.support import RELATIONS
from streamgeo.places.spans import SPAN
from streamgeo.places.sphere import distance_km

# Each name's document, offset and readings, which are believed equally.
NAMES = [
    (0, 0, ["Paris, France", "Paris, Texas"]),
    (0, 20, ["Dallas, Texas"]),
    (0, 300, ["Texas"]),
    (1, 0, ["Lyon, France"]),
]


@pytest.fixture(scope="module")
def support(geoparser):
    find, spans = geoparser.gazetteer.find, np.zeros(len(NAMES), SPAN)
    spans[["row", "start", "name", "weight"]] = [
        (2 * document + 1, start, i, 1) for i, (document, start, _) in enumerate(NAMES)
    ]
    lists = [(d, pack([find(p).row for p in own], schema.OWN)) for d, _, own in NAMES]
    readings = Readings(Names.of(spans, lists), geoparser.gazetteer)
    rows = readings.support(np.zeros(len(readings.rows), np.float32))
    return dict(zip([place for *_, own in NAMES for place in own], rows, strict=True))


def test_votes_add_up_by_relation(support):
    def of(place, relation, beside=False):
        return support[place][RELATIONS.index(relation) + beside * len(RELATIONS)]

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
