"""The small feed-forward networks that tag, rank and judge."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.text.kernel import kernel, summing_kernel

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Network:
    """Dense layers with ReLU between them. A layer has a row an output: weights, then the bias.

    >>> Network((np.array([[2, 3, 1]], np.float32),))(np.ones((1, 2), np.float32)).tolist()
    [[6.0]]
    """

    layers: tuple[Floats, ...]

    def __call__(self, inputs: Floats) -> Floats:
        if inputs.shape[1] != self.layers[0].shape[1] - 1:
            raise ValueError("These weights were trained on other features: train them again.")
        for layer in self.layers:
            outputs = np.empty((len(inputs), len(layer)), np.float32)
            _apply(layer, inputs, layer is not self.layers[-1], outputs)
            inputs = outputs
        return inputs

    def to_arrays(self, name: str) -> dict[str, Floats]:
        return {f"{name}.{i}": layer for i, layer in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]], name: str) -> Self:
        return cls(tuple(arrays[key] for key in sorted(arrays) if key.startswith(f"{name}.")))


def softmax(scores: Floats) -> Floats:
    """Each row's scores as probabilities."""
    offsets = np.arange(0, scores.size + 1, scores.shape[1])
    return softmax_within(scores.ravel(), offsets)[0].reshape(scores.shape)


def softmax_within(scores: Floats, offsets: NDArray[Any]) -> tuple[Floats, NDArray[np.int64]]:
    """Probabilities within each `scores[offsets[i]:offsets[i + 1]]`, and where each is highest."""
    probabilities, best = np.empty(len(scores), np.float32), np.empty(len(offsets) - 1, np.int64)
    _normalise(scores, offsets, probabilities, best)
    return probabilities, best


@kernel
def _normalise(scores: Floats, offsets: NDArray[Any], out: Floats, best: NDArray[Any]) -> None:
    for group in range(len(best)):
        top, stop, total = offsets[group], offsets[group + 1], 0.0
        for i in range(top, stop):
            if scores[i] > scores[top]:
                top = i
        for i in range(offsets[group], stop):
            out[i] = math.exp(scores[i] - scores[top])
            total += out[i]
        for i in range(offsets[group], stop):
            out[i] /= total
        best[group] = top


@summing_kernel
def _apply(layer: Floats, inputs: Floats, rectify: bool, outputs: Floats) -> None:
    # Not BLAS: its rounding depends on the size of the batch, and results must not.
    width, last = inputs.shape[1], len(layer) - 1
    for row in range(len(inputs)):
        for j in range(0, len(layer), 4):  # four outputs share each load of an input
            k, m, n = j + (j < last), j + 2 * (j + 1 < last), j + 3 * (j + 2 < last)
            a, b, c, d = layer[j, width], layer[k, width], layer[m, width], layer[n, width]
            for i in range(width):
                value = inputs[row, i]
                a += value * layer[j, i]
                b += value * layer[k, i]
                c += value * layer[m, i]
                d += value * layer[n, i]
            outputs[row, n], outputs[row, m], outputs[row, k], outputs[row, j] = d, c, b, a
        for j in range(len(layer) * rectify):
            outputs[row, j] *= outputs[row, j] > 0
