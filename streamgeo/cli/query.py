"""Commands that query the index."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Annotated, Any

import typer

from streamgeo.cli.options import PLACES, STORE, Json, open_index, with_flags, with_settings
from streamgeo.cli.output import note, print_json, print_table
from streamgeo.query.filters import Filters, choice
from streamgeo.query.formats import flat, to_csv, to_geojson
from streamgeo.query.results import MAX_K, MODES, Count, Hit, RelatedHit, Results, Taken, Trend
from streamgeo.settings import Settings

app = typer.Typer()

Table = Mapping[str, Callable[[Any], object]]  # each column's name, and its cell of an item

_FORMATS = ("table", "json", "csv", "geojson")
_HELP = {field.name: field.metadata["help"] for field in fields(Filters)}
_TITLE = 80  # characters in a table

Places = Annotated[list[str] | None, typer.Argument(metavar="PLACE", help=_HELP["places"])]
K = Annotated[int, typer.Option("-k", help="How many to show.")]
Mode = Annotated[str, typer.Option(metavar="MODE", help=f"One of: {', '.join(MODES)}.")]
Weights = Annotated[
    str | None, typer.Option(metavar="PART=N,...", help="Such as place=0.5,section=0.5.")
]


def _flag(name: str, metavar: str, flag: str | None = None) -> Any:
    return Annotated[
        str | None, typer.Option(flag or f"--{name}", metavar=metavar, help=_HELP[name])
    ]


def _filters(place: list[str] | None, any_place: bool | None, **others: Any) -> Filters:
    return Filters(places=place, match="any" if any_place else "all", **others)


with_filters = with_flags(
    "filters",
    {
        "place": Annotated[
            list[str] | None, typer.Option("--place", metavar="PLACE", help=_HELP["places"])
        ],
        "any_place": Annotated[bool | None, typer.Option("--any", help="Any one place will do.")],
        "near": _flag("near", "PLACE|LAT,LON"),
        "radius_km": _flag("radius_km", "KM", "--radius"),
        "box": _flag("box", "W,S,E,N"),
        "words": _flag("words", "TEXT"),
        "section": _flag("section", "NAME"),
        "topic": _flag("topic", "N"),
        "source": _flag("source", "NAME"),
        "since": _flag("since", "TIME"),
        "until": _flag("until", "TIME"),
        "confidence": _flag("confidence", "0..1"),
    },
    _filters,
)
_with_format = with_flags(
    "format",
    {
        "json": Json,
        "format": Annotated[str | None, typer.Option(help=f"One of: {', '.join(_FORMATS)}.")],
    },
    lambda json, format: "json" if json else choice("format", format or "table", _FORMATS),
)
_with_store = with_settings(*STORE, "gazetteer", "places_file")


@app.command()
@_with_store
@with_filters
@_with_format
def search(
    settings: Settings,
    filters: Filters,
    format: str,
    places: Places = None,
    k: K = 10,
    order: Annotated[str | None, typer.Option(help="score, time (newest first) or oldest.")] = None,
    cursor: Annotated[str | None, typer.Option(help="Go on from an earlier page.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show every match.")] = False,
) -> None:
    """Find documents by place and by other filters."""
    with open_index(settings) as index:

        def page(cursor: str | None) -> Results:
            size = MAX_K if everything else k
            return index.search(_names(places), k=size, order=order, cursor=cursor, filters=filters)

        found = page(cursor)
        while everything and found.cursor:
            more = page(found.cursor)
            found.hits, found.cursor = found.hits + more.hits, more.cursor
        empty = not len(index)
    _say_places(found.places, format)
    table: Table = {
        "id": lambda hit: hit.id,
        **({"score": _score} if places or filters.places else {}),
        "date": lambda hit: hit.time.date(),
        "place": lambda hit: hit.place,
        "title": _title,
    }
    _print(found, found.hits, Hit, table, format)
    if format != "json":
        following = f" Use --all, or --cursor {found.cursor}" if found.cursor else ""
        hint = " The store is empty: add some with `streamgeo ingest FILE`." if empty else following
        note(f"{len(found.hits):,} of {found.total:,} documents.{hint}")


@app.command()
@with_settings(*STORE, *PLACES)
@with_filters
@_with_format
def related(
    settings: Settings,
    filters: Filters,
    format: str,
    id: Annotated[str | None, typer.Argument(metavar="ID", help="A stored document.")] = None,
    text: Annotated[
        str | None, typer.Option(help="A new text instead; - is standard input.")
    ] = None,
    by: Mode = "story",
    k: K = 10,
    weights: Weights = None,
    collapse: Annotated[bool, typer.Option(help="Fold near-duplicates into one hit.")] = True,
) -> None:
    """Find the documents most related to one, and say why."""
    text = sys.stdin.read() if text == "-" else text
    with open_index(settings) as index:
        found = index.related(
            id, text=text, by=by, k=k, weights=weights, collapse=collapse, filters=filters
        )
    _say_places(found.places, format)
    table: Table = {
        "id": lambda hit: hit.id,
        "score": _score,
        "title": _title,
        "copies": lambda hit: hit.duplicates or "",
        "why": lambda hit: flat(hit.parts),
        "shared places": lambda hit: flat(hit.shared_places[:4]),
    }
    _print(found, found.hits, RelatedHit, table, format)
    if not found.hits and format != "json":
        note(f"No document is related by {found.by}.")


@app.command()
@_with_store
@with_filters
def graph(
    settings: Settings,
    filters: Filters,
    id: Annotated[str, typer.Argument(metavar="ID", help="A stored document.")],
    by: Mode = "story",
    k: Annotated[int, typer.Option("-k", help="How many neighbours of each document.")] = 8,
    depth: Annotated[int, typer.Option(help="How many steps to go.")] = 1,
    weights: Weights = None,
    json: Json = False,
) -> None:
    """Show the relevance graph around a document."""
    with open_index(settings) as index:
        found = index.graph(id, by=by, k=k, depth=depth, weights=weights, filters=filters)
    if json:
        print_json(found)
    else:
        rows = ((e.source, e.target, _score(e), flat(e.shared_places)) for e in found.edges)
        print_table(("from", "to", "score", "shared places"), rows)


@app.command()
@_with_store
@with_filters
@_with_format
def counts(
    settings: Settings,
    filters: Filters,
    format: str,
    places: Places = None,
    by: Annotated[str, typer.Option(help="place, cell, section or day.")] = "place",
    k: Annotated[int | None, typer.Option("-k", help="How many to show.")] = None,
    cell_degrees: Annotated[float, typer.Option(help="The side of a cell.")] = 1.0,
) -> None:
    """Count the matching documents by place, cell, section or day."""
    filters = filters.but(places=(*_names(places), *filters.places))
    with open_index(settings) as index:
        found = index.counts(by, k=k, cell_degrees=cell_degrees, filters=filters)
    _say_places(found.places, format)
    table: dict[str, Any] = {found.by: lambda count: count.key}
    if found.by in ("place", "cell"):
        table["name"] = lambda count: count.name
    _print(found, found.counts, Count, table | {"documents": lambda count: count.count}, format)


@app.command()
@_with_store
@with_filters
@_with_format
def trending(
    settings: Settings,
    filters: Filters,
    format: str,
    hours: Annotated[
        float | None, typer.Option(help="The period. Default: 24, or less in a young store.")
    ] = None,
    k: K = 10,
) -> None:
    """List the places that are named far more often now than usual."""
    with open_index(settings) as index:
        found = index.trending(hours=hours, k=k, filters=filters)
    table: Table = {
        "id": lambda trend: trend.place_id,
        "place": lambda trend: trend.name,
        "documents": lambda trend: trend.count,
        "expected": lambda trend: trend.expected,
        "score": lambda trend: trend.score,
    }
    _print(found, found.places, Trend, table, format)
    if format != "json":
        period = (
            f" from {found.since:%Y-%m-%d %H:%M} to {found.until:%Y-%m-%d %H:%M} UTC"
            if found.until
            else ""
        )
        note(f"{len(found.places)} places far above their usual rate{period}.")


def _names(arguments: list[str] | None) -> list[str]:
    """The places typed, with those joined that the shell split after a comma.

    >>> _names(["Paris,", "Texas", "Dallas"])
    ['Paris, Texas', 'Dallas']
    """
    return "\0".join(arguments).replace(",\0", ", ").split("\0") if arguments else []


def _print(result: object, items: Sequence[Any], kind: type, table: Table, format: str) -> None:
    if format == "json":
        print_json(result)
    elif format == "geojson":
        print_json(to_geojson(items))
    elif format == "csv":
        sys.stdout.buffer.write(to_csv(items, kind).encode())
    elif items:
        print_table(list(table), ([cell(item) for cell in table.values()] for item in items))


def _say_places(places: Sequence[Taken], format: str) -> None:
    for place in places:
        if place.note or format != "json":
            note(f"{place.query}: {place.label} (id {place.place_id}). {place.note or ''}".strip())


def _score(hit: Any) -> str:
    return f"{hit.score:.3f}"


def _title(hit: Hit) -> str:
    title = hit.title or hit.snippet
    return title if len(title) <= _TITLE else f"{title[: _TITLE - 1]}…"
