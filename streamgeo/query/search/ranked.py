"""Search by places and filters, ranked by score or by time, a page at a time."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np
import orjson
from xxhash import xxh32_intdigest

from streamgeo.arrays.dtypes import Array
from streamgeo.document import dumps
from streamgeo.errors import InputError
from streamgeo.query.filters import Filters
from streamgeo.query.hits import hits_at
from streamgeo.query.ranking import Best
from streamgeo.query.results import Results
from streamgeo.query.search.scores import Scorer, scorer_of
from streamgeo.query.selection import Matches, Selection
from streamgeo.query.view import View

ORDERS = ("score", "time", "oldest")
_SEAL_BYTES = 4  # of the checksum that ties a cursor to its search


@dataclass(frozen=True)
class Cursor:
    """All that later pages need in order to rank as the first one did."""

    order: str
    through: int  # the last document number when the first page was made
    places: dict[str, str]  # the place id that each name was taken for
    statistics: list[float]  # those of the scorer
    last: list[float]  # the previous page's last sort key

    def encode(self, filters: Filters) -> str:
        data = dumps(astuple(self))
        return urlsafe_b64encode(_seal(data, filters) + data).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str, filters: Filters) -> Self:
        try:
            data = urlsafe_b64decode(f"{text}===")
        except ValueError:
            data = b""
        if data[:_SEAL_BYTES] != _seal(data[_SEAL_BYTES:], filters):
            raise InputError(
                "The cursor is damaged, or belongs to another search. Pass it as it came, with "
                "the same places and filters."
            )
        return cls(*orjson.loads(data[_SEAL_BYTES:]))


def _seal(data: bytes, filters: Filters) -> bytes:
    # Times are left out, because an age such as "24h" is a later moment on each page.
    return xxh32_intdigest(repr(filters.but(since=None, until=None)).encode() + data).to_bytes(
        _SEAL_BYTES
    )


def search(view: View, filters: Filters, k: int, order: str | None, text: str | None) -> Results:
    """One page: the first, or the one after the cursor `text`."""
    if text:
        cursor = Cursor.decode(text, filters)
        selection = Selection(
            view,
            filters,
            resolve=lambda name: replace(view.find(cursor.places[name]), query=name),
            through=cursor.through,
        )
        scorer = scorer_of(selection.condition)
    else:
        selection = Selection(view, filters)
        scorer = scorer_of(selection.condition)
        cursor = _first_cursor(selection, scorer, order or "score")

    best = Best(k + 1, 3)
    sign = -1 if cursor.order == "oldest" else 1
    for matches in reversed(list(selection)) if sign > 0 else selection:
        best.offer(*_sort_keys(matches, scorer, cursor, best.floor))
    ranked = best.ranked()
    first, second, signed = (key[:k] for key in ranked)
    addresses, following = signed * sign, None
    if len(ranked[0]) > k > 0:
        number = int(view.numbers(addresses[-1:])[0])
        last = [first[-1].item(), second[-1].item(), number * sign]
        following = replace(cursor, last=last).encode(filters)
    if cursor.order == "score":
        scores = first
    elif scorer:
        scores = view.gather(
            lambda s: scorer.scores(s, np.arange(s.rows), cursor.statistics), addresses
        )
    else:
        scores = np.zeros(len(addresses))
    hits = hits_at(view, addresses, scores.tolist())
    return Results(selection.total(), hits, selection.condition.taken, following)


def _first_cursor(selection: Selection, scorer: Scorer | None, order: str) -> Cursor:
    view, order = selection.view, "time" if order == "score" and not scorer else order
    places = {place.query: place.place_id for place in selection.condition.taken}
    return Cursor(
        order,
        view.snapshot.number,
        places,
        scorer.statistics(view.statistics) if scorer else [],
        [],
    )


def _sort_keys(
    matches: Matches, scorer: Scorer | None, cursor: Cursor, floor: float
) -> list[Array]:
    """The keys, larger first, of those matches that may still belong on the page.

    They are score or time, then time, then address.
    """
    segment, sign = matches.segment, -1 if cursor.order == "oldest" else 1
    rows = matches.rows()
    first: Array
    if scorer and cursor.order == "score":
        first = scorer.scores(segment, rows, cursor.statistics)
    else:
        first = segment.column("time").take(rows) * sign
    kept = first >= floor
    if cursor.last:
        kept &= first <= cursor.last[0]
    rows, first = rows[kept], first[kept]
    second = segment.column("time").take(rows) * sign
    if cursor.last:
        value, time, number = cursor.last
        later = segment.column("number").take(rows) * sign < number
        kept = (first < value) | (second < time) | ((second == time) & later)
        rows, first, second = rows[kept], first[kept], second[kept]
    return [first, second, (rows + matches.base) * sign]
