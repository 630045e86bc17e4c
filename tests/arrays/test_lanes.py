import numpy as np
import pytest

from streamgeo.arrays.hash_table import build_table, find_all
from streamgeo.arrays.kernel import _Kernel, kernel
from streamgeo.arrays.lanes import (
    add_each,
    aligned,
    dot_pairs,
    floats,
    load,
    prefetch,
    sqrt,
    store,
    store_each,
    total,
    where,
)


@kernel
def formula(x, small, pairs, out):
    prefetch(x, 1 << 40)
    a, whole = load(x, 1, 16), load(small, (-1, 0), 16)
    store(out, (0, 0), where((a > 0) & (whole != 3) | (a <= -1), sqrt(a * a + 1) / 2, 5 - a))
    store(out, (1, 0), floats(dot_pairs(load(small, (0, 0), 32), pairs[0])))


def test_lanes_give_what_numpy_does():
    random = np.random.default_rng(0)
    x, out = random.normal(size=17).astype("f4"), np.zeros((2, 16), "f4")
    small = np.stack([random.integers(-8191, 8192, 32), random.integers(2, 5, 32)]).astype("i2")
    pair = np.array([-127, 90], "i2")
    formula(x, small, pair.view("i4"), out)
    a = x[1:]
    chosen = (a > 0) & (small[1, :16] != 3) | (a <= -1)
    assert out[0] == pytest.approx(np.where(chosen, np.sqrt(a * a + 1) / 2, 5 - a))
    assert out[1].tolist() == (small[0].reshape(16, 2).astype(int) @ pair).tolist()


@kernel
def each(x, out):
    a = load(x, 0, 4)
    store_each(out, (0, 0), (total(a), True, -3, 0.5))
    add_each(out, (1, 0), (a, a * a), a > 1)


def test_a_tuple_s_items_go_one_after_another():
    out = aligned(np.ones((3, 4), "f4"))
    each(np.arange(4, dtype="f4"), out)
    assert out.tolist() == [[6, 1, -3, 0.5], [1, 1, 3, 4], [1, 1, 5, 10]]
    assert out.ctypes.data % 64 == 0


def shift(x, at):
    store(x, 0, load(x, at, 8))


def test_checked_bounds_cover_the_last_lane():
    checked, x = _Kernel(shift, boundscheck=True), np.arange(10.0)
    checked(x, 2)
    assert x[:8].tolist() == [*range(2, 10)]
    with pytest.raises(IndexError):
        checked(x, 3)


def test_find_all_finds_every_key_and_no_other():
    keys = np.unique(np.random.default_rng(0).integers(0, 1 << 63, 4000, np.uint64))
    known = keys[::2].copy()
    wanted = [i // 2 if i % 2 == 0 else -1 for i in range(len(keys))]
    assert find_all(build_table(known), known, keys).tolist() == wanted
