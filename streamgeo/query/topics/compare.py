"""What two places have in common, and what sets them apart (Zhang 2014, 7.2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from streamgeo.arrays.dtypes import Floats, Integers, Mask
from streamgeo.errors import InputError, NotFoundError
from streamgeo.query.catalog import Catalog
from streamgeo.query.filters import Filters
from streamgeo.query.selection import Selection, in_sections, subjects, width
from streamgeo.query.topics.listing import describe, spell
from streamgeo.query.topics.results import Comparison, Trait, Traits
from streamgeo.query.view import Addresses, View
from streamgeo.store.store import Store
from streamgeo.topics.contextual.counts import is_common

_SAMPLE = 2000  # documents of each place, and of the whole store
_SAMPLE_WORDS = 150_000  # of each place's sample that are read for terms: about 300 articles
_LEAST = 0.02  # share of a place's documents that makes a trait worth listing
_CHANCE = 0.05  # that one kind of trait lists any difference between two places that are alike
_NAMING_TERMS = 4
_GROUPS = {"sections": "sections", "lda": "lda", "context": "contextual"}  # by kind of model


class _Sample(NamedTuple):
    """Some documents of one place: how many of them have each of `keys`."""

    keys: Integers
    counts: Integers
    documents: int
    stories: int


@dataclass(frozen=True)
class _Contrast:
    """For each of `keys`, the share of documents that have it: first place, second, and all.

    Documents of one story repeat each other, so a place's evidence is its number of `stories`.
    """

    keys: Integers
    shares: Floats
    stories: tuple[int, int]

    @classmethod
    def of(cls, pair: Sequence[_Sample], overall: Callable[[Integers], Floats]) -> "_Contrast":
        keys = np.union1d(*[s.keys[s.counts >= _LEAST * s.documents] for s in pair])
        shares = np.zeros((3, len(keys)))
        for row, sample in zip(shares, pair, strict=False):
            _, at, own = np.intersect1d(keys, sample.keys, True, return_indices=True)
            row[at] = sample.counts[own] / max(sample.documents, 1)
        shares[2] = overall(keys)
        return cls(keys, shares, (max(pair[0].stories, 1), max(pair[1].stories, 1)))

    def ranked(self, k: int) -> list[Integers]:
        """The positions of the best traits: shared, the first place's, and the second's."""
        (first, second, overall), (a, b) = self.shares, self.stories
        both, sizes = self.shares[:2], np.array([[a], [b]])
        least, most = both.min(axis=0), both.max(axis=0)
        # Shared: well above the whole store's rate at both, allowing for longer documents there.
        expected = overall * (both.sum(axis=1) / max(overall.sum(), _LEAST))[:, None]
        lifts = (both * sizes + 2) / (expected * sizes + 2)
        shared = np.sqrt(least) * np.log(lifts.min(axis=0).clip(1.01)) * (least >= _LEAST)
        z = _z_scores(first, second, a, b)
        z *= np.abs(z) > NormalDist().inv_cdf(1 - _CHANCE / 2 / self._tests())
        alike = 2 * least >= most
        scores = shared * alike, z * ~alike, -z * ~alike
        return [np.argsort(-score, kind="stable")[: min(k, (score > 0).sum())] for score in scores]

    def _tests(self) -> int:
        """For Bonferroni's correction: the traits common enough to pass (Tarone 1990)."""
        a, b = self.stories
        having = self.shares[0] * a + self.shares[1] * b
        fewer, more = sorted(self.stories)
        at_fewer = having.clip(max=fewer)
        extreme = _z_scores(at_fewer / fewer, (having - at_fewer) / more, fewer, more)
        return max(1, int((extreme > NormalDist().inv_cdf(1 - _CHANCE / 2)).sum()))


def _z_scores(first: Floats, second: Floats, a: int, b: int) -> Floats:
    """The likelihood-ratio test of two shares of `a` and `b`, with Yates's correction, as a z."""
    pooled = (first * a + second * b) / (a + b)
    excess = np.sign(first - second) * (np.abs(first - pooled) * a - 0.5).clip(0)
    expected = np.array([pooled * a, (1 - pooled) * a, pooled * b, (1 - pooled) * b]).clip(1e-9)
    observed = (expected + np.outer([1, -1, -1, 1], excess)).clip(1e-9)
    deviance = 2 * (observed * np.log(observed / expected)).sum(axis=0)
    z: Floats = np.sign(excess) * np.sqrt(deviance.clip(0))
    return z


