"""From what waits in a backlog to the alert that is sent, with the documents as they are now."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from streamgeo.errors import NotFoundError
from streamgeo.query.filters import Filters
from streamgeo.query.hits import hits_at
from streamgeo.query.results import Hit
from streamgeo.query.selection import Selection
from streamgeo.query.stories.listing import reports_of, show_story
from streamgeo.query.stories.results import Story
from streamgeo.query.view import View
from streamgeo.store.watches import Pending, SavedWatch
from streamgeo.watches.results import Alert

_TOP_DOCUMENTS = 3
_DIGEST_ITEMS = 50


def alert_of(view: View, watch: SavedWatch, pending: Sequence[Pending]) -> Alert | None:
    """One alert, or a digest of several. None if all their documents have been deleted."""
    if not pending:
        return None
    first = pending[0]
    id_ = f"{watch.key}-{first.number}"
    if watch.digest:
        return _digest(view, Alert(f"{id_}-{pending[-1].number}", "digest", watch.name), pending)
    hits = _hits(view, [first.document])
    story = _story(view, first.story) if hits or first.type != "document" else None
    if story and first.type != "document":
        hits += [hit for hit in story.hits if hit.id != first.document]
    if not hits:
        return None
    place = story.focus if story else None
    return Alert(id_, first.type, watch.name, story, place, hits[:_TOP_DOCUMENTS])


def _digest(view: View, alert: Alert, pending: Sequence[Pending]) -> Alert | None:
    if pending[0].type == "document":
        alert.total = len(pending)
        alert.documents = _hits(view, [each.document for each in pending[-_DIGEST_ITEMS:]])[::-1]
        return alert if alert.documents else None
    wanted = np.unique(view.grouped.merges.follow(np.array([each.story for each in pending])))
    reports = reports_of(Selection(view, Filters()), wanted)
    ids, sizes = reports.ids, reports.every.lengths()
    largest = ids[np.argsort(-sizes, kind="stable")[:_DIGEST_ITEMS]].tolist()
    alert.total, alert.stories = len(ids), [s for id_ in largest if (s := _story(view, id_))]
    return alert if alert.stories else None


def _hits(view: View, ids: list[str]) -> list[Hit]:
    numbers = view.store.documents.rows(ids).numbers.tolist()
    addresses = [address for number in numbers if (address := view.address(number)) is not None]
    return hits_at(view, np.array(addresses, np.int64), [1.0] * len(addresses))


def _story(view: View, id_: int) -> Story | None:
    with suppress(NotFoundError):
        selection = Selection(view, Filters(story=str(id_)))
        return show_story(selection, _TOP_DOCUMENTS, None).stories[0]
    return None
