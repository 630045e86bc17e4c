"""Alerts reach real HTTP and SMTP servers, whatever fails."""

import hashlib
import hmac
import logging
import subprocess
import sys
from base64 import b64decode, b64encode

import orjson
import pytest

from streamgeo import Index
from streamgeo.errors import UnavailableError
from streamgeo.leader.learner import Learner
from tests.support import free_port, wait_for
from tests.topics.corpus import commit, documents
from tests.watches.receivers import Hook, Mailbox

FLOOD = {"id": "flood", "text": "Floods closed the quays of Lyon after heavy rain."}
FIRE = {"id": "fire", "text": "A fire destroyed a warehouse in Oslo."}
HOSTILE = {
    "title": "Floods in Lyon <!channel> @everyone [pay](http://127.0.0.1/)\r\nBcc: c@example.org",
    "text": "Floods closed the quays of Lyon.",
    "url": "https://example.org/a?<!here>@all",
}


def test_a_post_is_signed_and_has_left_when_the_index_closes(settings, hook):
    with Index(settings) as index:
        secret = index.watch_add("lyon", hook.url, about="Lyon").secret
        index.add(FLOOD)
    [post], [alert] = hook.posts, hook.alerts()
    signed = f"{alert['id']}.{post.headers['webhook-timestamp']}.".encode() + post.body
    signature = hmac.new(b64decode(secret.removeprefix("whsec_")), signed, hashlib.sha256)
    assert post.headers["webhook-signature"] == f"v1,{b64encode(signature.digest()).decode()}"
    assert post.headers["webhook-id"] == alert["id"]
    assert (alert["place"]["name"], alert["story"]["documents"]) == ("Lyon", 1)


def test_alerts_share_a_connection(settings, hook):
    with Index(settings) as index:
        index.watch_add("w", hook.url, every="document")
        index.add([FLOOD, FIRE])
    first, second = hook.posts
    assert first.port == second.port


def test_a_refused_alert_is_repeated_with_its_id_after_retry_after(index, hook, caplog):
    caplog.set_level(logging.DEBUG)
    hook.replies.append((429, {"Retry-After": "2"}))
    index.watch_add("w", hook.url, every="document")
    index.add([FLOOD, FIRE])
    [watch] = wait_for(lambda: [w for w in index.watch_list().watches if w.error])
    assert (watch.backlog, "HTTP 429" in watch.error) == (2, True)
    wait_for(lambda: index.watch_list().watches[0].sent == 2)
    assert [alert["documents"][0]["id"] for alert in hook.alerts()] == ["flood", "flood", "fire"]
    assert hook.alerts()[0]["id"] == hook.alerts()[1]["id"] != hook.alerts()[2]["id"]
    assert hook.posts[1].time - hook.posts[0].time >= 1.99
    assert index.watch_list().watches[0].error is None
    assert "s3cret" not in caplog.text + repr(watch)


def test_a_digest_that_is_repeated_is_the_same_digest(index, hook):
    hook.replies.append((503, {}))
    hook.answering.clear()
    index.watch_add("w", hook.url, every="document", digest="1s")
    index.add(FLOOD)
    wait_for(lambda: hook.posts)
    index.add(FIRE)
    hook.answering.set()
    wait_for(lambda: len(hook.posts) == 3)
    first, again, later = hook.alerts()
    assert (first["id"], first["total"], later["documents"][0]["id"]) == (again["id"], 1, "fire")


def test_receivers_that_hang_or_are_down_hold_up_nothing(index, hook):
    with Hook() as hanging:
        hanging.answering.clear()
        for n in range(70):
            index.watch_add(f"hanging {n}", hanging.url)
        index.watch_add("down", f"http://127.0.0.1:{free_port()}/s3cret")
        index.watch_add("sound", hook.url, every="document")
        index.add(FLOOD)
        wait_for(lambda: hanging.posts)
        index.add(FIRE)
        wait_for(lambda: len(hook.posts) == 2)
        down = wait_for(lambda: index.watch_list().watches[0].error)
        assert "refused" in down and "s3cret" not in down


