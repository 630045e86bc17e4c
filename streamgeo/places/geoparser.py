"""Finding and locating the places that texts name."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from streamgeo.arrays.dtypes import Records
from streamgeo.document import About, Document, Entity, Focus, Mention
from streamgeo.errors import InputError
from streamgeo.languages.detection import detect_documents
from streamgeo.places import handover
from streamgeo.places.gazetteer import load_gazetteer
from streamgeo.places.handover import LookedUp, Tagged
from streamgeo.places.resolving.names import look_up
from streamgeo.places.resolving.resolver import Resolver
from streamgeo.places.resolving.shortlists import Shortlists
from streamgeo.places.source_names import with_source_names
from streamgeo.places.sources import SourceMemory
from streamgeo.places.spans import Spans, check_crowding, rows_of
from streamgeo.places.table import MentionTable, marked
from streamgeo.places.tagging.routing import Router
from streamgeo.places.votes import VOTE, Verdicts
from streamgeo.settings import Settings
from streamgeo.tables.table import Table
from streamgeo.tables.tabular import Tabular

if TYPE_CHECKING:
    from streamgeo.places.explain import AboutReasons, SpanReasons

_BATCH_CHARACTERS = 150_000  # enough to hide NumPy's overhead, and still within the cache
_CHARACTERS_A_DOCUMENT = 150  # what a document costs besides its text


@dataclass(frozen=True, slots=True)
class Result(Sequence[Mention], Tabular):
    """The mentions in one text. `entities` has people and organisations, from spaCy's taggers."""

    places: list[Mention]
    focus: Focus | None
    entities: list[Entity]
    about: list[About]
    lang: str | None = None
    text: str = field(default="", repr=False)
    title: str | None = field(default=None, repr=False)

    @classmethod
    def of(cls, d: Document) -> "Result":
        return cls(d.places, d.focus, d.entities, d.about, d.lang, d.text, d.title)

    def table(self) -> Table:
        (mentions := MentionTable()).add(0, self.places, self.about)
        return mentions.table()

    def _repr_html_(self) -> str:
        return marked(self.title, self.text, self.places, self.about)

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, index: int) -> Mention: ...
    @overload
    def __getitem__(self, index: slice) -> list[Mention]: ...
    def __getitem__(self, index: int | slice) -> Mention | list[Mention]:
        return self.places[index]


