from datetime import UTC, date, datetime, timedelta

import pytest

from streamgeo.errors import InputError, LimitError
from streamgeo.query.filters import Filters


def test_text_gives_the_same_filters_as_values():
    typed = Filters(near=" 45.7, 4.8", radius_km="5", box="1 2 3 4", topic="0", section="Sports")
    assert typed == Filters(
        near=(45.7, 4.8), radius_km=5, box=[1, 2, 3, 4], topic=0, section="sports"
    )
    assert Filters(places=["Lyon", " Lyon ", "", 2988507]).places == ("Lyon", "2988507")
    assert Filters(near="2988507").near == "2988507"
    assert Filters(near="Paris, Texas").near == "Paris, Texas"


def test_blank_values_set_nothing():
    assert not Filters(places=[], words=" ", since="", topic=None, match="any")
    assert Filters(topic=0)


def test_times():
    day = datetime(2024, 5, 1, tzinfo=UTC)
    for value in ("2024-05-01", date(2024, 5, 1), "2024-05-01 00:00", "2024-05-01T02:00+02:00"):
        assert Filters(since=value).since == day
    assert Filters(until="2024-05-01").but(words="rain").until == day + timedelta(days=1)
    assert Filters(until="9999-12-31").until.year == 9999
    age = datetime.now(UTC) - Filters(since="36h").since
    assert abs(age - timedelta(hours=36)) < timedelta(minutes=5)


def test_a_map_that_has_wrapped_around_the_world():
    assert Filters(box=(-400, -80, 300, 80)).box == (-180, -80, 180, 80)
    assert Filters(box=(-190, 0, -170, 1)).box == (170, 0, -170, 1)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"plce": "Lyon"}, "Did you mean 'places'"),
        ({"match": "some"}, "all, any"),
        ({"radius_km": 5}, "needs a centre"),
        ({"near": "95,4"}, "latitude"),
        ({"near": "1,2,3"}, "lat,lon"),
        ({"near": "Lyon", "radius_km": "nan"}, "finite"),
        ({"box": "0,10,5,0"}, "upside down"),
        ({"box": 5}, "west,south,east,north"),
        ({"since": "03/04/2024"}, "2024-05-01"),
        ({"since": "99999999999d"}, "2024-05-01"),
        ({"since": "2024-05-02", "until": "2024-05-01"}, "before"),
        ({"topic": 1.5}, "whole"),
        ({"confidence": 80}, "at most 1"),
    ],
)
def test_bad_values_are_named(given, message):
    with pytest.raises(InputError, match=message):
        Filters.of(given)


@pytest.mark.parametrize("given", [{"places": list(range(33))}, {"words": "rain " * 201}])
def test_limits(given):
    with pytest.raises(LimitError, match="the limit is"):
        Filters(**given)
