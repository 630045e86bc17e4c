from dataclasses import replace
from operator import attrgetter

import orjson
import pytest

from streamgeo.document import Document
from streamgeo.errors import SettingsError
from streamgeo.pipeline.item import Item
from streamgeo.pipeline.pipeline import Pipeline
from streamgeo.pipeline.stages import STAGES
from streamgeo.store.store import Store
from streamgeo.topics.features import Features

TEXTS = ["Hail hit Paris, Texas.", "Floods reached Lyon and Grenoble.", "Nothing happened."]


def item(id_, text, received=1, **fields):
    document = Document(id_, text or "", deleted=text is None, **fields)
    document.arrive(received, 0)
    return Item.of(document)


def items():
    return [item(str(i), text) for i, text in enumerate(TEXTS)]


def with_own(stage):
    return [*STAGES[:-1], f"tests.pipeline.own_stages:{stage}", "index"]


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
        rows = [s.log.read(0).added for s in (store, second)]
    for part in "stored_vectors", "features.terms", "features.places":
        first, second = (attrgetter(part)(each).to_bytes() for each in rows)
        assert first == second and any(first)


def test_features_that_are_handed_on_do_not_outlast_a_change_of_text(settings, store):
    Pipeline(settings, store, STAGES[:-1]).run(batch := items())
    batch = [Item.from_bytes(one.to_bytes()) for one in batch]
    Pipeline(settings, store, ["tests.pipeline.own_stages:extend", "index"]).run(batch)
    expected = Features.of([one.document for one in batch]).terms
    assert store.log.read(0).added.features.terms.to_bytes() == expected.to_bytes()


@pytest.mark.parametrize(
    ("stage", "reason"),
    [
        ("divide", "failed: ZeroDivisionError"),
        ("add_a_set", "not JSON serializable"),
        ("spoil_the_date", "soon"),
        ("backdate", "may not change"),
        ("leave", "ended its process (status 3)"),
        ("vanish", "ended its process (status 0)"),
        ("segfault", "ended its process (Segmentation fault"),
        ("hang_with_the_gil", "took over 1 s"),
    ],
)
@pytest.mark.slow
def test_a_document_that_breaks_a_stage_costs_no_other(settings, store, stage, reason):
    pipeline = Pipeline(replace(settings, stall_seconds=5), store, with_own(stage))
    pipeline.run(batch := items())
    assert [one.outcome for one in batch] == ["created", None, "created"]
    assert stage in batch[1].error and reason in batch[1].error
    assert orjson.loads(store.documents.json(["0"])[0])["extra"] == {"runs": 1}


def test_a_stage_that_is_killed_from_outside_blames_no_document(
    settings, store, tmp_path, monkeypatch
):
    monkeypatch.setenv("TOKENS", str(tmp_path))
    for n in range(3):
        (tmp_path / f"{n}.token").touch()
    Pipeline(settings, store, with_own("unlucky")).run(batch := items())
    assert [one.outcome for one in batch] == ["created"] * 3
    assert not list(tmp_path.glob("*.token"))


def test_the_input_that_a_stage_changes_is_kept_for_a_dead_letter(settings):
    batch = items()
    for _ in range(2):
        Pipeline(settings, stages=["tests.pipeline.own_stages:shout"]).run(batch)
        batch = [Item.from_bytes(one.to_bytes()) for one in batch]
    assert batch[1].document.text == TEXTS[1] + "!!"
    assert [one.original for one in batch] == [None, {"id": "1", "text": TEXTS[1]}, None]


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


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tags", "'tag'"),
        ("no_such:stage", "PYTHONPATH"),
        ("misspelt:stage", "SyntaxError"),
        ("tests.pipeline.own_stages:never_awaited", "plain function"),
    ],
)
def test_unusable_stages(settings, tmp_path, monkeypatch, name, message):
    (tmp_path / "misspelt.py").write_text("def stage(documents)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SettingsError, match=message):
        Pipeline(settings, stages=[name])
