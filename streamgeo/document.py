"""The document, as it comes in and as it goes out enriched."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from time import time_ns
from typing import Any, Literal, Self, TypedDict

import orjson
from xxhash import xxh3_128_digest

from streamgeo.checksums import PIN_FIELDS, pin_checksums

SCHEMA = 1
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
JSON_OPTIONS = orjson.OPT_UTC_Z | orjson.OPT_SERIALIZE_NUMPY

Role = Literal["place", "actor", "name"]
LEAST_CONFIDENCE = 0.5  # a pin below this is more likely wrong than right

DAY_MS = 86_400_000  # also how far ahead a wrong clock or time zone can plausibly put a time

_MILLISECOND = timedelta(milliseconds=1)
_OPTIONAL_INPUT = ("title", "source", "url", "published", "updated", "lat", "lon")
_PIN = attrgetter(*PIN_FIELDS)
_last_sequence = 0


def to_millis(moment: datetime) -> int:
    return (moment - EPOCH) // _MILLISECOND


def from_millis(millis: int) -> datetime:
    return EPOCH + millis * _MILLISECOND


def now_millis() -> int:
    return time_ns() // 1_000_000


def _next_sequence() -> int:
    """The time in microseconds, but never the same twice."""
    global _last_sequence
    _last_sequence = max(_last_sequence + 1, time_ns() // 1000)
    return _last_sequence


def dumps(value: Any) -> bytes:
    """The one JSON encoding: dataclasses, arrays and UTC times included."""
    return orjson.dumps(value, option=JSON_OPTIONS)


def digest_of(record: dict[str, Any]) -> bytes:
    """The hash of a document's input."""
    return xxh3_128_digest(orjson.dumps(record, option=JSON_OPTIONS | orjson.OPT_SORT_KEYS))


def title_and_text(stored: bytes) -> tuple[str, str]:
    """Those of a document's JSON. The rest, which is most of it, follows them and is not parsed.

    >>> title_and_text(Document("a", 'Say ,"meta":', meta={"a": 1, "schema": 2}).to_json())
    ('', 'Say ,"meta":')
    """
    record = orjson.loads(stored.partition(b',"schema":')[0].partition(b',"meta":')[0] + b"}")
    return record.get("title", ""), record["text"]


class PlaceRef(TypedDict):
    """A place named briefly, as among a mention's ancestors."""

    place_id: str
    name: str
    kind: str


class Alternative(TypedDict):
    """Another place that a mention may mean."""

    place_id: str
    name: str
    label: str
    lat: float
    lon: float
    confidence: float


class Focus(PlaceRef):
    """A place where a document happens, or that it is about."""

    country: str | None
    lat: float
    lon: float


class About(Focus):
    """One of the places that a document is about, with its `weight` from 0 to 1.

    `ancestors` are the areas that it lies in, from the nearest outwards. It need not be mentioned:
    a document that names three towns in Texas may be about Texas.
    """

    weight: float
    radius_km: float
    ancestors: Sequence[PlaceRef]


class Correction(TypedDict):
    """A user's word that a `name` in one document means a place or, if that is None, none.

    It holds for the `occurrence`th time that the name comes, or with None for each.
    """

    name: str
    place_id: str | None
    occurrence: int | None


class Entity(TypedDict):
    """A person or an organisation, from a spaCy tagger."""

    text: str
    field: str
    start: int
    end: int
    kind: str


class TopicWeights(TypedDict):
    """A document's shares of the LDA topics, under one version of the model."""

    model: int
    weights: list[float]


class ContextWeights(TypedDict):
    """A document's two projections on the contextual topics, under one version of the model."""

    model: int
    by_terms: list[float]
    by_place: list[float]


@dataclass
class Mention:
    """A span of text and the place it names. An unlocated mention has no `place_id` or `lat`.

    `start` and `end` index the Python string in `field`. `radius_km` is the place's rough
    extent, `ancestors` run from the nearest outwards, and `alternatives` are the next likeliest
    places. Mentions share their `ancestors` and `alternatives`: treat both as read-only.

    `role` is "place" if the location is meant, "actor" for its government or people ("Beijing
    warned"), and "name" inside the name of something else, such as a newspaper or a club.

    >>> from streamgeo import Geoparser
    >>> [mention] = Geoparser().parse("Hail fell on Lyon.")
    >>> mention.text, mention.start, mention.country, mention.role
    ('Lyon', 13, 'FR', 'place')
    """

    text: str
    field: str
    start: int
    end: int
    place_id: str | None = None
    geonameid: int | None = None
    name: str | None = None
    kind: str | None = None
    country: str | None = None
    admin1: str | None = None
    lat: float | None = None
    lon: float | None = None
    radius_km: float | None = None
    confidence: float = 0.0
    ancestors: Sequence[PlaceRef] = ()
    alternatives: Sequence[Alternative] = ()
    role: Role = "place"

    @property
    def counts(self) -> bool:
        """Whether it counts in search, maps, counts and trends: located, likely, and no `name`.

        >>> Mention("Lima", "text", 0, 4, place_id="3936456", confidence=0.9).counts
        True
        >>> Mention("Lima", "text", 0, 4, place_id="3936456", confidence=0.9, role="name").counts
        False
        """
        located = self.place_id is not None
        return located and self.confidence >= LEAST_CONFIDENCE and self.role != "name"


