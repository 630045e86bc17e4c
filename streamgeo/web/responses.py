"""Answers: results in the project's one JSON encoding, and every failure in one shape."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse
from starlette.routing import Match

from streamgeo.document import dumps
from streamgeo.errors import (
    InputError,
    NotFoundError,
    NotReadyError,
    StreamgeoError,
    UnavailableError,
)
from streamgeo.web.pages import PAGES, STATIC

GEOJSON = "application/geo+json"

_STATUS = {InputError: 422, NotFoundError: 404, NotReadyError: 409, UnavailableError: 503}
_MEANINGS = {
    401: "The token is missing or wrong.",
    403: "A write from another site's page, or a host name that is not this machine's.",
    404: "No such document, place or topic.",
    409: "The model that this needs has not been learned yet.",
    413: "The body is past its limit.",
    414: "The URL is past its limit.",
    422: "A parameter or document cannot be used as given.",
    503: "Redis or Kafka cannot be reached, or the server has too many event streams.",
}


@dataclass
class Failure:
    """`error` is one line that gives the cause and the fix."""

    status: int
    error: str


FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": meaning} for status, meaning in _MEANINGS.items()
}


class Json(Response):
    """Encodes a result as it is. FastAPI's own way would validate and copy it first."""

    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return dumps(content)


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    # A message may quote input that is not valid Unicode.
    return Json(Failure(status, message.encode(errors="replace").decode()), status, headers)


async def _ours(request: Request, error: StreamgeoError) -> Response:
    status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 500)
    return failure(status, str(error))


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    problems = [
        f"Give the parameter {problem['loc'][1]!r}; /docs describes it."
        if problem["type"] == "missing"
        else f"{problem['loc'][1]}: {problem['msg']}."
        for problem in error.errors()
    ]
    return failure(422, " ".join(problems))


async def _http(request: Request, error: HTTPException) -> Response:
    for_a_reader = "text/html" in request.headers.get("accept", "")
    if error.status_code == 404 and for_a_reader and not request.scope["path"].startswith("/api/"):
        return FileResponse(STATIC / PAGES["/"], 404)  # which says so
    message = error.detail
    if message == HTTPStatus(error.status_code).phrase:
        message += f": {request.method} {request.scope['path']}. /docs lists the routes."
    headers = {"Allow": _allowed(request)} if error.status_code == 405 else error.headers
    return failure(error.status_code, message, headers)


def _allowed(request: Request) -> str:
    """Every method of the path. Starlette names only those of its first route."""
    return ", ".join(
        method
        for method in ("GET", "HEAD", "POST", "DELETE")
        if any(
            route.matches({**request.scope, "method": method})[0] is Match.FULL
            for route in request.app.routes
        )
    )


async def _unexpected(request: Request, error: Exception) -> Response:
    return failure(500, "The server failed. Its standard error has the details.")


HANDLERS: dict[int | type[Exception], Callable[..., Any]] = {
    StreamgeoError: _ours,
    RequestValidationError: _invalid,
    HTTPException: _http,
    Exception: _unexpected,
}
