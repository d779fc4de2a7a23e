"""Traces of processing: repeated periods, too little jitter, and odd phase."""

import numpy as np

from voxtrace import _native
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.resampling import resample
from voxtrace.speech.front_end import Passage

_RATE = 8000
_UNVOICED_HZ = 125.0
# About the mean and the spread in speech of each of the kernel's values, in its order.
_MEANS, _SPREADS = np.array(
    [
        *[(0.3, 0.2), (0.2, 0.2)],  # the better and the worse likeness within a period
        *[(0.8, 0.5), (0.4, 0.4)],  # at one period
        *[(0.3, 0.2), (0.2, 0.2)],  # between one and two
        *[(0.4, 0.4), (0.2, 0.3)],  # at two
        *[(0.4, 0.3), (0.2, 0.2)],  # beyond
        *[(-3.5, 1.5), (-2.5, 2)],  # jitter
        *[(1.7, 0.4), (0.5, 0.6), (1.6, 0.3)],  # the shape of the pulses
        *[(0.3, 0.3), (0.3, 0.3)],  # gaps
        (2.5, 1.5),  # the gain of prediction
    ],
    np.float32,
).T
N_TRACES = len(_MEANS)

_BEST_REPEATS = [2, 4, 6, 8]
_COPY = 2.5
"""A closeness above this, a correlation of 0.93, is seldom natural."""


def frame_traces(passage: Passage) -> Floats:
    """(speech frames, N_TRACES), each of about unit spread. `rust/core` says what they are."""
    front_end = passage.front_end
    samples = resample(passage.samples, front_end.sample_rate, _RATE)
    emphasised = samples[1:] - np.float32(0.9) * samples[:-1]
    centres_ms = passage.frames * front_end.hop_ms + front_end.frame_ms / 2
    centres = (centres_ms * _RATE / 1000).astype(np.uintp)
    periods = np.divide(_RATE, np.where(passage.voiced, passage.f0, _UNVOICED_HZ), dtype=np.float32)
    return np.asarray((_native.voice.traces(emphasised, centres, periods) - _MEANS) / _SPREADS)


def copy_shares(traces: Floats) -> Doubles:
    """The share of frames that are copies, and of those most like a period that is not the next."""
    repeats = traces.T[_BEST_REPEATS] * _SPREADS[_BEST_REPEATS, None] + _MEANS[_BEST_REPEATS, None]
    # In a natural voice, the next period is more alike than any farther one.
    best, beyond = repeats.max(axis=0), repeats[1:].max(axis=0) - repeats[0]
    return np.array([np.count_nonzero(best > _COPY), np.count_nonzero(beyond > 1)]) / len(traces)
