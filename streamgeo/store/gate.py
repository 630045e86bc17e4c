"""What every writing script and transaction passes through."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from time import monotonic, sleep
from typing import TypeVar

from streamgeo.errors import UnavailableError

T = TypeVar("T")

PAUSE = "pause"  # the lease that a backup holds
RESTORING = "restoring"  # has the token of a restore that writes in place, until that has ended
_POLL_SECONDS = 0.1


class PausedError(UnavailableError):
    """A backup is being made. Nothing was written."""

    REPLY = "PAUSED"


class RestoringError(UnavailableError):
    """The store has only a part of a backup. Nothing was written."""

    REPLY = "RESTORING"

    def __init__(self, address: str) -> None:
        super().__init__(
            f"A restore into {address} has not finished. Wait for it; if it was killed, run it "
            "again."
        )


@dataclass
class Gate:
    """Holds writes back while the key `pause` exists, so that a backup sees one moment.

    A write waits for up to `patience` seconds, and then raises PausedError. While the key
    `restoring` exists, only a script whose first argument is its value may write.
    """

    pause: str
    restoring: str
    after_write: Callable[[], object] | None = None
    patience: float = inf

    def guard(self, script: str) -> str:
        """A script that starts with a `#!lua` line, with these checks put first."""
        flags, _, body = script.partition("\n")
        keys = f"'{self.pause}', '{self.restoring}'"
        checks = (
            f"local paused, restore = unpack(redis.call('MGET', {keys}))",
            f"if paused then return redis.error_reply('{PausedError.REPLY} for a backup') end",
            "if restore and restore ~= ARGV[1] then",
            f"return redis.error_reply('{RestoringError.REPLY} a backup') end",
        )
        return f"{flags}\ndo {' '.join(checks)} end {body}"

    def write(self, run_guarded: Callable[[], T]) -> T:
        deadline = monotonic() + self.patience
        while True:
            try:
                reply = run_guarded()
            except PausedError:
                if monotonic() >= deadline:
                    raise
                sleep(_POLL_SECONDS)
            else:
                if self.after_write:
                    self.after_write()
                return reply
