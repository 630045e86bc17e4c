import json
import socket
import tracemalloc
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from streamgeo import Index
from streamgeo.web.routes import events
from tests.replicated import Pair, is_in_sync
from tests.support import wait_for
from tests.web.support import error, serving


@contextmanager
def subscribed(site, query="", headers=None, field="id"):
    """Yields an iterator of (event id, document id)."""

    def parse(lines):
        for line in lines:
            name, _, value = line.partition(": ")
            if name == "id":
                event = value
            elif name == "data":
                yield event, json.loads(value)[field]

    with site.http.stream("GET", f"/api/events?{query}", headers=headers) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield parse(response.iter_lines())


def news(id_, place):
    return {"id": id_, "text": f"Heavy rain fell in {place} on Monday.\nRoads are closed."}


def test_a_standing_query_gets_new_matches_and_resumes_where_it_left(empty):
    empty.index.add(news("before", "Lyon"))
    with subscribed(empty, "place=France") as stream:
        empty.index.add([news("elsewhere", "Oslo"), news("first", "Lyon")])
        last, id_ = next(stream)
        assert id_ == "first"
    empty.index.add([news("missed", "Marseille"), news("far", "Tokyo"), news("too", "Paris")])
    with subscribed(empty, "place=France&after=0", {"Last-Event-ID": last}) as stream:
        assert [next(stream)[1], next(stream)[1]] == ["missed", "too"]
    with subscribed(empty, "place=France&after=0") as stream:
        assert next(stream)[1] == "before"


@pytest.mark.slow
@pytest.mark.parametrize(("query", "field"), [("", "id"), ("of=stories", "document")])
def test_after_a_failover_a_client_misses_nothing_and_gets_nothing_twice(
    settings, tmp_path, query, field
):
    texts = {
        "kept": "Hail wrecked the vineyards of Lyon.",
        "lost": "A ferry sank off Manila.",
        "lost too": "Voters queued for hours in Lagos.",
        "new": "Miners went on strike in Chile.",
        "newer": "An opera house opened in Oslo.",
        "newest": "Wolves have returned to Bavaria.",
    }

    def add(index, *ids):
        index.add([{"id": id_, "text": texts[id_]} for id_ in ids])

    with Pair(tmp_path) as group, serving(settings, redis_url=group.url) as site:
        old, new = group.roles()
        with subscribed(site, query, field=field) as stream:
            add(site.index, "kept")
            assert next(stream)[1] == "kept"
            new.ask("REPLICAOF", "NO", "ONE")
            wait_for(lambda: site.index.store.replicas() == 0)
            add(site.index, "lost", "lost too")
            last, id_ = [next(stream), next(stream)][-1]
            assert id_ == "lost too"

        with Index(redis_url=new.url, namespace=settings.namespace) as other:
            poll = other.poll_stories if query else other.poll
            waiting = poll(after=last)  # before any number is given out again
            assert waiting.events == []
            add(other, "new", "newer", "newest")
            assert len(poll(after=waiting.last).events) == 3
        old.ask("REPLICAOF", "127.0.0.1", new.port)
        wait_for(lambda: is_in_sync(old))
        with subscribed(site, query, {"Last-Event-ID": last}, field) as stream:
            assert [next(stream)[1] for _ in range(3)] == ["new", "newer", "newest"]


def test_a_delete_reaches_a_client_that_is_there_and_one_that_comes_back(empty):
    with subscribed(empty, "place=France") as stream:
        empty.index.add([news("first", "Lyon"), news("second", "Lyon")])
        assert [next(stream)[1], next(stream)[1]] == ["first", "second"]
        empty.http.delete("/api/documents/first")
        last, id_ = next(stream)
        assert id_ == "first"
    empty.http.delete("/api/documents/second")
    with empty.http.stream("GET", f"/api/events?place=France&after={last}") as response:
        data = next(line for line in response.iter_lines() if line.startswith("data:"))
    assert json.loads(data[5:]).items() >= {"id": "second", "deleted": True}.items()


def test_clients_that_do_not_read_keep_little_in_memory(empty):
    empty.index.add([news(str(n), "Lyon") | {"filler": "x" * 1_500_000} for n in range(8)])
    empty.index.poll(after="0")
    tracemalloc.start()
    with ExitStack() as stack:
        stack.callback(tracemalloc.stop)
        for _ in range(20):
            stalled = stack.enter_context(socket.socket())
            stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            stalled.connect(("127.0.0.1", httpx.URL(empty.url).port))
            stalled.sendall(b"GET /api/events?after=0 HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert stalled.recv(12) == b"HTTP/1.1 200"
        assert tracemalloc.get_traced_memory()[1] < 20_000_000  # the documents come to 240 MB


def test_a_client_that_saw_no_event_can_resume_too(empty):
    empty.index.add(news("before", "Lyon"))
    with empty.http.stream("GET", "/api/events") as response:
        last = next(response.iter_lines()).removeprefix("id: ")
    empty.index.add(news("missed", "Lyon"))
    with subscribed(empty, headers={"Last-Event-ID": last}) as stream:
        assert next(stream)[1] == "missed"


def test_a_client_that_never_reads_holds_up_nobody(empty):
    bulky = [news(str(n), "Lyon") | {"filler": "x" * 200_000} for n in range(60)]
    with socket.socket() as stalled, subscribed(empty) as stream:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", httpx.URL(empty.url).port))
        stalled.sendall(b"GET /api/events?after=0 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        for part in (bulky[:30], bulky[30:], [news("last", "Oslo")]):
            assert empty.http.post("/api/documents", json=part).json()["indexed"] == len(part)
            assert [next(stream)[1] for _ in part] == [document["id"] for document in part]


def test_a_bad_query_is_refused_before_the_stream_starts(sample):
    assert "Lyonnnx" in error(sample.http.get("/api/events?place=Lyonnnx"), 404)
    assert "event id" in error(sample.http.get("/api/events", headers={"Last-Event-ID": "x"}), 422)


def test_streams_are_limited_and_a_closed_one_frees_its_place(empty, monkeypatch):
    def status():
        with empty.http.stream("GET", "/api/events") as response:
            return response.status_code

    monkeypatch.setattr(events, "MAX_STREAMS", 1)
    with empty.http.stream("GET", "/api/events") as first:
        next(lines := first.iter_lines())
        assert status() == 503
        lines.close()
    assert wait_for(lambda: status() == 200)


def test_stopping_the_server_ends_a_stream_cleanly(settings):
    with ExitStack() as later:
        with serving(settings) as site:
            url = f"{site.url}/api/events"
            response = later.enter_context(httpx.stream("GET", url, trust_env=False))
        assert response.read() == b"id: 0\n\n"
