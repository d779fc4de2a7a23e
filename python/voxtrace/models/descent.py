"""Trains a `Network` of rectifiers on any loss whose gradient the caller knows."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from voxtrace.arguments import Floats
from voxtrace.dsp.products import matmul
from voxtrace.models.network import Network

_WARM_UP_STEPS = 100


class Descent:
    """AdamW on a new network with layers of these `sizes`. The rate falls to 0 over `steps`."""

    def __init__(
        self, sizes: Sequence[int], steps: int, rng: np.random.Generator, rate: float, decay: float
    ) -> None:
        shapes = list(pairwise(sizes))
        weights = [
            rng.standard_normal(shape, np.float32) * (2 / shape[0]) ** 0.5 for shape in shapes
        ]
        weights[-1] *= 0.2
        self.network = Network(tuple(weights), tuple(np.zeros(n, np.float32) for _, n in shapes))
        self.steps, self.done, self._rate, self._decay = steps, 0, rate, decay
        self._parameters = [*self.network.weights, *self.network.biases]
        self._moments = [np.zeros((2, *p.shape), np.float32) for p in self._parameters]

    def step(self, inputs: Sequence[Floats], slope: Floats) -> None:
        """Learn from what went into each layer, and the loss's gradient by what came out."""
        self.done += 1
        by_weights, by_biases = list[Floats](), list[Floats]()
        for layer in reversed(range(len(inputs))):
            by_weights.insert(0, matmul(inputs[layer].T, slope))
            by_biases.insert(0, slope.sum(axis=0))
            if layer:
                slope = matmul(slope, self.network.weights[layer].T)
                slope *= inputs[layer] > 0
        self._adam([*by_weights, *by_biases])

    def _adam(self, gradients: list[Floats]) -> None:
        rate = self._rate * min(self.done / _WARM_UP_STEPS, 1 - self.done / self.steps)
        for values, slope, (mean, square) in zip(
            self._parameters, gradients, self._moments, strict=True
        ):
            # The small terms keep the moments of dead units from becoming slow subnormal numbers.
            mean += 0.1 * (slope - mean + 1e-20)
            square += 0.01 * (slope * slope - square + 1e-16)
            values *= 1 - rate * self._decay
            values -= rate * (1 - 0.99**self.done) ** 0.5 * mean / np.sqrt(square)
