"""The gazetteer, once opened."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.document import PlaceRef
from streamgeo.places.gazetteer import search
from streamgeo.places.gazetteer.folder import open_arrays
from streamgeo.places.gazetteer.ids import format_id, geonameid, parse_id
from streamgeo.places.gazetteer.indexing import positions
from streamgeo.places.gazetteer.matching import Lexicon, prefix_keys
from streamgeo.places.gazetteer.schema import KINDS, PARENTS
from streamgeo.places.gazetteer.spelling import WrittenNames
from streamgeo.text.ragged import Ragged
from streamgeo.text.table import find

_CACHED_PLACES = 1 << 15


@dataclass(frozen=True)
class Place:
    """A gazetteer entry. `country` is an ISO code, and `ancestors` run from the nearest out."""

    place_id: str
    geonameid: int | None
    name: str
    kind: str
    country: str | None
    admin1: str | None
    lat: float
    lon: float
    radius_km: float
    ancestors: tuple[PlaceRef, ...] = field(hash=False)
    population: int
    label: str
    row: int = field(compare=False, repr=False)  # in `Gazetteer.places`; not stable across builds


class Gazetteer:
    """The places in a folder that `folder.write` filled. It may be shared between threads."""

    def __init__(self, folder: Path) -> None:
        self._room, lengths = open_arrays(folder)
        self._arrays = arrays = {name: self._room[name][:n] for name, n in lengths.items()}
        self.places = arrays["places"]
        text = Ragged(arrays["offsets"], arrays["text"])
        self.written = [WrittenNames(text, arrays["readings"], arrays["heads"], arrays["order"])]
        self.place = lru_cache(_CACHED_PLACES)(self._place)

    def __len__(self) -> int:
        return len(self.places)

    def get(self, place_id: str) -> Place | None:
        row = self.row(place_id)
        return None if row is None else self.place(row)

    def find(self, query: str) -> Place:
        """The place that an id or a name most likely means: "Paris", "Paris, TX, USA".

        Raises NotFoundError, with suggestions, if there is none.
        """
        return self.get(query.strip()) or self.place(search.find(self, query))

    def suggest(self, prefix: str, k: int = 10) -> list[Place]:
        """The `k` most prominent places with a name that starts so, as for "spr" or "Paris, T"."""
        return [self.place(row) for row in search.suggest(self, prefix, k)]

    def row(self, place_id: str) -> int | None:
        """Where the place with this id is in `places`."""
        id_ = parse_id(place_id)
        row = -1 if id_ is None else int(self.rows(np.array([id_]))[0])
        return row if row >= 0 else None

    def rows(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """The rows that have these values of `places["id"]`, with -1 for unknown ones."""
        at = positions(self._arrays["ids"], ids)
        return np.where(at >= 0, self._arrays["id_rows"][at], at)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(*(self._arrays[name] for name in Lexicon._fields))

    def lookup(self, text: str) -> int:
        """The position in `lexicon.names` of the name that is this whole text, or -1."""
        slots, keys, names, _ = self.lexicon
        words = prefix_keys([text]).values
        name = find(slots, keys, words[-1]) if len(words) else -1
        return name if name >= 0 and (names[name]["count"] or names[name]["blocked"]) else -1

    def readings(self, name: int) -> NDArray[Any]:
        """The entries of a position in `lexicon.names`, best first; none for -1."""
        start, count = self.lexicon.names[name].item()[:2] if name >= 0 else (0, 0)
        return self.lexicon.entries[start : start + count]

    def _name(self, row: int) -> str:
        return self.written[0].text[self.places["name"][row]][:-1].tobytes().decode()

    def _place(self, row: int) -> Place:
        record = dict(zip(self.places.dtype.names or (), self.places[row].item(), strict=True))
        name = self._name(row)
        around = {
            level: self.place(record[level]) for level in PARENTS if record[level] not in (-1, row)
        }
        shown = [around[level].name for level in ("admin1", "country") if level in around]
        return Place(
            place_id=format_id(record["id"]),
            geonameid=geonameid(record["id"]),
            name=name,
            kind=KINDS[record["kind"]],
            country=record["country_code"].decode() or None,
            admin1=self._name(record["admin1"]) if record["admin1"] >= 0 else None,
            lat=round(record["lat"], 4),
            lon=round(record["lon"], 4),
            radius_km=round(record["radius_km"], 1),
            ancestors=tuple(
                PlaceRef(place_id=area.place_id, name=area.name, kind=area.kind)
                for area in around.values()
            ),
            population=record["population"],
            label=", ".join([name, *shown]),
            row=int(row),
        )
