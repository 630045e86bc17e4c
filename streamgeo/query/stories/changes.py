"""New, grown and merged stories, as messages."""

from collections.abc import Mapping

import orjson

from streamgeo.document import dumps
from streamgeo.query.briefs import snippet, time_of
from streamgeo.query.filters import Filters
from streamgeo.query.results import Event, Events
from streamgeo.query.search.bookmark import Bookmark
from streamgeo.query.selection import Selection
from streamgeo.query.stories.results import StoryChange
from streamgeo.query.view import View
from streamgeo.store.store import Store
from streamgeo.store.stories.outbox import Outbox, StoryEvent


def story_changes(store: Store, events: Mapping[int, StoryEvent]) -> list[StoryChange]:
    """The outbox keeps no text, so that a deleted document leaves none behind."""
    changes, texts = [], store.documents.json([event.document for event in events.values()])
    for (id_, event), text in zip(events.items(), texts, strict=True):
        into = None if event.into is None else str(event.into)
        change = StoryChange(
            str(id_), event.type, str(event.story), into, event.documents, event.document
        )
        if text:
            record = orjson.loads(text)
            change.title = record.get("title") or snippet(record["text"])
            change.url, change.focus, change.time = (
                record.get("url"),
                record["focus"],
                time_of(record),
            )
        changes.append(change)
    return changes


def poll(view: View, filters: Filters, after: str | None, k: int) -> Events:
    """The changes after an event that were brought about by a document which passes the filters."""
    outbox = Outbox(view.store)
    last = outbox.ends()[0]
    bookmark = Bookmark(outbox.branches, after, last)
    start = bookmark.start
    events = {
        id_: event
        for id_, event in outbox.read(start, k).items()
        if id_ <= last and event.number <= view.snapshot.number  # a later one is for the next poll
    }
    last, numbers = max(events, default=start), [event.number for event in events.values()]
    if filters:
        first, through = min(numbers, default=1), max(numbers, default=0)
        selection = Selection(view, filters, resolve=view.find, after=first - 1, through=through)
        passed = set(selection.values(lambda segment: segment.column("number")).tolist())
        events = {id_: event for id_, event in events.items() if event.number in passed}
    changes = story_changes(view.store, events)
    found = [Event(bookmark.id(int(change.id)), dumps(change)) for change in changes]
    return Events(found, bookmark.id(last))
