"""The confidence model, which decides on each span.

A span is no place, a place that cannot be pinned, or the place that was ranked first.
"""

import math
from dataclasses import dataclass

import numpy as np

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import load, store, store_each
from streamgeo.places.gazetteer import schema
from streamgeo.places.network import Floats, Network, softmax, softmax_within
from streamgeo.places.resolving import hints
from streamgeo.places.resolving.ranker import FEATURES, Readings, column
from streamgeo.places.spans import DATELINE, EVIDENCE_WIDTH, HAS_PARENT, IS_PARENT, LEADS, Spans
from streamgeo.places.sphere import squared_km

NO_PLACE, UNPINNED, PINNED = range(3)

_TOGETHER_KM, _LEAST_POOLED, _TIE_BREAK = 50, 0.1, 0.1
_SAME_PLACE_KM = 161  # the usual tolerance for a right pin, as between a town and its county

# The model sees the tagger's evidence, seven measures of the span, five of the choice for its
# name, and the features of the chosen reading.
_CHOICE = EVIDENCE_WIDTH + 7
_READING = _CHOICE + 5
_NEAR, _REGION, _COUNTRY, _OTHERS = map(
    column, ("within 120 km", "inside a named region", "same country", "any other place")
)
_ANNOUNCED = 0.8  # the least belief in a name after "village of", which the gold seldom shows
_BACKED = 0.75  # a support of 0.3, as a feature


@dataclass(frozen=True, slots=True)
class Choices:
    """What the ranker made of a batch's names. `best` is each name's likeliest reading."""

    readings: Readings
    scores: Floats
    features: Floats
    bonus: Floats  # what hints added to each reading's score
    beliefs: Floats
    best: Integers

    @classmethod
    def of(cls, readings: Readings, scores: Floats, features: Floats) -> "Choices":
        bonus = np.zeros(len(scores), np.float32)
        return cls(readings, scores, features, bonus, *_believed(readings, scores))

    def hinted(self, known: hints.Hints) -> "Choices":
        """The choices once each document's hints are weighed."""
        if not any(known):
            return self
        bonus = hints.bonus(self.readings, self.best, known)
        lifted = self.readings.handicap * np.minimum(bonus, 1)  # a hint is more than a neighbour
        chosen = _believed(self.readings, self.scores + bonus + lifted)
        return Choices(self.readings, self.scores, self.features, bonus, *chosen)


def _believed(readings: Readings, scores: Floats) -> tuple[Floats, Integers]:
    beliefs, best = softmax_within(scores, readings.offsets)
    _pool_neighbours(readings.offsets, readings.places, beliefs, best)
    return beliefs, best


@kernel
def _pool_neighbours(offsets: Integers, places: Records, beliefs: Floats, best: Integers) -> None:
    """Let a city, its district and its canton stand together against a namesake far away."""
    for name in range(len(best)):
        if beliefs[best[name]] > 0.5:
            continue
        most = 0.0
        for a in range(offsets[name], offsets[name + 1]):
            if beliefs[a] < _LEAST_POOLED:
                continue
            total = _TIE_BREAK * beliefs[a]
            for b in range(offsets[name], offsets[name + 1]):
                total += beliefs[b] * (squared_km(places[a], places[b]) < _TOGETHER_KM**2)
            if total > most:
                most, best[name] = total, a


def inputs(spans: Spans, choices: Choices) -> tuple[Floats, Floats]:
    """What the model sees of each span; and the belief in its best reading, or one as good."""
    readings = choices.readings
    seen = np.zeros((len(spans), _READING + FEATURES), np.float32)
    sure = np.zeros(len(spans), np.float32)
    ranked = (choices.features, choices.bonus, choices.beliefs, choices.best)
    _gather(spans, readings.offsets, readings.places, *ranked, seen, sure)
    return seen, sure


def verdicts(spans: Spans, choices: Choices, model: Network) -> tuple[Floats, Floats]:
    """How likely each span is to be a place, and to be the place chosen for it."""
    seen, pinned = inputs(spans, choices)
    readings, classes, place = choices.readings, softmax(model(seen)), np.empty(len(spans), "f4")
    _rule(spans, classes, readings.name_kinds, choices.best, place, pinned)
    return place, pinned


@kernel
def _gather(
    spans: Records,
    offsets: Integers,
    places: Records,
    features: Floats,
    bonus: Floats,
    beliefs: Floats,
    best: Integers,
    seen: Floats,
    sure: Floats,
) -> None:
    for i in range(len(spans)):
        span, name, link = spans[i], spans[i].name, spans[i].link
        store(seen, (i, 0), load(span.evidence, 0, EVIDENCE_WIDTH))
        measures = (
            span.weight, span.listed, link & HAS_PARENT != 0, link & IS_PARENT != 0,
            link & LEADS != 0, link & DATELINE != 0,
            math.log(span.end - span.start - span.suffix + 1.0) - 2,
        )  # fmt: skip
        store_each(seen, (i, EVIDENCE_WIDTH), measures)
        if name < 0:
            continue
        b = best[name]
        for a in range(offsets[name], offsets[name + 1]):
            sure[i] += beliefs[a] * (squared_km(places[a], places[b]) < _SAME_PLACE_KM**2)
        if places[b].obscure and not spans[i].tentative:
            # With no model to ask, pin it only if the document backs it or it has no namesake.
            near = (features[b, _NEAR] > _BACKED) | (features[b, _REGION] > _BACKED)
            fits = (features[b, _COUNTRY] > _BACKED) | (features[b, _OTHERS] < _BACKED)
            alone = offsets[name + 1] - offsets[name] == 1
            sure[i] *= (link & (HAS_PARENT | IS_PARENT) != 0) | near | (fits & alone)
        choice = 1, sure[i], bonus[b] / 3, beliefs[b], math.log(1.01 - sure[i]) / 3
        store_each(seen, (i, _CHOICE), choice)
        store(seen, (i, _READING), load(features, (b, 0), FEATURES))


@kernel
def _rule(
    spans: Records,
    classes: Floats,
    name_kinds: Integers,
    best: Integers,
    place: Floats,
    pinned: Floats,
) -> None:
    """Fill in `place`, and turn `pinned` from the ranker's belief into the confidence model's.

    The model has not learned demonyms, on which corpora disagree, nor users' places.
    """
    for i in range(len(spans)):
        if not spans[i].tentative:
            place[i] = spans[i].weight
            pinned[i] *= spans[i].weight * (1 - spans[i].doubt)
            continue
        place[i] = (1 - classes[i, NO_PLACE]) * (spans[i].weight > 0)
        if spans[i].announced and place[i] < _ANNOUNCED:
            place[i] = _ANNOUNCED
        if spans[i].name >= 0:
            b = best[spans[i].name]
            given = (name_kinds[b] == schema.USER) | (name_kinds[b] == schema.DEMONYM)
            if given:
                place[i] = 1 if name_kinds[b] == schema.USER else spans[i].weight
            learned, ranked = classes[i, PINNED], place[i] * pinned[i]
            initials = (name_kinds[b] == schema.ABBREVIATION) & (spans[i].announced != 0)
            pinned[i] = ranked if given else max(learned, ranked * initials)
