"""Counts of the matching documents by one group, or by each pair of the values of two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from streamgeo.arrays.dtypes import Array, Integers
from streamgeo.arrays.ragged import Ragged, offsets_of
from streamgeo.errors import LimitError
from streamgeo.query.counts.groups import GROUPS, Counting, Group, Label
from streamgeo.query.counts.spots import distinct_pairs
from streamgeo.query.ranking import distinct, numbered
from streamgeo.query.results import SPATIAL_GROUPS, Count, Counts
from streamgeo.query.selection import Selection
from streamgeo.query.view import Addresses

MAX_ROWS = 250_000


@dataclass(frozen=True)
class _Axis:
    """A group's sorted `keys`, and the position among them of each entry's, or -1 for none.

    An entry is a document or, if any group is spatial, a pair of a document and one of its spots.
    """

    group: Group
    keys: Integers
    codes: Integers


class _Table(NamedTuple):
    """The rows that have documents: their codes, how many documents, and one of those."""

    codes: tuple[Integers, ...]
    sizes: Integers
    holders: Addresses


def counts(selection: Selection, by: Sequence[str], k: int | None, cell_degrees: float) -> Counts:
    """The rows of the first group's `k` largest values or, by day, of its last `k`."""
    counting, groups = Counting(selection, cell_degrees), [GROUPS[name] for name in by]
    documents, axes = _entries(counting, groups)
    present = np.logical_and.reduce([axis.codes >= 0 for axis in axes])
    codes = [axis.codes for axis in axes]
    if not present.all():
        documents, codes = documents[present], [own[present] for own in codes]

    spatial = any(group.spatial for group in groups)
    repeats = spatial and list(by) != ["place"]  # a document may be twice in one row
    shape = [len(axis.keys) for axis in axes]
    table = _table(codes, shape, documents, repeats)
    orders = []
    for i, (axis, other) in enumerate(zip(axes, axes[::-1], strict=True)):
        totals: Array = np.bincount(table.codes[i], table.sizes, shape[i])
        if other is not axis and other.group.several and not axis.group.in_order:
            alone = _table([codes[i]], [shape[i]], documents, True)  # rows may share a document
            totals[alone.codes[0]] = alone.sizes
        orders.append(_order(axis.group, totals))
    values = len(orders[0])
    if k := k or (groups[0].default_k if len(by) == 1 else None):
        orders[0] = orders[0][-k:] if groups[0].in_order else orders[0][:k]
    ranks = list(map(_positions, table.codes, orders))
    rows = np.lexsort(ranks[::-1])
    if len(rows := rows[ranks[0].take(rows) >= 0]) > MAX_ROWS:
        raise LimitError(
            f"The table would have {len(rows):,} rows; the limit is {MAX_ROWS:,}. "
            "Add a filter, or give k."
        )

    labels = [
        _labels(counting, axis, own.take(rows), table.holders.take(rows))
        for axis, own in zip(axes, table.codes, strict=True)
    ]
    found = list(_counts(by, labels, table.sizes.take(rows).tolist()))
    total = selection.total()
    several = any(group.several for group in groups)
    ungrouped = total - (distinct([documents]) if several else len(documents))
    taken = selection.condition.taken
    return Counts(",".join(by), total, found, taken, ungrouped, values - len(orders[0]))


def _entries(counting: Counting, groups: list[Group]) -> tuple[Addresses, list[_Axis]]:
    """Each entry's document, and the groups' axes."""
    spatial = any(group.spatial for group in groups)
    documents = counting.spots.document if spatial else counting.selection.addresses()
    entries: Integers | slice = slice(None)  # each one's document, by position among the matches
    if spatial and not all(group.spatial for group in groups):
        entries = counting.selection.positions(documents)
    axes, owners = [], None
    for group in groups:
        keys, codes = numbered(given := group.keys(counting))
        if group.absent is not None:
            codes[given == group.absent] = -1
        if group.owners:
            owners = group.owners(counting)
        else:
            codes = codes.take(counting.spots.spot) if group.spatial else codes[entries]
        axes.append(_Axis(group, keys, codes))
    if owners is None:
        return documents, axes
    # Each entry is repeated, once for each key that its document has.
    sizes = np.bincount(owners, minlength=counting.selection.total())
    own = Ragged(offsets_of(sizes), np.arange(len(owners))).take(np.arange(len(sizes))[entries])
    repeated = own.owners()
    return documents.take(repeated), [
        replace(axis, codes=axis.codes.take(own.values if axis.group.owners else repeated))
        for axis in axes
    ]


def _table(codes: list[Integers], shape: list[int], documents: Addresses, repeats: bool) -> _Table:
    """With `repeats`, a document may come twice with the same codes, and counts once."""
    cells, cell = numbered(codes[0] if len(codes) == 1 else codes[0] * shape[1] + codes[1])
    if repeats:
        cell, documents = distinct_pairs(cell, documents)
    holders = np.zeros(len(cells), np.int64)
    holders[cell] = documents
    used = np.flatnonzero(sizes := np.bincount(cell))
    if not len(used):
        return _Table((used,) * len(codes), used, used)
    return _Table(np.unravel_index(cells.take(used), shape), sizes.take(used), holders.take(used))


def _order(group: Group, sizes: Array) -> Integers:
    """The codes that have documents, in the order in which they are listed."""
    codes = np.flatnonzero(sizes)
    return codes if group.in_order else codes[np.argsort(-sizes[codes], kind="stable")]


def _positions(codes: Integers, order: Integers) -> Integers:
    """Where each code is in `order`, or -1."""
    positions = np.full(int(codes.max(initial=0)) + 1, -1)
    positions[order] = np.arange(len(order))
    return positions.take(codes)


def _labels(
    counting: Counting, axis: _Axis, codes: Integers, holders: Addresses
) -> list[Label | None]:
    used, firsts, of_row = np.unique(codes, return_index=True, return_inverse=True)
    labels = axis.group.labels(counting, axis.keys.take(used), holders.take(firsts))
    return [labels[i] for i in of_row.tolist()]


def _counts(
    by: Sequence[str], labels: list[list[Label | None]], sizes: list[int]
) -> Iterator[Count]:
    """With two spatial groups, the point and the place are those of the finer."""
    finest = next((by.index(name) for name in SPATIAL_GROUPS if name in by), 0)
    for size, first, last in zip(sizes, labels[0], labels[-1], strict=True):
        if first and last:
            key, name, point = first.key, first.name, last if finest else first
            if len(by) > 1:
                key, name = f"{key}|{last.key}", f"{name}, {last.name}"
            groups = {by[0]: first.value, by[-1]: last.value}
            yield Count(key, name, size, point.lat, point.lon, groups, point.place)
