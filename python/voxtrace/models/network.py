"""A fitted stack of dense layers, as plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voxtrace import _native, arguments
from voxtrace.arguments import Floats
from voxtrace.errors import InputError


def sigmoid(values: Floats) -> Floats:
    """The logistic function, in a form that cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))


def softmax(logits: Floats) -> Floats:
    """The probabilities that each row of log odds stands for."""
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "sigmoid": sigmoid,
    "tanh": np.tanh,
}


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of (inputs, outputs) weights, with `activation` after every one but the last.

    >>> Network(([[1.0, -1.0]], [[1.0], [1.0]]), ([0.0, 0.0], [0.0]))(np.float32([[-3]])).item()
    3.0
    """

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    activation: str = "relu"

    def __post_init__(self) -> None:
        arguments.choice("activation", self.activation, ACTIVATIONS)
        weights = tuple(arguments.array("weights", values, 2) for values in self.weights)
        biases = tuple(arguments.array("biases", values, 1) for values in self.biases)
        inputs, outputs = ([matrix.shape[axis] for matrix in weights] for axis in (0, 1))
        if not weights or inputs[1:] != outputs[:-1] or outputs != [len(b) for b in biases]:
            raise InputError(f"the layers do not fit together: {[w.shape for w in weights]}")
        object.__setattr__(self, "weights", weights)
        object.__setattr__(self, "biases", biases)

    @property
    def n_inputs(self) -> int:
        """The width of a row going in."""
        return len(self.weights[0])

    @property
    def n_outputs(self) -> int:
        """The width of a row coming out."""
        return len(self.biases[-1])

    def __call__(self, rows: Floats) -> Floats:
        """Map (n, n_inputs) to (n, n_outputs)."""
        return _native.models.outputs(self, self._checked(rows))

    def layers(self, rows: Floats) -> list[Floats]:
        """What goes into each layer for (n, n_inputs) rows, and last what comes out."""
        return [rows, *_native.models.layer_outputs(self, self._checked(rows))]

    def _checked(self, rows: Floats) -> Floats:
        if rows.shape[1:] != (self.n_inputs,):
            raise InputError(f"expected {self.n_inputs} values in a row, not {rows.shape[-1]}")
        return np.require(rows, np.float32, ["C", "A"])
