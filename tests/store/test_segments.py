from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from threading import Event

import numpy as np
import pytest

from streamgeo.arrays.ragged import Ragged
from streamgeo.errors import UnavailableError
from streamgeo.index import Index
from streamgeo.languages.terms import extract_terms
from streamgeo.query import statistics
from streamgeo.query.filters import Filters
from streamgeo.store.backup.values import read_pieces
from streamgeo.store.lease import LeaseLostError
from streamgeo.store.segments import Reader, Segments, demand, pages, writer
from streamgeo.store.segments.columns import MAX_ROWS, content
from streamgeo.store.segments.manifest import MAX_BYTES, next_merge
from streamgeo.store.segments.sample import at_random
from streamgeo.store.segments.segment import StoredSegment
from streamgeo.topics.lda.learning import learn_lda
from tests.query.world import World, document, place, random_document, within


@pytest.fixture
def world(any_settings):
    with closing(World(any_settings)) as world:
        yield world


def segment_keys(store):
    return set(store.redis.scan_iter(store.keys("segment", "*")))


def assert_recount(index, documents):
    france = place("France").place_id
    assert {hit.id for hit in index.search(k=10_000).hits} == documents.keys()
    expected = {id_ for id_, d in documents.items() if within(d, france)}
    found = index.search("France", k=10_000)
    assert ({hit.id for hit in found.hits}, found.total) == (expected, len(expected))
    terms = content(extract_terms([d.text for d in documents.values()])).values["id"]
    frequencies = Counter(terms.tolist())
    assert index.catalog.frequencies(list(frequencies)).tolist() == list(frequencies.values())


def test_warm_lagging_and_new_readers_all_equal_a_recount(world):
    with Index(world.index.settings) as lagging:
        for step in range(17):
            world.churn(world.random.randint(4, 30), world.random.randint(1, 2))
            if world.random.random() < 0.6:
                world.seal()
            assert_recount(world.index, world.documents)
            if step % 8 == 0:
                assert_recount(lagging, world.documents)
    with Index(world.index.settings) as new:
        assert_recount(new, world.documents)
        for by in ("story", "place"):
            found = [
                i.related(document("q", "storm goal", ["Lyon"]), by=by) for i in (new, world.index)
            ]
            assert found[0] == found[1]
    assert Reader(world.store).read(lambda snapshot: len(snapshot.segments)) < 10


def test_queries_run_while_segments_are_merged_away(world):
    world.add(20)
    done = Event()

    def query():
        totals = []
        while not done.is_set():
            with Index(world.index.settings) as index:
                totals.append(index.search("Europe").total)
                assert index.related("d0").hits and world.index.related("d1").hits
        return totals

    with ThreadPoolExecutor(2) as threads:
        readers = [threads.submit(query) for _ in range(2)]
        try:
            for _ in range(12):
                world.add(10)
                world.seal()
        finally:
            done.set()
    assert all(reader.result() == sorted(reader.result()) for reader in readers)


def test_a_query_whose_segment_is_merged_away_starts_again(world):
    world.add(5)
    world.seal()
    attempts = []

    def query(view):
        attempts.append(view.snapshot.documents)
        if len(attempts) == 1:
            world.add(30)
            world.seal()
        return view.ids(np.arange(2))

    assert world.index.catalog.read(query) == ["d0", "d1"]
    assert attempts == [5, 35]


def test_a_new_reader_fetches_only_what_its_query_needs(world):
    world.add(30)
    world.seal()
    postings = [key for key in segment_keys(world.store) if key.endswith(b".values")]
    world.store.redis.delete(*[key for key in postings if b"terms" in key or b"points" in key])
    with Index(world.index.settings) as index:
        assert index.search("France", k=1).hits
        cached = index.catalog.read(lambda view: list(view.snapshot.segments[0]._cache.kept))
    assert "places.keys" in cached and not [name for name in cached if name.endswith(".values")]


def test_a_lost_segment_is_an_error(world):
    world.add(5)
    world.seal()
    world.store.redis.delete(*segment_keys(world.store))
    with pytest.raises(UnavailableError, match="noeviction"):
        world.index.search("Lyon")


