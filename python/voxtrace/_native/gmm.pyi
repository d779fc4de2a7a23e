from typing import Any

import numpy as np
from numpy.typing import NDArray

_Doubles = NDArray[np.float64]

class Shortlists:
    def __init__(self, frames: int, components: int, reach: float) -> None: ...

class Packed:
    def __init__(
        self, weights: NDArray[Any], means: NDArray[Any], variances: NDArray[Any]
    ) -> None: ...
    @staticmethod
    def centres(means: NDArray[Any]) -> Packed: ...
    def statistics(
        self,
        frames: NDArray[Any],
        second_order: bool,
        pruning: tuple[Shortlists, NDArray[np.bool_]] | None = None,
    ) -> tuple[_Doubles, _Doubles, _Doubles | None, float]: ...
    def log_likelihoods(self, frames: NDArray[Any], out: NDArray[Any]) -> None: ...
    def posteriors(self, frames: NDArray[Any], out: NDArray[Any]) -> None: ...
    def labels(self, frames: NDArray[Any], out: NDArray[np.int64]) -> None: ...

def seed_centres(frames: NDArray[Any], first: int, draws: _Doubles) -> list[int]: ...
