"""How the server, the store and the stream are doing, and what the web app needs to start."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request, Response

from streamgeo.errors import UnavailableError
from streamgeo.index import Stats
from streamgeo.stream.status import StreamStatus, stream_status
from streamgeo.web.guard import session_cookie
from streamgeo.web.parameters import TheIndex
from streamgeo.web.responses import Json

router = APIRouter(tags=["status"])

_SESSION_SECONDS = 30 * 24 * 3600


@dataclass
class Health:
    status: Literal["ok"] = "ok"


@dataclass
class Changes:
    """`position` moves with every add, edit and delete; `commits` counts the documents written."""

    position: int
    commits: int
    documents: int


@dataclass
class MapSettings:
    tiles: str | None
    tiles_credit: str | None


@router.get("/health", response_model=Health)
def health(index: TheIndex) -> Response:
    """Whether the server can reach its store. It needs no token, and so tells nothing more."""
    try:
        len(index)
    except UnavailableError:
        raise UnavailableError("The store cannot be reached. /api/stats says why.") from None
    return Json(Health())


@router.get("/stats", response_model=Stats)
def stats(index: TheIndex) -> Response:
    """The store's size, and the models' versions and ages."""
    return Json(index.stats())


@router.get("/stream", response_model=StreamStatus | None)
def stream(index: TheIndex) -> Response:
    """Lag, workers and dead letters, or null without Kafka."""
    return Json(stream_status(index.settings) if index.settings.kafka else None)


@router.get("/changes", response_model=Changes)
def changes(index: TheIndex) -> Response:
    """Whether anything has changed: cheap enough to ask several times a second."""
    return Json(Changes(*index.store.log.end(), len(index)))


@router.get("/map", include_in_schema=False)
def map_settings(index: TheIndex) -> Response:
    return Json(MapSettings(index.settings.tiles, index.settings.tiles_credit))


@router.post("/session", include_in_schema=False)
def sign_in(index: TheIndex, request: Request) -> Response:
    """Give a cookie to a browser that has shown the token, so that no URL need carry it."""
    response = Response(status_code=204)
    if token := index.settings.token:
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(*session_cookie(token), _SESSION_SECONDS, secure=secure, httponly=True)
    return response
