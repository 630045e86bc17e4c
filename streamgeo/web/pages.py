"""The web app's files: one page for every view, its modules, its libraries and the base map."""

import re
from pathlib import Path
from typing import Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from streamgeo.errors import SettingsError
from streamgeo.settings import Settings
from streamgeo.text.assets import DATA

STATIC = Path(__file__).parent / "static"
_VIEWS = ("/", "/story", "/document", "/graph", "/topics", "/compare", "/try", "/status")
PAGES = dict.fromkeys(_VIEWS, "index.html") | {"/docs": "docs.html"}

_LIBRARIES = {"leaflet": ("xstatic.pkg.leaflet", "data"), "swagger": ("fastapi_offline", "static")}
_TILES = re.compile(r"(https?://(?:\{s\}\.)?[\w.:-]+)/(?=.*\{z\})(?=.*\{x\})(?=.*\{-?y\})")


def add_to(app: FastAPI) -> None:
    for path in PAGES:
        app.add_route(path, _page, include_in_schema=False)
    app.add_api_route("/borders/{layer}", _borders, include_in_schema=False)
    app.add_route("/static/icon.svg", _icon, include_in_schema=False)
    for name, package in _LIBRARIES.items():
        app.mount(f"/static/{name}", StaticFiles(packages=[package]))
    app.mount("/static", StaticFiles(directory=STATIC))


def headers(settings: Settings) -> dict[str, str]:
    """Headers under which a page runs only our scripts, and talks only to us and the tiles."""
    policy = (
        "default-src 'self'",
        f"img-src 'self' data: {_tile_server(settings.tiles)}".strip(),
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    )
    return {
        "Content-Security-Policy": "; ".join(policy),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "strict-origin",  # a tile server must not learn the search
        "Cache-Control": "private, no-cache",
    }


def _tile_server(tiles: str | None) -> str:
    if not tiles:
        return ""
    if not (match := _TILES.match(tiles)):
        raise SettingsError("tiles must be a URL like https://HOST/{z}/{x}/{y}.png.")
    return match[1].replace("{s}", "*")


async def _page(request: Request) -> Response:
    return FileResponse(STATIC / PAGES[request.scope["path"]])


async def _icon(_: Request) -> Response:
    """A browser asks for it again whenever the URL changes, as it does with every pan."""
    return FileResponse(STATIC / "icon.svg", headers={"Cache-Control": "max-age=86400"})


async def _borders(layer: Literal["world", "detail"], request: Request) -> Response:
    """The file as it is stored, or 304 if the browser has it."""
    files = StaticFiles(directory=DATA)
    response = await files.get_response(f"borders-{layer}.json.gz", request.scope)
    response.headers.update({"Content-Encoding": "gzip", "Content-Type": "application/json"})
    return response
