"""The last word on each span: no place, a place that we cannot pin, or the place ranked first."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamgeo.places.gazetteer import schema
from streamgeo.places.network import Floats, Network, softmax
from streamgeo.places.resolving import hints
from streamgeo.places.resolving.ranker import FEATURES, Readings, column
from streamgeo.places.spans import HAS_PARENT, IS_PARENT, Spans
from streamgeo.places.sphere import EARTH_KM

NO_PLACE, UNPINNED, PINNED = range(3)

_SAME_PLACE_KM = 161  # the usual tolerance for a right pin, as between a town and its county
_CHOICE = 5 + FEATURES


@dataclass(frozen=True, slots=True)
class Choices:
    """What the ranker made of a batch's names."""

    readings: Readings
    beliefs: Floats
    bonus: Floats  # what hints added to each reading's score
    best: NDArray[np.int64]
    # A row for each name, and one of zeros: 1, the belief in `best` and the places near it,
    # the hints' bonus, and more that the judge wants.
    summary: Floats

    @classmethod
    def of(
        cls, readings: Readings, scores: Floats, features: Floats, near: Floats | None = None
    ) -> "Choices":
        """`near` is the readings' `hints.nearness`, if there are hints."""
        beliefs = readings.normalise(scores)
        best, bonus = readings.best(beliefs), np.zeros_like(scores)
        if near is not None:
            bonus = hints.bonus(near) * hints.movable(readings, best)
            beliefs = readings.normalise(scores + bonus)
            best = readings.best(beliefs)
        points = readings.points()
        apart = np.square(points - points[best[readings.owners]]).sum(axis=1) * EARTH_KM**2
        sure = np.add.reduceat(beliefs * (apart < _SAME_PLACE_KM**2), readings.offsets[:-1])
        doubt = np.log(np.float32(1.01) - sure) / 3
        summary = np.zeros((len(best) + 1, _CHOICE), np.float32)
        summary[:-1, 0] = 1
        summary[:-1, 1:5] = np.array([sure, bonus[best] / 3, beliefs[best], doubt]).T
        summary[:-1, 5:] = features[best]
        return cls(readings, beliefs, bonus, best, summary)


def inputs(spans: Spans, choices: Choices | None) -> Floats:
    """What the judge sees. Obscure places are hidden, so that a large import changes nothing."""
    links = spans["link"][:, None] & (HAS_PARENT, IS_PARENT) > 0
    if choices is None:
        chosen = np.zeros((len(spans), _CHOICE), np.float32)
    else:
        known = np.append(choices.readings.places["obscure"][choices.best] == 0, False)
        chosen = (choices.summary * known[:, None])[spans["name"]]
    parts = [spans["evidence"], spans["weight"][:, None], links, chosen]
    return np.concatenate(parts, axis=1, dtype=np.float32)


def verdicts(spans: Spans, choices: Choices | None, judge: Network | None) -> tuple[Floats, Floats]:
    """How likely each span is to be a place, and to be the place chosen for it.

    Without a `judge`, the tagger's word is taken that all are places.
    """
    names, place = spans["name"], np.ones(len(spans), np.float32)
    if judge:
        classes = softmax(judge(inputs(spans, choices)))
        place = 1 - classes[:, NO_PLACE]
    if choices is None:
        return place, np.zeros_like(place)
    sure = choices.summary[names, 1]
    pinned = classes[:, PINNED] * (names >= 0) if judge else sure
    hows = np.append(choices.readings.hows[choices.best], schema.OWN)[names]
    # The judge has not learned these two: corpora disagree on the one, and lack the other.
    place = np.where(
        hows == schema.DEMONYM, spans["weight"], np.maximum(place, hows == schema.USER)
    )
    pinned = np.where((hows == schema.DEMONYM) | (hows == schema.USER), place * sure, pinned)
    obscure = choices.readings.places["obscure"][choices.best]
    if obscure.any():
        backed = np.append(_backed(choices), False)[names] | (spans["link"] > 0)
        pinned = np.where(np.append(obscure, 0)[names], place * sure * backed, pinned)
    return place, pinned


def _backed(choices: Choices) -> NDArray[np.bool_]:
    """Which names' best readings have enough behind them to pin an obscure place."""
    features, only = choices.summary[:-1, 5:], np.diff(choices.readings.offsets) == 1
    near, country, others = (
        features[:, column(relation)] > 0.5
        for relation in ("within 120 km", "same country", "any other place")
    )
    region = features[:, column("inside a named region")] > 0.5
    return near | region | (only & (country | ~others))
