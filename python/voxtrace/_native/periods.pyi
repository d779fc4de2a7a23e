import numpy as np
from numpy.typing import NDArray

from voxtrace.compat.librosa._yin import PitchModel
from voxtrace.compat.parselmouth._analyses import Costs

class Yin:
    def __init__(self, length: int, shortest: int, longest: int) -> None: ...
    def periods(
        self, samples: NDArray[np.float32], starts: NDArray[np.int64], threshold: float
    ) -> NDArray[np.float64]: ...
    def track(
        self, samples: NDArray[np.float32], starts: NDArray[np.int64], model: PitchModel
    ) -> tuple[NDArray[np.uintp], NDArray[np.float64]]: ...

class Periodicity:
    def __init__(
        self,
        frame: int | tuple[list[float], list[float]],
        sample_rate: float,
        period: int,
        last_lag: int,
        depth: int,
    ) -> None: ...
    def track(
        self,
        samples: NDArray[np.float32],
        centres: NDArray[np.int64],
        starts: NDArray[np.int64],
        count: int,
        costs: Costs,
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...

class Frames:
    def __init__(
        self, values: NDArray[np.float64], start: float, end: float, step: float, first: float
    ) -> None: ...
    def at(self, time: float) -> float: ...

def pulses(
    samples: NDArray[np.float32], frequencies: NDArray[np.float64], first: float, step: float
) -> NDArray[np.float64]: ...
def pulse_amplitudes(
    samples: NDArray[np.float32], places: NDArray[np.float64]
) -> NDArray[np.float64]: ...
