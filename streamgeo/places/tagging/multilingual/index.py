"""A language's place names, by the keys of their words and of their stems."""

from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from streamgeo.arrays.hash_table import build_table
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.ragged import Ragged
from streamgeo.languages import tokens as t
from streamgeo.languages import words as w
from streamgeo.languages.description import Language, describe, described
from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.gazetteer.cache import cached_folder
from streamgeo.places.gazetteer.indexing import BATCH, distinct, run_starts
from streamgeo.places.gazetteer.matching import Lexicon
from streamgeo.places.gazetteer.tables import entries
from streamgeo.places.tagging.multilingual import spellings as s
from streamgeo.text.assets import DATA

# A phrase's key starts from one of these, so that one table holds the three sorts of key.
BY_WORDS, BY_STEMS, AS_DEMONYM = np.array([0, 0x5851F42D4C957F2D, 0x14057B7EF767814F], np.uint64)
# With these bits changed, the key of a country's name is that of its use as a demonym.
AS_NATION = np.uint64(0x2545F4914F6CDD1D)

# A name's readings are entries[start : start + count], the likeliest first. `score`, `kind`, `fit`
# and `home` are of that one. A score is a prominence, raised in the language's own countries and
# moved by the fit. `city` marks a region's name that mostly means its city, as "New York" does.
# `country` is the `country_number` of a name that can hardly be in any other, or else 0.
NAME = np.dtype(
    [
        *((field, "i4") for field in ("start", "count")),
        ("score", "f4"),
        ("country", "u2"),
        *((field, "u1") for field in ("longer", "kind", "fit", "home", "city")),
    ]
)

# A span's `name` is a position in the gazetteer's lexicon if it is below FIRST_NAME. From there
# on, each language has a range of its own.
FIRST_NAME, _RANGE = 1 << 28, 1 << 24
UNDESCRIBED = "xx"  # the index that all languages without a description share

_HOME = 1.0
_BY_FIT = {  # what a fit adds to a score, and what the ranker is told of it
    s.USER: (20.0, schema.USER),
    s.TAGGED: (0.5, schema.OWN),
    s.OWN: (0.0, schema.OWN),
    s.DERIVED: (-0.3, schema.SHORT),
    s.UNTAGGED: (-0.3, schema.OWN),
    s.BORROWED: (-1.5, schema.ALTERNATE),
    s.INITIALS: (0.0, schema.ALIAS),
    s.ADJECTIVE: (0.0, schema.DEMONYM),
    s.DEMONYM: (0.0, schema.DEMONYM),
}
_LEAST_INFLECTED = 4.3  # the score of a place whose name is also found by its stems
_CLEAR_LEAD = 1.0
_CITY_BEHIND = 0.7
_FURTHEST_BEHIND = 2.6  # a doubtful reading that is further below the best is left out


class NameIndex(NamedTuple):
    """`names[i]`, a NAME, belongs to `keys[i]`, which `slots` finds."""

    slots: NDArray[np.int32]
    keys: NDArray[np.uint64]
    names: w.Records
    entries: w.Records


