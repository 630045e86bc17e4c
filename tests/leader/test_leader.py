import os
import signal
from contextlib import closing
from dataclasses import replace
from subprocess import PIPE, Popen
from sys import executable
from threading import Event, Thread

import pytest

from streamgeo import Index
from streamgeo.document import Document
from streamgeo.errors import NotReadyError
from streamgeo.leader import Leader, schedule
from streamgeo.leader.consumers import grid as grid_consumer
from streamgeo.leader.learner import Learner, Pace
from streamgeo.sources import read
from streamgeo.store.grid import Grid
from streamgeo.store.log import TrimmedError
from streamgeo.text.assets import DATA
from tests.support import wait_for
from tests.topics.corpus import commit, documents


@pytest.fixture
def index(settings):
    with Index(settings) as index:
        yield index


def lead(index, **changes):
    with closing(Leader(index.store, replace(index.settings, **changes))) as leader:
        leader.step(final=True)


def versions(index):
    return {kind: version for kind, (version, _) in index.store.models.published().items()}


def test_earlier_documents_get_their_vectors_and_a_new_leader_resumes(index):
    commit(index.store, first := documents(20))
    lead(index)
    assert versions(index) == {} and index.get(first[0].id).topics is None
    commit(index.store, documents(180, seed=1))
    lead(index)
    assert index.get(first[0].id).topics["model"] == index.get(first[0].id).context["model"] == 1
    commit(index.store, documents(200, seed=2))
    lead(index)
    assert versions(index) == {"lda": 2, "context": 2}
    assert index.catalog.models().lda.learned == 400


@pytest.mark.parametrize("pace", [Pace.AT_ONCE, Pace.GENTLE])
def test_models_are_the_same_at_any_pace(index, pace):
    with Index(index.settings, namespace=f"{index.settings.namespace}b") as other:
        for each in index, other:
            commit(each.store, documents(200))
            with closing(Leader(each.store, each.settings)) as leader:
                leader.step(final=True, pace=pace if each is other else Pace.IN_TURN)
        assert versions(other) == versions(index) == {"lda": 1, "context": 1}
        in_turn, paced = index.catalog.models(), other.catalog.models()
    assert paced.lda.learned == in_turn.lda.learned == 200
    assert paced.context.terms == pytest.approx(in_turn.context.terms, abs=1e-4)


def test_a_replay_teaches_nothing(index):
    for _ in range(2):
        commit(index.store, documents(200))
        lead(index, model_minutes=0)
    assert versions(index) == {"lda": 1, "context": 1}


def test_a_frozen_leader_retains_folds_and_trims_but_does_not_learn(index):
    commit(index.store, documents(300))
    lead(index, frozen=True, keep_documents=200)
    grid = Grid(index.store, index.settings)
    assert (len(index), versions(index), grid.total(), grid.check()) == (200, {}, 200 * 32, True)
    with pytest.raises(TrimmedError):
        index.store.log.read(0)


def test_the_store_keeps_its_settings_until_others_are_stated(index):
    commit(index.store, documents(200))
    lead(index, grid_step=2, method="ica", lda_topics=5)
    lead(index)
    assert versions(index) == {"lda": 1, "context": 1}
    assert index.refactorize().settings.items() >= {"grid_step": 2, "method": "ica"}.items()
    lead(index, lda_topics=6)
    assert (versions(index), index.catalog.models().lda.k) == ({"lda": 2, "context": 2}, 6)


def test_only_one_leads_yet_refactorize_works_at_once(index):
    commit(index.store, documents(200))
    first, second = (Leader(index.store, replace(index.settings, grid_step=1)) for _ in range(2))
    with closing(first), closing(second):
        first.step()
        second.step(final=True)
        assert (first.leading, second.leading, versions(index)) == (True, False, {})
        with Index(index.settings, grid_step=2) as other:
            assert other.refactorize().model == 1
        first.step(final=True)
        assert first.leading and index.topics(k=0).settings["grid_step"] == 2


def test_a_leader_that_lost_the_lease_publishes_nothing(index, monkeypatch):
    commit(index.store, documents(200))
    successor, learn = index.store.lease("leader"), Learner._next_lda
    monkeypatch.setattr(
        Learner, "_next_lda", lambda self: successor.acquire(seize=True) and learn(self)
    )
    lead(index)
    successor.release()
    assert versions(index) == {}


KILLED_MIDWAY = """
import sys, time
from streamgeo import Index
from streamgeo.store.models import ModelStore
ModelStore.publish = lambda *_: (print("prepared", flush=True), time.sleep(600))
Index(data_dir=sys.argv[1], namespace=sys.argv[2], contextual_topics=2).refactorize()
"""


@pytest.mark.slow
def test_a_refactorization_killed_midway_leaves_nothing_wrong(index):
    commit(index.store, documents(200))
    lead(index)
    where = str(index.settings.data_dir), index.settings.namespace
    with Popen([executable, "-c", KILLED_MIDWAY, *where], stdout=PIPE) as process:
        line = process.stdout.readline()
        os.kill(process.pid, signal.SIGKILL)
    assert (line, index.topics().model) == (b"prepared\n", 1)
    with Index(index.settings, contextual_topics=3) as other:
        assert other.refactorize().model == 2
    assert index.catalog.vectors("context").shape == (200, 6)


def test_with_too_little_data_refactorize_says_so_and_frees_the_lease(index):
    commit(index.store, [Document("a", "Hail fell.", lat=1.0, lon=1.0)])
    with pytest.raises(NotReadyError, match="Too little data"):
        index.refactorize()
    lease = index.store.lease("leader")
    assert lease.acquire()
    lease.release()


def test_drift_brings_a_new_model_before_the_schedule(index, monkeypatch):
    monkeypatch.setattr(grid_consumer, "WATCH_AFTER_SECONDS", 0)
    monkeypatch.setattr(schedule, "_DUTY", 1e9)
    commit(index.store, documents(1500))
    with closing(Leader(index.store, index.settings)) as leader:
        leader.step(final=True)
        commit(index.store, documents(250, seed=1))
        leader.step(final=True)
        assert versions(index)["context"] == 1
        commit(index.store, [replace(d, lat=-d.lat) for d in documents(250, seed=2)])
        leader.step(final=True)
    assert versions(index) == {"lda": 2, "context": 2}


def test_a_running_leader_learns_once_the_stream_pauses(index, monkeypatch):
    monkeypatch.setattr("streamgeo.leader.leader._REST_SECONDS", 0.1)
    stop, leader = Event(), Leader(index.store, index.settings)
    (thread := Thread(target=leader.run, args=(stop,))).start()
    try:
        commit(index.store, documents(200))
        wait_for(lambda: len(versions(index)) == 2)
    finally:
        stop.set()
        thread.join()
    assert not leader.leading


def test_a_refactorize_that_fails_keeps_the_old_settings(settings):
    with Index(settings) as index:
        index.ingest(read([str(DATA / "sample.jsonl")]))
        grid = Grid(index.store, settings)
        before = grid.options()
        hopeless = replace(settings, grid_bounds="-170,-80,-169,-79")
        with pytest.raises(NotReadyError):
            Leader(index.store, hopeless).refactorize()
        assert grid.options() == before and grid.check()
        assert index.refactorize().topics


def test_the_same_documents_give_the_same_topics_on_any_server(tmp_path):
    learned = []
    for name in "ab":  # each Redis process scans in an order of its own
        with Index(data_dir=tmp_path / name) as index:
            commit(index.store, documents(600))
            lead(index)
            models = index.store.models.current()
            learned.append([model.terms.tobytes() for model in (models.lda, models.context)])
    assert learned[0] == learned[1]
