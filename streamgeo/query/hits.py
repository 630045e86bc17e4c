"""From the index back to the documents: what lists show of them, and their places."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

from streamgeo.document import Document, Mention, from_millis
from streamgeo.query.ranking import strongest
from streamgeo.query.results import Hit
from streamgeo.query.view import Addresses, View
from streamgeo.topics.features import name_key

SNIPPET = 200  # characters
_SPACE = re.compile(r"\s+")


def load(view: View, ids: Sequence[str]) -> dict[str, tuple[Document, str | None]]:
    """Those of the documents that are still stored, each with its strongest section."""
    if not ids:
        return {}
    texts, rows = view.store.documents.json_and_rows(ids)
    sections = view.models.sections
    names, best = (*sections.names, None), strongest(rows.vectors("sections", sections)).tolist()
    return {
        id_: (Document.from_json(text), names[i])
        for id_, text, i in zip(rows.ids, texts, best, strict=True)
    }


def describe(document: Document, section: str | None, score: float) -> Hit:
    d, focus = document, document.focus or {}
    spot: Document | Mention = d
    if d.lat is None:
        spot = next(_mentions_of(d, focus.get("place_id")), d)
    start = _SPACE.sub(" ", d.text[: 4 * SNIPPET]).strip()
    snippet = start if len(start) <= SNIPPET else start[:SNIPPET].rsplit(" ", 1)[0] + "…"
    where = focus.get("name"), spot.lat, spot.lon
    return Hit(d.id, score, d.title, snippet, d.source, d.url, from_millis(d.time), section, *where)


def hits_at(view: View, addresses: Addresses, scores: Iterable[float]) -> list[Hit]:
    """The hits at these addresses, but for any that was deleted a moment ago."""
    ids = view.ids(addresses)
    found = load(view, ids)
    return [describe(*found[i], score) for i, score in zip(ids, scores, strict=True) if i in found]


def mentions_at(view: View, keys: NDArray[Any], holders: Addresses) -> list[Mention | None]:
    """A mention of each place key, from a document that names it: no list of names is stored."""
    texts = view.store.documents.json(list(set(view.ids(holders))))
    documents = map(Document.from_json, filter(None, texts))
    known = {name_key(m.place_id): m for d in documents for m in d.places if m.place_id}
    return [known.get(key) for key in keys.tolist()]


def _mentions_of(document: Document, place_id: str | None) -> Any:
    """The place's own mentions; else, for a region that is only implied, those inside it."""
    yield from (m for m in document.places if m.place_id and m.place_id == place_id)
    yield from (m for m in document.places if any(a["place_id"] == place_id for a in m.ancestors))