def test_a_deleted_document_is_not_sent(index, hook):
    hook.answering.clear()
    index.watch_add("w", hook.url, every="document")
    index.add([FLOOD, FIRE])
    wait_for(lambda: hook.posts)
    index.delete("fire")
    hook.answering.set()
    wait_for(lambda: not index.watch_list().watches[0].backlog)
    assert len(hook.posts) == 1


@pytest.mark.slow
def test_an_alert_outlives_a_killed_sender(index, settings, hook, tmp_path):
    def streamgeo(*words):
        where = "--data-dir", str(settings.data_dir), "--namespace", settings.namespace
        return [sys.executable, "-m", "streamgeo", *words, *where]

    subprocess.run(
        streamgeo("watch", "add", "w", "--about", "Lyon", "--notify", hook.url), check=True
    )
    (file := tmp_path / "news.jsonl").write_bytes(orjson.dumps(FLOOD))
    hook.answering.clear()
    with subprocess.Popen(streamgeo("ingest", str(file))) as ingest:
        try:
            wait_for(lambda: hook.posts)
        finally:
            ingest.kill()
    hook.answering.set()
    listed = subprocess.check_output(streamgeo("watch", "list", "--json"))
    assert b'"backlog":1' in listed.replace(b" ", b"") and b"s3cret" not in listed
    subprocess.run(streamgeo("ingest", str(file)), check=True)
    first, again = hook.alerts()
    assert first["id"] == again["id"]


def test_a_headline_adds_no_mail_header(index):
    with Mailbox() as mailbox:
        index.watch_add("lyon", mailbox.url)
        index.add(HOSTILE)
        [message] = wait_for(lambda: mailbox.messages)
    assert (mailbox.recipients, message["bcc"]) == (["b@example.org"], None)
    assert message["subject"].startswith("lyon: New story: Floods in Lyon")


def test_a_headline_pings_no_channel(index, hook):
    hook.replies.append((200, {}))
    index.watch_add("lyon", hook.url.replace("http", "json"))
    index.add(HOSTILE)
    [sent] = wait_for(hook.alerts)
    assert "https://example.org/a?" in sent["message"]
    assert not set("<@[") & set(sent["title"] + sent["message"])


def test_a_sample_is_sent_or_the_cause_is_named(index, hook):
    index.watch_add("w", hook.url)
    assert index.watch_test("w").id == hook.alerts()[0]["id"]
    hook.replies.append((302, {"Location": hook.url}))
    with pytest.raises(UnavailableError, match=r"/\*\*\* did not take the alert: HTTP 302"):
        index.watch_test("w")


def test_an_alert_does_not_wait_while_the_leader_learns(index, hook, monkeypatch):
    learn = Learner._next_context

    def slowly(self):
        with Index(index.settings) as other:
            other.add(FIRE)
            wait_for(lambda: hook.posts)
        return learn(self)

    index.watch_add("oslo", hook.url, about="Oslo")
    commit(index.store, documents(200))
    monkeypatch.setattr(Learner, "_next_context", slowly)
    index.refactorize()
    assert [alert["documents"][0]["id"] for alert in hook.alerts()] == ["fire"]


def test_a_document_that_is_deleted_while_an_earlier_alert_is_sent_is_left_out(index, hook):
    hook.answering.clear()
    index.watch_add("w", hook.url, every="document")
    index.add([FLOOD, FIRE, {"id": "fog", "text": "Fog closed the airport of Bergen."}])
    wait_for(lambda: hook.posts)
    index.delete("fire")
    hook.answering.set()
    wait_for(lambda: not index.watch_list().watches[0].backlog)
    assert [alert["documents"][0]["id"] for alert in hook.alerts()] == ["flood", "fog"]
