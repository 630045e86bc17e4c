"""The command that shows how a text is geoparsed."""

import sys
from typing import Annotated, Any

import typer

from streamgeo.cli import output
from streamgeo.cli.options import PLACES, Json, with_settings
from streamgeo.settings import Settings

app = typer.Typer()


@app.command()
@with_settings(*PLACES)
def explain(
    text: Annotated[str, typer.Argument(help="The text, or - to read standard input.")],
    settings: Settings,
    title: Annotated[str | None, typer.Option(help="The text's title.")] = None,
    json: Json = False,
) -> None:
    """Show a text's possible places, their candidates and the evidence."""
    from streamgeo.places.geoparser import Geoparser

    data = sys.stdin.buffer.read() if text == "-" else text.encode(errors="replace")
    spans = Geoparser(settings).explain(data.decode("utf-8-sig", "replace"), title=title)
    if json:
        output.print_json({"spans": spans})
    elif not spans:
        output.note("Nothing in the text reads as a place.")
    else:
        for span in spans:
            _print_span(span)


def _print_span(span: dict[str, Any]) -> None:
    where = f"{span['field']} {span['start']}-{span['end']}"
    if span["confidence"] is None:
        likelihood = f"a place with probability {span['is_place']:.2f}"
    else:
        likelihood = f"confidence {span['confidence']:.2f}"
    print(f"{output.plain(span['text'])} ({where}): {span['verdict']}, {likelihood}")
    if span["evidence"]:
        print("; ".join(span["evidence"]))
    if span["candidates"]:
        rows = [
            (
                "*" if c["place_id"] == span["place_id"] else "",
                f"{c['probability']:.2f}",
                c["label"],
                c["kind"],
                f"{c['population']:,}" if c["population"] else "",
                c["place_id"],
                "; ".join(c["evidence"]),
            )
            for c in span["candidates"]
        ]
        output.print_table(("", "p", "candidate", "kind", "population", "id", "evidence"), rows)
    print()
