from itertools import pairwise

import numpy as np
import pytest

from streamgeo.places.network import Network, softmax_within


@pytest.mark.parametrize("sizes", [(3, 1), (37, 6, 3), (64, 8, 5, 2)])
def test_a_network_is_its_formula_whatever_the_batch(sizes):
    random = np.random.default_rng(0)
    layers = [random.normal(size=(m, n + 1)).astype("f4") for n, m in pairwise(sizes)]
    wanted = inputs = random.normal(size=(9, sizes[0])).astype("f4")
    for i, layer in enumerate(layers):
        wanted = (np.maximum(wanted, 0) if i else wanted) @ layer[:, :-1].T + layer[:, -1]
    network = Network.from_arrays(Network(tuple(layers)).to_arrays("net"), "net")
    assert network(inputs) == pytest.approx(wanted, abs=1e-4)
    assert (network(inputs[3:4]) == network(inputs)[3:4]).all()


def test_softmax_within_groups():
    scores = np.log([1, 3, 1e30, 2, 2, 1], dtype="f4")
    probabilities, best = softmax_within(scores, np.array([0, 2, 3, 6]))
    assert probabilities == pytest.approx([0.25, 0.75, 1, 0.4, 0.4, 0.2])
    assert best.tolist() == [1, 2, 3]
