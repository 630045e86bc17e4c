"""Adding a few places and names to mapped arrays.

They go into the arrays' spare rows. Only the pages written to become this process's own, so
workers still share the rest.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from streamgeo.arrays.dtypes import Array, Records
from streamgeo.arrays.hash_table import add_keys, build_table, find
from streamgeo.places.gazetteer.indexing import key_names
from streamgeo.places.gazetteer.matching import Lexicon
from streamgeo.places.gazetteer.schema import ENTRY, NAME, USER
from streamgeo.places.gazetteer.tables import entries

BLOCKED = -1  # in place of a row: the name is never a place
Meaning = tuple[str, int]  # a name, and the row that it means or BLOCKED
_FULLEST = 0.75  # of the hash table's slots


def appended(room: Array, used: int, rows: Array) -> Array:
    """`room[:used]` followed by `rows`: in place if they fit, and otherwise a copy."""
    end = used + len(rows)
    if end > len(room):
        return np.concatenate([room[:used], rows], dtype=room.dtype)
    room[used:end] = rows
    return room[:end]


def source_salt(source: str) -> np.uint64:
    """What is mixed into the keys of one source's names, so that no tagger finds them."""
    return np.uint64(xxh3_64_intdigest(source.strip().casefold().encode(errors="replace")))


def lexicon_of(meanings: Sequence[Meaning]) -> Lexicon:
    """A lexicon of these names alone."""
    keys = np.zeros(0, np.uint64)
    empty = Lexicon(build_table(keys), keys, np.zeros(0, NAME), np.zeros(0, ENTRY))
    return with_names(empty, empty._asdict(), meanings)


def with_names(
    lexicon: Lexicon, room: dict[str, Array], meanings: Sequence[Meaning], salt: int | np.uint64 = 0
) -> Lexicon:
    """Make each name mean its row before any other place, or nothing if the row is BLOCKED.

    With a `salt`, the name's own key stays as it is, and a salted one gets the new readings.
    """
    rows, salt = [row for _, row in meanings], np.uint64(salt)
    keyed = key_names([name for name, _ in meanings], entries(rows, USER))
    meant = defaultdict(list)
    for key, i in zip(keyed.keys, keyed.kept, strict=True):
        meant[key].append(rows[i])
    wanted = {key ^ salt for key in (*meant, *keyed.stems)}
    slots, keys, records, listed = lexicon = _with_keys(lexicon, room, wanted)

    for stem in keyed.stems:
        records["longer"][find(slots, keys, stem ^ salt)] = 1
    moved, end = [listed[:0]], len(listed)
    for key, own in meant.items():
        name = find(slots, keys, key ^ salt)
        longer = records[name]["longer"]
        if BLOCKED in own:
            records[name] = (0, 0, longer, 1)
            continue
        others = readings_of(lexicon, find(slots, keys, key))
        others = others[~np.isin(others["place"], own) & (others["how"] != USER)]
        moved += [entries(own, USER), others]
        records[name] = (end, len(own) + len(others), longer, 0)
        end += len(own) + len(others)
    return lexicon._replace(entries=appended(room["entries"], len(listed), np.concatenate(moved)))


def readings_of(lexicon: Lexicon, name: int) -> Records:
    """The entries of a position in `lexicon.names`, best first; none for -1."""
    start, count = lexicon.names.item(name)[:2] if name >= 0 else (0, 0)
    return lexicon.entries[start : start + count]


def _with_keys(lexicon: Lexicon, room: dict[str, Array], wanted: set[np.uint64]) -> Lexicon:
    slots, keys, names, listed = lexicon
    new = np.array(sorted(key for key in wanted if find(slots, keys, key) < 0), np.uint64)
    keys = appended(room["keys"], len(names), new)
    if len(keys) > _FULLEST * len(slots):
        slots = build_table(keys)
    else:
        add_keys(slots, keys, len(names))
    return Lexicon(
        slots, keys, appended(room["names"], len(names), np.zeros(len(new), NAME)), listed
    )
