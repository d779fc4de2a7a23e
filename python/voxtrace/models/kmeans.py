"""The k-means start of a mixture.

Random numbers are drawn in scikit-learn's order, so one seed gives the same start in both until
there are so many frames that we cluster a sample of them.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native
from voxtrace.models.shortlists import ShortlistedCentres


def sample_size(n_components: int) -> int:
    """How many frames are enough to place that many centres."""
    return max(20_000, 32 * n_components)


def kmeans(
    frames: NDArray[Any],
    n_components: int,
    rng: np.random.RandomState,
    iterations: int,
    *,
    prune: bool = False,
) -> NDArray[Any]:
    """Return (n_components, dimensions) centres: k-means++, then up to `iterations` of Lloyd's.

    With `prune`, most iterations pass over centres that were far from a frame.
    """
    if len(frames) > (size := sample_size(n_components)):
        picks = np.random.default_rng(rng.randint(2**31)).choice(len(frames), size, replace=False)
        # Settling the centres of a sample exactly would gain nothing on the whole.
        frames, iterations = frames[np.sort(picks)], min(iterations, 20)
    first = int(rng.random_sample() * len(frames))
    draws = rng.uniform(size=(n_components - 1, 2 + int(math.log(n_components))))
    centres = frames[_native.gmm.seed_centres(frames, first, draws)]
    tolerance = 1e-4 * frames.var(axis=0, dtype=np.float64).mean()
    listed = ShortlistedCentres(frames, centres) if prune and iterations else None
    for _ in range(iterations):
        counts, sums, *_ = (
            listed.statistics(centres)
            if listed
            else _native.gmm.Packed.centres(centres).statistics(frames, False)
        )
        moved = (centres + sums / np.maximum(counts, 1)[:, None]).astype(frames.dtype)
        centres, step = moved, np.square(moved - centres, dtype=np.float64).sum()
        if step <= tolerance:
            break
    return centres
