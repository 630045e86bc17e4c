"""Build the two tables by which the store packs documents: ranks.bin and texts.dictionary.

Both are part of the store's format. Other tables need a new format and a migration, so this is a
record of how they were made, and no step of `make models`.

python -m tools.build.packing EXPORT.jsonl

EXPORT.jsonl is `streamgeo export` of some thousands of news articles and short texts. The tables
take from it only the commonest words, phrases of up to three, and places.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import wordfreq
from zstandard._cffi import ffi, lib  # type: ignore[import-not-found]

from streamgeo.document import Document
from streamgeo.languages import ranks
from streamgeo.languages import terms as t
from streamgeo.store import texts

LANGUAGES = ("es", "pt", "fr", "de", "it", "nl", "pl", "ru", "uk", "ar", "tr", "id")
TERMS_A_LANGUAGE, ENGLISH_TERMS = 2000, 40_000
PHRASE_BYTES, PLACE_BYTES = 80_000, 44_000
_FEWEST_DOCUMENTS = 8  # that a phrase must be in
_PHRASE = re.compile(r" [A-Za-z’']+")
_PLACE = re.compile(rb'"place_id":"\d+","geonameid":.*?"confidence":|"ancestors":\[.*?\]')


def ranked_terms(documents: Sequence[Document]) -> bytes:
    """English terms by how many documents have them, then those of each other language."""
    found = t.extract_terms([d.text for d in documents], [d.title for d in documents]).values
    uses = Counter(
        zip(found["id"].tolist(), (found["flags"] & ranks.OF_WORD).tolist(), strict=True)
    )
    table: dict[int, int] = {}

    def add(terms: Iterable[tuple[int, int]], count: int) -> None:
        stop = len(table) + count
        for id_, flags in terms:
            if len(table) < stop:
                table.setdefault(id_, flags)

    def listed(code: str, count: int) -> Iterable[tuple[int, int]]:
        words = wordfreq.top_n_list(code, count)
        terms = t.extract_terms(words, langs=[code] * len(words)).values
        return zip(terms["id"].tolist(), (terms["flags"] & ranks.OF_WORD).tolist(), strict=True)

    add((term for term, count in uses.most_common() if count > 2), ENGLISH_TERMS)
    add(listed("en", 4 * ENGLISH_TERMS), ENGLISH_TERMS - len(table))
    for code in LANGUAGES:
        add(listed(code, 4 * TERMS_A_LANGUAGE), TERMS_A_LANGUAGE)
    return np.array([(id_, 1, flags) for id_, flags in table.items()], t.TERM).tobytes()


def dictionary(documents: Sequence[Document]) -> bytes:
    samples = [document.to_json() for document in documents]
    places = Counter(part for sample in samples for part in set(_PLACE.findall(sample)))
    phrases = Counter(phrase for document in documents for phrase in _phrases(document.text))
    content = _best(phrases, PHRASE_BYTES) + _best_places(places) + _OF_FORMAT_1
    # This adds the entropy coder's tables. The package's own functions would choose the content.
    built, options = ffi.new("char[]", 2 * len(content)), {"compressionLevel": 3, "dictID": 1}
    sizes = ffi.new("size_t[]", list(map(len, samples)))
    size = lib.ZDICT_finalizeDictionary(
        built, len(built), content, len(content), b"".join(samples), sizes, len(sizes), options
    )
    return bytes(ffi.buffer(built, size))


def _phrases(text: str) -> set[bytes]:
    words = _PHRASE.findall(text)
    runs = {"".join(words[i : i + n]) for n in (1, 2, 3) for i in range(len(words) - n + 1)}
    return {run.encode() for run in runs if len(run) >= 5}


def _best(phrases: Counter[bytes], size: int) -> bytes:
    """The commonest last, where they are cheapest to refer to. None is the start of another."""
    chosen: dict[bytes, None] = {}
    for phrase, count in phrases.most_common():
        if size < 0 or count < _FEWEST_DOCUMENTS:
            break
        chosen[phrase], size = None, size - len(phrase)
        for part in phrase.rpartition(b" ")[0], phrase[phrase.find(b" ", 1) :]:
            if part in chosen:
                del chosen[part]
                size += len(part)
    return b"".join(reversed(chosen))


def _best_places(places: Counter[bytes]) -> bytes:
    chosen = b""
    for part, _ in places.most_common():
        if len(chosen) < PLACE_BYTES:
            chosen = part + chosen
    return chosen + _SKELETON


_SKELETON = (
    b',"lang":"en","places":[],"focus":null,"about":[],"sections":"alternatives":[],"role":"actor"}'
    b',{"text":""role":"name"},"role":"place"}],"focus":{"place_id":"","name":"","kind":"country",'
    b'"country":"GB","lat":,"lon":},"about":[{"place_id":""weight":1.0,"radius_km":,"ancestors":['
    b'],"alternatives":[],"role":"place"},{"text":"","field":"text","start":"disaster":0.0,'
    b'"crime":0.0,"protest":0.0,"environment":0.0},"topics":null,"context":null,"story":null,'
    b'"checksums":{"'
)
_OF_FORMAT_1 = (
    b'{"id":"","title":"","source":"","url":"https://www.","published":"T00:00:00Z","text":"",'
    b'"meta":{},"schema":1,"version":17,"received":17,"places":[{"text":"","field":"title",'
    b'"field":"text","start":,"end":,"place_id":"","geonameid":,"name":"","kind":"city",'
    b'"country":"US","admin1":null,"lat":,"lon":,"radius_km":,"confidence":0.9,"ancestors":['
    b'{"place_id":"","name":" County","kind":"admin2"},{"place_id":"","name":"","kind":"admin1"},'
    b'{"place_id":"6252001","name":"United States","kind":"country"},{"place_id":"6255149",'
    b'"name":"North America","kind":"continent"}],"alternatives":[]}],"focus":{"place_id":"",'
    b'"label":""},"focus":null,"sections":{"weather":0.0,"military":0.0,"politics":0.0,'
    b'"business":0.0,"education":0.0,"science":0.0,"health":0.0,"sports":0.0,"arts":0.0,'
    b'"fashion":0.0},"topics":{"model":1,"weights":[0.0]},"context":{"model":1,"by_terms":[0.0],'
    b'"by_place":[0.0,0.0,0.0]}}'
)


def main(export: Path) -> None:
    documents = list(map(Document.from_json, export.read_bytes().splitlines()))
    ranks.FILE.write_bytes(ranked_terms(documents))
    texts.FILE.write_bytes(dictionary(documents))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
