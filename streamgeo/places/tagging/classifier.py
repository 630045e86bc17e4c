"""A network over candidates' features, whose wide first layer is done in whole numbers."""

import numpy as np

from streamgeo.arrays.dtypes import Integers
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import aligned, dot_pairs, floats, load, prefetch, store, where
from streamgeo.places.network import BLOCK, Floats, Network, Weights, in_blocks, softmax
from streamgeo.places.tagging.features import EMBEDDING_WIDTH, Features
from streamgeo.places.tagging.words import VECTOR_WIDTH, vocabulary

_LARGEST_WEIGHT = 8191  # so that a sum of 2,000 inputs of 8 bits stays within 32
_MEASURE_UNIT = 16  # measures are rounded to whole numbers, this many to 1
_ROWS = 16  # gathered at once, so that the waits for memory overlap
_PAIRS = 2 * BLOCK  # a block's weights for two inputs


class Classifier:
    """The network and the embeddings in `weights` whose keys start with `name`."""

    def __init__(self, weights: Weights, name: str, measures: int) -> None:
        self._embeddings = weights[f"{name}_embeddings"]
        first, second, *rest = Network.from_arrays(weights, name).layers
        second = np.insert(second, [-1] * (-len(first) % BLOCK), 0, axis=1)
        self._rest, first = Network((second, *rest)), in_blocks(first)
        self._biases, layer = first[:, -1].copy(), first[:, :-1].copy()
        layer[:, -measures:] /= _MEASURE_UNIT
        self._units = np.abs(layer).max(axis=1) / np.float32(_LARGEST_WEIGHT) + np.float32(1e-30)
        whole = (layer / self._units[:, None]).round().astype(np.int16)
        # A row for each two inputs, with each output's two weights side by side.
        self._layer = aligned(whole.view(np.int32).T).view(np.int16)

    def __call__(self, features: Features) -> Floats:
        """The probability of each class, for each candidate."""
        words, hashed, measures = features
        count = len(words)
        hidden = np.empty((count + -count % 4, len(self._biases)), np.float32)
        inputs = np.zeros((_ROWS, 2 * len(self._layer)), np.int16)
        tables = (self._embeddings, vocabulary().vectors, self._layer, self._units, self._biases)
        _first_layer(words, hashed, measures, *tables, inputs, inputs.view(np.int32), hidden)
        return softmax(self._rest(hidden[:count]))


@kernel
def _first_layer(
    words: Integers,
    hashed: Integers,
    measures: Floats,
    embeddings: Integers,
    vectors: Integers,
    layer: Integers,
    units: Floats,
    biases: Floats,
    inputs: Integers,
    pairs: Integers,
    hidden: Floats,
) -> None:
    """Four rows share the weights that are loaded. `pairs` is a view of `inputs`.

    `embeddings` has a power of two of rows, and may have fewer than the hashes tell apart.
    """
    for start in range(0, len(words), _ROWS):
        count = min(_ROWS, len(words) - start)
        for row in range(count):
            n, at = start + row, 0
            for k in range(hashed.shape[1]):
                entry = hashed[n, k] & (len(embeddings) - 1)
                store(inputs, (row, at), load(embeddings, (entry, 0), EMBEDDING_WIDTH))
                at += EMBEDDING_WIDTH
            for k in range(words.shape[1]):
                store(inputs, (row, at), load(vectors, (words[n, k], 0), VECTOR_WIDTH))
                at += VECTOR_WIDTH
            for k in range(measures.shape[1]):
                whole = int(np.rint(measures[n, k] * np.float32(_MEASURE_UNIT)))
                inputs[row, at + k] = max(-127, min(whole, 127))
        for j in range(0, len(biases), BLOCK):
            for row in range(0, count, 4):
                if j == 0:  # the next rows arrive while these are multiplied
                    for n in range(start + _ROWS + row, min(start + _ROWS + row + 4, len(words))):
                        for k in range(hashed.shape[1]):
                            prefetch(embeddings, (hashed[n, k] & (len(embeddings) - 1), 0))
                        for k in range(words.shape[1]):
                            prefetch(vectors, (words[n, k], 0))
                            prefetch(vectors, (words[n, k], VECTOR_WIDTH - 1))
                a = b = c = d = dot_pairs(load(layer, (0, 0), _PAIRS), np.int32(0))
                for i in range(len(layer)):
                    weights = load(layer, (i, 2 * j), _PAIRS)
                    a = a + dot_pairs(weights, pairs[row, i])
                    b = b + dot_pairs(weights, pairs[row + 1, i])
                    c = c + dot_pairs(weights, pairs[row + 2, i])
                    d = d + dot_pairs(weights, pairs[row + 3, i])
                for k in range(4):
                    sums = floats((a, b, c, d)[k]) * load(units, j, BLOCK) + load(biases, j, BLOCK)
                    store(hidden, (start + row + k, j), where(sums > 0, sums, 0))
