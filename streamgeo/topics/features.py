"""What models and queries know of a batch of documents: arrays, with no text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import nan
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.ragged import Ragged, joined, offsets_of
from streamgeo.document import About, Document, Focus, Mention, PlaceRef
from streamgeo.languages.terms import TERM, extract_terms
from streamgeo.places.sphere import distance_km

CERTAIN = 1000  # confidences and weights are kept in thousandths
UNWEIGHED = 1  # the `about_within` of a focus stored by 0.1.0, which gave it no weight
LEVELS = ("country", "admin1", "admin2")  # the kinds of area that counts roll up to
NO_LEVEL = len(LEVELS)

# One for each document.
FACTS = np.dtype(
    [
        ("time", "i8"),  # Document.time
        ("source", "u8"),  # the name_key of its source, or 0
        ("lat", "f4"),  # its own coordinates, or NaN
        ("lon", "f4"),
        ("dated", "?"),  # whether `time` is when it was published
        ("lang", "u2"),  # the language_key of its language, or 0
    ]
)

# One for each place that a document names or is about, and for each area that those lie in.
# Only the mentions that count are here.
PLACE = np.dtype(
    [
        ("key", "u8"),  # the name_key of the place id
        ("parent", "u8"),  # the key of the nearest area that it lies in, or 0
        ("level", "u1"),  # its position in LEVELS, or NO_LEVEL
        ("lat", "f4"),  # these three are NaN unless `named` or `about` is above 0
        ("lon", "f4"),
        ("radius_km", "f4"),
        ("named", "u2"),  # its own mentions
        ("within", "u2"),  # the mentions of it or of anything in it
        ("confidence", "u2"),  # of the surest of those
        ("about", "u2"),  # its own weight in `about`, or 0
        ("about_within", "u2"),  # the sum of that over it and all that lies in it, up to CERTAIN
    ]
)
_POINT, _NAMED, _WITHIN, _CONFIDENCE, _ABOUT, _ABOUT_WITHIN = slice(3, 6), *range(6, 11)
_LEVEL_OF: dict[str | None, int] = {kind: level for level, kind in enumerate(LEVELS)}

_Row = list[float]  # a PLACE while it is being counted


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> int:
    """The number that stands for a place id or a source in arrays."""
    return xxh3_64_intdigest(name.encode())


def language_key(code: str | None) -> int:
    """The number that stands for an ISO 639-1 code in arrays.

    >>> language_code(language_key("uk")), language_key(None)
    ('uk', 0)
    """
    return int.from_bytes((code or "").encode()[:2])


def language_code(key: int) -> str | None:
    return key.to_bytes(2).decode() if key else None


def counted_mentions(document: Document) -> list[Mention]:
    """The mentions that count in search, maps, counts, C and trends.

    In a document stored by 0.1.0, which has a focus but no `about`, every pin counts as it did.
    """
    if document.focus and not document.about:
        return [mention for mention in document.places if mention.place_id]
    return [mention for mention in document.places if mention.counts]


@dataclass(frozen=True, slots=True)
class Features:
    facts: Records  # FACTS
    terms: Ragged  # languages.terms.TERM
    places: Ragged  # PLACE

    def __len__(self) -> int:
        return len(self.facts)

    @classmethod
    def of(cls, documents: Sequence[Document]) -> Self:
        """The features of geoparsed documents."""
        places = [_count_places(document) for document in documents]
        return cls(
            np.array([_facts(document) for document in documents], FACTS),
            extract_terms(
                [d.text for d in documents],
                [d.title for d in documents],
                [d.lang for d in documents],
            ),
            Ragged(
                offsets_of([len(rows) for rows in places]),
                np.array([tuple(row) for rows in places for row in rows.values()], PLACE),
            ),
        )

    @classmethod
    def from_bytes(
        cls, documents: Sequence[Document], terms: Sequence[bytes], places: Sequence[bytes]
    ) -> Self:
        """The same, given the bytes of each document's `terms` and `places`."""
        facts = np.array([_facts(document) for document in documents], FACTS)
        return cls(facts, Ragged.from_bytes(terms, TERM), Ragged.from_bytes(places, PLACE))

    def take(self, rows: Sequence[int] | Integers) -> Self:
        chosen = np.asarray(rows, np.int64)
        return type(self)(self.facts[chosen], self.terms.take(chosen), self.places.take(chosen))

    @classmethod
    def concatenate(cls, parts: Sequence["Features"]) -> Self:
        return cls(
            joined([part.facts for part in parts]),
            Ragged.concatenate([part.terms for part in parts]),
            Ragged.concatenate([part.places for part in parts]),
        )


