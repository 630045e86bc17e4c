"""The small feed-forward networks that the geoparser is made of."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Array, Integers
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import aligned, load, store, where

Floats = NDArray[np.float32]
Weights = dict[str, Array]  # the arrays of one of the files in streamgeo/data

BLOCK = 32  # outputs that are worked out at once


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
        for layer, least in self._columns:
            outputs = np.empty((len(inputs), layer.shape[1]), np.float32)
            _apply(layer, inputs, least, outputs)
            inputs = outputs
        return np.ascontiguousarray(inputs[:, : len(self.layers[-1])])

    @cached_property
    def _columns(self) -> list[tuple[Floats, float]]:
        """Each layer with a column an output, in whole blocks, and the least that it gives."""
        return [
            (aligned(in_blocks(layer).T), -np.inf if layer is self.layers[-1] else 0.0)
            for layer in self.layers
        ]

    def to_arrays(self, name: str) -> dict[str, Floats]:
        return {f"{name}.{i}": layer for i, layer in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: Weights, name: str) -> Self:
        return cls(tuple(arrays[key] for key in sorted(arrays) if key.startswith(f"{name}.")))


def in_blocks(layer: Floats) -> Floats:
    """A layer with outputs added that are always 0, up to a multiple of BLOCK."""
    return np.pad(layer.astype(np.float32), ((0, -len(layer) % BLOCK), (0, 0)))


def softmax(scores: Floats) -> Floats:
    """Each row's scores as probabilities."""
    offsets = np.arange(0, scores.size + 1, scores.shape[1])
    return softmax_within(scores.ravel(), offsets)[0].reshape(scores.shape)


def softmax_within(scores: Floats, offsets: Integers) -> tuple[Floats, NDArray[np.int64]]:
    """Probabilities within each `scores[offsets[i]:offsets[i + 1]]`, and where each is highest."""
    probabilities, best = np.empty(len(scores), np.float32), np.empty(len(offsets) - 1, np.int64)
    _normalise(scores, offsets, probabilities, best)
    return probabilities, best


@kernel
def _normalise(scores: Floats, offsets: Integers, out: Floats, best: Integers) -> None:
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


@kernel
def _apply(layer: Floats, inputs: Floats, least: float, outputs: Floats) -> None:
    # Not BLAS: its rounding depends on the size of the batch, and results must not.
    width, count = len(layer) - 1, len(inputs)
    for r0 in range(0, count, 4):  # four rows share the weights that are loaded
        r1, r2, r3 = min(r0 + 1, count - 1), min(r0 + 2, count - 1), min(r0 + 3, count - 1)
        for j in range(0, layer.shape[1], BLOCK):
            a = b = c = d = load(layer, (width, j), BLOCK)
            for i in range(width):
                weights = load(layer, (i, j), BLOCK)
                a, b = a + weights * inputs[r0, i], b + weights * inputs[r1, i]
                c, d = c + weights * inputs[r2, i], d + weights * inputs[r3, i]
            for row, sums in ((r0, a), (r1, b), (r2, c), (r3, d)):
                store(outputs, (row, j), where(sums > least, sums, least))
