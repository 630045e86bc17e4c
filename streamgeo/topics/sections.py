"""Sections: named subjects, scored from one weight for each term and section."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.errors import InputError, LimitError, NotFoundError, unknown
from streamgeo.text import terms as t
from streamgeo.text.assets import load_arrays
from streamgeo.text.ragged import Ragged
from streamgeo.topics import wordnet
from streamgeo.topics.features import Features
from streamgeo.topics.vocabulary import Arrays, Bags, Floats, Vocabulary, pack_words, unpack_words

MAX_SECTIONS, MAX_NAME = 100, 40
LENGTH_FLOOR = 30.0  # about one uncommon word: a text of fewer gets timid scores
_SEED_GAIN = 3.0  # turns WordNet's 4, 3 and 2 into weights that compete with trained ones

_DAMPED = (1 + np.log(np.arange(t.MAX_COUNT + 1).clip(1))).astype(np.float32)
_FLAGS = np.arange(256)
_EMPHASIS = np.select(
    [_FLAGS & t.STOP > 0, _FLAGS & t.TITLE > 0, _FLAGS & t.LEAD > 0], [0, 2, 1.5], 1
)


def term_weights(terms: Ragged) -> Floats:
    """Damped counts, raised for the title and the lead, which say what a text is about."""
    emphasis = _EMPHASIS.astype(np.float32).take(terms.values["flags"])
    return _DAMPED.take(terms.values["count"]) * emphasis


@dataclass(frozen=True, eq=False)
class Sections:
    """Scores texts. `weights` has a row for each term, and a column more than there are `names`.

    The method "weights" is a softmax over tf-idf, whose last column is "none of them". The method
    "wordnet" (Zhang 2014, 4.2) divides the summed weights by the text's length.

    >>> sections = shipped_sections().define("crime", ["crime", "police", "thief", "arrest"])
    >>> scores = sections.score(["Police arrested two burglars."])[0]
    >>> max(scores, key=scores.get)
    'crime'
    """

    version: int
    method: str
    names: tuple[str, ...]
    vocabulary: Vocabulary
    rarity: Floats
    weights: Floats

    @classmethod
    def from_arrays(cls, version: int, arrays: Arrays) -> Self:
        rarity, weights = (arrays[name].astype(np.float32) for name in ("rarity", "weights"))
        method, *names = unpack_words(arrays["names"])
        return cls(version, method, tuple(names), Vocabulary(arrays["ids"]), rarity, weights)

    def to_arrays(self) -> Arrays:
        halved = {"rarity": self.rarity.astype("f2"), "weights": self.weights.astype("f2")}
        return halved | {
            "names": pack_words([self.method, *self.names]),
            "ids": self.vocabulary.ids,
        }

    def project(self, features: Features) -> Floats:
        return self.scores(features.terms)

    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        rows = self.scores(t.extract_terms(texts)).tolist()
        return [dict(zip(self.names, row, strict=True)) for row in rows]

    def scores(self, terms: Ragged) -> Floats:
        if self.method == "wordnet":
            counts = terms.values["count"]
            sums = self.vocabulary.bags(terms, counts).times(self.weights)[:, :-1]
            lengths = np.bincount(terms.owners(), counts, len(terms)).clip(1)
            return sums / lengths[:, None].astype(np.float32)
        logits = self.bags(terms).times(self.weights)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds[:, :-1] / odds.sum(axis=1, keepdims=True)

    def bags(self, terms: Ragged) -> Bags:
        return self.vocabulary.bags(terms, term_weights(terms)).unit(self.rarity, LENGTH_FLOOR)

    def define(self, name: str, seeds: Sequence[str]) -> "Sections":
        """Add or replace a section, grown in WordNet from seed words such as "court#2"."""
        name, (ids, weights) = section_name(name), wordnet.grow(seeds)
        grown = self.including([name], ids)
        column = grown.vocabulary.carry(Vocabulary(ids), weights)
        grown.weights[:, grown.names.index(name)] = column * (
            _SEED_GAIN if self.method == "weights" else 1
        )
        return grown

    def without(self, name: str) -> "Sections":
        if (name := section_name(name)) not in self.names:
            raise NotFoundError(unknown("section", name, self.names))
        if len(self.names) == 1:
            raise InputError(f"{name!r} is the only section. Define another before removing it.")
        column = self.names.index(name)
        weights = np.delete(self.weights, column, axis=1)
        return replace(self, names=self.names[:column] + self.names[column + 1 :], weights=weights)

    def including(self, names: Sequence[str], ids: NDArray[np.uint32]) -> "Sections":
        """A copy that also has these sections and terms. The new terms count as rare."""
        added = [name for name in dict.fromkeys(names) if name not in self.names]
        if len(self.names) + len(added) > MAX_SECTIONS:
            raise LimitError(
                f"That makes {len(self.names) + len(added)} sections, and the limit is "
                f"{MAX_SECTIONS}. Use fewer labels, or remove some sections."
            )
        new = np.setdiff1d(ids, self.vocabulary.ids)
        weights = np.insert(self.weights, [-1] * len(added), 0, axis=1) if added else self.weights
        return replace(
            self,
            names=(*self.names, *added),
            vocabulary=Vocabulary(np.append(self.vocabulary.ids, new)),
            rarity=np.pad(self.rarity, (0, len(new)), constant_values=self.rarity.max(initial=1)),
            weights=np.ascontiguousarray(np.pad(weights, ((0, len(new)), (0, 0)))),
        )


def section_name(label: object) -> str:
    """A label as a section's name.

    >>> section_name("  Local   News")
    'local news'
    """
    name = " ".join(str(label).lower().split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable() or isinstance(label, list | dict):
        raise InputError(
            f"{str(label)[:60]!r} cannot name a section. Use 1 to {MAX_NAME} characters."
        )
    return name


@cache
def shipped_sections() -> Sections:
    return Sections.from_arrays(0, load_arrays("sections"))


@cache
def wordnet_sections() -> Sections:
    """The thesis's ten sections by its own method, with no training."""
    nothing = Vocabulary(np.empty(0, np.uint32)), np.empty(0, "f4"), np.empty((0, 1), "f4")
    sections = Sections(0, "wordnet", (), *nothing)
    for name, seeds in wordnet.SEEDS.items():
        sections = sections.define(name, seeds.split(", "))
    return sections


METHODS = {"weights": shipped_sections, "wordnet": wordnet_sections}
