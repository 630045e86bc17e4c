"""The texts that the sections are trained and scored on."""

import re
from collections import Counter
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from streamgeo.arrays.ragged import Ragged
from streamgeo.languages.terms import extract_terms
from streamgeo.topics.sections.wordnet import SEEDS
from tools.train.corpora import read

DESKS = tuple(SEEDS)
CLASSES = (*DESKS, "nothing")
NEWS = ("guardian2019", "allsides", "cnn2026", "bbc2004", "wiki_current_events")
SHORT_SETS = ("wiki_current_events", "huffpost_headlines", "events_crisis_tweets", "geo_tweets")
OTHER_SUBJECTS = {"Law and crime", "violence_in_america", "food", "travel"}  # publishers' labels
MOST_EXTRA = 800  # of one section and length; more did not help
RESERVED = 5  # one in so many texts outside the two sets is kept for scoring the event sections


@dataclass(frozen=True)
class Examples:
    terms: Ragged
    ids: np.ndarray
    labels: np.ndarray  # positions in CLASSES, or -1
    headings: np.ndarray  # the publisher's own label
    long: np.ndarray
    headline: np.ndarray  # an article's title alone
    extra: np.ndarray  # labelled by its publisher, but not in sections_long or sections_short
    in_sets: np.ndarray  # in sections_long or sections_short
    test: np.ndarray  # in their `test` splits
    reserved: np.ndarray
    publishers: np.ndarray
    descriptions: Ragged  # the terms of further texts, which describe places and report no event

    def under(self, pattern):
        """Marks the texts whose heading matches."""
        distinct, positions = np.unique(self.headings, return_inverse=True)
        return np.array([bool(re.search(pattern, h, re.IGNORECASE)) for h in distinct])[positions]


def read_examples(shared):
    def corpus(name):
        return [{"set": name} | r for r in read(shared / "data" / "news" / f"{name}.jsonl.gz")]

    sets = corpus("sections_long") + corpus("sections_short")
    taken = {key for record in sets for key in (record["id"], record["text"][:200])}
    others = [r for name in NEWS for r in corpus(name) if not taken & {r["id"], r["text"][:200]}]
    counts = Counter()
    for record in sorted(others, key=_hash):
        outside = not OTHER_SUBJECTS.isdisjoint(record.get("labels", ()))
        section = "nothing" if outside else record.get("section")
        counts[kind := (section, record["set"] in SHORT_SETS)] += 1
        record.update(extra=not outside, section=section if counts[kind] <= MOST_EXTRA else None)
    # Everyday tweets show what a text about nothing is like, and that tweets are not all weather.
    chatter = [record | {"section": "nothing"} for record in corpus("geo_tweets")[::5]]
    # Tweets on the quakes, fires and explosions of 2012. Those of 2013 are left for scoring.
    accidents = [
        record | {"section": None}
        for record in corpus("events_crisis_tweets")[::2]
        if record["cluster"].startswith("2012") and "section" not in record
    ]
    records = sets + others + chatter + accidents
    records += [
        record | {"text": record["title"], "title": None, "headline": True}
        for record in records
        if record.get("title")
    ]
    chunks = [records[i : i + 2000] for i in range(0, len(records), 2000)]
    terms = [extract_terms([r["text"] for r in c], [r.get("title") for r in c]) for c in chunks]

    places = corpus("geo_wikipedia_us")[1::2]  # the other half is left for scoring

    def column(value, dtype=None):
        return np.array([value(record) for record in records], dtype)

    return Examples(
        terms=Ragged.concatenate(terms),
        ids=column(lambda r: r["id"], object),
        labels=column(lambda r: CLASSES.index(r["section"]) if r["section"] else -1),
        headings=column(lambda r: (r.get("labels") or [""])[0], object),
        long=column(lambda r: r["set"] not in SHORT_SETS and "headline" not in r),
        headline=column(lambda r: "headline" in r),
        extra=column(lambda r: r.get("extra", False)),
        in_sets=column(lambda r: "split" in r),
        test=column(lambda r: r.get("split") == "test"),
        reserved=column(lambda r: "split" not in r and _hash(r) // 7 % RESERVED == 0),
        publishers=column(lambda r: r["set"]),
        descriptions=extract_terms([r["text"] for r in places], [r["title"] for r in places]),
    )


def _hash(record):
    return crc32(record["id"].encode())
