"""Standing queries: the matching documents stored after a given event, and those to forget.

An event's id has the number of its document or delete. The store keeps the numbers, so a client can
resume after any gap.
"""

from collections.abc import Callable
from zlib import crc32

import numpy as np

from streamgeo.document import Document
from streamgeo.query.filters import Filters
from streamgeo.query.results import Event, Events
from streamgeo.query.search.bookmark import Bookmark
from streamgeo.query.search.matcher import unmatched
from streamgeo.query.selection import Selection
from streamgeo.query.view import Addresses, View

_REMEMBERED_BITS = 2**19


def poll(view: View, filters: Filters, after: str | int | None, k: int) -> Events:
    documents, last = view.store.documents, view.snapshot.number
    bookmark = Bookmark(documents.branches, after, last)
    start = bookmark.start
    if filters.story:  # a document is tested only once it has its story
        last = max(min(last, view.grouped.number), start)
    addresses = _matches(view, filters, start, last, k)
    matches = dict(zip(view.numbers(addresses).tolist(), view.ids(addresses), strict=True))
    deletes = dict(documents.deletions(start, last, k)) if start < last else {}
    # The store does not know what a document matched before its edit, so every edit counts.
    edits = dict(documents.edits(start, last, k)) if filters and start < last else {}
    numbers = sorted(matches.keys() | deletes.keys() | edits.keys())[:k]
    if len(numbers) == k:
        last = numbers[-1]
    events = {n: Event(bookmark.id(n), d.to_json(), d.id, deleted=True) for n, d in deletes.items()}
    if ids := [id_ for number, id_ in (edits | matches).items() if number <= last]:
        texts, rows = documents.json_and_rows(ids)
        # A document edited a moment ago has a new number, under which the next poll tests it.
        for n, id_, text in zip(rows.numbers.tolist(), rows.ids, texts, strict=True):
            gone = n not in matches
            data = unmatched(Document.from_json(text)) if gone else text
            events[n] = Event(bookmark.id(n), data, id_, deleted=gone, unmatched=gone)
    return Events([events[n] for n in numbers if n in events], bookmark.id(last))


def _matches(view: View, filters: Filters, after: int, through: int, k: int) -> Addresses:
    addresses = np.zeros(0, np.int64)
    # Names mean what they would on an empty store, so that a query keeps its place as it fills.
    for matches in Selection(view, filters, resolve=view.find, after=after, through=through).each():
        addresses = np.concatenate([addresses, matches.rows()[:k] + matches.base])[:k]
        if len(addresses) == k:
            break
    return addresses


class Follower:
    """One client's position in a standing query. `poll` is `Index.poll`, with its filters given.

    Unless it resumes, it knows which documents the client was sent, and so can leave out the edits
    of others. It keeps one bit for many ids: a clash only costs a needless tombstone.
    """

    def __init__(self, poll: Callable[..., Events], after: str | None) -> None:
        self._poll = poll
        self.last = "" if after is None else str(after)
        self.caught_up = False
        self._sent = bytearray(_REMEMBERED_BITS // 8) if self.last in ("", "0") else None

    def next(self, k: int = 256) -> list[Event]:
        """Up to `k` further events, without waiting for any."""
        found = self._poll(after=self.last, k=k)
        self.last, self.caught_up = found.last, found.last == self.last
        return [event for event in found.events if self._concerns_client(event)]

    def _concerns_client(self, event: Event) -> bool:
        if self._sent is None:
            return True
        byte, bit = divmod(crc32(event.document_id.encode()) % _REMEMBERED_BITS, 8)
        if event.unmatched:
            return bool(self._sent[byte] & 1 << bit)
        if not event.deleted:
            self._sent[byte] |= 1 << bit
        return True