class NameIndexes:
    """Each language's index, made or opened when a text first needs it."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer, self._lock = gazetteer, Lock()
        self._opened: dict[str, NameIndex] = {}

    def of(self, code: str) -> NameIndex:
        code = code if code in described() else UNDESCRIBED
        with self._lock:
            if code not in self._opened:
                self._opened[code] = _open(self._gazetteer, describe(code))
            return self._opened[code]

    def readings(self, name: int) -> w.Records:
        """The schema.ENTRY records of a span's `name`, in whichever language."""
        if name < FIRST_NAME:
            return self._gazetteer.readings(name)
        index = self._holder(name)
        start, count = index.names.item(name % _RANGE)[:2]
        return index.entries[start : start + count]

    def holding(
        self, names: NDArray[np.int32]
    ) -> list[tuple[int, NDArray[np.intp], NameIndex | Lexicon]]:
        """For each index that has some of the spans' names: its first name, which spans, and it."""
        firsts = np.where(names < FIRST_NAME, np.minimum(names, 0), names - names % _RANGE)
        return [
            (first, np.flatnonzero(firsts == first), self._holder(first))
            for first in set(firsts.tolist()) - {-1}
        ]

    def _holder(self, name: int) -> NameIndex | Lexicon:
        if name < FIRST_NAME:
            return self._gazetteer.lexicon
        return self.of((*described(), UNDESCRIBED)[(name - FIRST_NAME) // _RANGE])


def first_name(code: str) -> int:
    """What is added to a position in a language's index to give a span's `name`."""
    number = described().index(code) if code in described() else len(described())
    return FIRST_NAME + _RANGE * number


def _open(gazetteer: Gazetteer, language: Language) -> NameIndex:
    def write(folder: Path) -> None:
        for field, values in _build(gazetteer, language)._asdict().items():
            np.save(folder / field, values)

    own = gazetteer.places[[row for _, row in s.users_names(gazetteer)]]
    inputs = (gazetteer.digest, language, [*s.users_names(gazetteer)], own.tolist())
    digest = xxh3_64(repr(inputs).encode())
    for path in (__file__, s.__file__, w.__file__, DATA / "demonyms.npz"):
        digest.update(Path(path).read_bytes())
    folder = cached_folder(f"names-{language.code}-{digest.hexdigest()}", write)
    arrays = (np.load(folder / f"{field}.npy", mmap_mode="r") for field in NameIndex._fields)
    return NameIndex(*map(np.asarray, arrays))


def _build(gazetteer: Gazetteer, language: Language) -> NameIndex:
    names, rows, fits = s.spellings(gazetteer, language)
    places = gazetteer.places
    home = s.is_home(places, language)[rows]
    bonus, hows = np.array([_BY_FIT[fit] for fit in range(len(_BY_FIT))])[fits].T
    scores = places["prominence"][rows] + bonus + _HOME * home
    by_words, by_stems = _token_keys(names, language.code, plain=False)
    by_plain_stems = by_stems
    if language.plain_endings:  # the "om" of "Radom" is no ending
        by_plain_stems = _token_keys(names, language.code, plain=True)[1]

    demonym = fits == s.DEMONYM
    inflected = (scores >= _LEAST_INFLECTED) & (fits <= s.UNTAGGED) & bool(language.plain_endings)
    inflected &= fits != s.INITIALS
    if language.capitals == "nouns":  # German, where few names take endings
        inflected &= (fits <= s.TAGGED) | ((fits == s.DERIVED) & (scores >= _LEAST_INFLECTED + 2))
    sorts = (
        (BY_WORDS, by_words, ~demonym),
        (BY_STEMS, by_stems, inflected & (by_stems.lengths() > 1)),
        (BY_STEMS, by_plain_stems, inflected & (by_stems.lengths() == 1)),
        (AS_DEMONYM, by_stems if language.capitals != "none" else by_words, demonym),
    )
    own_keys, starts, sources = [], [], []
    for seed, tokens, wanted in sorts:
        sources.append(np.flatnonzero(wanted & (tokens.lengths() > 0)))
        prefixes = tokens.take(sources[-1])
        _accumulate(prefixes.offsets, prefixes.values, seed)
        own_keys.append(prefixes.values[prefixes.offsets[1:] - 1])
        starts.append(np.delete(prefixes.values, prefixes.offsets[1:] - 1))
    key, source, longer = map(np.concatenate, (own_keys, sources, starts))

    nations = (places["kind"][rows[source]] == schema.COUNTRY) & (fits[source] <= s.OWN)
    nation_keys = key[nations] ^ AS_NATION
    key, source = np.append(key, nation_keys), np.append(source, source[nations])

    # Each key's readings, the best first, without repeats of a place or those far behind.
    order = np.lexsort((-scores[source], key))
    pairs = key[order] + rows[source[order]].astype(np.uint64) * t.FNV_PRIME
    order = order[np.sort(np.unique(pairs, return_index=True)[1])]
    firsts = run_starts(key[order])
    best = scores[source[order[firsts]]].repeat(np.diff(firsts, append=len(order)))
    order = order[
        (scores[source[order]] >= best - _FURTHEST_BEHIND) | (fits[source[order]] <= s.OWN)
    ]
    key, source = key[order], source[order]

    keys, firsts = distinct(np.concatenate([key, longer])), run_starts(key)
    records, at, top = np.zeros(len(keys), NAME), keys.searchsorted(key[firsts]), source[firsts]
    records["start"][at], records["count"][at] = firsts, np.diff(firsts, append=len(key))
    records["score"][at], records["kind"][at] = scores[top], places["kind"][rows[top]]
    records["fit"][at], records["home"][at] = fits[top], home[top]
    kinds = places["kind"][rows[source]]
    city, region = (
        np.maximum.reduceat(scores[source] * (kinds == kind), firsts)
        for kind in (schema.CITY, schema.ADMIN1)
    )
    above_regions = records["kind"][at] < schema.ADMIN1
    records["city"][at] = (region > 0) & (city > region - _CITY_BEHIND) & ~above_regions
    countries = places["country_code"][rows[source]].view("<u2")
    abroad = countries != countries[firsts].repeat(np.diff(firsts, append=len(key)))
    lead = scores[top] - np.maximum.reduceat(scores[source] * abroad, firsts)
    records["country"][at] = countries[firsts] * (lead >= _CLEAR_LEAD)
    records["longer"][keys.searchsorted(longer)] = 1
    hows = np.where(np.isin(key, nation_keys), schema.DEMONYM, hows[source])
    return NameIndex(build_table(keys), keys, records, entries(rows[source], hows))


def _token_keys(names: list[str], code: str, *, plain: bool) -> tuple[Ragged, Ragged]:
    """The keys of each name's words, and of their stems. Signs between them do not count."""
    by_words, by_stems = [], []
    for i in range(0, len(names), BATCH):
        read = w.read_words(names[i : i + BATCH], code, plain=plain)
        is_word = read.tokens["shape"] & t.WORD > 0
        by_words.append(Ragged(read.bounds, read.tokens["key"]).where(is_word))
        by_stems.append(Ragged(read.bounds, read.words["stem"]).where(is_word))
    return Ragged.concatenate(by_words), Ragged.concatenate(by_stems)


@kernel
def _accumulate(offsets: NDArray[np.int64], keys: NDArray[np.uint64], seed: np.uint64) -> None:
    """Turn each row's keys into those of its first word, its first two words, and so on."""
    for row in range(len(offsets) - 1):
        key = seed
        for i in range(offsets[row], offsets[row + 1]):
            key = keys[i] = w.join(key, keys[i])
