import pytest

from streamgeo import Document, Geoparser
from streamgeo.errors import SettingsError
from streamgeo.places.gazetteer import folder, load_gazetteer
from streamgeo.places.gazetteer.tables import Draft, Tables
from streamgeo.settings import Settings

OWN = """name,lat,lon,kind,in,population,aliases,same_as,block
Mt. Qorvath Depot,45.76,4.84,,,,The Depot;Depot 7,,
Zelim,31.5,-99.5,city,Oklahoma,"1,200",,,
Springfield,,,,,,,"Springfield, Oregon",
Old Z,,,,,,,Zelim,
Oslo,,,,,,,,yes
Paris Hilton,,,,,,,,yes
"""


@pytest.fixture
def load(tmp_path):
    def load(content, **settings):
        path = tmp_path / "own.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_gazetteer(Settings(places_file=path, **settings))

    return load


def test_places_and_aliases_can_be_found(load):
    own = load(OWN)
    depot, zelim = own.find("Mount Qorvath Depot"), own.find("old z")
    assert (depot.kind, depot.country, depot.ancestors[0]["name"]) == ("landmark", "FR", "Rhône")
    assert (zelim.label, zelim.population) == ("Zelim, Oklahoma, United States", 1200)
    assert own.get(depot.place_id) == own.find("Depot 7, France") == own.suggest("mt qor")[0]
    assert (depot.place_id[:5], depot.geonameid) == ("user:", None)
    assert [place.admin1 for place in own.find_all("Springfield", 2)] == ["Oregon", "Illinois"]


def test_the_geoparser_follows_the_file_and_others_do_not(load, tmp_path):
    load(OWN)
    text = "Paris Hilton flew from Oslo to Springfield, then saw Mount Qorvath Depot and Paris."
    own = Geoparser(places_file=tmp_path / "own.csv").parse(text)
    assert [(m.text, m.admin1) for m in own] == [
        ("Springfield", "Oregon"),
        ("Mount Qorvath Depot", "Auvergne-Rhône-Alpes"),
        ("Paris", "Île-de-France"),
    ]
    assert [m.country for m in Geoparser().parse("She flew from Oslo.")] == ["NO"]


@pytest.mark.parametrize(
    ("written", "found"), [("The Depot", True), ("the Depot", True), ("the depot", False)]
)
def test_a_name_of_everyday_words_needs_one_capital(load, tmp_path, written, found):
    load(OWN)
    own = Geoparser(places_file=tmp_path / "own.csv").parse(f"A fire broke out at {written} today.")
    assert [(m.text, m.name) for m in own] == [(written, "Mt. Qorvath Depot")] * found


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffName;Latitude;Longitude\r\nZelim;45,5;-4,25\r\n;;\r\n",
        "My places\n\nname\tlng\tlat\tnotes\tpopulation\n Zelim \t4.25° W\t45°30′ N\tok\tN/A\n",
        "name, lat, lon\nZelim, 45.5, -4.25\nZelim, 45.5, -4.25",
    ],
)
def test_a_file_as_people_save_it(load, content):
    [place] = load(content).find_all("Zelim")
    assert (place.name, place.lat, place.lon, place.country) == ("Zelim", 45.5, -4.25, None)


@pytest.mark.parametrize("row", [",Total,4,6,,", ",Grand Total:,,6,,", "TOTAL,,4,6,2,"])
def test_a_row_of_totals_is_no_place(load, caplog, row):
    own = load(f"n,name,lat,lon,kind,block\n1,Zelim,1,2,,\nTotal,Albaq,3,4,,\n{row}\n")
    assert (own.find("Albaq").lat, own.lookup("Total"), own.lookup("Grand Total")) == (3, -1, -1)
    assert "own.csv:4: Skipped as a row of totals" in caplog.text


def test_total_can_still_be_a_name(load, caplog):
    assert load("name,lat,lon,kind\nTotal,4,6,landmark\n").find("Total").lat == 4
    assert load("name,same_as\nTotal,Lyon\n").find("Total").name == "Lyon"
    assert load("name,block\nTotal,1\n").lookup("Total") >= 0
    assert not caplog.text


