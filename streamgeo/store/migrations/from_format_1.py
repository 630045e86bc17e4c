"""From format 1 (release 0.1) to format 2.

Texts, models and memories move over as they are. Heads and rows are made anew from the texts, and
the rows go into a new log under their old numbers, from which the leader rebuilds all the rest.
"""

import struct
from collections.abc import Iterator
from itertools import islice

from streamgeo.document import Document, now_millis
from streamgeo.store.connection import Client, Transaction
from streamgeo.store.keys import Keys
from streamgeo.store.lease import Lease
from streamgeo.store.order import Head
from streamgeo.store.rows import forms, numbered, pack_rows
from streamgeo.store.texts import decompress
from streamgeo.topics.features import Features

_CHUNK = 256
_OLD_HEAD = struct.Struct("<4d16s")  # version, received, sequence, latest time, digest
_OLD_NUMBER = struct.Struct("<q")  # at the start of a row

_KEPT = ["texts", "times", "sources", "feeds", "models"]
_KEPT += [f"model:{kind}" for kind in ("sections", "lda", "context")]
_KEPT += [f"backlog:{name}" for name in ("attempts", "sample", "offered")]
# What waits to be converted. Each of these keys is gone once its last entry has been.
_HEADS, _ROWS, _QUEUE = "migration:heads", "migration:rows", "migration:queue"
_MOVED = {name: name for name in _KEPT} | {"graves": "tombstones", "heads": _HEADS, "rows": _ROWS}

# A process of release 0.1 that is still running meets one of these hashes before it writes or
# answers anything. As strings, they make it fail, and its Kafka messages wait for a newer worker.
_BARRED = ("state", "heads", "texts", "rows", "models", "sources", "feeds", "grid")
_NOTICE = b"This store has been upgraded. Use streamgeo 0.2 or later."


def migrate(redis: Client, old: Keys, new: Keys, lease: Lease) -> Iterator[tuple[int, int]]:
    if not redis.exists(new("state")):
        _take_over(redis, old, new, lease)
    _drop_leftovers(redis, old, lease)
    for chunk in _chunks(redis, new(_ROWS)):
        with lease.transaction() as transaction:
            numbers = {id_: _OLD_NUMBER.unpack_from(row)[0] for id_, row in chunk.items()}
            transaction.zadd(new(_QUEUE), numbers)
            transaction.hdel(new(_ROWS), *chunk)
    total = redis.hlen(new("texts"))
    while queued := redis.zrange(new(_QUEUE), 0, _CHUNK - 1, withscores=True):
        with lease.transaction() as transaction:
            _convert_documents(redis, new, transaction, {id_: int(n) for id_, n in queued})
        yield total - redis.zcard(new(_QUEUE)), total
    for chunk in _chunks(redis, new(_HEADS)):
        with lease.transaction() as transaction:
            gone = Document("", deleted=True)
            transaction.hset(new("heads"), mapping={i: _head(gone, h) for i, h in chunk.items()})
            transaction.hdel(new(_HEADS), *chunk)


# KEYS: the lease; the old and new state and grid; pairs of keys to rename; keys to bar.
# ARGV: the lease's token, the number of pairs, the notice and the time.
_TAKE_OVER = """#!lua flags=allow-oom
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return end
local number, time, id = unpack(redis.call('HMGET', KEYS[2], 'number', 'mark_time', 'mark_id'))
redis.call('HSET', KEYS[3], 'number', number or 0)
-- Release 0.1 let dates in the future move the watermark, which then turned everything away.
if time and tonumber(time) <= tonumber(ARGV[4]) then
  redis.call('HSET', KEYS[3], 'watermark', string.format('%d', tonumber(time)) .. ' ' .. id)
end
local recipe = redis.call('HGET', KEYS[4], 'recipe')
if recipe then redis.call('HSET', KEYS[5], 'recipe', recipe) end
local barred = 6 + 2 * tonumber(ARGV[2])
for i = 6, barred - 1, 2 do
  if redis.call('EXISTS', KEYS[i]) == 1 then redis.call('RENAME', KEYS[i], KEYS[i + 1]) end
end
for i = barred, #KEYS do redis.call('SET', KEYS[i], ARGV[3]) end
"""


def _take_over(redis: Client, old: Keys, new: Keys, lease: Lease) -> None:
    """Move the data to the new keys and bar the old, at one moment: no commit falls between."""
    keys = [lease.fence.key, old("state"), new("state"), old("grid"), new("grid")]
    keys += [key for before, after in _MOVED.items() for key in (old(before), new(after))]
    keys += map(old, (*_BARRED, "lease:leader:holder"))  # the last fails a leader's transaction
    arguments = lease.fence.token, len(_MOVED), _NOTICE, now_millis()
    redis.eval(_TAKE_OVER, len(keys), *keys, *arguments)


def _drop_leftovers(redis: Client, old: Keys, lease: Lease) -> None:
    """Free the old log, segments and C first, so that the store needs no more memory."""
    barred = {old(name).encode() for name in _BARRED}
    leftovers = (key for key in redis.scan_iter(old("*"), 1000) if key not in barred)
    while True:
        chunk = list(islice(leftovers, _CHUNK))
        with lease.transaction() as transaction:  # fails if `_take_over` found the lease lost
            transaction.unlink(old("log"), *chunk)
        if not chunk:
            return


def _chunks(redis: Client, key: str) -> Iterator[dict[bytes, bytes]]:
    entries = redis.hscan_iter(key, count=_CHUNK)
    while chunk := dict(islice(entries, _CHUNK)):
        yield chunk


def _convert_documents(
    redis: Client, keys: Keys, transaction: Transaction, numbers: dict[bytes, int]
) -> None:
    texts, old_heads = (
        list(filter(None, redis.hmget(keys(name), numbers))) for name in ("texts", _HEADS)
    )
    documents = list(map(Document.from_json, decompress(texts)))
    packed = pack_rows([d.id for d in documents], Features.of(documents), [{}] * len(documents))
    rows, logged = (
        map(numbered, own, numbers.values()) for own in zip(*map(forms, packed), strict=True)
    )
    heads = map(_head, documents, old_heads)
    transaction.hset(keys("rows"), mapping=dict(zip(numbers, rows, strict=True)))
    transaction.hset(keys("heads"), mapping=dict(zip(numbers, heads, strict=True)))
    if early := {d.id: d.received for d in documents if d.is_dated_ahead}:
        transaction.zadd(keys("early"), early)
    position = int(redis.hget(keys("state"), "position") or 0) + 1
    last = max(numbers.values())
    if redis.zcard(keys(_QUEUE)) == len(numbers):  # followers may have seen numbers since removed
        last = int(redis.hget(keys("state"), "number") or last)
    entry = {"number": last, "added": b"".join(logged), "removed": b""}
    transaction.xadd(keys("log"), entry, f"{position}-0")  # type: ignore[arg-type]
    transaction.hset(keys("state"), "position", position)
    transaction.hdel(keys(_HEADS), *numbers)
    transaction.zrem(keys(_QUEUE), *numbers)


def _head(document: Document, old: bytes) -> bytes:
    version, received, sequence, latest, digest = _OLD_HEAD.unpack(old)
    document.version, document.received, document.sequence = version, received, sequence
    return Head.of(document, digest)._replace(latest=latest).pack()
