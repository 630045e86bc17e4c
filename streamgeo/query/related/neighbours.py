"""Related documents: scan for candidates, score those exactly, and fold their near-duplicates."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from streamgeo.arrays.blas import single_threaded
from streamgeo.arrays.dtypes import Floats
from streamgeo.document import Document
from streamgeo.errors import InputError, NotFoundError, unknown
from streamgeo.query.hits import Loaded, load
from streamgeo.query.ranking import Best
from streamgeo.query.related import duplicates
from streamgeo.query.related.blend import PARTS, Blend
from streamgeo.query.related.pool import Pool
from streamgeo.query.related.story import NEIGHBOURS, Story
from streamgeo.query.results import MODES, Related, RelatedHit, SharedPlace
from streamgeo.query.selection import Selection, width
from streamgeo.query.values import number
from streamgeo.query.view import Addresses, View
from streamgeo.store.segments import StaleError
from streamgeo.topics.features import Features, name_key

Weights = Mapping[str, float] | str | None

SPARE = 50  # candidates beyond those wanted, which make up for the scan's errors
MOST_CANDIDATES = 8000
LISTED_DUPLICATES = 20
_LEAST_SCORE = 1e-9
_DIGITS = 12  # to which scores are compared, so that rounding errors do not break ties
_LARGEST_WEIGHT = 1e6
_MODELS = {  # that each part of a score compares the vectors of
    "section": "sections",
    "lda": "lda",
    "context_terms": "context",
    "context_place": "context",
}


@dataclass(frozen=True)
class Options:
    by: str
    weights: dict[str, float]
    k: int
    collapse: bool


class Found(NamedTuple):
    """A hit before it is loaded. `copies` are the addresses of its near-duplicates."""

    address: int
    id: str
    score: float
    parts: dict[str, float]
    copies: list[int]
    shared: set[int]  # the keys of the places that the query names too
    section: str | None = None  # the section, and the topics, that it has most in common
    topics: Mapping[str, int] = MappingProxyType({})


def weights_of(by: str, given: Weights) -> dict[str, float]:
    """A mode's weights, with the `given` ones in their place. Those of a sum add up to 1.

    >>> weights_of("combined", "place=1, section=3")
    {'place': 0.25, 'section': 0.75}
    """
    if isinstance(given, str):
        pairs = [pair.partition("=") for pair in given.split(",") if pair.strip()]
        named: Mapping[str, object] = {name.strip(): value for name, _, value in pairs}
    else:
        named = given or {}
    weights, allowed = dict(MODES[by]), PARTS if by == "combined" else MODES[by]
    for name, value in named.items():
        if name not in allowed:
            raise InputError(unknown(f"weight of {by}", name, allowed))
        weights[name] = number(
            f"The weight of {name}", value, 0, 1 if by == "story" else _LARGEST_WEIGHT
        )
    if by == "story":
        return weights
    if not (total := sum(weights.values())):
        raise InputError("Every weight is 0. Give at least one a positive value.")
    return {name: weight / total for name, weight in weights.items()}


def related(selection: Selection, subject: str | Document, options: Options) -> Related:
    """The matches most related to a stored document, or to an enriched one."""
    view = selection.view
    found = nearest(selection, *query_of(view, subject), options) if options.k else []
    addresses = np.array([hit.address for hit in found], np.int64)
    loaded = load(view, addresses, [hit.score for hit in found])
    hits = [_explain(view, hit, own) for hit, own in zip(found, loaded, strict=True) if own]
    id_ = subject if isinstance(subject, str) else None
    return Related(id_, options.by, options.weights, hits, selection.condition.taken)


def nearest(selection: Selection, query: Pool, own: int | None, options: Options) -> list[Found]:
    """The hits, best first. `own` is the query's address, if it is stored."""
    if options.by == "story":
        return rank(
            selection, query, own, Story(query, options.weights, selection.total()), options
        )
    scorer = Blend(query, lambda kind: _vector(query, own, kind), options.weights)
    found = rank(selection, query, own, scorer, options)
    return _with_subjects(found, query, own) if found else []


def _with_subjects(found: list[Found], query: Pool, own: int | None) -> list[Found]:
    """The hits, with the section and the topics that add most to the parts of their scores."""
    view, addresses = query.view, np.array([hit.address for hit in found])
    shared: list[dict[str, int]] = [{} for _ in found]
    for kind in dict.fromkeys(_MODELS[part] for part in found[0].parts if part in _MODELS):
        products = view.vectors(kind, addresses) * _vector(query, own, kind)
        # A contextual vector has each topic twice: by terms, and by place.
        products = products.reshape(len(found), -1, width(view, kind)).sum(axis=1)
        for subjects, row in zip(shared, products, strict=True):
            if row.max() > 0:
                subjects["contextual" if kind == "context" else kind] = int(row.argmax())
    names = (*view.models.sections.names, None)
    return [
        hit._replace(section=names[subjects.pop("sections", -1)], topics=subjects)
        for hit, subjects in zip(found, shared, strict=True)
    ]


