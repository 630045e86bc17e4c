"""Vector instructions for kernels, where the compiler would not find them by itself.

`Lanes` are a fixed number of values, held in registers. Arithmetic, comparisons, `&` and `|` work
on each lane, and a plain number beside them is converted to their type. LLVM splits them into
whatever vectors the processor has. These functions can only be called in a kernel:

    store(out, i, where(load(x, i, 16) > 0, load(x, i, 16) * 2, 0))

An index is a number, or a tuple with one for each dimension. A count must be a constant.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from streamgeo.arrays.dtypes import Array

_CACHE_LINE = 64  # bytes
_VERSION = xxh3_64_hexdigest(Path(__file__).with_name("instructions.py").read_bytes())


def aligned(array: Array) -> Array:
    """A copy that starts at a cache line. Lanes that straddle two take twice as long to load."""
    room = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, room, -room.ctypes.data % _CACHE_LINE)
    copy[:] = array
    return copy


class _Instruction:
    """Stands for a function of instructions.py, which imports Numba, until a kernel is compiled."""

    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def _numba_type_(self) -> Any:
        from streamgeo.arrays import instructions

        return instructions.function_type(self._name)

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self._name} can only be called in a kernel.")

    def __repr__(self) -> str:  # part of a kernel's fingerprint
        return f"{self._name} {_VERSION}"


load = _Instruction("load")  # (array, index, count): the values from there on
store = _Instruction("store")  # (array, index, lanes): they are converted to the array's type
# A loop over a tuple would jump to each item through a table. These two are written out.
store_each = _Instruction("store_each")  # (array, index, a tuple of numbers of any types)
add_each = _Instruction("add_each")  # (array, index, a tuple of lanes of floats, mask)
where = _Instruction("where")  # (mask, chosen, other): in single precision
floats = _Instruction("floats")  # (lanes): in single precision
sqrt = _Instruction("sqrt")  # (lanes)
total = _Instruction("total")  # (lanes of floats): their sum
# (lanes of int16, two int16 in an int32): the dot product of each two lanes with those, in int32
dot_pairs = _Instruction("dot_pairs")
prefetch = _Instruction("prefetch")  # (array, index): start to fetch it. Any index is safe.
