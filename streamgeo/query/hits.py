"""From the index back to the documents: what lists show of them, and their places."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from numpy.typing import NDArray

from streamgeo.document import Mention, from_millis
from streamgeo.query.results import Hit
from streamgeo.query.selection import subjects
from streamgeo.query.view import Addresses, View
from streamgeo.topics.features import name_key

SNIPPET = 200  # characters

Record = dict[str, Any]  # stored JSON; making Documents of it would take a tenth of a query's time


class Loaded(NamedTuple):
    hit: Hit
    mentions: list[Record]  # the located ones


def load(
    view: View, addresses: Addresses, ids: list[str], scores: Iterable[float]
) -> list[Loaded | None]:
    """The documents with these addresses and ids. None is one that was deleted a moment ago."""
    texts, names = view.store.documents.json(ids), (*view.models.sections.names, None)
    sections = view.gather(lambda segment: subjects(view, segment, "sections"), addresses).tolist()
    return [
        _describe(orjson.loads(text), names[section], score) if text else None
        for text, section, score in zip(texts, sections, scores, strict=True)
    ]


def hits_at(view: View, addresses: Addresses, scores: Iterable[float]) -> list[Hit]:
    return [loaded.hit for loaded in load(view, addresses, view.ids(addresses), scores) if loaded]


def mentions_at(view: View, keys: NDArray[Any], holders: Addresses) -> list[Mention | None]:
    """A mention of each place key, from a document that names it: no list of names is stored."""
    texts = view.store.documents.json(list(set(view.ids(holders))))
    mentions = (m for text in texts if text for m in _located(orjson.loads(text)))
    known = {name_key(mention["place_id"]): mention for mention in mentions}
    return [Mention(**known[key]) if key in known else None for key in keys.tolist()]


def _located(record: Record) -> list[Record]:
    return [mention for mention in record["places"] if mention["place_id"]]


def _describe(record: Record, section: str | None, score: float) -> Loaded:
    mentions, focus, published = _located(record), record["focus"] or {}, record.get("published")
    spot = record if "lat" in record else next(_mentions_of(mentions, focus.get("place_id")), {})
    start = " ".join(record["text"].lstrip()[: SNIPPET + 50].split())
    hit = Hit(
        id=record["id"],
        score=score,
        title=record.get("title"),
        snippet=start if len(start) <= SNIPPET else start[:SNIPPET].rsplit(" ", 1)[0] + "…",
        source=record.get("source"),
        url=record.get("url"),
        time=datetime.fromisoformat(published) if published else from_millis(record["received"]),
        section=section,
        place=focus.get("name"),
        lat=spot.get("lat"),
        lon=spot.get("lon"),
    )
    return Loaded(hit, mentions)


def _mentions_of(mentions: list[Record], place_id: str | None) -> Iterator[Record]:
    """The place's own mentions; else, for a region that is only implied, those inside it."""
    yield from (m for m in mentions if m["place_id"] == place_id)
    yield from (m for m in mentions if any(a["place_id"] == place_id for a in m["ancestors"]))
