import json

import pytest

from streamgeo import Index
from streamgeo.document import Document
from streamgeo.errors import InputError, NotFoundError
from streamgeo.pipeline.item import Item
from streamgeo.pipeline.pipeline import Pipeline
from streamgeo.pipeline.stages import ENRICH_STAGES
from streamgeo.store.documents import Documents
from streamgeo.store.grid import Grid
from tests.query.world import place

PORT = {"id": "port", "text": "Tripoli's port has reopened, and ships left Tripoli for Oslo."}
LEBANON = "Tripoli, Lebanon"


@pytest.fixture
def index(settings):
    with Index(settings) as index:
        index.add([PORT, {"id": "other", "text": "Rain fell on Tripoli, Libya."}])
        assert countries(index) == ["LY", "LY", "NO"]
        yield index


@pytest.fixture
def copy(settings):
    with Index(settings, namespace=f"{settings.namespace}-copy") as index:
        yield index


def countries(index):
    return [mention.country for mention in index.get("port").places]


def found(index, **where):
    return {hit.id for hit in index.search(**where).hits}


def exported(index):
    return json.loads(index.get("port").to_json())


def test_everything_follows_a_correction_and_its_undoing(index):
    before, after = index.get("port"), index.poll().last
    corrected = index.correct("port", "tripoli", LEBANON)
    assert countries(index) == ["LB", "LB", "NO"]
    assert corrected.focus["country"] == "LB" and corrected.version > before.version
    assert corrected.places[2] == before.places[2]
    assert (found(index, about="Lebanon"), found(index, places="Libya")) == ({"port"}, {"other"})
    assert [e.document.places for e in index.poll(places="Lebanon", after=after).events] == [
        corrected.places
    ]
    index.correct("port", "Oslo", None)
    assert found(index, places="Norway") == set() and Grid(index.store, index.settings).check()

    index.undo_correction("port", "Tripoli")
    assert countries(index) == ["LY", "LY"]
    undone = index.undo_correction("port")
    assert (undone.places, undone.about, undone.corrections) == (before.places, before.about, [])
    assert Grid(index.store, index.settings).check()


def test_one_occurrence_and_a_name_that_was_missed(index):
    index.correct("port", "Tripoli", LEBANON, occurrence=2)
    index.correct("port", "ships", "Lima")
    index.reindex()
    assert countries(index) == ["LY", "PE", "LB", "NO"]
    index.undo_correction("port", "ships")
    assert countries(index) == ["LY", "LB", "NO"]


def test_it_survives_redelivery_reindex_export_and_backup(index, copy, settings, tmp_path):
    stale = exported(index)
    index.correct("port", "Tripoli", LEBANON)
    assert index.add([PORT, stale, exported(index)]).unchanged == 3
    index.reindex()
    copy.add(exported(index))
    index.backup(tmp_path / "file")
    with Index(settings, namespace=f"{settings.namespace}-restored") as restored:
        restored.restore(tmp_path / "file")
        for each in (index, copy, restored):
            each.reindex()
            assert countries(each) == ["LB", "LB", "NO"]


def test_the_later_of_an_export_s_corrections_and_the_store_s_win(index, copy):
    index.correct("port", "Tripoli", LEBANON)
    copy.add(earlier := exported(index))
    index.undo_correction("port")
    assert index.add(earlier).unchanged == copy.add(exported(index)).replaced == 1
    assert countries(index) == countries(copy) == ["LY", "LY", "NO"]


def test_it_lasts_through_edits_that_keep_the_name_and_goes_with_the_document(index):
    index.correct("port", "Tripoli", LEBANON)
    index.add(PORT | {"text": "At dawn, Libya's navy said that ships had left Tripoli."})
    assert countries(index) == ["LY", "LB"]
    index.add(PORT | {"text": "Ships have left for Oslo."})
    assert index.get("port").corrections == []
    index.add(PORT)
    index.correct("port", "Tripoli", LEBANON)
    index.add([{"id": "port", "deleted": True}, PORT | {"title": "Again"}])
    assert countries(index) == ["LY", "LY", "NO"]
    index.correct("port", "Tripoli", LEBANON)
    index.delete("port")
    index.add(PORT)
    assert countries(index) == ["LY", "LY", "NO"]


