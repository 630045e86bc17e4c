"""Build data/detector.npz from wordfreq's word lists.

python -m tools.build.detector
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
import regex
import wordfreq

from streamgeo.languages import detection as d
from streamgeo.languages import tokens
from streamgeo.text.assets import DATA
from tools.build.characters import classify, simplified

# Malay is so like Indonesian that it is best read as that.
_LEFT_OUT = {"ms"}
_CODES = {"fil": "tl", "nb": "no", "sh": "hr"}
_SERBIAN = dict(
    zip(
        ["lj", "nj", "dž", *"abvgdđežzijklmnoprstćufhcčš"],
        "љњџабвгдђежзијклмнопрстћуфхцчш",
        strict=True,
    )
)
# Scripts that one language has nearly to itself, by the start of their letters' Unicode names.
_SCRIPTS = {
    "THAI": "th", "LAO": "lo", "KHMER": "km", "MYANMAR": "my", "GEORGIAN": "ka", "ARMENIAN": "hy",
    "ETHIOPIC": "am", "SINHALA": "si", "GUJARATI": "gu", "GURMUKHI": "pa", "TELUGU": "te",
    "KANNADA": "kn", "MALAYALAM": "ml", "ORIYA": "or", "TIBETAN": "bo", "THAANA": "dv",
}  # fmt: skip
# Model-written: the commonest words of some languages that wordfreq lacks, so that their texts are
# not taken for a neighbour's.
_COMMONEST = {
    "sw": "na ya wa kwa katika ni za la cha kuwa hiyo huo kwamba watu baada lakini pia hata alisema"
    " amesema kutoka vya hilo huko mji nchi serikali mwaka sana wengi yao wake kama zaidi hii",
    "so": "oo ka ay ku iyo ee in uu ayaa soo la ah u waxaa waxa ayuu ugu aan lagu mid sheegay kale"
    " magaalada dalka dowladda kuwa loo ayay sida inay kala badan ahaa gobolka",
    "ha": "da a ya na ta ba cikin wanda kuma sun daga ne ce mai za yi su don wani game kan suka"
    " shi ga zuwa bayan mutane kasar jihar wannan amma domin sai aka",
    "et": "ja on ei et ka oli kui mis ta see ning aga oma siis või kes selle seda veel pole nii"
    " kuid ütles pärast juba üle aastal kus välja vaid",
    "sq": "të e në i dhe për me një që nga ka është së më se u nuk do si janë edhe por pas tij"
    " duke kanë ishte mund këtë shumë sipas",
    "eu": "eta da ez du bat ere dira izan dute zuen baina bere egin dela dago beste hau edo behar"
    " zen ditu esan duen gaur arte baino oso dituzte",
    "az": "və bu ilə bir üçün ki da də olan edib olub isə üzrə sonra görə qeyd edir hər daha öz"
    " tərəfindən barədə kimi əsasən bildirib məlumat olaraq",
}
_COMMONEST_SCORE = 5.0

# Frequencies as powers of ten: a feature scores by how far it lies above its floor.
_RAREST_WORD, _RAREST_ENGLISH, _WORD_FLOOR = -5.2, -5.9, -6.4
_RAREST_IDEOGRAPH, _IDEOGRAPH_FLOOR = -6.0, -6.5
_TRIPLE_FLOOR, _TRIPLE_WEIGHT = -4.7, 0.25
_LETTER_FLOOR, _LETTER_WEIGHT = -3.3, 0.7
_WORDS_FOR_TRIPLES = 25_000
_PIECE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]|[\p{L}\p{M}]+")


@cache
def frequencies() -> dict[str, Mapping[str, float]]:
    """Each language's words, the most frequent first, by ISO 639-1 code. English comes first."""
    codes = sorted(set(wordfreq.available_languages("small")) - _LEFT_OUT, key="en".__ne__)
    codes[1:] = sorted(codes[1:])
    lists = {_CODES.get(code, code): wordfreq.get_frequency_dict(code, "small") for code in codes}
    letter = regex.compile("|".join(_SERBIAN))
    serbian = {letter.sub(lambda m: _SERBIAN[m[0]], word): f for word, f in lists["hr"].items()}
    # The Ukrainian list was drawn from texts that were partly in Russian.
    ukrainian = {
        word: f
        for word, f in lists["uk"].items()
        if not set(word) & set("ыэъё") and lists["ru"].get(word, 0) < 4 * f
    }
    return lists | {"sr": serbian, "uk": ukrainian}


