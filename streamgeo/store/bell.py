"""Knowing that some keys have not changed, without waiting for a server that is busy."""

import os
from collections.abc import Sequence
from math import inf
from threading import Lock
from time import monotonic

from redis import Connection, exceptions

from streamgeo.store.client import Client
from streamgeo.store.locating import ask

_FEW_MARKS = 3  # a command that asks once or twice needs no second connection
_LONGEST_SILENCE = 1.0  # seconds, so that a server that hangs is noticed


class Bell:
    """The server sends a notice when one of the keys changes (Redis's client-side caching).

    A writer waits for one more reply after each write, and by then the notice has been sent. On
    one machine it has then also arrived, so silence proves that nothing acknowledged is new. Over a
    network it could be late, and so the bell is not used. Safe to share between threads.
    """

    def __init__(self, redis: Client, keys: Sequence[str]) -> None:
        self._pool, self._keys, self._lock = redis.connection_pool, keys, Lock()
        self._usable = redis.sends_notices and redis.is_local
        self._connection: Connection | None = None
        self._mark, self._until = 0, -inf

    def mark(self) -> int:
        """The same number as last time only if the keys are the same. Read them after this call."""
        with self._lock:
            try:
                if self._is_silent():
                    return self._mark
                if self._usable and self._mark >= _FEW_MARKS:
                    self._listen()
            except exceptions.RedisError as error:  # the caller's own request will explain it
                self._usable &= not isinstance(error, exceptions.ResponseError)
                self.close()
            except BaseException:
                self.close()
                raise
            self._mark += 1
            return self._mark

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.disconnect()

    def _is_silent(self) -> bool:
        if self._connection and self._connection.pid != os.getpid():
            self.close()
        return bool(
            self._connection and monotonic() < self._until and not self._connection.can_read()
        )

    def _listen(self) -> None:
        """Reading a key asks for one notice of its next change."""
        if not (connection := self._connection):
            connection = self._pool.connection_class(**self._pool.connection_kwargs)
            self._connection = connection
            ask(connection, "HELLO", 3)
            ask(connection, "CLIENT", "TRACKING", "ON")
        reply = ask(connection, "EXISTS", *self._keys)
        while not isinstance(reply, int):  # an older hiredis takes a notice for a reply
            reply = connection.read_response()
        self._until = monotonic() + _LONGEST_SILENCE
