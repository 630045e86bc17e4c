"""Which documents a query is about: one set of filters for every interface."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime, time, timedelta
from math import inf, isfinite
from typing import Any, Self

from streamgeo.errors import InputError, LimitError, unknown
from streamgeo.settings.field import setting

MAX_PLACES = 32
MAX_LENGTH = 1000  # characters of a name, a source or the words
DEFAULT_RADIUS_KM = 50.0

_AGE = re.compile(r"(\d+(?:\.\d+)?) ?([smhdw])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_NUMBERS = re.compile(r"[-+\d.,\s]*[,\s][-+\d.,\s]*")


@dataclass(frozen=True, init=False)
class Filters:
    """Conditions that all have to hold. Values may be text, as a URL or a flag gives them.

    >>> filters = Filters(places="Lyon", box="170,-20,190,-10", until="2024-05-01")
    >>> filters.places, filters.box, filters.until.isoformat()
    (('Lyon',), (170.0, -20.0, -170.0, -10.0), '2024-05-02T00:00:00+00:00')
    """

    places: tuple[str, ...] = setting(
        (), 'Places, as "Paris", "Paris, Texas" or an id. A region includes what lies in it.'
    )
    match: str = setting("all", 'Whether "all" of the places are needed, or "any".')
    near: str | tuple[float, float] | None = setting(None, "Only near this place, or near lat,lon.")
    radius_km: float | None = setting(
        None, "How near. Default: 50, or a larger place's own extent."
    )
    box: tuple[float, float, float, float] | None = setting(
        None, "Only inside west,south,east,north."
    )
    words: str | None = setting(None, "Only documents with all of these words.")
    section: str | None = setting(None, "Only documents whose strongest section is this.")
    topic: int | None = setting(None, "Only documents whose strongest contextual topic is this.")
    source: str | None = setting(None, "Only documents from this source.")
    since: datetime | None = setting(None, "From this date or time, or an age such as 24h or 7d.")
    until: datetime | None = setting(None, "Before this time, or to the end of this date.")
    confidence: float | None = setting(None, "Ignore mentions with a lower confidence.")

    def __init__(self, **given: Any) -> None:
        for name, value in given.items():
            if name not in _READERS:
                raise InputError(unknown("filter", name, _READERS))
            if value is not None and not (isinstance(value, str) and not value.strip()):
                object.__setattr__(self, name, _READERS[name](name, value))
        if self.radius_km is not None and self.near is None:
            raise InputError("A radius needs a centre: give `near` as a place or as lat,lon.")
        if self.since and self.until and self.since >= self.until:
            raise InputError(f"since ({self.since}) must come before until ({self.until}).")

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        return cls(**values)

    def but(self, **changes: Any) -> Self:
        """These filters with some replaced."""
        return replace(self, **changes) if changes else self

    def __bool__(self) -> bool:
        return any(getattr(self, f.name) != f.default for f in fields(self) if f.name != "match")


def merged(filters: Filters | None, where: dict[str, Any]) -> Filters:
    """A query's `filters`, with those that it was given as keywords."""
    return Filters(**where) if filters is None else filters.but(**where)


def once(name: str, values: Sequence[str]) -> str:
    """The only value of a flag or parameter. A second must not quietly replace the first."""
    if len(values) > 1:
        raise InputError(f"{name} is given {len(values)} times, but takes one value.")
    return values[0]


def number(name: str, value: Any, low: float = -inf, high: float = inf) -> float:
    """`value` as a finite number from `low` to `high`."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} is {value!r}, but must be a number.") from None
    if not isfinite(result):
        raise InputError(f"{name} is {value!r}, but must be a finite number.")
    if result < low:
        raise InputError(f"{name} is {value}, but must be at least {low:,}.")
    if result > high:
        raise LimitError(f"{name} is {value}, but must be at most {high:,}.")
    return result


def whole(name: str, value: Any, low: int, high: int) -> int:
    """`value` as a whole number from `low` to `high`."""
    result = number(name, value, low, high)
    if not result.is_integer():
        raise InputError(f"{name} is {value!r}, but must be a whole number.")
    return int(result)


def choice(name: str, value: Any, choices: Iterable[str]) -> str:
    """`value` as one of `choices`, in any case."""
    if (result := str(value).strip().lower()) not in choices:
        raise InputError(unknown(name, value, choices))
    return result


def _text(name: str, value: Any) -> str:
    text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if len(text) > MAX_LENGTH:
        raise LimitError(f"{name} has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    return text.encode(errors="replace").decode().strip()


def _places(name: str, value: Any) -> tuple[str, ...]:
    given = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if len(given) > MAX_PLACES:
        raise LimitError(f"A query has {len(given)} places; the limit is {MAX_PLACES}.")
    return tuple(dict.fromkeys(filter(None, (_text("A place", place) for place in given))))


def _split(name: str, value: Any, form: str) -> list[Any]:
    parts = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(parts, list | tuple) or len(parts) != form.count(",") + 1:
        raise InputError(f"{name} is {value!r}, but must be {form}, in degrees.")
    return list(parts)


def _near(name: str, value: Any) -> str | tuple[float, float]:
    if isinstance(value, int) or (isinstance(value, str) and not _NUMBERS.fullmatch(value.strip())):
        return _text(name, value)
    lat, lon = _split(name, value, "lat,lon")
    return number("The latitude", lat, -90, 90), number("The longitude", lon, -180, 180)


def _box(name: str, value: Any) -> tuple[float, float, float, float]:
    parts = _split(name, value, "west,south,east,north")
    west, east = (number("A longitude of the box", part) for part in parts[::2])
    south, north = (number("A latitude of the box", part, -90, 90) for part in parts[1::2])
    if south > north:
        raise InputError(f"The box {value!r} is upside down: give west,south,east,north.")
    if east - west >= 360:
        return -180.0, south, 180.0, north
    west, east = (lon if abs(lon) <= 180 else (lon + 180) % 360 - 180 for lon in (west, east))
    return west, south, east, north


def _moment(name: str, value: Any) -> datetime:
    try:
        if isinstance(value, str):
            if age := _AGE.fullmatch(value.strip()):
                return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: float(age[1])})
            kind = date if len(value.strip()) <= len("2024-05-01") else datetime
            value = kind.fromisoformat(value.strip())
        if isinstance(value, datetime):
            return value if value.tzinfo else value.replace(tzinfo=UTC)
        whole_day = name == "until" and value != date.max
        return datetime.combine(value, time(), UTC) + timedelta(days=whole_day)
    except (TypeError, ValueError, OverflowError):
        examples = "2024-05-01, 2024-05-01T14:30Z or an age such as 90m, 24h or 7d"
        raise InputError(f"{name} is {value!r}, but must be like {examples}.") from None


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "places": _places,
    "match": lambda name, value: choice(name, value, ("all", "any")),
    "near": _near,
    "radius_km": lambda name, value: number(name, value, 0),
    "box": _box,
    "words": _text,
    "section": lambda name, value: _text(name, value).lower(),
    "topic": lambda name, value: whole(name, value, 0, 10_000),
    "source": _text,
    "since": _moment,
    "until": _moment,
    "confidence": lambda name, value: number(name, value, 0, 1),
}