def compare(store: Store, catalog: Catalog, first: str, second: str, k: int) -> Comparison:
    places = [catalog.resolve(name) for name in (first, second)]
    if places[0].place_id == places[1].place_id:
        raise InputError(f"{first!r} and {second!r} are both {places[0].label}. Change one.")
    ids = [place.place_id for place in places]

    def read(view: View) -> Comparison:
        matches = [Selection(view, Filters(places=[id_])).addresses() for id_ in ids]
        for place, own in zip(places, matches, strict=True):
            if not len(own):
                raise NotFoundError(
                    f"No stored document names {place.label}. Choose another place."
                )
        everything = Selection(view, Filters()).addresses()
        samples = [_spread(own, _SAMPLE) for own in (*matches, everything)]
        stories = [view.stories_at(own) for own in samples[:2]]
        sides = Traits(), Traits(), Traits()

        def fill(group: str, contrast: _Contrast, name: _Naming) -> None:
            ranked = contrast.ranked(k)
            names = name(contrast.keys[np.concatenate(ranked)].tolist())
            for side, best in zip(sides, ranked, strict=True):
                shares = contrast.shares[:2, best].T.round(4).tolist()
                getattr(side, group).extend(
                    Trait(*names[key], *pair)
                    for key, pair in zip(contrast.keys[best].tolist(), shares, strict=True)
                    if key in names
                )

        def words(keys: list[int]) -> dict[int, tuple[str, int | None]]:
            return {key: (word, None) for key, word in spell(store, catalog, keys).items()}

        pair = [_terms(view, *own) for own in zip(samples, stories, strict=False)]
        usual = partial(view.statistics.counts, "terms")
        fill("terms", _Contrast.of(pair, lambda keys: usual(keys) / len(everything)), words)
        for kind in view.models.by_kind():
            *marks, overall = (_subjects(view, kind, own) for own in samples)
            pair = [_marked(*own) for own in zip(marks, stories, strict=True)]
            contrast = _Contrast.of(pair, overall.mean(axis=0).take)
            fill(_GROUPS[kind], contrast, partial(_subject_names, store, catalog, view, kind))
        together = len(np.intersect1d(matches[0], matches[1], True))
        return Comparison(places, [len(own) for own in matches], together, *sides)

    return catalog.read(read)


_Naming = Callable[[list[int]], dict[int, tuple[str, int | None]]]  # a trait's name and topic


def _spread(values: Addresses, most: int) -> Addresses:
    count = min(most, len(values))
    return values[np.arange(count) * len(values) // max(count, 1)]


def _distinct(stories: Integers) -> int:
    """A document that has no story yet counts as one."""
    return len(np.unique(stories[stories > 0])) + int((stories == 0).sum())


def _terms(view: View, addresses: Addresses, stories: Integers) -> _Sample:
    """Names are left out: that "Lyon" sets Lyon apart is no news."""
    length = view.gather(lambda segment: segment.column("length"), addresses).mean()
    chosen = _spread(np.arange(len(addresses)), int(_SAMPLE_WORDS / max(length, 1)) + 1)
    terms = view.store.documents.rows(view.ids(addresses[chosen])).features.terms
    keys, counts = np.unique(terms.values["id"][is_common(terms)], return_counts=True)
    return _Sample(keys, counts, len(terms), _distinct(stories[chosen]))


def _subjects(view: View, kind: str, addresses: Addresses) -> Mask:
    """For each document, the sections that apply to it, or its strongest topic."""
    if kind == "sections":
        return view.gather(partial(in_sections, view), addresses)
    strongest = view.gather(lambda segment: subjects(view, segment, kind), addresses)
    marks: Mask = strongest[:, None] == np.arange(width(view, kind))
    return marks


def _marked(marks: Mask, stories: Integers) -> _Sample:
    return _Sample(np.arange(marks.shape[1]), marks.sum(axis=0), len(marks), _distinct(stories))


def _subject_names(
    store: Store, catalog: Catalog, view: View, kind: str, _: list[int]
) -> dict[int, tuple[str, int | None]]:
    models = view.models
    if model := {"lda": models.lda, "context": models.context}.get(kind):
        topics = describe(store, catalog, model, _NAMING_TERMS)
        return {column: (" ".join(t.terms), t.id) for column, t in enumerate(topics)}
    return {column: (name, None) for column, name in enumerate(models.sections.names)}
