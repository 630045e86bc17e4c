"""The stages. Each is a function over a batch, and does no input or output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Self

from streamgeo.document import Document
from streamgeo.errors import SettingsError, unknown
from streamgeo.pipeline.item import Item
from streamgeo.store.rows import pack_rows
from streamgeo.topics.features import Features

if TYPE_CHECKING:
    from streamgeo.places.geoparser import Geoparser
    from streamgeo.places.sources import SourceMemory
    from streamgeo.topics.models import Models

PLACE_STAGES = ("tag", "lookup", "disambiguate")
ENRICH_STAGES = (*PLACE_STAGES, "topics")
STAGES = (*ENRICH_STAGES, "index")


@dataclass(slots=True)
class Batch:
    """Items, what the stages need for them, and what one stage leaves for the next."""

    items: list[Item]
    geoparser: "Geoparser"
    memory: "SourceMemory"
    models: "Models"
    features: Features | None = None
    rows: Sequence[bytes] = ()

    @property
    def documents(self) -> list[Document]:
        return [item.document for item in self.items]

    def only(self, items: list[Item]) -> Self:
        return type(self)(items, self.geoparser, self.memory, self.models)

    def hand_on(self, values: Sequence[Sequence[bytes]]) -> None:
        for item, value in zip(self.items, values, strict=True):
            item.candidates = value


Stage = Callable[[Batch], None]


def tag(batch: Batch) -> None:
    batch.hand_on(batch.geoparser.tag(batch.documents))


def lookup(batch: Batch) -> None:
    tagged = [item.candidates for item in batch.items]
    batch.hand_on(batch.geoparser.lookup(batch.documents, tagged))


def disambiguate(batch: Batch) -> None:
    looked_up = [item.candidates for item in batch.items]
    batch.geoparser.disambiguate(batch.documents, looked_up, batch.memory)
    batch.hand_on([()] * len(batch.items))


def geoparse(batch: Batch) -> None:
    """tag, lookup and disambiguate at once, without their hand-overs."""
    batch.geoparser.locate(batch.documents, batch.memory)


def topics(batch: Batch) -> None:
    documents, models = batch.documents, batch.models
    batch.features = Features.of(documents)
    vectors = models.project(batch.features)
    models.annotate(documents, vectors)
    versions = {kind: model.version for kind, model in models.by_kind().items()}
    for i, item in enumerate(batch.items):
        item.vectors = {kind: (versions[kind], matrix[i]) for kind, matrix in vectors.items()}


def pack(batch: Batch) -> None:
    """The part of the index stage that a document can break: making its JSON and its row."""
    documents = batch.documents
    for item in batch.items:
        item.json = item.document.to_json()
    features = batch.features or Features.of(documents)
    vectors = [item.vectors or {} for item in batch.items]
    batch.rows = pack_rows([document.id for document in documents], features, vectors)


def _own_stage(function: Callable[[list[Document]], object], batch: Batch) -> None:
    # It works on copies, so that a failure halfway leaves nothing done twice on the second try.
    copies = [Item.from_bytes(item.to_bytes()).document for item in batch.items]
    function(list(copies))
    for item, copy in zip(batch.items, copies, strict=True):
        if copy.id != item.document.id or copy.deleted:
            raise ValueError("a stage may not change a document's id or delete it")
        copy.to_json()
    for item, copy in zip(batch.items, copies, strict=True):
        item.document = copy
    batch.features = None


_BUILT_IN = dict(zip(STAGES, (tag, lookup, disambiguate, topics, pack), strict=True))


def find_stage(name: str) -> Stage:
    """A built-in stage, or a user's "module:function" that changes a list of Documents in place."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    if ":" not in name:
        raise SettingsError(unknown("stage", name, [*STAGES, "module:function"]))
    try:
        function = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise SettingsError(
            f"Cannot import the stage {name!r}: {error}. Install its module, or set PYTHONPATH."
        ) from None
    if not callable(function):
        raise SettingsError(f"The stage {name!r} is not a function.")
    return partial(_own_stage, function)


def plan(names: Sequence[str]) -> list[tuple[str, Stage]]:
    """The steps that run these stages.

    >>> [name for name, _ in plan(STAGES)]
    ['geoparse', 'topics', 'index']
    """
    steps = [(name, find_stage(name)) for name in names]
    for i in range(len(names)):
        if tuple(names[i : i + 3]) == PLACE_STAGES:
            steps[i : i + 3] = [("geoparse", geoparse)]
            break
    return steps
