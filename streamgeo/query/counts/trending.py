"""Places that are named far more often now than they usually are, and the story behind each."""

from collections import Counter
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from streamgeo.arrays.dtypes import Floats, Integers, Mask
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


class _Namings(NamedTuple):
    """Pairs of a place, by its position among those that are tested, and a document."""

    places: Integers
    ages: Integers  # in periods; 0 is the present one
    stories: Integers
    copies: Mask

    def by_age(self, places: int, chosen: Mask | slice = slice(None)) -> Integers:
        """A row of counts for each place."""
        cells = self.places[chosen] * (HISTORY + 1) + self.ages[chosen]
        return np.bincount(cells, minlength=places * (HISTORY + 1)).reshape(places, HISTORY + 1)

    def main_stories(self, places: int) -> tuple[Integers, Integers]:
        """Each place's story with the most originals in the present period, and how many."""
        now = (self.ages == 0) & ~self.copies & (self.stories > 0)
        span = int(self.stories.max(initial=0)) + 1
        pairs, firsts, sizes = np.unique(
            self.places[now] * span + self.stories[now], return_index=True, return_counts=True
        )
        order = np.lexsort((firsts, -sizes, pairs // span))
        owners, best = np.unique(pairs[order] // span, return_index=True)
        stories, originals = np.zeros((2, places), np.int64)
        stories[owners], originals[owners] = pairs[order[best]] % span, sizes[order[best]]
        return stories, originals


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
    ages = (period.end - selection.times()) // period.length

    spots = spots_of(selection)
    places = places_of(spots)
    place_of, rows = places.of_spot.take(spots.spot), selection.positions(spots.document)
    counts = np.bincount(place_of[ages.take(rows) == 0], minlength=len(places.keys))
    busy = (counts >= LEAST_DOCUMENTS) & (places.keys > 0)
    rows = rows[pairs := busy.take(place_of)]
    namings = _Namings(
        (busy.cumsum() - 1).take(place_of[pairs]),
        ages.take(rows),
        selection.values(view.stories).take(rows),
        selection.values(lambda segment: view.story_members(segment)["copy"]).take(rows) > 0,
    )
    # Among many places some are high by chance: the largest of n normal values is near √(2 ln n).
    beyond_chance = max(LEAST_SCORE, sqrt(2 * log(np.count_nonzero(places.keys) + 1)))
    totals = np.bincount(ages, minlength=HISTORY + 1)
    rises = _rises(np.flatnonzero(busy), namings, totals, beyond_chance)
    chosen = _varied(sorted(rises, reverse=True))[:k]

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


def _rises(places: Integers, own: _Namings, totals: Integers, beyond_chance: float) -> list[_Rise]:
    """A place rises if one growing story accounts for that, or else if chance cannot."""
    counts, (stories, originals) = own.by_age(len(places)), own.main_stories(len(places))
    in_story = own.by_age(len(places), own.stories == stories.take(own.places))
    now, earlier, history = counts[:, 0], counts[:, 1:].sum(1), totals[1:].sum()
    told = in_story[:, 1:].sum(1)
    others = np.maximum(history - told, max(_LEAST_HISTORY, totals[0]))
    expected = totals[0] * (earlier - told + 0.5) / others
    expected += in_story[:, 1 : _STORY_PERIODS + 1].mean(1)
    scores = _deviations(now, expected)
    rising = (originals >= LEAST_DOCUMENTS) & (scores >= LEAST_SCORE)
    rising &= in_story[:, 0] >= _STORY_SHARE * (now - expected)
    if (above := ~rising & (now * history > earlier * totals[0])).any():
        scores[above], expected[above] = _surprise(counts[above], totals)
        rising |= above & (scores >= beyond_chance)
    return [
        _Rise(round(scores.item(i), 2), round(expected.item(i), 2), places.item(i), stories.item(i))
        for i in np.flatnonzero(rising)
    ]


def _varied(rises: list[_Rise]) -> list[_Rise]:
    """Without the lesser places of a story, which would crowd out the other stories."""
    kept, seen = [], Counter[int]()
    for rise in rises:
        seen[rise.story] += 1
        if not rise.story or seen[rise.story] <= PLACES_A_STORY:
            kept.append(rise)
    return kept


def _deviations(counts: Integers, expected: Floats) -> Floats:
    """The root of the Poisson deviance, which small counts do not inflate, with its sign."""
    deviance = 2 * (counts * np.log(counts / expected) - counts + expected)
    return np.copysign(np.sqrt(np.abs(deviance)), counts - expected)


def _surprise(counts: Integers, totals: Integers) -> tuple[Floats, Floats]:
    """How many deviations each row's first count lies above its expected value, and that value."""
    ages = np.flatnonzero(totals[1:])
    documents, nearness = totals[ages + 1], (1 - _FADING) ** ages
    # A period says more about the usual share the more documents it has, and the nearer it is.
    shares, weights = counts[:, ages + 1] / documents, documents * nearness
    mean = np.average(shares, 1, weights)
    variance = np.average((shares - mean[:, None]) ** 2, 1, weights)
    now, seen = totals[0], weights.sum()
    usual = mean + 0.5 / seen  # never seen is not impossible
    # The score is lower for a place that swings more than chance would, and for a short history.
    spread = np.maximum(variance * seen / nearness.sum() / usual, 1) * (1 + now / seen)
    return _deviations(counts[:, 0], usual * now) / np.sqrt(spread), usual * now
