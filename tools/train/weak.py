"""Examples for the ranker and the judge that no person has labelled."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from streamgeo.places.gazetteer import Gazetteer
from streamgeo.places.spans import HAS_PARENT, IS_PARENT, Tagger
from tools.train.augment import PLACE_LABELS, Augmenter, Labelled, homonyms, sentences
from tools.train.corpora import Record, corpus, read
from tools.train.gold import Part
from tools.train.tagger import labelled, state_codes

# Each corpus, how many of its documents are read, and their weight in training.
NEWS = (("cnn2026", 2603, 0.2), ("allsides", 2500, 0.2), ("wiki_current_events", 30_000, 0.1))
WIKTOR_WEIGHT = 0.03  # its places were chosen for being small namesakes
VARIANT_WEIGHT = 0.12
_PLAIN_LABELS = (*PLACE_LABELS, "PERSON", "DATE", "TIME", "CARDINAL", "ORDINAL")
_OFF_THE_MAP = re.compile("(the )?(earth|moon|mars|venus|jupiter|saturn|mercury|neptune)", re.I)
_OPENING = 3000  # characters


def ranker_parts(shared: Path, tagger: Tagger, gazetteer: Gazetteer) -> list[Part]:
    """News that names a parent, such as "Paris, Texas" without its Texas; and WikToR."""
    parts = []
    for name, count, weight in NEWS:
        records = corpus(shared, f"news/{name}")
        records = [_opening(record) for record in records[:: len(records) // count]]
        hidden = _hide_parents(Part(name, records, 0, tagger, gazetteer))
        parts.append(Part(name, hidden, weight, tagger, gazetteer))
    wiktor = [_opening(record) for record in corpus(shared, "geo/wiktor.train")[::2]]
    return [*parts, Part("wiktor", wiktor, WIKTOR_WEIGHT, tagger, gazetteer)]


def judge_part(shared: Path, labelled_news: Path, tagger: Tagger, gazetteer: Gazetteer) -> Part:
    """What the gold lacks: famous names that are no place or no town, and towns in the wrong state.

    Sentences with organisations are left out, as the teacher does not look inside their names.
    """
    items = labelled(read(labelled_news / "cnn2026.jsonl"))
    pool = [
        sentence
        for item in items
        for sentence in sentences(item)
        if all(label in _PLAIN_LABELS for *_, label in sentence.entities)
    ]
    swap, named = Augmenter(gazetteer, state_codes(shared)).swap, [s for s in pool if s.entities]
    natural = [s for s in named if any(label == "LOC" for *_, label in s.entities)]
    records = [
        {"id": str(i), "text": item.text, "toponyms": list(_unlocated_toponyms(item))}
        for i, item in enumerate([*map(swap, named[::2]), *homonyms(pool), *natural * 3])
    ]
    return Part("variants", records, VARIANT_WEIGHT, tagger, gazetteer)


def _unlocated_toponyms(item: Labelled) -> Iterator[Record]:
    for start, end, label in item.entities:
        if label in PLACE_LABELS and not _OFF_THE_MAP.fullmatch(item.text, start, end):
            yield {"start": start, "end": end, "lat": None, "no_town": label == "LOC"}


def _opening(record: Record) -> Record:
    return record | {"text": record["text"][:_OPENING]}


def _hide_parents(part: Part) -> list[Record]:
    """For each document, its first name that has a parent as gold, and the parent cut out."""
    spans, records = part.names.spans, {}
    for i in np.flatnonzero(
        (spans["link"][:-1] == HAS_PARENT) & (spans["link"][1:] & IS_PARENT > 0)
    ):
        head, parent = part.spans[i : i + 2]
        text = part.records[head["document"]]["text"]
        if head["document"] not in records and text[head["end"] : parent["start"]] == ", ":
            place = part.gazetteer.place(int(part.names.readings[head["name"]]["place"][0]))
            gold = head | vars(place) | {"text": text[head["start"] : head["end"]]}
            text = text[: head["end"]] + text[parent["end"] :]
            records[head["document"]] = {"id": str(i), "text": text, "toponyms": [gold]}
    return list(records.values())
