"""English names, abbreviations and demonyms, from WordNet, countryinfo and us."""

import re
from pathlib import Path

import orjson

from streamgeo.places.gazetteer import schema
from streamgeo.places.gazetteer.schema import ABBREVIATION, ALTERNATE, CODE, DEMONYM
from streamgeo.places.gazetteer.tables import Draft
from tools.build import wordnet
from tools.build.gazetteer.world import World, kind

_STATE = re.compile(r'"abbr": "(\w\w)",.*?"ap_abbr": (?:"(.*?)"|None)', re.DOTALL)
_LOCATIONS = (15, 17)  # WordNet's files of locations and of natural objects
_PEOPLE = re.compile(r".+(?:an|i|er|ite|ot)")  # the demonyms that take a plural
_NOTABLE = 100_000


def add(world: World, sources: Path) -> None:
    for code, short in _STATE.findall((sources / "us/us/states.py").read_text("utf-8")):
        if state := world.areas.get(f"US.{code}"):
            world.call(state, [code], CODE)
            world.call(state, [short] if "." in short else [], ABBREVIATION)
    for path in sorted((sources / "countryinfo/countryinfo/data").glob("*.json")):
        facts = orjson.loads(path.read_bytes())
        country = world.countries.get(facts.get("ISO", {}).get("alpha2"))
        # Small territories are listed with the demonym of the country that they belong to.
        if country and country.population > 30_000:
            call_people(world, country, re.split(r", *| or |/", facts.get("demonym") or ""))
    _add_wordnet(world)


def call_people(world: World, draft: Draft, demonyms: list[str]) -> None:
    plurals = [f"{word}s" for word in demonyms if _PEOPLE.fullmatch(word)]
    world.call(draft, demonyms + plurals, DEMONYM)


def _add_wordnet(world: World) -> None:
    """WordNet says which of GeoNames' untagged names are English, and has the adjectives."""
    synsets = wordnet.synsets()
    meant: dict[str, Draft] = {}
    for synset in synsets.values():
        instance = any(symbol == "@i" for symbol, _ in synset.pointers)
        if instance and synset.lexfile in _LOCATIONS and (draft := _match(world, synset, synsets)):
            meant[synset.id] = draft
            listed = {name for name, how in draft.names if how == ALTERNATE}
            world.call(draft, [word for word in synset.words if word in listed and "." not in word])
    for synset in synsets.values():
        for symbol, target in synset.pointers:
            if symbol == "\\" and synset.id[0] == "a" and target in meant:
                draft = meant[target]
                words = [w for w in synset.words if w[0].isupper() and not _names(world, w, draft)]
                call_people(world, draft, words)


def _names(world: World, word: str, draft: Draft) -> bool:
    return any(other is draft for other in world.named(word))


def _match(
    world: World, synset: wordnet.Synset, synsets: dict[str, wordnet.Synset]
) -> Draft | None:
    """The notable place with one of the synset's words, inside an area that WordNet puts it in."""
    wholes = [synsets[target] for symbol, target in synset.pointers if symbol == "#p"]
    areas = {draft.id for whole in wholes for draft in world.named(*whole.words)}
    classes = " ".join(synsets[t].words[0] for symbol, t in synset.pointers if symbol == "@i")
    is_town = re.search("city|capital|town|port", classes) is not None
    for draft in world.named(*synset.words):
        if draft.population < _NOTABLE or is_town != (kind(draft) == schema.CITY):
            continue
        whole = kind(draft) in (schema.COUNTRY, schema.CONTINENT) and draft.name in synset.words
        if whole and re.search("country|nation|continent", classes):
            return draft
        is_area = draft.feature == "ADM1" or "county" in classes
        if (is_town or is_area) and any(area.id in areas for area in world.lineage(draft)):
            return draft
    return None
