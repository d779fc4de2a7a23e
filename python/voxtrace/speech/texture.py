"""Measures of what sets one voice apart from music, a crowd and noise.

`rust/core` has their formulas. Model files depend on those, so they never change.
"""

import numpy as np

from voxtrace import _native
from voxtrace.arguments import Floats
from voxtrace.dsp.cepstra import power_spectrogram
from voxtrace.speech.front_end import RATE

CELL_SECONDS = 0.2
_FRAME_MS, _CELL_FRAMES = 64, 8
_HOP_MS = 1000 * CELL_SECONDS / _CELL_FRAMES


def textures(samples: Floats) -> tuple[Floats, Floats]:
    """For audio at 16 kHz, a row of measures for each `CELL_SECONDS`, rounded up.

    Also returns each cell's level, in decibels from the loudest.
    """
    cell = round(CELL_SECONDS * RATE)
    cells, lead = -(-len(samples) // cell), round((_FRAME_MS - _HOP_MS) / 2000 * RATE)
    padded = np.zeros(cells * cell + 2 * lead, np.float32)
    high, low = _native.speech.extremes(np.ascontiguousarray(samples))
    np.divide(samples, high - low or 1, out=padded[lead : lead + len(samples)])
    grid = {"frame_ms": _FRAME_MS, "hop_ms": _HOP_MS}
    power = power_spectrogram(padded, RATE, preemphasis=0.9, window="hann", **grid)
    return _native.speech.textures(power, _CELL_FRAMES)
