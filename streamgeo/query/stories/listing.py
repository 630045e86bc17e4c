"""Which stories to list, and in which order."""

from datetime import datetime

import numpy as np

from streamgeo.arrays.dtypes import Array, Integers
from streamgeo.arrays.ragged import joined
from streamgeo.document import from_millis
from streamgeo.errors import NotFoundError
from streamgeo.query.filters import Filters
from streamgeo.query.ranking import distinct, numbered, top
from streamgeo.query.selection import Matches, Selection
from streamgeo.query.stories.describe import describe
from streamgeo.query.stories.pace import REPORT, Period, Reports
from streamgeo.query.stories.results import Stories
from streamgeo.query.view import View

_HITS = 3  # of each story in a list
_SHORTLIST = 100  # stories beyond those asked for, whose exact `rising` is worked out
_COPY = 0.01  # the weight of a copy in choosing those: its original may be gone
_FAINT = 1e-7  # the freshness of a document about twelve periods old


def list_stories(selection: Selection, order: str, k: int, hours: float | None) -> Stories:
    view, condition = selection.view, selection.condition
    if not (total := _count(selection)):
        return Stories([], 0, None, None, condition.taken)
    period = Period.of(selection, condition.filters, hours)
    if order == "rising":
        chosen = _freshest(selection, period, k + _SHORTLIST)
    else:
        ids, codes = numbered(_stories(view, list(selection)))
        values = sizes = np.bincount(codes, minlength=len(ids))
        if order == "new":
            values = np.full(len(ids), np.iinfo(np.int64).max)
            np.minimum.at(values, codes, selection.times())
        chosen = _largest(k, values, ids, sizes)[0]

    reports = reports_of(selection, chosen)
    ranked = reports.ids.searchsorted(chosen)
    if order == "rising":
        ranked = ranked[np.argsort(-reports.rising(period)[ranked], kind="stable")]
    found = describe(view, reports.take(ranked[:k]), period, _HITS)
    return Stories(found, total, *_ends(period), condition.taken)


def show_story(selection: Selection, k: int, hours: float | None) -> Stories:
    """The one story that the selection is limited to, with `k` of its documents."""
    view, filters = selection.view, selection.condition.filters
    if selection.total():
        # Its pace is measured against the whole store's clock, as in a list.
        period = Period.of(Selection(view, Filters(until=filters.until)), filters, hours)
        reports = reports_of(selection, np.array([view.story_id(filters.story or "")]))
        if found := describe(view, reports, period, k):
            return Stories(found, 1, *_ends(period), selection.condition.taken)
    which = " that passes the filters" if filters.but(story=None) else ""
    raise NotFoundError(
        f"No stored document{which} is in story {filters.story}. `streamgeo stories` lists ids."
    )


def reports_of(selection: Selection, wanted: Integers) -> Reports:
    """The selected documents of the `wanted` stories."""
    view, parts = selection.view, [np.zeros(0, REPORT)]
    for matches in selection:
        grouping = view.grouping(segment := matches.segment)
        if (among := grouping.rows_in(wanted)) is not None:
            parts.append(reports := np.empty(len(rows := matches.rows(among)), REPORT))
            reports["story"], reports["address"] = grouping.of(rows), rows + matches.base
            reports["time"] = segment.column("time").take(rows)
            reports["source"] = segment.column("source").take(rows)
            reports["text"] = view.story_members(segment)["text"][rows]
    return Reports.of(joined(parts))


def _stories(view: View, some: list[Matches]) -> Integers:
    return np.concatenate([view.grouping(m.segment).of(m.chosen) for m in some])


def _count(selection: Selection) -> int:
    """How many stories the matches are in."""
    groupings = ((selection.view.grouping(m.segment), m.chosen) for m in selection)
    parts = [own.ids if rows is None else own.of(rows) for own, rows in groupings]
    return distinct([part if part.all() else part[part > 0] for part in parts])


def _freshest(selection: Selection, period: Period, count: int) -> Integers:
    """The stories whose documents have the most freshness. Old segments seldom need a look."""
    view, everything = selection.view, list(selection)
    nearest = np.clip(period.end, *np.array([m.segment.period for m in everything]).T)
    bounds = period.freshness(nearest)

    def among(some: list[Matches]) -> tuple[Integers, Array]:
        times = np.concatenate([m.of(m.segment.column("time")) for m in some])
        copies = np.concatenate([m.of(view.story_members(m.segment)["copy"]) for m in some])
        ids, codes = numbered(_stories(view, some))
        weights = np.bincount(codes, period.freshness(times) * np.where(copies, _COPY, 1))
        return _largest(count, weights, ids, np.bincount(codes))

    recent = [m for m, bound in zip(everything, bounds, strict=True) if bound >= _FAINT]
    if 0 < len(recent) < len(everything):
        ids, weights = among(recent)
        left_out = (bounds * (bounds < _FAINT)) @ [m.count() for m in everything]
        if len(ids) == count and weights[-1] > left_out:
            return ids
    return among(everything)[0]


def _largest(k: int, values: Array, ids: Integers, sizes: Integers) -> tuple[Integers, Array]:
    """The stories with the largest values, in order. Of equals, the later comes first."""
    real = np.flatnonzero((sizes > 0) & (ids > 0))
    values, ids = values.take(real), ids.take(real)
    best = top(k, values, ids)
    best = best[np.lexsort((ids[best], values[best]))[::-1]]
    return ids[best], values[best]


def _ends(period: Period) -> tuple[datetime, datetime]:
    return from_millis(period.end + 1 - period.length), from_millis(period.end + 1)
