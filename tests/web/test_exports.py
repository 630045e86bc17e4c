"""Every view becomes files, a feed and a watch's command, in Chromium."""

import csv
import json
import shlex

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from streamgeo.cli.app import app
from tests.web.support import settled

TEXT = "Hail fell on Lyon overnight, and roads to Grenoble were closed."


def exported(page, address):
    """The rows of each file that the view offers, by the file's name."""
    page.goto(address)
    settled(page)
    page.get_by_text("Export", exact=True).click()
    expect(page.locator(".export li").first).to_be_visible()
    files = {}
    for button in page.locator(".export li button").all():
        with page.expect_download() as download:
            button.click()
        name, text = download.value.suggested_filename, download.value.path().read_text("utf-8")
        if name.endswith(".csv"):
            files[name] = list(csv.DictReader(text.splitlines()))
        else:
            files[name] = [feature["properties"] for feature in json.loads(text)["features"]]
    return files


def followed(page, site):
    """How many entries the open menu's feed has, and its watch's filters."""
    feed = site.http.get(page.get_by_role("link", name="Atom feed").get_attribute("href"))
    _, *command = shlex.split(page.locator(".export pre").inner_text())
    store = site.index.settings
    command[-1:] = f"{site.url}/hook", "--data-dir", str(store.data_dir)
    assert CliRunner().invoke(app, [*command, "--namespace", store.namespace]).exit_code == 0
    [watch] = site.index.watch_list().watches
    site.index.watch_remove(watch.name)
    return feed.text.count("<entry"), watch.filters


def column(rows, name):
    return [row[name] for row in rows]


@pytest.fixture
def hit(sample):
    return sample.index.search(words="Mombasa strike", k=1).hits[0]


def test_a_document_gives_its_mentions_and_its_related_documents(sample, page, hit):
    files = exported(page, sample.page("/document", id=hit.id, by="place"))
    related = [each.id for each in sample.index.related(id=hit.id, by="place").hits]
    for ending in ("csv", "geojson"):
        mentions = [mention.text for mention in sample.index.get(hit.id).places]
        assert column(files[f"mentions.{ending}"], "text") == mentions
        assert column(files[f"related.{ending}"], "id") == related
    size = sample.index.search(story=hit.story).total
    assert followed(page, sample) == (size, {"story": hit.story})


def test_a_pasted_text_does_too(sample, page):
    files = exported(page, f"{sample.url}/try#text={TEXT}")
    assert column(files["mentions.geojson"], "name") == ["Lyon", "Grenoble"]
    assert len(files["related.csv"]) == page.locator(".related .hit").count() > 0
    assert followed(page, sample)[0] == sample.index.stories(about="Lyon").total


def test_a_graph_gives_its_circles(sample, page, hit):
    files = exported(page, sample.page("/graph", id=hit.id))
    assert len(files["graph.csv"]) == len(files["graph.geojson"]) == page.locator(".node").count()
    assert followed(page, sample)[1] == {"story": hit.story}


def test_a_topic_gives_its_documents_and_its_map(sample, page):
    topics = sample.index.topics().topics
    topic = topics[1]
    files = exported(page, sample.page("/topics", topic=topic.id))
    assert len(files["documents.csv"]) == sample.index.search(topic=topic.id).total
    assert set(column(files[f"topic-{topic.id}.geojson"], "topic")) == {topic.id}
    assert column(files["topics.geojson"], "id") == [each.id for each in topics]
    assert followed(page, sample)[1] == {"topic": topic.id}
    files = exported(page, sample.page("/topics", kind="lda"))
    assert len(files["topics.csv"]) == page.locator(".topic-index a").count()


def test_a_comparison_gives_its_table(sample, page):
    files = exported(page, sample.page("/compare", first="France", second="Africa"))
    assert len(files["comparison.csv"]) == page.locator(".traits li").count() > 0
    assert set(column(files["comparison.csv"], "more_in")) <= {"France", "Africa", ""}
    assert (
        len(files["documents.csv"]) == sample.index.search(["France", "Africa"], match="any").total
    )
    assert followed(page, sample)[1]["match"] == "any"
    topic = next(row for row in files["comparison.csv"] if row["topic"])
    page.keyboard.press("Escape")
    page.locator(".sides a").first.click()
    expect(page.locator(".topic-index [aria-current] i")).to_have_text(topic["topic"])


def test_a_watch_is_of_the_namesake_that_the_search_shows(empty, page):
    empty.index.add("Hail hit Paris, Texas.")
    assert len(exported(page, empty.page("/", place="Paris"))["documents.csv"]) == 1
    assert followed(page, empty)[1]["places"] == [empty.index.search("Paris").places[0].place_id]
