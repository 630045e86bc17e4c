"""Places that are named far more often now than they usually are, and the story behind each."""

from collections import Counter
from math import copysign, log, sqrt
from typing import NamedTuple

import numpy as np

from streamgeo.arrays.dtypes import Integers, Mask
from streamgeo.document import from_millis
from streamgeo.query.counts.spots import places_of, spots_of
from streamgeo.query.filters import Filters
from streamgeo.query.hits import mentions_at
from streamgeo.query.results import Trend, Trending
from streamgeo.query.selection import Selection
from streamgeo.query.stories.describe import describe
from streamgeo.query.stories.listing import reports_of
from streamgeo.query.stories.pace import Period
from streamgeo.query.view import View

HISTORY = 28  # the periods before the present one that say what is usual
LEAST_DOCUMENTS = 3
LEAST_SCORE = 3.0
PLACES_A_STORY = 3

_FADING = 0.1
_STORY_PERIODS = 3  # the periods before the present one that say what is usual for a story
_STORY_SHARE = 1 / 3  # of a place's unusual documents, for one story to account for them
_LEAST_HISTORY = 100  # a place that was never seen is taken to be in half of one in so many


class _Documents(NamedTuple):
    """The documents that are looked at, or some of them."""

    ages: Integers  # in periods; 0 is the present one
    stories: Integers
    copies: Mask

    def take(self, rows: Integers) -> "_Documents":
        return _Documents(self.ages[rows], self.stories[rows], self.copies[rows])

    def by_age(self, chosen: Mask | slice = slice(None)) -> Integers:
        return np.bincount(self.ages[chosen], minlength=HISTORY + 1)


class _Rise(NamedTuple):
    score: float
    expected: float
    place: int
    story: int


def trending(view: View, filters: Filters, hours: float | None, k: int) -> Trending:
    """Compare each place's documents in the last period with those in earlier ones.

    `since` and `until` limit the documents that are looked at, history included.
    """
    times = (matching := Selection(view, filters)).times()
    if not len(times):
        return Trending(None, None, [])
    period = Period.of(matching, filters, hours)
    first = max(period.end - (HISTORY + 1) * period.length + 1, min(int(times.min()), period.end))
    until = from_millis(period.end + 1)
    selection = Selection(view, filters.but(since=from_millis(first), until=until))
    everything = _Documents(
        (period.end - selection.times()) // period.length,
        selection.values(view.stories),
        selection.values(lambda segment: view.story_members(segment)["copy"]) > 0,
    )
    totals = everything.by_age()

    spots = spots_of(selection)
    spots = spots.where(spots.points["place"] > 0)
    places = places_of(spots)
    place_of, row_of = (
        places.of_spot.take(spots.spot),
        selection.positions(spots.document),
    )
    counts = np.bincount(place_of[everything.ages[row_of] == 0], minlength=len(places.keys))
    busy = np.flatnonzero((counts >= LEAST_DOCUMENTS).take(place_of))
    busy = busy[place_of[busy].argsort(kind="stable")]
    busy_places, starts = np.unique(place_of[busy], return_index=True)
    # Among many places some are high by chance: the largest of n normal values is near √(2 ln n).
    beyond_chance = max(LEAST_SCORE, sqrt(2 * log(len(places.keys) + 1)))
    rises = [
        _rise(place, everything.take(rows), totals, beyond_chance)
        for place, rows in zip(
            busy_places.tolist(), np.split(row_of[busy], starts[1:]), strict=False
        )
    ]
    chosen = _varied(sorted(filter(None, rises), reverse=True))[:k]

    wanted = np.array([rise.story for rise in chosen if rise.story], np.int64)
    stories = {int(s.id): s for s in describe(view, reports_of(selection, wanted), period, 1)}
    rows = np.array([rise.place for rise in chosen], np.intp)
    found = []
    for m, rise in zip(
        mentions_at(view, places.keys[rows], places.newest[rows]), chosen, strict=True
    ):
        if m:
            story = stories.get(rise.story)
            where = m.place_id or "", m.name or "", m.kind or "", m.lat, m.lon
            behind = (story.id, story.title) if story else (None, None)
            found.append(Trend(*where, int(counts[rise.place]), rise.expected, rise.score, *behind))
    return Trending(from_millis(max(period.end + 1 - period.length, first)), until, found)


def _rise(place: int, own: _Documents, totals: Integers, beyond_chance: float) -> _Rise | None:
    """A place rises if one growing story accounts for that, or else if chance cannot."""
    counts = own.by_age()
    now = own.stories[(own.ages == 0) & ~own.copies & (own.stories > 0)]
    [(story, originals)] = Counter(now.tolist()).most_common(1) or [(0, 0)]
    if originals >= LEAST_DOCUMENTS:
        in_story = own.by_age(own.stories == story)
        others, history = (counts - in_story)[1:].sum(), (totals - in_story)[1:].sum()
        expected = totals[0] * (others + 0.5) / max(history, _LEAST_HISTORY, totals[0])
        expected += in_story[1 : _STORY_PERIODS + 1].mean()
        score = _deviations(int(counts[0]), expected)
        if score >= LEAST_SCORE and in_story[0] >= _STORY_SHARE * (counts[0] - expected):
            return _Rise(round(score, 2), round(float(expected), 2), place, story)
    if counts[0] * totals[1:].sum() > counts[1:].sum() * totals[0]:
        score, expected = _surprise(counts, totals)
        if score >= beyond_chance:
            return _Rise(round(score, 2), round(expected, 2), place, story)
    return None


def _varied(rises: list[_Rise]) -> list[_Rise]:
    """Without the lesser places of a story, which would crowd out the other stories."""
    kept, seen = [], Counter[int]()
    for rise in rises:
        seen[rise.story] += 1
        if not rise.story or seen[rise.story] <= PLACES_A_STORY:
            kept.append(rise)
    return kept


def _deviations(count: int, expected: float) -> float:
    """The root of the Poisson deviance, which small counts do not inflate, with its sign."""
    return copysign(
        sqrt(abs(2 * (count * log(count / expected) - count + expected))), count - expected
    )


def _surprise(counts: Integers, totals: Integers) -> tuple[float, float]:
    """How many deviations the first count lies above its expected value, and that value."""
    from river import stats

    share, size = stats.Var(ddof=0), stats.Mean()
    for age in np.flatnonzero(totals[1:]).tolist():
        # A period says more about the usual share the more documents it has, and the nearer it is.
        documents = int(totals[age + 1])
        share.update(int(counts[age + 1]) / documents, documents * (1 - _FADING) ** age)
        size.update(documents, (1 - _FADING) ** age)
    now, seen = int(totals[0]), share.mean.n
    usual = share.mean.get() + 0.5 / seen  # never seen is not impossible
    # The score is lower for a place that swings more than chance would, and for a short history.
    spread = max(share.get() * size.get() / usual, 1) * (1 + now / seen)
    return _deviations(int(counts[0]), usual * now) / sqrt(spread), usual * now
