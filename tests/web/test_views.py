"""The document, graph, atlas, comparison, "Try it" and status views, in Chromium."""

import re
from math import dist

from playwright.sync_api import expect

from streamgeo.web.pages import PAGES
from tests.web.support import AWKWARD, MARKUP


def story(site):
    return site.index.search("Bergen", words="wharf knee").hits[0].id


def titles(hits):
    return [hit.title or hit.snippet for hit in hits]


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_mentions_are_marked_exactly_and_nothing_becomes_markup(sample, page):
    page.goto(sample.page("/document", id=AWKWARD["id"]))
    expect(page.locator("article h1")).to_have_text(AWKWARD["title"])
    expect(page.locator("article .text")).to_have_text(AWKWARD["text"])
    expect(page.locator(".text mark")).to_have_text(["Timbuktu", "Mali", "Bamako"])
    expect(page.locator(".byline")).to_contain_text(AWKWARD["source"])
    expect(page.locator("[href^=javascript], main img, main script")).to_have_count(0)
    assert page.title().startswith(MARKUP)

    page.get_by_role("link", name="Relevance graph").click()
    expect(page.locator(".node.expanded")).to_have_text(AWKWARD["title"])


def test_mentions_and_pins_point_at_each_other(sample, page):
    page.goto(
        sample.page("/document", id=sample.index.search("Paris, Texas", words="golf").hits[0].id)
    )
    page.locator(".text mark", has_text="Paris").press("Enter")
    card = page.get_by_role("dialog")
    expect(card).to_contain_text(re.compile(r"Texas.*\d+%"))
    expect(page.locator(".pin.chosen")).to_have_text("Paris")
    page.keyboard.press("Escape")
    expect(card).to_be_hidden()
    expect(page.locator(".text mark", has_text="Paris")).to_be_focused()

    page.get_by_role("button", name="Fort Worth: 1 mention").press("Enter")
    expect(page.locator("mark.chosen")).to_have_text("Fort Worth")
    expect(page.locator(".analysis .block", has_text="Sections")).to_contain_text("Weather")


def test_related_documents_switch_mode_and_give_reasons(sample, page):
    page.goto(sample.page("/document", id=(id_ := story(sample))))
    listed = page.locator(".related .headline")
    expect(listed).to_have_text(by_story := titles(sample.index.related(id_).hits))
    expect(page.locator(".reasons").first).to_contain_text(re.compile("Both name.*Bergen.*words 0"))
    page.get_by_role("button", name="Section", exact=True).click()
    expect(listed).to_have_text(titles(sample.index.related(id_, by="section").hits))
    page.go_back()
    expect(listed).to_have_text(by_story)


def test_an_unknown_document_says_so(sample, page):
    page.goto(sample.page("/document", id=MARKUP))
    expect(page.locator(".reading .notice")).to_contain_text("not found")


def test_the_graph_shows_places_and_closeness_and_expands(sample, page):
    page.goto(sample.page("/graph", id=(id_ := story(sample))))
    graph, nodes = sample.index.graph(id_, k=7), page.locator(".node")
    expect(nodes).to_have_text(titles(graph.nodes))
    expect(page.locator(".edge-label").first).to_contain_text("Bergen")

    circles = dict(zip((node.id for node in graph.nodes), nodes.all(), strict=True))
    by_places = sorted(graph.nodes, key=lambda node: node.places)
    widths = [circles[node.id].bounding_box()["width"] for node in by_places]
    assert widths == sorted(widths) and widths[0] < widths[-1]
    edges = sorted(graph.edges, key=lambda edge: edge.score)
    far, near = (
        dist(centre(circles[e.source]), centre(circles[e.target])) for e in (edges[0], edges[-1])
    )
    assert near < far

    last = graph.nodes[-1].id
    both = {node.id for node in graph.nodes + sample.index.graph(last, k=7).nodes}
    circles[last].dblclick()
    expect(page.locator(".node.expanded")).to_have_count(2)
    expect(nodes).to_have_count(len(both))
    page.go_back()
    expect(page.locator(".node.expanded")).to_have_count(1)


