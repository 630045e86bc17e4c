from functools import partial
from itertools import islice
from random import Random
from threading import Event

import pytest

from streamgeo import Index
from streamgeo.errors import InputError
from streamgeo.query.filters import Filters
from streamgeo.query.search.follow import Follower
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


def test_an_event_has_one_id_whichever_writers_come_after_it(any_settings):
    seen, after = [], "0"
    for n in range(3):
        with Index(any_settings) as index:
            index.add({"id": str(n), "text": "Hail fell on Lyon."})
            found = index.poll(after=after)
            seen, after = seen + found.events, found.last
            assert index.poll(after="0").events == seen
            assert index.poll().last == after
    assert [event.document_id for event in seen] == ["0", "1", "2"]


@pytest.mark.parametrize("resuming", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_follower_s_copy_ends_equal_to_a_search(empty, seed, resuming):
    rng, poll, copy = Random(seed), partial(empty.index.poll, places="France"), {}
    follower = Follower(poll, "0")
    for _ in range(80):
        id_ = str(rng.randrange(12))
        if id_ in empty.documents and rng.random() < 0.3:
            empty.delete(id_)
        else:
            empty.put(document(id_, f"hail {rng.random()}", [rng.choice(["Lyon", "Oslo"])]))
        if rng.random() < 0.1:
            empty.seal()
        if rng.random() < 0.3:
            follower = Follower(poll, follower.last) if resuming else follower
            copy |= {
                event.document_id: event.document for event in follower.next(rng.randint(1, 4))
            }
    while (events := follower.next(3)) or not follower.caught_up:
        copy |= {event.document_id: event.document for event in events}
    found = empty.index.search("France", k=100).hits
    expected = {hit.id: empty.documents[hit.id].text for hit in found}
    assert {id_: d.text for id_, d in copy.items() if not d.deleted} == expected != {}


def test_follow_is_silent_on_edits_of_documents_that_it_never_gave(empty):
    events = empty.index.follow(places="France")
    empty.put(document("here", "hail", ["Lyon"]), document("far", "hail", ["Oslo"]))
    assert next(events).document_id == "here"
    empty.put(document("far", "rain", ["Oslo"]), document("here", "rain", ["Oslo"]))
    event = next(events)
    assert (event.document.id, event.document.deleted, event.unmatched) == ("here", True, True)