def query_of(view: View, subject: str | Document) -> tuple[Pool, int | None]:
    """The subject alone in a pool, and its address if it is stored."""
    nobody = np.zeros(0, np.int64)
    if isinstance(subject, Document):
        return Pool(view, Features.of([subject]), nobody), None
    rows = view.store.documents.rows([subject])
    if not len(rows):
        raise NotFoundError(f"Document {subject!r} not found. `streamgeo search` lists ids.")
    if (address := view.address(int(rows.numbers[0]))) is None:
        raise StaleError(subject)  # it was written after the view was taken
    return Pool(view, rows.features, nobody), address


def shared_places(found: Found, loaded: Loaded) -> list[SharedPlace]:
    """The places that a hit shares with the query, those it mentions most first."""
    return [SharedPlace(*place) for place in loaded.places if name_key(place[0]) in found.shared]


def _vector(query: Pool, address: int | None, kind: str) -> Floats:
    if address is None:
        return query.view.model(kind).project(query.features)[0]
    return query.view.vectors(kind, np.array([address]))[0]


@single_threaded()
def rank(
    selection: Selection, query: Pool, address: int | None, scorer: Story | Blend, options: Options
) -> list[Found]:
    """Like `nearest`, with a given scorer."""
    wanted = max(options.k, NEIGHBOURS) if options.by == "story" else options.k
    size, crowded = wanted + SPARE, False
    while True:
        twins, more = _candidates(selection, scorer, address, size, crowded)
        ids, pool = _pool(query, np.array(list(twins), np.int64))
        if not ids:
            return []
        scores, parts = scorer.score(pool)
        ranked = np.lexsort((pool.addresses, scores.round(_DIGITS)))[::-1]
        ranked = ranked[scores[ranked] > _LEAST_SCORE]
        if options.collapse:
            groups = duplicates.group(pool, ranked, wanted)
        else:
            groups = ranked[:wanted, None].tolist()
        if len(groups) == wanted or not more or size >= MOST_CANDIDATES:
            break
        size, crowded = (
            min(3 * size, MOST_CANDIDATES),
            options.collapse,
        )  # copies crowded others out
    if not groups:
        return []

    firsts = np.array([members[0] for members in groups])
    final, parts = scorer.settle(
        pool, firsts, scores[firsts], {n: p[firsts] for n, p in parts.items()}
    )
    addresses, places = pool.addresses.tolist(), set(pool.places.keys_of(0).tolist())
    found = []
    for i in np.argsort(-final.round(_DIGITS), kind="stable")[: options.k].tolist():
        first, own = groups[i][0], {name: part.item(i) for name, part in parts.items()}
        copies = [twin for member in groups[i] for twin in twins[addresses[member]]][1:]
        shared = places.intersection(pool.places.keys_of(first + 1).tolist())
        found.append(Found(addresses[first], ids[first], final.item(i), own, copies, shared))
    return found


def _candidates(
    selection: Selection, scorer: Story | Blend, own: int | None, size: int, crowded: bool
) -> tuple[dict[int, list[int]], bool]:
    """The addresses of the scan's `size` best, and whether it may have left any out.

    Each comes with those it stands for: itself, and if `crowded` all with the very same terms,
    so that a million retweets take one place.
    """
    most = 2 * size if crowded else size + 1
    while True:
        best = Best(most, 2, _LEAST_SCORE)
        for matches in selection:
            rows, scores = scorer.scan(matches, best.floor)
            best.offer(scores, rows + matches.base)
        addresses = best.ranked()[1]
        more = len(addresses) == most
        fingerprints = addresses = addresses[addresses != own]
        if crowded:
            fingerprints = selection.view.gather(
                lambda segment: segment.column("fingerprint"), addresses
            )
        twins: dict[int, list[int]] = {}
        for address, fingerprint in zip(addresses.tolist(), fingerprints.tolist(), strict=True):
            twins.setdefault(fingerprint, []).append(address)
        if len(twins) >= size or not more:
            return {same[0]: same for same in list(twins.values())[:size]}, len(twins) >= size
        most *= 16


def _pool(query: Pool, addresses: Addresses) -> tuple[list[str], Pool]:
    """The candidates that are still stored, with their ids."""
    ids = query.view.ids(addresses)
    rows = query.view.store.documents.rows(ids)
    if len(rows) < len(ids):
        stored = set(rows.ids)
        addresses = addresses[[id_ in stored for id_ in ids]]
    return rows.ids, Pool(
        query.view, Features.concatenate([query.features, rows.features]), addresses
    )


def _explain(view: View, found: Found, loaded: Loaded) -> RelatedHit:
    listed = found.copies[:LISTED_DUPLICATES]
    return RelatedHit(
        **vars(loaded.hit),
        parts=found.parts,
        shared_places=shared_places(found, loaded),
        duplicates=len(found.copies),
        duplicate_ids=view.ids(np.array(listed)) if listed else [],
        shared_section=found.section,
        shared_topics=dict(found.topics),
    )
