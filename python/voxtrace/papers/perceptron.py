"""A multilayer perceptron for two classes, trained by L-BFGS.

It has the start, loss and stopping rule of scikit-learn's `MLPClassifier(solver="lbfgs")`. That one
works on all rows at once in float64; blocks that stay in the cache, in float32, are much faster.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from voxtrace.arguments import Doubles, Floats
from voxtrace.models.network import ACTIVATIONS, sigmoid

_BLOCK_ROWS = 1024
_GRADIENT_TOLERANCE = 1e-4
# The derivative of each activation, from its output.
_SLOPES: dict[str, Callable[[Floats], NDArray[Any]]] = {
    "relu": lambda values: values > 0,
    "sigmoid": lambda values: values * (1 - values),
    "tanh": lambda values: 1 - values * values,
}
# A row that is already this nearly right adds nothing in float32 but slow subnormal numbers.
_LEAST_ERROR = 1e-12


class Perceptron:
    """Layers of these `sizes`, inputs first, and a logistic output. `alpha` is the L2 penalty."""

    def __init__(self, sizes: Sequence[int], activation: str, alpha: float, seed: int) -> None:
        self.activation, self._alpha = activation, alpha
        self._shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise([*sizes, 1])]
        rng, spread = np.random.RandomState(seed), 2 if activation == "sigmoid" else 6
        # Glorot and Bengio's start.
        bounds = [(spread / (rows - 1 + outputs)) ** 0.5 for rows, outputs in self._shapes]
        draws = [rng.uniform(-x, x, shape) for x, shape in zip(bounds, self._shapes, strict=True)]
        self._parameters = np.concatenate(draws, axis=None)

    def layers(self) -> tuple[list[Doubles], list[Doubles]]:
        """The (inputs, outputs) weights of each layer, and their biases."""
        layers = self._split(self._parameters.copy())
        return [layer[:-1] for layer in layers], [layer[-1] for layer in layers]

    def fit(self, rows: Doubles, labels: NDArray[np.bool_], iterations: int) -> None:
        """Go on from the present weights, for at most so many `iterations`."""
        spans = [slice(first, first + _BLOCK_ROWS) for first in range(0, len(rows), _BLOCK_ROWS)]
        signs = np.where(labels, np.float32(-1), np.float32(1))
        blocks = [(np.ascontiguousarray(rows[span].T, np.float32), signs[span]) for span in spans]
        options = {"maxiter": iterations, "maxfun": 2**31 - 1, "gtol": _GRADIENT_TOLERANCE}
        self._parameters = minimize(
            self._loss, self._parameters, (blocks,), "L-BFGS-B", jac=True, options=options
        ).x

    def _split(self, parameters: NDArray[Any]) -> list[NDArray[Any]]:
        """A view of each layer, whose last row holds the biases."""
        ends = np.cumsum([rows * columns for rows, columns in self._shapes])
        parts = np.split(parameters, ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def _loss(
        self, parameters: Doubles, blocks: list[tuple[Floats, Floats]]
    ) -> tuple[float, Doubles]:
        """The mean log loss with its penalty, and their gradient."""
        gradient, loss = np.zeros_like(parameters), 0.0
        layers, slopes = self._split(parameters.astype(np.float32)), self._split(gradient)
        for columns, signs in blocks:
            loss += self._add_block(layers, columns, signs, slopes)
        for layer, slope in zip(self._split(parameters), slopes, strict=True):
            loss += self._alpha / 2 * np.square(layer[:-1]).sum()
            slope[:-1] += self._alpha * layer[:-1]
        count = sum(len(signs) for _, signs in blocks)
        return loss / count, gradient / count

    def _add_block(
        self, layers: list[Floats], columns: Floats, signs: Floats, slopes: list[Doubles]
    ) -> float:
        """Add to `slopes`, and return the loss, of (features, rows). `signs` are -1 where true."""
        values = [columns]
        for layer in layers:
            sums = layer[:-1].T @ values[-1]
            sums += layer[-1, :, None]
            values.append(sums if layer is layers[-1] else ACTIVATIONS[self.activation](sums))
        wrong_way = signs * values.pop()
        errors = sigmoid(wrong_way)
        errors = np.where(errors > _LEAST_ERROR, signs * errors, 0)
        for layer, inputs, slope in reversed(list(zip(layers, values, slopes, strict=True))):
            slope[:-1] += inputs @ errors.T
            slope[-1] += errors.sum(axis=1)
            if inputs is not columns:
                errors = np.dot(layer[:-1], errors)
                errors *= _SLOPES[self.activation](inputs)
        losses = np.maximum(wrong_way, 0) + np.log1p(np.exp(-np.abs(wrong_way)))
        return float(losses.sum(dtype=np.float64))
