"""The store's client, on the embedded server, Redis, Sentinel, a cluster or Kvrocks."""

import socket
from collections.abc import Callable, Sequence
from math import inf
from time import sleep
from typing import Any, TypeVar, cast

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from redis.typing import EncodableT

from streamgeo.errors import SettingsError
from streamgeo.store import kvrocks
from streamgeo.store.client import Client, Key
from streamgeo.store.embedded import EmbeddedServer
from streamgeo.store.gate import Gate
from streamgeo.store.locating import pairs
from streamgeo.store.pool import FollowingPool, Pool
from streamgeo.store.refusals import Explainer, LoadingError, MovedError, RefusedError
from streamgeo.store.replicas import Replicas, online
from streamgeo.store.transaction import Fence, Script, Transaction
from streamgeo.store.url import Url

__all__ = ["Client", "Transaction", "connect_embedded", "connect_url"]

T = TypeVar("T")

# The client never repeats a command that may have run: only its caller knows whether that is safe.
_OPTIONS: dict[str, Any] = {"retry": Retry(NoBackoff(), 0), "protocol": 2, "socket_timeout": 60}
_OLDEST_REDIS = 7
_PROBE_MILLIS = 20
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class _Pipeline(redis.client.Pipeline):
    explainer: Explainer

    def execute(self, raise_on_error: bool = True) -> list[Any]:
        with self.explainer.explained():
            return super().execute(raise_on_error)


class _Client(redis.Redis):
    connection_pool: Pool

    def __init__(self, explainer: Explainer) -> None:
        super().__init__(connection_pool=explainer.pool)
        self._explainer, self.address = explainer, explainer.address
        self.gate: Gate | None = None
        self.replicas = Replicas(explainer.pool, self.address, self._connected_replicas)
        self.is_kvrocks, self.is_local, self.sends_notices = False, True, True
        # In a cluster, every script names a key of the store's slot that never exists. A node that
        # lacks the slot, or is handing it over, then refuses the script whole.
        self.routing: list[str] = []
        self._has_info = True

    def execute_command(self, *args: EncodableT, **options: object) -> Any:
        execute = super().execute_command
        return self._on_primary(lambda: execute(*args, **options))

    def pipeline(  # type: ignore[override]
        self, *, transaction: bool = True, fence: Fence | None = None
    ) -> Transaction | _Pipeline:
        if transaction:
            return Transaction(cast(Client, self), fence)  # type: ignore[abstract]
        pipeline = _Pipeline(self.connection_pool, self.response_callbacks, False, None)
        pipeline.explainer = self._explainer
        return pipeline

    def eval(self, script: str, count: int, *words: EncodableT) -> Any:
        return self._on_primary(lambda: self._run(script, words[:count], words[count:]))

    def register_script(self, script: str) -> Script:  # type: ignore[override]
        gate, writes = self.gate, not _only_reads(script)
        source = gate.guard(script) if gate and writes else script

        def run(keys: Sequence[Key], args: Sequence[EncodableT], era: int | None = None) -> Any:
            def attempt() -> Any:
                named = [*keys, *self.routing]
                return self._on_primary(lambda: self._run(source, named, args, era, writes))

            return gate.write(attempt) if gate and writes else attempt()

        return run

    def facts(self, section: str | None = None) -> dict[str, Any]:
        if self._has_info:
            try:
                return cast(dict[str, Any], self.info(section))
            except RefusedError:
                self._has_info = False
        return {}

    def greeting(self) -> dict[str, Any]:
        """The server's version, mode and role, which HELLO tells a user who may not ask INFO."""
        if facts := self.facts():
            return facts
        hello = pairs(self.execute_command(b"HELLO", 2))
        return {
            "redis_version": hello[b"version"].decode(),
            "redis_mode": hello[b"mode"].decode(),
            "role": hello[b"role"].decode(),
        }

    def _on_primary(self, attempt: Callable[[], T]) -> T:
        try:
            with self._explainer.explained():
                return attempt()
        except MovedError:
            with self._explainer.explained():
                return attempt()

    def _run(
        self,
        script: str,
        keys: Sequence[EncodableT],
        args: Sequence[EncodableT],
        era: int | None = None,
        confirmed: bool = False,
    ) -> Any:
        """The script's reply, or None without running it if `era` is over."""
        pool, words = self.connection_pool, (len(keys), *keys, *args)
        connection = pool.get_connection()
        try:
            if era is not None and era != pool.era:
                return None
            if self.is_kvrocks:
                reply = kvrocks.run(connection, script, words, writes=not _only_reads(script))
            else:
                connection.send_command("EVAL", script, *words)
                reply = connection.read_response()
            if confirmed:
                self.replicas.confirm(connection, self.gate.patience if self.gate else inf)
            return reply
        finally:
            pool.release(connection)

    def _connected_replicas(self) -> int:
        if facts := self.facts("replication"):
            return online(facts)
        return int(self.execute_command("WAIT", 1, _PROBE_MILLIS))


def _only_reads(script: str) -> bool:
    return "no-writes" in script.partition("\n")[0]


def connect_url(text: str, key: str) -> Client:
    """Connect to the primary that has `key`, and wait until it has loaded its data."""
    url = Url.parse(text)
    pool = FollowingPool(url, key, _OPTIONS | {"socket_connect_timeout": 5})
    fix = "Start it, or correct STREAMGEO_REDIS_URL (unset it for the embedded server)"
    client = _connect(Explainer(str(url), lambda why: f"Cannot reach {url} ({why}). {fix}.", pool))
    facts = client.greeting()
    mode, version = facts.get("redis_mode") or facts.get("server_mode"), str(facts["redis_version"])
    client.is_kvrocks = "kvrocks_version" in facts
    if client.is_kvrocks:
        kvrocks.check_version(str(facts["kvrocks_version"]), client.address)
    elif mode == "sentinel":
        raise SettingsError(
            f"{url} is a Sentinel. Write STREAMGEO_REDIS_URL as "
            "redis+sentinel://HOST:PORT,HOST:PORT/SERVICE."
        )
    elif int(version.split(".")[0]) < _OLDEST_REDIS:
        raise SettingsError(f"{url} is version {version}. Upgrade it to 7.0 or later.")
    if mode == "cluster":
        pool.locator.clustered, client.routing = True, [key]
        pool.end_era()
    client.is_local = all(node.host in _THIS_MACHINE for node in url.nodes)
    client.sends_notices = not (client.is_kvrocks or client.routing or url.service)
    return cast(Client, client)


def connect_embedded(server: EmbeddedServer) -> Client:
    """Connect to the embedded server, which any command starts again if it has ended."""

    class Reviving(redis.UnixDomainSocketConnection):
        def _connect(self) -> socket.socket:
            server.ensure_running()
            return super()._connect()

    pool = Pool(connection_class=Reviving, path=server.socket_path, **_OPTIONS)
    address = f"the embedded server in {server.folder}"
    return cast(Client, _connect(Explainer(address, lambda _: server.why_stopped(), pool)))


def _connect(explainer: Explainer) -> _Client:
    client = _Client(explainer)
    while True:
        try:
            client.ping()
        except LoadingError:
            sleep(0.02)
        else:
            return client