def test_a_deleted_document_leaves_nothing_in_the_segments(world, monkeypatch):
    world.add(50)
    world.put(document("confidential", "xylophonist"))
    world.seal()
    traces = b"confidential", extract_terms(["xylophonist"]).values["id"].tobytes()

    def lingering():
        pieces = read_pieces(world.store.redis, b"", list(segment_keys(world.store)))
        data = b"".join(word for piece in pieces for word in piece.words)
        return [trace in data for trace in traces]

    world.delete("confidential")
    world.seal()
    assert lingering() == [True, True]
    monkeypatch.setattr(writer, "PURGE_MILLIS", 0)
    world.seal()
    assert lingering() == [False, False]

    world.delete(*world.documents)
    world.seal()
    assert not segment_keys(world.store)
    world.add(3)
    assert_recount(world.index, world.documents)


def test_a_leader_without_the_lease_writes_nothing(world):
    world.add(10)
    segments, lease = Segments(world.store), world.store.lease("leader")
    with pytest.raises(LeaseLostError):
        segments.seal(lease, world.store.models.current(), final=True)
    assert segments.position() == 0 and not segment_keys(world.store)


@pytest.mark.parametrize("prepared", [True, False])
def test_vectors_follow_the_published_model(world, prepared):
    world.add(30)
    world.seal()
    world.churn(5, 1)
    old, catalog = world.store.models.current().sections, world.index.catalog
    before, keys = catalog.vectors("sections"), len(segment_keys(world.store))
    new = replace(old, version=1, weights=old.weights[..., [1, 0, *range(2, len(old.names) + 1)]])
    lease = world.store.lease("leader")
    assert lease.acquire()
    if prepared:
        Segments(world.store).prepare("sections", new, lease)
        assert len(segment_keys(world.store)) == keys + 1
    assert np.array_equal(catalog.vectors("sections"), before)
    with lease.transaction() as transaction:
        world.store.models.publish(transaction, "sections", 1, new.to_arrays())
    lease.release()
    assert np.allclose(catalog.vectors("sections")[:, 0], before[:, 1], atol=1e-2)
    world.seal()
    assert not [key for key in segment_keys(world.store) if key.endswith(b"sections.0")]
    assert np.allclose(catalog.vectors("sections")[:, 0], before[:, 1], atol=1e-2)


def test_a_reader_survives_the_store_being_emptied(world):
    for sealed in (True, False, False):
        world.add(12)
        if sealed:
            world.seal()
        assert_recount(world.index, world.documents)
        world.store.redis.delete(*world.store.redis.scan_iter(world.store.keys("*")))
        world.store.redis.ping()  # as every writer does, for the bell
        world.documents.clear()
        assert world.index.search().total == 0


