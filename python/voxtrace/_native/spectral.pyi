from typing import Any

import numpy as np
from numpy.typing import NDArray

class Features:
    def __init__(
        self,
        window: NDArray[np.float32],
        hop: int,
        size: int,
        *,
        first: int = 0,
        signal_preemphasis: float = 0.0,
        remove_mean: bool = False,
        frame_preemphasis: float = 0.0,
        exponent: float = 2.0,
        bank: NDArray[np.float32] | None = None,
        raw_energy: bool | None = None,
        floor: float | None = None,
        silence: float = 0.0,
        projection: NDArray[np.float32] | None = None,
    ) -> None: ...
    @property
    def width(self) -> int: ...
    def compute(self, samples: NDArray[np.float32], out: NDArray[np.float32]) -> None: ...

def triangles(edges: NDArray[np.float64], bins: NDArray[np.float64]) -> NDArray[np.float32]: ...
def detect_speech(
    samples: NDArray[np.float32],
    length: int,
    hop: int,
    count: int,
    margin_db: float,
    range_db: float,
) -> NDArray[np.bool_]: ...
def filter_frames(values: NDArray[Any], taps: NDArray[Any], out: NDArray[Any]) -> None: ...
def normalize(values: NDArray[np.float32], scale: bool, out: NDArray[np.float32]) -> None: ...
def peak_sums(
    power: NDArray[np.float32], bins: tuple[int, int], zones: int, lags: tuple[int, ...]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
