"""Triangular filters that move with a shifted voice, which undoes the shift without new audio."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from voxtrace import _native, arguments
from voxtrace.arguments import Floats
from voxtrace.dsp import spectra
from voxtrace.speech.front_end import FrontEnd


@dataclass(frozen=True)
class FilterBank:
    """Filters evenly spaced in log(frequency + knee). The mel scale has its knee at 700 Hz."""

    band_hz: tuple[float, float]
    knee_hz: float
    filters: int
    averaging: bool = True
    """Whether each gives the mean of its bins, or their sum as in the usual MFCCs."""

    def __post_init__(self) -> None:
        spectra.filter_count("filters", self.filters)
        arguments.number("the band's lower edge", self.band_hz[0], 0, self.band_hz[1] - 1)
        arguments.number("knee_hz", self.knee_hz, 1)

    def weights(self, front_end: FrontEnd, semitones: float = 0.0) -> Floats:
        """(bins, filters), for a voice shifted by `semitones`."""
        return _weights(self, front_end, semitones)


@lru_cache(maxsize=512)
def _weights(bank: FilterBank, front_end: FrontEnd, semitones: float) -> Floats:
    (low, high), knee, bins = bank.band_hz, bank.knee_hz, front_end.bin_hertz
    edges = (np.geomspace(low + knee, high + knee, bank.filters + 2) - knee) * 2 ** (semitones / 12)
    if not bank.averaging:
        return _native.spectral.triangles(np.log(edges + knee), np.log(bins + knee)).T.copy()
    centres, offsets = edges[1:-1], bins[:, None] - edges[1:-1]
    # At least a bin wide, so that a narrow filter interpolates and is never empty.
    below, above = (np.maximum(abs(x - centres), bins[1]) for x in (edges[:-2], edges[2:]))
    weights = np.maximum(0, 1 - np.maximum(-offsets / below, offsets / above))
    return np.asarray(weights / np.maximum(weights.sum(axis=0), 1e-9), np.float32)
