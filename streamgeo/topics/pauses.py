"""Lets learning leave most of a core to the documents that are arriving meanwhile.

A lower priority for its thread would not do: it would be kept waiting while it holds the GIL.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import sleep, thread_time

_SHARE = 0.25  # of a core
_worked_since: ContextVar[float | None] = ContextVar("worked_since", default=None)


@contextmanager
def pausing() -> Iterator[None]:
    """Make `pause` sleep, in this thread."""
    token = _worked_since.set(thread_time())
    try:
        yield
    finally:
        _worked_since.reset(token)


def pause() -> None:
    """Long loops call this every few milliseconds. It does nothing outside `pausing`."""
    if (since := _worked_since.get()) is not None:
        sleep((thread_time() - since) * (1 / _SHARE - 1))
        _worked_since.set(thread_time())
