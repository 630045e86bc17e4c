from streamgeo.store import backlog as backlog_module
from streamgeo.store.backlog import Backlog


def test_the_sample_is_bounded_and_even(store, monkeypatch):
    monkeypatch.setattr(backlog_module, "SAMPLE", 200)
    backlog = Backlog(store)
    for start in range(0, 4000, 100):
        backlog.offer(store.redis, [str(i) for i in range(start, start + 100)])
    sample = [int(id_) for id_ in backlog.sample()]
    assert len(sample) == 200
    assert all(30 <= sum(i // 1000 == quarter for i in sample) <= 70 for quarter in range(4))
