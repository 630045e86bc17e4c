import random
from collections import Counter

import orjson
import pytest

from streamgeo.document import Document, from_millis, now_millis
from streamgeo.languages.terms import extract_terms
from streamgeo.store import documents
from streamgeo.store.documents import Change, Outcome
from streamgeo.store.log import TrimmedError
from streamgeo.store.rows import pack_rows
from streamgeo.topics.features import Features


def change(id_, text, version, *, time=None, action="put", sequence=0):
    """A put, or with no text a delete."""
    published = None if time is None else from_millis(time)
    document = Document(id_, text or "", deleted=text is None, published=published)
    document.arrive(version, sequence)
    if text is None or action == "touch":
        return Change("delete" if text is None else "touch", document, document.digest())
    [row] = pack_rows([id_], Features.of([document]), [{}])
    return Change(action, document, document.digest(), document.to_json(), row)


def texts(store):
    ids = store.documents.ids()
    return {d["id"]: d["text"] for d in map(orjson.loads, store.documents.json(ids))}


def logged(store):
    changes = store.log.read(0, 10_000)
    return Counter(changes.added.numbers.tolist()) - Counter(changes.removed.numbers.tolist())


def test_outcomes(store):
    steps = [
        (change("a", "one", 10), "created"),
        (change("a", "one", 10), "unchanged"),
        (change("a", "two", 20), "updated"),
        (change("a", "one", 10), "outdated"),
        (change("a", None, 30), "deleted"),
        (change("a", None, 30), "unchanged"),
        (change("a", "two", 20), "outdated"),
        (change("a", "three", 40, action="touch"), "wanted"),
        (change("a", "three", 40), "created"),
        (change("a", "three", 40, action="redo"), "redone"),
        (change("a", "two", 50, action="redo"), "outdated"),
    ]
    assert store.documents.commit([c for c, _ in steps]) == [outcome for _, outcome in steps]
    assert texts(store) == {"a": "three"}
    assert store.documents.ids(deleted=True) == []


def test_a_repeat_shuts_out_an_edit_from_before_it(store):
    store.documents.commit([change("a", "one", 10), change("a", "one", 30)])
    assert store.documents.commit([change("a", "two", 20)]) == [Outcome.OUTDATED]


def test_edits_in_one_millisecond_keep_their_order(store):
    first, second = change("a", "one", 10, sequence=1), change("a", "two", 10, sequence=2)
    store.documents.commit([first, second, first])
    assert texts(store) == {"a": "two"}


def test_a_replay_writes_nothing(store):
    batch = [change(str(i), f"text {i}", 1_798_900_000_000) for i in range(5)]
    store.documents.commit(batch)
    store.documents.commit(batch)
    assert store.log.end() == (1, 5)


@pytest.mark.parametrize("seed", range(3))
def test_any_delivery_order_gives_the_newest_versions(store, seed):
    rng = random.Random(seed)
    history = [
        (f"d{rng.randrange(12)}", rng.choice([None, "hail", "snow", "sun"]), version)
        for version in range(1, 80)
    ]
    deliveries = [change(*event) for event in history for _ in range(rng.randint(1, 3))]
    rng.shuffle(deliveries)
    for i in range(0, len(deliveries), 17):
        store.documents.commit(deliveries[i : i + 17])

    newest = {id_: text for id_, text, _ in history}
    assert texts(store) == {id_: text for id_, text in newest.items() if text}
    assert logged(store) == Counter(store.documents.rows(list(newest)).numbers.tolist())


def test_retention_by_count_and_no_revival(store):
    batch = [change(f"d{i}", "text", 100, time=1000 + i // 3) for i in range(9)]
    store.documents.commit(batch)
    assert store.documents.expire(days=None, count=4) == 5
    assert store.documents.commit(batch) == [Outcome.EXPIRED] * 5 + [Outcome.UNCHANGED] * 4
    assert store.documents.ids() == ["d5", "d6", "d7", "d8"]
    assert len(logged(store)) == 4


def test_retention_by_age(store):
    now, day = now_millis(), 86_400_000
    store.documents.commit([change(f"d{i}", "text", now, time=now - i * day) for i in range(5)])
    assert store.documents.expire(days=None, count=None) == 0
    assert store.documents.expire(days=2.5, count=None) == 2
    assert store.documents.ids() == ["d2", "d1", "d0"]


def test_retention_does_not_let_an_earlier_version_back(store):
    original = change("a", "first", 1, time=9000)
    store.documents.commit([original, change("a", "backdated", 2, time=10)])
    store.documents.commit([change("b", "text", 3, time=500)])
    store.documents.expire(days=None, count=1)
    assert store.documents.commit([original]) == [Outcome.OUTDATED]


@pytest.mark.parametrize(("text", "version"), [("new", 20), ("old", 5)], ids=["repeat", "late"])
def test_retention_does_not_let_a_later_arrival_back(store, text, version):
    first, later = change("a", "new", 10), change("a", text, 20)
    for each, updated in (first, 10), (later, version):
        each.document.version, each.document.updated = updated, from_millis(updated)
    store.documents.commit([first, change("b", "text", 15), later])
    assert store.documents.expire(days=None, count=1) == 1
    store.documents.commit([first, later])
    assert store.documents.ids() == ["b"]

    fresh = [change("a", "new", 30, action="touch"), change("a", "new", 30)]
    assert store.documents.commit(fresh)[0] == Outcome.WANTED
    assert texts(store) == {"a": "new", "b": "text"}


def test_a_reader_behind_the_trimmed_log_is_told(store):
    for i in range(3):
        store.documents.commit([change(str(i), "text", 1)])
    store.log.trim(2)
    assert store.log.read(2).added.ids == ["2"]
    assert store.log.read(3) is None
    with pytest.raises(TrimmedError):
        store.log.read(1)


def test_terms_are_spelled_from_wordnet_or_the_documents(store):
    store.documents.commit([change("a", "Floods hit Zagreb", 1)])
    flood, zagreb, absent = extract_terms(["flooding Zagreb Qorvath"])[0]["id"].tolist()
    assert store.spell([flood, zagreb, absent], store.documents.ids()) == {
        flood: "flood",
        zagreb: "zagreb",
    }


@pytest.mark.parametrize("seed", range(3))
def test_ids_come_in_pages_and_once_while_others_are_deleted(store, monkeypatch, seed):
    monkeypatch.setattr(documents, "_LISTED", 4)
    rng = random.Random(seed)
    times = {f"d{n}": rng.choice([1000, 1000, 1000, 2000, 3000 + n]) for n in range(60)}
    store.documents.commit([change(id_, "text", 1, time=time) for id_, time in times.items()])
    expected = sorted(times, key=lambda id_: (times[id_], id_))
    assert store.documents.ids() == expected
    listed = []
    for chunk in store.documents.id_chunks(3):
        listed += chunk
        store.documents.commit([change(id_, None, 2) for id_ in listed if rng.random() < 0.3])
    assert listed == expected
