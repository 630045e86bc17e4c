"""Commands for getting started."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from streamgeo.cli.asking import headline
from streamgeo.cli.options import Json, open_index, with_settings
from streamgeo.cli.output import note, print_json, print_table
from streamgeo.query.results import Hit
from streamgeo.settings import FIELDS, Settings

app = typer.Typer()

_DEMO_PLACE = "France"


@app.command()
@with_settings("port")
def demo(
    settings: Settings,
    serve: Annotated[bool, typer.Option("--serve", help="Then open the web app on it.")] = False,
) -> None:
    """Index the built-in sample, and show its stories, a search and related documents."""
    from streamgeo.sources import read
    from streamgeo.text.assets import DATA

    with ExitStack() as stack:
        # The fictional sample gets a store of its own, and never mixes with real news.
        folder = Path(stack.enter_context(TemporaryDirectory()))
        settings = replace(settings, data_dir=folder, redis_url=None, kafka=None)
        index = stack.enter_context(open_index(settings))
        note("Indexing the built-in sample of fictional news (the first run also compiles)...")
        note(index.ingest(read([str(DATA / "sample.jsonl")])))

        print("\n$ streamgeo stories -k 8")
        stories = index.stories(k=8).stories
        rows = [(s.id, s.documents, s.sources, s.focus and s.focus.name, s.title) for s in stories]
        print_table(("story", "documents", "sources", "place", "title"), rows)

        _show(f"search {_DEMO_PLACE} -k 5", index.search([_DEMO_PLACE], k=5).hits)
        lead = stories[0].hits[0].id  # the top story has other reports to find
        _show(f"related {lead} -k 5", index.related(lead, k=5).hits)

        if serve:
            from streamgeo.web import server

            server.serve(settings, open_browser=True)
        else:
            note("")
            note(
                "Next: `streamgeo demo --serve` for the map, `streamgeo ingest FILE` for your news."
            )


def _show(command: str, hits: Sequence[Hit]) -> None:
    print(f"\n$ streamgeo {command}")
    rows = [(hit.id, f"{hit.score:.2f}", hit.place, headline(hit)) for hit in hits]
    print_table(("id", "score", "place", "title"), rows)


@app.command("settings")
@with_settings()
def list_settings(settings: Settings, json: Json = False) -> None:
    """List every setting with its current value."""
    values = {}
    for name, field in FIELDS.items():
        value = getattr(settings, name)
        shown = str(value) if isinstance(value, Path) else value
        values[name] = shown if field.repr or value is None else "(hidden)"
    if json:
        print_json(values)
    else:
        rows = [(name, value, FIELDS[name].metadata["help"]) for name, value in values.items()]
        print_table(("setting", "value", "meaning"), rows)
