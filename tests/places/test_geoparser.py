import gc
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import orjson
import pandas
import pytest

from streamgeo import Document, Geoparser
from streamgeo.errors import InputError, LimitError, SettingsError
from streamgeo.limits import MAX_MENTIONS
from streamgeo.places import votes
from streamgeo.places.resolving.centroid import resolve_centroid
from streamgeo.places.resolving.kmeans import resolve_kmeans
from streamgeo.places.sources import SourceMemory
from streamgeo.text.assets import DATA

WORDS = "Paris Texas TX Springfield Georgia U.S. Calif. St. Louis New York köln Qorvath in of"
SIGNS = ", , . - 's ( ) # #PrayForNepal #new_york @x 🙏🏽 東京 \u0301 \0 \ud83d \n https://t.co/x"
PIECES = WORDS.split() + SIGNS.split(" ")


@pytest.fixture(scope="module")
def texts():
    """Some news, and some nonsense made of awkward pieces."""
    choose = random.Random(0)
    news = [
        orjson.loads(line)["text"] for line in (DATA / "sample.jsonl").read_bytes().splitlines()
    ]
    return news[:40] + [
        "".join(choose.choice(PIECES) + choose.choice(["", " ", " "]) for _ in range(length % 30))
        for length in range(150)
    ]


def documents_of(texts):
    pairs = enumerate(zip(texts, reversed(texts), strict=True))
    return [Document(str(i), text, title[:40], f"paper{i % 3}") for i, (text, title) in pairs]


def test_a_mention_has_its_place_and_hierarchy(geoparser):
    result = geoparser.parse("Hail hit Paris, Texas.")
    paris = result[0]
    assert (paris.text, paris.field, paris.start, paris.end) == ("Paris", "text", 9, 14)
    assert (paris.place_id, paris.geonameid, paris.kind) == ("4717560", 4717560, "city")
    assert [area["name"] for area in paris.ancestors][1:3] == ["Texas", "United States"]
    assert paris.confidence > 0.8
    assert (result.focus["place_id"], result.focus["country"]) == ("4717560", "US")
    assert list(result) == result.places == result[:]


def test_a_doubtful_place_says_so_and_offers_others(geoparser):
    (mention,) = geoparser.parse("A fire broke out in Springfield on Monday.")
    assert mention.confidence < 0.8
    likelihoods = [other["confidence"] for other in mention.alternatives]
    assert 1 <= len(likelihoods) <= 3
    assert likelihoods == sorted(likelihoods, reverse=True)
    assert mention.place_id not in [other["place_id"] for other in mention.alternatives]


def test_the_title_and_the_text_are_read_together(geoparser):
    result = geoparser.parse("Crews worked all night in Paris, Texas.", title="Hail hits Paris")
    assert [(m.field, m.start, m.admin1) for m in result[:2]] == [
        ("title", 10, "Texas"),
        ("text", 26, "Texas"),
    ]


def test_a_part_of_a_hashtag_counts_only_if_it_adds_a_name(geoparser):
    result = geoparser.parse("Floods in Kerala #KeralaFloods #Kerala #PrayForIndia #IndiaFloods")
    assert [(m.text, m.start) for m in result] == [("Kerala", 10), ("Kerala", 32), ("India", 47)]


def test_demonyms_are_an_option(geoparser):
    text = "French farmers blocked roads near Lyon."
    assert [m.text for m in geoparser.parse(text)] == ["Lyon"]
    assert [m.name for m in Geoparser(demonyms=True).parse(text)] == ["France", "Lyon"]


def test_mentions_are_ordered_slices_of_the_text(geoparser, texts):
    results = geoparser.parse_many(texts)
    assert sum(map(len, results)) > 200
    for text, result in zip(texts, results, strict=True):
        done = 0
        for mention in result:
            assert done <= mention.start < mention.end <= len(text)
            assert text[mention.start : mention.end] == mention.text == mention.text.strip()
            assert 0 < mention.confidence <= 1
            assert (mention.lat is None) == (mention.place_id is None)
            done = mention.end


@pytest.mark.parametrize("resolver", ["ranker", "kmeans", "centroid"])
def test_results_do_not_depend_on_order_or_batch(texts, resolver):
    geoparser = Geoparser(resolver=resolver)
    together = geoparser.parse_many(texts)
    assert geoparser.parse_many(texts[::-1])[::-1] == together
    assert [geoparser.parse(text) for text in texts] == together


def test_threads_can_share_a_geoparser(texts):
    shared = Geoparser()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared.parse_many, [texts] * 4)) == [shared.parse_many(texts)] * 4


