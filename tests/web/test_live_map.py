"""The live map, and what all views share, in Chromium."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
from playwright.sync_api import expect

from streamgeo.web.pages import STATIC
from tests.support import wait_for
from tests.web.support import AWKWARD, MARKUP, expect_total, serving

LAND_DRAWN = """() => [...document.querySelectorAll("canvas.leaflet-tile")].some((tile) =>
    tile.getContext("2d").getImageData(0, 0, 256, 256).data.some(Boolean))"""


def test_the_documents_have_a_map_a_list_a_timeline_and_the_burst(sample, page):
    page.goto(sample.url)
    page.get_by_role("button", name="Documents", exact=True).click()
    expect_total(page, len(sample.index))
    expect(page.locator(".hit")).to_have_count(30)
    expect(page.locator(".bubble").first).to_be_visible()
    expect(page.locator("canvas.leaflet-tile-loaded").first).to_be_visible()
    assert page.evaluate(LAND_DRAWN)

    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".hit")).to_have_count(60)

    page.locator(".trending a", has_text="Bergen").click()
    expect_total(page, sample.index.search("Bergen").total)


def test_namesakes_are_told_apart_by_keyboard_and_the_url_holds_the_search(sample, page):
    page.goto(sample.documents)
    expect_total(page, len(sample.index))
    page.keyboard.press("/")
    page.keyboard.type("Paris")
    expect(page.locator(".suggestions li").first).to_contain_text(re.compile("^Paris, "))
    labels = page.locator(".suggestions li").all_inner_texts()
    assert any("France" in label for label in labels)
    for _ in range(1 + next(i for i, label in enumerate(labels) if "Texas" in label)):
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect_total(page, texan := sample.index.search("Paris, Texas").total)

    page.get_by_label("Words").fill("schools")
    page.keyboard.press("Enter")
    expect_total(page, 1)
    page.reload()
    expect(page.locator(".chip")).to_contain_text("Paris, Texas")
    expect(page.locator(".headline")).to_have_text("Paris schools try a four-day week")
    page.go_back()
    expect_total(page, texan)
    page.go_back()
    expect_total(page, len(sample.index))


def test_section_period_and_visible_area_narrow_the_list(sample, page):
    page.goto(f"{sample.url}/?view=60.4,5.3,8")
    page.get_by_label("Search the visible area").check()
    expect_total(page, sample.index.search(near="60.4,5.3", radius_km=100).total)
    page.locator(".map").press("Shift+ArrowLeft")
    expect(page).to_have_url(re.compile(r"view=60\.\d+,[0-4]\."))

    page.goto(sample.documents)
    page.get_by_label("Section", exact=True).select_option("sports")
    expect_total(page, sample.index.search(section="sports").total)
    page.get_by_role("link", name="Clear all").click()
    expect_total(page, len(sample.index))
    page.locator(".timeline button").last.click()
    last = sample.index.timeline(buckets=120).counts[-1]
    expect_total(page, last.count)

    page.get_by_label("Time", exact=True).select_option("")
    page.get_by_label("Time", exact=True).select_option("Between…")
    page.get_by_label("From", exact=True).fill("2026-12-03")
    page.get_by_label("To", exact=True).fill("2026-12-04")
    expect_total(page, sample.index.search(since="2026-12-03", until="2026-12-04").total)


def test_a_title_that_is_html_stays_text_in_the_list_and_the_pop_up(sample, page):
    page.goto(f"{sample.url}/?words=Timbuktu&view=16.8,-3,7")
    expect(page.locator(".headline")).to_have_text(AWKWARD["title"])
    expect(page.locator(".facts .source")).to_have_text(AWKWARD["source"])
    page.get_by_role("button", name="Timbuktu: 1 document").click()
    expect(page.locator(".popup li")).to_have_text(AWKWARD["title"])
    page.locator(".popup li a").click()
    expect(page.locator("article h1")).to_contain_text(MARKUP)


def test_an_empty_store_says_what_to_do_and_then_follows_adds_and_deletes(empty, page):
    page.goto(empty.documents)
    expect(page.locator(".notice")).to_contain_text("streamgeo ingest")
    empty.index.add({"id": "a", "title": "Floods in Lyon", "text": "Rain fell in Lyon, France."})
    expect(page.locator(".headline")).to_have_text("Floods in Lyon")
    expect(page.locator(".bubble")).to_have_text("1")

    page.locator(".headline").focus()
    empty.index.add({"id": "b", "title": "Snow in Oslo", "text": "Snow fell in Oslo."})
    expect_total(page, 2)
    expect(page.locator(".headline")).to_have_count(1)  # it holds still while it is being read
    page.get_by_role("button", name="Show the latest").click()
    expect(page.locator(".headline")).to_have_count(2)

    empty.index.delete("a")
    expect(page.locator(".bubble")).to_have_count(1)


def test_a_lost_connection_says_so_and_recovers(settings, page):
    with serving(settings) as first:
        page.goto(first.documents)
        expect_total(page, 0)
    expect(page.get_by_role("alert")).to_contain_text("Connection lost")
    with serving(settings, port=httpx.URL(first.url).port) as second:
        second.index.add("Rain fell in Lyon.")
        expect_total(page, 1)
        expect(page.locator("#lost")).to_be_hidden()


def test_a_shared_link_asks_for_the_token_and_then_opens(settings, page):
    with serving(settings, token="sésame") as site:
        page.goto(link := f"{site.url}/?words=rain")
        for token in ("wrong", "sésame"):
            page.get_by_label("token").fill(token)
            page.keyboard.press("Enter")
            if token == "wrong":
                expect(page.get_by_role("alert")).to_contain_text("not this server's token")
        expect_total(page, 0)
        assert page.url == link


def test_a_tile_server_replaces_the_borders(settings, page):
    handler = partial(SimpleHTTPRequestHandler, directory=STATIC)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as tiles:
        Thread(target=tiles.serve_forever, daemon=True).start()
        page.allowed = [origin := f"http://127.0.0.1:{tiles.server_port}/"]
        with serving(settings, tiles=origin + "icon.svg?{z}/{x}/{y}", tiles_credit=MARKUP) as site:
            page.goto(site.documents)
            expect(page.locator("img.leaflet-tile-loaded").first).to_be_visible()
            expect(page.locator(".credit")).to_have_text(MARKUP)
        tiles.shutdown()


def test_documents_with_one_date_and_no_hour_are_counted_by_the_day(empty, page):
    empty.index.add({"text": "Hail hit Lyon.", "published": "2024-03-01"})
    page.goto(empty.documents)
    expect(page.locator(".timeline h2")).to_have_text("Documents per day")
    expect(page.locator(".timeline footer span")).to_have_text(["1 Mar 2024"] * 2)


def test_the_map_of_a_northern_country_is_not_centred_on_the_pole(empty, page):
    page.goto(f"{empty.url}/?place=Russia")
    expect(page).to_have_url(re.compile(r"view=[56]\d\."))


def until(page, condition):
    wait_for(lambda: page.wait_for_timeout(10) or condition())  # routes run only during a call


def stop_the_clock(page):
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))


def leave_for_the_status_view(page):
    page.get_by_role("link", name="Status").click()
    expect(page.locator(".map")).to_have_count(0)


def test_a_refresh_that_was_due_ends_with_its_view(empty, page):
    page.clock.install()
    page.goto(empty.documents)
    expect_total(page, 0)
    held = []
    page.route("**/api/clusters*", lambda route: held.append(route))
    for total in (1, 2):  # the second change comes while the first is being fetched
        empty.index.add({"id": str(total), "text": "Rain fell in Lyon, France."})
        expect(page.locator("#pulse")).to_contain_text(f"{total} document")
        until(page, lambda: held)
    stop_the_clock(page)
    held[-1].continue_()
    expect(page.locator(".bubble")).to_have_text("2")
    leave_for_the_status_view(page)
    page.clock.run_for("02:00")  # the fixture fails on what this throws


def test_a_pop_up_that_is_still_loading_ends_with_its_view(sample, page):
    page.goto(f"{sample.url}/?words=Timbuktu&view=16.8,-3,7")
    expect_total(page, 1)
    held = []
    page.route("**/api/search?*box=*", lambda route: held.append(route))
    page.get_by_role("button", name="Timbuktu: 1 document").click()
    until(page, lambda: held)
    with page.expect_event("requestfailed", lambda request: request == held[0].request):
        leave_for_the_status_view(page)


def test_the_glide_after_a_drag_ends_with_its_view(empty, page):
    page.clock.install()
    page.goto(f"{empty.url}/?view=45,5,6")
    expect_total(page, 0)
    stop_the_clock(page)
    page.mouse.move(900, 400)
    page.mouse.down()
    for x in (920, 960, 1000):
        page.mouse.move(x, 400)
        page.clock.run_for(16)
    page.mouse.up()
    leave_for_the_status_view(page)
    page.clock.run_for(1000)
    assert page.url == f"{empty.url}/status"


def test_a_quiet_store_is_asked_each_question_once(sample, page):
    asked = []
    page.on("request", lambda request: "/api/" in request.url and asked.append(request.url))
    page.goto(sample.url)
    expect(page.locator(".story-item").first).to_be_visible()
    for _ in range(5):
        with page.expect_response("**/api/changes"):
            pass
    queries = [url for url in asked if not url.endswith(("/changes", "/site"))]
    assert len(queries) == len(set(queries)) > 3
