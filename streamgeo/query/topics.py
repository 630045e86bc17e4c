"""The topic methods of `Index`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from streamgeo.document import Document, from_millis, now_millis
from streamgeo.errors import InputError, NotReadyError, unknown
from streamgeo.query.catalog import Catalog
from streamgeo.query.topics_compare import compare
from streamgeo.query.topics_listing import add_documents, describe, geojson
from streamgeo.query.topics_results import Comparison, Topics
from streamgeo.settings import Settings
from streamgeo.store.backlog import Backlog
from streamgeo.store.store import Store
from streamgeo.text.ragged import Ragged
from streamgeo.text.terms import extract_terms
from streamgeo.topics.lda_learning import MIN_DOCUMENTS
from streamgeo.topics.sections import METHODS, Sections, section_name

if TYPE_CHECKING:
    from streamgeo.leader import Leader

MAX_LISTED = 100  # terms or documents of one topic
MAX_MAP_CELLS = 1_000_000
_KINDS = {"contextual": "context", "lda": "lda"}
_CHUNK = 256
_NOT_YET = {
    "lda": f"There is no LDA model yet. Ingest {MIN_DOCUMENTS} documents or more, with learning "
    "not frozen.",
    "context": "There are no contextual topics yet. Ingest more documents that name towns or "
    "have coordinates, then run `streamgeo refactorize`.",
}


class TopicQueries:
    store: Store
    settings: Settings
    catalog: Catalog

    if TYPE_CHECKING:

        @property
        def _leader(self) -> "Leader": ...

    def topics(self, kind: str = "contextual", *, terms: int = 10, k: int = 5) -> Topics:
        """The "contextual" or "lda" topics, each with `terms` terms and lists of `k` documents."""
        if kind not in _KINDS:
            raise InputError(unknown("kind of topic", kind, _KINDS))
        _check("terms", terms, 1, MAX_LISTED)
        _check("k", k, 0, MAX_LISTED)
        stored = _KINDS[kind]
        while True:
            model = self._learned(stored)
            topics = describe(self.store, self.catalog, model, terms)
            for topic in topics if k else ():
                add_documents(self.catalog, stored, topic, k)
            version, published = self.store.models.published()[stored]
            if version == model.version:  # else some documents were ranked by its successor
                break
        learned = Backlog(self.store.redis, self.store.keys).attempts()[stored]
        settings = {"lda_topics": model.k} if kind == "lda" else model.recipe.contextual()
        age = (now_millis() - published) / 1000
        return Topics(
            version, kind, from_millis(published), age, learned.documents, settings, topics
        )

    def topic_map(self, topic: int | None = None, *, cells: int = 2000) -> dict[str, Any]:
        """GeoJSON of a contextual topic's strongest `cells` cells; without one, of every topic."""
        _check("cells", cells, 1, MAX_MAP_CELLS)
        return geojson(self._learned("context"), topic, cells)

    def compare(self, first: str, second: str, *, k: int = 10) -> Comparison:
        """The terms, sections and topics that two places share, and those that set them apart."""
        _check("k", k, 1, MAX_LISTED)
        return compare(self.store, self.catalog, first, second, k)

    def refactorize(self) -> Topics:
        """Learn new contextual topics now, whichever process leads, and list their terms."""
        self._leader.refactorize()
        return self.topics(k=0)

    def sections(self) -> list[str]:
        return list(self.catalog.models().sections.names)

    def define_section(self, name: str, seeds: Sequence[str] | str) -> list[str]:
        """Add or replace a section, from a few seed words. Stored documents are scored again."""
        words = [
            word
            for seed in ([seeds] if isinstance(seeds, str) else seeds)
            for word in seed.split(",")
        ]
        return self._change(lambda now: now.define(name, [word for word in words if word.strip()]))

    def remove_section(self, name: str) -> list[str]:
        return self._change(lambda now: now.without(name))

    def reset_sections(self, method: str = "weights") -> list[str]:
        """Go back to the ten shipped sections, by the trained "weights" or by "wordnet" alone."""
        if method not in METHODS:
            raise InputError(unknown("method", method, METHODS))
        return self._change(lambda _: METHODS[method]())

    def learn_sections(
        self, documents: Iterable[Mapping[str, Any] | Document], *, label: str = "section"
    ) -> int:
        """Adapt the sections to documents that have the field `label`; return how many had it.

        The documents are not stored. A label that is not yet a section becomes one.
        """
        from streamgeo.topics.sections_learning import learn_sections  # imports River

        terms, labels = _labelled(documents, label)
        self._change(lambda now: learn_sections(now, terms, labels))
        return len(labels)

    def _change(self, change: Callable[[Sections], Sections]) -> list[str]:
        self._leader.change_sections(change)
        return self.sections()

    def _learned(self, kind: str) -> Any:
        if (model := getattr(self.catalog.models(), kind)) is None:
            raise NotReadyError(_NOT_YET[kind])
        return model


def _check(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise InputError(f"{name} is {value!r}, but must be a whole number from {least} to {most}.")


def _labelled(
    documents: Iterable[Mapping[str, Any] | Document], label: str
) -> tuple[Ragged, list[str]]:
    """The terms and labels of the documents that have one. The texts are not kept."""
    records = ({**d.meta, **d.input()} if isinstance(d, Document) else d for d in documents)
    labelled = (record for record in records if record.get(label) not in (None, ""))
    parts, labels = [], []
    while chunk := list(islice(labelled, _CHUNK)):
        labels += [section_name(record[label]) for record in chunk]
        texts, titles = ([str(r.get(field) or "") for r in chunk] for field in ("text", "title"))
        parts.append(extract_terms(texts, titles))
    if not labels:
        raise InputError(
            f"No document has the field {label!r}. Name the field that holds the label."
        )
    return Ragged.concatenate(parts), labels
