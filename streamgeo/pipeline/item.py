"""A document on its way through the stages."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Self

import orjson

from streamgeo.document import Document, dumps

if TYPE_CHECKING:
    from streamgeo.store.documents import Outcome


@dataclass(slots=True)
class Item:
    document: Document
    digest: bytes  # of the input as it arrived, whatever users' stages do to it later
    candidates: Sequence[bytes] = ()  # what tag or lookup hands to the next stage
    vectors: dict[str, tuple[int, Any]] | None = None  # kind: (model version, vector)
    original: dict[str, Any] | None = None  # the input as it arrived, once a stage has changed it

    # Set by the last stage, or by the one that failed.
    json: bytes = b""
    outcome: "Outcome | None" = None
    error: str | None = None

    @classmethod
    def of(cls, document: Document) -> Self:
        """Start a document that has arrived (see Document.arrive)."""
        return cls(document, document.digest())

    def to_bytes(self) -> bytes:
        """The message for a Kafka topic between two agents: a line of JSON, then the candidates."""
        d, sizes = self.document, [len(part) for part in self.candidates]
        parts = d.to_dict(), d.sequence, self.digest.hex(), sizes, self.vectors, self.original
        return b"".join([dumps(parts), b"\n", *self.candidates])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        end = data.index(b"\n")
        record, sequence, digest, sizes, vectors, original = orjson.loads(data[:end])
        document = Document.from_dict(record)
        document.sequence = sequence
        candidates = [data[a:b] for a, b in pairwise(accumulate(sizes, initial=end + 1))]
        return cls(document, bytes.fromhex(digest), candidates, vectors, original)
