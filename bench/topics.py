"""Sections, LDA and factorization, beside scikit-learn and River. Times are CPU times."""

import re
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from time import process_time
from typing import Any

import numpy as np
from river.preprocessing import LDA
from scipy import sparse
from sklearn.decomposition import NMF, PCA, FastICA, LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

from bench.figures import PAPER
from bench.harness import Bench, Row, at_least, at_most, speedup
from streamgeo import Index
from streamgeo.arrays.ragged import Ragged
from streamgeo.document import Document
from streamgeo.topics.contextual.counts import Counts
from streamgeo.topics.contextual.factorize import factorize
from streamgeo.topics.contextual.learning import learn_contextual, weighted_matrix
from streamgeo.topics.contextual.stories import Sample, stories_under
from streamgeo.topics.features import Features
from streamgeo.topics.lda.learning import learn_lda
from streamgeo.topics.lda.model import ALPHA, ETA, Lda, infer
from streamgeo.topics.options import TopicOptions
from streamgeo.topics.sections.model import shipped_sections, wordnet_sections
from streamgeo.topics.sections.wordnet import SEEDS
from streamgeo.topics.vocabulary import Bags
from tools.train.sections.events import read_labels

PAPER_DOCUMENTS = 111_166


def run(bench: Bench) -> Iterator[Row]:
    for part in (sections, event_sections, news_topics, lda, factorization, sparsity):
        yield from part(bench)


def sections(bench: Bench) -> Iterator[Row]:
    for name, target in (("sections_long", 0.92), ("sections_short", 0.79)):
        records = bench.corpus(f"news/{name}")
        train, test = ([r for r in records if r["split"] == part] for part in ("train", "test"))
        score, features = (
            partial(f1_score, [r["section"] for r in test], average="macro"),
            _features(test),
        )
        peer = make_pipeline(
            TfidfVectorizer(sublinear_tf=True, min_df=2), LogisticRegression(C=10, max_iter=300)
        )
        peer.fit(_texts(train), [r["section"] for r in train])
        ours, wordnet = (
            score(np.array(model.names)[model.project(features)[:, : len(SEEDS)].argmax(axis=1)])
            for model in (shipped_sections(), wordnet_sections())
        )
        baseline = f"TF-IDF and logistic regression {score(peer.predict(_texts(test))):.3f}"
        yield at_least(f"{name}: macro-F1", ours, target, baseline)
        yield Row(f"{name}: macro-F1, WordNet alone", f"{wordnet:.3f}")


def event_sections(bench: Bench) -> Iterator[Row]:
    """On the model-labelled `test` texts, and on tweets of crises that are not weather."""
    model, names = (
        shipped_sections(),
        ("guardian2019", "allsides", "cnn2026", "wiki_current_events"),
    )
    labelled = {record["id"]: record for record in read_labels("test")}
    records = [r for name in names for r in bench.corpus(f"news/{name}") if r["id"] in labelled]
    for kind, titled in (("articles", True), ("short texts", False)):
        own = [record for record in records if ("title" in record) == titled]
        found, labels = model.project(_features(own)) > 0, [labelled[r["id"]] for r in own]
        for column in np.flatnonzero(model.independent):
            truth = [model.names[column] in label["sections"] for label in labels]
            weights = [float(label["weight"]) for label in labels]
            score = f1_score(truth, found[:, column], sample_weight=weights)
            yield at_least(f"{model.names[column]}, {kind}: F1", score, 0.8)
    tweets = [r for r in bench.corpus("news/events_crisis_tweets") if "section" not in r]
    tweets = [r for r in tweets if r["cluster"].startswith("2013")]  # 2012's are trained on
    accidents = [r for r in tweets if not re.search("shootings|bombings|haze|meteor", r["cluster"])]
    found = model.project(_features(accidents))[:, model.names.index("disaster")] > 0
    yield Row("disaster: 2013's tweets on quakes, fires and crashes", f"{found.mean():.0%}")
    places = bench.corpus("news/geo_wikipedia_us")[::2]  # the others are trained on
    found = model.project(_features(places))[:, model.names.index("disaster")] > 0
    yield Row("disaster: Wikipedia's descriptions of places", f"{found.mean():.1%}")


