"""Backing a store up, and restoring it.

A restore writes its keys out of sight and renames them at one moment. Kvrocks renames a key by
copying it through memory, so there most are written in place, while the gate bars other writers.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from time import sleep
from typing import NoReturn

from streamgeo.errors import InputError, UnavailableError
from streamgeo.store.backup import file
from streamgeo.store.backup.file import Backup
from streamgeo.store.backup.values import PIECE_BYTES, Piece, read_pieces
from streamgeo.store.gate import PAUSE, RESTORING
from streamgeo.store.keys import FORMAT
from streamgeo.store.lease import Lease
from streamgeo.store.store import Store

logger = logging.getLogger(__name__)

_STAGED = f"{RESTORING}:"  # a restore writes under this prefix, where no query looks
_LOCAL = (b"lease:", b"identity", RESTORING.encode())  # keys that belong to a server, not a backup
_ENTRANCES = (b"state", b"segments", b"models", b"stories")  # where readers start: never in place
_KEYS_A_SCAN = 1000

# KEYS: the lease, the rows, the mark of a restore in place, the leader's lease. ARGV: the token.
_BAR = """#!lua flags=allow-oom
local empty = redis.call('EXISTS', KEYS[2]) == 0 or redis.call('EXISTS', KEYS[3]) == 1
if redis.call('GET', KEYS[1]) ~= ARGV[1] or not empty then return 0 end
redis.call('SET', KEYS[3], ARGV[1])
redis.call('DEL', KEYS[4])
return 1
"""


def back_up(store: Store, path: Path) -> Backup:
    """Write all of a store, as it is at one moment. Its writers wait while it is read."""
    store.require_used()
    with file.creating(path) as partial, _holding(store, PAUSE) as pause:
        backup = Backup(len(store.documents), store.namespace, datetime.now(UTC), FORMAT)
        file.write(partial, backup, read_pieces(store.redis, _prefix(store), _contents(store)))
        if not pause.held():
            raise UnavailableError(
                f"The backup stalled or lost {store.address}, whose writers went on. Run it again."
            )
    return backup


def restore(store: Store, path: Path) -> Backup:
    """Fill a store that has no documents. Queries see the change at one moment, at the end."""
    require_no_documents(store)
    with file.reading(path) as (backup, pieces), _holding(store, "restore") as lease:
        if backup.store_format != FORMAT:
            raise InputError(
                f"{path} holds a store of format {backup.store_format}, and this streamgeo "
                f"restores format {FORMAT}. Use the release that made the backup, or a later one."
            )
        try:
            if store.on_disk:
                _bar(store, lease)
            _discard(store)
            _swap(store, lease, _stage(store, lease, pieces))
        finally:
            with suppress(UnavailableError):
                if lease.held():
                    _discard(store)
                    store.redis.delete(store.keys(RESTORING))
    return backup


def restore_unfinished(store: Store) -> bool:
    """Whether a restore is running, or was killed and has left its keys."""
    return bool(_names(store, RESTORING))


@contextmanager
def _holding(store: Store, job: str) -> Iterator[Lease]:
    lease = store.lease(job)
    try:
        if not lease.acquire():
            logger.warning("Waiting for another backup or restore to end.")
        while not lease.acquire():
            sleep(0.1)
        yield lease
    finally:
        lease.release()


def _prefix(store: Store, under: str = "") -> bytes:
    return store.keys(under).encode()


def _names(store: Store, under: str = "") -> list[bytes]:
    keys = store.redis.scan_iter(store.keys(under) + "*", _KEYS_A_SCAN)
    return sorted({key.removeprefix(_prefix(store, under)) for key in keys})


def _contents(store: Store) -> list[bytes]:
    return [name for name in _names(store) if not name.startswith(_LOCAL)]


def require_no_documents(store: Store) -> None:
    if (count := len(store.documents)) and not _is_barred(store):
        raise InputError(
            f"The namespace {store.namespace!r} in {store.address} already has {count:,} "
            "documents. Restore into another data folder or namespace."
        )


def _is_barred(store: Store) -> bool:
    return bool(store.redis.exists(store.keys(RESTORING)))


def _bar(store: Store, lease: Lease) -> None:
    keys = lease.fence.key, *map(store.keys, ("rows", RESTORING, "lease:leader"))
    if not store.redis.eval(_BAR, len(keys), *keys, lease.fence.token):
        _fail(store)


def _stage(store: Store, lease: Lease, pieces: Iterable[Piece]) -> set[bytes]:
    """Write the pieces, and return the names of the keys that are out of sight."""
    pipeline, names, queued = store.redis.pipeline(transaction=False), set(), 0

    def send() -> None:
        if not lease.held():
            _fail(store)
        pipeline.execute()

    for piece in pieces:
        if store.on_disk and piece.name not in _ENTRANCES:
            piece.write(pipeline, _prefix(store))
        else:
            piece.write(pipeline, _prefix(store, _STAGED))
            names.add(piece.name)
        if (queued := queued + piece.size()) >= PIECE_BYTES:
            send()
            queued = 0
    send()
    return names


def _swap(store: Store, lease: Lease, names: set[bytes]) -> None:
    if not names <= set(_names(store, _STAGED)):
        raise UnavailableError(
            f"{store.address} dropped keys during the restore, so nothing was restored. "
            "Set its maxmemory-policy to noeviction, and run it again."
        )
    # Without its lease, a leader of the empty store cannot write what it had in hand.
    present = [*([] if store.on_disk else _contents(store)), b"lease:leader", RESTORING.encode()]
    prefixes = _prefix(store), _prefix(store, _STAGED)
    if store.receipt:
        store.receipt.forget()
    swap = store.redis.register_script(Path(__file__).with_name("swap.lua").read_text())
    keys = [lease.fence.key, store.keys("rows"), store.keys(RESTORING)]
    if not swap(keys, [lease.fence.token, *prefixes, len(present), *present, *names]):
        _fail(store)


def _fail(store: Store) -> NoReturn:
    require_no_documents(store)
    raise UnavailableError(f"The restore stalled or lost {store.address}. Run it again.")


def _discard(store: Store) -> None:
    """Delete what a restore has written. If it writes in place, that is all of the store."""
    names = [_STAGED.encode() + name for name in _names(store, _STAGED)]
    if _is_barred(store):
        names = [*_ENTRANCES, *_contents(store), *names]
    for start in range(0, len(names), _KEYS_A_SCAN):
        store.redis.unlink(*[_prefix(store) + name for name in names[start : start + _KEYS_A_SCAN]])
