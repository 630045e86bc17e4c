"""A model's topics in words and maps."""

from weakref import WeakKeyDictionary

import numpy as np

from streamgeo.arrays.dtypes import Integers
from streamgeo.languages.terms import lemma_spellings
from streamgeo.query.catalog import Catalog
from streamgeo.query.selection import Selection
from streamgeo.query.topics.results import Topic
from streamgeo.store.store import Store
from streamgeo.tables.table import GeoJson
from streamgeo.topics.contextual.model import ContextualTopics
from streamgeo.topics.lda.model import Lda
from streamgeo.topics.vocabulary import Floats

_FAINT = 0.02  # cells below this are left off a map

_ranked: WeakKeyDictionary[Lda | ContextualTopics, tuple[Integers, Floats]] = WeakKeyDictionary()


def spell(store: Store, catalog: Catalog, terms: list[int]) -> dict[int, str]:
    """Spell term ids, leaving out those that neither WordNet nor a stored document has.

    The index names a document to read for each one whose spelling is not known yet.
    """
    if names := [id_ for id_ in terms if id_ not in lemma_spellings()]:
        gone = set(np.compress(catalog.frequencies(names) == 0, names).tolist())
        terms = [id_ for id_ in terms if id_ not in gone]
    words = store.spell(terms, among=[])

    def holders(selection: Selection) -> list[str]:
        wanted, found = np.array([id_ for id_ in terms if id_ not in words], np.uint32), []
        for segment, alive in ((matches.segment, matches.mask) for matches in selection):
            counts, postings = segment.postings("terms", wanted)
            owners, rows = np.repeat(wanted, counts), postings["row"].astype(np.intp)
            if alive is not None:
                owners, rows = owners[alive[rows]], rows[alive[rows]]
            held, firsts = np.unique(owners, return_index=True)
            found += segment.ids(np.unique(rows[firsts])) if len(held) else []
            if not len(wanted := np.setdiff1d(wanted, held)):
                break
        return found

    return words if len(words) == len(terms) else store.spell(terms, catalog.select(None, holders))


def describe(
    store: Store, catalog: Catalog, model: Lda | ContextualTopics, terms: int
) -> list[Topic]:
    """Each topic with its strongest terms."""
    ids, weights = _strongest_terms(model, min(2 * terms, len(model.vocabulary)))
    words = spell(store, catalog, np.unique(ids).tolist())
    topics = []
    for column, number in enumerate(model.numbers.tolist()):
        pairs = zip(ids[column].tolist(), weights[column].tolist(), strict=True)
        best = [(words[id_], w) for id_, w in pairs if w > 0 and id_ in words][:terms]
        share = round(float(model.shares[column]), 4)
        topics.append(
            Topic(number, [word for word, _ in best], [round(w, 5) for _, w in best], share)
        )
    return topics


def _strongest_terms(model: Lda | ContextualTopics, count: int) -> tuple[Integers, Floats]:
    """A row of term ids for each topic, strongest first, and their weights."""
    if (known := _ranked.get(model)) is None or known[0].shape[1] < count:
        by_topic = model.terms.T
        rows = np.argpartition(-by_topic, count - 1)[:, :count]
        ids, weights = model.vocabulary.ids[rows], np.take_along_axis(by_topic, rows, 1)
        order = np.lexsort((ids, weights))[:, ::-1]
        known = np.take_along_axis(ids, order, 1), np.take_along_axis(weights, order, 1)
        _ranked[model] = known
    return known[0][:, :count], known[1][:, :count]


def geojson(model: ContextualTopics, topic: int | None, most: int) -> GeoJson:
    """The strongest cells of one topic's map, or of each. Slots of time have no geometry."""
    grid = model.options.cells
    features: list[GeoJson] = []
    for number in model.numbers.tolist() if topic is None else [topic]:
        weights = model.maps[:, model.column(number)]
        rows = np.sort(np.argsort(-weights, kind="stable")[:most])
        for cell, weight in zip(model.cells[rows].tolist(), weights[rows].tolist(), strict=True):
            properties: dict[str, object] = {"topic": number, "weight": round(max(weight, 0), 4)}
            if grid.context != "place":
                properties |= {"slot": cell, "label": grid.label(cell)}
                features.append({"type": "Feature", "geometry": None, "properties": properties})
            elif weight >= _FAINT:
                geometry = _polygon(*grid.box(cell))
                features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    about = {"type": "FeatureCollection", "model": model.version, "context": grid.context}
    if grid.context == "place":
        corners = np.concatenate([feature["geometry"]["coordinates"][0] for feature in features])
        about["bbox"] = [*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()]
    return about | {"features": features}


def _polygon(west: float, south: float, east: float, north: float) -> GeoJson:
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {"type": "Polygon", "coordinates": [ring]}
