"""Keeps NumPy's products of matrices on the calling thread."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

_lock, _limit, _users = Lock(), ExitStack(), 0


@contextmanager
def single_threaded() -> Iterator[None]:
    """Our matrices are thin. On a busy machine, waiting for BLAS's threads tripled a query's time.

    The limit holds for the whole process, so the last thread to leave lifts it.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
