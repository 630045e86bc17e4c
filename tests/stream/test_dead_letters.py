import asyncio

from streamgeo.stream import raw
from streamgeo.stream.cluster import open_cluster
from streamgeo.stream.dead_letters import DeadLetters, Letter
from streamgeo.stream.sender import Message, open_sender


def post(rig, *messages):
    async def send():
        async with open_cluster(rig.settings) as cluster, open_sender(rig.settings) as sender:
            await cluster.create_topics([rig.names.dead_letters])
            await sender.send(messages)

    asyncio.run(send())


def letter(rig, offset, data=b"{}", received=5):
    at = received, offset
    return Letter.of(data, f"raw:0:{offset}", "a", "decode", "bad", at).message(rig.names)


def replay(rig):
    with DeadLetters(rig.settings) as dead:
        return dead.replay()[0]


def test_a_letter_written_twice_is_replayed_once(rig):
    post(rig, letter(rig, 1, b"\xff"), letter(rig, 2), letter(rig, 1, b"\xff"))
    assert replay(rig) == 2
    post(rig, letter(rig, 2), letter(rig, 3))
    assert [replay(rig), replay(rig)] == [1, 0]
    records = rig.read(rig.names.raw)
    assert [raw.arrival(record) for record in records] == [(5, 1), (5, 2), (5, 3)]
    assert records[0].value == b"\xff"


def test_a_raw_topic_created_anew_hides_no_letter(rig):
    post(rig, letter(rig, 1))
    assert replay(rig) == 1
    post(rig, letter(rig, 1, received=6))
    assert replay(rig) == 1


def test_discarded_letters_are_listed_only_on_request(rig):
    post(rig, letter(rig, 1), Message(rig.names.dead_letters, b"other", b"someone else's"))
    assert "Not written by streamgeo" in rig.run("dead-letters", "list").stdout
    assert rig.run("dead-letters", "discard").stdout == "2 discarded\n"
    with DeadLetters(rig.settings) as dead:
        assert not list(dead.letters()) and len(list(dead.letters(handled=True))) == 2
    assert replay(rig) == 0