def test_the_atlas_shows_each_kind_of_topic(sample, page):
    page.goto(f"{sample.url}/topics")
    page.locator(".topic-index a").nth(1).click()
    topic = sample.index.topics().topics[1]
    expect(page.locator(".terms .label").first).to_have_text(topic.terms[0])
    for name, hits in (("by terms", topic.documents), ("by place", topic.by_place)):
        expect(page.locator(".block", has_text=name).locator(".headline")).to_have_text(
            titles(hits)
        )
    expect(page.locator(".leaflet-overlay-pane canvas")).to_be_visible()

    page.get_by_role("button", name="LDA").click()
    expect(page.locator(".terms .label").first).to_have_text(
        sample.index.topics("lda").topics[0].terms[0]
    )
    expect(page.locator(".topic .map")).to_be_hidden()


def test_a_shared_topic_is_in_sight_in_the_list(sample, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(sample.page("/topics", kind="lda", topic=sample.index.topics("lda").topics[-1].id))
    expect(page.locator(".topic-index a").last).to_be_in_viewport()


def test_the_atlas_says_why_it_has_no_topics(empty, page):
    page.goto(f"{empty.url}/topics")
    expect(page.locator(".notice")).to_contain_text("There are no contextual topics yet")


def test_two_places_are_compared(sample, page):
    page.goto(f"{sample.url}/compare")
    page.get_by_role("combobox", name="first place").fill("Lyon")
    page.get_by_role("combobox", name="second place").fill("Bergen")
    page.keyboard.press("Enter")
    expect(page.locator(".sides h3")).to_have_text(["More in Lyon", "In common", "More in Bergen"])
    found = sample.index.compare("Lyon", "Bergen")
    sides = found.first, found.shared, found.second
    names = [trait.name for side in sides for traits in vars(side).values() for trait in traits]
    assert names
    names = [name.replace(" ", ", ") for name in names]
    expect(page.locator(".sides .label")).to_have_text(names, ignore_case=True)


def test_namesakes_are_told_apart_in_a_comparison(empty, page):
    empty.index.add(["Hail hit Paris, Texas.", "Fog lay over Paris, France."])
    page.goto(empty.page("/compare", first="Paris, Texas", second="Paris, France"))
    expect(page.locator(".sides h3")).to_contain_text(["Texas", "In common", "France"])


def test_a_pasted_text_is_analysed_and_can_be_shared(sample, page):
    page.goto(f"{sample.url}/try")
    page.get_by_role("textbox").fill("A storm & a high tide flooded 100% of the wharf in Bergen.")
    page.get_by_role("button", name="Find places").click()
    expect(page.locator("mark")).to_have_text("Bergen")
    page.reload()
    expect(page.locator("mark")).to_have_text("Bergen")
    expect(page.locator(".related .where").first).to_have_text("Bergen")
    assert "Bergen" not in page.url.partition("#")[0]


def test_status_shows_the_rate_and_the_models(empty, page):
    page.goto(f"{empty.url}/status")
    expect(page.locator(".rate strong")).to_have_text("0.0")
    expect(page.locator(".figure", has_text="LDA")).to_contain_text("Not learned yet")
    empty.index.add([f"Rain fell on {n} farms." for n in range(10)])
    expect(page.locator(".rate strong")).to_have_text(re.compile("^[1-9]"))
    expect(
        page.locator(".figure", has_text=re.compile("^Documents")).locator("strong")
    ).to_have_text("10")


def test_the_api_reference_works_offline(sample, page):
    page.goto(f"{sample.url}/docs")
    expect(page.get_by_text("/api/search", exact=True).first).to_be_visible()


def test_no_view_is_wider_than_a_phone(sample, page):
    page.set_viewport_size({"width": 360, "height": 740})
    for path in PAGES.keys() - {"/docs"}:
        id_ = sample.index.stories().stories[0].id if path == "/story" else AWKWARD["id"]
        page.goto(sample.page(path, id=id_, first="Lyon", second="Bergen") + "#text=Lyon")
        expect(page.locator("#pulse")).to_contain_text("Live")
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
