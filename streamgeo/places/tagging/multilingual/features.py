"""What the network sees of a candidate. Training and tagging both use this.

A feature is a hash of up to three atoms. Most mean the same in every language, which is how the
tagger reads a language that it had no labels for.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from streamgeo.arrays.hash_table import find
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import store_each
from streamgeo.languages import tokens as t
from streamgeo.languages import words as w
from streamgeo.languages.description import Language
from streamgeo.places.tagging.multilingual import context as c
from streamgeo.places.tagging.multilingual.candidates import BARE

# The tokens that are looked at. "lead" and "head" are the ends of the run of capitalised words
# around the candidate, and "before" and "after" are the run's neighbours.
_AROUND = (
    "first", "last", "left1", "right1", "left2", "right2", "lead", "head", "before", "after",
    "left3", "right3",
)  # fmt: skip
# Of each: its word, its stem, its class (its cue, its shape, and whether a listed name has it), its
# last three and two letters, how usual it is, and what it is in English.
_ASPECTS = ("", ".stem", ".class", ".tail", ".end", ".usual", ".english")
# Of the whole. "script" also tells how the language uses capitals. "across" is how frequent the
# words are that would straddle its ends, "whole" how frequent it is as one word, and "body" how
# frequent its first two characters are, and all but its last.
_SPAN_ATOMS = (
    "lang", "script", "match", "score", "kind", "size", "outline", "cue", "style", "text",
    "rarity", "across", "whole", "body",
)  # fmt: skip
TEMPLATES = (
    "lang match", "script match score", "match kind", "script score outline", "script size match",
    "lang outline first.class", "cue match script", "style first.class match",
    "rarity match script", "rarity score", "across match size", "whole score size", "text",
    "lang text", "first.stem", "last.stem", "lead.stem outline", "head.stem outline",
    "first.usual match script", "last.usual outline script", "first.usual first.class lang",
    "first.english match", "last.english outline", "left1.english left1.class",
    "right1.english right1.class", "script last.tail", "lang last.end match",
    "script first.tail size", "lang left1", "lang right1", "lang left2", "lang right2",
    "lang left2 left1", "lang right1 right2", "script left1", "script right1",
    "script left1.stem match", "script right1.stem match", "lang before outline",
    "lang after outline", "lang left3.stem", "lang right3.stem", "script left1.end left1.class",
    "script right1.end right1.class", "left1.class match", "right1.class match",
    "left2.class left1.class", "right1.class right2.class", "left1.class right1.class script",
    "left3.class left2.class left1.class", "right1.class right2.class right3.class",
    "lead.class head.class outline", "before.class after.class outline",
    "first.class last.class size", "left1.class first.usual", "left1.class score",
    "body size match", "body last", "body across", "across last", "script first match",
)  # fmt: skip

_ATOMS = (*(token + aspect for token in _AROUND for aspect in _ASPECTS), *_SPAN_ATOMS, "")
_POSITIONS = np.array(
    [[_ATOMS.index(a) for a in [*x.split(), "", ""][:3]] for x in TEMPLATES], np.uint8
)
_TOKENS, _EACH = len(_AROUND), len(_ASPECTS)
_SHAPE = t.WORD | t.CAPITAL | t.UPPER | t.HASHTAG | t.SENTENCE_START | t.DIGIT | t.HANDLE | t.LINK
_NAMELESS = t.DIGIT | t.HANDLE | t.LINK  # all tokens of such a shape count as one word
_MIX = np.uint64(0x9E3779B97F4A7C15)


class English(NamedTuple):
    """What English uses some words for, such as surnames. The last of `classes` is for others."""

    slots: NDArray[np.int32]
    keys: NDArray[np.uint64]
    classes: NDArray[np.uint8]


def extract(
    context: c.Context, found: w.Records, names: w.Records, language: Language, english: English
) -> NDArray[np.uint32]:
    """A row of hashes for each candidate, one for each of TEMPLATES."""
    atoms, hashes = np.zeros(len(_ATOMS), np.uint64), np.empty((len(found), len(TEMPLATES)), "u4")
    kin = language.kin or language.code
    for atom, value in (("lang", kin), ("script", language.script + language.capitals)):
        atoms[_ATOMS.index(atom)] = xxh3_64_intdigest(value.encode())
    _extract(context, found, names, w.word_list(language.code), english, _POSITIONS, atoms, hashes)
    return hashes


@kernel
def phrase_zipf(context: c.Context, known: w.WordList, first: int, last: int, row: int) -> int:
    """How frequent some characters are as one word, in tenths of a Zipf unit."""
    if first < context.bounds[row] or last >= context.bounds[row + 1]:
        return 0
    key = np.uint64(0)
    for i in range(first, last + 1):
        key = w.join(key, context.tokens[i].key)
    return known.facts[w.position(known, key)].zipf + 0


@kernel
def _extract(
    context: c.Context,
    found: w.Records,
    names: w.Records,
    known: w.WordList,
    english: English,
    templates: NDArray[np.uint8],
    atoms: NDArray[np.uint64],
    hashes: NDArray[np.uint32],
) -> None:
    tokens, words, marks, bounds, styles, _ = context
    for n in range(len(found)):
        own = found[n]
        first, last, lead, head = own.first + 0, own.last + 0, own.lead + 0, own.head + 0
        around = (
            first, last, first - 1, last + 1, first - 2, last + 2, lead, head, lead - 1, head + 1,
            first - 3, last + 3,
        )  # fmt: skip
        for k in range(_TOKENS):
            i, at = around[k], k * _EACH
            if not bounds[own.row] <= i < bounds[own.row + 1]:
                for j in range(_EACH):
                    atoms[at + j] = 0
                continue
            shape, word = tokens[i].shape & _SHAPE, words[i]
            nameless = np.uint64(shape & _NAMELESS)
            atoms[at] = nameless if nameless else tokens[i].key
            atoms[at + 1] = nameless if nameless else word.stem
            cue = marks[i].ending if i < first or k == 1 else marks[i].cue
            listed = marks[i].listed * (i < first or i > last)
            sign = tokens[i].key & np.uint64(0xFFFF) if not shape & t.WORD else np.uint64(0)
            sort = (
                shape | cue << 16 | listed << 24 | word.script << 26 | (word.traits & w.STOP) << 28
            )
            atoms[at + 2] = np.uint64(sort + 1) | sign << np.uint64(32)
            atoms[at + 3], atoms[at + 4] = word.tail, word.tail & np.uint64(0xFFFFFFFF)
            native = min(max(word.zipf - max(word.english, 28) + 5, 0) // 7, 3)
            atoms[at + 5] = word.zipf // 8 | native << 4 | min(word.small, 3) << 8
            atoms[at + 6] = 0
            if k < 4 and shape & t.CAPITAL:
                key = tokens[i].key >> np.uint64(32)
                entry = find(english.slots, english.keys, key)
                if entry < 0:
                    entry = find(english.slots, english.keys, word.stem >> np.uint64(32))
                atoms[at + 6] = english.classes[entry]

        match, score, kind, text = own.way + 0, 0, 0, np.uint64(0)
        if own.name >= 0:
            name = names[own.name]
            match |= name.fit << 4
            score, kind = int(min(name.score, 9) * 2), 1 + name.kind + 32 * name.home
        for i in range(first, last + 1):
            text = w.join(text, words[i].stem)
        across, whole = 0, max(words[first].zipf, words[first].bare_zipf) // 10 * (first == last)
        body = 0
        letters = min(own.end - own.start, 6)
        if words[first].script != w.SPACED_SCRIPT:
            whole = phrase_zipf(context, known, first, last, own.row) // 10
            left = phrase_zipf(context, known, first - 1, first, own.row) // 10
            across = left + 8 * (phrase_zipf(context, known, last, last + 1, own.row) // 10)
            body = 1 + phrase_zipf(context, known, first, first + 1, own.row) // 10
            body += 16 * (phrase_zipf(context, known, first, last - 1, own.row) // 10)
        elif own.way == BARE:
            across = words[first].zipf // 10 + 8 * (words[first].bare_zipf // 10)
        own_atoms = (
            match, score, kind, min(last - first, 3) + 4 * letters,
            (lead < first) + 2 * (head > last) + 4 * (first < last) + 8 * (own.name >= 0),
            own.cue, styles[own.row], text,
            whole + 8 * min(words[first].small, 3) * (first == last), across, whole, body,
        )  # fmt: skip
        store_each(atoms, _TOKENS * _EACH + 2, own_atoms)  # after "lang" and "script"
        for k in range(len(templates)):
            key = np.uint64(k + 1) * _MIX
            for j in range(3):
                key = (key ^ (key >> np.uint64(32)) ^ atoms[templates[k, j]]) * _MIX
            hashes[n, k] = key >> np.uint64(32)
