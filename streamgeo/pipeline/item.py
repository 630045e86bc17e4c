"""A document on its way through the stages."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import orjson

from streamgeo.document import Document, dumps

if TYPE_CHECKING:
    from streamgeo.store.documents import Outcome


@dataclass(slots=True)
class Item:
    document: Document
    digest: bytes  # of the input as it arrived, whatever users' stages do to it later
    candidates: Any = None  # what tag or lookup hands to the next stage
    vectors: dict[str, tuple[int, Any]] | None = None  # kind: (model version, vector)

    # Set by the last stage, or by the one that failed.
    json: bytes = b""
    outcome: "Outcome | None" = None
    error: str | None = None

    @classmethod
    def of(cls, document: Document) -> Self:
        """Start a document that has arrived (see Document.arrive)."""
        return cls(document, document.digest())

    def to_bytes(self) -> bytes:
        """The message for a Kafka topic between two agents."""
        d = self.document
        return dumps([d.to_dict(), d.sequence, self.digest.hex(), self.candidates, self.vectors])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        record, sequence, digest, candidates, vectors = orjson.loads(data)
        document = Document.from_dict(record)
        document.sequence = sequence
        return cls(document, bytes.fromhex(digest), candidates, vectors)
