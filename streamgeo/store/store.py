"""One namespace on one Redis server."""

import weakref
from collections import ChainMap
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from typing import Self

import numpy as np
import orjson

from streamgeo.errors import NotFoundError
from streamgeo.languages.terms import lemma_spellings, spell
from streamgeo.settings import Settings
from streamgeo.store import server
from streamgeo.store.bell import Bell
from streamgeo.store.cache import Budget
from streamgeo.store.connection import connect_embedded, connect_url
from streamgeo.store.documents import Documents
from streamgeo.store.embedded import EmbeddedServer
from streamgeo.store.gate import PAUSE, RESTORING, Gate, RestoringError
from streamgeo.store.keys import Keys
from streamgeo.store.lease import Lease
from streamgeo.store.log import Log
from streamgeo.store.migrations import open_format
from streamgeo.store.models import ModelStore
from streamgeo.store.notes import Notes
from streamgeo.store.receipt import Receipt
from streamgeo.store.record import Record

_SPELLINGS_KEPT = 10_000
_WATCHED = ("state", "segments", "models", "stories")  # every change that a query sees writes one


class Store:
    """Connects to `redis_url`, or to the embedded server. Safe to share between threads.

    Any call may raise UnavailableError. The store reconnects on the next one.
    """

    def __init__(self, settings: Settings, *, accept_loss: bool = False) -> None:
        self.keys = Keys(settings.namespace)
        self.namespace = settings.namespace
        self.receipt: Receipt | None = None
        with ExitStack() as cleanup:
            if settings.redis_url:
                self.redis = connect_url(settings.redis_url, self.keys("slot"))
            else:
                embedded = EmbeddedServer(settings.folder, accept_loss=accept_loss)
                cleanup.callback(embedded.close)
                self.redis = connect_embedded(embedded)
                self.receipt = Receipt(self.redis, self.keys, embedded.folder)
            cleanup.callback(self.redis.connection_pool.disconnect)
            with ExitStack() as opening:
                formats = self.redis
                if settings.redis_url and self.redis.routing:  # that key is in another slot
                    formats = connect_url(settings.redis_url, self.keys.format)
                    opening.callback(formats.connection_pool.disconnect)
                self.just_migrated = open_format(self.redis, formats, settings.namespace)
            self.gate = self.redis.gate = Gate(self.keys("lease", PAUSE), self.keys(RESTORING))
            if self.receipt:
                self.receipt.open(accept_loss=accept_loss)
                self.gate.after_write = self.receipt.update
            elif self.redis.sends_notices:
                self.gate.after_write = self.redis.ping  # see Bell; a receipt asks something too
            self.bell = Bell(self.redis, [self.keys(name) for name in _WATCHED])
            cleanup.callback(self.bell.close)
            self._close = weakref.finalize(self, cleanup.pop_all().close)
        self.address: str = self.redis.address
        self.on_disk = self.redis.is_kvrocks  # and so perhaps far larger than any memory
        self.budget = Budget((settings.cache_mb or (256 if self.on_disk else 2048)) * 10**6)
        self.documents = Documents(self.redis, self.keys)
        self.log = Log(self.redis, self.keys)
        self.models = ModelStore(self.redis, self.keys)
        self.places = Record(self.redis, self.keys("places"))  # the writers' gazetteer and file
        self.identity = Record(self.redis, self.keys("identity"))  # not copied by a backup
        self.sources = Notes(self.redis, self.keys("sources"))
        self.feeds = Notes(self.redis, self.keys("feeds"))
        self.offsets = Notes(self.redis, self.keys("offsets"))
        self.inputs = Notes(self.redis, self.keys("inputs"))
        self._spelled: dict[int, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close()

    def lease(self, job: str) -> Lease:
        return Lease(self.redis, self.keys, job)

    def require_used(self) -> None:
        """Raise if nothing was ever stored here, as in a mistyped namespace, or half a backup."""
        if self.redis.exists(self.keys("state")):
            return
        if self.redis.exists(self.keys(RESTORING)):
            raise RestoringError(self.address)
        if any(self._scan(self.keys("*"))):
            return
        states = self._scan("streamgeo:*:state")
        used = sorted({key.decode().partition("{")[2].partition(":")[0] for key in states})
        fix = f"Its namespaces are: {', '.join(used)}" if used else "Check data_dir and redis_url"
        raise NotFoundError(
            f"Nothing is stored in the namespace {self.namespace!r} in {self.address}. {fix}."
        )

    def memory(self) -> int:
        """The bytes that the whole server uses."""
        return server.memory(self.redis)

    def fullness(self) -> float:
        """The share of its maxmemory that the server uses, or 0 if it has none."""
        return server.fullness(self.redis)

    def warnings(self) -> list[str]:
        """How this server could lose what it has acknowledged, or soon refuse more."""
        return [f"{self.address} {warning}." for warning in server.warnings(self.redis)]

    def require_primary(self) -> None:
        """Raise if the server is a replica."""
        server.require_primary(self.redis)

    def replicas(self) -> int:
        """How many replicas a write waits for."""
        return self.redis.replicas.count()

    @property
    def era(self) -> int:
        """Differs once the store may have lost its last writes: what was read before is void."""
        return self.redis.connection_pool.era

    def spell(self, terms: Collection[int], among: Sequence[str]) -> dict[int, str]:
        """Spell term ids, from WordNet or else from a stored document that has them.

        `among` names the documents to look in. No dictionary is stored, so a deleted document
        leaves no word behind; a term that cannot be found is left out.
        """
        known = ChainMap(lemma_spellings(), self._spelled)
        words = {int(term): known[term] for term in terms if term in known}
        if not (wanted := {int(term) for term in terms} - words.keys()):
            return words
        chunks = (self.documents.rows(among[i : i + 500]) for i in range(0, len(among), 500))
        for rows in chunks:
            ids = rows.features.terms.values["id"]
            hits = np.flatnonzero(np.isin(ids, list(wanted)))
            firsts = hits[np.unique(ids[hits], return_index=True)[1]]
            holders = [rows.ids[i] for i in np.unique(rows.features.terms.owners()[firsts])]
            if found := list(map(orjson.loads, filter(None, self.documents.json(holders)))):
                texts = [f"{d.get('title', '')}\n{d['text']}" for d in found]
                words |= spell(texts, wanted, [d.get("lang") for d in found])
            if not (wanted := wanted - words.keys()):
                break
        if len(self._spelled) >= _SPELLINGS_KEPT:
            self._spelled = {}  # not cleared, since another thread may be reading it
        self._spelled.update(words)
        return words

    def _scan(self, pattern: str) -> Iterable[bytes]:
        return self.redis.scan_iter(pattern, count=1000)