@pytest.mark.parametrize("tagger", ["fast", "thesis"])
def test_three_steps_in_any_batches_equal_one(texts, tagger):
    geoparser, memory = Geoparser(tagger=tagger), SourceMemory()
    fused, staged = documents_of(texts), documents_of(texts)
    geoparser.locate(fused, SourceMemory())
    tagged = geoparser.tag(staged[:7]) + geoparser.tag(staged[7:])
    looked_up = geoparser.lookup(staged, tagged)
    for part in (slice(0, 1), slice(1, 40), slice(40, 41), slice(41, 41), slice(41, None)):
        geoparser.disambiguate(staged[part], looked_up[part], memory)
    assert staged == fused


def test_the_thesis_methods_can_be_chosen():
    text = "Storms hit Charleston, then Myrtle Beach and Summerville. Police closed roads."
    for resolver, method in (("kmeans", resolve_kmeans), ("centroid", resolve_centroid)):
        geoparser = Geoparser(tagger="thesis", resolver=resolver)
        result, gazetteer = geoparser.parse(text), geoparser.gazetteer
        assert [m.text for m in result] == ["Charleston", "Myrtle Beach", "Summerville"]
        names = [gazetteer.readings(gazetteer.lookup(m.text))["place"] for m in result]
        chosen = method([gazetteer.places[rows] for rows in names])
        wanted = [gazetteer.place(int(rows[i])) for rows, i in zip(names, chosen, strict=True)]
        assert [m.place_id for m in result] == [place.place_id for place in wanted]


def test_the_users_places_always_win_and_blocked_names_never(tmp_path):
    own = tmp_path / "own.csv"
    own.write_text("name,lat,lon,block\nMr Smith,10,20,\nLondon,30,40,\nOslo,,,yes\n")
    for tagger in ("fast", "thesis"):
        geoparser = Geoparser(places_file=own, tagger=tagger)
        result = geoparser.parse("Mr Smith said he flew from Oslo to London.")
        assert [(m.text, m.lat, m.confidence) for m in result] == [
            ("Mr Smith", 10, 1),
            ("London", 30, 1),
        ]
        assert geoparser.parse("Snow fell in London, Ontario.")[0].country == "CA"


def test_too_many_mentions_are_refused(geoparser):
    sentence = "Flights to Nairobi resumed. "
    assert len(geoparser.parse(sentence * MAX_MENTIONS)) == MAX_MENTIONS
    with pytest.raises(LimitError, match="over 20,000 times"):
        geoparser.parse(sentence * (MAX_MENTIONS + 1))
    with pytest.raises(LimitError):
        geoparser.tag([Document("a", sentence * 3 * MAX_MENTIONS)])


def test_a_pin_in_a_post_is_trusted_less_than_the_model_says(geoparser, monkeypatch):
    texts = ["Floods in Lyon tonight https://example.org", "Floods in Lyon tonight"]
    post, plain = (result[0].confidence for result in geoparser.parse_many(texts))
    monkeypatch.setattr(votes, "_TRUST_IN_A_POST", 1)
    judged = [result[0].confidence for result in Geoparser().parse_many(texts)]
    assert [post, plain] == pytest.approx([0.95 * judged[0], judged[1]], abs=0.001)


def test_empty_input(geoparser):
    assert geoparser.parse_many([]) == []
    assert [(len(r), r.focus) for r in geoparser.parse_many(iter(["", " ", "no"]))] == [
        (0, None)
    ] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: g.parse(b"Paris"), "not bytes"),
        (lambda g: g.parse_many(["Paris", None]), "not NoneType"),
        (lambda g: g.parse_many("Paris"), "call parse"),
        (lambda g: g.parse_many({"text": ["Paris"]}), "Pass the column"),
        (lambda g: g.parse_many(pandas.DataFrame({"text": ["Paris"]})), "not a whole DataFrame"),
        (lambda g: g.parse("Paris", lat=95, lon=0), "no point"),
        (lambda g: g.parse("Paris", lat=45), "no point"),
    ],
)
def test_bad_input_names_its_cause(geoparser, call, message):
    with pytest.raises(InputError, match=message):
        call(geoparser)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"tagger": "fats"}, "Did you mean 'fast'"), ({"home": "Qorvath"}, "home setting")],
)
def test_bad_settings_name_their_cause(settings, message):
    with pytest.raises(SettingsError, match=message):
        Geoparser(**settings)


def test_the_default_path_imports_neither_spacy_nor_river():
    script = (
        "import sys; from streamgeo import Geoparser; Geoparser().parse('Rain in Lyon');"
        "print({'spacy', 'river', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("running", [False, True])
def test_parse_many_leaves_the_collector_as_it_was_even_after_an_error(geoparser, running):
    (gc.enable if running else gc.disable)()
    try:
        with pytest.raises(InputError):
            geoparser.parse_many(["Snow in Oslo.", None])
        assert gc.isenabled() == running
    finally:
        gc.enable()
