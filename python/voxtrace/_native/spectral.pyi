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
        shape: Shape | None = None,
    ) -> None: ...
    @property
    def width(self) -> int: ...
    def compute(self, samples: NDArray[np.float32], out: NDArray[np.float32]) -> None: ...
    def transform(self, samples: NDArray[np.float32], out: NDArray[np.float32]) -> None: ...

class Shape:
    @staticmethod
    def centroid(frequencies: list[float]) -> Shape: ...
    @staticmethod
    def bandwidth(frequencies: list[float], order: float, normalised: bool) -> Shape: ...
    @staticmethod
    def rolloff(frequencies: list[float], share: float) -> Shape: ...
    @staticmethod
    def flatness(frequencies: list[float], power: float, floor: float) -> Shape: ...
    def of_frames(self, spectra: NDArray[np.float32]) -> NDArray[np.float32]: ...

def istft(
    spectra: NDArray[np.float32],
    window: NDArray[np.float32],
    hop: int,
    skip: int,
    out: NDArray[np.float32],
) -> None: ...
def floored_cepstra(
    powers: NDArray[np.float32], floor: float, basis: NDArray[np.float32], out: NDArray[np.float32]
) -> None: ...
def frame_powers(
    samples: NDArray[np.float32],
    starts: NDArray[np.int64],
    window: NDArray[np.float32],
    remove_mean: bool,
) -> NDArray[np.float32]: ...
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