def news_topics(bench: Bench) -> Iterator[Row]:
    for name in ("guardian2019", "cnn2026"):
        with Index(data_dir=bench.scratch, namespace=f"topics-{name}") as index:
            index.add(bench.corpus(f"news/{name}"))
            rows = index.store.documents.rows(index.store.documents.ids())
            sample = Sample(rows.features, index.catalog.members.stories(rows.numbers))
            rested = int((stories_under(index.catalog.models().context, sample) >= 10).sum())
        yield Row(
            f"{name}: topics on ten stories or more", f"{rested} of 24", "", "22", rested >= 22
        )


def lda(bench: Bench) -> Iterator[Row]:
    features = _features(bench.corpus("news/bbc2004"))
    order = np.random.default_rng(0).permutation(len(features))
    train, test, k = (
        features.terms.take(order[300:]),
        features.terms.take(order[:300]),
        TopicOptions().lda_topics,
    )
    learn_lda(test, k)  # loads the kernels
    model, seconds = _timed(lambda: learn_lda(train, k))

    river, bags = LDA(n_components=k, number_of_documents=len(train), seed=0), model.bags(train)
    rows = [_sparse(bags, model)[[i]] for i in range(100)]
    words = [dict(zip(map(str, row.indices), map(int, row.data), strict=True)) for row in rows]
    river_rate = len(words) / _timed(lambda: [river.learn_one(x) for x in words])[1]
    yield speedup("LDA: learning a first model", len(train) / seconds, "River", river_rate, 20)
    seconds = _timed(lambda: model.project(features))[1]
    yield at_most("LDA: inference, an article", seconds / len(features) * 1000, 0.15, "ms")

    batch = LatentDirichletAllocation(
        k, doc_topic_prior=ALPHA, topic_word_prior=ETA, random_state=0
    )
    batch.set_params(max_iter=50 if bench.long else 10).fit(_sparse(bags, model))
    theirs = _perplexity(
        replace(model, counts=np.array(batch.components_.T - ETA, "f4", order="C")), test
    )
    ours, peer = (
        _perplexity(model, test),
        f"scikit-learn, {batch.max_iter} batch passes: {theirs:,.0f}",
    )
    yield Row("LDA: held-out perplexity", f"{ours:,.0f}", peer, "within 5%", ours <= 1.05 * theirs)
    for k in (2, 5, 10, 20, 50, 100, 200):
        yield Row(
            f"LDA: perplexity with {k} topics", f"{_perplexity(learn_lda(train, k), test):,.0f}"
        )


def _perplexity(model: Lda, terms: Ragged) -> float:
    """Equation 4.9 over half of each document's words, with topic shares from the other half."""
    bags = model.bags(terms)
    seen = np.random.default_rng(0).binomial(bags.weights.astype(int), 0.5).astype(np.float32)
    shares = infer(replace(bags, weights=seen), model.probabilities)
    likelihoods = (
        np.repeat(shares, np.diff(bags.offsets), axis=0) * model.probabilities[bags.columns]
    )
    return float(np.exp(-np.average(np.log(likelihoods.sum(axis=1)), weights=bags.weights - seen)))


