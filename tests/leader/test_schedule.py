from dataclasses import replace

import pytest

from streamgeo.leader.schedule import Moment, is_due
from streamgeo.store.backlog import Attempt

LAST = Attempt(time=0, commits=1000, documents=1000, seconds=1)
NOW = Moment(time=100, commits=1100, documents=1100, leading_seconds=100, at_rest=False)


@pytest.mark.parametrize(
    ("change", "drifted", "due"),
    [
        ({}, False, False),
        ({}, True, True),
        ({"time": 10}, True, False),
        ({"at_rest": True}, False, False),
        ({"at_rest": True, "commits": 1500}, False, True),
        ({"at_rest": True, "commits": 1000, "documents": 400}, False, True),
        ({"commits": 8000, "documents": 8000}, False, True),
        ({"commits": 8000, "documents": 8000, "time": 2}, False, False),
        ({"time": 600}, False, True),
        ({"time": 600, "leading_seconds": 1}, False, False),
        ({"time": 600, "commits": 1000, "documents": 1000}, True, False),
    ],
)
def test_when_a_model_is_due(change, drifted, due):
    assert is_due(LAST, replace(NOW, **change), every=600, drifted=drifted) == due


def test_a_million_documents_are_each_projected_again_less_than_twice():
    last, projected = Attempt(0), 0
    for count in range(1000, 1_000_001, 1000):
        now = Moment(count / 1500, count, count, count / 1500, at_rest=count == 1_000_000)
        if is_due(last, now, every=600):
            last, projected = Attempt(now.time, count, count, 0.5 + count * 5e-5), projected + count
    assert 0 < projected < 2_000_000
