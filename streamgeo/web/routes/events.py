"""Standing queries, as server-sent events.

Each client reads from the store at its own position and pace. Nothing is queued for it, so a
slow one costs no memory and holds up nobody.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from streamgeo.errors import UnavailableError
from streamgeo.query.filters import Filters
from streamgeo.query.results import Events
from streamgeo.web.limits import MAX_STREAMS
from streamgeo.web.parameters import TheIndex, Where, optional

router = APIRouter(tags=["events"])

_MEDIA_TYPE = "text/event-stream"
_POLL_SECONDS = 0.1
_KEEP_ALIVE_SECONDS = 15


class Standing(Where):
    after: str = optional("An event's id, or 0 for every stored document.", exclude=True)


@dataclass
class Streams:
    """The server's event streams: how many are open, and whether they should end."""

    open: int = 0
    closed: bool = False

    async def follow(self, poll: Callable[..., Events], found: Events) -> AsyncIterator[bytes]:
        self.open += 1
        try:
            sent = -float("inf")
            while not self.closed:
                if found.events or monotonic() - sent > _KEEP_ALIVE_SECONDS:
                    yield _encode(found)
                    sent = monotonic()
                if not found.events:
                    await asyncio.sleep(_POLL_SECONDS)
                found = await run_in_threadpool(poll, after=found.last)
        except UnavailableError:
            return  # the client comes back with Last-Event-ID, and is told then
        finally:
            self.open -= 1


@router.get("/events", response_class=Response, responses={200: {"content": {_MEDIA_TYPE: {}}}})
def events(
    query: Annotated[Standing, Query()],
    index: TheIndex,
    request: Request,
    last_event_id: Annotated[str, Header(description="Wins over `after`.")] = "",
) -> Response:
    """New and edited documents that pass the filters. Each event's data is an enriched document."""
    streams: Streams = request.app.state.streams
    if streams.open >= MAX_STREAMS:
        raise UnavailableError(f"The limit of {MAX_STREAMS} event streams is reached. Try later.")
    poll = partial(index.poll, Filters(**query.arguments()))
    first = poll(after=last_event_id or query.after)  # here, a bad query still gets its status
    unbuffered = {"X-Accel-Buffering": "no"}  # for nginx
    return StreamingResponse(streams.follow(poll, first), 200, unbuffered, _MEDIA_TYPE)


def _encode(found: Events) -> bytes:
    """The events or, if there are none, a bare id, which a client notes to resume from."""
    lines = [b"id: %b\ndata: %b\n\n" % (event.id.encode(), event.data) for event in found.events]
    return b"".join(lines) or b"id: %b\n\n" % found.last.encode()
