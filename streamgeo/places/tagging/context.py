"""What an English text says of its spans besides that they are places: roles, scene and subject."""

import numpy as np

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import floats, load, store
from streamgeo.languages.tokens import SENTENCE_START
from streamgeo.places.gazetteer import schema
from streamgeo.places.network import Floats, Weights
from streamgeo.places.spans import ROWS, Spans
from streamgeo.places.tagging import features as f
from streamgeo.places.tagging import words as w
from streamgeo.places.tagging.candidates import Candidates
from streamgeo.places.tagging.classifier import Classifier
from streamgeo.places.tagging.scene import scene_scores
from streamgeo.places.tagging.subject import Subjects
from streamgeo.places.tagging.words import COMPONENTS

PLACE, ACTOR, NAME = range(3)  # the classes of the role network

_LEAST_FOR_A_SCENE = 0.15  # lighter spans are seldom kept
_NO_PLACE = 0.9
_HYPHEN = w.key_of("-")
_THEME_TOKENS = 120  # the opening that stands for a document's theme
_MEANING = len(w.MEASURES)  # where a word's vector has its components
_OWN_SHARE = 0.2  # the least, of the belief that a span is a name; its other mentions give the rest
_POOLED = 40  # spans heard on each side


class Context:
    def __init__(self, weights: Weights) -> None:
        self._roles, self._scene = (
            Classifier(weights, "roles", f.MEASURES + COMPONENTS),
            weights["scene"],
        )
        self._subjects = Subjects(weights)

    def read(self, candidates: Candidates, features: f.Features, spans: Spans) -> None:
        """Set the roles, `scene` and `subject` of the spans, which are the candidates'."""
        if len(spans):
            _set_roles(candidates.found, self._roles(with_themes(candidates, features)), spans)
            words = candidates.words
            _rule_out_words(
                candidates.found, words.tokens, words.entries, w.vocabulary().vectors, spans
            )
            demonyms = candidates.found["name_kind"] == schema.DEMONYM
            likely = ((spans["weight"] >= _LEAST_FOR_A_SCENE) & ~demonyms).nonzero()[0]
            spans["scene"][likely] = scene_scores(candidates.take(likely), self._scene)
            self._subjects.read(candidates.words, spans)


def with_themes(candidates: Candidates, features: f.Features) -> f.Features:
    """The features and each document's mean word, which tells football from a town's news."""
    words, vectors = candidates.words, w.vocabulary().vectors
    measures = np.zeros((len(features.measures), f.MEASURES + COMPONENTS), np.float32)
    measures[:, : f.MEASURES] = features.measures
    known = (words.bounds, words.entries, w.vocabulary().traits, vectors)
    _add_themes(candidates.found, *known, measures)
    return f.Features(features.words, features.hashed, measures)


@kernel
def _add_themes(
    found: Records,
    bounds: Integers,
    entries: Integers,
    traits: Integers,
    vectors: Integers,
    measures: Floats,
) -> None:
    document, theme = -1, floats(load(vectors, (0, _MEANING), COMPONENTS))
    for n in range(len(found)):
        if found[n].row // ROWS != document:
            document, count, theme = found[n].row // ROWS, 0, theme * 0
            start = bounds[ROWS * document]
            for i in range(start, min(bounds[ROWS * (document + 1)], start + _THEME_TOKENS)):
                counts = traits[entries[i]] & (w.STOP | w.IN_WORDNET) == w.IN_WORDNET
                vector = floats(load(vectors, (entries[i], _MEANING), COMPONENTS))
                theme, count = theme + vector * counts, count + counts
            theme = theme * 2 / (w.VECTOR_UNIT * (count + 2))
        store(measures, (n, f.MEASURES), theme)


@kernel
def _set_roles(found: Records, roles: Floats, spans: Spans) -> None:
    """A name that stands alone is a club more readily if it is one elsewhere in the document."""
    for n in range(len(found)):
        c, total, count = found[n], roles[n, NAME] + 0.0, 1
        if (c.name >= 0) & (c.first == c.run_first) & (c.last == c.run_last):
            for step in (-1, 1):
                m = n + step
                while 0 <= m < len(found) and abs(m - n) <= _POOLED:
                    other = found[m]
                    if other.row // ROWS != c.row // ROWS:
                        break
                    alone = (other.first == other.run_first) & (other.last == other.run_last)
                    if alone & (other.name == c.name):
                        total, count = total + roles[m, NAME], count + 1
                    m += step
        own = max(_OWN_SHARE, 1 / count)
        name = own * roles[n, NAME] + (1 - own) * total / count
        actor = roles[n, ACTOR] / (roles[n, ACTOR] + roles[n, PLACE] + 1e-6)
        spans[n].as_name, spans[n].as_actor = name, (1 - name) * actor


@kernel
def _rule_out_words(
    found: Records, tokens: Records, entries: Integers, vectors: Integers, spans: Spans
) -> None:
    """Two everyday words with a hyphen are a name, even if a town is called by one of them.

    One that only has its capital from opening a sentence, and names no place, is nothing.
    """
    for n in range(len(found)):
        c = found[n]
        if c.first != c.last or c.name_kind == schema.DEMONYM:
            continue
        opens = tokens[c.first].shape & SENTENCE_START != 0 and c.name_kind != schema.USER
        if opens and spans[n].as_name > _NO_PLACE and w.is_wordlike(vectors[entries[c.first]]):
            spans[n].weight = 0
        for step in (-1, 1):
            other = c.first + 2 * step
            if c.run_first <= other <= c.run_last and tokens[c.first + step].key == _HYPHEN:
                own, beside = vectors[entries[c.first]], vectors[entries[other]]
                if w.is_wordlike(own) and w.is_wordlike(beside):
                    spans[n].as_name, spans[n].as_actor = 1, 0
