"""A hidden Markov model whose states tend to last, such as who speaks."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import _native
from voxtrace.arguments import Doubles


def state_posteriors(
    log_likelihoods: ArrayLike, changes: ArrayLike, priors: ArrayLike | None = None
) -> Doubles:
    """The (steps, states) probabilities that (steps, states) log likelihoods give.

    Before each step, the state is drawn afresh from `priors` with the probability in `changes`.

    >>> state_posteriors([[3, 0], [0, 1], [3, 0]], 0.01).argmax(axis=1).tolist()
    [0, 0, 0]
    """
    logs = np.ascontiguousarray(log_likelihoods, np.float64)
    steps, states = logs.shape
    shares = np.full(states, 1 / states if priors is None else priors, np.float64)
    return _native.hmm.posteriors(logs, np.full(steps, changes, np.float64), shares)


def runs(states: NDArray[np.intp]) -> list[tuple[int, int, int]]:
    """The first step, the end and the state of each stretch in one state.

    >>> runs(np.array([1, 1, 0]))
    [(0, 2, 1), (2, 3, 0)]
    """
    edges = [0, *(np.flatnonzero(np.diff(states)) + 1).tolist(), len(states)]
    return [(a, b, int(states[a])) for a, b in pairwise(edges) if a < b]
