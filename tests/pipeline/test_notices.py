import orjson
import pytest

from streamgeo.document import Document, from_millis
from streamgeo.pipeline.item import Item
from streamgeo.pipeline.pipeline import Pipeline
from streamgeo.store.store import Store


@pytest.fixture
def run(settings):
    """Runs documents that arrive at a time, and gives the messages and the stored documents."""

    def run(received, *documents):
        for document in documents:
            document.arrive(received, 0)
        pipeline.run(items := list(map(Item.of, documents)))
        stored = map(orjson.loads, store.documents.json(store.documents.ids()))
        return [orjson.loads(m) for _, m in pipeline.messages(items)], {d["id"]: d for d in stored}

    with Store(settings) as store:
        pipeline = Pipeline(settings, store)
        yield run


def post(account, n):
    return Document(f"at://{account}/post/{n}", "Rain in Lyon.", source=account)


def test_a_closed_account_loses_its_posts_even_those_on_their_way(run):
    def notice():
        return Document("at://did:a/", source="did:a", deleted=True, scope="source")

    run(10, post("did:a", 1), post("did:a", 2), post("did:b", 1))
    messages, stored = run(20, notice())
    assert [(m["id"][-1], m["deleted"]) for m in messages] == [("1", True), ("2", True)]
    assert run(20, notice())[0] == messages  # delivered again after a crash
    assert run(15, post("did:a", 3))[1].keys() == stored.keys() == {"at://did:b/post/1"}
    assert len(run(30, post("did:a", 4))[1]) == 2  # a takedown can be reversed


def test_scrubbed_tweets_lose_their_positions_for_good(run):
    def tweet(id_, author):
        meta = {"author_id": author, "place": "Lyon"}
        return Document(id_, "Rain.", updated=from_millis(5), lat=45.7, lon=4.8, meta=meta)

    run(10, tweet("11", "7"), tweet("12", "8"), tweet("13", "7"))
    meta = {"user_id": "7", "up_to": "12"}
    [message], _ = run(20, Document("scrub", deleted=True, scope="positions", meta=meta))
    assert (message["id"], message["meta"], "lat" in message) == ("11", {"author_id": "7"}, False)
    again, _ = run(20, Document("scrub", deleted=True, scope="positions", meta=meta))
    assert again == [message]  # delivered again after a crash
    assert run(25, Document("scrub", deleted=True, scope="positions", meta=meta))[0] == []
    _, stored = run(30, tweet("11", "7"))
    assert {id_ for id_, document in stored.items() if "lat" in document} == {"12", "13"}
