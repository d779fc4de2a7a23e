"""Cuts a recording into passages of about a minute, and finds the speech in each.

Everything after this step adds up over passages, so memory does not grow with the recording.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Floats
from voxtrace.dsp.activity import detect_speech
from voxtrace.dsp.cepstra import power_spectrogram
from voxtrace.dsp.pitch import f0
from voxtrace.io.stream import Stream

RATE = 16_000
FRAMES_PER_SECOND = 100
BIN_HERTZ = np.linspace(0, RATE / 2, 257)

_PREEMPHASIS = 0.97
_PASSAGE = 60 * RATE
_SHORTEST_TAIL = 15 * RATE
_VOICE_REACH = 30
"""Sound counts as speech only this many frames from a voiced one; a slammed door does not."""
_STEADY = ((25, 0.05), (14, 0.015))
"""No voice stays for so many frames within so many semitones; beeps and held notes do."""
_TONE_EDGE = 5
_KEPT_PASSAGES = 6
_LOUDNESS = (
    (BIN_HERTZ > 90) / np.abs(1 - _PREEMPHASIS * np.exp(2j * np.pi * BIN_HERTZ / RATE)) ** 2
).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Passage:
    """The speech frames of a stretch of audio at `RATE`, scaled to a peak of 1."""

    samples: Floats
    frames: NDArray[np.intp]
    """The number of each speech frame among all the frames of `samples`."""
    power: Floats
    """Pre-emphasised spectra, as (frames, bins)."""
    f0: Floats
    """In hertz; NaN where unvoiced."""
    periodicity: Floats
    pause: Floats
    """The mean spectrum of the quietest frames."""

    @classmethod
    def of(cls, samples: Floats) -> "Passage":
        """Find the speech in audio at `RATE`."""
        samples = samples - samples.mean()
        samples /= max(samples.max(), -samples.min(), np.float32(1e-30))
        pitch = f0(samples, RATE)
        if (tones := _tones(pitch.frequencies)).any():
            samples[tones.repeat(RATE // FRAMES_PER_SECOND)[: len(samples)]] = 0
            samples /= max(samples.max(), -samples.min(), np.float32(1e-30))
            pitch = f0(samples, RATE)
        power = power_spectrogram(samples, RATE, preemphasis=_PREEMPHASIS, window="hann")
        # Spectra start, where F0 frames are centred, on multiples of 10 ms.
        hertz, periodicity = (x[1 : len(power) + 1] for x in (pitch.frequencies, pitch.periodicity))
        loud = detect_speech(samples, RATE, margin_db=4, range_db=35)
        voiced_so_far = np.cumsum(
            np.pad(loud & np.isfinite(hertz), (_VOICE_REACH + 1, _VOICE_REACH))
        )
        near_voice = voiced_so_far[2 * _VOICE_REACH + 1 :] > voiced_so_far[: len(loud)]
        frames = np.flatnonzero(loud & near_voice)
        # A quieter stretch before the speech or after it says nothing of the noise under it.
        pause = _pause(power[frames[0] : frames[-1] + _VOICE_REACH] if len(frames) else power)
        return cls(samples, frames, power[frames], hertz[frames], periodicity[frames], pause)

    @property
    def voiced(self) -> NDArray[np.bool_]:
        """Which speech frames have an F0."""
        return np.isfinite(self.f0)


class Passages:
    """The passages of a stream. Going over them again decodes a long recording again."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self._kept: list[Passage] | None = None

    def __iter__(self) -> Iterator[Passage]:
        if self._kept is not None:
            yield from self._kept
            return
        kept: list[Passage] | None = []
        for samples in _stretches(self.stream.blocks(RATE, seconds=15)):
            passage = Passage.of(samples)
            kept = [*kept, passage] if kept is not None and len(kept) < _KEPT_PASSAGES else None
            yield passage
        self._kept = kept


def loudness(power: Floats) -> Floats:
    """The power above 90 Hz of pre-emphasised spectra, as it was before pre-emphasis."""
    return np.asarray(np.einsum("...k,k", power, _LOUDNESS))


@lru_cache(maxsize=512)
def filter_bank(low: float, high: float, count: int, knee: float, semitones: float = 0) -> Floats:
    """(bins, count) averaging triangles, evenly spaced in log(frequency + knee), then shifted.

    Shifting the filters as far as the voice was shifted undoes the shift, without new audio.
    """
    edges = (np.geomspace(low + knee, high + knee, count + 2) - knee) * 2 ** (semitones / 12)
    centres, offsets = edges[1:-1], BIN_HERTZ[:, None] - edges[1:-1]
    # At least a bin wide, so that a narrow filter interpolates and is never empty.
    below, above = (np.maximum(abs(x - centres), BIN_HERTZ[1]) for x in (edges[:-2], edges[2:]))
    weights = np.maximum(0, 1 - np.maximum(-offsets / below, offsets / above))
    bank: Floats = (weights / np.maximum(weights.sum(axis=0), 1e-9)).astype(np.float32)
    return bank


def _tones(hertz: Floats) -> NDArray[np.bool_]:
    """Which frames lie in a steady tone, or at its edges."""
    pitch, found = 12 * np.log2(hertz), np.zeros(len(hertz), bool)
    for frames, semitones in _STEADY:
        padded = np.append(pitch, np.full(frames - 1, np.nan, np.float32))
        starts = (
            np.ptp(np.lib.stride_tricks.sliding_window_view(padded, len(pitch)), axis=0) < semitones
        )
        if starts.any():
            found |= (
                np.convolve(starts, np.ones(frames + 2 * _TONE_EDGE))[_TONE_EDGE:][: len(pitch)] > 0
            )
    return found


def _pause(power: Floats) -> Floats:
    levels = loudness(power)
    audible = np.flatnonzero(levels > 1e-8 * levels.max(initial=0))  # not digital silence
    quietest = audible[np.argsort(levels[audible], kind="stable")[: len(audible) // 12 + 1]]
    return np.asarray(power[quietest].sum(axis=0) / max(1, len(quietest)))


def _stretches(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Each starts with sound, so that silence in front does not move the frames."""
    held = np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else _from_first_sound(block)
        if len(held) >= _PASSAGE + _SHORTEST_TAIL:
            yield held[:_PASSAGE]
            held = held[_PASSAGE:]
    if len(held):
        yield held


def _from_first_sound(block: Floats) -> Floats:
    moved = np.abs(block - block[0]) > 1e-6 * np.ptp(block)
    return block[int(moved.argmax()) :] if moved.any() else block[:0]
