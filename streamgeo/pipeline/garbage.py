"""Fewer searches for cyclic garbage while documents are processed."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS = 500_000  # between collections: more than a batch has, or than loading the models makes


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """A batch makes many objects and no cycles. Looking for them took a tenth of a post's time."""
    usual = gc.get_threshold()[0]
    if not 0 < usual < _OBJECTS:  # the program's own choice, or another thread's doing
        yield
        return
    gc.set_threshold(_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(usual)
