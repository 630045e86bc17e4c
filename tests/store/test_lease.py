import pytest

from streamgeo.store.lease import LeaseLostError
from tests.support import wait_for


def test_one_holder_at_a_time(store):
    first, second = store.lease("job"), store.lease("job")
    assert first.acquire() and first.acquire()
    assert not second.acquire()
    first.release()
    assert second.acquire()
    second.release()


def test_a_dead_holder_is_replaced_and_cannot_write(store):
    dead, next_ = store.lease("job"), store.lease("job")
    assert dead.acquire()
    with pytest.raises(LeaseLostError), dead.transaction() as transaction:
        transaction.set(store.keys("x"), "stale")
        dead._presence.close()  # what kill -9 does to its connection
        wait_for(next_.acquire, seconds=5)
    with pytest.raises(LeaseLostError), dead.transaction():
        pass
    assert store.redis.get(store.keys("x")) is None
    dead.release()
    with next_.transaction() as transaction:
        transaction.set(store.keys("x"), "fresh")
    assert store.redis.get(store.keys("x")) == b"fresh"
    next_.release()
