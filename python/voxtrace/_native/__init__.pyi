import numpy as np
from numpy.typing import NDArray

from . import copies as copies
from . import flac as flac
from . import gmm as gmm
from . import hmm as hmm
from . import kernel as kernel
from . import models as models
from . import periods as periods
from . import posterior as posterior
from . import signal as signal
from . import spectral as spectral
from . import speech as speech
from . import voice as voice

VERSION: str

def threads() -> int: ...
def set_threads(count: int) -> None: ...
def work_alone() -> None: ...
def simd_level() -> str: ...
def bounded(values: NDArray[np.float32] | NDArray[np.float64], limit: float) -> bool: ...