def test_an_edit_is_seen_and_keeps_the_id(load):
    before = load("name,lat,lon\nZelim,1,2\n").find("Zelim")
    after = load("name,lat,lon\nAlbaq,5,5\nZelim,1.5,2\n").find("Zelim")
    assert (after.place_id, after.lat) == (before.place_id, 1.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Zelim,1,2\n", 'no "name" column'),
        ("name,lat,latitude\n", "Two columns"),
        ("name,lat,lon\nZelim,1,2\nAlbaq,120,2\n", "own.csv:3: The latitude"),
        ("name,lat,lon\nZelim,1,\n", "own.csv:2: The longitude"),
        ("name,lat,lon\nZelim,,\n", "exactly one of"),
        ("name,lat,lon,block\nZelim,1,2,yes\n", "exactly one of"),
        ("name,block\nZelim,maybe\n", "must be yes"),
        ("name,block\n?!,yes\n", "needs 1 to 200 letters"),
        ("name,lat,lon,kind\nZelim,1,2,cty\n", "Did you mean 'city'"),
        ("name,lat,lon,population\nZelim,1,2,many\n", "not a whole number"),
        ("name,same_as\nZ,Pariss\n", "own.csv:2: Unknown place 'Pariss'. Did you mean: Paris"),
        ("name,same_as\nZ,Paris, Texas\n", "Quote values"),
        ("name,block\nZürich,yes\n".encode("cp1252"), "CSV UTF-8"),
        ("name,block\nZürich,yes\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(load, content, message):
    with pytest.raises(SettingsError, match=message):
        load(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(SettingsError, match="Cannot read the places file"):
        load_gazetteer(Settings(places_file=tmp_path / "none.csv"))


def test_more_places_than_the_spare_rows_hold(load, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "SPARE_ROWS", 8)
    (small := tmp_path / "small").mkdir()
    folder.write(small, Tables.of([Draft(1, "Oslo", 59.9, 10.7, "PPLC")]))
    own = load("name,lat,lon\n" + "".join(f"Pier {i},{i},0\n" for i in range(50)), gazetteer=small)
    for name, lat in [("Oslo", 59.9), *((f"Pier {i}", i) for i in range(50))]:
        [row] = own.readings(own.lookup(name))["place"]
        assert own.place(row).lat == own.find(name).lat == lat


BY_SOURCE = """name,lat,lon,same_as,block,source
Tripoli,,,"Tripoli, Lebanon",,Daily Star; naharnet
Springfield,,,"Springfield, Oregon",,
Springfield,,,"Springfield, Ohio",,herald
York,,,"York, Nebraska",,herald
Oslo,,,,yes,herald
Qorvath Depot,45.76,4.84,,,herald
"""


@pytest.mark.parametrize("tagger", ["fast", "thesis"])
@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("daily star", "Gunmen fought in Tripoli.", ["LB"]),
        ("naharnet", "Gunmen fought in TRIPOLI.", ["LB"]),
        ("naharnet", "Gunmen fought in Tripoli, Libya.", ["LY", "LY"]),
        ("herald", "Gunmen fought in Tripoli.", ["LY"]),
        (None, "Gunmen fought in Tripoli.", ["LY"]),
        ("herald", "Hail hit Springfield and York.", ["Ohio", "Nebraska"]),
        ("naharnet", "Hail hit Springfield.", ["Oregon"]),
        ("herald", "Hail hit New York on Monday.", ["New York"]),
        ("herald", "Snow fell in Oslo and at Qorvath Depot.", ["FR"]),
        ("naharnet", "Snow fell in Oslo and at Qorvath Depot.", ["NO"]),
    ],
)
def test_a_row_can_be_limited_to_sources(tmp_path, tagger, source, text, expected):
    (tmp_path / "own.csv").write_text(BY_SOURCE)
    geoparser = Geoparser(places_file=tmp_path / "own.csv", tagger=tagger)
    whole, staged = (
        [Document("a", "Rain in Lima.", source="herald"), Document("b", text, source=source)]
        for _ in range(2)
    )
    geoparser.locate(whole)
    geoparser.disambiguate(staged, geoparser.lookup(staged, geoparser.tag(staged)))
    pins = [m.admin1 if m.country == "US" else m.country for m in whole[1].places if m.country]
    assert pins == expected
    assert staged[1].places == whole[1].places


def test_a_sources_names_can_be_searched_for_but_hide_no_other_place(load):
    own = load(BY_SOURCE)
    assert own.find("Tripoli").country == "LY"
    assert own.find("Qorvath Depot").country == "FR"
