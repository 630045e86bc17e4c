"""Stories, the filters, exports, languages and corrections, in Chromium."""

import csv
import json
import re
import shlex
from math import cos, sin, tau
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect
from typer.testing import CliRunner

from streamgeo.cli.app import app
from streamgeo.document import LEAST_CONFIDENCE
from tests.web.support import expect_total, settled

AROUND_BERGEN = [[4, 59.8], [7, 59.8], [7, 61], [4, 61], [4, 59.8]]


def test_the_map_opens_on_rising_stories_and_old_links_on_documents(sample, page):
    page.goto(sample.url)
    stories = sample.index.stories(k=30).stories
    expect(page.locator(".story-item .headline")).to_have_text([story.title for story in stories])
    first, top = page.locator(".story-item").first, stories[0]
    expect(first.locator(".facts")).to_contain_text(f"{top.sources} sources")
    expect(first.locator(".where")).to_have_text(top.focus.name)
    expect(first.locator(".growth")).to_be_visible()
    expect(page.locator(".caption").first).to_contain_text(top.title)

    page.locator(".bubble[title*='more stor']").first.click()
    expect(page.locator(".popup li").nth(1)).to_be_visible()
    page.locator(".map").press("ArrowLeft")
    expect(page).to_have_url(re.compile("view="))
    page.reload()
    expect(first).to_be_visible()
    page.goto(sample.page("/", view="60,5,4"))
    expect_total(page, len(sample.index))


def test_the_sample_has_stories_in_several_languages(sample):
    for lang in ("en", "es", "fr", "ar", "ru", "zh", "pt"):
        assert sample.index.stories(lang=lang, order="size").stories[0].sources > 1, lang


def test_a_story_has_its_map_timeline_sources_and_folded_copies(sample, page):
    [story] = sample.index.stories(words="Mombasa strike", order="size", k=1).stories
    [story] = sample.index.stories(story.id).stories
    assert story.growth == sorted(story.growth) and story.growth[-1] == story.documents
    page.goto(sample.page("/story", id=story.id))
    expect(page.locator("h1")).to_have_text(story.title)
    expect(page.locator(".hit")).to_have_count(story.originals)
    expect(page.locator(".bubble", has_text="Mombasa")).to_be_visible()
    expect(page.locator(".timeline button").first).to_be_visible()
    expect(page.locator(".bars")).to_contain_text("The Mirage Dispatch")

    page.get_by_text("2 copies").click()
    expect(page.locator(".copies a")).to_have_text(
        ["The Unreal Lowland Post", "The Mirage Dispatch"]
    )
    page.locator(".copies a").last.click()
    page.locator(".in-story a").click()
    page.get_by_role("link", name=f"{story.documents} documents").click()
    expect_total(page, story.documents)


def test_a_story_under_filters_opens_as_it_was_counted(sample, page):
    page.goto(sample.page("/", show="stories", order="size", source="The Fabled Fjord Gazette"))
    size = page.locator(".story-item .size").first.inner_text()
    page.locator(".headline").first.click()
    expect(page.locator(".byline")).to_contain_text(size)
    page.get_by_role("link", name="Show the whole story").click()
    expect(page.locator(".byline")).not_to_contain_text(size)


def test_about_and_language_narrow_the_search(sample, page):
    named, about = (sample.index.search(**{name: "Oslo"}).total for name in ("places", "about"))
    assert about < named
    page.goto(sample.page("/", place="Oslo"))
    expect_total(page, named)
    page.get_by_label("About or mentions").select_option("About")
    expect_total(page, about)
    page.get_by_role("link", name="Clear all").click()
    page.get_by_label("Language").select_option("Spanish")
    expect_total(page, sample.index.search(lang="es").total)


def test_a_drawn_area_is_searched_and_can_be_shared(sample, page):
    page.goto(sample.page("/", view="60.4,5.3,7"))
    page.get_by_role("button", name="Draw an area").click()
    canvas = page.locator(".map")
    x, y = (canvas.bounding_box()[side] / 2 for side in ("width", "height"))
    for across, down in ((-80, 60), (80, 60), (0, -80)):
        canvas.click(position={"x": x + across, "y": y + down})
    page.get_by_role("button", name="Finish").click()
    total = sample.index.search(within={"type": "Polygon", "coordinates": [AROUND_BERGEN]}).total
    assert 0 < total < 20
    expect_total(page, total)
    page.reload()
    expect_total(page, total)


def test_an_area_too_large_for_a_url_is_loaded_and_exported(sample, page, tmp_path):
    ring = [[5.3 + cos(tau * i / 5000), 60.4 + sin(tau * i / 5000) / 2] for i in range(5000)]
    area = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
    (path := tmp_path / "vestland.geojson").write_text("not json")
    page.goto(sample.documents)
    page.locator("[type=file]").set_input_files(path)
    expect(page.locator(".map-tools .problem")).to_contain_text("vestland.geojson")

    path.write_text(json.dumps({"type": "Feature", "geometry": area}), "utf-8-sig")
    page.locator("[type=file]").set_input_files(path)
    expect_total(page, total := sample.index.search(within=area).total)
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="GeoJSON", exact=True).click()
    assert len(json.loads(download.value.path().read_text())["features"]) == total

    page.evaluate("sessionStorage.clear()")  # as for someone who was sent the link
    page.reload()
    expect(page.locator(".notice")).to_contain_text("needs the area in vestland.geojson")


