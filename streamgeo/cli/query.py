"""Commands that query the index."""

from typing import Annotated, Any

import typer

from streamgeo.cli.options import with_flags
from streamgeo.query.filters import Filters

app = typer.Typer()


def _text(flag: str, metavar: str, help: str) -> Any:
    return Annotated[str | None, typer.Option(flag, metavar=metavar, help=help)]


_FILTERS = {
    "place": Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE", help="Only documents about this place. May be repeated."),
    ],
    "any_place": Annotated[bool | None, typer.Option("--any", help="Any of the places will do.")],
    "near": _text("--near", "PLACE|LAT,LON", "Only documents near here."),
    "radius_km": _text("--radius", "KM", "How near. Default: 50."),
    "box": _text("--box", "W,S,E,N", "Only documents inside these longitudes and latitudes."),
    "words": _text("--words", "TEXT", "Only documents with all of these words."),
    "section": _text("--section", "NAME", "Only documents mainly of this section."),
    "topic": _text("--topic", "N", "Only documents mainly of this contextual topic."),
    "source": _text("--source", "NAME", "Only documents from this source."),
    "since": _text("--since", "TIME", "From this date or time, or an age such as 24h or 7d."),
    "until": _text("--until", "TIME", "Up to this time, or to the end of this date."),
    "confidence": _text("--confidence", "0..1", "Ignore mentions that are less sure."),
}


def _filters(place: list[str] | None, any_place: bool | None, **others: Any) -> Filters:
    return Filters(places=place, match="any" if any_place else "all", **others)


with_filters = with_flags("filters", _FILTERS, _filters)
