"""Enriching, adding, getting and deleting documents."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from streamgeo.document import Document, Rejected
from streamgeo.errors import InputError
from streamgeo.pipeline.report import MAX_ERRORS, Report
from streamgeo.places.geoparser import Result
from streamgeo.web.asking import TABLE_FORMATS, Format, answer
from streamgeo.web.body import Batches, OneDocument
from streamgeo.web.parameters import TheIndex
from streamgeo.web.responses import Json
from streamgeo.web.schemas import EnrichedDocument, body

router = APIRouter(tags=["documents"])


@dataclass
class Sent:
    """What went to the raw topic. A worker indexes it shortly."""

    read: int
    sent: int
    rejected: int
    errors: list[Rejected]


@dataclass
class Enriched:
    documents: list[EnrichedDocument]
    errors: list[Rejected]


@router.post(
    "/enrich",
    response_model=EnrichedDocument,
    responses=TABLE_FORMATS,
    openapi_extra=body(many=False),
)
def enrich(document: OneDocument, index: TheIndex, format: Format = "json") -> Response:
    """Find one document's places, sections and topics. Nothing is stored."""
    if document.deleted:
        raise InputError("A deletion has nothing to enrich. Send it to /api/documents.")
    return _document(index.enrich(document)[0], format)


@router.post("/enrich/batch", response_model=Enriched, openapi_extra=body(many=True))
def enrich_batch(batches: Batches, index: TheIndex) -> Response:
    """The same for many, in order. A bad one is listed in `errors`."""
    documents, errors = _sort(batches)
    documents = [document for document in documents if not document.deleted]
    try:
        enriched = index.enrich(documents)
    except InputError:  # one of them is past a limit, which must cost no other
        enriched = []
        for document in documents:
            try:
                enriched += index.enrich(document)
            except InputError as error:
                errors.append(Rejected("body", str(error)))
    return Json({"documents": [document.to_dict() for document in enriched], "errors": errors})


@router.post(
    "/documents",
    response_model=Report,
    responses={202: {"model": Sent, "description": "With Kafka: sent to the raw topic."}},
    openapi_extra=body(many=True),
)
def add(batches: Batches, index: TheIndex, request: Request) -> Response:
    """Add, replace or delete documents. A bad one is listed in `errors`, and costs no other."""
    if not index.settings.kafka:
        report = index.ingest(batches, on_batch=lambda report: None)
        request.app.state.upkeep.written()
        return Json(report)
    documents, errors = _sort(batches)
    read = len(documents) + len(errors)
    errors += request.app.state.producer.send(documents)
    return Json(Sent(read, read - len(errors), len(errors), errors[:MAX_ERRORS]), 202)


@router.get(
    "/documents", response_model=EnrichedDocument, responses=TABLE_FORMATS, name="get_by_query"
)
@router.get("/documents/{id:path}", response_model=EnrichedDocument, responses=TABLE_FORMATS)
def get(id: str, index: TheIndex, format: Format = "json") -> Response:
    """A stored document. Clients tidy `.` and `..` out of paths; `?id=` carries any id."""
    return _document(index.get(id), format)


@router.delete("/documents", status_code=204, name="delete_by_query")
@router.delete("/documents/{id:path}", status_code=204)
def delete(id: str, index: TheIndex, request: Request) -> None:
    """Delete a document. With Kafka, its tombstone also goes to the raw topic."""
    index.delete(id)
    if not index.settings.kafka:
        request.app.state.upkeep.written()


def _document(document: Document, format: Format) -> Response:
    """As CSV or GeoJSON, it is a table of its mentions."""
    return Json(document.to_dict()) if format == "json" else answer(Result.of(document), format)


def _sort(batches: Batches) -> tuple[list[Document], list[Rejected]]:
    records = [record for batch in batches for record in batch]
    documents = [record for record in records if isinstance(record, Document)]
    return documents, [record for record in records if isinstance(record, Rejected)]
