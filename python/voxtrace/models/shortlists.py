"""Repeated passes of a large mixture over the same frames, skipping what cannot matter to them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native

_LEAST_COMPONENTS = 256
_FRAMES_PER_BLOCK = 64
_REACH_NATS = 18.0
"""A posterior of 1.5e-8, under what the sums keep, so a component has room to come nearer."""
_REACH_FACTOR = 1.4
"""For k-means: on the least squared distance."""
_DRIFT_NATS = 0.2
"""At 0.5, EM on speech strays from the exact steps by more than the stated 1e-3."""
_DRIFT_SHARE = 0.1
"""For k-means: a centre's squared move, over the frames' mean squared distance from theirs."""


def worth_pruning(frames: NDArray[Any], n_components: int) -> bool:
    """Float64 asks for exact sums, and a small mixture has little to skip."""
    return frames.dtype == np.float32 and n_components >= _LEAST_COMPONENTS


class _Shortlisted:
    """Blocks of like frames, each with a list of the components that are within `reach` of it.

    A pass scores a block's list, and every component that has drifted since all blocks last scored
    it. `centres`, which are spread like the frames, sort them into blocks.
    """

    def __init__(self, frames: NDArray[Any], centres: NDArray[Any], reach: float) -> None:
        cells = np.ascontiguousarray(
            centres[:: 1 + len(centres) * _FRAMES_PER_BLOCK // len(frames)]
        )
        _native.gmm.Packed.centres(cells).labels(frames, labels := np.empty(len(frames), np.int64))
        self._frames = frames[np.argsort(labels, kind="stable")]
        self._lists = _native.gmm.Shortlists(len(frames), len(centres), reach)


class ShortlistedCentres(_Shortlisted):
    """The passes of k-means."""

    def __init__(self, frames: NDArray[Any], centres: NDArray[Any]) -> None:
        super().__init__(frames, centres, _REACH_FACTOR)
        self._scored, self._mean_square = centres.copy(), 0.0

    def statistics(self, centres: NDArray[Any]) -> tuple[Any, ...]:
        """Like `Packed.statistics` of the first order."""
        drifted = _squares(centres - self._scored) > _DRIFT_SHARE * self._mean_square
        self._scored[drifted] = centres[drifted]
        model = _native.gmm.Packed.centres(centres)
        sums = model.statistics(self._frames, False, (self._lists, drifted))
        self._mean_square = -sums[-1] / len(self._frames)
        return sums


class ShortlistedComponents(_Shortlisted):
    """The passes of EM."""

    def __init__(
        self,
        frames: NDArray[Any],
        weights: NDArray[Any],
        means: NDArray[Any],
        variances: NDArray[Any],
    ) -> None:
        super().__init__(frames, means, _REACH_NATS)
        self._scored = [part.copy() for part in _coordinates(weights, means, variances)]

    def statistics(
        self, weights: NDArray[Any], means: NDArray[Any], variances: NDArray[Any]
    ) -> tuple[Any, ...]:
        """Like `Packed.statistics` of the second order."""
        present = _coordinates(weights, means, variances)
        weight_step, mean_steps, variance_steps = map(np.subtract, present, self._scored)
        # The Kullback-Leibler divergence, to second order.
        divergence = _squares(mean_steps / np.sqrt(variances)) / 2 + _squares(variance_steps) / 4
        drifted = divergence + np.abs(weight_step) > _DRIFT_NATS
        for scored, part in zip(self._scored, present, strict=True):
            scored[drifted] = part[drifted]
        model = _native.gmm.Packed(weights, means, variances)
        return model.statistics(self._frames, True, (self._lists, drifted))


def _coordinates(
    weights: NDArray[Any], means: NDArray[Any], variances: NDArray[Any]
) -> list[NDArray[Any]]:
    return [np.log(weights + np.finfo(weights.dtype).tiny), means, np.log(variances)]


def _squares(rows: NDArray[Any]) -> NDArray[Any]:
    squares: NDArray[Any] = np.einsum("ij,ij->i", rows, rows)
    return squares
