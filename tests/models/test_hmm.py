from itertools import product

import numpy as np
import pytest

import voxtrace as vt
from voxtrace import _native
from voxtrace.models.descent import Descent
from voxtrace.models.hmm import state_posteriors


@pytest.mark.parametrize("seed", range(5))
def test_posteriors_equal_the_sum_over_every_path(seed):
    rng = np.random.default_rng(seed)
    logs, changes, priors = rng.normal(0, 2, (6, 3)), rng.random(6), rng.dirichlet([2, 2, 2])
    wanted = np.zeros(logs.shape)
    for path in map(np.array, product(range(3), repeat=6)):
        moves = changes[1:] * priors[path[1:]] + (1 - changes[1:]) * (np.diff(path) == 0)
        wanted[range(6), path] += (
            priors[path[0]] * moves.prod() * np.exp(logs[range(6), path].sum())
        )
    wanted /= wanted.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(state_posteriors(logs, changes, priors), wanted, rtol=1e-10)


def test_a_long_chain_of_extreme_evidence_does_not_underflow():
    states = np.arange(100_000) // 7 % 3
    found = state_posteriors(1e6 * np.eye(3)[states], 1e-9)
    np.testing.assert_allclose(found, np.eye(3)[states], atol=1e-9)


@pytest.mark.parametrize("change", [0, 1.5, np.nan])
def test_impossible_probabilities_are_refused(change):
    with pytest.raises(vt.InputError, match="probabilities"):
        state_posteriors(np.zeros((4, 2)), change)


def test_descent_learns_what_no_linear_map_can():
    rng = np.random.default_rng(0)
    descent = Descent([2, 32, 1], 600, rng, rate=0.02, decay=0)
    rows = rng.normal(size=(256, 2)).astype(np.float32)
    wanted = np.abs(rows[:, :1] - rows[:, 1:])
    for _ in range(descent.steps):
        *inputs, outputs = descent.network.layers(rows)
        descent.step(inputs, (outputs - wanted) / len(rows))
    assert np.abs(descent.network(rows) - wanted).mean() < 0.03


@pytest.mark.parametrize("seed", range(5))
def test_the_likeliest_changes_are_those_of_the_best_of_all_paths(seed):
    logs, paths = np.random.default_rng(seed).normal(0, 2, (7, 3)), np.indices([3] * 7).T
    paths = paths.reshape(-1, 7)
    totals = logs[np.arange(7), paths].sum(axis=1) - 1.5 * np.count_nonzero(np.diff(paths), axis=1)
    wanted = np.flatnonzero(np.diff(paths[totals.argmax()])) + 1
    assert _native.hmm.likeliest_changes(logs, 1.5) == wanted.tolist()
