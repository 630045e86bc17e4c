"""The stages. Each is a function over a batch, and does no input or output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Self, TypeVar

from streamgeo.document import Document
from streamgeo.errors import SettingsError, unknown
from streamgeo.pipeline.item import Described, Item
from streamgeo.pipeline.own_stage import OwnStage
from streamgeo.places.corrections import apply_corrections
from streamgeo.places.handover import Handover, LookedUp, Tagged
from streamgeo.settings import Settings
from streamgeo.store.rows import pack_rows
from streamgeo.topics.features import Features

if TYPE_CHECKING:
    from streamgeo.places.geoparser import Geoparser
    from streamgeo.places.sources import SourceMemory
    from streamgeo.topics.models import Models

PLACE_STAGES = ("tag", "lookup", "disambiguate")
ENRICH_STAGES = (*PLACE_STAGES, "topics")
STAGES = (*ENRICH_STAGES, "index")

_H = TypeVar("_H", Tagged, LookedUp)
_IDENTITY = attrgetter("id", "deleted", "version", "received")
_UNPUBLISHED = ("sequence", "origin", "id_kind", "former_id")
_OWN_STAGE_SHARE = 0.2  # of stall_seconds, so that all tries of a hang end before the watchdog acts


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

    def hand_on(self, values: Sequence[Handover | Described | None]) -> None:
        for item, value in zip(self.items, values, strict=True):
            item.candidates = value

    def handed(self, kind: type[_H]) -> list[_H]:
        """What the stage before has handed on for each item."""
        values = [item.candidates for item in self.items if isinstance(item.candidates, kind)]
        if len(values) < len(self.items):
            raise ValueError("the stages tag, lookup and disambiguate must run in that order")
        return values


Stage = Callable[[Batch], None]


def tag(batch: Batch) -> None:
    batch.hand_on(batch.geoparser.tag(batch.documents))


def lookup(batch: Batch) -> None:
    batch.hand_on(batch.geoparser.lookup(batch.documents, batch.handed(Tagged)))


def disambiguate(batch: Batch) -> None:
    batch.geoparser.disambiguate(batch.documents, batch.handed(LookedUp), batch.memory)
    batch.hand_on([None] * len(batch.items))
    correct(batch)


def geoparse(batch: Batch) -> None:
    """tag, lookup and disambiguate at once, without their hand-overs."""
    batch.geoparser.locate(batch.documents, batch.memory)
    correct(batch)


def correct(batch: Batch) -> None:
    """The end of geoparsing: users' corrections overrule it."""
    for document in batch.documents:
        if document.corrections:
            apply_corrections(document, batch.geoparser.gazetteer)
            batch.geoparser.update_about(document)


def topics(batch: Batch) -> None:
    documents, models = batch.documents, batch.models
    batch.features = Features.of(documents)
    vectors = models.project(batch.features)
    models.annotate(documents, vectors)
    versions = {kind: model.version for kind, model in models.by_kind().items()}
    for i, item in enumerate(batch.items):
        item.vectors = {kind: (versions[kind], matrix[i]) for kind, matrix in vectors.items()}


def topics_apart(batch: Batch) -> None:
    """`topics`, where the index stage is not run with it, and would find the features again."""
    topics(batch)
    assert batch.features is not None
    parts = batch.features.terms.to_bytes(), batch.features.places.to_bytes()
    batch.hand_on(list(map(Described, *parts)))


def pack(batch: Batch) -> None:
    """The part of the index stage that a document can break: making its JSON and its row."""
    documents = batch.documents
    for item in batch.items:
        item.document.checksums = None  # those of the pins as they are now
        item.json = item.document.to_json()
    features = batch.features or _features(batch)
    vectors = [item.vectors or {} for item in batch.items]
    batch.rows = pack_rows([document.id for document in documents], features, vectors)


def _features(batch: Batch) -> Features:
    handed = [item.candidates for item in batch.items if isinstance(item.candidates, Described)]
    if len(handed) < len(batch.items):
        return Features.of(batch.documents)
    return Features.from_bytes(batch.documents, *zip(*handed, strict=True))


def _own_stage(stage: OwnStage, batch: Batch) -> None:
    copies = stage(batch.documents)
    if list(map(_IDENTITY, copies)) != list(map(_IDENTITY, batch.documents)):
        raise ValueError("a stage may not change a document's id, version or arrival, or delete it")
    for item, copy in zip(batch.items, copies, strict=True):
        if item.original is None and (original := item.document.input()) != copy.input():
            item.original = original
        unpublished = {name: getattr(item.document, name) for name in _UNPUBLISHED}
        item.document = replace(copy, **unpublished)
        if isinstance(item.candidates, Described):
            item.candidates = None
    batch.features = None


_BUILT_IN = dict(zip(STAGES, (tag, lookup, disambiguate, topics, pack), strict=True))


def find_stage(name: str, settings: Settings) -> Stage:
    """A built-in stage, or a user's "module:function" that changes a list of Documents in place."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    if ":" not in name:
        raise SettingsError(unknown("stage", name, [*STAGES, "module:function"]))
    return partial(_own_stage, OwnStage(name, _OWN_STAGE_SHARE * settings.stall_seconds))


def plan(names: Sequence[str], settings: Settings) -> list[tuple[str, Stage]]:
    """The steps that run these stages.

    >>> [name for name, _ in plan(STAGES, Settings())]
    ['geoparse', 'topics', 'index']
    """
    steps = [(name, find_stage(name, settings)) for name in names]
    if steps and names[-1] == "topics":
        steps[-1] = ("topics", topics_apart)
    for i in range(len(names)):
        if tuple(names[i : i + 3]) == PLACE_STAGES:
            steps[i : i + 3] = [("geoparse", geoparse)]
            break
    return steps
