"""The packed row: all that indexes and models need of one stored document.

A row has two forms. In the log, which is soon trimmed, it is quick to read. Beside the text it is
kept for good, and small: its terms are packed, and so in another order, and it has no vectors.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from streamgeo.arrays.ragged import Ragged, offsets_of
from streamgeo.document import Document
from streamgeo.languages.terms import TERM
from streamgeo.store import packed_terms
from streamgeo.topics.features import FACTS, PLACE, Features, Model, name_key

# Says which model made one of a row's vectors. `kind` is the name_key of a name such as "lda".
_MADE_BY = np.dtype([("kind", "u8"), ("version", "i4"), ("length", "u4")])

# A row is its number, which the commit prepends; the size of each part; and the parts. After its
# sizes, a kept row has the first rank of its packed terms, and its `annotated`.
_LOGGED: dict[str, DTypeLike | None] = {
    "facts": FACTS,
    "places": PLACE,
    "terms": TERM,
    "made_by": _MADE_BY,
    "vectors": np.float32,
    "id": None,
}
_KEPT: dict[str, DTypeLike | None] = {"facts": FACTS, "places": PLACE, **packed_terms.PLANES}
_NUMBER, _SIZE = struct.Struct("<q"), struct.Struct("<I")
_LOGGED_SIZES, _LOGGED_HEAD = (struct.Struct(f"<{q}{len(_LOGGED)}I") for q in ("", "q"))
_KEPT_SIZES, _KEPT_HEAD = (struct.Struct(f"<{q}{len(_KEPT)}Iiq") for q in ("", "q"))

Vectors = Mapping[str, tuple[int, ArrayLike]]  # one document's, as kind: (model version, vector)


def pack_rows(ids: Sequence[str], features: Features, vectors: Sequence[Vectors]) -> list[bytes]:
    """Each document's row in both forms, which `forms` takes apart."""
    facts = Ragged(np.arange(len(ids) + 1), features.facts)
    firsts, planes = packed_terms.pack(features.terms)
    columns = [each.to_bytes() for each in (facts, features.places, features.terms, *planes)]
    rows, packed = [], {}
    for id_, own, first, fact, places, terms, *plane_parts in zip(
        ids, vectors, firsts.tolist(), *columns, strict=True
    ):
        arrays = [np.asarray(vector, np.float32) for _, vector in own.values()]
        models = tuple((kind, own[kind][0], len(a)) for kind, a in zip(own, arrays, strict=True))
        if models not in packed:
            made_by = np.array([(name_key(kind), *rest) for kind, *rest in models], _MADE_BY)
            packed[models] = made_by.tobytes(), _key({kind: own[kind][0] for kind in own})
        makers, annotated = packed[models]
        kept = [fact, places, *plane_parts]
        kept.insert(0, _KEPT_SIZES.pack(*map(len, kept), first, annotated))
        joined = b"".join([a.tobytes() for a in arrays])
        logged = [fact, places, terms, makers, joined, id_.encode()]
        sizes = _SIZE.pack(sum(map(len, kept))), _LOGGED_SIZES.pack(*map(len, logged))
        rows.append(b"".join([sizes[0], *kept, sizes[1], *logged]))
    return rows


def _key(versions: Mapping[str, int]) -> int:
    return name_key(str(sorted(versions.items()))) >> 1


def forms(row: bytes) -> tuple[bytes, bytes]:
    """The kept and the logged form of what `pack_rows` gave, without a number."""
    end = _SIZE.size + _SIZE.unpack_from(row)[0]
    return row[_SIZE.size : end], row[end:]


def numbered(form: bytes, number: int) -> bytes:
    """A row as the commit stores it."""
    return _NUMBER.pack(number) + form


