"""The noise in one recording's pauses, to put behind other speech."""

from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.audio import Audio
from voxtrace.io.stream import Stream
from voxtrace.speech.front_end import RATE

_GRAIN = 1024
"""Samples in a piece of noise: 64 ms, which fits between words."""
_FADE = np.sin(np.pi * (np.arange(_GRAIN, dtype=np.float32) + 0.5) / _GRAIN)
_PAUSE_SHARE = 8
"""The quietest piece in so many is a pause."""
_MOST_MINUTES = 3


@dataclass(frozen=True, eq=False)
class Pauses:
    """The quietest pieces of a recording, at 16 kHz."""

    grains: Floats
    """(pieces, samples), scaled so that the speech has a power of 1."""

    @classmethod
    def of(cls, stream: Stream) -> Self:
        """From the first minutes of a recording."""
        minutes = islice(stream.blocks(RATE, seconds=60), _MOST_MINUTES)
        if not len(grains := _quietest(np.concatenate([np.zeros(0, np.float32), *minutes]))):
            raise InputError("has no pauses to take noise from: it is silent or too short")
        return cls(grains)

    def behind(self, audio: Audio, rng: np.random.Generator) -> Audio:
        """Add as much of this noise as `audio` lacks to be as noisy. The result is 16 kHz."""
        samples = audio.resampled(RATE).samples
        if not len(own := _quietest(samples)):
            return audio
        wanted, hop = np.mean(self.grains**2), _GRAIN // 2
        lacking = max(0, 1 - np.mean(own**2) / wanted)
        count = len(samples) // hop + 2
        # Random signs keep a piece that is drawn twice from adding up with itself.
        signs = rng.choice(np.array([-1, 1], np.float32), (count, 1))
        pieces = self.grains[rng.integers(len(self.grains), size=count)] * signs * _FADE
        noise = (pieces[:-1, hop:] + pieces[1:, :hop]).ravel()[: len(samples)]
        gain = np.float32(np.sqrt(lacking * _speech_power(_pieces(samples))))
        return Audio(samples + gain * noise, RATE)


def _pieces(samples: Floats) -> Floats:
    """Overlapping pieces that are not digital silence, the quietest first."""
    if len(samples) < _GRAIN:
        return np.zeros((0, _GRAIN), np.float32)
    pieces = sliding_window_view(samples - samples.mean(), _GRAIN)[:: _GRAIN // 2]
    powers = pieces.var(axis=1)
    audible = np.flatnonzero(powers > 1e-9 * powers.max())
    return pieces[audible[np.argsort(powers[audible], kind="stable")]]


def _speech_power(pieces: Floats) -> float:
    return float(np.mean(pieces[len(pieces) // 2 :] ** 2))


def _quietest(samples: Floats) -> Floats:
    if not len(pieces := _pieces(samples)):
        return pieces
    return pieces[: len(pieces) // _PAUSE_SHARE + 1] / np.float32(_speech_power(pieces) ** 0.5)
