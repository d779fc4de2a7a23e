"""Changing pitch, tempo and rate, as SoundTouch does."""

import math

import numpy as np
from numpy.typing import ArrayLike

from voxtrace import _native, arguments
from voxtrace.arguments import Floats

MAX_SEMITONES = 60
MIN_FACTOR, MAX_FACTOR = 0.01, 100
_EDGE_MS = 20


def disguise(
    samples: ArrayLike,
    sample_rate: int,
    pitch: float = 0.0,
    tempo: float = 1.0,
    rate: float = 1.0,
    *,
    sequence_ms: float | None = None,
    seek_ms: float | None = None,
    overlap_ms: float = 8.0,
) -> Floats:
    """Change the pitch, tempo or playback rate of audio of shape (samples,) or (channels, samples).

    `pitch` is in semitones and keeps the duration. `tempo` is a factor on speed that keeps the
    pitch. `rate` is a factor on both. Formants move with the pitch. The result has
    `round(n / (tempo * rate))` samples, and all channels are spliced at the same points.

    The stretch copies pieces of `sequence_ms`, looks for each within a window of `seek_ms`, and
    cross-fades over `overlap_ms`. By default the first two follow the stretch factor, from 90 and
    20 ms at half speed to 40 and 15 ms at double speed. All three shrink to fit a short clip.

    >>> disguise(np.zeros(16000), 16000, pitch=4, tempo=1.25).shape
    (12800,)
    """
    audio = arguments.samples(samples, multichannel=True)
    return change(audio, sample_rate, pitch, tempo, rate, sequence_ms, seek_ms, overlap_ms)


def change(
    audio: Floats,
    sample_rate: int,
    pitch: float,
    tempo: float,
    rate: float,
    sequence_ms: float | None = None,
    seek_ms: float | None = None,
    overlap_ms: float = 8.0,
) -> Floats:
    """Like `disguise`, for checked audio with any number of leading axes."""
    per_ms = arguments.rate(sample_rate) / 1000
    shift = 2 ** (arguments.number("pitch", pitch, -MAX_SEMITONES, MAX_SEMITONES) / 12)
    tempo = arguments.number("tempo", tempo, MIN_FACTOR, MAX_FACTOR)
    rate = arguments.number("rate", rate, MIN_FACTOR, MAX_FACTOR)
    speed = (min(max(tempo / shift, 0.5), 2.0) - 0.5) / 1.5  # from 0 at half speed to 1 at double
    sequence_ms = 90 - 50 * speed if sequence_ms is None else sequence_ms
    sizes_ms = (
        arguments.number("sequence_ms", sequence_ms, 1, 1000),
        arguments.number("seek_ms", 20 - 5 * speed if seek_ms is None else seek_ms, 0, 100),
        arguments.number("overlap_ms", overlap_ms, 0, 50),
    )
    sizes = [max(1, round(ms * per_ms)) for ms in (*sizes_ms, _EDGE_MS)]
    channels, count = math.prod(audio.shape[:-1]), audio.shape[-1]
    stretched, length = max(1, round(count * shift / tempo)), round(count / (tempo * rate))
    arguments.within_memory("the stretched audio", channels * max(stretched, length))
    arguments.within_memory("the list of splices", 64 * stretched / max(1, min(sizes[0], count)))
    out = np.empty((channels, length), np.float32)
    _native.signal.disguise(audio.reshape(channels, count), sizes, stretched, rate * shift, out)
    return out.reshape(*audio.shape[:-1], length)