def factorization(bench: Bench) -> Iterator[Row]:
    """A model of nine tenths of the documents is renewed, as the leader would renew it."""
    options, features = TopicOptions(**PAPER), _paper_sized(bench)
    earlier = [Counts.of(options.cells, [features.take(np.arange(len(features) * 9 // 10))])]
    counts = [Counts.of(options.cells, [features])]
    _, vocabulary, _, matrix = weighted_matrix(lambda: counts, options)
    k, size = options.contextual_topics, f"{matrix.shape[0]:,} cells, {matrix.shape[1]:,} terms"
    yield Row("factorization: C", f"{len(features):,} documents, {size}, {matrix.nnz:,} entries")
    for method, peer in (("nmf", NMF(k)), ("pca", PCA(k)), ("ica", FastICA(k))):
        if method == "ica" and not bench.long:
            continue  # scikit-learn takes a full SVD of the dense matrix
        options = replace(options, method=method)
        previous = learn_contextual(lambda: earlier, options)
        start = vocabulary.carry(previous.vocabulary, previous.terms)
        given = matrix.toarray() if method == "ica" else matrix
        with warnings.catch_warnings(action="ignore"):
            w, theirs = _timed(partial(peer.set_params(random_state=0).fit_transform, given))
        ours, warm = _timed(partial(factorize, method, matrix, k, start))
        cold = _timed(partial(factorize, method, matrix, k))[1]
        whole = _timed(partial(learn_contextual, lambda: counts, options, previous))[1]
        value = f"{warm:.2f} s ({cold:.2f} s cold, {whole:.2f} s with building the matrix)"
        yield Row(
            f"{method}: time", value, f"scikit-learn {theirs:.2f} s", "half", warm <= theirs / 2
        )
        h = peer.mixing_ if method == "ica" else peer.components_.T
        errors = [_error(matrix, *pair, centred=method != "nmf") for pair in (ours, (w, h))]
        yield Row(f"{method}: relative error", f"{errors[0]:.4f}", f"scikit-learn {errors[1]:.4f}")
    tracemalloc.start()
    learn_contextual(lambda: counts, replace(options, method="nmf"))
    yield at_most(
        "factorization: peak allocation", tracemalloc.get_traced_memory()[1] / 1e6, 2000, "MB"
    )
    tracemalloc.stop()


def _paper_sized(bench: Bench) -> Features:
    """Copies of geo_wikipedia_us, each moved a little, and a tenth anywhere in the bounds."""
    source, random = _features(bench.corpus("news/geo_wikipedia_us")), np.random.default_rng(0)
    features = source.take(random.integers(len(source), size=PAPER_DOCUMENTS))
    grid, anywhere = TopicOptions(**PAPER).cells, random.random(len(features)) < 0.1
    for axis, *ends in (("lat", grid.south, grid.north), ("lon", grid.west, grid.east)):
        moved = features.facts[axis] + random.normal(0, 1, len(features))
        features.facts[axis] = np.where(
            anywhere, random.uniform(*ends, len(features)), moved.clip(*ends)
        )
    return features


def _error(matrix: Any, w: Any, h: Any, *, centred: bool) -> float:
    dense = matrix.toarray()
    dense -= dense.mean(axis=0) if centred else 0
    return float(np.linalg.norm(dense - w @ h.T) / np.linalg.norm(dense))


def sparsity(bench: Bench) -> Iterator[Row]:
    counts = Counts.of(
        TopicOptions(grid_step=0.25).cells, [_features(bench.corpus("news/geo_tweets"))]
    )
    values = counts.rows.values
    dense = 4 * 720 * 1440 * len(np.unique(values["id"]))
    value = f"{len(counts.cells):,} cells, {values.nbytes / 1e6:.1f} MB"
    yield Row("C of geo_tweets on a 0.25° world grid", value, f"dense {dense / 1e9:,.0f} GB")


def _features(records: list[dict[str, Any]]) -> Features:
    fields = "id", "text", "title", "lat", "lon"
    return Features.of([Document(**{name: r.get(name) for name in fields}) for r in records])


def _texts(records: list[dict[str, Any]]) -> list[str]:
    return [f"{record.get('title', '')}\n{record['text']}" for record in records]


def _sparse(bags: Bags, model: Lda) -> Any:
    arrays = bags.weights.astype(float), bags.columns, bags.offsets
    return sparse.csr_array(arrays, shape=(len(bags), len(model.vocabulary)))


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = process_time()
    return work(), process_time() - started
