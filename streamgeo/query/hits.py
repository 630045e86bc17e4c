"""From the index back to the documents: what lists show of them, and their places."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from streamgeo.document import Document, Mention, from_millis
from streamgeo.query.results import Hit
from streamgeo.query.selection import subjects
from streamgeo.query.view import Addresses, View
from streamgeo.topics.features import name_key

SNIPPET = 200  # characters


class Loaded(NamedTuple):
    document: Document
    hit: Hit


def load(view: View, addresses: Addresses, scores: Iterable[float]) -> list[Loaded | None]:
    """The documents at these addresses, as hits too. None is one that was deleted a moment ago."""
    texts = view.store.documents.json(view.ids(addresses))
    names = *view.models.sections.names, None
    sections = view.gather(lambda segment: subjects(view, segment, "sections"), addresses).tolist()
    return [
        _describe(Document.from_json(text), names[section], score) if text else None
        for text, section, score in zip(texts, sections, scores, strict=True)
    ]


def hits_at(view: View, addresses: Addresses, scores: Iterable[float]) -> list[Hit]:
    return [loaded.hit for loaded in load(view, addresses, scores) if loaded]


def mentions_at(view: View, keys: NDArray[Any], holders: Addresses) -> list[Mention | None]:
    """A mention of each place key, from a document that names it: no list of names is stored."""
    texts = view.store.documents.json(list(set(view.ids(holders))))
    documents = map(Document.from_json, filter(None, texts))
    known = {name_key(m.place_id): m for d in documents for m in d.places if m.place_id}
    return [known.get(key) for key in keys.tolist()]


def _describe(document: Document, section: str | None, score: float) -> Loaded:
    d, focus = document, document.focus or {}
    spot: Document | Mention = d
    if d.lat is None:
        spot = next(_mentions_of(d, focus.get("place_id")), d)
    start = " ".join(d.text.lstrip()[: 2 * SNIPPET].split())
    snippet = start if len(start) <= SNIPPET else start[:SNIPPET].rsplit(" ", 1)[0] + "…"
    about = d.title, snippet, d.source, d.url, from_millis(d.time), section
    return Loaded(d, Hit(d.id, score, *about, focus.get("name"), spot.lat, spot.lon))


def _mentions_of(document: Document, place_id: str | None) -> Iterator[Mention]:
    """The place's own mentions; else, for a region that is only implied, those inside it."""
    yield from (m for m in document.places if m.place_id and m.place_id == place_id)
    yield from (m for m in document.places if any(a["place_id"] == place_id for a in m.ancestors))
