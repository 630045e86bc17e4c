"""Learned topics, their maps, and places compared."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field

from streamgeo.query.topics import results
from streamgeo.query.topics.api import MAX_LISTED, MAX_MAP_CELLS
from streamgeo.web.asking import TABLE_FORMATS, Format, answer
from streamgeo.web.parameters import Parameters, TheIndex, optional
from streamgeo.web.responses import GEOJSON, Json

router = APIRouter(tags=["topics"])


class Topics(Parameters):
    kind: Literal["contextual", "lda"] = "contextual"
    terms: int = optional("Terms for each topic.", ge=1, le=MAX_LISTED)
    k: int = optional("Documents in each list; 0 is fastest.", ge=0, le=MAX_LISTED)
    format: Format = Field("json", exclude=True)


class TopicMap(Parameters):
    topic: int = optional("A contextual topic's id. Default: every topic.", ge=0)
    cells: int = optional("How many of its strongest cells.", ge=1, le=MAX_MAP_CELLS)


class Compare(Parameters):
    first: str = Field(description="A name or place id.", min_length=1)
    second: str = Field(description="Another.", min_length=1)
    k: int = optional("Entries in each list.", ge=1, le=MAX_LISTED)
    format: Format = Field("json", exclude=True)


@router.get("/topics", response_model=results.Topics, responses=TABLE_FORMATS)
def topics(query: Annotated[Topics, Query()], index: TheIndex) -> Response:
    """Each topic's terms and top documents."""
    return answer(index.topics(**query.arguments()), query.format)


@router.get("/topics/map", response_class=Response, responses={200: {"content": {GEOJSON: {}}}})
def topic_map(query: Annotated[TopicMap, Query()], index: TheIndex) -> Response:
    """Contextual topics' cells as GeoJSON, each with its `topic` and `weight`."""
    return Json(index.topic_map(**query.arguments()), media_type=GEOJSON)


@router.get("/compare", response_model=results.Comparison, responses=TABLE_FORMATS)
def compare(query: Annotated[Compare, Query()], index: TheIndex) -> Response:
    """The terms, sections and topics that two places share, and those that set them apart."""
    return answer(index.compare(**query.arguments()), query.format)


@router.get("/sections", response_model=list[str])
def sections(index: TheIndex) -> Response:
    """The names of the sections."""
    return Json(index.sections())
