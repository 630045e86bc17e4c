"""From what waits in a backlog to the alert that is sent, with the documents as they are now."""

from collections.abc import Sequence

import numpy as np

from streamgeo.arrays.dtypes import Integers
from streamgeo.query.filters import Filters
from streamgeo.query.hits import hits_at
from streamgeo.query.results import Hit
from streamgeo.query.selection import Selection
from streamgeo.query.stories.describe import describe
from streamgeo.query.stories.listing import reports_of
from streamgeo.query.stories.pace import Period, Reports
from streamgeo.query.stories.results import Story
from streamgeo.query.view import View
from streamgeo.store.watches import Pending, SavedWatch
from streamgeo.watches.results import Alert

_TOP_DOCUMENTS = 3
_DIGEST_ITEMS = 50


def alerts_of(view: View, watch: SavedWatch, pending: Sequence[Pending]) -> list[Alert | None]:
    """An alert for each, or None if its documents have been deleted. Together they cost less."""
    own_hits = {hit.id: hit for hit in _hits(view, [each.document for each in pending])}
    ids = _story_ids(view, pending)
    stories = {int(story.id): story for story in _stories(view, _reports(view, ids))}
    alerts: list[Alert | None] = []
    for each, story in zip(pending, map(stories.get, ids.tolist()), strict=True):
        hits = [own_hits[each.document]] if each.document in own_hits else []
        if story and each.type != "document":
            hits += [hit for hit in story.hits if hit.id != each.document]
        id_, place = f"{watch.key}-{each.number}", story.focus if story else None
        alert = Alert(id_, each.type, watch.name, story, place, hits[:_TOP_DOCUMENTS])
        alerts.append(alert if hits else None)
    return alerts


def digest_of(view: View, watch: SavedWatch, pending: Sequence[Pending]) -> Alert | None:
    """One alert for them all. None if all their documents have been deleted."""
    alert = Alert(f"{watch.key}-{pending[0].number}-{pending[-1].number}", "digest", watch.name)
    if pending[0].type == "document":
        alert.total = len(pending)
        alert.documents = _hits(view, [each.document for each in pending[-_DIGEST_ITEMS:]])[::-1]
        return alert if alert.documents else None
    reports = _reports(view, _story_ids(view, pending))
    largest = np.argsort(-reports.every.lengths(), kind="stable")[:_DIGEST_ITEMS]
    alert.total, alert.stories = len(reports.ids), _stories(view, reports.take(largest))
    return alert if alert.stories else None


def _hits(view: View, ids: list[str]) -> list[Hit]:
    numbers = view.store.documents.rows(ids).numbers.tolist()
    addresses = [address for number in numbers if (address := view.address(number)) is not None]
    return hits_at(view, np.array(addresses, np.int64), [1.0] * len(addresses))


def _story_ids(view: View, pending: Sequence[Pending]) -> Integers:
    return view.grouped.merges.follow(np.array([each.story for each in pending]))


def _reports(view: View, ids: Integers) -> Reports:
    return reports_of(Selection(view, Filters()), np.unique(ids))


def _stories(view: View, reports: Reports) -> list[Story]:
    if not len(reports.ids):
        return []
    period = Period.of(Selection(view, Filters()), Filters(), None)
    return describe(view, reports, period, _TOP_DOCUMENTS)
