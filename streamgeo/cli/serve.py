"""The command that serves HTTP."""

import typer

from streamgeo.cli.options import PLACES, STORE, with_settings
from streamgeo.settings import Settings

app = typer.Typer()


@app.command()
@with_settings("host", "port", "tiles", *STORE, "kafka", *PLACES)
def serve(settings: Settings) -> None:
    """Serve the web app, and the HTTP API under /api."""
    from streamgeo.web import server

    server.serve(settings)
