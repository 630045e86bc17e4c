"""A document's terms in about two bytes each, in order of rank (see languages/ranks.py).

They are packed in four *planes*, so that NumPy alone can unpack them, and a command that reads
rows need not load Numba:

- `steps` has a byte for each term: the low bits of how far its rank is from the one before, and
  whether it has a byte in each of the next two planes.
- `highs` has the rest of a long step.
- `uses` has the count and the flags of a term that is not as the table has it.
- `whole` has the TERM of each step of 0, which stands for a term that does not fit the others.

>>> from streamgeo.languages.terms import extract_terms
>>> terms = extract_terms(["The river flooded the town of Zyxwv."])
>>> firsts, planes = pack(terms)
>>> [len(plane.values) for plane in planes][::3]
[6, 1]
>>> sorted(unpack(firsts, *planes)[0].tolist()) == sorted(terms[0].tolist())
True
"""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.ragged import Ragged
from streamgeo.languages import ranks
from streamgeo.languages.ranks import by_rank
from streamgeo.languages.terms import LEAD, PROPER, TERM, TITLE

PLANES: dict[str, DTypeLike] = {
    "steps": np.uint8,
    "highs": np.uint8,
    "uses": np.uint8,
    "whole": TERM,
}

_LOW_BITS = 6
_LOW, _HAS_HIGH, _HAS_USE = (1 << _LOW_BITS) - 1, 1 << _LOW_BITS, 2 << _LOW_BITS
_LONGEST_STEP = (0x100 << _LOW_BITS) - 1

# A use is one of these changes to the table's flags, and a count up to _MOST.
_MOST = 32
_CHANGES = np.array([a | b | c for a in (0, LEAD) for b in (0, TITLE) for c in (0, PROPER)])
_CHANGE_OF = np.full(0x100, -1)
_CHANGE_OF[_CHANGES] = range(len(_CHANGES))
# For each use, the bits to flip in the last two bytes of the table's TERM, whose count is 1.
_FLIPS = (_CHANGES[:, None] << 8 | np.arange(1, _MOST + 1) ^ 1).astype("<u2").ravel()

Bytes = NDArray[np.uint8]


def pack(terms: Ragged) -> tuple[Integers, list[Ragged]]:
    """The rank that each document's steps start from, and the PLANES."""
    firsts, ends = np.zeros(len(terms), np.int64), np.zeros((3, len(terms) + 1), np.int64)
    steps, *others = (np.empty(len(terms.values), dtype) for dtype in PLANES.values())
    order, sorted_ranks = np.empty((2, terms.lengths().max(initial=0)), np.int32)
    scratch = ranks.work(), order, sorted_ranks
    _pack(terms.offsets, terms.values, ranks.table(), *scratch, firsts, ends, steps, *others)
    rest = [Ragged(own, plane[: own[-1]]) for own, plane in zip(ends, others, strict=True)]
    return firsts, [Ragged(terms.offsets, steps), *rest]


def unpack(firsts: Integers, steps: Ragged, highs: Ragged, uses: Ragged, whole: Ragged) -> Ragged:
    codes = steps.values
    sums = np.zeros(len(codes) + 1, np.intp)
    sums[1:] = codes & _LOW
    sums[1:][(codes & _HAS_HIGH > 0).nonzero()] += highs.values.astype(np.intp) << _LOW_BITS
    sums.cumsum(out=sums)
    sums[1:] += (firsts - sums.take(steps.offsets[:-1])).repeat(steps.lengths())
    values = ranks.table().take(sums[1:])
    values.view("<u2")[2::3][(codes >= _HAS_USE).nonzero()] ^= _FLIPS.take(uses.values)
    values.put((codes == 0).nonzero()[0], whole.values)
    return Ragged(steps.offsets, values)


@kernel
def _pack(
    offsets: Integers,
    terms: Records,
    table: Records,
    work: ranks.Work,
    order: NDArray[np.int32],
    sorted_ranks: NDArray[np.int32],
    firsts: Integers,
    ends: Integers,
    steps: Bytes,
    highs: Bytes,
    uses: Bytes,
    whole: Records,
) -> None:
    n_highs = n_uses = n_whole = np.int64(0)
    for row in range(len(firsts)):
        own = terms[offsets[row] : offsets[row + 1]]
        unranked = by_rank(own, work, order, sorted_ranks)
        firsts[row] = last = sorted_ranks[unranked] - 1 if unranked < len(own) else 0
        for i in range(len(own)):
            term, code = own[order[i]], np.int64(0)
            if i >= unranked:
                rank = np.int64(sorted_ranks[i])
                step, change = rank - last, _CHANGE_OF[term.flags ^ table[rank].flags]
                if step <= _LONGEST_STEP and change >= 0 and 0 < term.count <= _MOST:
                    # Both are written each time, and kept only if needed, which saves two branches.
                    highs[n_highs] = high = step >> _LOW_BITS
                    uses[n_uses] = use = change * _MOST + term.count - 1
                    n_highs, n_uses = n_highs + (high > 0), n_uses + (use > 0)
                    code, last = step & _LOW | (high > 0) * _HAS_HIGH | (use > 0) * _HAS_USE, rank
            if code == 0:
                whole[n_whole] = term
                n_whole += 1
            steps[offsets[row] + i] = code
        ends[0, row + 1], ends[1, row + 1], ends[2, row + 1] = n_highs, n_uses, n_whole