class Model(Protocol):
    """Turns features into vectors. Vectors of different versions are never compared."""

    @property
    def version(self) -> int: ...

    def project(self, features: Features) -> NDArray[np.float32]:
        """One row a document, the same whatever else is in the batch."""
        ...


def _facts(d: Document) -> tuple[float | None, ...]:
    point = (nan, nan) if d.lat is None else (d.lat, d.lon)
    source = name_key(d.source) if d.source else 0
    return d.time, source, *point, d.published is not None, language_key(d.lang)


def _count_places(document: Document) -> dict[str, _Row]:
    rows: dict[str, _Row] = {}
    chains: dict[str | None, list[_Row]] = {}
    mentions = counted_mentions(document)
    for m in mentions:
        if (chain := chains.get(m.place_id)) is None:
            chain = chains[m.place_id] = _chain(rows, m.place_id or "", m.kind, m.ancestors)
            chain[0][_POINT] = m.lat or 0.0, m.lon or 0.0, m.radius_km or 0.0
        chain[0][_NAMED] += 1
        confidence = round(m.confidence * CERTAIN)
        for row in chain:
            row[_WITHIN] += 1
            if confidence > row[_CONFIDENCE]:
                row[_CONFIDENCE] = confidence
    for place in document.about or _focus_as_about(document.focus, mentions):
        chain = _chain(rows, place["place_id"], place["kind"], place["ancestors"])
        chain[0][_POINT] = place["lat"], place["lon"], place["radius_km"]
        chain[0][_ABOUT] = weight = max(round(place["weight"] * CERTAIN), UNWEIGHED + 1)
        for row in chain:
            summed = min(row[_ABOUT_WITHIN] + weight, CERTAIN)
            row[_ABOUT_WITHIN] = summed if document.about else UNWEIGHED
    return rows


def _chain(
    rows: dict[str, _Row], place_id: str, kind: str | None, ancestors: Sequence[PlaceRef]
) -> list[_Row]:
    """The rows of a place and of its ancestors. Those that `rows` lacks are added to it."""
    chain: list[_Row] = []
    for id_, own_kind in [(place_id, kind), *[(a["place_id"], a["kind"]) for a in ancestors]]:
        if (row := rows.get(id_)) is None:
            outer = ancestors[len(chain) : len(chain) + 1]
            parent = name_key(outer[0]["place_id"]) if outer else 0
            level = _LEVEL_OF.get(own_kind, NO_LEVEL)
            row = rows[id_] = [name_key(id_), parent, level, nan, nan, nan, 0, 0, 0, 0, 0]
        chain.append(row)
    return chain


def _focus_as_about(focus: Focus | None, mentions: Sequence[Mention]) -> list[About]:
    """What a document stored by 0.1.0 is about. Its mentions give what its focus lacks."""
    if focus is None:
        return []
    ancestors: Sequence[PlaceRef] = ()
    radius_km = 0.0
    for m in mentions:
        if m.place_id == focus["place_id"]:
            ancestors, radius_km = m.ancestors, m.radius_km or 0.0
            break
        if focus["place_id"] in (areas := [area["place_id"] for area in m.ancestors]):
            # An area that is only implied reaches at least as far as the places in it.
            ancestors = m.ancestors[areas.index(focus["place_id"]) + 1 :]
            away = distance_km(focus["lat"], focus["lon"], m.lat or 0.0, m.lon or 0.0)
            radius_km = max(radius_km, float(away))
    return [About(**focus, weight=1.0, radius_km=radius_km, ancestors=ancestors)]
