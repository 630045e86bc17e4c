"""The gazetteer's names that are one step of transliteration away: "Khan Touman", "Khan Tuman"."""

import re
import unicodedata

import numpy as np

from streamgeo.arrays.dtypes import Integers
from streamgeo.arrays.hash_table import find_all
from streamgeo.arrays.kernel import kernel
from streamgeo.languages.tokens import FNV_BASIS, FNV_PRIME
from streamgeo.places.gazetteer.matching import Lexicon, extend

# Letters that stand for each other, and letters that come and go. Any may also be doubled.
_ALIKE = ("aeiouy", "kqc", "vwb", "jyg", "sz", "sc", "dt", "fp", "gq", "uw")
_OPTIONAL = np.frombuffer(b"aeiouhy ", np.uint8)
_SUBSTITUTES = np.zeros((128, 12), np.uint8)  # each letter's, followed by zeros
for _letter in set("".join(_ALIKE)):
    _others = "".join(
        sorted({o for group in _ALIKE if _letter in group for o in group} - {_letter})
    )
    _SUBSTITUTES[ord(_letter), : len(_others)] = list(_others.encode())

_SPACE = ord(" ")
_SPELLABLE = re.compile(r"(?=.{5,24}$)[a-z]+(?: [a-z]+){0,2}")
_MARKS = re.compile("[\u0300-\u036f'’ʻ`]")
_ARTICLE = re.compile(r"^[ae](?:[ldnrstz]|sh) ")  # of Arabic names
# How newspapers spell Arabic and South Asian names, and how gazetteers do.
_SCHOLARLY = {"ee": "i", "oo": "u", "ou": "u", "ei": "ay", "ai": "ay", "eh": "ah", "el ": "al "}
_POPULAR = re.compile("|".join(_SCHOLARLY))
_EDITS = _SUBSTITUTES.shape[1] + len(_OPTIONAL) + 2  # at one position
_MOST = 32


def similar_names(text: str, lexicon: Lexicon) -> list[int]:
    """The positions in `lexicon.names` of other spellings of a name in Latin letters."""
    plain = _MARKS.sub("", unicodedata.normalize("NFD", text.lower())).replace("-", " ")
    if not _SPELLABLE.fullmatch(plain):
        return []
    scholarly = _POPULAR.sub(lambda match: _SCHOLARLY[match[0]], plain)
    forms = dict.fromkeys((plain, scholarly, _ARTICLE.sub("", plain)))
    keys, count = np.empty(_EDITS * sum(len(form) + 1 for form in forms), np.uint64), 0
    for form in forms:
        letters = np.frombuffer(form.encode(), np.uint8)
        count = _list_edits(letters, _SUBSTITUTES, _OPTIONAL, keys, count)
    found = find_all(lexicon.slots, lexicon.keys, keys[:count])
    names = [name for name in found[found >= 0].tolist() if lexicon.names["count"][name]]
    return list(dict.fromkeys(names[:_MOST]))


@kernel
def _list_edits(
    letters: Integers, substitutes: Integers, optional: Integers, keys: Integers, count: int
) -> int:
    """Add the word's own key, and that of each substitute, insertion and deletion in it."""
    for at in range(len(letters) + 1):
        letter = letters[at] if at < len(letters) else 0
        previous = letters[at - 1] if at else 0
        droppable = letter == previous
        for other in optional:
            droppable |= letter == other
        for edit in range(_EDITS):
            k = edit - substitutes.shape[1]
            if k < 0:
                new, dropped, tried = substitutes[letter, edit], 1, substitutes[letter, edit] > 0
            elif k <= len(optional):
                new, dropped, tried = optional[k] if k < len(optional) else previous, 0, True
            else:
                new, dropped, tried = 0, 1, droppable
            if tried:
                keys[count], count = _edited_key(letters, at, new, dropped), count + 1
    return count


@kernel
def _edited_key(letters: Integers, at: int, new: int, dropped: int) -> np.uint64:
    """The key of the name with the letter `new`, unless it is 0, for `dropped` letters at `at`."""
    key, word = np.uint64(0), FNV_BASIS
    for i in range(len(letters) + 1 - dropped):
        letter = letters[i] if i < at else new if i == at else letters[i - 1 + dropped]
        if letter == _SPACE:
            key, word = extend(key, word), FNV_BASIS
        elif letter:
            word = (word ^ np.uint64(letter)) * FNV_PRIME
    return extend(key, word)
