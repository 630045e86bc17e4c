"""Which language a text is in: naive Bayes over its words, or the letters of rare ones."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import prefetch
from streamgeo.document import Document
from streamgeo.languages import tokens as t
from streamgeo.languages.description import ENGLISH, describe, described
from streamgeo.text.assets import load_arrays

# data/detector.npz has an entry for each feature and language that has it. A feature's 32-bit hash
# is split: its top picks a bucket of entries, and the rest is kept in the entry, above the
# language and the score. English is language 0.
CHECK_BITS, LANGUAGE_BITS, SCORE_BITS = 16, 8, 8
SCORE_UNIT = 32  # to a factor of ten in frequency
WORD_SEED, TRIPLE_SEED = t.FNV_BASIS, ~t.FNV_BASIS // np.uint64(3)
MOST_FOR_LETTERS = 4.0  # factors of ten: the highest score of a letter or a triple
EDGE = 32  # the space, which stands before and after a word's letters

# In factors of ten. Chosen on sentences of the training texts, and on English posts.
_ENGLISH_PRIOR, _DESCRIBED_PRIOR = 4.0, 2.0  # the other languages start at 0
_HINT = 6.0
_LEAST = 1.5  # less than this is no evidence
_LEAST_A_WORD = 0.75  # a text that scores less is in a language that the table lacks
_NAME_WEIGHT = 0.25  # of a capitalised word or a number's unit, which may come from anywhere
_IDEOGRAPH_WEIGHT = 0.7

_OPENING, _MIDDLE = 200, 120  # the characters that are read, at these two places of a long text
_MIX = np.uint64(0x9E3779B97F4A7C15)
_BUCKET_SHIFT = np.uint64(32 + CHECK_BITS)
_ASCII, _LATIN, _LAST = 0x80, 0x370, 0xFFFF  # where these end; the last, the tables
_AT, _HASH, _COLON, _SLASH = b"@#:/"
# A feature that waits to be looked up. A word's letters are `first:stop`, and count by `share`.
_FEATURE = np.dtype(
    [
        ("key", "u8"),
        ("weight", "f8"),
        ("share", "f8"),
        ("first", "i8"),
        ("stop", "i8"),
        ("ascii", "?"),
    ],
    align=True,
)
_MOST_FEATURES = 3 * (_OPENING + 2 * _MIDDLE + 2)  # of a sample: words, letters and triples
_TAG = re.compile(r"[^\W\d_]+")
_OLD_CODES = {"iw": "he", "nb": "no", "nn": "no", "fil": "tl", "eng": ENGLISH, "english": ENGLISH}


def detect(texts: Sequence[str], hints: Sequence[str | None] | None = None) -> list[str | None]:
    """Each text's language as an ISO 639-1 code, or None if it gives no evidence.

    A hint, such as "pt-BR", decides unless the text clearly says otherwise.

    >>> detect(["Hail hit the coast.", "Pożar wybuchł nad ranem.", "東京で大雨", "12:45"])
    ['en', 'pl', 'ja', None]
    """
    table, codes = load_arrays("detector"), _codes()
    claimed = [language_code(hint) if hint else None for hint in hints or [None] * len(texts)]
    chars = t.code_points([_sample(text) for text in texts])
    found = np.array([codes.get(code, -1) for code in claimed], np.int64)
    letters = (chars.values, chars.offsets, load_arrays("characters")["classes"], table["lower"])
    room = np.empty(_MOST_FEATURES, _FEATURE), np.empty(len(codes))
    _detect(*letters, table["buckets"], table["entries"], _priors(), *room, found)
    names = [*codes, None]
    # The table cannot contradict a claim of a language that it lacks, except with plain English.
    return [
        names[i] if code in codes or code is None or i == 0 else code
        for i, code in zip(found.tolist(), claimed, strict=True)
    ]


def detect_documents(documents: Sequence[Document]) -> None:
    """Set each document's `lang`."""
    texts = [f"{d.title[:_MIDDLE]}\n{_sample(d.text)}" if d.title else d.text for d in documents]
    for document, code in zip(documents, detect(texts, [*map(_hint, documents)]), strict=True):
        document.lang = code


