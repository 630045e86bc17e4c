from datetime import timedelta

import orjson
import pytest

from streamgeo import Index
from streamgeo.errors import InputError
from tests.stories.news import COMET, FERRY, START, STRIKE, reports

DAY = timedelta(days=1)


@pytest.fixture
def index(settings):
    with Index(settings, frozen=True) as index:
        yield index


def ids(index, *documents):
    return [index.get(document).story for document in documents]


def listed(index, **options):
    return [story.id for story in index.stories(**options).stories]


def test_a_story_says_what_where_when_and_how_well_attested(index):
    index.add(reports("ferry", FERRY) + reports("copy", FERRY[:2], START + DAY))
    [story] = index.stories().stories
    assert story.title in FERRY
    assert (story.documents, story.originals, story.sources) == (7, 5, 5)
    assert story.focus.country == "TZ"
    assert {"ferry", "capsize", "zanzibar"} <= set(story.terms)
    assert (story.first, story.last) == (START, START + DAY + timedelta(minutes=1))
    assert sorted(hit.id for hit in index.stories(story.id).stories[0].hits) == [
        f"ferry{i}" for i in range(5)
    ]


def test_one_wrong_pin_does_not_move_a_story(index):
    index.add(reports("strike", [*STRIKE, "Dockers strike over pay shuts the port, Lima hears"]))
    [story] = index.stories().stories
    assert [place.name for place in story.about] == ["Rotterdam", "Lima"]
    assert story.focus.weight == 0.75


def test_a_town_that_one_report_in_three_is_about_is_not_the_focus(index):
    texts = [
        "Kenya's government loses historic vote on asylum medical transfers",
        "Historic defeat in Kenya as asylum medical transfers bill passes the vote",
        "Doctors in Kisumu cheer the historic vote for asylum medical transfers",
    ]
    index.add(reports("vote", texts))
    [story] = index.stories().stories
    assert (story.originals, [place.name for place in story.about]) == (3, ["Kenya", "Kisumu"])


def test_towns_of_one_region_put_a_story_in_the_region(index):
    texts = ["Tornado sirens sound in {}", "{} tornado sirens wail", "Tornado, sirens: {} hides"]
    towns = ["Dallas", "Houston", "San Antonio"]
    index.add(
        reports(
            "t",
            [
                f"{text.format(town)} as supercell nears"
                for text, town in zip(texts, towns, strict=True)
            ],
        )
    )
    [story] = index.stories().stories
    assert story.focus.name == "Texas"


def test_the_three_orders(index):
    index.add(reports("ferry", FERRY) + reports("strike", STRIKE, START + 3 * DAY))
    index.add(reports("comet", COMET, START + 3.01 * DAY))
    ferry, strike, comet = ids(index, "ferry0", "strike0", "comet0")
    assert listed(index) == [strike, comet, ferry]
    assert listed(index, order="size") == [ferry, strike, comet]
    assert listed(index, order="new") == [comet, strike, ferry]
    assert listed(index, until=START + DAY) == listed(index, about="Tanzania") == [ferry]
    assert (listed(index, k=1), index.stories(k=1).total) == ([strike], 3)


def test_retweets_and_one_busy_source_are_little_corroboration(index):
    index.add(reports("strike", STRIKE) + reports("comet", COMET))
    retweet = {"text": f"RT @fan: {COMET[0]} https://t.co/x", "published": START}
    index.add(retweet | {"id": f"rt{i}", "source": f"user{i}"} for i in range(200))
    index.add(reports("ferry", FERRY[:3], source="one outlet"))
    assert listed(index) == ids(index, "strike0", "ferry0", "comet0")
    [comet] = index.stories(order="size", k=1).stories
    assert (comet.documents, comet.originals, comet.sources) == (201, 1, 1)


def test_counts_and_the_filter_agree_with_the_list(index):
    index.add(reports("ferry", FERRY) + reports("strike", STRIKE))
    assert [(c.key, c.count) for c in index.counts("story").counts] == [("1", 5), ("6", 3)]
    assert {hit.id for hit in index.search(story=6).hits} == {"strike0", "strike1", "strike2"}
    with pytest.raises(InputError, match="--about"):
        index.stories("Kenya")


def test_a_story_trends_on_the_first_day_and_when_it_is_the_whole_stream(index):
    index.add(reports("strike", STRIKE + STRIKE, published=START))
    [trend] = index.trending().places
    assert (trend.name, trend.count, trend.story) == ("Rotterdam", 6, "1")
    assert trend.title in STRIKE
    index.add(reports("ferry", FERRY, START + 30 * DAY))
    assert [trend.story for trend in index.trending().places] == ids(index, "ferry0")


def test_the_command(index, settings, monkeypatch):
    from typer.testing import CliRunner

    from streamgeo.cli.app import app

    monkeypatch.setenv("STREAMGEO_DATA_DIR", str(settings.data_dir))
    monkeypatch.setenv("STREAMGEO_NAMESPACE", settings.namespace)

    def run(*words):
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    index.add(reports("ferry", FERRY) + reports("strike", STRIKE))
    assert "Rotterdam, NL" in run("stories").splitlines()[2]
    assert "3, with 3 originals from 3 sources" in run("stories", "6")
    [story] = orjson.loads(run("stories", "--about", "Netherlands", "--json"))["stories"]
    assert {"id", "title", "documents", "sources", "focus", "first", "last"} <= story.keys()
    assert run("stories", "--format", "csv").startswith("id,title,documents,")
    assert "story: 6" in run("show", "strike1")
