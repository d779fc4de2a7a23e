"""Repeated passes of a large mixture over the same frames, skipping what cannot matter to them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native

_LEAST_COMPONENTS = 256
_FRAMES_PER_BLOCK = 64
# A model moves most in its first steps, so the gaps between full passes double up to this.
_FIRST_GAP, _LONGEST_GAP = 1, 8


def worth_pruning(frames: NDArray[Any], n_components: int) -> bool:
    """Float64 asks for exact sums, and a small mixture has little to skip."""
    return frames.dtype == np.float32 and n_components >= _LEAST_COMPONENTS


class Shortlisted:
    """Blocks of like frames, each with the components that were near it at the last full pass.

    `centres`, which are spread like the frames, sort them into blocks. How near is near is set in
    rust/core/src/gmm/shortlists.rs.
    """

    def __init__(self, frames: NDArray[Any], centres: NDArray[Any]) -> None:
        cells = np.ascontiguousarray(
            centres[:: 1 + len(centres) * _FRAMES_PER_BLOCK // len(frames)]
        )
        _native.gmm.Packed.centres(cells).labels(frames, labels := np.empty(len(frames), np.int64))
        self._frames = frames[np.argsort(labels, kind="stable")]
        self._lists = _native.gmm.Shortlists()
        self._passes_left, self._gap = 0, _FIRST_GAP

    def statistics(self, model: "_native.gmm.Packed", second_order: bool) -> tuple[Any, ...]:
        """Like `Packed.statistics`, for the next of a series of models that change gradually."""
        if renew := not self._passes_left:
            self._passes_left, self._gap = self._gap, min(2 * self._gap, _LONGEST_GAP)
        self._passes_left -= 1
        return model.statistics(self._frames, second_order, self._lists, renew)
