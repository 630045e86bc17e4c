"""The places that a document is about: a network ranks those it names, and the areas around them.

Nothing here reads words. What an English sentence says comes in as each vote's `scene` and role.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import store_each
from streamgeo.arrays.ragged import Ragged
from streamgeo.document import LEAST_CONFIDENCE
from streamgeo.places.gazetteer import schema
from streamgeo.places.network import Floats, Network
from streamgeo.places.spans import DATELINE, HAS_PARENT, IS_PARENT, LEADS, ROWS, TITLE
from streamgeo.places.sphere import squared_km
from streamgeo.places.votes import NAME

MOST = 5
LEAST_WEIGHT = 0.2
_LEAST_FIRST = 0.1  # the weight below which a document is about no place
_CONTENDERS = 96  # in a document; places first named after so many count only for their areas
_LEAD = 300  # characters
_NO_SCENE = -4.0
_NEAR_KM = 40

# What the votes add up to for a contender. A vote's mass is its confidence, less its chance of
# being a name. "inner" sums are over the places inside it, and "order" counts the votes before.
_SUMS = (
    "mass", "actor", "demonyms", "title", "lead", "dateline", "confidence", "belief", "scene",
    "scenes", "order", "start", "leads", "led", "subject", "inner_mass", "inner_title",
    "inner_scene", "inner_order", "inner_demonyms",
)  # fmt: skip
CONTENDER = np.dtype([("place", "i8"), *((name, "f8") for name in _SUMS)])
ENTRY = np.dtype([("place", "i8"), ("weight", "f8"), ("contender", "i8")])

_MEASURES = 46
# Kinds that behave alike share a column: wide regions, districts, natural features, sites.
_KIND_COLUMNS = _MEASURES + np.array([0, 0, 1, 2, 3, 3, 4, 5, 6, 6, 6, 0, 6, 6, 7, 7, 7])
FEATURES = _MEASURES + 8


@dataclass(frozen=True, slots=True)
class Contest:
    """Each document's CONTENDER records, and the features of them all."""

    contenders: Ragged
    features: Floats

    @classmethod
    def of(cls, votes: Records, lengths: Integers, places: Records) -> "Contest":
        """`lengths` are those of the documents' texts."""
        found, offsets = np.zeros(3 * len(votes), CONTENDER), np.zeros(len(lengths) + 1, np.int64)
        _tally(votes, places, offsets, found)
        features = np.zeros((offsets[-1], FEATURES), np.float32)
        _describe(offsets, found, lengths, places, features)
        return cls(Ragged(offsets, found[: offsets[-1]]), features)

    def winners(self, network: Network, places: Records) -> Ragged:
        """Each document's ENTRY records, strongest first."""
        bounds, found = self.contenders.offsets, self.contenders.values
        entries, offsets = np.empty(len(found), ENTRY), np.zeros_like(bounds)
        scores, weights = network(self.features).ravel(), np.empty(len(found))
        _choose(bounds, found, places, scores, weights, offsets, entries)
        return Ragged(offsets, entries[: offsets[-1]])


@kernel
def _tally(votes: Records, places: Records, offsets: Integers, found: Records) -> None:
    """Add each vote that counts to its place, and to that place's region and country."""
    n = count = 0
    for document in range(len(offsets) - 1):
        order, inherited = 0, _NO_SCENE
        while n < len(votes) and votes[n].row // ROWS == document:
            vote, n = votes[n], n + 1
            scene = max(vote.scene + 0.0, inherited)
            counts = vote.place >= 0 and vote.confidence >= LEAST_CONFIDENCE and vote.role != NAME
            # What happens in a village without a pin happens in the district that follows it.
            leads = vote.link & LEADS != 0
            inherited = scene if leads and not counts else _NO_SCENE
            if not counts:
                continue
            p, mass = places[vote.place], vote.confidence * (1 - vote.as_name)
            in_title, dateline = vote.row % ROWS == TITLE, vote.link & DATELINE != 0
            for level in range(3):
                row = vote.place if level == 0 else p.admin1 if level == 1 else p.country
                if row < 0 or (level > 0 and row == vote.place):
                    continue
                at = offsets[document]
                while at < count and found[at].place != row:
                    at += 1
                if at - offsets[document] == _CONTENDERS:
                    continue
                c = found[at]
                if at == count:
                    c.place, c.scene, c.inner_scene, count = row, _NO_SCENE, _NO_SCENE, count + 1
                    c.order = c.inner_order = c.start = math.inf
                c.subject = max(c.subject, vote.subject)
                if level > 0:
                    c.inner_demonyms += mass * vote.demonym
                    c.inner_mass += mass * (1 - vote.demonym)
                    c.inner_title = max(c.inner_title, mass * in_title)
                    c.inner_order = min(c.inner_order, order)
                    if not (vote.demonym or dateline):
                        c.inner_scene = max(c.inner_scene, scene)
                    continue
                c.title = max(c.title, mass * in_title)
                c.order, c.start = min(c.order, order), min(c.start, vote.start * (not in_title))
                c.lead += mass * (in_title or vote.start < _LEAD)
                c.confidence, c.belief = max(c.confidence, mass), max(c.belief, vote.belief)
                if vote.demonym:
                    c.demonyms += mass
                elif dateline:
                    c.dateline = mass
                else:
                    c.mass, c.actor = c.mass + mass, c.actor + mass * vote.as_actor
                    c.scene = max(c.scene, scene)
                    c.scenes += mass / (1 + math.exp(-scene))
                    c.leads = max(c.leads, 1.0 if vote.link & HAS_PARENT else 0.5 * leads)
                    c.led = max(c.led, 1.0 if vote.link & IS_PARENT else 0.0)
            order += not dateline
        offsets[document + 1] = count


