"""Readers: files, feeds, live streams and Python objects, as batches of checked documents."""

from streamgeo.sources.memory import FeedMemory, open_feed_memory
from streamgeo.sources.options import Fields, ReadOptions
from streamgeo.sources.reader import is_live, read, read_bytes, read_records

__all__ = [
    "FeedMemory",
    "Fields",
    "ReadOptions",
    "is_live",
    "open_feed_memory",
    "read",
    "read_bytes",
    "read_records",
]
