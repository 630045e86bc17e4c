"""Where a counter may have gone back, and given out the same numbers again.

A replica that takes over may lack the last writes. So a writer starts a *branch* before its first
write of each era, and a reader names a number together with the branch that gave it out. What the
reader saw still holds up to the start of the next branch.
"""

from math import inf
from typing import NamedTuple

from streamgeo.store.client import Client

KEPT = 10_000

# KEYS: the branches, and the hash with the counter. ARGV: its field, and how many branches to keep.
_START = """#!lua flags=allow-oom
local now, newest = redis.call('TIME'), redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')
local time = math.max(now[1] * 1000 + math.floor(now[2] / 1000), (newest[2] or 0) + 1)
time = string.format('%d', time)
redis.call('ZADD', KEYS[1], time, (redis.call('HGET', KEYS[2], ARGV[1]) or 0) .. ' ' .. time)
redis.call('ZREMRANGEBYRANK', KEYS[1], 0, -1 - ARGV[2])
return 1
"""


class Branch(NamedTuple):
    time: int  # of its start, in milliseconds. It is the branch's name.
    after: int  # the last number given out before it


class Branches:
    """Those of the counter `field` in the hash `counter`. The embedded server has none."""

    def __init__(self, redis: Client, key: str, counter: str, field: str) -> None:
        self._redis, self._keys, self._field = redis, [key, counter], field
        self._entered: int | None = None

    def enter(self) -> int:
        """Start a branch unless this era has one. Returns the era in which to give out numbers."""
        pool = self._redis.connection_pool
        era = pool.era
        if pool.locator and era != self._entered:
            self._redis.register_script(_START)(self._keys, [self._field, KEPT])
            self._entered = era
        return era

    def since(self, time: int) -> list[Branch]:
        """The branch of this time, if it is there, and all later ones."""
        found = self._redis.zrangebyscore(self._keys[0], time, inf, 0, KEPT, withscores=True)
        return [Branch(int(start), int(member.split()[0])) for member, start in found]
