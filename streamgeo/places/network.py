"""The small feed-forward networks that tag, rank and judge."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.text.kernel import kernel

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Network:
    """Dense layers with ReLU between them. Each matrix has its biases as its last row.

    >>> Network((np.array([[2], [3], [1]], np.float32),))(np.ones((1, 2), np.float32)).tolist()
    [[6.0]]
    """

    layers: tuple[Floats, ...]

    def __call__(self, inputs: Floats) -> Floats:
        if inputs.shape[1] != len(self.layers[0]) - 1:
            raise ValueError("These weights were trained on other features: train them again.")
        for layer in self.layers:
            outputs = np.empty((len(inputs), layer.shape[1]), np.float32)
            _multiply(inputs, layer, outputs)
            inputs = outputs if layer is self.layers[-1] else np.maximum(outputs, 0, out=outputs)
        return inputs

    def to_arrays(self, name: str) -> dict[str, Floats]:
        return {f"{name}.{i}": layer for i, layer in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]], name: str) -> Self:
        return cls(tuple(arrays[key] for key in sorted(arrays) if key.startswith(f"{name}.")))


def softmax(scores: Floats) -> Floats:
    """Each row's scores as probabilities."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def softmax_within(scores: Floats, offsets: NDArray[Any], owners: NDArray[Any]) -> Floats:
    """Probabilities within each `scores[offsets[i]:offsets[i + 1]]`, none of which is empty."""
    odds = np.exp(scores - np.maximum.reduceat(scores, offsets[:-1])[owners])
    return odds / np.add.reduceat(odds, offsets[:-1])[owners]


@kernel
def _multiply(inputs: Floats, layer: Floats, outputs: Floats) -> None:
    # Not BLAS: its rounding depends on the size of the batch, and results must not.
    width = inputs.shape[1]
    for row in range(len(inputs)):
        for j in range(layer.shape[1]):
            outputs[row, j] = layer[width, j]
        for i in range(0, width - 3, 4):
            a, b, c, d = inputs[row, i], inputs[row, i + 1], inputs[row, i + 2], inputs[row, i + 3]
            for j in range(layer.shape[1]):
                pair = a * layer[i, j] + b * layer[i + 1, j]
                outputs[row, j] += pair + (c * layer[i + 2, j] + d * layer[i + 3, j])
        for i in range(width - width % 4, width):
            for j in range(layer.shape[1]):
                outputs[row, j] += inputs[row, i] * layer[i, j]