@kernel
def holds(places: Records, outer: int, inner: int) -> bool:
    """Whether the place at one row is an area around that at another."""
    p = places[inner]
    local = (outer == p.admin2) | (outer == p.admin1)
    return (outer != inner) & (local | (outer == p.country) | (outer == p.continent))


@kernel
def _describe(
    offsets: Integers, found: Records, lengths: Integers, places: Records, features: Floats
) -> None:
    for document in range(len(lengths)):
        first, stop = offsets[document], offsets[document + 1]
        total, most, best_scene, titled, named = 0.0, 0.0, _NO_SCENE, 0.0, 0
        for a in range(first, stop):
            c = found[a]
            total += c.mass + c.demonyms + c.dateline
            most, best_scene = max(most, c.mass + c.demonyms), max(best_scene, c.scene)
            titled, named = max(titled, c.title), named + (c.mass > 0)
        for a in range(first, stop):
            c, p = found[a], places[found[a].place]
            parts = largest = around = near = smaller = 0.0
            around_scene = part_scene = _NO_SCENE
            country = c
            for b in range(first, stop):
                other, q = found[b], places[found[b].place]
                if other.place == p.country:
                    country = other
                if a == b or other.mass == 0 or q.country != p.country:
                    continue
                km = math.sqrt(squared_km(p, q))
                if holds(places, c.place, other.place) or (
                    q.radius_km < p.radius_km and km < p.radius_km
                ):
                    parts, largest = parts + 1, max(largest, other.mass)
                    part_scene = max(part_scene, other.scene)
                elif q.kind == schema.COUNTRY:
                    continue
                elif holds(places, other.place, c.place) or km < 1.2 * q.radius_km:
                    around, around_scene = around + other.mass, max(around_scene, other.scene)
                elif km < _NEAR_KM:
                    near += other.mass
                smaller += q.radius_km < p.radius_km
            own = c.mass + c.demonyms + c.dateline
            inner = c.inner_mass + c.inner_demonyms
            national = country.mass + country.demonyms + country.inner_mass + country.inner_demonyms
            measures = (
                c.mass > 0, math.log1p(c.mass), c.mass / total, own / (most + 1),
                math.log1p(c.demonyms), c.demonyms / total, c.actor / (c.mass + 0.1),
                c.title, math.log1p(c.lead), c.dateline, c.confidence, c.belief,
                c.scene / 2, max(c.scene - best_scene, -4.0) / 2, math.log1p(c.scenes),
                c.order == 0, 1 / (1 + c.order / 2), 1 / (1 + c.start / _LEAD),
                c.leads, c.led, c.subject,
                math.log1p(inner), inner / total, c.inner_title, c.inner_scene / 2,
                1 / (1 + c.inner_order / 2), math.log1p(parts), largest / (own + inner + 0.1),
                part_scene / 2, math.log1p(around), around_scene / 2, math.log1p(near),
                min(smaller, 2.0) / 2,
                math.log1p(national), national / total, max(country.title, country.inner_title),
                1 / (1 + min(country.order, country.inner_order) / 2),
                max(country.scene, country.inner_scene) / 2,
                math.log1p(p.radius_km) / 2 - 1, p.prominence / 2 - 2,
                p.seat == schema.CAPITAL, p.obscure,
                math.log(lengths[document] + 50.0) / 2 - 3, math.log1p(total) - 1, titled,
                math.log1p(named + 0.0) - 1,
            )  # fmt: skip
            store_each(features, (a, 0), measures)
            features[a, _KIND_COLUMNS[p.kind]] = 1


@kernel
def _choose(
    bounds: Integers,
    found: Records,
    places: Records,
    scores: Floats,
    weights: NDArray[np.float64],
    offsets: Integers,
    entries: Records,
) -> None:
    """Turn scores into probabilities, beside a score of 0 for no place, and those into weights.

    The likeliest place in a country gets the probability of all that country's places, and the
    others less in proportion. An area that only holds a stronger entry is left out.
    """
    count = 0
    for document in range(len(bounds) - 1):
        first, stop = bounds[document], bounds[document + 1]
        top, total = 0.0, 0.0
        for a in range(first, stop):
            top = max(top, scores[a])
        for a in range(first, stop):
            scores[a] = math.exp(scores[a] - top)
            total += scores[a]
        for a in range(first, stop):
            country, shared, most = places[found[a].place].country, 0.0, 1e-30
            for b in range(first, stop):
                if b == a or (country >= 0 and places[found[b].place].country == country):
                    shared, most = shared + scores[b], max(most, scores[b])
            weights[a] = shared / (total + math.exp(-top)) * scores[a] / most
        while stop > first and count - offsets[document] < MOST:
            best = first
            for a in range(first, stop):
                best = a if weights[a] > weights[best] else best
            if weights[best] < (LEAST_WEIGHT if count > offsets[document] else _LEAST_FIRST):
                break
            entry, count = entries[count], count + 1
            entry.place, entry.contender = found[best].place, best
            entry.weight = round(1000 * weights[best]) / 1000
            for a in range(first, stop):
                if a == best or holds(places, found[a].place, entry.place):
                    weights[a] = 0
        offsets[document + 1] = count
