"""A warm process answers from memory, and still sees every write that has been acknowledged."""

from contextlib import closing
from math import inf

import pytest

from streamgeo import Index
from streamgeo.errors import UnavailableError
from streamgeo.settings import Settings
from streamgeo.store import bell
from streamgeo.store.cache import Recent
from tests.query.world import World, document
from tests.support import RedisServer


@pytest.fixture(autouse=True)
def never_ask_unbidden(monkeypatch):
    monkeypatch.setattr(bell, "_LONGEST_SILENCE", inf)


def warm(index):
    for _ in range(8):
        answers = index.search("France"), index.stories(), index.counts("country")
    return answers


def commands(server):
    return sum(each["calls"] for each in server.ask("INFO", "commandstats").values())


def test_another_writers_changes_are_seen_at_once(any_settings):
    with closing(World(any_settings)) as world, Index(any_settings) as reader:
        warm(reader)
        for n in range(150):
            world.put(document("hail", "Hail", ["Lyon"], title=f"Version {n}"))
            assert [hit.title for hit in reader.search("France").hits] == [f"Version {n}"]
            if n % 10 == 9:
                world.seal()
        world.delete("hail")
        assert reader.search("France").total == 0


def test_stories_and_models_are_seen_at_once(any_settings):
    with Index(any_settings) as writer, Index(any_settings) as reader:
        warm(reader)
        writer.add("Hail wrecks vineyards near Lyon")
        assert warm(reader)[1].total == 1
        writer.define_section("wine", ["vineyard", "grape"])
        assert reader.search(section="wine").total == 1


def test_a_repeated_query_asks_nothing_and_a_lost_server_is_noticed(tmp_path):
    with RedisServer(tmp_path) as server, Index(redis_url=server.url) as index:
        index.add("Hail wrecks vineyards near Lyon")
        expected = warm(index)
        first, second = commands(server), commands(server)
        assert warm(index) == expected
        assert commands(server) - second == second - first
        server.ask("FLUSHALL")
        server.ask("PING")
        assert warm(index)[0].total == 0
        server.kill()
        with pytest.raises(UnavailableError):
            index.search("France")


def test_a_user_who_may_not_be_told_asks_each_time(tmp_path):
    with RedisServer(tmp_path) as server:
        server.ask("ACL", "SETUSER", "default", "-client|tracking")
        with Index(settings := Settings(redis_url=server.url)) as writer, Index(settings) as reader:
            warm(reader)
            writer.add("Hail wrecks vineyards near Lyon")
            assert reader.search("France").total == 1


def test_the_documents_used_longest_ago_are_dropped():
    recent = Recent(35_000)
    for key in "abc":
        recent.put(key, key.upper(), 10_000)
    recent.get("a")
    recent.put("d", "D", 10_000)
    assert recent.get("abcd") == ["A", None, "C", "D"]
