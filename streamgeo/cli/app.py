"""The `streamgeo` command."""

import gc
import io
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from streamgeo.cli import (
    backup,
    corrections,
    documents,
    gazetteer,
    operations,
    places,
    query,
    serve,
    start,
    stories,
    stream,
    topics,
    watches,
)
from streamgeo.cli.output import LogFormatter, note
from streamgeo.errors import StreamgeoError

app = typer.Typer(
    help="Geoparse news and tweets as they stream, and search them by place and topic.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (
    start,
    documents,
    corrections,
    backup,
    stories,
    query,
    watches,
    topics,
    places,
    gazetteer,
    stream,
    operations,
    serve,
):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"streamgeo {version('streamgeo')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(100_000)  # imports and batches make many objects, and few cycles
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or its idle threads spin for 50 ms
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal's encoding may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    (handler := logging.StreamHandler()).setFormatter(LogFormatter())
    logging.basicConfig(handlers=[handler])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # end as cleanly as on Ctrl-C
    try:
        app(prog_name="streamgeo")
    except StreamgeoError as error:
        note(f"Error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # spares the exit a last pass over every object
