"""The learned ranker. It scores every reading twice: the second round hears the first's beliefs."""

import math

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import store_each
from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.network import Floats, Network, softmax_within
from streamgeo.places.resolving import support as s
from streamgeo.places.resolving.names import Names
from streamgeo.places.resolving.shortlists import RESPELLED
from streamgeo.places.spans import HAS_PARENT, IS_PARENT, ROWS, SUBJECTS, country_number
from streamgeo.places.sphere import squared_km

ROUNDS = ("first", "second")
# A famous place needs more than a neighbour to lose, but the training data is rich in small ones.
# So if a first reading has names in _RENOWNED languages, namesakes that are _LEAD less prominent
# lose these log odds.
_RENOWNED, _LEAD, _HANDICAP = 40, 0.7, 1.2
# A full import has a farm or a hamlet called after most famous places, near almost anywhere.
_OBSCURE_HANDICAP = 6.0
# A country loses up to these log odds to a well-known region of its name, where the text's other
# words all suggest that region's country: Georgia among senators and governors.
_WELL_KNOWN, _AT_HOME = 6.0, 4.0
_RIVALS, _SEAT_KM = 8, 20
_DOUBTFUL_VOICE = 0.5  # of a name that only imported villages have, or that was respelled

# What a name's mentions have in common. `voice` is its say in other names' support, and
# `cluster` and `share` are add_clusters' own.
_WHOLE = ("document", "position", "cue", "upper", "link", "foreign", "span", "cluster")
_NAME = np.dtype([*((n, "i8") for n in _WHOLE), *((n, "f8") for n in ("weight", "voice", "share"))])

# A reading's features are some measures, a column for its kind and one for how the name
# belongs to it, and then its support.
# Kinds that behave alike share a column, such as continents, regions and seas.
_MEASURES = 22
_KIND_COLUMNS = _MEASURES + np.array([0, 0, 1, 2, 3, 4, 5, 6, 7, 7, 7, 0, 7, 7, 8, 8, 8])
_NAME_KIND_COLUMNS = _MEASURES + 9 + np.array([0, 0, 1, 2, 3, 4, 5, 6, 1, 7, 8])
_FIXED = _MEASURES + 9 + 9
FEATURES = _FIXED + s.WIDTH

# English-language news favours these countries. The codes are read as 16-bit numbers.
_US = country_number("US")
_ENGLISH_SPEAKING = np.zeros(1 << 16, np.uint8)
_ENGLISH_SPEAKING[np.frombuffer(b"GBCAAUIENZ", "<u2")] = 1


def column(relation: str) -> int:
    """Where a reading's features have its support of this kind."""
    return _FIXED + s.RELATIONS.index(relation)


class Readings:
    """Every reading of every name in a batch: name `i` has `offsets[i]:offsets[i + 1]`.

    `prior` has scores from prominence alone, mild enough that small namesakes are heard.
    """

    def __init__(self, names: Names, gazetteer: Gazetteer) -> None:
        self.offsets, entries = names.readings.offsets, names.readings.values
        self.rows, self.name_kinds = entries["place"].copy(), entries["how"].copy()
        self.places = gazetteer.places.take(self.rows)
        self.documents = names.documents
        self._names = np.zeros(len(names.documents), _NAME)
        self._features = np.zeros((len(self.rows), FEATURES), np.float32)  # `rank` adds the support
        self.prior, self.handicap = np.zeros((2, len(self.rows)), np.float32)
        self.countries = self.places["country_code"].copy().view("<u2")
        own = (self.offsets, self.name_kinds, self.places, self.countries, _ENGLISH_SPEAKING)
        _describe(names.spans, *own, self._names, self._features, self.prior, self.handicap)

    def owners(self) -> NDArray[np.int64]:
        """The name of each reading."""
        return np.arange(len(self.documents)).repeat(self.offsets[1:] - self.offsets[:-1])

    def support(self, scores: Floats) -> Floats:
        """Each reading's support, if the others are believed as `scores` say."""
        return self.features(scores)[:, _FIXED:] ** 4

    def features(self, scores: Floats) -> Floats:
        return self._with_support(self._features.copy(), scores)

    def rank(self, rounds: list[Network]) -> tuple[Floats, Floats]:
        """The last round's scores, and the features that they came from."""
        scores, features = self.prior, self._features
        alone = len(self.documents) == 1  # as in most posts: no other name has beliefs to hear
        for network in rounds[-1:] if alone else rounds:
            scores = network(features if alone else self._with_support(features, scores)).ravel()
        return scores - self.handicap, features

    def _with_support(self, features: Floats, scores: Floats) -> Floats:
        beliefs, best = softmax_within(scores, self.offsets)
        names, centres = (self._names, self.offsets), np.zeros(s.MAX_CLUSTERS, s.CENTRE)
        s.add_support(*names, self.rows, self.places, beliefs, features)
        s.add_clusters(*names, self.places, beliefs, best, centres, features)
        return features


