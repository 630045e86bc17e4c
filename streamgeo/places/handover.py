"""What the tag and lookup steps hand on, as one JSON value a document.

Names travel as their keys and places as their ids, since positions differ between gazetteers.
"""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from streamgeo.errors import InputError
from streamgeo.places.gazetteer import Gazetteer
from streamgeo.places.resolving.names import Names
from streamgeo.places.resolving.shortlists import pack
from streamgeo.places.spans import SPAN, Entities, Spans
from streamgeo.text.ragged import Ragged
from streamgeo.text.table import find

Json = dict[str, Any]


def dump_tagged(
    spans: Spans, entities: Entities | None, count: int, gazetteer: Gazetteer
) -> list[Json]:
    """One value for each of `count` documents."""
    keys, values = gazetteer.lexicon.keys, []
    for i, own in enumerate(_split(spans, count)):
        names, own["name"] = own["name"].copy(), -1
        value = {"spans": _encode(own), "keys": _encode(keys[names] * (names >= 0))}
        values.append(value | {"entities": entities[i] if entities else []})
    return values


def load_tagged(values: Sequence[Json], gazetteer: Gazetteer) -> Spans:
    spans, (slots, keys, names, _) = _join(values), gazetteer.lexicon
    wanted = Ragged.from_bytes([b64decode(value["keys"]) for value in values], np.uint64).values
    found = np.array([find(slots, keys, key) if key else -1 for key in wanted], np.int32)
    spans["name"] = np.where(names["count"][found] > 0, found, -1)
    return spans


def dump_names(names: Names, tagged: Sequence[Json], gazetteer: Gazetteer) -> list[Json]:
    firsts = names.documents.searchsorted(np.arange(len(tagged) + 1)).tolist()
    ids = gazetteer.places["id"][names.readings.values["place"]].tolist()
    hows, edges = names.readings.values["how"].tolist(), names.readings.offsets.tolist()
    lists = [{"ids": ids[a:b], "hows": hows[a:b]} for a, b in pairwise(edges)]
    values = []
    for i, own in enumerate(_split(names.spans, len(tagged))):
        own["name"] -= firsts[i] * (own["name"] >= 0)
        value = {"spans": _encode(own), "names": lists[firsts[i] : firsts[i + 1]]}
        values.append(value | {"entities": tagged[i]["entities"]})
    return values


def load_names(values: Sequence[Json], gazetteer: Gazetteer) -> Names:
    spans = _join(values)
    firsts = np.cumsum([0, *(len(value["names"]) for value in values)])
    spans["name"] += firsts[spans["row"] >> 1] * (spans["name"] >= 0)
    lists = [(i, name) for i, value in enumerate(values) for name in value["names"]]
    rows = gazetteer.rows(np.array([id_ for _, name in lists for id_ in name["ids"]], np.int64))
    if (rows < 0).any():
        raise InputError("The lookup stage has another gazetteer: give every worker the same one.")
    parts = np.split(rows, np.cumsum([len(name["ids"]) for _, name in lists]))
    shortlists = [
        (i, pack(own, name["hows"])) for (i, name), own in zip(lists, parts, strict=False)
    ]
    return Names.of(spans, shortlists)


def _split(spans: Spans, count: int) -> list[Spans]:
    """Each document's spans, as if it were alone in its batch."""
    edges, spans = spans["row"].searchsorted(2 * np.arange(count + 1)).tolist(), spans.copy()
    spans["row"] &= 1
    return [spans[a:b] for a, b in pairwise(edges)]


def _join(values: Sequence[Json]) -> Spans:
    rows = Ragged.from_bytes([b64decode(value["spans"]) for value in values], SPAN)
    rows.values["row"] += 2 * rows.owners()
    return rows.values


def _encode(array: np.ndarray) -> str:
    return b64encode(array.tobytes()).decode()
