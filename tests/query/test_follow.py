from itertools import islice
from threading import Event

import pytest

from streamgeo.errors import InputError
from streamgeo.query.filters import Filters
from tests.query.world import document, place, within


def test_polling_resumes_without_gap_or_repeat_after_the_log_was_trimmed(empty):
    empty.add(30)
    after, earlier, seen = empty.index.poll().last, set(empty.documents), []
    for _ in range(5):
        empty.add(30)
        empty.seal()
    empty.add(10)
    while (batch := empty.index.poll(places="France", after=after, k=7)).events:
        seen += [event.document.id for event in batch.events]
        after = batch.events[-1].id
    france = place("France").place_id
    assert seen == [i for i, d in empty.documents.items() if i not in earlier and within(d, france)]
    assert batch.last == empty.index.poll().last


def test_follow_starts_when_it_is_called_and_reports_edits(empty):
    empty.put(document("old", "hail", ["Lyon"]))
    stop = Event()
    events = empty.index.follow(Filters(places="Lyon"), stop=stop)
    empty.put(document("new", "rain", ["Lyon"]), document("other", "rain", ["Oslo"]))
    empty.put(document("old", "snow", ["Lyon"]))
    found = [event.document for event in islice(events, 2)]
    assert [(d.id, d.text) for d in found] == [("new", "rain"), ("old", "snow")]
    stop.set()
    assert list(events) == []


def test_a_standing_query_never_moves_to_a_namesake(empty):
    empty.put(document("texas", "hail", ["Paris, Texas"]))
    assert empty.index.poll(places="Paris", after="0").events == []


def test_event_ids_from_elsewhere(empty):
    empty.add(2)
    assert len(empty.index.poll(after="5000").events) == 2  # the store has been emptied since
    with pytest.raises(InputError, match="event id"):
        empty.index.poll(after="abc")
