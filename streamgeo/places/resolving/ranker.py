"""The learned ranker. It scores every reading twice: the second round hears the first's beliefs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.network import Floats, Network, softmax_within
from streamgeo.places.resolving import support as s
from streamgeo.places.resolving.names import Names

ROUNDS = ("first", "second")

_NAME = np.dtype([("document", "i8"), ("position", "i8")])
_CENTRE = np.dtype([(field, "f8") for field in ("x", "y", "z", "weight")])
_MEMBER = np.dtype([("cluster", "i8"), ("weight", "f8")])

# Kinds that behave alike share a column: continents and regions, and all that nature made.
_KINDS = np.eye(9, dtype=np.float32)[[0, 0, 1, 2, 3, 4, 5, 6, 7, 7, 7, 7, 7, 7, 8, 8, 8]]
_HOWS = np.eye(8, dtype=np.float32)[[0, 0, 1, 2, 3, 4, 5, 6, 1, 7]]
_ENGLISH_SPEAKING = np.array([b"GB", b"CA", b"AU", b"IE", b"NZ"])
_FIXED = 14 + _KINDS.shape[1] + _HOWS.shape[1]
FEATURES = _FIXED + 2 * s.WIDTH + 1


def column(relation: str) -> int:
    """Where a reading's features have its support of this kind."""
    return _FIXED + s.RELATIONS.index(relation)


class Readings:
    """Every reading of every name in a batch, which must have a name, with the fixed evidence."""

    def __init__(self, names: Names, gazetteer: Gazetteer) -> None:
        self.offsets, self.owners = names.readings.offsets, names.readings.owners()
        self.rows = np.ascontiguousarray(names.readings.values["place"])
        self.hows = names.readings.values["how"]
        self.places = gazetteer.places.take(self.rows)
        self.documents = names.documents[self.owners]

        spans = names.spans
        mentions = [spans["weight"], spans["upper"], spans["link"], spans["cue"]]
        # The last row takes the spans without a name.
        most = np.zeros((len(names.documents) + 1, len(mentions)), np.float32)
        np.maximum.at(most, spans["name"], np.array(mentions, np.float32).T)
        self._names = np.empty(len(most), _NAME)
        self._names["position"][spans["name"][::-1]] = (
            (spans["row"].astype(np.int64) << 32) + spans["start"]
        )[::-1]
        self._names = self._names[:-1]
        self._names["document"] = names.documents

        weight, upper, link, cue = most[self.owners].T
        self.linked = link > 0
        self._weights = weight * (self.places["obscure"] == 0)
        self._fixed = self._describe(weight, upper, cue)

    def _describe(self, weight: Floats, upper: Floats, cue: Floats) -> Floats:
        places, firsts = self.places, self.offsets[:-1]
        prominence, country = places["prominence"], places["country_code"]
        fame = np.log1p(places["alternates"], dtype=np.float32)
        columns = [
            prominence / 2 - 2,
            (prominence - np.maximum.reduceat(prominence, firsts)[self.owners]) / 2,
            fame / 2,
            (fame - np.maximum.reduceat(fame, firsts)[self.owners]) / 2,
            np.log(self.offsets[1:] - firsts)[self.owners] / 2,
            places["population"] == 0,
            places["seat"] / 2,
            places["seat"] == 4,
            country == b"US",
            (country[:, None] == _ENGLISH_SPEAKING).any(axis=1),
            (cue > 0) * np.where(cue == places["kind"] + 1, 1, -1),
            weight,
            upper,
            self.linked,
        ]
        parts = [np.array(columns, np.float32).T, _KINDS[places["kind"]], _HOWS[self.hows]]
        return np.concatenate(parts, axis=1)

    def normalise(self, scores: Floats) -> Floats:
        """Scores as each name's probabilities."""
        return softmax_within(scores, self.offsets, self.owners)

    def prior(self) -> Floats:
        """Beliefs from prominence alone, mild enough that small namesakes are heard."""
        doubtful = (self.hows == schema.ALTERNATE) | (self.hows == schema.SHORT)
        return self.normalise(np.float32(1.2) * self.places["prominence"] - doubtful)

    def support(self, beliefs: Floats) -> Floats:
        """The two sets of support.RELATIONS for each reading, then the pull of the clusters."""
        votes, count = beliefs * self._weights, len(beliefs)
        support, related = np.zeros((count, 2 * s.WIDTH + 1), np.float32), np.empty(s.WIDTH)
        s.add_support(self._names, self.offsets, self.rows, self.places, votes, related, support)
        bounds = self.documents.searchsorted(np.arange(self.documents[-1] + 2))
        centres, members = np.zeros(s.MAX_CLUSTERS, _CENTRE), np.zeros(len(self._names), _MEMBER)
        pull = np.zeros(count)
        s.add_clusters(bounds, self.owners, self.places, votes, centres, members, pull)
        support[:, -1] = pull
        return support

    def features(self, beliefs: Floats) -> Floats:
        return np.concatenate([self._fixed, np.log1p(8 * self.support(beliefs)) / 2], axis=1)

    def rank(self, rounds: list[Network]) -> tuple[Floats, Floats]:
        """The last round's scores, and the features that they came from."""
        beliefs = self.prior()
        for network in rounds:
            features = self.features(beliefs)
            scores = network(features)[:, 0]
            beliefs = self.normalise(scores)
        return scores, features

    def best(self, beliefs: Floats) -> NDArray[np.int64]:
        """Each name's likeliest reading; of equals, the first."""
        top = np.flatnonzero(
            beliefs == np.maximum.reduceat(beliefs, self.offsets[:-1])[self.owners]
        )
        return top[top.searchsorted(self.offsets[:-1])]

    def points(self) -> NDArray[Any]:
        return np.array([self.places["x"], self.places["y"], self.places["z"]], np.float64).T
