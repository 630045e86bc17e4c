"""A document on its way through the stages."""

from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import orjson

from streamgeo.document import Document, digest_of, dumps
from streamgeo.places.handover import HANDOVERS, Handover

if TYPE_CHECKING:
    from streamgeo.store.documents import Outcome


MESSAGE_VERSION = 2  # of what `to_bytes` writes. Release 0.1's messages state none.


class OtherVersionError(ValueError):
    """A message between agents that another release of streamgeo wrote."""


class Described(NamedTuple):
    """What the topics stage hands to an index stage in another agent: a document's features."""

    terms: bytes  # TERM records
    places: bytes  # PLACE records


_HANDED = HANDOVERS | {Described.__name__: Described}


@dataclass(slots=True)
class Item:
    document: Document
    digest: bytes  # of the input as it arrived, whatever users' stages do to it later
    candidates: Handover | Described | None = None  # what one stage hands to the next
    vectors: dict[str, tuple[int, Any]] | None = None  # kind: (model version, vector)
    original: dict[str, Any] | None = None  # the input as it arrived, once a stage has changed it

    # Set by the last stage, or by the one that failed.
    json: bytes = b""
    outcome: "Outcome | None" = None
    error: str | None = None
    renamed: bool = False
    inherited: bool = False  # whether it has been given the corrections of a stored version
    parts: list["Item"] = field(default_factory=list)  # what carried out a notice

    @classmethod
    def of(cls, document: Document) -> Self:
        """Start a document that has arrived (see Document.arrive)."""
        return cls(document, document.digest())

    @property
    def is_notice(self) -> bool:
        """Whether it is a delete that covers many documents."""
        return self.document.scope != "document"

    def rename(self, id_: str) -> None:
        self.document.id, self.renamed = id_, True
        if self.original:
            self.original["id"] = id_
        self.digest = digest_of(self.original or self.document.input())

    def to_bytes(self) -> bytes:
        """The message for a Kafka topic between two agents: a line of JSON, then the candidates."""
        d, handed = self.document, self.candidates or ()
        layout = handed and (type(handed).__name__, [len(part) for part in handed])
        # In every version the record, the sequence and the original stay where they are, and the
        # version follows them, so that any worker can take the input out and start it afresh.
        record = d.to_dict() | d.provenance()
        parts = record, d.sequence, self.digest.hex(), layout, self.vectors, self.original
        return b"".join([dumps((*parts, MESSAGE_VERSION)), b"\n", *handed])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        end = data.index(b"\n")
        record, sequence, digest, layout, vectors, original, *version = orjson.loads(data[:end])
        if version != [MESSAGE_VERSION]:
            raise OtherVersionError("The message is from another release of streamgeo.")
        document = Document.from_dict(record)
        document.sequence = sequence
        candidates = None
        if layout:
            kind, sizes = layout
            edges = pairwise(accumulate(sizes, initial=end + 1))
            candidates = _HANDED[kind](*[data[a:b] for a, b in edges])
        return cls(document, bytes.fromhex(digest), candidates, vectors, original)
