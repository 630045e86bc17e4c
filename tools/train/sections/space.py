"""The terms that the sections know, what is known of each, and the examples as rows over them."""

import json

import numpy as np
from scipy import sparse
from spacy.strings import hash_string
from spacy.vectors import Vectors

from streamgeo.languages import terms as t
from streamgeo.stories.table import VECTOR_LENGTH
from streamgeo.text.assets import load_arrays
from streamgeo.topics.sections.model import tf_idf, wordnet_sections
from streamgeo.topics.vocabulary import Vocabulary
from tools.train.sections.keywords import KEYWORDS

MIN_DOCUMENTS = 4  # that have a term, unless it is among the
COMMON_VECTORS = 60_000  # most frequent words with a vector


class Space:
    """`matrix` has a column for each term. `vectors` are spaCy's, and `meanings` MiniLM's."""

    def __init__(self, examples, pipeline):
        self.examples = e = examples
        words, vectors, ranks = read_vectors(pipeline)
        counted = ~e.test & ~(e.headline & (e.labels < 0))
        seen, counts = np.unique(
            e.terms.values["id"][counted[e.terms.owners()]], return_counts=True
        )
        ids = np.union1d(seen[counts >= MIN_DOCUMENTS], words.ids[ranks < COMMON_VECTORS])
        self.vocabulary = vocabulary = Vocabulary(ids)
        self.counts = vocabulary.carry(Vocabulary(seen), counts)
        self.rarity = (np.log(counted.sum() / (self.counts + 3)) ** 0.75).astype(np.float32)

        self.vectors = vocabulary.carry(words, vectors)
        known = self.vectors.any(axis=1)
        self.vectors[known] -= np.average(self.vectors[known], 0, np.sqrt(self.counts[known]))
        self.vectors[known] /= np.linalg.norm(self.vectors[known], axis=1, keepdims=True)
        wordnet = wordnet_sections()
        self.wordnet = vocabulary.carry(wordnet.vocabulary, wordnet.weights[:, 0, :-1]) / 4

        self.matrix = self.rows_of(e.terms)
        stories = load_arrays("story_words")
        meanings = stories["vectors"][1:] / np.float32(VECTOR_LENGTH)
        self.meanings = vocabulary.carry(Vocabulary(stories["ids"]), meanings)
        self.keywords = np.column_stack([self.terms_of(words) for words in KEYWORDS.values()])
        self.marked = self.marks_of(self.matrix)

    def rows_of(self, terms):
        bags = tf_idf(terms, self.vocabulary, self.rarity)
        arrays = bags.weights, bags.columns, bags.offsets.astype(np.int32)
        return sparse.csr_array(arrays, shape=(len(bags), len(self.vocabulary)))

    def marks_of(self, matrix):
        """For each row and section, the length of the part of the row that is keywords."""
        return np.sqrt(matrix.power(2) @ self.keywords)

    def terms_of(self, words):
        return np.isin(self.vocabulary.ids, t.extract_terms([words])[0]["id"]).astype(np.float32)

    def having(self, words):
        """Marks the examples that have any of these words, stop words aside."""
        return self.matrix @ self.terms_of(words) > 0

    def shared(self, *scales):
        """What terms have in common: `vectors`, `meanings`, `wordnet` and `keywords`, scaled."""
        parts = self.vectors, self.meanings, self.wordnet, self.keywords
        return np.hstack([part * scale for part, scale in zip(parts, scales, strict=True) if scale])


def read_vectors(pipeline):
    """Term ids, with the vector and the frequency rank of each one's commonest form."""
    vectors = Vectors().from_disk(pipeline / "vocab")
    strings = json.loads((pipeline / "vocab" / "strings.json").read_text())
    ranked = sorted(
        (vectors.key2row[key], word)
        for word in strings
        if word.isalpha() and (key := hash_string(word)) in vectors.key2row
    )
    terms = t.extract_terms([word for _, word in ranked])
    single = terms.lengths() == 1
    ids, firsts = np.unique(terms.values["id"][terms.offsets[:-1][single]], return_index=True)
    ranks = np.array([rank for rank, _ in ranked])[single][firsts]
    return Vocabulary(ids), vectors.data[ranks], ranks