@pytest.mark.parametrize(("batch", "row_bytes"), [(1, 500), (300, 100), (2100, 600), (2100, 5000)])
def test_merging_keeps_segments_few_and_bounded_at_a_small_cost(batch, row_bytes):
    rows, written, seals = [], 0, 500
    for _ in range(seals):
        rows.append(batch)
        while run := next_merge(rows, [n * row_bytes for n in rows]):
            rows[run] = [sum(rows[run])]
            written += rows[run.start]
    full = min(MAX_ROWS, MAX_BYTES // row_bytes)
    assert max(rows) <= full
    assert len(rows) <= 10 + 1.6 * sum(rows) / full
    assert written <= 6 * seals * batch


@pytest.fixture
def past(any_settings, monkeypatch):
    """Six segments, each of one year, and an index whose budget holds few of them."""
    monkeypatch.setattr(writer, "next_merge", lambda *_: None)
    monkeypatch.setattr(pages, "PAGE", 50)
    with closing(World(any_settings)) as world:
        for year in range(2010, 2016):
            made = [random_document(world.random, f"{year}-{n}") for n in range(20)]
            world.put(*[replace(d, published=datetime(year, 6, 1, tzinfo=UTC)) for d in made])
            world.seal()
        yield world


def cached(index):
    return index.catalog.read(lambda v: [set(s._cache.kept) for s in v.snapshot.segments])


def test_a_small_cache_stays_in_its_budget_and_changes_no_answer(past):
    with Index(past.index.settings) as small:
        budget = small.store.budget
        budget.size = 6000
        for _ in range(3):
            past.churn(4, 5)
            past.seal()
            assert_recount(small, past.documents)
            id_ = next(iter(past.documents))
            assert small.related(id_).hits == past.index.related(id_).hits
            assert 0 < budget.used() <= budget.size < past.index.store.budget.used()
        assert not any("terms.values" in names for names in cached(small)[:5])


def test_a_ranked_query_of_a_period_reads_only_a_sample_around_it(past, monkeypatch):
    monkeypatch.setattr(statistics, "SAMPLE_ROWS", 30)
    with Index(past.index.settings) as index:
        assert index.search("France", since="2015-01-01").hits
        assert index.search(words="storm OR vote", since="2015-01-01").hits
        assert index.related("2015-3", since="2015-01-01").hits
        assert [bool(names) for names in cached(index)] == [False] * 4 + [True] * 2


def test_a_period_does_not_change_which_place_a_name_means(past, monkeypatch):
    monkeypatch.setattr(statistics, "SAMPLE_ROWS", 1)
    published = datetime(2020, 1, 1, tzinfo=UTC)
    past.put(document("fair", "Fair", ["Paris, Texas"], published=published))
    found = past.index.search("Paris", since="2019-01-01")
    assert (found.total, found.places[0].place_id) == (0, place("Paris").place_id)


def test_a_query_reads_nothing_of_another_period(past):
    with Index(past.index.settings) as index:
        assert index.search(since="2014-06-01", until="2015-05-31").total == 20
        assert list(map(bool, cached(index))) == [False] * 4 + [True, False]


def publish(past, kind, model):
    segments, lease = Segments(past.store), past.store.lease("leader")
    assert lease.acquire()
    segments.prepare(kind, model, lease)
    with lease.transaction() as transaction:
        past.store.models.publish(transaction, kind, model.version, model.to_arrays())
    lease.release()
    past.seal()
    return having(past, kind, model)


def having(past, kind, model):
    """The positions of the segments that the leader has given vectors under a model."""
    entries = Segments(past.store)._manifest().entries
    return [i for i, entry in enumerate(entries) if f"{kind}.{model.version}" in entry.vectors]


def test_on_disk_a_new_model_waits_only_for_recent_segments(past, monkeypatch):
    monkeypatch.setattr(writer, "RECENT_ROWS", 30)
    rows = past.store.documents.rows(list(past.documents))
    model = learn_lda(Ragged.concatenate([rows.features.terms] * 5), 4, None)
    publish(past, "lda", model)
    written = [key for key in segment_keys(past.store) if b":lda." in key]
    assert len(written) == (2 if past.store.on_disk else 6)
    expected = model.project(rows.features)
    assert np.allclose(past.index.catalog.vectors("lda"), expected, atol=1e-2)
    monkeypatch.delattr(StoredSegment, "project")  # the first query has shared its work
    with Index(past.index.settings) as other:
        assert np.allclose(other.catalog.vectors("lda"), expected, atol=1e-2)


def test_on_disk_the_next_model_is_ready_where_topics_were_asked_for(past, monkeypatch):
    monkeypatch.setattr(writer, "RECENT_ROWS", 10)
    terms = past.store.documents.rows(list(past.documents)).features.terms
    first = learn_lda(Ragged.concatenate([terms] * 5), 4, None)
    second, third = replace(first, version=2), replace(first, version=3)
    assert publish(past, "lda", first) == ([5] if past.store.on_disk else [*range(6)])
    assert len(past.index.catalog.vectors("lda", Filters(until="2011-12-31"))) == 40
    assert publish(past, "lda", second) == ([0, 1, 5] if past.store.on_disk else [*range(6)])
    monkeypatch.setattr(demand, "LASTS_MILLIS", -1)
    assert publish(past, "lda", third) == ([5] if past.store.on_disk else [*range(6)])


def test_on_disk_new_sections_reach_the_past_after_they_are_published(past, monkeypatch):
    monkeypatch.setattr(writer, "RECENT_ROWS", 10)
    before = past.index.search(k=200).hits
    model = replace(past.store.models.current().sections, version=1)
    assert publish(past, "sections", model) == ([4, 5] if past.store.on_disk else [*range(6)])
    assert past.index.search(k=200).hits == before
    for _ in range(4):
        past.seal()
    assert having(past, "sections", model) == [*range(6)]


def test_a_sample_for_learning_comes_from_all_over_the_store(past):
    ids = next(at_random(past.store, 48, 48)).ids
    assert len(set(ids)) == len(ids) > 40 and len({id_[:4] for id_ in ids}) >= 5
    every = [id_ for rows in at_random(past.store, 1000, 48) for id_ in rows.ids]
    assert set(every) == past.documents.keys()
