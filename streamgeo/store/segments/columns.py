"""What a segment holds, and how each column is made from documents.

A segment's rows are documents, by increasing number. An inverted index is three columns: its
sorted `keys`, the `offsets` of each key's postings, and their `values`.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streamgeo.arrays.dtypes import Array, Floats, Integers, Mask, Records
from streamgeo.arrays.ragged import Ragged, joined, offsets_of
from streamgeo.languages.terms import COMMON, LEAD, NUMBER, STOP, TITLE
from streamgeo.topics.features import CERTAIN, FACTS, Features

Columns = dict[str, Array]

MAX_ROWS = 1 << 16  # a posting names its row in two bytes
FULL_WEIGHT = 0xFF

# `weight` is the square root of the term's share of the document's length, which is reckoned
# without the idf, in parts of FULL_WEIGHT. The root keeps small shares apart within one byte.
TERM_POSTING = np.dtype([("row", "u2"), ("weight", "u1"), ("count", "u1")])
_OF_PLACE = ("named", "within", "confidence", "about_within")  # as in features.PLACE
PLACE_POSTING = np.dtype([(name, "u2") for name in ("row", *_OF_PLACE)])
AREA = np.dtype([("parent", "u8"), ("level", "u1")])  # as in features.PLACE
# A place, or with `place` 0 the document's own coordinates. Its key is its latitude band.
POINT = np.dtype(
    [
        ("row", "u2"),
        ("confidence", "u2"),
        ("lat", "f4"),
        ("lon", "f4"),
        ("radius_km", "f4"),
        ("place", "u8"),
    ]
)

# The dtypes of each inverted index's keys and postings.
INDEXES: dict[str, tuple[DTypeLike, DTypeLike]] = {
    "terms": ("u4", TERM_POSTING),
    "places": ("u8", PLACE_POSTING),
    "points": ("u1", POINT),  # the places that a document names, and its own coordinates
    "about": ("u1", POINT),  # those that it is about; if there are none, its own coordinates
}
_OF_FACTS = ("time", "dated", "source", "lang")
PER_ROW: dict[str, DTypeLike] = {
    "number": "i8",
    "fingerprint": "u8",  # equal for documents that have the same terms, equally often
    "length": "u4",  # in indexed words
    **{name: FACTS[name] for name in _OF_FACTS},
}
_LAYOUT: dict[str, DTypeLike] = {
    **PER_ROW,
    "ids.offsets": "u4",
    "ids.values": "u1",
    **{f"{index}.keys": key for index, (key, _) in INDEXES.items()},
    **{f"{index}.offsets": "u4" for index in INDEXES},
    **{f"{index}.values": value for index, (_, value) in INDEXES.items()},
    "places.mentions": "u4",  # one for each of places.keys
    "places.areas": AREA,  # likewise
}
DTYPES = {name: np.dtype(dtype) for name, dtype in _LAYOUT.items()}

# Tuned for related stories on events_neus_train.
_REPEAT, _TITLE_BOOST, _NUMBER_BOOST, _RARE_BOOST = 0.6, 1.4, 1.3, 1.15
_RARE_IDF = 1.25  # the idf of a word that WordNet lacks, as a multiple of the others'
_BY_COUNT = 1 + _REPEAT * np.log(np.arange(256, dtype=np.float32).clip(1))
_FLAGS = np.arange(256)
_BY_FLAGS = (
    np.where(_FLAGS & TITLE, _TITLE_BOOST, 1)
    * np.where(_FLAGS & NUMBER, _NUMBER_BOOST, 1)
    * np.where(_FLAGS & COMMON, 1, _RARE_BOOST)
).astype(np.float32)
_OPENING = (_FLAGS & (TITLE | LEAD) > 0).astype(np.float32)
_OPENING_TERMS = 50  # about as many as the longer documents of that set have
MIX = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, as in Fibonacci hashing


def content(terms: Ragged) -> Ragged:
    """The terms that are indexed: all but stop words."""
    return terms.where(terms.values["flags"] & STOP == 0)


def emphasis(terms: Ragged) -> NDArray[np.float32]:
    """How much each term matters to its document, before its idf.

    News puts the event first and background after it, so the longer a document runs on, the more
    its opening is weighted up.
    """
    flags, lengths = terms.values["flags"].astype(np.intp), terms.lengths()
    lift = ((lengths / np.float32(_OPENING_TERMS)).clip(1) ** 0.25 - 1).astype(np.float32)
    opening = 1 + _OPENING.take(flags) * lift.repeat(lengths)
    return _BY_COUNT.take(terms.values["count"]) * _BY_FLAGS.take(flags) * opening


def band(lat: Floats) -> NDArray[np.uint8]:
    """The whole degrees from the South Pole."""
    return np.asarray(np.floor(lat) + 90, np.uint8)


def id_columns(ids: Sequence[str]) -> Columns:
    packed = Ragged.from_bytes([id_.encode() for id_ in ids], np.uint8)
    return {"ids.offsets": packed.offsets.astype(np.uint32), "ids.values": packed.values}


def group_by(keys: Integers) -> tuple[Integers, NDArray[np.intp], Integers]:
    """The distinct keys, where each one's run starts and the last ends, and the stable order."""
    order: Integers
    if keys.itemsize == 4:
        # Sorting key and position as one integer is several times faster than a stable argsort.
        pairs = np.empty((len(keys), 2), np.uint32)
        pairs[:, 0], pairs[:, 1] = np.arange(len(keys), dtype=np.uint32), keys
        pairs.view("<u8").ravel().sort()
        order, keys = pairs[:, 0], pairs[:, 1]
    else:
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
    edges = np.ones(len(keys) + 1, np.bool_)
    edges[1:-1] = keys[1:] != keys[:-1]
    offsets = edges.nonzero()[0]
    return keys[offsets[:-1]], offsets, order


