"""The keys of names, and finding names in tokenized text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Records
from streamgeo.arrays.hash_table import find
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.ragged import Ragged
from streamgeo.languages.tokens import FNV_BASIS, FNV_PRIME, SPACED, tokenize

_HYPHEN, _DOT, _APOSTROPHE = (
    np.array([ord(char) for char in "-.'"], np.uint64) ^ FNV_BASIS
) * FNV_PRIME
_MIX = np.uint64(0xD6E8FEB86659FD93)
_LONGEST_ABBREVIATION = 3  # a dot after a longer word ends a sentence


class Lexicon(NamedTuple):
    """Every name, for kernels. `names[i]` belongs to `keys[i]`, which `slots` finds."""

    slots: NDArray[np.int32]
    keys: NDArray[np.uint64]
    names: Records
    entries: Records


@kernel
def extend(key: np.uint64, token_key: np.uint64) -> np.uint64:
    """The key of a name with one more word. A one-word name has its token's key."""
    return (key ^ (key >> np.uint64(29))) * _MIX + token_key


@kernel
def longest_match(
    slots: NDArray[np.int32],
    keys: NDArray[np.uint64],
    names: Records,
    tokens: Records,
    start: int,
    stop: int,
) -> tuple[int, int]:
    """The longest name in `tokens[start:stop]` that begins at `start`, and the token after it.

    Gives (-1, start) if there is none. A blocked name matches, and has no readings.
    """
    best, end = -1, start
    key, i = np.uint64(0), start
    while i < stop:
        key = extend(key, tokens[i].key)
        name = find(slots, keys, key)
        if name < 0:
            break
        short = tokens[i].end - tokens[i].start <= _LONGEST_ABBREVIATION
        i += 1
        if names[name].count > 0 or names[name].blocked:
            best, end = name, i
        if not names[name].longer:
            break
        while i < stop and not tokens[i].shape & SPACED:
            sign = tokens[i].key
            if not (sign == _HYPHEN) | (sign == _APOSTROPHE) | ((sign == _DOT) & short):
                break
            i += 1
    return best, end


def prefix_keys(names: Sequence[str]) -> Ragged:
    """For each name, the keys of its first word, its first two words... and of the whole."""
    rows = tokenize(names).rows
    keys = rows.values["key"]
    rows = Ragged(rows.offsets, keys).where(
        (keys != _HYPHEN) & (keys != _DOT) & (keys != _APOSTROPHE)
    )
    _accumulate(rows.offsets, rows.values)
    return rows


@kernel
def _accumulate(offsets: NDArray[np.int64], keys: NDArray[np.uint64]) -> None:
    for row in range(len(offsets) - 1):
        for i in range(offsets[row] + 1, offsets[row + 1]):
            keys[i] = extend(keys[i - 1], keys[i])
