"""Removes hums and whines that last throughout, with notches too narrow to harm the speech."""

from dataclasses import dataclass

import numpy as np

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.cepstra import power_spectrogram

_FRAME_MS, _MOST_FRAMES = 512.0, 32
_LOWEST_HZ = 45


@dataclass(frozen=True)
class WhineFilter:
    """Finds narrow peaks in what each frequency holds at its quieter moments."""

    prominence_db: float
    neighbourhood_hz: float
    """A whine stands so far over the median of the frequencies this near on each side."""
    steadiness_db: float
    """Its level differs by no more between the quiet moments and the usual ones."""
    faintest_db: float
    """One this far under the recording's power is left."""

    def __post_init__(self) -> None:
        arguments.number("neighbourhood_hz", self.neighbourhood_hz, 10, 1000)

    def __call__(self, samples: Floats, sample_rate: int) -> Floats:
        hop_ms = max(_FRAME_MS / 4, 1000 * len(samples) / sample_rate / _MOST_FRAMES)
        grid = {"frame_ms": _FRAME_MS, "hop_ms": hop_ms}
        power = power_spectrogram(samples, sample_rate, window="hann", **grid)
        bin_hz = sample_rate / 2 / (power.shape[1] - 1)
        ratios = [
            10 ** (x / 10) for x in (self.prominence_db, self.steadiness_db, self.faintest_db)
        ]
        hertz = bin_hz * _native.speech.whines(power, round(self.neighbourhood_hz / bin_hz), ratios)
        hertz = hertz[hertz > _LOWEST_HZ]
        return self._without(samples, sample_rate, hertz) if len(hertz) else samples

    def _without(self, samples: Floats, sample_rate: int, whines_hz: Doubles) -> Floats:
        """In one long spectrum, cut only what towers over its neighbours near each whine."""
        size = (len(samples) // 2**15 + 2) * 2**15
        spectrum, bins_per_hz = np.fft.rfft(samples, size), size / sample_rate
        power, reach = np.abs(spectrum) ** 2, round(self.neighbourhood_hz * bins_per_hz)
        for centre in np.rint(whines_hz * bins_per_hz).astype(int):
            typical = np.median(power[max(0, centre - reach) : centre + reach])
            zone = slice(max(0, centre - reach // 4), centre + reach // 4)
            spectrum[zone] *= np.convolve(power[zone], np.ones(5), "same") < 25 * typical
        return np.asarray(np.fft.irfft(spectrum)[: len(samples)], np.float32)
