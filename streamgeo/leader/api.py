"""The methods of `Index` that publish a model. Each takes the leader's lease while it works."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING
from unicodedata import normalize

from streamgeo.arrays.ragged import Ragged
from streamgeo.document import Document
from streamgeo.errors import InputError, unknown
from streamgeo.languages.detection import detect
from streamgeo.languages.terms import extract_terms
from streamgeo.leader.leader import Leader
from streamgeo.query.topics.api import TopicQueries
from streamgeo.query.topics.results import Topics
from streamgeo.reading.csv_rows import column_key
from streamgeo.topics.sections.model import METHODS, Sections, section_name

if TYPE_CHECKING:
    from streamgeo.topics.sections.learning import Learned

_CHUNK = 256


class Learning(TopicQueries):
    def refactorize(self) -> Topics:
        """Learn new contextual topics now, whichever process leads, and list their terms.

        A topic that is still the same keeps its number.

        >>> index = getfixture("sample_index")
        >>> index.topics(k=0).model < index.refactorize().model
        True
        """
        Leader(self.store, self.settings).refactorize()
        return self.topics(k=0)

    def define_section(self, name: str, seeds: Sequence[str] | str) -> list[str]:
        """Add or replace a section, and list the sections. Stored documents are scored again.

        Args:
            name: Up to 40 characters.
            seeds: A few words or phrases, as a list or with commas. "bank#2" picks a sense.

        >>> index = getfixture("sample_index")
        >>> index.define_section("travel", "tourist, hotel, ferry, holiday")[-1]
        'travel'
        >>> _ = index.remove_section("travel")
        """
        words = [
            word
            for seed in ([seeds] if isinstance(seeds, str) else seeds)
            for word in seed.split(",")
        ]
        return self._change(lambda now: now.define(name, [word for word in words if word.strip()]))

    def remove_section(self, name: str) -> list[str]:
        """Remove the section called `name`, and list those that remain.

        >>> index = getfixture("sample_index")
        >>> "fashion" in index.remove_section("fashion")
        False
        >>> _ = index.reset_sections()
        """
        return self._change(lambda now: now.without(name))

    def reset_sections(self, method: str = "weights") -> list[str]:
        """Go back to the shipped sections, and list them.

        Args:
            method: "weights" for the trained ones, or "wordnet" for the thesis's ten.

        >>> getfixture("sample_index").reset_sections()[-4:]
        ['disaster', 'crime', 'protest', 'environment']
        """
        if method not in METHODS:
            raise InputError(unknown("method", method, METHODS))
        return self._change(lambda _: METHODS[method]())

    def learn_sections(
        self, documents: Iterable[Mapping[str, object] | Document], *, label: str = "section"
    ) -> "Learned":
        """Adapt the sections to labelled documents, which are not stored.

        Args:
            documents: Each with a `text` or a `title`. Those without a label are passed over.
            label: The field that holds it. A label that is not yet a section becomes one.

        Returns:
            How many had a label: an int that also has `accuracy`, measured on `held_out` of them.

        >>> index = getfixture("sample_index")
        >>> texts = {"food": "Simmer the onions in butter.", "sports": "The striker scored twice."}
        >>> rows = [{"text": text, "desk": desk} for desk, text in texts.items()] * 5
        >>> learned = index.learn_sections(rows, label="desk")
        >>> learned, learned.held_out, learned.accuracy
        (10, 2, 1.0)
        >>> _ = index.reset_sections()
        """
        from streamgeo.topics.sections.learning import learn_and_measure  # imports River

        terms, labels = _labelled(documents, label)
        results: list[Learned] = []

        def learn(now: Sections) -> Sections:
            adapted, learned = learn_and_measure(now, terms, labels)
            results.append(learned)
            return adapted

        self._change(learn)
        return results[0]

    def _change(self, change: Callable[[Sections], Sections]) -> list[str]:
        Leader(self.store, self.settings).change_sections(change)
        return self.sections()


def _labelled(
    documents: Iterable[Mapping[str, object] | Document], label: str
) -> tuple[Ragged, list[str]]:
    """The terms and labels of the documents that have one. The texts are not kept."""
    records = ({**d.meta, **d.input()} if isinstance(d, Document) else d for d in documents)
    labelled = ((record, name) for record in records if (name := _label(record, label)))
    parts, labels = [], []
    while chunk := list(islice(labelled, _CHUNK)):
        labels += [name for _, name in chunk]
        texts, titles = ([str(r.get(key) or "") for r, _ in chunk] for key in ("text", "title"))
        parts.append(
            extract_terms(texts, titles, detect([*map(" ".join, zip(titles, texts, strict=True))]))
        )
    if not labels:
        raise InputError(
            f"No document has the field {label!r}. Name the field that holds the label."
        )
    return Ragged.concatenate(parts), labels


def _label(record: Mapping[str, object], field: str) -> str | None:
    """A record's section. The field's name matches as a column's does, in any case."""
    names = (
        [field] if field in record else [n for n in record if column_key(n) == column_key(field)]
    )
    if not names or (value := record[names[0]]) in (None, ""):
        return None
    return section_name(normalize("NFKC", value) if isinstance(value, str) else value)
