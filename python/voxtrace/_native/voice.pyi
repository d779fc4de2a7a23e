import numpy as np
from numpy.typing import NDArray

from voxtrace.dsp.formant_presets import Analysis

MAX_PRAAT_SAMPLES: int

def lpc(
    rows: NDArray[np.float32] | NDArray[np.float64], order: int, burg: bool
) -> NDArray[np.float64]: ...
def pitch(
    samples: NDArray[np.float32], sample_rate: int, floor: float, ceiling: float
) -> list[NDArray[np.float32]]: ...
def resample_like_praat(
    samples: NDArray[np.float32], step: float, length: int
) -> NDArray[np.float32]: ...
def formants(analysis: Analysis) -> list[NDArray[np.float32]]: ...