@kernel
def _describe(
    spans: Records,
    offsets: Integers,
    name_kinds: Integers,
    places: Records,
    countries: Integers,
    english_speaking: Integers,
    names: Records,
    features: Floats,
    prior: Floats,
    handicap: Floats,
) -> None:
    for i in range(len(spans) - 1, -1, -1):  # so that a name keeps its first position
        span = spans[i]
        if span.name >= 0:
            name = names[span.name]
            name.document, name.position = span.row // ROWS, span.start + (span.row % ROWS) * 1000
            name.upper, name.link = name.upper | span.upper, name.link | span.link
            name.foreign, name.span = span.foreign, i
            name.cue = span.cue if span.cue else name.cue
            name.weight = span.weight if span.weight > name.weight else name.weight
    for n in range(len(names)):
        name, first = names[n], places[offsets[n]]
        english = 1.0 - name.foreign
        doubtful = (first.obscure != 0) | (name_kinds[offsets[n]] == RESPELLED)
        name.voice, span = name.weight * (_DOUBTFUL_VOICE if doubtful else 1), spans[name.span]
        renowned = (first.alternates >= _RENOWNED) | (first.kind == schema.SEA)
        first_fame = math.log(first.alternates + 1.0)
        crowd = math.log(0.0 + offsets[n + 1] - offsets[n])
        wants_area = schema.ADMIN1 < name.cue <= schema.ADMIN3 + 1
        wants_town = name.cue == schema.CITY + 1
        for a in range(offsets[n], offsets[n + 1]):
            p, fame = places[a], math.log(places[a].alternates + 1.0)
            subject = 0.0
            for k in range(SUBJECTS):
                subject += span.subject_share[k] * (span.subject[k] == countries[a])
            is_area = schema.ADMIN1 <= p.kind <= schema.ADMIN3
            is_town = schema.CITY <= p.kind <= schema.NEIGHBORHOOD
            at_home = 0.0
            has_seat = is_seat = False  # whether an area and a town in it share the name
            for b in range(offsets[n], min(offsets[n + 1], offsets[n] + _RIVALS)):
                q = places[b]
                if (p.kind == schema.COUNTRY) & (q.kind == schema.ADMIN1):
                    rival = (q.prominence >= _WELL_KNOWN) & (q.country != p.country)
                    if rival & (name_kinds[b] == schema.OWN) & (countries[b] == span.subject[0]):
                        at_home = span.subject_share[0] ** 2
                if is_area and q.kind == schema.CITY:
                    has_seat |= squared_km(p, q) < (p.radius_km + _SEAT_KM) ** 2
                elif is_town and schema.ADMIN1 <= q.kind <= schema.ADMIN3:
                    is_seat |= squared_km(p, q) < (q.radius_km + _SEAT_KM) ** 2
            measures = (
                p.prominence / 2.0 - 2, (p.prominence - first.prominence) / 2.0,
                fame / 2, (fame - first_fame) / 2, crowd / 2,
                p.population == 0, p.seat / 2, p.seat == schema.CAPITAL,
                english * (countries[a] == _US), english * english_speaking[countries[a]],
                2.0 * (name.cue == p.kind + 1) - (name.cue > 0),
                name.weight, name.upper, name.link & (HAS_PARENT | IS_PARENT) > 0,
                wants_area * (2.0 * is_area - 1), wants_town * (2.0 * is_town - 1),
                p.obscure, 2 * subject, 2.0 * span.subject_share[0] - 2 * subject,
                p.kind == schema.AIRPORT, has_seat, is_seat,
            )  # fmt: skip
            store_each(features, (a, 0), measures)
            features[a, _KIND_COLUMNS[p.kind]] = features[a, _NAME_KIND_COLUMNS[name_kinds[a]]] = 1
            doubtful = (name_kinds[a] >= schema.ALTERNATE) | (name_kinds[a] == schema.SHORT)
            lesser = (first.kind == schema.SEA) | (p.prominence < first.prominence - _LEAD)
            lost = _HANDICAP + _OBSCURE_HANDICAP * (p.obscure != 0)
            handicap[a] = lost * (renowned & lesser & (a > offsets[n]) & (name.cue == 0))
            handicap[a] += _AT_HOME * at_home
            prior[a] = 1.2 * p.prominence - doubtful
