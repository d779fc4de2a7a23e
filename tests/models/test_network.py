"""Networks against float64."""

import numpy as np
import pytest
from scipy.special import expit

from voxtrace import InputError, _native
from voxtrace.models.network import Network

ACTIVATIONS = {"relu": lambda x: x.clip(0), "sigmoid": expit, "tanh": np.tanh}
SHAPES = [(9, 37), (37, 16), (16, 3)]
ROWS = np.random.default_rng(0).normal(size=(23, 9)).astype(np.float32)


def network(seed, activation="relu"):
    rng = np.random.default_rng(seed)
    weights = tuple(rng.normal(0, 0.4, shape) for shape in SHAPES)
    return Network(weights, tuple(rng.normal(size=n) for _, n in SHAPES), activation)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_layer_matches_float64_in_any_layout(activation):
    model, wanted = network(1, activation), [ROWS.astype(float)]
    for weights, biases in zip(model.weights, model.biases, strict=True):
        sums = wanted[-1] @ weights + biases
        wanted.append(sums if weights is model.weights[-1] else ACTIVATIONS[activation](sums))
    for found, layer in zip(model.layers(ROWS), wanted, strict=True):
        np.testing.assert_allclose(found, layer, atol=1e-5)
    for rows in ROWS, np.asfortranarray(ROWS), ROWS.astype(">f8"):
        np.testing.assert_allclose(model(rows), wanted[-1], atol=1e-5)
    assert model(ROWS[:0]).shape == (0, 3)


@pytest.mark.parametrize("stride", [1, 2, 3])
def test_networks_take_the_rows_in_turn(stride):
    networks = [network(seed) for seed in range(3)]
    wanted = np.concatenate([one(ROWS[i % stride :: stride]) for i, one in enumerate(networks)])
    np.testing.assert_array_equal(_native.models.in_turns(networks, ROWS, stride), wanted)


def test_rows_of_another_width_are_refused():
    with pytest.raises(InputError, match="expected 9 values in a row, not 8"):
        network(0)(ROWS[:, :8])


def test_window_sums_equal_those_of_slices():
    windows = np.array([[0, 23], [3, 3], [5, 9], [22, 23]])
    wanted = [ROWS[first:end].sum(axis=0) for first, end in windows]
    np.testing.assert_allclose(_native.models.window_sums(ROWS, windows.ravel()), wanted, atol=1e-5)
    with pytest.raises(InputError, match="must lie within"):
        _native.models.window_sums(ROWS, np.array([0, 24]))
