"""What the topic queries return. Each class has the fields of its JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from streamgeo.query.results import Hit, Taken
from streamgeo.tables.table import Table
from streamgeo.tables.tabular import Tabular


@dataclass
class TopicPlace:
    """A strong cell of a topic's map, known by the place in it that documents name most.

    `weight` is 1 at the map's peak. A cell without a named place is known by its middle, and a
    slot of time by its label, with no coordinates.
    """

    name: str
    place_id: str | None
    country: str | None
    lat: float | None
    lon: float | None
    weight: float


@dataclass
class Topic:
    """`id` is the topic's index in documents' vectors, and `share` its part of the model.

    `documents` are the strongest by their terms. The other lists are for contextual topics:
    `terms_only` sound like the topic but lie elsewhere, and `place_only` the reverse. `where`
    has the strongest cells of its map.
    """

    id: int
    terms: list[str]
    weights: list[float]
    share: float
    documents: list[Hit] = field(default_factory=list)
    by_place: list[Hit] = field(default_factory=list)
    terms_only: list[Hit] = field(default_factory=list)
    place_only: list[Hit] = field(default_factory=list)
    where: list[TopicPlace] = field(default_factory=list)


@dataclass
class _TopicRow:
    """`lat` and `lon` are of the first of `where`."""

    id: int
    share: float
    terms: list[str]
    where: list[str]
    lat: float | None = None
    lon: float | None = None

    @classmethod
    def of(cls, topic: Topic) -> "_TopicRow":
        row = cls(topic.id, topic.share, topic.terms, [place.name for place in topic.where])
        if topic.where:
            row.lat, row.lon = topic.where[0].lat, topic.where[0].lon
        return row


@dataclass
class Topics(Tabular):
    """One model. `documents` were stored when it was learned."""

    model: int
    kind: str
    published: datetime
    age_seconds: float
    documents: int
    settings: Mapping[str, str | float]
    topics: list[Topic]

    def table(self) -> Table:
        return Table.of([_TopicRow.of(topic) for topic in self.topics], _TopicRow)


@dataclass
class Trait:
    """A term, section or topic, and the share of each place's documents that have it."""

    name: str
    topic: int | None
    first: float
    second: float


@dataclass
class Traits:
    terms: list[Trait] = field(default_factory=list)
    sections: list[Trait] = field(default_factory=list)
    lda: list[Trait] = field(default_factory=list)
    contextual: list[Trait] = field(default_factory=list)


@dataclass
class _TraitRow(Trait):
    """`kind` is a field of `Traits`, and `more_in` the label of a place, or None if shared."""

    kind: str
    more_in: str | None


@dataclass
class Comparison(Tabular):
    """`documents` name each place, and `together` both."""

    places: list[Taken]
    documents: list[int]
    together: int
    shared: Traits
    first: Traits
    second: Traits

    def table(self) -> Table:
        first, second = (place.label for place in self.places)
        rows = [
            _TraitRow(**vars(trait), kind=kind, more_in=more_in)
            for more_in, side in ((first, self.first), (None, self.shared), (second, self.second))
            for kind, traits in vars(side).items()
            for trait in traits
        ]
        return Table.of(rows, _TraitRow)
