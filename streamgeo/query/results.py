"""What queries return. Each class has the fields of its JSON."""

from dataclasses import dataclass
from datetime import datetime

from streamgeo.document import Document

MAX_K = 10_000  # hits on one page of a search
MAX_RELATED = 1000

# The parts of each mode's score, and their default weights. `combined` is Zhang 2014, 5.4;
# `story` was tuned on events_neus_train.
MODES: dict[str, dict[str, float]] = {
    "story": {"place": 0.05, "time": 0.5, "neighbours": 1.0},
    "place": {"place": 1.0},
    "section": {"section": 1.0},
    "lda": {"lda": 1.0},
    "context": {"context_terms": 0.5, "context_place": 0.5},
    "combined": {"place": 0.7, "section": 0.3},
}


@dataclass
class Located:
    """A gazetteer place, briefly."""

    place_id: str
    name: str
    label: str
    kind: str
    lat: float
    lon: float
    radius_km: float


@dataclass
class Taken(Located):
    """The place that a name in a query was taken to mean, and why if a namesake was preferred."""

    query: str
    note: str | None = None


@dataclass
class Suggestion(Located):
    documents: int


@dataclass
class Hit:
    """A document in a list. `place` is its focus; `lat` and `lon` are its own, else the focus's."""

    id: str
    score: float
    title: str | None
    snippet: str
    source: str | None
    url: str | None
    time: datetime
    section: str | None
    place: str | None
    lat: float | None
    lon: float | None


@dataclass
class Results:
    """One page of a search. Pass `cursor` back for the next; it is None on the last."""

    total: int
    hits: list[Hit]
    places: list[Taken]
    cursor: str | None


@dataclass
class SharedPlace:
    place_id: str
    name: str


@dataclass
class RelatedHit(Hit):
    """A hit with its reasons. `duplicates` counts the near-duplicates that it stands for."""

    parts: dict[str, float]
    shared_places: list[SharedPlace]
    duplicates: int
    duplicate_ids: list[str]


@dataclass
class Related:
    id: str | None
    by: str
    weights: dict[str, float]
    hits: list[RelatedHit]
    places: list[Taken]


@dataclass
class Node(Hit):
    """`places` counts the document's distinct places, and `depth` its steps from the centre."""

    places: int
    depth: int


@dataclass
class Edge:
    source: str
    target: str
    score: float
    shared_places: list[SharedPlace]


@dataclass
class Graph:
    id: str
    by: str
    nodes: list[Node]
    edges: list[Edge]


@dataclass
class Count:
    key: str
    name: str
    count: int
    lat: float | None = None
    lon: float | None = None


@dataclass
class Counts:
    by: str
    total: int
    counts: list[Count]
    places: list[Taken]


@dataclass
class Cluster:
    """The documents of one grid cell: their mean point, commonest place and newest `id`."""

    lat: float
    lon: float
    count: int
    box: list[float]
    place_id: str | None
    name: str | None
    places: int
    id: str


@dataclass
class Clusters:
    total: int
    cell_degrees: float
    clusters: list[Cluster]


@dataclass
class Period:
    start: datetime
    count: int


@dataclass
class Timeline:
    total: int
    step_seconds: int
    counts: list[Period]


@dataclass
class Trend:
    """`score` is how many standard deviations `count` lies above `expected`."""

    place_id: str
    name: str
    kind: str
    lat: float | None
    lon: float | None
    count: int
    expected: float
    score: float


@dataclass
class Trending:
    since: datetime | None
    until: datetime | None
    places: list[Trend]


@dataclass
class Event:
    """A new or edited document, as enriched JSON. Pass `id` as `after` to resume behind it."""

    id: str
    data: bytes

    @property
    def document(self) -> Document:
        return Document.from_json(self.data)


@dataclass
class Events:
    events: list[Event]
    last: str
