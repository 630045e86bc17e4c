"""Commands that query the index."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamgeo.cli.asking import counted, headline, place_names, say_places
from streamgeo.cli.options import PLACES, STORE, Json, open_index, with_flags, with_settings
from streamgeo.cli.output import note, plain, print_json, print_table
from streamgeo.document import from_millis
from streamgeo.errors import NotFoundError
from streamgeo.query.filters import Filters, choice, once
from streamgeo.query.formats import flat, to_csv, to_geojson
from streamgeo.query.results import MAX_K, MODES, Count, Hit, RelatedHit, Results, Trend
from streamgeo.settings import Settings

if TYPE_CHECKING:
    from streamgeo.index import Index

app = typer.Typer()

Table = Mapping[str, Callable[[Any], object]]  # each column's name, and its cell of an item

_FORMATS = ("table", "json", "csv", "geojson")
_HELP = {field.name: field.metadata["help"] for field in fields(Filters)}

Places = Annotated[list[str] | None, typer.Argument(metavar="PLACE", help=_HELP["places"])]
K = Annotated[int, typer.Option("-k", help="How many to show.")]
Mode = Annotated[str, typer.Option(metavar="MODE", help=f"One of: {', '.join(MODES)}.")]
Weights = Annotated[
    str | None, typer.Option(metavar="PART=N,...", help="Such as place=0.5,section=0.5.")
]


def _flag(name: str, metavar: str, flag: str | None = None) -> Any:
    # A list, so that a second value is refused instead of quietly replacing the first.
    return Annotated[
        list[str] | None, typer.Option(flag or f"--{name}", metavar=metavar, help=_HELP[name])
    ]


def _filters(place: list[str] | None, any_place: bool | None, **flags: list[str] | None) -> Filters:
    given = {name: once(name, values) for name, values in flags.items() if values}
    return Filters(places=place, match="any" if any_place else "all", **given)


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
    filters = _with_places(filters, places, settings)
    with open_index(settings) as index:

        def page(cursor: str | None) -> Results:
            size = MAX_K if everything else k
            return index.search(k=size, order=order, cursor=cursor, filters=filters)

        try:
            found = page(cursor)
        except NotFoundError as error:
            if not places:
                raise
            raise NotFoundError(f"{error} To search the text instead, use --words.") from None
        while everything and found.cursor:
            more = page(found.cursor)
            found.hits, found.cursor = found.hits + more.hits, more.cursor
        following = f" Use --all, or --cursor {found.cursor}" if found.cursor else ""
        shown = f"{len(found.hits):,} of {counted(found.total, 'document')}.{following}"
        summary = shown if found.total else _no_match(index)
    say_places(found.places, only_surprises=format == "json")
    table: Table = {
        "id": lambda hit: hit.id,
        **({"score": _score} if filters.places else {}),
        "date": _date,
        "place": lambda hit: hit.place,
        "title": headline,
    }
    _print(found, found.hits, Hit, table, format)
    if format != "json":
        note(summary)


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
    say_places(found.places, only_surprises=format == "json")
    copies = any(hit.duplicates for hit in found.hits)
    table: Table = {
        "id": lambda hit: hit.id,
        "score": _score,
        "date": _date,
        "title": headline,
        **({"copies": lambda hit: hit.duplicates or ""} if copies else {}),
        "why": lambda hit: flat(hit.parts),
        "shared places": _shared,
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
        return
    nodes = {node.id: node for node in found.nodes}
    for source, edges in groupby(found.edges, lambda edge: edge.source):
        print(plain(f"{source}: {headline(nodes[source])}"))
        rows = [(e.target, _score(e), headline(nodes[e.target]), _shared(e)) for e in edges]
        print_table(("id", "score", "title", "shared places"), rows)
        print()
    if not found.edges:
        note(f"No document is related by {found.by}.")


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
    filters = _with_places(filters, places, settings)
    with open_index(settings) as index:
        found = index.counts(by, k=k, cell_degrees=cell_degrees, filters=filters)
        say_places(found.places, only_surprises=format == "json")
        if not found.total and format != "json":
            note(_no_match(index))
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
    places: Places = None,
    hours: Annotated[
        float | None, typer.Option(help="The period. Default: 24, or less in a young store.")
    ] = None,
    k: K = 10,
) -> None:
    """List the places that are named far more often now than usual."""
    filters = _with_places(filters, places, settings)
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
        note(f"{counted(len(found.places), 'place')} far above the usual rate{period}.")


def _with_places(filters: Filters, arguments: list[str] | None, settings: Settings) -> Filters:
    return filters.but(places=(*place_names(arguments, settings), *filters.places))


def _no_match(index: "Index") -> str:
    """With the store's dates, since an age such as 7d finds nothing in an archive."""
    if not (ends := index.store.documents.time_range()):
        return "The store is empty: add documents with `streamgeo ingest FILE`."
    first, last = (from_millis(end).date() for end in ends)
    return f"No document matches. The store has {len(index):,}, from {first} to {last}."


def _print(result: object, items: Sequence[Any], kind: type, table: Table, format: str) -> None:
    if format == "json":
        print_json(result)
    elif format == "geojson":
        print_json(to_geojson(items))
    elif format == "csv":
        sys.stdout.buffer.write(to_csv(items, kind).encode())
    elif items:
        print_table(list(table), ([cell(item) for cell in table.values()] for item in items))


def _score(hit: Any) -> str:
    return f"{hit.score:.3f}"


def _date(hit: Hit) -> object:
    return hit.time.date()


def _shared(hit: Any) -> object:
    return flat(hit.shared_places[:4])
