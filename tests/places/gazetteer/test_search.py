import random

import pytest

from streamgeo.errors import NotFoundError

PARIS, PARIS_TEXAS = "2988507", "4717560"


@pytest.mark.parametrize(
    ("query", "place_id"),
    [
        ("Paris", PARIS),
        ("  PARIS ", PARIS),
        ("Paris, FR", PARIS),
        ("Paris, Europe", PARIS),
        ("Paris, Texas", PARIS_TEXAS),
        ("paris,tx,usa", PARIS_TEXAS),
        ("Paris Texas", PARIS_TEXAS),
        ("Paris (Texas)", PARIS_TEXAS),
        ("Paris, Lamar County", PARIS_TEXAS),
        (PARIS_TEXAS, PARIS_TEXAS),
        ("Georgia", "614540"),
        ("Georgia, US", "4197000"),
        ("New York", "5128581"),
        ("New York, United States", "5128581"),
        ("Lima, Peru", "3936456"),
        ("New York State", "5128638"),
        ("Washington, D.C.", "4140963"),
        ("the Netherlands", "2750405"),
        ("LA", "5368361"),
        ("La.", "4331987"),
        ("Timbuktu", "2449067"),
        ("sao paulo", "3448439"),
        ("Москва", "524901"),
        ("東京", "1850147"),
    ],
)
def test_find(world, query, place_id):
    assert world.find(query).place_id == place_id


def test_a_town_or_an_island_may_stand_for_the_area(world):
    assert world.find("Soho, London").country == "GB"
    assert world.find("Soho, New York City").country == "US"


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("Pariss", "Paris, Île-de-France"),
        ("Philadelpia", "Philadelphia, Pennsylvania"),
        ("Lyon, Japan", "Lyon, Auvergne"),
        ("Qxzzvw", "Check the spelling"),
        ("", "Check the spelling"),
        (",,(", "Check the spelling"),
        ("\ud800\0", "Check the spelling"),
        ("999999999999", "Check the spelling"),
        ("Paris " * 1000, "over 200 characters"),
    ],
)
def test_an_unknown_place_gets_a_hint(world, query, hint):
    with pytest.raises(NotFoundError, match=hint):
        world.find(query)


@pytest.mark.parametrize("place_id", ["", "0", "Paris", "ne:1", "what:1", "-1", "9" * 40])
def test_get_gives_none_for_an_unknown_id(world, place_id):
    assert world.get(place_id) is None


def test_any_place_is_found_by_its_id_and_among_its_namesakes(world):
    for row in random.Random(1).sample(range(len(world)), 150):
        place = world.place(row)
        assert world.get(place.place_id) == place
        assert place.place_id in [p.place_id for p in world.find_all(place.name, 5000)]
        assert row in world.readings(world.lookup(place.name))["place"]


def test_suggestions_are_prominent_first_and_narrow_by_area(world):
    assert world.suggest("lond", 1)[0].label == "London, England, United Kingdom"
    assert world.suggest("san franc", 1)[0].admin1 == "California"
    assert world.suggest("Paris, Tex", 1)[0].place_id == PARIS_TEXAS
    assert len(world.suggest("s", 7)) == 7
    assert world.suggest("", 5) == world.suggest("Paris", 0) == world.suggest("qxzz", 5) == []


@pytest.mark.parametrize("typed", ["Paris", "Springfield", "Washington Township, Penn"])
def test_labels_tell_namesakes_apart_and_lead_back_to_them(world, typed):
    places = world.suggest(typed, 15)
    assert len({place.label for place in places}) == 15
    assert [world.find(place.label).place_id for place in places] == [p.place_id for p in places]