@lru_cache(maxsize=1024)
def language_code(claim: str) -> str | None:
    """The ISO 639-1 code in what an input calls its language.

    >>> [language_code(claim) for claim in ("pt-BR", "German", "zh_Hans", "in", "und")]
    ['pt', 'de', 'zh', 'id', None]
    """
    tag = match[0].lower() if (match := _TAG.match(claim.strip())) else ""
    if tag in _OLD_CODES or tag in _codes():
        return _OLD_CODES.get(tag, tag)
    for language in map(describe, described()):
        if tag == language.name.lower() or tag in language.aliases.split():
            return language.code
    return tag if len(tag) == 2 and tag.isascii() else None


@cache
def _codes() -> dict[str | None, int]:
    return {code: i for i, code in enumerate(load_arrays("detector")["codes"].tolist())}


@cache
def _priors() -> NDArray[np.float64]:
    priors = dict.fromkeys(described(), _DESCRIBED_PRIOR) | {ENGLISH: _ENGLISH_PRIOR}
    return np.array([priors.get(code or "", 0.0) for code in _codes()])


def _hint(document: Document) -> str | None:
    meta = document.meta
    claim = document.lang_hint or meta.get("lang") or meta.get("language") or meta.get("langs")
    claim = claim[0] if isinstance(claim, list) and claim else claim
    return claim[:40] if isinstance(claim, str) else None


