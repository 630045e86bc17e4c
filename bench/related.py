"""How well each mode of `related` finds the same story: nDCG@10, with the whole set indexed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import numpy as np

from bench.harness import Bench, Row, at_least
from streamgeo import Index
from streamgeo.errors import NotReadyError
from streamgeo.query.results import MODES

TARGETS = {"events_neus": 0.84, "events_ecbplus": 0.97}
SAMPLE = 300  # queries for each figure that has no target, unless --long
_GAINS = 1 / np.log2(np.arange(2, 12))


class Stories:
    """A corpus whose documents are relevant to each other when they have the same `cluster`."""

    def __init__(self, bench: Bench, name: str) -> None:
        self.records = bench.corpus(f"news/{name}")
        self._clusters = {record["id"]: record["cluster"] for record in self.records}
        self._sizes = Counter(self._clusters.values())
        self.queries = [id_ for id_, cluster in self._clusters.items() if self._sizes[cluster] > 1]
        self.sample = self.queries if bench.long else Random(0).sample(self.queries, SAMPLE)

    def ndcg(self, query: str, ranked: Sequence[str]) -> float:
        cluster = self._clusters[query]
        gain = sum(_GAINS[i] for i, id_ in enumerate(ranked) if self._clusters[id_] == cluster)
        return float(gain / _GAINS[: self._sizes[cluster] - 1].sum())

    def score(self, index: Index, queries: Sequence[str], **options: Any) -> float:
        rankings = ([hit.id for hit in index.related(query, **options).hits] for query in queries)
        return float(np.mean(list(map(self.ndcg, queries, rankings))))

    def tf_idf(self) -> float:
        """The score of scikit-learn's TF-IDF cosine."""
        from sklearn.feature_extraction.text import TfidfVectorizer

        texts = [f"{record.get('title', '')} {record['text']}" for record in self.records]
        matrix = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
        cosines, ids = (matrix @ matrix.T).toarray(), np.array(list(self._clusters))
        np.fill_diagonal(cosines, -1)
        rankings = dict(zip(ids, ids[np.argsort(-cosines, axis=1)[:, :10]], strict=True))
        return float(np.mean([self.ndcg(query, rankings[query]) for query in self.queries]))


def run(bench: Bench) -> Iterator[Row]:
    for name, target in TARGETS.items():
        stories = Stories(bench, name)
        with Index(data_dir=bench.scratch, namespace=name) as index:
            index.add(stories.records)
            score, peer = stories.score(index, stories.queries), f"TF-IDF {stories.tf_idf():.3f}"
            yield at_least(f"related nDCG@10, {name}, story", score, target, peer)
            apart = stories.score(index, stories.queries, collapse=False)
            yield Row(f"related nDCG@10, {name}, story, duplicates kept apart", f"{apart:.3f}")
            for by in list(MODES)[1:]:
                try:
                    value = f"{stories.score(index, stories.sample, by=by):.3f}"
                except NotReadyError:
                    value = "too few documents for a model"
                yield Row(f"related nDCG@10, {name}, {by}", value)

    stories = Stories(bench, "events_crisis_tweets")
    with Index(data_dir=bench.scratch, namespace="crises") as index:
        index.add(stories.records)
        timed, timeless = (
            stories.score(index, stories.sample, weights=w) for w in (None, "time=0")
        )
        name = "related nDCG@10, events_crisis_tweets, story"
        yield Row(name, f"{timed:.3f}", f"without time {timeless:.3f}", "higher", timed > timeless)
