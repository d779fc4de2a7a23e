"""Removes hums and whines that last throughout, with notches too narrow to harm the speech."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.cepstra import power_spectrogram

_FRAME_MS, _MOST_FRAMES, _LEAST_FRAMES = 512.0, 32, 8
_SKIRT_RATIO = 1000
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
        totals = power.sum(axis=1)
        power = power[totals > 1e-8 * totals.max(initial=0)]  # not digital silence
        if len(power) < _LEAST_FRAMES:
            return samples
        ranked = np.sort(power.T)
        quiet, usual = ranked[:, len(power) // 8], ranked[:, len(power) // 3]
        reach = round(self.neighbourhood_hz * 2 * (len(quiet) - 1) / sample_rate)
        nearby = sliding_window_view(np.pad(quiet, reach, "reflect"), 2 * reach + 1)
        audible = np.flatnonzero(quiet > totals.mean() * 10 ** (-self.faintest_db / 10))
        floor = np.sort(nearby[audible])[:, reach]
        prominent = quiet[audible] > floor * 10 ** (self.prominence_db / 10)
        # A level voice piles up at its harmonics too, but comes and goes.
        prominent &= quiet[audible] > usual[audible] * 10 ** (-self.steadiness_db / 10)
        # The skirt of a loud tone that comes and goes can look steady.
        often = sliding_window_view(np.pad(ranked[:, 2 * len(power) // 3], reach), 2 * reach + 1)
        prominent &= often[audible].max(axis=1) < _SKIRT_RATIO * quiet[audible]
        hertz = audible[prominent] * sample_rate / 2 / (len(quiet) - 1)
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
