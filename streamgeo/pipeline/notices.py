"""Deletes that cover many documents: a closed account's posts, or the positions of a user's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from sys import maxsize

import numpy as np
from numpy.typing import NDArray

from streamgeo.document import Document, from_millis
from streamgeo.pipeline.item import Item
from streamgeo.store.segments import Reader, Segment, Snapshot
from streamgeo.store.store import Store
from streamgeo.topics.features import name_key

_CHUNK = 1000


class Notices:
    """Finds what such a notice covers. See `Document.scope`."""

    def __init__(self, store: Store) -> None:
        self._documents, self._reader = store.documents, Reader(store)
        self._notes, self._log = store.inputs, store.log

    def expand(self, notice: Item) -> list[Item]:
        """The deletes or edits of single documents that carry out a notice."""
        d = notice.document
        changed = self._deletes(notice) if d.scope == "source" else self._without_positions(d)
        for document in changed:
            document.arrive(d.received, d.sequence)
        parts = list(map(Item.of, changed))
        if d.scope == "positions":
            parts += self._edited_by(d, is_editing=bool(parts))
        return parts

    def closed(self, items: Sequence[Item]) -> list[Item]:
        """The posts that were still on their way when their account's notice was carried out."""
        posts = [(i, a) for i in items if not i.document.deleted and (a := _account(i.document))]
        closed = {t.id: t.received for t in self._documents.tombstones(list({a for _, a in posts}))}
        return [item for item, account in posts if item.document.received < closed.get(account, 0)]

    def _deletes(self, notice: Item) -> list[Document]:
        d = notice.document
        key = np.uint64(name_key(d.source or ""))
        ids = self._ids(lambda segment: np.flatnonzero(segment.column("source") == key))
        [head] = self._documents.heads([d.id])
        if head and head.digest == notice.digest:  # its process may have died before publishing
            ids += self._documents.deleted_ids(d.id)
        return [Document(i, deleted=True, updated=d.updated) for i in ids if i.startswith(d.id)]

    def _without_positions(self, notice: Document) -> list[Document]:
        user, last = str(notice.meta.get("user_id")), int(notice.meta.get("up_to", 0))
        ids = [id_ for id_ in self._ids(_positioned) if id_.isdecimal() and int(id_) <= last]
        edits = []
        for start in range(0, len(ids), _CHUNK):
            texts = filter(None, self._documents.json(ids[start : start + _CHUNK]))
            for tweet in (Document.from_json(text) for text in texts if user.encode() in text):
                if str(tweet.meta.get("author_id")) == user:
                    # Just after the tweet: it beats a replay of that, and loses to a delete.
                    after = from_millis((tweet.edited or tweet.version) + 1)
                    meta = {name: value for name, value in tweet.meta.items() if name != "place"}
                    fresh = replace(tweet, version=0, received=0, updated=after)
                    edits.append(replace(fresh, lat=None, lon=None, meta=meta))
        return edits

    def _edited_by(self, notice: Document, *, is_editing: bool) -> list[Item]:
        """What this very notice has done before: its process may have died before publishing.

        A note says when a user's last notice came, and after which number its edits lie.
        """
        name, arrival = f"scrub {notice.id}", (notice.received, notice.sequence)
        *last, after = map(int, (self._notes.get(name) or b"0 0 0").split())
        if tuple(last) < arrival:
            if is_editing:
                self._notes.set(name, b"%d %d %d" % (*arrival, self._log.end()[1]))
            return []
        ids = [id_ for _, id_ in self._documents.edits(after, maxsize, maxsize) if id_.isdecimal()]
        items = []
        for start in range(0, len(ids), _CHUNK):
            chunk = ids[start : start + _CHUNK]
            heads = zip(chunk, self._documents.heads(chunk), strict=True)
            own = {id_: head.digest for id_, head in heads if head and head.arrival == arrival}
            for tweet in map(Document.from_json, filter(None, self._documents.json(list(own)))):
                tweet.sequence = notice.sequence
                items.append(Item(tweet, own[tweet.id]))
        return items

    def _ids(self, rows_of: Callable[[Segment], NDArray[np.intp]]) -> list[str]:
        def find(snapshot: Snapshot) -> list[str]:
            ids = []
            for segment, alive in zip(snapshot.segments, snapshot.alive, strict=True):
                rows = rows_of(segment)
                if len(rows := rows if alive is None else rows[alive[rows]]):
                    ids += segment.ids(rows)
            return ids

        return self._reader.read(find)


def _account(post: Document) -> str | None:
    """The id of the notice that would close a post's account: its own, up to its source."""
    start, source, _ = post.id.partition(f"/{post.source}/")
    return start + source if source else None


def _positioned(segment: Segment) -> NDArray[np.intp]:
    points = segment.column("points.values")
    return points["row"][points["place"] == 0].astype(np.intp)
