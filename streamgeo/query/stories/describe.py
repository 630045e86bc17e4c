"""A story's headline, terms, places and section, from a sample of its documents."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamgeo.arrays.dtypes import Floats, Integers, Records
from streamgeo.arrays.ragged import Ragged, joined, offsets_of
from streamgeo.document import from_millis
from streamgeo.languages.terms import NUMBER
from streamgeo.query.briefs import Brief
from streamgeo.query.hits import briefs_at, terms_at
from streamgeo.query.ranking import top
from streamgeo.query.related.neighbours import LISTED_DUPLICATES
from streamgeo.query.related.pool import Sparse
from streamgeo.query.selection import subjects
from streamgeo.query.stories.pace import Period, Reports
from streamgeo.query.stories.results import Original, Story
from streamgeo.query.stories.whereabouts import pooled_places
from streamgeo.query.view import View
from streamgeo.store.segments.columns import emphasis

_SAMPLE = 40  # half are the latest originals, and half are spread over the earlier ones
_TOGETHER = 32  # stories whose samples are read at once
_TERMS = 6
_PASSED_ON = re.compile(r"^(?:(?:[RM]T )?@[\w.@-]+:? )+|https?://\S*|\bvia @[\w.@-]+")
_GROWTH_STEPS = np.linspace(0, 1, 16)
_UNTITLED = 0.5  # a post is chosen over a headline only if it is twice as typical


class _Sample(NamedTuple):
    """Some originals of one story."""

    reports: Records
    briefs: list[Brief]
    sections: list[int]
    typical: Floats  # how near each is to the mean of their terms
    words: list[str]


def describe(view: View, reports: Reports, period: Period, hits: int) -> list[Story]:
    """The stories, each with so many `hits`. One that was all deleted just now is left out."""
    rising, found = reports.rising(period).round(3).tolist(), []
    for start in range(0, len(rising), _TOGETHER):
        some = range(start, min(start + _TOGETHER, len(rising)))
        samples = _samples(view, [_spread(reports.originals[i], max(_SAMPLE, hits)) for i in some])
        for i, sample in zip(some, samples, strict=True):
            if sample.briefs:
                every, originals = reports.every[i], reports.originals[i]
                found.append(_story(view, every, originals, sample, period, rising[i], hits))
    return found


def as_headline(post: str) -> str:
    """A post without its links, and without the names of those who passed it on.

    >>> as_headline("RT @a: MT @b Ferry capsizes, says @navy https://t.co/x via @c")
    'Ferry capsizes, says @navy'
    """
    return " ".join(_PASSED_ON.sub("", post).split()) or post


def _story(
    view: View,
    reports: Records,
    originals: Records,
    sample: _Sample,
    period: Period,
    rising: float,
    hits: int,
) -> Story:
    id_, times, names = str(reports["story"][0]), reports["time"], view.models.sections.names
    titled = [1 if brief.hit.title else _UNTITLED for brief in sample.briefs]
    # A story's latest reports say where it stands now.
    lately = 1 + 0.2 * period.freshness(sample.reports["time"])
    found = []
    for i in np.argsort(-(sample.typical * titled * lately).round(6), kind="stable")[:hits]:
        hit = Original(**vars(sample.briefs[i].hit))
        hit.score, hit.story = round(sample.typical.item(i), 3), id_
        hit.section = names[sample.sections[i]] if sample.sections[i] >= 0 else None
        if len(reports) > len(originals):
            copies = reports["address"][reports["text"] == sample.reports["text"][i]][1:]
            hit.duplicates, hit.duplicate_ids = len(copies), view.ids(copies[:LISTED_DUPLICATES])
        found.append(hit)

    focus, about = pooled_places(sample.briefs, view.place)
    sections = Counter([names[section] for section in sample.sections if section >= 0])
    first, last = times.item(0), times.item(-1)
    steps = first + _GROWTH_STEPS * (max(last, period.end) - first)
    return Story(
        id=id_,
        title=found[0].title or as_headline(found[0].snippet),
        documents=len(reports),
        originals=len(originals),
        sources=len(set(originals["source"].tolist()) - {0}),
        focus=focus,
        about=about,
        section=max(sections, key=sections.__getitem__, default=None),
        terms=sample.words,
        first=from_millis(first),
        last=from_millis(last),
        recent=period.holds(originals["time"], 0),
        previous=period.holds(originals["time"], 1),
        rising=rising,
        hits=found,
        growth=times.searchsorted(steps, "right").tolist(),
    )


def _spread(originals: Records, size: int) -> Records:
    if len(originals) <= size:
        return originals
    latest = size // 2
    earlier = np.arange(size - latest) * (len(originals) - latest) // (size - latest)
    return joined([originals[earlier], originals[-latest:]])


def _samples(view: View, chosen: list[Records]) -> list[_Sample]:
    """Read the chosen REPORTs of several stories, but for those that have just been deleted."""
    every = Ragged(offsets_of([len(own) for own in chosen]), joined(chosen))
    addresses = every.values["address"]
    read = list(zip(briefs_at(view, addresses), terms_at(view, addresses), strict=True))
    briefs = [brief for brief, terms in read if brief and terms is not None]
    rows = [terms for brief, terms in read if brief and terms is not None]
    if not rows:
        return [_Sample(own[:0], [], [], np.zeros(0), []) for own in chosen]
    every = every.where(np.array([bool(brief) and terms is not None for brief, terms in read]))
    sections = view.gather(lambda s: subjects(view, s, "sections"), every.values["address"])

    used = Ragged(offsets_of([len(row) for row in rows]), joined(rows))
    typical, telling, holders = _centres(view, used, every.offsets)
    words = view.store.spell(holders, [briefs[i].hit.id for i in set(holders.values())])
    return [
        _Sample(
            every.values[start:stop],
            briefs[start:stop],
            sections[start:stop].tolist(),
            typical[start:stop],
            [words[term] for term in terms if term in words],
        )
        for (start, stop), terms in zip(pairwise(every.offsets.tolist()), telling, strict=True)
    ]


def _centres(
    view: View, used: Ragged, offsets: Integers
) -> tuple[Floats, list[list[int]], dict[int, int]]:
    """How typical each document is, each story's most telling terms, and a document with each.

    `used` has the terms of the documents, and `offsets` says where each story's documents start.
    """
    terms = Sparse.of(used, "id", "count")
    # Unlike the usual idf, this does not vanish for a story that is most of the store.
    having = view.statistics.counts("terms", terms.keys)
    rarity = np.log1p(view.statistics.documents / having.clip(1))
    vectors = terms.unit(emphasis(used) * rarity.take(terms.columns))
    holders, is_word = np.empty(len(terms.keys), np.intp), np.ones(len(terms.keys), np.bool_)
    holders[terms.columns] = terms.owners
    is_word[terms.columns[used.values["flags"] & NUMBER > 0]] = False
    nearness, telling = np.zeros(len(vectors)), []
    for start, stop in pairwise(used.offsets[offsets].tolist()):
        columns = terms.columns[start:stop]
        centre = np.bincount(columns, vectors[start:stop])
        nearness[start:stop] = centre.take(columns) / (np.sqrt(centre @ centre) or 1)
        own = np.flatnonzero((centre > 0) & is_word[: len(centre)])
        own = own[top(_TERMS, centre[own], -own)]
        telling.append(own[np.lexsort((own, -centre[own]))])
    listed = np.concatenate(telling)
    return (
        terms.sums(vectors * nearness),
        [terms.keys[own].tolist() for own in telling],
        dict(zip(terms.keys[listed].tolist(), holders[listed].tolist(), strict=True)),
    )
