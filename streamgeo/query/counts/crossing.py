"""Counts of the matching documents by one group, or by each pair of the values of two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamgeo.arrays.dtypes import Integers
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
    tallies = [
        _tally(own, documents, len(a.keys), repeats) for a, own in zip(axes, codes, strict=True)
    ]
    orders = [_order(a.group, sizes) for a, (sizes, _) in zip(axes, tallies, strict=True)]
    values = len(orders[0])
    if k := k or (groups[0].default_k if len(by) == 1 else None):
        orders[0] = orders[0][-k:] if groups[0].in_order else orders[0][:k]
    if len(by) == 1:
        rows, sizes = [orders[0]], tallies[0][0].take(orders[0])
    else:
        rows, sizes = _crossed(codes, orders, documents, repeats)
    if len(sizes) > MAX_ROWS:
        raise LimitError(
            f"The table would have {len(sizes):,} rows; the limit is {MAX_ROWS:,}. "
            "Add a filter, or give k."
        )

    labels = [
        _labels(counting, axis, own, holders)
        for axis, own, (_, holders) in zip(axes, rows, tallies, strict=True)
    ]
    found = [
        _count(by, own, n) for n, *own in zip(sizes.tolist(), *labels, strict=True) if all(own)
    ]
    total = selection.total()
    several = spatial or any(group.owners for group in groups)
    ungrouped = total - (distinct([documents]) if several else len(documents))
    taken = selection.condition.taken
    return Counts(",".join(by), total, found, taken, ungrouped, values - len(orders[0]))


def _entries(counting: Counting, groups: list[Group]) -> tuple[Addresses, list[_Axis]]:
    """Each entry's document, and the groups' axes."""
    spatial = any(group.spatial for group in groups)
    documents = counting.spots.document if spatial else counting.selection.addresses()
    entries: Integers | slice = slice(None)  # each one's document, by position among the matches
    if spatial and not all(group.spatial for group in groups):
        entries = counting.selection.addresses().searchsorted(documents)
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


def _tally(
    codes: Integers, documents: Addresses, size: int, repeats: bool
) -> tuple[Integers, Addresses]:
    """How many distinct documents each code has, and one of them."""
    if repeats:
        codes, documents = distinct_pairs(codes, documents)
    holders = np.zeros(size, np.int64)
    holders[codes] = documents
    return np.bincount(codes, minlength=size), holders


def _order(group: Group, sizes: Integers) -> Integers:
    """The codes that have documents, in the order in which they are listed."""
    codes = np.flatnonzero(sizes)
    return codes if group.in_order else codes[np.argsort(-sizes[codes], kind="stable")]


def _crossed(
    codes: list[Integers], orders: list[Integers], documents: Addresses, repeats: bool
) -> tuple[list[Integers], Integers]:
    """The two codes of each row of the table, in order, and its number of documents."""
    first, second = map(_positions, codes, orders)
    kept, width = first >= 0, max(len(orders[1]), 1)
    cells, cell = np.unique(first[kept] * width + second[kept], return_inverse=True)
    rows = [orders[0].take(cells // width), orders[1].take(cells % width)]
    return rows, _tally(cell, documents[kept], len(cells), repeats)[0]


def _positions(codes: Integers, order: Integers) -> Integers:
    """Where each code is in `order`, or -1."""
    positions = np.full(int(codes.max(initial=0)) + 1, -1)
    positions[order] = np.arange(len(order))
    return positions.take(codes)


def _labels(
    counting: Counting, axis: _Axis, codes: Integers, holders: Addresses
) -> list[Label | None]:
    used, of_row = np.unique(codes, return_inverse=True)
    labels = axis.group.labels(counting, axis.keys.take(used), holders.take(used))
    return [labels[i] for i in of_row.tolist()]


def _count(by: Sequence[str], labels: list[Label], size: int) -> Count:
    """With two spatial groups, the point and the place are those of the finer."""
    named = dict(zip(by, labels, strict=True))
    finest = next((named[name] for name in SPATIAL_GROUPS if name in named), labels[0])
    return Count(
        key="|".join([label.key for label in labels]),
        name=", ".join([label.name for label in labels]),
        count=size,
        lat=finest.lat,
        lon=finest.lon,
        groups={name: label.value for name, label in named.items()},
        place=finest.place,
    )