def _sample(text: str) -> str:
    if len(text) <= _OPENING + 2 * _MIDDLE + 2:  # a sample with its title is not cut again
        return text
    middle = max(_OPENING, len(text) // 2)
    return f"{text[:_OPENING]} {text[middle : middle + _MIDDLE]}"


@kernel
def mix(key: np.uint64, char: int) -> np.uint64:
    """A feature's key with one more character. Its top half is the feature's hash."""
    return (key ^ (key >> np.uint64(32)) ^ np.uint64(char)) * _MIX


@kernel
def _list_words(
    chars: NDArray[np.uint32],
    start: int,
    stop: int,
    classes: NDArray[np.uint8],
    lower: NDArray[np.uint16],
    features: NDArray[np.void],
) -> tuple[int, float]:
    """List a text's words, without its links and handles. Gives their number and total weight."""
    i, count, total, opening, in_name = start, 0, 0.0, True, False
    while i < stop:
        char = chars[i]
        kind = classes[char if char < _LAST else _LAST]
        if char == _AT or (char == _COLON and chars[i + 1] == _SLASH and i + 1 < stop):
            while i < stop and EDGE < chars[i] < _ASCII:
                i += 1
        elif kind == t.IDEOGRAPH:
            new = features[count]
            new.key, new.weight = mix(WORD_SEED, lower[char]), _IDEOGRAPH_WEIGHT
            new.first = new.stop = 0
            i, count, total = i + 1, count + 1, total + _IDEOGRAPH_WEIGHT
        elif kind < t.LOWER_CASE:
            opening |= kind == t.NEWLINE
            i += 1
        else:
            first, key, shouted, bits = i, WORD_SEED, True, 0
            while i < stop and chars[i] < _LAST and classes[chars[i]] >= t.MARK:
                key = mix(key, lower[chars[i]]) if lower[chars[i]] else key
                shouted &= classes[chars[i]] == t.UPPER_CASE
                i, bits = i + 1, bits | chars[i]
            if i + 1 < stop and chars[i] == _COLON and chars[i + 1] == _SLASH:
                continue
            name = kind == t.UPPER_CASE and char < _LATIN  # in another script, it says enough
            following = classes[min(chars[i + 1], _LAST)] if i + 1 < stop else t.SPACE
            particle = in_name and i - first <= 3 and following == t.UPPER_CASE  # "Rio de Janeiro"
            unit = first > start + 1 and classes[min(chars[first - 2], _LAST)] == t.NUMERAL
            hashtag = first > start and chars[first - 1] == _HASH
            weight = _NAME_WEIGHT if name or particle or unit else 1.0
            if hashtag or (name and (opening or shouted)):
                weight = 2 * _NAME_WEIGHT
            weight *= 0.5 if (i - first == 1) & (char < _ASCII) else 1.0
            total, opening, in_name = total + weight, False, name and not opening
            new, count = features[count], count + 1
            new.key, new.weight, new.share = key, weight, weight / 2 if name else weight
            new.first, new.stop, new.ascii = first, i, bits < _ASCII
    return count, total


@kernel
def _is_settled(
    scores: NDArray[np.float64],
    priors: NDArray[np.float64],
    needed: float,
    features: NDArray[np.void],
    first: int,
    stop: int,
) -> bool:
    """Whether English has the score `needed`, and a lead that these letters cannot overturn."""
    rival = 0.0
    for k in range(1, len(scores)):
        rival = scores[k] if scores[k] > rival else rival
    for n in range(first, stop):
        rival += features[n].weight * MOST_FOR_LETTERS
    return (scores[0] > rival) & (scores[0] - priors[0] >= needed)


@kernel
def _detect(
    chars: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    classes: NDArray[np.uint8],
    lower: NDArray[np.uint16],
    buckets: NDArray[np.int32],
    entries: NDArray[np.uint32],
    priors: NDArray[np.float64],
    features: NDArray[np.void],
    scores: NDArray[np.float64],
    found: NDArray[np.int64],
) -> None:
    """`found` comes with each text's hinted language and leaves with its language; -1 is none."""
    for text in range(len(found)):
        for k in range(len(scores)):
            scores[k] = priors[k] + _HINT * (k == found[text])
        count, words = _list_words(chars, bounds[text], bounds[text + 1], classes, lower, features)
        needed = max(_LEAST, _LEAST_A_WORD * words)
        n = fetched = best = 0
        while n < count:  # grows, by the letters of the words
            if n == fetched:  # so that the waits for memory overlap
                if n and _is_settled(scores, priors, needed, features, n, count):
                    break
                for k in range(n, count):
                    at = buckets[features[k].key >> _BUCKET_SHIFT]
                    prefetch(entries, at)
                    prefetch(entries, at + 16)
                fetched = count
            feature, known, n = features[n], False, n + 1
            hashed, weight = np.int64(feature.key >> np.uint64(32)), feature.weight / SCORE_UNIT
            bucket, check = hashed >> CHECK_BITS, hashed & ((1 << CHECK_BITS) - 1)
            for i in range(buckets[bucket], buckets[bucket + 1]):
                if entries[i] >> (LANGUAGE_BITS + SCORE_BITS) == check:
                    language, known = (entries[i] >> SCORE_BITS) & ((1 << LANGUAGE_BITS) - 1), True
                    scores[language] += weight * (entries[i] & ((1 << SCORE_BITS) - 1))
            for j in range(feature.first, 0 if known & feature.ascii else feature.stop):
                if chars[j] >= _ASCII:  # letters alone, less so in a script that has no others
                    new, count = features[count], count + 1
                    new.key, new.first, new.stop = mix(TRIPLE_SEED, lower[chars[j]]), 0, 0
                    new.weight = feature.share if chars[j] < _LATIN else feature.share / 2
                if not known:
                    key = mix(TRIPLE_SEED, lower[chars[j - 1]] if j > feature.first else EDGE)
                    key = mix(key, lower[chars[j]])
                    new, count = features[count], count + 1
                    new.key = mix(key, lower[chars[j + 1]] if j + 1 < feature.stop else EDGE)
                    new.weight, new.first, new.stop = feature.share, 0, 0
        for k in range(len(scores)):
            best = k if scores[k] > scores[best] else best
        if scores[best] - priors[best] >= needed:
            found[text] = best
