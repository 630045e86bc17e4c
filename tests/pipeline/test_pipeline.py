from dataclasses import replace

import orjson
import pytest

from streamgeo.document import Document
from streamgeo.errors import SettingsError
from streamgeo.pipeline.item import Item
from streamgeo.pipeline.pipeline import Pipeline
from streamgeo.pipeline.stages import STAGES
from streamgeo.store.store import Store

TEXTS = ["Hail hit Paris, Texas.", "Floods reached Lyon and Grenoble.", "Nothing happened."]


def item(id_, text, received=1, **fields):
    document = Document(id_, text or "", deleted=text is None, **fields)
    document.arrive(received, 0)
    return Item.of(document)


def items():
    return [item(str(i), text) for i, text in enumerate(TEXTS)]


def count_and_choke(documents):
    for document in documents:
        document.extra["runs"] = document.extra.get("runs", 0) + 1
        document.meta["touched"] = True
        if "Lyon" in document.text:
            raise RuntimeError("choked")


def add_a_set(documents):
    for document in documents:
        document.extra["value"] = {1} if "Lyon" in document.text else 1


@pytest.fixture
def store(settings):
    with Store(settings) as store:
        yield store


def test_stages_apart_give_what_they_give_fused(settings, store):
    Pipeline(settings, store).run(fused := items())
    apart = items()
    with Store(other := replace(settings, namespace=settings.namespace + "b")) as second:
        for stage in STAGES:
            apart = [Item.from_bytes(one.to_bytes()) for one in apart]
            Pipeline(other, second, [stage]).run(apart)
        ids = store.documents.ids()
        assert second.documents.json(ids) == [one.json for one in fused]
        rows = [s.documents.rows(ids).stored_vectors["sections"].values for s in (store, second)]
    assert rows[0].tolist() == rows[1].tolist() != []


@pytest.mark.parametrize("stage", ["count_and_choke", "add_a_set"])
def test_a_document_that_breaks_a_stage_costs_no_other(settings, store, stage):
    stages = [*STAGES[:-1], f"tests.pipeline.test_pipeline:{stage}", "index"]
    pipeline = Pipeline(settings, store, stages)
    pipeline.run(batch := items())
    assert [one.outcome for one in batch] == ["created", None, "created"]
    assert stage in batch[1].error
    assert list(orjson.loads(store.documents.json(["0"])[0])["extra"].values()) == [1]
    pipeline.run(again := items())
    assert [one.outcome for one in again] == ["unchanged", None, "unchanged"]


def test_a_replay_publishes_the_stored_enrichment(settings, store):
    pipeline = Pipeline(settings, store)
    pipeline.run(first := items())
    pipeline.run(replay := [item(str(i), text, received=99) for i, text in enumerate(TEXTS)])
    assert [json for _, json in pipeline.messages(replay)] == [one.json for one in first]


def test_a_delete_is_published_and_an_outdated_edit_is_not(settings, store):
    pipeline = Pipeline(settings, store)
    pipeline.run(batch := [item("a", None, 5), item("a", "Late news from Lyon.", 4)])
    [(_, json)] = pipeline.messages(batch)
    assert orjson.loads(json).items() >= {"id": "a", "deleted": True, "version": 5}.items()


def test_an_edit_and_its_undoing_in_one_batch(settings, store):
    pipeline = Pipeline(settings, store)
    pipeline.run([item("a", TEXTS[0], 1)])
    pipeline.run([item("a", TEXTS[1], 2), item("a", TEXTS[0], 3)])
    stored = Document.from_json(store.documents.json(["a"])[0])
    assert (stored.text, stored.version, stored.places[0].name) == (TEXTS[0], 3, "Paris")


def test_a_source_learns_from_new_documents_only(settings, store):
    def batch():
        text = "Crews in Baton Rouge, Louisiana, and Shreveport, Louisiana, cleared road {}."
        return [item(str(i), text.format(i), source="bayou") for i in range(4)]

    Pipeline(replace(settings, frozen=True), store).run(batch()[:1])
    assert store.sources.get("bayou") is None
    Pipeline(settings, store).run(batch())
    learned = store.sources.get("bayou")
    Pipeline(settings, store).run(batch())
    assert store.sources.get("bayou") == learned is not None


@pytest.mark.parametrize(("name", "message"), [("tags", "'tag'"), ("no_such:stage", "PYTHONPATH")])
def test_unknown_stages(settings, name, message):
    with pytest.raises(SettingsError, match=message):
        Pipeline(settings, stages=[name])
