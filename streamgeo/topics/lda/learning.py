"""One step of online LDA: continue the last model with a sample of newer documents."""

import numpy as np

from streamgeo.arrays.ragged import Ragged
from streamgeo.errors import NotReadyError
from streamgeo.topics.lda.model import Lda, content_counts, infer, term_probabilities
from streamgeo.topics.pauses import pause
from streamgeo.topics.vocabulary import Bags, Floats, Vocabulary

MAX_TERMS = 30_000
MEMORY = 20_000  # documents; older ones fade, so that the topics follow the stream
MIN_DOCUMENTS = 50
_MIN_TERMS = 50
_SEEDS = 2  # documents for each topic to start from
_BATCH_TERMS = 16_000  # about 128 articles
_FADING = np.float32(0.5)  # of earlier batches; of 0.5, 0.75 and 0.88 it gave the least perplexity
_SETTLING = 7_000  # a young model goes over its sample until it has seen this many documents
_MAX_PASSES = 12


def learn_lda(terms: Ragged, k: int, previous: Lda | None = None) -> Lda:
    """The next model. With another `k`, learning starts again."""
    version = previous.version + 1 if previous else 1
    terms = terms.where(content_counts(terms) > 0)
    terms = terms.take(np.flatnonzero(terms.lengths()))
    if previous is None or previous.k != k:
        previous = Lda(0, Vocabulary(np.empty(0, np.uint32)), np.empty((0, k), np.float32), 0)
    remembered = min(previous.learned, MEMORY)
    kept = np.float32(min(1, MEMORY / (remembered + len(terms) + 1)))
    vocabulary = _next_vocabulary(previous, kept, terms)
    if previous.learned + len(terms) < MIN_DOCUMENTS or len(vocabulary) < _MIN_TERMS:
        raise NotReadyError(
            f"Too little data for LDA: {len(terms)} documents and {len(vocabulary)} repeated "
            f"terms, where {MIN_DOCUMENTS} and {_MIN_TERMS} are needed. Ingest more documents."
        )
    random = np.random.default_rng(version)
    terms = terms.take(random.permutation(len(terms)))
    bags = vocabulary.bags(terms, content_counts(terms))
    old = vocabulary.carry(previous.vocabulary, previous.counts) * kept
    passes = min(_MAX_PASSES, max(1, round(_SETTLING / (remembered + len(terms)))))
    start = np.zeros_like(old) if remembered else _seed(bags, old.shape, random)
    counts = old + _fit(bags, old, start, passes)
    return Lda(version, vocabulary, counts, previous.learned + len(terms))


def _next_vocabulary(previous: Lda, kept: np.float32, terms: Ragged) -> Vocabulary:
    """The terms with the most weight, old and new together. A new one must be in two documents."""
    ids, documents = np.unique(terms.values["id"], return_counts=True)
    known = previous.vocabulary.columns(ids)
    weights = previous.counts @ np.full(previous.k, kept)
    weights[known[known >= 0]] += documents[known >= 0]
    new = (known < 0) & (documents > 1)
    ids, weights = np.append(previous.vocabulary.ids, ids[new]), np.append(weights, documents[new])
    return Vocabulary(ids[np.argsort(-weights, kind="stable")[:MAX_TERMS]])


def _seed(bags: Bags, shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    """Counts to start from: each of the first documents is given whole to one topic."""
    counts = np.zeros(shape, np.float32)
    first = bags.part(0, _SEEDS * shape[1])
    topics = np.repeat(np.arange(len(first)) % shape[1], np.diff(first.offsets))
    np.add.at(counts, (first.columns[: len(topics)], topics), first.weights[: len(topics)])
    return counts


def _fit(bags: Bags, old: Floats, recent: Floats, passes: int) -> Floats:
    """The documents' expected counts in the last pass. The topics move after every batch."""
    batch = max(16, len(bags) // max(6, len(bags.columns) // _BATCH_TERMS))
    for _ in range(passes):
        total = np.zeros_like(old)
        for start in range(0, len(bags), batch):
            pause()
            tally = np.zeros_like(old)
            infer(bags.part(start, start + batch), term_probabilities(old + recent), tally)
            recent *= _FADING
            recent += tally
            total += tally
    return total
