"""How python_speech_features frames a signal."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from voxtrace.arguments import Doubles
from voxtrace.compat import _shared
from voxtrace.errors import InputError

Window = Callable[[int], ArrayLike]


def frame_count(samples: int, length: int, hop: int) -> int:
    """Enough frames to reach the last sample, and at least one."""
    return 1 + max(0, -((length - samples) // hop))


def window(winfunc: Window, length: int) -> Doubles:
    """The checked values of a window function."""
    if not callable(winfunc):
        raise InputError(f"winfunc must be a function such as numpy.hamming, not {winfunc!r}")
    return _shared.window(winfunc(length), length, np.float64)