@dataclass(slots=True)
class Document:
    """One article or post. Stages fill in the fields from `lang` on.

    `streamgeo.sources` makes them from untrusted input; this class checks nothing. docs/formats.md
    describes the fields.

    >>> Document("hail", "Hail fell on Lyon.", source="Gazette").input()
    {'id': 'hail', 'source': 'Gazette', 'text': 'Hail fell on Lyon.'}
    """

    id: str
    text: str = ""
    title: str | None = None
    source: str | None = None
    url: str | None = None
    published: datetime | None = None
    updated: datetime | None = None
    lat: float | None = None
    lon: float | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    deleted: bool = False
    # What a delete removes: this "document"; every one of its "source" whose id starts with this
    # one's; or the "positions" of the tweets of meta's `user_id`, up to the tweet `up_to`.
    scope: Literal["document", "source", "positions"] = "document"

    # Set by the readers, to tell an edit from another document with the same id. `origin` is a
    # file and line. The id may be a "row" number, or "derived" from the URL for want of one.
    origin: str | None = None
    id_kind: Literal["given", "row", "derived"] = "given"
    former_id: str | None = None  # the id that 0.1.0 gave it, if another, which a store may hold

    # The language that the input claims, such as "pt-BR". It is no part of the digest.
    lang_hint: str | None = None

    # Users' corrections of the pins, and when they last changed. No part of the digest either.
    corrections: list[Correction] = field(default_factory=list)
    corrected: int = 0
    # Those of the pins when this was read from JSON, which show whether it is edited afterwards.
    checksums: dict[str, int] | None = field(default=None, compare=False, repr=False)

    # Set by `arrive`, in milliseconds. (version, received, sequence) orders a document's edits.
    version: int = 0
    received: int = 0
    sequence: int = 0

    lang: str | None = None  # ISO 639-1. Without one, the text is read as English.
    places: list[Mention] = field(default_factory=list)
    focus: Focus | None = None  # the first of `about`
    about: list[About] = field(default_factory=list)  # empty in a document stored by 0.1.0
    entities: list[Entity] = field(default_factory=list)
    sections: dict[str, float] | None = None
    topics: TopicWeights | None = None
    context: ContextWeights | None = None
    has_topics: bool = False  # whether the topics stage ran
    story: str | None = None  # known only once the document is stored
    extra: dict[str, Any] = field(default_factory=dict)  # what users' own stages add

    def arrive(self, received: int | None = None, sequence: int | None = None) -> None:
        """Stamp the arrival: a Kafka record's time and offset, or by default now.

        A document read back from an export keeps the stamps it came with.
        """
        now = now_millis() if received is None else received
        if not self.received or self.received > now + DAY_MS:
            self.received = now
        self.version = self.version or self.edited or self.received
        self.sequence = _next_sequence() if sequence is None else sequence

    @property
    def edited(self) -> int | None:
        """`updated` in milliseconds, unless it is too far after the arrival to be true."""
        millis = to_millis(self.updated) if self.updated else None
        return None if millis is None or millis > self.received + DAY_MS else millis

    @property
    def is_dated_ahead(self) -> bool:
        """Whether `published` is too far after the arrival to be true."""
        return self.time > self.received + DAY_MS

    @property
    def time(self) -> int:
        """The time that filters use, in milliseconds: `published`, else the arrival."""
        return to_millis(self.published) if self.published else self.received

    def input(self) -> dict[str, Any]:
        """The input fields, in their standard form."""
        record: dict[str, Any] = {"id": self.id}
        for name in _OPTIONAL_INPUT:
            if (value := getattr(self, name)) is not None:
                record[name] = value
        if self.deleted:
            record["deleted"] = True
            if self.scope != "document":
                record["scope"] = self.scope
        else:
            record["text"] = self.text
        if self.meta:
            record["meta"] = self.meta
        return record

    def digest(self) -> bytes:
        """A hash of the input. Documents with the same one are "unchanged"."""
        return digest_of(self.input())

    def stamps(self) -> dict[str, object]:
        """What an export adds to the input: its order among edits, `lang_hint` and corrections."""
        hint: dict[str, object] = {"lang_hint": self.lang_hint} if self.lang_hint else {}
        if self.corrected:
            hint |= {"corrections": self.corrections, "corrected": self.corrected}
        return {"schema": SCHEMA, "version": self.version, "received": self.received, **hint}

    def provenance(self) -> dict[str, str]:
        """What goes with the input on its way through Kafka, and is never published."""
        known = {name: value for name in ("origin", "former_id") if (value := getattr(self, name))}
        return known if self.id_kind == "given" else known | {"id_kind": self.id_kind}

    def to_dict(self) -> dict[str, Any]:
        """The enriched document, ready for `dumps`."""
        record = self.input() | self.stamps()
        if self.deleted:
            return record
        record.update(lang=self.lang, places=self.places, focus=self.focus, about=self.about)
        if self.has_topics or self.sections is not None:
            record.update(sections=self.sections, topics=self.topics, context=self.context)
        record["story"] = self.story
        record["checksums"] = self._pin_checksums()
        if self.entities:
            record["entities"] = self.entities
        if self.extra:
            record["extra"] = self.extra
        return record

    def _pin_checksums(self) -> dict[str, int]:
        return pin_checksums(map(_PIN, self.places)) if self.checksums is None else self.checksums

    def to_json(self) -> bytes:
        return dumps(self.to_dict())

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        """Read back an enriched document that streamgeo wrote."""
        document = cls(**{name: record[name] for name in _FIELDS & record.keys()})
        document.has_topics = "sections" in record
        document.places = [Mention(**mention) for mention in record.get("places", ())]
        document.checksums = document._pin_checksums()
        for name in ("published", "updated"):
            if name in record:
                setattr(document, name, datetime.fromisoformat(record[name]))
        return document

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        return cls.from_dict(orjson.loads(data))


@dataclass(frozen=True, slots=True)
class Rejected:
    """A record that could not become a document. `where` is such as "news.jsonl:12"."""

    where: str
    reason: str

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"


_FIELDS = {field.name for field in fields(Document)}
