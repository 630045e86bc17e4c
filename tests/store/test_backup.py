import random
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from threading import Event

import pytest

from streamgeo import Index
from streamgeo.errors import InputError, NotFoundError, UnavailableError
from streamgeo.settings import Settings
from streamgeo.sources import read
from streamgeo.store.backup import copying
from streamgeo.store.backup.copying import back_up, restore, restore_unfinished
from streamgeo.store.gate import PAUSE, PausedError
from streamgeo.store.grid import Grid
from streamgeo.store.store import Store
from streamgeo.text.assets import DATA
from tests.store.test_documents import change, texts
from tests.support import RedisServer, wait_for


@pytest.fixture
def file(tmp_path):
    return tmp_path / "store.backup"


@pytest.fixture
def source(settings):
    with Store(replace(settings, namespace=f"{settings.namespace}-source")) as store:
        store.documents.commit([change("a", "kept", 1)])
        yield store


def contents(store):
    redis, prefix = store.redis, store.keys("").encode()
    readers = {
        b"string": redis.get,
        b"hash": redis.hgetall,
        b"set": redis.smembers,
        b"zset": lambda key: redis.zrange(key, 0, -1, withscores=True),
        b"list": lambda key: redis.lrange(key, 0, -1),
        b"stream": redis.xrange,
    }
    return {
        key.removeprefix(prefix): (readers[redis.type(key)](key), redis.pttl(key) > 0)
        for key in redis.scan_iter(store.keys("*"), 1000)
    }


def test_keys_of_every_kind_survive_both_ways_between_servers(source, store, file):
    draw, redis, key = random.Random(1), source.redis, source.keys
    words = [draw.randbytes(draw.randint(0, 40)) for _ in range(5000)]
    redis.hset(key("later", "hash"), mapping=dict(zip(words, reversed(words), strict=True)))
    redis.zadd(key("later", "zset"), {w: draw.gauss(0, 1e9) for w in words} | {"x": "-inf"})
    redis.sadd(key("later", "set"), *words)
    redis.rpush(key("later", "list"), *words)
    redis.mset({key("later", i): word for i, word in enumerate(words[:1500])})
    redis.set(key("later", "large"), draw.randbytes(5_000_000), ex=3600)
    for word in words[:50]:
        redis.xadd(key("later", "stream"), {"a": word, "b": ""})
    before = contents(source)
    store.redis.set(store.keys("left", "over"), "x")

    assert back_up(source, file) == restore(store, file)
    assert contents(store) == before
    redis.delete(*redis.keys(key("*")))
    back_up(store, file)
    restore(source, file)
    assert contents(source) == before
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert list(file.parent.iterdir()) == [file]


def test_a_restored_index_answers_and_goes_on_as_the_original(settings, redis_server, file):
    def answers(index):
        index.add({"id": "new", "text": "Storms hit Lyon.", "published": "2030-01-01T00:00Z"})
        return index.sections(), [(h.id, h.score) for h in index.search(["France"]).hits]

    with Index(settings) as index, Index(redis_url=redis_server.url, namespace="moved") as moved:
        index.ingest(read([str(DATA / "sample.jsonl")]))
        index.define_section("shipping", "harbour,cargo")
        index.delete(index.search(["France"]).hits[0].id)
        index.backup(file)
        assert moved.search(["France"]).total == 0
        assert moved.restore(file).documents == 182
        assert list(moved.export(deleted=True)) == list(index.export(deleted=True))
        assert answers(moved) == answers(index)
        assert Grid(moved.store, moved.settings).check()


@pytest.mark.slow
def test_a_backup_under_writes_is_of_one_moment(source, file):
    stop = Event()

    def write():
        for n in count():
            source.documents.commit([change(f"d{n % 50}-{i}", f"{n}", n + 1) for i in range(20)])
            if stop.is_set():
                return

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            for _ in range(3):
                start = source.log.end()[0]
                wait_for(lambda start=start: source.log.end()[0] > start + 5)
                documents = back_up(source, file).documents
                with Store(Settings(data_dir=file.with_name(f"{start}"))) as copy:
                    restore(copy, file)
                    log = copy.log.read(0, 10**6)
                    assert len(texts(copy)) == documents == len(log.added) - len(log.removed)
                    assert log.position == log.end
        finally:
            stop.set()
        writer.result()


