"""The geoparser's speed, beside spaCy's NER and flashgeotext. Each text is read once."""

import gc
import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from flashgeotext.geotext import GeoText

from bench.harness import Bench, Row, at_most, one_core, seconds, speedup
from streamgeo import Geoparser

# The geoparser was trained on none of these. Most of the tweets name a place, and 7% are in Arabic.
ARTICLES = ("news/bbc2004", "news/reuters21578")
TWEETS = (
    "geo/geocorpora.dev", "geo/idrisi.dev", "languages/geo/ar-idrisi.dev", "inputs/tweets_v1",
)  # fmt: skip
# These it has seen in training, but there are more of them, and a fifth are in other languages.
CRISIS_TWEETS = "news/events_crisis_tweets"


def run(bench: Bench) -> Iterator[Row]:
    def texts(*names: str) -> list[str]:
        return [record["text"] for name in names for record in bench.corpus(name)]

    geoparser, flash = Geoparser(), GeoText()
    # These load the kernels, and each language's index.
    geoparser.parse_many(["Hail hit Paris, Texas, and #PrayForNepal"] * 2)
    geoparser.parse_many(texts("languages/parallel.dev"))
    for name in ARTICLES:
        articles, label = texts(name), f"parse_many, {name.removeprefix('news/')}"
        rate = _rate(geoparser.parse_many, articles)
        flash_rate = _rate(lambda some: [*map(flash.extract, some)], articles)
        yield speedup(label, rate, "flashgeotext", flash_rate, 2)
        yield speedup(label, rate, "spaCy", bench.spacy_rate(articles), 60)
    crisis = texts(CRISIS_TWEETS)
    batch = [tweet for i, tweet in enumerate(crisis) if i % 8]
    for label, tweets in (("unseen tweets", texts(*TWEETS)), ("crisis tweets", batch)):
        rate = _rate(geoparser.parse_many, tweets)
        yield speedup(f"parse_many, {label}", rate, "spaCy", bench.spacy_rate(tweets), 45)
    with one_core():
        waits = [seconds(partial(geoparser.parse, tweet)) for tweet in crisis[::8]]
    yield at_most("parse, one tweet, mean", 1000 * statistics.mean(waits), 0.3, "ms")

    joined = ["\n".join(texts(ARTICLES[0])[:count]) for count in (20, 200)]
    with one_core():
        short, long = (min(seconds(partial(geoparser.parse, t)) for _ in range(3)) for t in joined)
    growth = long / short * len(joined[0]) / len(joined[1])
    peer = f"{1000 * long:.0f} ms for {len(joined[1]):,} characters"
    yield at_most("parse, time a character at ten times the length", growth, 1.5, "x", peer)


def _rate(parse_many: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    gc.collect()
    gc.freeze()  # or the garbage collector would walk one library's tables in another's time
    with one_core():
        return len(texts) / seconds(partial(parse_many, texts))
