"""Search, related documents, and the counts behind the map."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from streamgeo.query import results
from streamgeo.query.api import (
    MAX_BUCKETS,
    MAX_CELL,
    MAX_HOURS,
    MIN_CELL,
    MIN_HOURS,
)
from streamgeo.query.related.graph import MAX_DEPTH
from streamgeo.query.related.graph import MAX_K as MAX_NEIGHBOURS
from streamgeo.query.search.suggestions import MAX_SUGGESTIONS
from streamgeo.web.asking import (
    TABLE_FORMATS,
    TABLE_OR_FEED,
    Format,
    FormatOrFeed,
    answer,
    feed,
    filtered,
)
from streamgeo.web.body import OneDocument
from streamgeo.web.parameters import Parameters, TheIndex, Where, optional
from streamgeo.web.responses import Json
from streamgeo.web.schemas import body

router = APIRouter(tags=["queries"])

_Cell = Annotated[float, Field(ge=MIN_CELL, le=MAX_CELL)]

_FEED: dict[str, Any] = {"order": "time", "k": 50}


class Search(Where):
    k: int = optional("Hits on the page.", ge=0, le=results.MAX_K)
    order: Literal["score", "time", "oldest"] = optional(
        "Default: score, with places or words; else time."
    )
    cursor: str = optional("The previous page's `cursor`.")
    format: FormatOrFeed = Field("json", exclude=True)


class Relating(Where):
    by: str = optional("What to compare.", json_schema_extra={"enum": list(results.MODES)})
    weights: str = optional("The weights of the score's parts, such as `place=0.5,section=0.5`.")
    k: int = optional("How many documents.", ge=1, le=results.MAX_RELATED)
    format: Format = Field("json", exclude=True)


class RelatedToBody(Relating):
    collapse: bool = optional("Fold near-duplicates into one hit. Default: true.")


class Related(RelatedToBody):
    id: str = optional("A stored document.")
    text: str = optional("A text, in place of `id`.")


class Graph(Relating):
    id: str = Field(description="The document at the centre.", min_length=1)
    k: int = optional("Neighbours of each node.", ge=1, le=MAX_NEIGHBOURS)
    depth: int = optional("Steps from the centre.", ge=1, le=MAX_DEPTH)


class Counts(Where):
    by: list[str] = Field(description=f"One or two of: {', '.join(results.GROUPS)}.")
    format: Format = Field("json", exclude=True)
    k: int = optional("How many of the first group.", ge=1, le=results.MAX_K)
    cell_degrees: _Cell = optional("The side of a cell.")


class Clusters(Where):
    cell_degrees: _Cell = Field(description="The side of a cell.")
    k: int = optional("How many clusters, largest first.", ge=1, le=results.MAX_K)


class Timeline(Where):
    buckets: int = optional("The most periods to give.", ge=2, le=MAX_BUCKETS)


class Trending(Where):
    hours: float = optional("How long `now` lasts. Default: up to 24.", ge=MIN_HOURS, le=MAX_HOURS)
    k: int = optional("How many places.", ge=1, le=results.MAX_RELATED)


class Suggest(Parameters):
    q: str = Field(serialization_alias="prefix", description="The start of a name.", min_length=1)
    k: int = optional("How many places.", ge=1, le=MAX_SUGGESTIONS)


@filtered(router, "/search", response_model=results.Results, responses=TABLE_OR_FEED)
def search(query: Annotated[Search, Query()], index: TheIndex, request: Request) -> Response:
    """The documents that pass the filters; with none, the newest.

    As CSV or GeoJSON, the total and the cursor are in X-Total-Count and X-Next-Cursor. A feed has
    the newest first, unless `order` says otherwise.
    """
    if query.format == "atom":
        return feed(index.search(**_FEED | query.arguments()), request)
    page = index.search(**query.arguments())
    headers = {"X-Total-Count": str(page.total)}
    if page.cursor:
        headers["X-Next-Cursor"] = page.cursor
    return answer(page, query.format, headers)


@router.get("/related", response_model=results.Related, responses=TABLE_FORMATS)
def related(query: Annotated[Related, Query()], index: TheIndex) -> Response:
    """The documents most like a stored one or a text, each with its reasons."""
    return answer(index.related(**query.arguments()), query.format)


@router.post(
    "/related",
    response_model=results.Related,
    responses=TABLE_FORMATS,
    openapi_extra=body(many=False),
)
def related_to_body(
    query: Annotated[RelatedToBody, Query()], document: OneDocument, index: TheIndex
) -> Response:
    """The same for the document in the body, which is not stored."""
    return answer(index.related(index.enrich(document)[0], **query.arguments()), query.format)


@filtered(router, "/graph", response_model=results.Graph, responses=TABLE_FORMATS)
def graph(query: Annotated[Graph, Query()], index: TheIndex) -> Response:
    """The relevance graph around a document."""
    return answer(index.graph(**query.arguments()), query.format)


@filtered(router, "/counts", response_model=results.Counts, responses=TABLE_FORMATS)
def counts(query: Annotated[Counts, Query()], index: TheIndex) -> Response:
    """How many matching documents each value of a group has, or each pair of two groups."""
    found = index.counts(**query.arguments())
    return answer(found, query.format, {"X-Total-Count": str(found.total)})


@filtered(router, "/clusters", response_model=results.Clusters)
def clusters(query: Annotated[Clusters, Query()], index: TheIndex) -> Response:
    """The matching documents, gathered for a map. Put the visible area in `box`."""
    return Json(index.clusters(**query.arguments()))


@filtered(router, "/timeline", response_model=results.Timeline)
def timeline(query: Annotated[Timeline, Query()], index: TheIndex) -> Response:
    """How many documents match in each of a row of equal periods."""
    return Json(index.timeline(**query.arguments()))


@filtered(router, "/trending", response_model=results.Trending)
def trending(query: Annotated[Trending, Query()], index: TheIndex) -> Response:
    """The places now mentioned far above their usual rate."""
    return Json(index.trending(**query.arguments()))


@router.get("/places", response_model=list[results.Suggestion])
def suggest(query: Annotated[Suggest, Query()], index: TheIndex) -> Response:
    """Places whose names start so, with labels that tell namesakes apart."""
    return Json(index.suggest(**query.arguments()))