def test_a_search_becomes_a_file_a_feed_and_a_watch(empty, page):
    empty.index.add([{"title": "Hail hit Lyon", "text": "It's hail."}, "Snow fell in Oslo."])
    empty.index.settle()
    words = "-snow it's $HOME OR hail"
    page.goto(empty.page("/", show="stories", about="Lyon, France", words=words, since="7d"))
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["title"] for row in rows] == ["Hail hit Lyon"]
    feed = empty.http.get(page.get_by_role("link", name="Atom feed").get_attribute("href"))
    assert feed.text.count("<entry") == 1

    _, *command = shlex.split(page.locator(".export pre").inner_text())
    command[-1] = f"{empty.url}/hook"
    store = empty.index.settings
    command += ["--data-dir", str(store.data_dir), "--namespace", store.namespace]
    assert CliRunner().invoke(app, command).exit_code == 0
    assert empty.index.watch_list().watches[0].filters["words"] == words
    page.get_by_role("link", name="Status").click()
    expect(page.locator(".watches")).to_contain_text(re.compile("NAME.*about Lyon.*0 waiting"))


def test_a_document_shows_its_language_and_reads_right_to_left(empty, page):
    empty.index.add({"id": "a", "text": "BBC: افتتح صباح اليوم في القاهرة خط مترو جديد"})
    page.goto(empty.page("/document", id="a"))
    expect(page.locator(".byline")).to_contain_text("Arabic")
    expect(page.locator(".text")).to_have_css("direction", "rtl")


def test_a_card_adds_up_and_corrects_its_pin(empty, page):
    texts = [f"Hail fell in {name} overnight." for name in ("Springfield", "Newport", "Victoria")]
    unsure = next(d for d in empty.index.enrich(texts) if d.places and d.places[0].alternatives)
    empty.index.add({"id": "a", "text": unsure.text})
    [mention] = empty.index.get("a").places
    page.goto(empty.page("/document", id="a"))
    page.locator("mark").click()
    card, other = page.get_by_role("dialog"), mention.alternatives[0]
    expect(card).to_contain_text("The location is meant")
    expect(card.locator(".map .dot")).to_have_count(1 + len(mention.alternatives))
    expect(card.locator(".candidates small").nth(1)).not_to_be_empty()
    assert sum(int(text[:-1]) for text in card.locator(".candidates b").all_inner_texts()) == 100

    card.get_by_role("button", name="Use this").first.click()
    expect(page.locator(".note")).to_contain_text("Corrected")
    expect(page.locator("mark")).to_be_focused()
    assert empty.index.get("a").places[0].place_id == other["place_id"]
    page.locator("mark").click()
    card.get_by_role("button", name="Not a place").click()
    expect(page.locator("mark")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("mark")).to_have_count(1)
    assert empty.index.get("a").places[0].place_id == mention.place_id

    page.locator("mark").click()
    card.get_by_role("combobox").fill("Lyon")
    page.keyboard.press("Enter")
    expect(page.locator(".pin")).to_have_text("Lyon")


def test_try_it_says_when_it_cannot_read_a_text(empty, page):
    page.goto(f"{empty.url}/try")
    page.get_by_role("textbox").fill("ᎣᏏᏲ ᏙᎯᏧ ᏩᏙ ᎠᏂᏴᏫ ᏂᎦᏓ")
    page.get_by_role("button", name="Find places").click()
    expect(page.locator(".reading .notice")).to_contain_text("could not be read")


def test_one_click_switches_between_namesakes(empty, page):
    empty.index.add(
        ["Snow fell in Tbilisi, Georgia.", *(f"{n} cars in Atlanta, Georgia." for n in "23")]
    )
    page.goto(empty.page("/", place="Georgia", since="7d"))
    for total in (1, 2, 1):
        expect_total(page, total)
        settled(page)
        assert not re.search(r"\d", page.locator(".namesakes").inner_text())
        page.locator(".namesakes a").first.click()
    assert parse_qs(urlsplit(page.url).query)["since"] == ["7d"]


def test_roles_are_marked_and_a_name_has_no_pin(empty, page):
    empty.index.add({"id": "a", "text": "Rain fell in France, then in Germany, then in Poland."})
    document = empty.http.get("/api/documents/a").json()
    for mention, role in zip(document["places"], ("place", "actor", "name"), strict=True):
        mention["role"] = role
    page.route("**/api/documents?*", lambda route: route.fulfill(json=document))
    page.goto(empty.page("/document", id="a"))
    expect(page.locator(".pin")).to_have_text(["France", "Germany"])
    expect(page.locator(".role-key")).to_contain_text("part of a name")
    page.locator("mark.actor").click()
    expect(page.get_by_role("dialog")).to_contain_text("government or people")


def test_a_mention_that_is_too_unsure_has_no_pin_and_says_so(empty, page):
    empty.index.add({"id": "a", "text": "Rain fell in France, then in Germany."})
    document = empty.http.get("/api/documents/a").json()
    document["places"][1]["confidence"] = LEAST_CONFIDENCE - 0.01
    document["places"][0]["confidence"] = LEAST_CONFIDENCE
    page.route("**/api/documents?*", lambda route: route.fulfill(json=document))
    page.goto(empty.page("/document", id="a"))
    expect(page.locator(".pin")).to_have_text(["France"])
    page.locator("mark").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("Too unsure")
