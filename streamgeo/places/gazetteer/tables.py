"""Places and their names before indexing: the form that is shipped, imported and merged."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import zstandard
from numpy.typing import NDArray

from streamgeo.places.gazetteer.features import kind_of
from streamgeo.places.gazetteer.schema import ENTRY, OWN, PLACE
from streamgeo.places.gazetteer.variants import Name, variants

# The fields of PLACE that a source gives. The others follow from them.
_GIVEN = (
    "id", "lat", "lon", "feature", "country_code", "population", "alternates", "radius_km",
    "obscure",
)  # fmt: skip
_DEGREE = 10_000  # shipped coordinates are rounded to about 10 m


@dataclass(slots=True)
class Draft:
    """One place, as a source describes it."""

    id: int
    name: str
    lat: float
    lon: float
    feature: str
    country_code: str = ""
    parent: int = 0  # the id of the smallest area around it
    population: int = 0
    alternates: int = 0
    radius_km: float = 0.0
    obscure: bool = False
    names: list[Name] = field(default_factory=list)  # besides its own


@dataclass
class Tables:
    """`readings[i]` says whose name `names[i]` is. A place's first name is the one shown."""

    places: NDArray[Any]
    parents: NDArray[np.int64]
    names: list[str]
    readings: NDArray[Any]

    @classmethod
    def of(cls, drafts: Sequence[Draft]) -> Self:
        """Tabulate places, with every variant of their names."""
        places = np.zeros(len(drafts), PLACE)
        for column in _GIVEN:
            places[column] = [getattr(draft, column) for draft in drafts]
        names: list[str] = []
        hows: list[int] = []
        counts = []
        for draft in drafts:
            given = [(draft.name, OWN), *draft.names]
            forms = variants(given, kind_of(draft.feature), draft.population, draft.obscure)
            names += forms
            hows += forms.values()
            counts.append(len(forms))
        parents = np.array([draft.parent for draft in drafts], np.int64)
        return cls(places, parents, names, entries(np.repeat(np.arange(len(drafts)), counts), hows))

    def add_names(self, names: Sequence[str], rows: Any, hows: Any) -> None:
        self.names += names
        self.readings = np.concatenate([self.readings, entries(rows, hows)], dtype=ENTRY)

    def extend(self, other: "Tables") -> None:
        rows = len(self.places) + other.readings["place"]
        self.add_names(other.names, rows, other.readings["how"])
        self.places = np.concatenate([self.places, other.places], dtype=PLACE)
        self.parents = np.concatenate([self.parents, other.parents])

    def save(self, path: Path) -> None:
        """Write one small file. Each place's names must lie together."""
        columns = {name: self.places[name] for name in _GIVEN}
        for name in ("lat", "lon"):
            columns[name] = np.round(columns[name] * np.float64(_DEGREE)).astype(np.int32)
        columns["id"] = np.diff(columns["id"], prepend=0)
        columns["parents"] = self.parents
        columns["counts"] = np.bincount(self.readings["place"]).astype(np.int32)
        columns["hows"] = self.readings["how"]
        columns["names"] = np.frombuffer("\n".join(self.names).encode(), np.uint8)
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **{k: _byte_planes(v) for k, v in columns.items()})
        path.write_bytes(zstandard.compress(buffer.getvalue(), 19))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(io.BytesIO(zstandard.decompress(path.read_bytes()))) as planes:

            def column(name: str, dtype: Any) -> NDArray[Any]:
                return np.ascontiguousarray(planes[name].T).view(dtype).ravel()

            counts = column("counts", np.int32)
            places = np.zeros(len(counts), PLACE)
            for name in _GIVEN:
                scaled = name in ("lat", "lon")
                values = column(name, np.int32 if scaled else PLACE[name])
                places[name] = values / _DEGREE if scaled else values
            places["id"] = np.cumsum(places["id"])
            readings = entries(np.repeat(np.arange(len(counts)), counts), column("hows", np.uint8))
            names = planes["names"].tobytes().decode().split("\n")
            return cls(places, column("parents", np.int64), names, readings)


def entries(rows: Any, hows: Any) -> NDArray[Any]:
    records = np.zeros(len(rows), ENTRY)
    records["place"], records["how"] = rows, hows
    return records


def _byte_planes(values: NDArray[Any]) -> NDArray[np.uint8]:
    """All the first bytes, then all the second bytes..., which compresses far better."""
    return np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1).T.copy()