class Geoparser:
    """Finds place names and chooses among their namesakes. It may be shared between threads.

    Keywords override the settings: `Geoparser(home="Louisiana", demonyms=True)`.

    >>> [(m.text, m.admin1, m.country) for m in Geoparser().parse("Hail hit Paris, Texas.")]
    [('Paris', 'Texas', 'US'), ('Texas', 'Texas', 'US')]
    """

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        settings = Settings.load(settings, **overrides)
        self.gazetteer = load_gazetteer(settings)
        self._tagger = Router(settings.tagger, self.gazetteer)
        self._shortlists = Shortlists(self.gazetteer, self._tagger.indexes.readings)
        self._resolver = Resolver(self.gazetteer, settings)

    def parse(
        self,
        text: str,
        *,
        title: str | None = None,
        lat: float | None = None,
        lon: float | None = None,
    ) -> Result:
        """The places in one text.

        Args:
            text: The text, in plain words.
            title: Its title, which is read together with it.
            lat, lon: Where it was written, as a hint for choosing among namesakes.

        >>> result = Geoparser().parse("The Toronto Star reported floods in Lyon.")
        >>> [(m.text, m.role) for m in result], result.focus["name"]
        ([('Toronto', 'name'), ('Lyon', 'place')], 'Lyon')
        """
        document = _document(text, title, lat, lon)
        self._locate([document], None)
        return Result.of(document)

    def parse_many(self, texts: Iterable[str]) -> list[Result]:
        """The same as `parse` for each text, but several times faster.

        Meanwhile, Python's collector of reference cycles looks at new objects only.

        Args:
            texts: Any iterable of strings, such as a list or a data frame's column.

        >>> [len(result) for result in Geoparser().parse_many(["Snow in Oslo.", "No news."])]
        [1, 0]
        """
        if isinstance(texts, str):
            raise InputError("parse_many takes a list of texts. For one text, call parse.")
        if hasattr(texts, "columns") or isinstance(texts, Mapping):  # these iterate over names
            raise InputError(
                f"parse_many takes a list of texts, not a whole {type(texts).__name__}. "
                'Pass the column that has them, parse_many(table["text"]), or call parse_frame.'
            )
        texts = list(texts)  # the caller's code runs with the collector as it was
        results: list[Result] = []
        with _young_collections_only() as collect:
            for batch in _batches(map(_document, texts)):
                self._locate(batch, None)
                results += map(Result.of, batch)
                batch.clear()
                collect()
        return results

    def parse_frame(
        self,
        frame: Any,
        text: str = "text",
        *,
        title: str | None = None,
        lat: str | None = None,
        lon: str | None = None,
        keep: str | Sequence[str] = (),
    ) -> Any:
        """A row for each mention in a data frame, in a frame of the same kind.

        The column `row` is the position of the input's row. In pandas, the index is its label.

        Args:
            frame: A pandas or Polars DataFrame, or an Arrow table.
            text: The column that has the texts. A missing text has no mentions.
            title, lat, lon: The columns that have those arguments of `parse`.
            keep: Columns to copy to each mention's row, such as an id.

        >>> import polars
        >>> news = polars.DataFrame({"id": ["a", "b"], "body": [None, "Hail hit Lyon."]})
        >>> Geoparser().parse_frame(news, "body", keep="id").select("row", "id", "name").rows()
        [(1, 'b', 'Lyon')]
        """
        from streamgeo.places.frames import parse_frame

        return parse_frame(frame, (text, title, lat, lon), keep, _document, self._located)

    def explain(
        self,
        text: str,
        *,
        title: str | None = None,
        lat: float | None = None,
        lon: float | None = None,
    ) -> "list[SpanReasons]":
        """Each span that was weighed, with the verdict, the role, the candidates and the evidence.

        `text`, `title`, `lat` and `lon` are as for `parse`.

        >>> (span,) = Geoparser().explain("Snow fell in Oslo.")
        >>> span["verdict"], span["role"], span["candidates"][0]["evidence"]
        ('located', 'place', ['a capital'])
        """
        from streamgeo.places.explain import explain

        document = _document(text, title, lat, lon)
        found = self._locate([document], None)
        return explain(document, found[0], self.gazetteer) if found else []

    def explain_about(
        self,
        text: str,
        *,
        title: str | None = None,
        lat: float | None = None,
        lon: float | None = None,
    ) -> "list[AboutReasons]":
        """The places that were weighed for `about`, likeliest first, each with its evidence.

        `text`, `title`, `lat` and `lon` are as for `parse`.

        >>> best, *others = Geoparser().explain_about("Snow fell.", title="Chaos in Oslo")
        >>> best["label"], "in the title" in best["evidence"]
        ('Oslo, Oslo, Norway', True)
        """
        from streamgeo.places.explain import explain_about

        document = _document(text, title, lat, lon)
        found, network = self._locate([document], None), self._resolver.writer.about
        return explain_about(document, found[1], network, self.gazetteer) if found else []

    def locate(self, documents: Sequence[Document], memory: SourceMemory | None = None) -> None:
        """Set each document's `places`, `about`, `focus` and `entities`.

        Args:
            documents: They are changed in place.
            memory: With one, each document is helped by the earlier ones from its source.

        >>> documents = [Document("a", "Snow fell in Oslo.")]
        >>> Geoparser().locate(documents)
        >>> documents[0].focus["country"]
        'NO'
        """
        for batch in _batches(documents):
            self._locate(batch, memory)

    def update_about(self, document: Document) -> None:
        """Set `about` and `focus` again, after a `document`'s `places` have been edited.

        >>> geoparser, document = Geoparser(), Document("a", "Snow fell in Oslo.")
        >>> geoparser.locate([document])
        >>> document.places[0].role = "name"
        >>> geoparser.update_about(document)
        >>> document.about, document.focus
        ([], None)
        """
        located = self._locate([replace(document)], None)
        earlier = located[1] if located else np.zeros(0, VOTE)
        writer = self._resolver.writer
        writer.write_about([document], writer.votes_of(document, earlier))

    def _located(self, documents: Iterable[Document]) -> Iterator[Document]:
        for batch in _batches(documents):
            self._locate(batch, None)
            yield from batch

    def _locate(
        self, documents: Sequence[Document], memory: SourceMemory | None
    ) -> tuple[Verdicts, Records] | None:
        texts = rows_of(documents)
        spans = self._tag(documents, texts)
        if not len(spans):
            return None
        names = look_up(spans, texts, self._shortlists)
        return self._resolver.resolve(documents, texts, names, memory)

    def _tag(self, documents: Sequence[Document], texts: Sequence[str]) -> Spans:
        detect_documents(documents)
        spans, entities = self._tagger(texts, [document.lang for document in documents])
        check_crowding(spans)
        for i, document in enumerate(documents):
            document.places, document.focus, document.about = [], None, []
            document.entities = entities[i] if entities else []
        return with_source_names(spans, documents, self.gazetteer)

    def tag(self, documents: Sequence[Document]) -> list[Tagged]:
        """Find the spans of the `documents`: the first of `locate`'s steps, which may run apart.

        >>> geoparser, documents = Geoparser(), [Document("a", "Snow fell in Oslo.")]
        >>> [type(own).__name__ for own in geoparser.tag(documents)]
        ['Tagged']
        """
        spans = self._tag(documents, rows_of(documents))
        return handover.dump_tagged(spans, len(documents), self._tagger.indexes)

    def lookup(self, documents: Sequence[Document], tagged: Sequence[Tagged]) -> list[LookedUp]:
        """The second step: list the places that the `tagged` spans of the `documents` can mean.

        >>> geoparser, documents = Geoparser(), [Document("a", "Snow fell in Oslo.")]
        >>> [type(own).__name__ for own in geoparser.lookup(documents, geoparser.tag(documents))]
        ['LookedUp']
        """
        spans = handover.load_tagged(tagged, self._tagger.indexes)
        names = look_up(spans, rows_of(documents), self._shortlists)
        return handover.dump_names(names, len(documents), self.gazetteer)

    def disambiguate(
        self,
        documents: Sequence[Document],
        looked_up: Sequence[LookedUp],
        memory: SourceMemory | None = None,
    ) -> None:
        """The last step: choose among the places `looked_up`, and fill in the `documents`.

        `memory` is as for `locate`.

        >>> geoparser, documents = Geoparser(), [Document("a", "Snow fell in Oslo.")]
        >>> geoparser.disambiguate(documents, geoparser.lookup(documents, geoparser.tag(documents)))
        >>> documents[0].focus["name"]
        'Oslo'
        """
        names = handover.load_names(looked_up, self.gazetteer)
        self._resolver.resolve(documents, rows_of(documents), names, memory)


@contextmanager
def _young_collections_only() -> Iterator[Callable[[], object]]:
    """Results have no cycles, yet as they pile up Python would search its whole heap for some."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield lambda: running and gc.collect(0)
    finally:
        if running:
            gc.enable()


def _document(text: Any, title: Any = None, lat: Any = None, lon: Any = None) -> Document:
    for value in (text, "" if title is None else title):
        if not isinstance(value, str):
            raise InputError(f"A text must be a str, not {type(value).__name__}.")
    if lat is not None or lon is not None:
        try:
            lat, lon = float(lat), float(lon)
            on_earth = abs(lat) <= 90 and abs(lon) <= 180
        except (TypeError, ValueError):
            on_earth = False
        if not on_earth:
            raise InputError(
                f"({lat!r}, {lon!r}) is no point: give lat within ±90, lon within ±180."
            )
    return Document("", text, title, lat=lat, lon=lon)


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.text) + _CHARACTERS_A_DOCUMENT
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
