"""Mending the teacher's labels where it errs by habit."""

import re
from collections import Counter

from streamgeo.places.gazetteer import Gazetteer, schema
from tools.train.augment import PLACE_LABELS, Labelled

# It calls these locations, and the gazetteer has only their namesakes: Earth, Texas.
OFF_THE_MAP = re.compile(
    "(the )?(earth|moon|sun|mercury|venus|mars|jupiter|saturn|uranus|neptune|pluto|europa|titan)",
    re.IGNORECASE,
)
_LOCATIVE = (" in ", " in the ", "In ", " near ")
_LEAST_LOCATIVE_SHARE, _LEAST_LOCATIVE_USES = 0.15, 2
_NOTABLE = 4.7  # prominence


def mended(corpora: list[list[Labelled]], gazetteer: Gazetteer) -> list[list[Labelled]]:
    """Without planets, and with "Benghazi" and "Sierra Leone" as places rather than people."""
    places = _place_names([item for items in corpora for item in items], gazetteer)
    return [[_mend(item, places) for item in items] for items in corpora]


def _place_names(items: list[Labelled], gazetteer: Gazetteer) -> set[str]:
    """The names of notable towns and areas in which things often happen."""
    uses, locative = Counter(), Counter()
    for item in items:
        for start, end, _ in item.entities:
            uses[name := item.text[start:end]] += 1
            locative[name] += item.text.endswith(_LOCATIVE, 0, start)
    return {
        name
        for name, count in locative.items()
        if count >= max(_LEAST_LOCATIVE_USES, _LEAST_LOCATIVE_SHARE * uses[name])
        and name[0].isupper()
        and _is_notable(name, gazetteer)
    }


def _is_notable(name: str, gazetteer: Gazetteer) -> bool:
    for row, how in gazetteer.readings(gazetteer.lookup(name))[:1].tolist():
        place = gazetteer.places[row]
        area = schema.COUNTRY <= place["kind"] <= schema.CITY
        return area and how <= schema.ABBREVIATION and place["prominence"] >= _NOTABLE
    return False


def _mend(item: Labelled, places: set[str]) -> Labelled:
    named = [(item.text[start:end], label) for start, end, label in item.entities]
    # "Austin" stays a person after "Lloyd Austin".
    parts = {(word, label) for name, label in named if " " in name for word in name.split()}
    entities = []
    for (start, end, _), (name, label) in zip(item.entities, named, strict=True):
        mistaken = name in places and (name, label) not in parts
        if mistaken and label not in (*PLACE_LABELS, "DATE"):
            entities.append((start, end, "GPE"))
        elif not (label == "LOC" and OFF_THE_MAP.fullmatch(name)):
            entities.append((start, end, label))
    return Labelled(item.text, entities)