def test_an_edit_that_an_earlier_agent_has_placed_gets_the_corrections(index):
    index.correct("port", "Tripoli", LEBANON)
    (edit := Document("port", "Ships have left Tripoli.")).arrive()
    Pipeline(index.settings, index.store, ENRICH_STAGES).run([item := Item.of(edit)])
    Pipeline(index.settings, index.store, ["index"]).run([Item.from_bytes(item.to_bytes())])
    assert countries(index) == ["LB"] and found(index, about="Lebanon") == {"port"}


@pytest.mark.parametrize(
    ("slow", "expected"),
    [
        (lambda index: index.reindex(), ["LB", "LB", "NO"]),
        (lambda index: index.add(PORT | {"title": "News"}), ["LB", "LB", "NO"]),
        (lambda index: index.correct("port", "Oslo", None), ["LB", "LB"]),
    ],
)
def test_a_correction_made_during_another_write_is_kept(index, monkeypatch, slow, expected):
    def apply(*arguments):
        monkeypatch.undo()
        index.correct("port", "Tripoli", LEBANON)
        return Documents.apply(*arguments)

    monkeypatch.setattr(Documents, "apply", apply)
    slow(index)
    assert countries(index) == expected


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (
            lambda places: [m.update(place_id=int(place(LEBANON).place_id)) for m in places[:2]],
            ["LB", "LB", "NO"],
        ),
        (lambda places: places[1].update(place_id=place(LEBANON).place_id), ["LY", "LB", "NO"]),
        (lambda places: places[2].update(place_id=None), ["LY", "LY"]),
        (lambda places: places.pop(0), ["LY", "NO"]),
        (lambda places: places.clear(), []),
    ],
)
def test_a_pin_edited_in_an_export_is_a_correction(index, copy, edit, expected):
    edit((record := exported(index))["places"])
    assert (
        index.add(record).replaced == copy.add(record).indexed == index.add(record).unchanged == 1
    )
    index.reindex()
    assert countries(index) == countries(copy) == expected


def test_an_export_keeps_its_edited_pin_when_its_integers_are_saved_as_floats(index):
    record = json.loads(index.get("port").to_json(), parse_int=float)
    record["places"][2]["place_id"] = place("Lima").place_id
    assert index.add(record).replaced == 1 and countries(index) == ["LY", "LY", "PE"]
    assert index.get("port").meta == {}


def test_a_pin_edited_in_python_is_a_correction(index):
    document = index.get("port")
    document.places[2].place_id = place("Lima").place_id
    assert index.add(document).replaced == 1 and countries(index) == ["LY", "LY", "PE"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda record: record["places"][0].update(lat=34.4), "a pin is its place_id"),
        (lambda record: record["places"][0].update(geonameid=266826), "a pin is its place_id"),
        (lambda record: record["places"][0].update(place_id="nowhere"), "'nowhere'"),
        (lambda record: record.update(schema="1"), "keeps numbers as numbers"),
        (lambda record: record["places"].append(5), "damaged"),
        (lambda record: record.update(corrections=[{"place": 1}]), "damaged"),
        (
            lambda record: record.update(text="Now " + record["text"], places=record["places"][1:]),
            "one at a time",
        ),
    ],
)
def test_an_edit_that_is_no_correction_is_rejected(index, edit, message):
    edit(record := exported(index))
    [error] = index.add(record).errors
    assert message in error.reason and countries(index) == ["LY", "LY", "NO"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda index: index.correct("none", "Oslo", None), NotFoundError, "'none' not found"),
        (lambda index: index.correct("port", "Tripolis", None), NotFoundError, "mean 'Tripoli'"),
        (lambda index: index.correct("port", "Oslo", "Lyonnnx"), NotFoundError, "Lyonnnx"),
        (lambda index: index.correct("port", "Oslo", None, occurrence=2), InputError, "only 1"),
        (lambda index: index.correct("port", " ", None), InputError, "name"),
        (lambda index: index.undo_correction("port", "Oslo"), NotFoundError, "no such correction"),
    ],
)
def test_errors(index, call, error, message):
    with pytest.raises(error, match=message):
        call(index)
