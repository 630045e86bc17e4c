"""Sections: named subjects, scored from one weight for each term and section."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from streamgeo.text import terms as t
from streamgeo.text.assets import load_arrays
from streamgeo.text.ragged import Ragged
from streamgeo.topics.features import Features
from streamgeo.topics.vocabulary import Arrays, Bags, Floats, Vocabulary, unpack_words

_DAMPED = (1 + np.log(np.arange(t.MAX_COUNT + 1).clip(1))).astype(np.float32)
LENGTH_FLOOR = 30.0


def term_weights(terms: Ragged) -> Floats:
    return _DAMPED.take(terms.values["count"]) * (terms.values["flags"] & t.STOP == 0)


@dataclass(frozen=True, eq=False)
class Sections:
    """A softmax over the sections and "none of them", which has the last column of `weights`."""

    version: int
    names: tuple[str, ...]
    vocabulary: Vocabulary
    rarity: Floats
    weights: Floats

    @classmethod
    def from_arrays(cls, version: int, arrays: Arrays) -> Self:
        rarity, weights = (arrays[name].astype(np.float32) for name in ("rarity", "weights"))
        names = unpack_words(arrays["names"])
        return cls(version, names, Vocabulary(arrays["ids"]), rarity, weights)

    def bags(self, terms: Ragged) -> Bags:
        return self.vocabulary.bags(terms, term_weights(terms)).unit(self.rarity, LENGTH_FLOOR)

    def project(self, features: Features) -> Floats:
        logits = self.bags(features.terms).times(self.weights)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds[:, :-1] / odds.sum(axis=1, keepdims=True)


@cache
def shipped_sections() -> Sections:
    return Sections.from_arrays(0, load_arrays("sections"))