def _lower(char: str) -> int:
    """The character in lower case, or 0 for a mark that wordfreq leaves out."""
    if char == "ـ" or (unicodedata.category(char) == "Mn" and "\u0590" <= char <= "\u06ff"):
        return 0
    return ord({"ς": "σ"}.get(char, char).lower()[0])


def _features(code: str, words: Mapping[str, float]) -> Iterator[tuple[np.uint64, str, float]]:
    pieces, triples, letters = (defaultdict[str, float](float) for _ in range(3))
    for word, frequency in list(words.items())[:_WORDS_FOR_TRIPLES]:
        for piece in _PIECE.findall(word):
            pieces[piece] += frequency
    if code == "zh":
        for old, new in simplified().items():
            pieces[chr(old)] += pieces[new] / 2
    for piece, frequency in pieces.items():
        power = math.log10(frequency or 1e-9)
        if classify(piece[0]) == tokens.IDEOGRAPH:
            if power >= _RAREST_IDEOGRAPH and code in ("ja", "zh"):
                yield d.WORD_SEED, piece, power - _IDEOGRAPH_FLOOR
            continue
        if code in ("ja", "zh") or (piece.isascii() and not _is_latin(code)):
            continue
        if power >= (_RAREST_ENGLISH if code == "en" else _RAREST_WORD):
            yield d.WORD_SEED, piece, power - _WORD_FLOOR
        # Triples are for the words that the table lacks, which are more like its rarer ones.
        for i in range(len(piece)):
            triples[f" {piece} "[i : i + 3]] += frequency**0.5
            letters[piece[i]] += frequency
    total = sum(triples.values())
    for triple, weight in triples.items():
        if (above := math.log10(weight / total) - _TRIPLE_FLOOR) > 0:
            yield d.TRIPLE_SEED, triple, _TRIPLE_WEIGHT * above
    for letter, frequency in letters.items():
        if not letter.isascii() and (above := math.log10(frequency) - _LETTER_FLOOR) > 0:
            yield d.TRIPLE_SEED, letter, _LETTER_WEIGHT * min(above, 1.5)


@cache
def _is_latin(code: str) -> bool:
    return sum(word.isascii() for word in list(frequencies()[code])[:200]) > 50


def _hash(seed: np.uint64, text: str) -> int:
    key = seed
    for char in text:
        key = np.uint64(d.mix(key, ord(char)))
    return int(key) >> 32


def main() -> None:
    characters = [chr(code) for code in range(0x10000)]
    features = {code: list(_features(code, words)) for code, words in frequencies().items()}
    for code, words in _COMMONEST.items():
        features[code] = [(d.WORD_SEED, word, _COMMONEST_SCORE) for word in words.split()]
    for char in characters:
        if writer := _SCRIPTS.get(unicodedata.name(char, " ").split(" ")[0]):
            features.setdefault(writer, []).append((d.TRIPLE_SEED, char, d.MOST_FOR_LETTERS))
    entries = np.array(
        sorted(
            (_hash(seed, text) << d.LANGUAGE_BITS | language) << d.SCORE_BITS
            | round(score * d.SCORE_UNIT)
            for language, own in enumerate(features.values())
            for seed, text, score in own
        )
    )
    buckets = entries >> (d.CHECK_BITS + d.LANGUAGE_BITS + d.SCORE_BITS)
    np.savez_compressed(
        DATA / "detector.npz",
        codes=np.array(list(features)),
        lower=np.array([_lower(char) for char in characters], np.uint16),
        buckets=buckets.searchsorted(np.arange((1 << 32 - d.CHECK_BITS) + 1)).astype(np.int32),
        entries=entries.astype(np.uint32),
    )


if __name__ == "__main__":
    main()
