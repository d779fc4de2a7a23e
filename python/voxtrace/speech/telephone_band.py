"""Gives a call that was stored at a higher rate its own band back.

Converters and codecs fill the empty top with mirror images and noise that rise and fall with the
speech, and that would pass for a wideband voice.
"""

from dataclasses import dataclass

import numpy as np

from voxtrace import _native
from voxtrace.arguments import Floats
from voxtrace.dsp.cepstra import power_spectrogram
from voxtrace.dsp.resampling import resample

_CALL_RATE = 8000
_MOST_FRAMES = 200


@dataclass(frozen=True)
class TelephoneBand:
    """Cuts all above 4 kHz from audio whose speech ends there."""

    emptiness_db: float
    """The top of a voice is never this far under its middle, after pre-emphasis."""
    mirroring: float
    """Nor does its detail correlate this well with that at the same distance under 4 kHz."""

    def __call__(self, samples: Floats, sample_rate: int) -> Floats:
        if sample_rate < 2 * _CALL_RATE or not self._is_call(samples, sample_rate):
            return samples
        call = resample(np.append(samples, np.zeros(8, "f4")), sample_rate, _CALL_RATE)
        return resample(call, _CALL_RATE, sample_rate)[: len(samples)]

    def _is_call(self, samples: Floats, sample_rate: int) -> bool:
        hop_ms = max(10, 1000 * len(samples) / sample_rate / _MOST_FRAMES)
        power = power_spectrogram(
            samples, sample_rate, hop_ms=hop_ms, preemphasis=0.97, window="hann"
        )
        bin_hz, emptiness = sample_rate / 2 / (power.shape[1] - 1), 10 ** (-self.emptiness_db / 10)
        return _native.speech.is_call(power, bin_hz, emptiness, self.mirroring)
