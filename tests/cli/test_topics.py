import orjson
import pytest
from typer.testing import CliRunner

from streamgeo import Index
from streamgeo.cli.app import app
from streamgeo.errors import InputError
from tests.topics.corpus import commit, documents


@pytest.fixture
def index(settings):
    with Index(settings) as index:
        yield index


@pytest.fixture
def run(settings):
    def run(*arguments):
        store = "--data-dir", str(settings.data_dir), "--namespace", settings.namespace
        printed = CliRunner().invoke(app, [*arguments, *store], catch_exceptions=False).stdout
        return orjson.loads(printed) if printed.startswith("{") else printed

    return run


def test_topics_as_json_tables_and_maps(index, run):
    commit(index.store, documents(200))
    made = run("refactorize", "--contextual-topics", "4", "--json")
    assert (made["model"], [topic["id"] for topic in made["topics"]]) == (1, [0, 1, 2, 3])
    [listed] = run("topics", "contextual", "2", "--json")["topics"]
    assert listed["terms"] == made["topics"][2]["terms"]
    table = run("topics", "contextual")
    assert " ".join(listed["terms"]) in table and listed["by_place"][0]["id"] in table
    assert run("topics", "contextual", "--geojson")["type"] == "FeatureCollection"
    with pytest.raises(InputError, match="0, 1, 2, 3"):
        run("topics", "contextual", "4")
    index.add(
        [f"Trams run in {town} today, number {i}." for town in ("Lyon", "Oslo") for i in range(10)]
    )
    assert " ".join(run("topics", "lda", "--json")["topics"][0]["terms"]) in run("topics", "lda")
    assert "tram" in run("compare", "Lyon", "Oslo")


def test_compare_tells_namesakes_apart(index, run):
    index.add(["Hail hit Paris, Texas.", "Fog lay over Paris, France."])
    printed = run("compare", "Paris,", "Texas", "Paris,", "France")
    assert "More in Paris, Texas" in printed and "France: 1 document\n" in printed
    with pytest.raises(InputError, match="two places"):
        run("compare", "Paris")


def test_sections_change_for_stored_and_new_documents(index, run):
    index.add({"id": "old", "text": "Police arrested the thief."})
    assert run("sections", "define", "Theft", "police,thief", "arrest").split()[-1] == "theft"
    index.add({"id": "new", "text": "A burglar fled from police."})
    assert {hit.id for hit in index.search(section="theft").hits} == {"old", "new"}
    assert "sports" not in run("sections", "remove", "sports")
    assert len(run("sections", "reset", "--wordnet", "--json")["sections"]) == 10
    assert run("sections", "score", "storm", "--json")["sections"]["weather"] == 4
    assert "theft" not in (index.get("old").sections or {})


def test_a_label_is_one_section_however_its_accents_are_encoded(index):
    labels = ["caf\u00e9", "cafe\u0301", "farm", "farm"]
    index.learn_sections({"text": "Coffee and wheat.", "section": label} for label in labels)
    assert [name for name in index.sections() if name.startswith("caf")] == ["caf\u00e9"]


def test_sections_learn_from_a_labelled_table(index, run, tmp_path):
    rows = [f"{d.id.split('-')[0].title()},{d.text}" for d in documents(40)]
    (path := tmp_path / "labelled.csv").write_text("\n".join(["Desk,text", *rows, ",no label"]))
    with pytest.raises(InputError, match="'section'"):
        run("sections", "learn", str(path))
    report = run("sections", "learn", str(path), "--label", "desk", "--json")
    assert (report["learned"], report["held_out"], report["accuracy"]) == (40, 8, 1)
    assert (
        next(iter(run("sections", "score", "wheat and barley harvest", "--json")["sections"]))
        == "farm"
    )
    assert (len(run("sections", "list").split()), len(index)) == (18, 0)
