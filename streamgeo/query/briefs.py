"""What lists need of a stored document: a small part of it, which is worth keeping in memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from streamgeo.document import PlaceRef, from_millis
from streamgeo.query.results import Hit

SNIPPET = 200  # characters

Record = dict[str, Any]  # stored JSON; making Documents of it would take a tenth of a query's time
Path = tuple[str, ...]  # the ids of a place's country, its region and so on, down to its own
Spot = tuple[str, str, str | None, float, float]  # a place's name, kind, country, lat and lon


class Brief(NamedTuple):
    hit: Hit  # without its score, section and story, which can change
    places: tuple[tuple[str, str], ...]  # the id and name of each, the most mentioned first
    about: tuple[tuple[Path, Spot, float], ...]  # the shares add up to 1

    def size(self) -> int:
        """Roughly, in bytes."""
        texts = len(self.hit.title or "") + len(self.hit.url or "")
        return 1000 + texts + 180 * len(self.places) + 500 * len(self.about)


def brief_of(record: Record) -> Brief:
    mentions, focus = located(record), record["focus"] or {}
    about = record.get("about") or [*islice(_mentions_of(mentions, focus.get("place_id")), 1), {}]
    spot = record if "lat" in record else about[0]
    hit = Hit(
        id=record["id"],
        score=0.0,
        title=record.get("title"),
        snippet=snippet(record["text"]),
        source=record.get("source"),
        url=record.get("url"),
        time=time_of(record),
        section=None,
        place=focus.get("name"),
        admin1=_region(focus, about[0]),
        country=focus.get("country"),
        lat=spot.get("lat"),
        lon=spot.get("lon"),
        story=None,
    )
    named = Counter([(mention["place_id"], mention["name"]) for mention in mentions])
    return Brief(hit, tuple([place for place, _ in named.most_common()]), _shares(record))


def snippet(text: str) -> str:
    start = " ".join(text.lstrip()[: SNIPPET + 50].split())
    return start if len(start) <= SNIPPET else start[:SNIPPET].rsplit(" ", 1)[0] + "…"


def time_of(record: Record) -> datetime:
    published = record.get("published")
    return datetime.fromisoformat(published) if published else from_millis(record["received"])


def located(record: Record) -> list[Record]:
    """The mentions that have a pin, whether or not they count."""
    return [mention for mention in record["places"] if mention["place_id"]]


def _region(focus: Record, with_ancestors: Record) -> str | None:
    """The first-level area that a focus is, or lies in."""
    if focus.get("kind") in ("country", "continent"):
        return None
    areas = (focus, *with_ancestors.get("ancestors", ()))
    return next((area["name"] for area in areas if area.get("kind") == "admin1"), None)


def _mentions_of(mentions: list[Record], place_id: str | None) -> Iterator[Record]:
    """For a focus stored by 0.1.0: its own mentions or, if it is only implied, those inside it."""
    yield from (m for m in mentions if m["place_id"] == place_id)
    yield from (m for m in mentions if any(a["place_id"] == place_id for a in m["ancestors"]))


def _shares(record: Record) -> tuple[tuple[Path, Spot, float], ...]:
    about, shares = list(_about(record)), []
    total = sum([weight for _, _, weight in about])
    for p, ancestors, weight in about:
        areas = [area["place_id"] for area in ancestors if area["kind"] != "continent"]
        spot = p["name"], p["kind"], p.get("country"), p["lat"], p["lon"]
        shares.append(((*reversed(areas), p["place_id"]), spot, weight / total))
    return tuple(shares)


def _about(record: Record) -> Iterator[tuple[Record, Sequence[PlaceRef], float]]:
    """Each place that a document is about, with its ancestors and its weight."""
    for place in record.get("about", ()):
        if place["weight"] > 0:
            yield place, place["ancestors"], place["weight"]
    if not record.get("about") and (focus := record.get("focus")):  # as 0.1.0 stored it
        for mention in record["places"]:
            chain = [mention, *mention["ancestors"]]
            ids = [place["place_id"] for place in chain]
            if focus["place_id"] in ids:
                yield focus, chain[ids.index(focus["place_id"]) + 1 :], 1.0
                return