def test_a_pause_holds_back_writes_but_not_reads(store):
    store.documents.commit([change("a", "kept", 1)])
    store.gate.patience, pause = 0, store.lease(PAUSE)
    assert pause.acquire()
    with pytest.raises(PausedError):
        store.documents.commit([change("a", None, 2)])
    assert len(store.documents.json_and_rows(["a"])[0]) == 1
    pause.release()


def test_a_backup_that_loses_its_pause_keeps_the_older_file(source, file, monkeypatch):
    def interrupted(*_):
        source.redis.delete(source.keys("lease", PAUSE))
        return []

    file.write_bytes(b"older")
    monkeypatch.setattr(copying, "read_pieces", interrupted)
    with pytest.raises(UnavailableError, match="Run it again"):
        back_up(source, file)
    assert [path.read_bytes() for path in file.parent.iterdir()] == [b"older"]


@pytest.mark.slow
def test_any_cut_or_changed_byte_is_refused_before_anything_changes(source, store, file):
    back_up(source, file)
    data = file.read_bytes()
    for at in range(len(data)):
        for harmed in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            file.write_bytes(harmed)
            with pytest.raises(InputError, match=r"incomplete or damaged|not a backup"):
                restore(store, file)
    assert contents(store) == {}


@pytest.mark.slow
def test_a_killed_restore_shows_nothing_and_can_be_repeated(source, settings, file):
    program = (
        "import os, sys; from streamgeo import Index; from streamgeo.store.backup import copying;"
        "copying._swap = lambda *_: os.kill(os.getpid(), 9);"
        "Index(data_dir=sys.argv[1], namespace=sys.argv[2]).restore(sys.argv[3])"
    )
    back_up(source, file)
    command = [sys.executable, "-c", program, settings.data_dir, settings.namespace, file]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    with Store(settings) as store:
        assert len(store.documents) == 0 and restore_unfinished(store)
        restore(store, file)
        assert contents(store) == contents(source)


def test_on_disk_a_restore_renames_little_and_bars_others_until_it_has_ended(
    source, kvrocks_server, file, monkeypatch
):
    def killed(store, lease, names):
        assert names == {b"state"}
        lease.release()  # so that it cannot tidy up
        raise KeyboardInterrupt

    source.documents.commit([change("b", "not in the next backup", 1)])
    back_up(source, file)
    with Store(Settings(redis_url=kvrocks_server.url, namespace=source.namespace)) as store:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(copying, "_swap", killed)
            restore(store, file)
        assert restore_unfinished(store) and store.log.end() == (0, 0)
        for refused in (
            lambda: store.documents.commit([change("c", "mine", 1)]),
            lambda: back_up(store, file),
        ):
            with pytest.raises(UnavailableError, match="has not finished"):
                refused()
        source.documents.commit([change("b", None, 2)])
        back_up(source, file)
        restore(store, file)
        assert contents(store) == contents(source) and texts(store) == {"a": "kept"}
        store.documents.commit([change("c", "mine", 1)])


def test_a_store_with_documents_is_not_overwritten(source, store, file, monkeypatch):
    last_check = "_bar" if store.on_disk else "_swap"
    check = getattr(copying, last_check)

    def overtaken(*arguments):
        store.documents.commit([change("b", "mine", 1)])
        check(*arguments)

    back_up(source, file)
    monkeypatch.setattr(copying, last_check, overtaken)
    for _ in ("the document comes during the restore", "it is there before"):
        with pytest.raises(InputError, match="already has 1 documents"):
            restore(store, file)
        assert texts(store) == {"b": "mine"} and not restore_unfinished(store)


def test_a_backup_of_another_format_is_refused(source, store, file, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(copying, "FORMAT", 99)
        back_up(source, file)
    with pytest.raises(InputError, match="format 99"):
        restore(store, file)


def test_a_mistyped_namespace_or_a_folder_gives_no_backup(source, settings, file):
    with Store(settings) as empty, pytest.raises(NotFoundError, match=source.namespace):
        back_up(empty, file)
    with pytest.raises(InputError, match="not a file"):
        back_up(source, file.parent)
    assert not file.exists()


@pytest.mark.slow
def test_a_full_server_can_be_backed_up_but_not_restored_to(source, tmp_path, file):
    back_up(source, file)
    with RedisServer(tmp_path) as server, Store(Settings(redis_url=server.url)) as store:
        store.redis.config_set("maxmemory", 1)
        with pytest.raises(UnavailableError, match="is full"):
            restore(store, file)
        store.redis.config_set("maxmemory", 0)
        restore(store, file)
        store.redis.config_set("maxmemory", 1)
        assert back_up(store, file).documents == 1
