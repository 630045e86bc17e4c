"""Reading in the dark, by keyboard and on a phone, in Chromium."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.support import wait_for
from tests.web.support import expect_total, settled

PHONE = {"width": 390, "height": 740}

# The contrast of each step of the legend with the land, as WCAG defines it.
CONTRASTS = """() => {
    const luminance = (element) => getComputedStyle(element).backgroundColor.match(/\\d+/g)
        .map((n) => ((n / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, n, i) => sum + n * [0.2126, 0.7152, 0.0722][i], 0.05);
    document.body.style.background = "var(--land)";
    const land = luminance(document.body);
    return [...document.querySelectorAll(".legend i")].map(luminance)
        .map((own) => Math.max(own / land, land / own));
}"""


def edges(element):
    box = element.bounding_box()
    return box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]


def inside(inner, outer):
    (left, top, right, bottom), frame = edges(inner), edges(outer)
    return frame[0] <= left and frame[1] <= top and right <= frame[2] and bottom <= frame[3]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_strongest_cells_stand_out_most(sample, page, scheme):
    page.emulate_media(color_scheme=scheme)
    page.goto(f"{sample.url}/topics")
    expect(page.locator(".legend")).to_be_visible()
    contrasts = page.evaluate(CONTRASTS)
    assert contrasts == sorted(contrasts) and contrasts[-1] > 7


@pytest.mark.parametrize(
    ("country", "ends"),
    [("New Zealand", [(-35.1, 173.3), (-46.4, 168.4)]), ("Japan", [(45.4, 141.7), (26.2, 127.7)])],
)
def test_a_long_country_fits_on_the_map(empty, page, country, ends):
    empty.index.add([{"text": f"Rain in {country}, {y}.", "lat": y, "lon": x} for y, x in ends])
    page.goto(empty.page("/", place=country))
    expect(page).to_have_url(re.compile("view="))
    page.get_by_label("Search the visible area").check()
    with page.expect_request("**/api/search?*box=*") as asked:
        page.reload()
    west, south, east, north = map(float, re.search("box=([^&]+)", asked.value.url)[1].split(","))
    assert all(south < y < north and west < x < east for y, x in ends) and north - south < 50


def test_back_returns_to_the_readers_place(sample, page):
    page.goto(sample.documents)
    page.get_by_role("button", name="Show more").click()
    link = page.locator(".headline").nth(45)
    link.scroll_into_view_if_needed()
    scrolled = page.locator(".results-body").evaluate("list => list.scrollTop")
    link.click()
    page.locator(".related .headline").last.scroll_into_view_if_needed()
    settled(page)
    down = page.evaluate("scrollY")
    assert scrolled and down
    page.locator(".related .headline").last.click()
    page.wait_for_function("() => scrollY === 0")

    page.go_back()
    expect(page.locator(".related .headline").last).to_be_focused()
    assert page.evaluate("scrollY") == down
    page.go_back()
    expect(link).to_be_focused()
    expect(page.locator(".hit")).to_have_count(60)
    assert page.locator(".results-body").evaluate("list => list.scrollTop") == scrolled


def test_back_returns_to_the_place_in_the_atlas(sample, page):
    page.goto(f"{sample.url}/topics")
    settled(page)
    (link := page.locator(".lists .headline").nth(6)).click()
    expect(page.locator("article")).to_be_visible()
    page.go_back()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


def test_tab_goes_through_a_card_and_on_to_the_next_mention(empty, page):
    empty.index.add({"id": "a", "text": "Rain fell in France, then in Germany, then in Poland."})
    page.goto(empty.page("/document", id="a"))
    page.locator("mark", has_text="Germany").press("Enter")
    page.get_by_role("button", name="Not a place").press("Tab")
    expect(page.locator("mark", has_text="Poland")).to_be_focused()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_whole_name_suggests_its_namesakes_before_its_districts(empty):
    empty.index.add("Fog lay over Paris, France.")
    found = empty.index.suggest("Paris", k=4)
    assert [place.name for place in found] == ["Paris"] * 4
    assert "admin2" not in [place.kind for place in found]
    assert any("Texas" in place.label for place in found)


def test_no_two_labels_of_an_expanded_graph_overlap(sample, page):
    opened = "&".join(f"open={hit.id}" for hit in sample.index.related("sample-002").hits[:4])
    page.goto(f"{sample.url}/graph?id=sample-002&by=place&{opened}")
    expect(page.locator(".node.expanded")).to_have_count(5)
    labels = [edges(each) for each in page.locator(".node span:visible, .edge-label:visible").all()]
    assert len(labels) > 2
    for a, b in combinations(labels, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_a_phone_shows_pop_ups_dates_and_a_mentions_pin_whole(sample, page):
    page.set_viewport_size(PHONE)
    page.goto(sample.page("/", view="45.7,4.8,8", since="2026-12-01", until="2026-12-30"))
    page.get_by_role("button", name=re.compile("^Lyon")).click()
    expect(page.locator(".popup li")).to_have_count(4)
    wait_for(lambda: inside(page.locator(".leaflet-popup"), page.locator(".map")))  # after a pan
    assert edges(page.get_by_label("To", exact=True))[2] <= PHONE["width"]

    page.goto(sample.page("/document", id="sample-150"))
    page.locator(".text mark").last.click()
    expect(page.locator(".mention-card .map .dot").first).to_be_in_viewport()


def test_on_a_phone_the_list_holds_still_while_it_is_read(empty, page):
    empty.index.add([{"title": f"Rain, day {n}", "text": "In Lyon."} for n in range(20)])
    page.set_viewport_size(PHONE)
    page.goto(empty.documents)
    settled(page)
    page.evaluate("scrollTo(0, 800)")
    read = page.get_by_role("link", name="Rain, day 10")
    before = edges(read)
    empty.index.add("Snow fell in Oslo.")
    expect_total(page, 21)
    expect(page.get_by_role("button", name="Show the latest")).to_be_in_viewport()
    assert edges(read) == before


def test_errors_are_worded_for_readers(empty, page):
    page.goto(empty.page("/", since="2024-05-02", until="2024-04-01"))
    expect(page.locator(".notice p")).to_have_text("The period ends before it starts.")
    page.goto(f"{empty.url}/try#text=%00")
    settled(page)
    assert "body:" not in page.locator("main").inner_text()


@pytest.mark.parametrize("path", ["/nothing", "/story?id=x", "/document", "/graph?id="])
def test_a_broken_link_gets_a_page_that_leads_on(sample, page, path):
    page.goto(sample.url + path)
    expect(page.locator(".notice")).to_contain_text("There is no such page")
    page.get_by_role("link", name="Open the live map").click()
    expect(page.locator(".story-item").first).to_be_visible()


def test_a_search_for_news_about_a_place_offers_its_mentions_if_there_is_none(empty, page):
    empty.index.add({"title": "Hail hit Lyon", "text": "Lyon saw hail, unlike Fiji. Lyon is wet."})
    page.goto(empty.page("/", about="Fiji"))
    expect_total(page, 0)
    page.get_by_role("link", name="passing mentions").click()
    expect_total(page, 1)


def test_a_bubble_off_the_map_has_no_caption_on_it(sample, page):
    page.goto(sample.page("/", show="stories", about="Mombasa"))
    expect(page.locator(".caption").first).to_be_visible()
    bubble, frame = (page.locator(name).first.bounding_box() for name in (".bubble", ".map"))
    page.mouse.move(frame["x"] + frame["width"] - 20, y := frame["y"] + frame["height"] - 60)
    page.mouse.down()
    page.mouse.move(
        2 * frame["x"] + frame["width"] - 22 - bubble["x"] - bubble["width"], y, steps=3
    )
    page.wait_for_timeout(100)  # or the map would glide on
    page.mouse.up()
    expect(page.locator(".caption").first).to_be_hidden()
