"""Which documents a query is about: one set of filters for every interface.

A field of `Filters` is also a flag of every command, a parameter of every route and a key of a
topology's routes. Its test goes in `Condition._masks`, or in `Selection._masks` if it needs
the store.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from streamgeo.document import to_millis
from streamgeo.errors import InputError, unknown
from streamgeo.query import values
from streamgeo.query.values import choice, number, whole

if TYPE_CHECKING:
    from streamgeo.query.shapes.polygons import Polygons

DEFAULT_RADIUS_KM = 50.0
_MAX_TOPIC = 10_000
_NEVER = 1 << 62


class Declaration(NamedTuple):
    """How a filter is read and offered."""

    read: Callable[[str, object], object]  # checks a value, given the filter's name
    metavar: str
    help: str
    flag: str | None = None  # if it is not the filter's name
    many: bool = False  # whether it may be given several times


def _filter(default: object, declaration: Declaration) -> Any:
    return field(default=default, metadata={"declaration": declaration})


def _optional(
    read: Callable[[str, object], object], metavar: str, help: str, flag: str | None = None
) -> Any:
    return _filter(None, Declaration(read, metavar, help, flag))


def _places(help: str, flag: str | None = None) -> Any:
    return _filter((), Declaration(values.places, "PLACE", help, flag, many=True))


@dataclass(frozen=True, init=False)
class Filters:
    """Conditions that all have to hold. Values may be text, as a URL or a flag gives them.

    Each field is a keyword, and docs/search.md describes them.

    >>> filters = Filters(places="Lyon", box="170,-20,190,-10", until="2024-05-01")
    >>> filters.places, filters.box, filters.until.isoformat()
    (('Lyon',), (170.0, -20.0, -170.0, -10.0), '2024-05-02T00:00:00+00:00')
    """

    places: tuple[str, ...] = _places(
        'Only documents that name this place or something in it: "Paris", "Paris, Texas" or an id.',
        "place",
    )
    about: tuple[str, ...] = _places("Only documents about this place or something in it.")
    match: str = _filter(
        "all",
        Declaration(
            partial(choice, choices=("all", "any")),
            "all|any",
            'Whether "all" of the places are needed, or "any".',
        ),
    )
    within: "Polygons | None" = _optional(
        values.polygons, "FILE.geojson", "Only documents about a point in these GeoJSON polygons."
    )
    near: str | tuple[float, float] | None = _optional(
        values.near, "PLACE|LAT,LON", "Only near this place, or near lat,lon."
    )
    radius_km: float | None = _optional(
        partial(number, low=0),
        "KM",
        "How near. Default: 50, or a larger place's own extent.",
        "radius",
    )
    box: tuple[float, float, float, float] | None = _optional(
        values.box, "W,S,E,N", "Only inside west,south,east,north."
    )
    words: str | None = _optional(
        values.text,
        "TEXT",
        'Only documents with these words, as in: flood OR storm -football "no deal".',
    )
    lang: str | None = _optional(
        values.language, "CODE", "Only documents in this language, such as fr."
    )
    section: str | None = _optional(
        lambda name, value: values.text(name, value).lower(),
        "NAME",
        "Only documents to which this section clearly applies.",
    )
    topic: int | None = _optional(
        partial(whole, low=0, high=_MAX_TOPIC),
        "N",
        "Only documents whose strongest contextual topic is this.",
    )
    story: str | None = _optional(values.story, "ID", "Only documents of this story.")
    source: str | None = _optional(values.text, "NAME", "Only documents from this source.")
    since: datetime | None = _optional(
        values.moment, "TIME", "From this date or time, or an age such as 24h or 7d."
    )
    until: datetime | None = _optional(
        values.moment, "TIME", "Before this time, or to the end of this date."
    )
    confidence: float | None = _optional(
        partial(number, low=0, high=1), "0..1", "Ignore mentions with a lower confidence."
    )

    def __init__(self, **given: object) -> None:
        for name, value in given.items():
            if name not in FILTERS:
                raise InputError(unknown("filter", name, FILTERS))
            if value is not None and not (isinstance(value, str) and not value.strip()):
                object.__setattr__(self, name, FILTERS[name].read(name, value))
        if self.radius_km is not None and self.near is None:
            raise InputError("A radius needs a centre: give `near` as a place or as lat,lon.")
        if self.since and self.until and self.since >= self.until:
            raise InputError(f"since ({self.since}) must come before until ({self.until}).")

    @classmethod
    def of(cls, given: Mapping[str, object]) -> Self:
        """The filters in a dict, such as one from `to_dict`.

        >>> Filters.of({"lang": "fr"}).lang
        'fr'
        """
        return cls(**given)

    def to_dict(self) -> dict[str, object]:
        """The filters that are set, ready for JSON. Polygons are there in full, not as a file.

        >>> Filters(about="Kenya", words="flood").to_dict()
        {'about': ('Kenya',), 'words': 'flood'}
        """
        given = {f.name: v for f in fields(self) if (v := getattr(self, f.name)) != f.default}
        return given | ({"within": self.within.__geo_interface__} if self.within else {})

    @property
    def period(self) -> tuple[int, int]:
        """`since` and `until` in milliseconds. An open end is beyond any date."""
        return (
            to_millis(self.since) if self.since else -_NEVER,
            to_millis(self.until) if self.until else _NEVER,
        )

    def but(self, **changes: Any) -> Self:
        """These filters with some replaced. None removes one.

        >>> Filters(about="Kenya", words="flood").but(words=None) == Filters(about="Kenya")
        True
        """
        return replace(self, **changes) if changes else self

    def __bool__(self) -> bool:
        return any(getattr(self, f.name) != f.default for f in fields(self) if f.name != "match")


FILTERS: dict[str, Declaration] = {f.name: f.metadata["declaration"] for f in fields(Filters)}


def merged(filters: Filters | None, where: Mapping[str, object]) -> Filters:
    """A query's `filters`, with those that it was given as keywords."""
    return Filters(**where) if filters is None else filters.but(**where)
