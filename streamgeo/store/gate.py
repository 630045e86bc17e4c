"""What every writing script and transaction passes through."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from time import monotonic, sleep
from typing import TypeVar

from streamgeo.errors import UnavailableError

T = TypeVar("T")

PAUSE = "pause"  # the lease that a backup holds
_POLL_SECONDS = 0.1


class PausedError(UnavailableError):
    """A backup is being made. Nothing was written."""

    REPLY = "PAUSED"


@dataclass
class Gate:
    """Holds writes back while the key `pause` exists, so that a backup sees one moment.

    A write waits for up to `patience` seconds, and then raises PausedError.
    """

    pause: str
    after_write: Callable[[], object] | None = None
    patience: float = inf

    def guard(self, script: str) -> str:
        """A script that starts with a `#!lua` line, with the check for a pause put first."""
        flags, _, body = script.partition("\n")
        refusal = f"redis.error_reply('{PausedError.REPLY} for a backup')"
        return f"{flags}\nif redis.call('GET', '{self.pause}') then return {refusal} end {body}"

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
