from aiokafka import TopicPartition

from streamgeo.stream.cluster import Position
from streamgeo.stream.watchdog import Activity, Stalls

MINE, OTHERS = TopicPartition("raw", 0), TopicPartition("raw", 1)
STUCK = {MINE: Position(5, 9), OTHERS: Position(0, 9)}


def watch(*observations, activity=None):
    """What a watchdog with a limit of 10 s finds last, given (time, positions) pairs."""
    stalls = Stalls(10)
    return [stalls.find(now, activity or Activity({MINE}), at) for now, at in observations][-1]


def test_lag_that_does_not_move_is_a_stall():
    assert watch((100, STUCK), (109, STUCK)) is None
    assert watch((100, STUCK), (109, STUCK), (110, STUCK)) == "raw:0"


def test_growing_lag_is_no_stall_while_the_offset_moves():
    assert watch((100, STUCK), (200, {MINE: Position(6, 999)})) is None


def test_the_clock_starts_when_lag_appears():
    assert watch((100, {MINE: Position(5, 5)}), (200, STUCK)) is None


def test_another_workers_partition_is_not_ours_to_judge():
    idle = STUCK | {MINE: Position(9, 9)}
    assert watch((100, idle), (200, idle)) is None


def test_a_worker_that_is_busy_with_other_partitions_is_not_stalled():
    assert watch((100, STUCK), (200, STUCK), activity=Activity({MINE}, busy_at=195)) is None


def test_a_rebalance_that_never_ends_is_a_stall():
    assert watch((100, {}), (200, {}), activity=Activity(None)) == "joining the consumer group"


def test_an_outage_restarts_the_clock():
    stalls, activity = Stalls(10), Activity({MINE})
    stalls.find(100, activity, STUCK)
    stalls.excuse()
    assert stalls.find(200, activity, STUCK) is None
