"""An active story as bytes: its STORY, then the fingerprints, places and terms that it uses.

A term is saved by its rank. The ids of those that have none come last.
"""

from collections.abc import Sequence

import numpy as np

from streamgeo.arrays.dtypes import Array, Integers
from streamgeo.arrays.ragged import Ragged, offsets_of, spans
from streamgeo.languages import ranks
from streamgeo.stories.arrivals import Words
from streamgeo.stories.table import STORY, Table

_PARTS = {
    "texts": np.dtype([("text", "u8")]),
    "places": np.dtype([("key", "u4"), ("weight", "f4")]),
    "terms": np.dtype([("rank", "u2"), ("weight", "f4"), ("flags", "u1")]),
}


def save(table: Table, slots: Integers) -> dict[int, bytes]:
    """The stories in these slots, by id."""
    stories = table.stories.take(slots)
    texts, places, terms = (np.take(*_used(table, name, slots)) for name in _PARTS)
    keys = terms["key"].copy()
    found = ranks.ranks_of(keys)
    fields = [texts], [places["key"], places["weight"]], [found, terms["weight"], terms["flags"]]
    parts = [Ragged(np.arange(len(slots) + 1), stories)]
    for (name, dtype), own in zip(_PARTS.items(), fields, strict=True):
        values = np.empty(len(own[0]), dtype)
        for field, column in zip(dtype.names or (), own, strict=True):
            values[field] = column
        parts.append(Ragged(offsets_of(stories[name]), values))
    parts.append(Ragged(parts[-1].offsets, keys).where(found == ranks.NO_RANK))
    records = map(b"".join, zip(*[part.to_bytes() for part in parts], strict=True))
    return dict(zip(stories["id"].tolist(), records, strict=True))


def load(table: Table, slots: Integers, records: Sequence[bytes], words: Words) -> None:
    """Put saved stories into free slots. They are not yet in the index."""
    stories = np.frombuffer(b"".join(record[: STORY.itemsize] for record in records), STORY)
    table.stories[slots], starts = stories, np.full(len(records), STORY.itemsize)
    parts = []
    for name, dtype in _PARTS.items():
        stops = starts + stories[name].astype(np.int64) * dtype.itemsize
        pieces = zip(records, starts.tolist(), stops.tolist(), strict=True)
        parts.append(np.frombuffer(b"".join(record[a:b] for record, a, b in pieces), dtype))
        starts = stops
    texts, places, terms = parts
    keys = ranks.table()["id"].take(terms["rank"], mode="clip")
    rest = b"".join(record[start:] for record, start in zip(records, starts.tolist(), strict=True))
    keys[terms["rank"] == ranks.NO_RANK] = np.frombuffer(rest, np.uint32)

    column, used = _used(table, "texts", slots)
    column[used] = texts["text"]
    column, used = _used(table, "places", slots)
    column["key"][used], column["weight"][used] = places["key"], places["weight"]
    column, used = _used(table, "terms", slots)
    column["key"][used], column["word"][used] = keys, words.rows(keys)
    column["weight"][used], column["flags"][used] = terms["weight"], terms["flags"]


def _used(table: Table, name: str, slots: Integers) -> tuple[Array, Integers]:
    """One of the table's matrices as a flat array, and what these stories use of it."""
    matrix, counts = getattr(table, name), table.stories[name][slots].astype(np.int64)
    return matrix.reshape(-1), spans(slots * matrix.shape[1], counts)
