import numpy as np
from numpy.typing import NDArray

def resample(samples: NDArray[np.float32], step: float, out: NDArray[np.float32]) -> None: ...
def reshape_envelope(
    samples: NDArray[np.float32],
    sample_rate: int,
    size: int,
    analysis: NDArray[np.float32],
    synthesis: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None: ...
def move_envelope(
    samples: NDArray[np.float32],
    sample_rate: int,
    size: int,
    ratio: float,
    out: NDArray[np.float32],
) -> None: ...
def disguise(
    samples: NDArray[np.float32],
    sizes: list[int],
    stretched: int,
    step: float,
    out: NDArray[np.float32],
) -> None: ...

class Stretcher:
    def __init__(
        self, shape: tuple[int, int], sizes: list[int], stretched: int, step: float, total: int
    ) -> None: ...
    def needs(self, count: int) -> tuple[int, int]: ...
    def next(self, excerpt: NDArray[np.float32], offset: int, out: NDArray[np.float32]) -> None: ...
