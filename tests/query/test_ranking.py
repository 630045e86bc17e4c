import numpy as np
import pytest

from streamgeo.query.ranking import Best


@pytest.mark.parametrize("seed", range(20))
def test_best_equals_a_full_sort_however_many_ties(seed):
    random = np.random.default_rng(seed)
    k, keys = int(random.integers(0, 30)), [*random.integers(0, 4, (2, 200)), np.arange(200)]
    best = Best(k, 3)
    for chunk in np.split(random.permutation(200), np.sort(random.integers(0, 200, 6))):
        chunk = chunk[keys[0][chunk] >= best.floor]
        best.offer(*[key[chunk] for key in keys])
    assert list(zip(*best.ranked(), strict=True)) == sorted(zip(*keys, strict=True))[::-1][:k]