def invert(index: str, keys: Integers, values: Records) -> Columns:
    """The columns of an inverted index, from each posting's key and value."""
    keys, offsets, order = group_by(keys)
    values = values.take(order)
    columns = {"keys": keys, "offsets": offsets.astype(np.uint32), "values": values}
    if index == "places":
        columns["mentions"] = np.diff(offsets_of(values["named"])[offsets]).astype(np.uint32)
    return {f"{index}.{name}": column for name, column in columns.items()}


def area_column(wanted: Integers, keys: Integers, areas: Records) -> Columns:
    """The AREA of each `wanted` place key, given one for each of `keys`. The last one wins."""
    order = np.argsort(keys, kind="stable")
    last = order.take(keys.take(order).searchsorted(wanted, "right") - 1)
    return {"places.areas": areas.take(last)}


def _postings(dtype: np.dtype[np.void], rows: Ragged, *copied: str) -> Records:
    postings = np.zeros(len(rows.values), dtype)
    postings["row"] = rows.owners()
    for name in copied:
        postings[name] = rows.values[name]
    return postings


def _terms(features: Features) -> Columns:
    terms = content(features.terms)
    postings, weights = _postings(TERM_POSTING, terms, "count"), emphasis(terms)
    scaled = np.where(terms.values["flags"] & COMMON, weights, weights * _RARE_IDF)
    lengths = np.sqrt(np.bincount(postings["row"], scaled * scaled))
    shares = weights / lengths.take(postings["row"])
    postings["weight"] = np.rint(np.sqrt(shares) * FULL_WEIGHT).clip(1, FULL_WEIGHT)
    return invert("terms", terms.values["id"], postings)


def _places(features: Features) -> Columns:
    places = features.places.values
    columns = invert("places", places["key"], _postings(PLACE_POSTING, features.places, *_OF_PLACE))
    areas = places[["parent", "level"]].astype(AREA)
    return columns | area_column(columns["places.keys"], places["key"], areas)


def _points(features: Features) -> Columns:
    named = features.places.where(features.places.values["named"] > 0)
    return _point_index("points", named, features.facts, ~np.isnan(features.facts["lat"]))


def _about(features: Features) -> Columns:
    about = features.places.where(features.places.values["about"] > 0)
    own = ~np.isnan(features.facts["lat"]) & (about.lengths() == 0)
    return _point_index("about", about, features.facts, own)


def _point_index(index: str, places: Ragged, facts: Records, with_own: Mask) -> Columns:
    """An index of these places, and of the own coordinates of the documents in `with_own`."""
    pinned = _postings(POINT, places, "confidence", "lat", "lon", "radius_km")
    pinned["place"] = places.values["key"]
    own = _postings(POINT, Ragged(np.arange(len(facts) + 1), facts).where(with_own), "lat", "lon")
    own["confidence"] = CERTAIN
    points = joined([pinned, own])
    return invert(index, band(points["lat"]), points)


def _lengths(features: Features) -> Columns:
    terms = features.terms
    counts = terms.values["count"] * (terms.values["flags"] & STOP == 0)
    return {"length": np.diff(offsets_of(counts)[terms.offsets]).astype(np.uint32)}


def _fingerprints(features: Features) -> Columns:
    terms = features.terms.values
    mixed = (terms["id"].astype(np.uint64) << np.uint64(8) | terms["count"]) * MIX
    sums = np.zeros(len(terms) + 1, np.uint64)
    np.cumsum((mixed ^ (mixed >> np.uint64(29))) * MIX, out=sums[1:])
    return {"fingerprint": np.diff(sums[features.terms.offsets])}


def _facts(features: Features) -> Columns:
    return {name: features.facts[name].copy() for name in _OF_FACTS}


# What makes the columns whose names start with each word.
BUILDERS: dict[str, Callable[[Features], Columns]] = {
    "terms": _terms,
    "places": _places,
    "points": _points,
    "about": _about,
    "fingerprint": _fingerprints,
    "length": _lengths,
    **dict.fromkeys(_OF_FACTS, _facts),
}