@dataclass(frozen=True, slots=True)
class Rows:
    """Unpacked rows, as columns."""

    ids: list[str]
    numbers: NDArray[np.int64]  # each stored version of a document has its own, from 1 upwards
    features: Features
    made_by: Ragged  # for each row, one _MADE_BY for each of its vectors
    stored_vectors: Ragged  # for each row, its vectors end to end
    annotated: NDArray[np.int64]  # of a kept row, a hash of the models that made its vectors

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def of(cls, documents: Sequence[Document]) -> Self:
        """The rows of geoparsed documents that are not stored."""
        ids, vectors = [document.id for document in documents], _no_vectors(len(documents))
        return cls(
            ids, np.arange(len(ids)), Features.of(documents), *vectors, np.zeros(len(ids), np.int64)
        )

    @classmethod
    def unpack(cls, chunks: Iterable[bytes]) -> Self:
        """Read logged rows. Each chunk holds any number of them, one after another."""
        heads, pieces = [], []
        for chunk in chunks:
            at = 0
            while at < len(chunk):
                heads.append(head := _LOGGED_HEAD.unpack_from(chunk, at))
                at += _LOGGED_HEAD.size
                for size in head[1:]:
                    pieces.append(chunk[at : at + size])
                    at += size
        table = np.array(heads, np.int64).reshape(-1, 1 + len(_LOGGED))
        facts, places, terms, made_by, vectors = _columns(_LOGGED, table, pieces)
        ids = [id_.decode() for id_ in pieces[len(_LOGGED) - 1 :: len(_LOGGED)]]
        features, unknown = Features(facts.values, terms, places), np.zeros(len(ids), np.int64)
        return cls(ids, table[:, 0].copy(), features, made_by, vectors, unknown)

    @classmethod
    def unpack_kept(cls, rows: Iterable[tuple[str, bytes | None]]) -> Self:
        """Read the kept row of each id that has one."""
        ids, heads, pieces = [], [], []
        for id_, row in rows:
            if row:
                ids.append(id_)
                heads.append(head := _KEPT_HEAD.unpack_from(row))
                at = _KEPT_HEAD.size
                for size in head[1:-2]:
                    pieces.append(row[at : (at := at + size)])
        table = np.array(heads, np.int64).reshape(-1, 3 + len(_KEPT))
        facts, places, *planes = _columns(_KEPT, table, pieces)
        features = Features(facts.values, packed_terms.unpack(table[:, -2], *planes), places)
        return cls(ids, table[:, 0].copy(), features, *_no_vectors(len(ids)), table[:, -1])

    @classmethod
    def unpack_removed(cls, chunks: Iterable[bytes]) -> Self:
        """Read kept rows as the log has them once they are removed: see common.lua."""
        parts = []
        for chunk in chunks:
            at = 0
            while at < len(chunk):
                start = at + _SIZE.size
                parts.append(chunk[start : (at := start + _SIZE.unpack_from(chunk, at)[0])])
        if not parts:  # as is usual
            return cls.unpack([])
        return cls.unpack_kept(zip(map(bytes.decode, parts[::2]), parts[1::2], strict=True))

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> Self:
        chosen = np.asarray(rows, np.int64)
        return type(self)(
            [self.ids[i] for i in chosen.tolist()],
            self.numbers[chosen],
            self.features.take(chosen),
            self.made_by.take(chosen),
            self.stored_vectors.take(chosen),
            self.annotated[chosen],
        )

    def annotated_by(self, models: Mapping[str, Model]) -> NDArray[np.bool_]:
        """Which documents' stored texts are known to have the results of just these models."""
        versions = {kind: model.version for kind, model in models.items()}
        return np.equal(self.annotated, _key(versions))

    def vectors(self, kind: str, model: Model) -> NDArray[np.float32]:
        """The vectors under `model`: as logged if it made them, else projected now."""
        made = self.made_by.values
        own = np.flatnonzero((made["kind"] == name_key(kind)) & (made["version"] == model.version))
        if not len(own):
            return model.project(self.features)
        starts, length = offsets_of(made["length"])[own], int(made["length"][own[0]])
        current = np.zeros(len(self), np.bool_)
        current[self.made_by.owners()[own]] = True
        vectors = np.empty((len(self), length), np.float32)
        vectors[current] = self.stored_vectors.values[starts[:, None] + np.arange(length)]
        if not current.all():
            vectors[~current] = model.project(self.features.take(np.flatnonzero(~current)))
        return vectors


def _no_vectors(rows: int) -> tuple[Ragged, Ragged]:
    offsets = np.zeros(rows + 1, np.int64)
    return Ragged(offsets, np.zeros(0, _MADE_BY)), Ragged(offsets, np.zeros(0, np.float32))


def _columns(
    parts: Mapping[str, DTypeLike | None], heads: NDArray[np.int64], pieces: Sequence[bytes]
) -> list[Ragged]:
    """Each part that has a dtype, given the rows' heads and all their parts in turn."""
    ends = np.zeros((len(parts), len(heads) + 1), np.int64)
    heads[:, 1 : 1 + len(parts)].T.cumsum(axis=1, out=ends[:, 1:])
    columns = []
    for i, dtype in enumerate(parts.values()):
        if dtype is not None:
            values = np.frombuffer(bytearray().join(pieces[i :: len(parts)]), dtype)
            columns.append(Ragged(ends[i] // values.itemsize, values))
    return columns
