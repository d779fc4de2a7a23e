"""Glottal pulses, and their jitter and shimmer as Praat's manual defines them."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles
from voxtrace.compat.parselmouth._curve import span
from voxtrace.compat.parselmouth._handover import Thing
from voxtrace.compat.parselmouth._pitch import Pitch
from voxtrace.compat.parselmouth._sound import Sound

Mask = NDArray[np.bool_]
# The measures that compare a value with the mean of so many around it, and their factors.
_QUOTIENTS = {"rap": (3, 1), "ppq5": (5, 1), "ddp": (3, 3)}
_QUOTIENTS |= {"apq3": (3, 1), "apq5": (5, 1), "apq11": (11, 1), "dda": (3, 3)}
JITTERS = ("local", "local, absolute", "rap", "ppq5", "ddp")
SHIMMERS = ("local", "local_dB", "apq3", "apq5", "apq11", "dda")


class PointProcess(Thing):
    """The times of the pulses. As in Parselmouth, only `praat.call` makes and queries one."""

    _file_class = "PointProcess"

    def __init__(self, sound: Sound, pitch: Pitch) -> None:
        grid, frames = sound._grid, pitch._grid
        cycles = pitch.selected_array["frequency"] * grid.dx
        first, step = (frames.x1 - grid.x1) / grid.dx, frames.dx / grid.dx
        places = _native.periods.pulses(sound._samples(), cycles, first, step)
        self._times: Doubles = grid.x1 + places * grid.dx
        self._span = grid.xmin, grid.xmax

    def _numbers(self) -> Iterator[float]:
        yield from (*self._span, len(self._times), *self._times.tolist())


class Periods:
    """The intervals between the pulses in a span of time, and which of them count as periods."""

    def __init__(
        self,
        pulses: PointProcess,
        start: float,
        end: float,
        shortest: float,
        longest: float,
        factor: float,
    ) -> None:
        self._limits = [arguments.number("a period's limit", x) for x in (shortest, longest)]
        start, end = span(start, end, pulses._span)
        first, stop = pulses._times.searchsorted(start), pulses._times.searchsorted(end, "right")
        intervals = np.diff(pulses._times)
        alike = _alike(intervals, factor)
        # An interval is no period if it is unlike both neighbours, inside the span or not.
        unlike = np.pad(~alike, 1)
        counted = self._allowed(intervals) & ~(unlike[:-1] & unlike[1:])[: len(intervals)]
        inside = slice(first, max(first, stop - 1))
        self.times, self.intervals = pulses._times[first:stop], intervals[inside]
        self.periods = self.intervals[counted[inside]]
        allowed = self._allowed(self.intervals)
        self._pairs = allowed[:-1] & allowed[1:] & alike[first : max(first, stop - 2)]

    def jitter(self, kind: str) -> float:
        """One of `JITTERS`, as a share of the mean period, or in seconds if absolute."""
        change = _perturbation(self.intervals, self._pairs, kind)
        return change if kind == "local, absolute" else change / mean(self.periods)

    def shimmer(self, kind: str, sound: Sound, factor: float) -> float:
        """One of `SHIMMERS`. Neighbours whose amplitudes differ by over `factor` are left out."""
        mono = sound._samples().mean(axis=0) if len(sound.values) > 1 else sound._samples()[0]
        places = (self.times - sound.x1) / sound.dx
        amplitudes = _native.periods.pulse_amplitudes(mono, places)
        kept = self._pairs & (amplitudes > 0)
        amplitudes, gaps = amplitudes[kept], np.diff(self.times[1:-1][kept])
        pairs = self._allowed(gaps) & _alike(amplitudes, factor)
        if kind == "local_dB":
            return _perturbation(20 * np.log10(amplitudes), pairs, kind)
        # Praat's results show that its mean leaves out the last amplitude.
        return _perturbation(amplitudes, pairs, kind) / mean(amplitudes[:-1])

    def _allowed(self, intervals: Doubles) -> Mask:
        shortest, longest = self._limits
        return (shortest == longest) | ((shortest <= intervals) & (intervals <= longest))


def mean(values: Doubles) -> float:
    """The mean, or NaN if there are no values."""
    return float(values.mean()) if len(values) else math.nan


def deviation(values: Doubles) -> float:
    """The standard deviation of a sample, or NaN if it has under two values."""
    return float(values.std(ddof=1)) if len(values) > 1 else math.nan


def _alike(values: Doubles, factor: float) -> Mask:
    """Whether each value is within `factor` of the next."""
    low, high = np.minimum(values[:-1], values[1:]), np.maximum(values[:-1], values[1:])
    return np.asarray(high <= arguments.number("the greatest factor", factor, 0) * low)


def _perturbation(values: Doubles, pairs: Mask, kind: str) -> float:
    """The mean distance of a value from the next, or from the mean of a run of usable `pairs`."""
    if kind not in _QUOTIENTS:
        return mean(np.abs(np.diff(values))[pairs])
    width, factor = _QUOTIENTS[kind]
    if len(values) < width:
        return math.nan
    runs = sliding_window_view(values, width)[sliding_window_view(pairs, width - 1).all(axis=1)]
    return factor * mean(np.abs(runs[:, width // 2] - runs.mean(axis=1)))
