"""Floats in two bytes: the upper half of a float32, which has its range and over two digits.

>>> widened(halved(np.array([1.0, 1e9 / 3, 0.0]))).tolist()
[1.0, 333447168.0, 0.0]
"""

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Array, Floats


def halved(values: Floats) -> NDArray[np.uint16]:
    return ((values.astype(np.float32).view(np.uint32) + 0x8000) >> 16).astype(np.uint16)


def widened(values: Array) -> NDArray[np.float32]:
    """What `halved` gave, or the floats that release 0.1 stored instead, as float32."""
    if values.dtype != np.uint16:
        return values.astype(np.float32)
    return np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
