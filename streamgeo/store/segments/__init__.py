"""The inverted indexes and vector columns, as immutable packed segments.

The leader seals the change log into segments and merges them (`Segments`). A reader sees the
segments and the part of the log that is not sealed yet (`Reader`).
"""

from streamgeo.store.segments.reader import Reader, Snapshot
from streamgeo.store.segments.segment import Segment, StaleError
from streamgeo.store.segments.writer import Segments

__all__ = ["Reader", "Segment", "Segments", "Snapshot", "StaleError"]
