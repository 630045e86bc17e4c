"""The default tagger: a small network over each candidate and the words around it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.network import Floats, Network, softmax
from streamgeo.places.spans import SPAN, Spans
from streamgeo.places.tagging import features as f
from streamgeo.places.tagging import words as w
from streamgeo.places.tagging.candidates import UNLISTED, Candidates, find_candidates
from streamgeo.text.assets import load_arrays

# What a candidate can be. The network gives each a probability.
CLASSES = (
    "place", "facility", "in another name", "part of a place", "demonym", "person",
    "organisation", "nothing",
)  # fmt: skip
PLACE, FACILITY, IN_NAME, PART, DEMONYM, PERSON, ORGANISATION, NOTHING = range(len(CLASSES))

# How much each class counts towards a span's weight: for a gazetteer's name, for a demonym, and
# for another run. Names inside other names count, as in "Douglas County Hospital".
_WEIGHTS = np.array(
    [
        [1, 1, 0.8, 0.5, 0.1, 0, 0.1, 0],
        [1, 0.5, 0.5, 0.5, 1, 0, 0, 0],
        [1, 1, 0, 0.1, 0, 0, 0.05, 0],
    ],
    np.float32,
)
_WEIGHTS_BY_HOW = _WEIGHTS[[(how == schema.DEMONYM) + 2 * (how == UNLISTED) for how in range(32)]]
_LEAST_WEIGHT = 0.04  # lighter candidates are all but never places, and would only cost time
_NESTED_WEIGHT = 0.25  # "Washington" in "Washington County" should not vouch for it
_CHUNK = 512  # candidates whose inputs fit the processor's cache
_MEASURES = len(w.MEASURES)


class FastTagger:
    tentative = True

    def __init__(self, gazetteer: Gazetteer, arrays: dict[str, NDArray[Any]] | None = None) -> None:
        arrays = arrays or load_arrays("tagger")
        self._gazetteer, self._embeddings = gazetteer, arrays["embeddings"]
        self._network = Network.from_arrays(arrays, "tagger")

    def __call__(self, texts: Sequence[str]) -> tuple[Spans, None]:
        candidates = find_candidates(w.read_words(texts), self._gazetteer)
        found = candidates.found
        if not len(found):
            return np.zeros(0, SPAN), None
        features = f.extract(candidates)
        chunks = (features.take(slice(i, i + _CHUNK)) for i in range(0, len(found), _CHUNK))
        scores = [self._network(chunk.inputs(self._embeddings)) for chunk in chunks]
        classes = softmax(np.concatenate(scores))
        pooled = _pool(candidates, classes)
        by_how = _WEIGHTS_BY_HOW[found["how"]]
        weights = ((0.7 * classes + 0.3 * pooled[:, : len(CLASSES)]) * by_how).sum(axis=1)
        weights[found["how"] == schema.USER] = 1
        keep = np.flatnonzero(weights >= _LEAST_WEIGHT)
        spans, classes = candidates.spans(keep), classes[keep]
        words = w.vocabulary().vectors[features.words[keep, f.LAST : f.HEAD + 1], :_MEASURES]
        odds = np.log(classes + np.float32(0.002)) / 3 + 1
        parts = [classes, odds[:, :-1], pooled[keep], features.measures[keep]]
        parts.append(words.reshape(len(keep), 2 * _MEASURES) / np.float32(2 * w.VECTOR_UNIT))
        spans["evidence"] = np.concatenate(parts, axis=1)
        spans["weight"] = (weights * np.where(found["nested"], _NESTED_WEIGHT, 1))[keep]
        return spans, None


def _pool(candidates: Candidates, classes: Floats) -> Floats:
    """What the whole document says of each candidate.

    That is the mean classes of its name, the likeliest that it is a place anywhere, and the
    likeliest that its last word ends a person's name ("Lancaster", after "Ann Lancaster").
    """
    found, keys = candidates.found, candidates.words.tokens["key"]
    by_word = keys[found["last"]] + (found["row"] >> 1).astype(np.uint64)
    word, name = _first_equal(by_word), _first_equal(by_word ^ keys[found["first"]] << np.uint64(7))
    sums = np.zeros_like(classes)
    np.add.at(sums, name, classes)
    place, person = np.zeros((2, len(found)), np.float32)
    np.maximum.at(place, name, classes[:, PLACE])
    np.maximum.at(person, word, classes[:, PERSON])
    means = sums[name] / np.bincount(name)[name, None]
    return np.concatenate([means, place[name, None], person[word, None]], axis=1, dtype=np.float32)


def _first_equal(keys: NDArray[np.uint64]) -> NDArray[np.int64]:
    """For each key, the position where it first occurs."""
    seen: dict[int, int] = {}
    return np.array(list(map(seen.setdefault, keys.tolist(), range(len(keys)))))
