"""Whether a sentence's words put its event at a span: a linear model over hashed patterns."""

import numpy as np

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import floats, load, total
from streamgeo.languages import tokens as t
from streamgeo.places.gazetteer import schema
from streamgeo.places.network import Floats
from streamgeo.places.tagging import words as w
from streamgeo.places.tagging.candidates import Candidates
from streamgeo.places.tagging.words import VECTOR_WIDTH

# The atoms of a span, in the order in which `_extract` lists them. "left" and "right" are the words
# beside its run, with every name read as one word. "link" is the preposition that leads to it, and
# "outer" the one before that: "*fighting* (governor) *in* (outer) the *city* (noun) *of* (link) X".
_ATOMS = (
    "left1", "left2", "left3", "right1", "right2", "right3", "link", "noun", "before_noun", "outer",
    "governor", "reach", "kind", "outline", "head", "",
)  # fmt: skip
_TEMPLATES = (
    "left1", "left2", "right1", "right2", "left1 left2", "right1 right2", "left1 right1",
    "left1 left2 left3", "right1 right2 right3", "link", "link reach", "noun", "link noun",
    "link noun before_noun", "before_noun", "outer link", "outer link noun", "governor",
    "governor outer", "link right1", "link kind", "left1 kind", "right1 kind", "outline head",
    "outline link",
)  # fmt: skip
_POSITIONS = np.array(
    [[_ATOMS.index(atom) for atom in [*template.split(), "", ""][:3]] for template in _TEMPLATES],
    np.uint8,  # unsigned, so a kernel need not check for an index from the end
)
_LINKS = "in at on near of from to into by with for across outside inside over around against"
_PREPOSITIONS = np.array([*map(w.key_of, f"{_LINKS} between through off towards".split())])

BITS = 16
_LEFT, _RIGHT = 8, 4  # so many words on each side also count wherever they stand
_REACH = 7  # words, within which a preposition is sought
PATTERNS = len(_TEMPLATES) + _LEFT + _RIGHT
VECTORS = 5  # the words whose vectors count: left1, right1, noun, before_noun and governor
_NAME, _NUMBER = np.uint64(1), np.uint64(2)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(64 - BITS)
_SEEN = 2 * _REACH + 3  # words that are read on each side


def scene_features(candidates: Candidates) -> tuple[Integers, Integers]:
    """Each candidate's hashed patterns, and the vocabulary's rows of its words with vectors."""
    words, count = candidates.words, len(candidates.found)
    hashed, rows = np.empty((count, PATTERNS), np.int32), np.empty((count, VECTORS), np.int32)
    room = np.zeros((3, _SEEN), np.uint64), np.empty((2, _SEEN), np.int32)
    text = (words.tokens, words.bounds, words.roles, words.entries)
    _extract(candidates.found, *text, _POSITIONS, *room, hashed, rows)
    return hashed, rows


def scene_scores(candidates: Candidates, weights: Floats) -> Floats:
    """`weights` has one for each hash, and then one for each number of each vector."""
    scores = np.empty(len(candidates.found), np.float32)
    _score(*scene_features(candidates), w.vocabulary().vectors, weights, scores)
    return scores


@kernel
def _score(
    hashed: Integers, rows: Integers, vectors: Integers, weights: Floats, scores: Floats
) -> None:
    for n in range(len(scores)):
        score = np.float32(0)
        for k in range(PATTERNS):
            score += weights[hashed[n, k]]
        for k in range(VECTORS):
            vector = floats(load(vectors, (rows[n, k], 0), VECTOR_WIDTH))
            score += total(vector * load(weights, (1 << BITS) + k * VECTOR_WIDTH, VECTOR_WIDTH))
        scores[n] = score


@kernel
def _extract(
    found: Records,
    tokens: Records,
    bounds: Integers,
    roles: Integers,
    entries: Integers,
    templates: Integers,
    keys: Integers,
    seen: Integers,
    hashed: Integers,
    rows: Integers,
) -> None:
    left, right, atoms = keys[0], keys[1], keys[2]
    for n in range(len(found)):
        c = found[n]
        first, last = min(c.first, c.run_first), max(c.last, c.run_last)
        _walk(tokens, roles, entries, first, -1, bounds[c.row] - 1, left, seen[0])
        _walk(tokens, roles, entries, last, 1, bounds[c.row + 1], right, seen[1])
        link = _next_link(left, 0)
        outer = _next_link(left, link + 1) if link >= 0 else -1
        for k in range(3):
            atoms[k], atoms[3 + k] = left[k], right[k]
            atoms[6 + k] = left[link + k] if link >= 0 else np.uint64(0)
        for k in range(2):
            atoms[9 + k] = left[outer + k] if outer >= 0 else np.uint64(0)
        atoms[11], atoms[12] = min(link + 1, 4), c.kind + 32 * (c.cue > 0)
        atoms[13] = (first < c.first) + 2 * (last > c.last) + 4 * (c.name_kind == schema.DEMONYM)
        atoms[14] = tokens[last].key if last > c.last else np.uint64(0)
        for k in range(len(templates)):
            key = np.uint64(k + 1) * _MIX
            for j in range(3):
                key = (key ^ (key >> _SHIFT) ^ atoms[templates[k, j]]) * _MIX
            hashed[n, k] = key >> _SHIFT
        for k in range(_LEFT + _RIGHT):
            word = left[k] if k < _LEFT else ~right[k - _LEFT]
            hashed[n, len(templates) + k] = (word * _MIX) >> _SHIFT
        rows[n, 0], rows[n, 1] = seen[0, 0], seen[1, 0]
        rows[n, 2], rows[n, 3] = (seen[0, link + 1], seen[0, link + 2]) if link >= 0 else (-1, -1)
        rows[n, 4] = seen[0, outer + 1] if outer >= 0 else -1


@kernel
def _walk(
    tokens: Records,
    roles: Integers,
    entries: Integers,
    edge: int,
    step: int,
    stop: int,
    keys: Integers,
    seen: Integers,
) -> None:
    """List the words from `edge` to the end of its line, with a run of names as one word."""
    k, i = 0, edge + step
    wanted = _SEEN if step < 0 else _RIGHT
    while k < wanted and i != stop and abs(i - edge) < 2 * _SEEN:
        shape = tokens[i].shape
        if tokens[max(i, i - step)].shape & t.LINE_START:
            break
        if roles[i] & w.NAMELIKE and not shape & t.SENTENCE_START:
            if k == 0 or keys[k - 1] != _NAME:
                keys[k], seen[k], k = _NAME, -1, k + 1
        else:
            keys[k], seen[k] = _NUMBER if shape & t.DIGIT else tokens[i].key, entries[i]
            k += 1
            if step < 0 and roles[i] & w.IS_DOT and not roles[i - (i > 0)] & w.CAPITALISED:
                break
        i += step
    for rest in range(k, wanted):
        keys[rest], seen[rest] = 0, -1


@kernel
def _next_link(keys: Integers, start: int) -> int:
    for k in range(start, start + _REACH):
        linked = False
        for preposition in _PREPOSITIONS:
            linked |= keys[k] == preposition
        if linked:
            return k
    return -1
