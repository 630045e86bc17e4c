"""What a user can tell the readers."""

from dataclasses import dataclass
from typing import NamedTuple

from streamgeo.errors import SettingsError, unknown

FORMATS = ("json", "jsonl", "csv", "tsv", "parquet", "text", "lines", "html", "feed", "opml")
DATE_ORDERS = ("dmy", "mdy")


def is_encoding(name: str) -> bool:
    try:
        b"text".decode(name, "replace")
    except (LookupError, ValueError):
        return False
    return True


class Fields(NamedTuple):
    """Which input fields hold what, where their names are not the usual ones.

    A name may be a path into nested objects, such as "content.rendered". With the name "", no field
    has that role.
    """

    id: str | None = None
    title: str | None = None
    text: str | None = None
    source: str | None = None
    url: str | None = None
    published: str | None = None
    updated: str | None = None
    lat: str | None = None
    lon: str | None = None
    timezone: str | None = None  # of times that give none themselves
    date_order: str | None = None  # how to read 01/02/2024
    default_source: str | None = None  # for documents that name none


USUAL_FIELDS = Fields()


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read sources. The defaults suit most files and feeds."""

    format: str | None = None  # by default from the file's name, else from its start
    encoding: str | None = None  # by default UTF-8, or what a page or feed declares
    fields: Fields = USUAL_FIELDS
    follow: bool = False  # keep polling feeds
    interval: float = 300.0  # seconds between polls of one feed
    full_text: bool = False  # fetch the article that each feed item links to
    allow_private: bool = False  # let links and redirects lead to private addresses
    rate: float | None = None  # documents a second, at most
    replay_speed: float | None = None  # times faster than the documents were published

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise SettingsError(unknown("format", self.format, FORMATS))
        if self.fields.date_order not in (None, *DATE_ORDERS):
            raise SettingsError(unknown("date order", self.fields.date_order, DATE_ORDERS))
        for name in ("interval", "rate", "replay_speed"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise SettingsError(f"--{name.replace('_', '-')} is {value}, but must be above 0.")
        if self.encoding and not is_encoding(self.encoding):
            raise SettingsError(f"Unknown encoding {self.encoding!r}. Try utf-8, cp1252 or utf-16.")


DEFAULT_OPTIONS = ReadOptions()
