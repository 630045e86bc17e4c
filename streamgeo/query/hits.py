"""From the index back to the documents: what lists show of them, and their places."""

from collections.abc import Iterable
from typing import NamedTuple

import orjson

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.document import Mention
from streamgeo.query.briefs import Brief, Record, brief_of, located
from streamgeo.query.results import CountedPlace, Hit
from streamgeo.query.selection import subjects
from streamgeo.query.view import Addresses, View
from streamgeo.store.segments.columns import content
from streamgeo.topics.features import name_key


class Loaded(NamedTuple):
    hit: Hit
    places: tuple[tuple[str, str], ...]  # as in Brief


def briefs_at(view: View, addresses: Addresses) -> list[Brief | None]:
    """None is a document that was deleted a moment ago."""

    def fetch(ids: list[str]) -> list[Brief | None]:
        texts = view.store.documents.json(ids)
        return [brief_of(orjson.loads(text)) if text else None for text in texts]

    return view.recall("brief", addresses, fetch, Brief.size)


def terms_at(view: View, addresses: Addresses) -> list[Records | None]:
    """Like `briefs_at`, the indexed terms."""

    def fetch(ids: list[str]) -> list[Records | None]:
        rows = view.store.documents.rows(ids)
        terms = content(rows.features.terms)
        found = {id_: terms[i].copy() for i, id_ in enumerate(rows.ids)}
        return [found.get(id_) for id_ in ids]

    return view.recall("terms", addresses, fetch, lambda terms: terms.nbytes)


def load(view: View, addresses: Addresses, scores: Iterable[float]) -> list[Loaded | None]:
    """Like `briefs_at`, as hits."""
    briefs, names = briefs_at(view, addresses), (*view.models.sections.names, None)
    sections = view.gather(lambda segment: subjects(view, segment, "sections"), addresses).tolist()
    stories = view.stories_at(addresses).tolist()

    def loaded(brief: Brief, section: int, story: int, score: float) -> Loaded:
        hit = Hit(**vars(brief.hit))
        hit.score, hit.section, hit.story = score, names[section], str(story) if story else None
        return Loaded(hit, brief.places)

    return [
        loaded(brief, section, story, score) if brief else None
        for brief, section, story, score in zip(briefs, sections, stories, scores, strict=True)
    ]


def hits_at(view: View, addresses: Addresses, scores: Iterable[float]) -> list[Hit]:
    return [loaded.hit for loaded in load(view, addresses, scores) if loaded]


def mentions_at(view: View, keys: Integers, holders: Addresses) -> list[Mention | None]:
    """A mention of each place key, from a document that names it: no list of names is stored."""
    texts = view.store.documents.json(list(set(view.ids(holders))))
    mentions = (m for text in texts if text for m in located(orjson.loads(text)))
    known = {name_key(mention["place_id"]): mention for mention in mentions}
    return [Mention(**known[key]) if key in known else None for key in keys.tolist()]


def places_at(view: View, keys: Integers, holders: Addresses) -> list[CountedPlace | None]:
    """The place of each key, from a document that has it, or has a place in it."""
    known = list(zip(keys.tolist(), view.remembered("places described", holders), strict=True))
    if missing := [i for i, (key, cache) in enumerate(known) if key not in cache]:
        chains = _chains(view, holders[missing])
        for key, cache in (known[i] for i in missing):
            if key in chains:
                cache[key] = _counted(view, chains[key])
    return [cache.get(key) for key, cache in known]


def _chains(view: View, holders: Addresses) -> dict[int, list[Record]]:
    """Each place that these documents have, by key, followed by its ancestors."""
    chains: dict[int, list[Record]] = {}
    for text in filter(None, view.store.documents.json(list(set(view.ids(holders))))):
        record = orjson.loads(text)
        places = {p["place_id"]: p for p in (*record.get("about", ()), *located(record))}
        for own in places.values():
            chain = [own, *own["ancestors"]]
            chains[name_key(own["place_id"])] = chain
            for i, area in enumerate(own["ancestors"], 1):
                chains.setdefault(name_key(area["place_id"]), chain[i:])
    return chains


def _counted(view: View, chain: list[Record]) -> CountedPlace:
    """A place, given with its ancestors. The gazetteer has what documents do not say of areas."""
    known = view.gazetteer.get(chain[0]["place_id"])
    own = (vars(known) | {"iso": known.iso} if known else {}) | chain[0]
    areas = {area["kind"]: area["name"] for area in chain}
    copied = ("place_id", "geonameid", "iso", "name", "kind", "country", "lat", "lon")
    values: Record = {name: own.get(name) for name in copied}
    return CountedPlace(**values, admin2=areas.get("admin2"), admin1=areas.get("admin1"))
