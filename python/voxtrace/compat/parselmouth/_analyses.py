"""How Praat frames a sound for its pitch, harmonicity and intensity (Boersma 1993; the manual)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.compat.parselmouth._levels import SILENT_DB, Harmonicity, Intensity
from voxtrace.compat.parselmouth._pitch import Pitch
from voxtrace.compat.parselmouth._sampled import Grid
from voxtrace.dsp import formant_presets, spectra
from voxtrace.errors import InputError

_FRAMES_PER_WINDOW = 4
_THRESHOLD_OF_HEARING = 4e-10  # square pascals
_LEAST_INTENSITY = 1e-30
_LEAST_NOISE = 1e-15
# In periods of the lowest pitch. The window's effective length is half of this.
_INTENSITY_WINDOW, _INTENSITY_STEP = 6.4, 0.8
_KAISER_BETA = 2 * math.pi**2 + 0.5


class _Method(NamedTuple):
    window: str | None
    """It is "hann" or "gaussian" for autocorrelation, and None for cross-correlation."""
    periods: float
    """The window's length, in periods of the pitch floor."""
    depth: int
    """The lags on each side from which a peak is interpolated."""


_METHODS = {
    "ac": _Method("hann", 3, 70),
    "accurate ac": _Method("gaussian", 6, 700),
    "cc": _Method(None, 1, 70),
    "accurate cc": _Method(None, 1, 700),
}


@dataclass(frozen=True)
class Costs:
    """The settings of the search for a path through the candidates, under Praat's names."""

    ceiling: float
    time_step: float
    silence_threshold: float
    voicing_threshold: float = 0.0
    octave_cost: float = 0.0
    octave_jump_cost: float = 0.0
    voiced_unvoiced_cost: float = 0.0


def pitch(
    samples: Floats,
    sound: Grid,
    method_name: str,
    time_step: float | None,
    floor: float,
    ceiling: float,
    candidates: int,
    *costs: float,
) -> Pitch:
    """Track the pitch by one of the `_METHODS`. `costs` are the last five fields of `Costs`."""
    method = _METHODS[method_name]
    floor = arguments.number("pitch_floor", floor, 1e-3, 1e6)
    ceiling = arguments.number("pitch_ceiling", ceiling, 1e-3, 1e9)
    # Praat makes room for every multiple of a period.
    count = max(arguments.integer("max_number_of_candidates", candidates, 2), int(ceiling / floor))
    effective_periods = method.periods / (2 if method.window == "gaussian" else 1)
    standard = effective_periods / floor / _FRAMES_PER_WINDOW
    checked = [arguments.number("a threshold or cost", value, -1e6, 1e6) for value in costs]
    settings = Costs(min(ceiling, 0.5 / sound.dx), _step(time_step, standard), *checked)
    grid, table, intensities = _track(samples, sound, method, floor, count, settings)
    return Pitch(grid, table, intensities, settings.ceiling)


def harmonicity(
    samples: Floats, sound: Grid, time_step: float, floor: float, silence: float, periods: float
) -> Harmonicity:
    """The ratio r / (1 - r) of each frame's highest cross-correlation."""
    floor = arguments.number("minimum_pitch", floor, 1e-3, 1e6)
    periods = arguments.number("periods_per_window", periods, 1e-3, 1e3)
    silence = arguments.number("silence_threshold", silence, -1e6, 1e6)
    costs = Costs(0.5 / sound.dx, _step(time_step, periods / floor / _FRAMES_PER_WINDOW), silence)
    method = _METHODS["accurate cc"]._replace(periods=periods)
    grid, table, _ = _track(samples, sound, method, floor, 2, costs)
    hertz, harmonics = table[:, 0].T.astype(float)
    ratios = np.maximum(harmonics, _LEAST_NOISE) / np.maximum(1 - harmonics, _LEAST_NOISE)
    return Harmonicity(grid, np.where(hertz > 0, 10 * np.log10(ratios), SILENT_DB))


def intensity(
    samples: Floats, sound: Grid, floor: float, time_step: float | None, subtract_mean: bool
) -> Intensity:
    """The mean square under a Kaiser window that is too long for the pitch to show."""
    floor = arguments.number("minimum_pitch", floor, 1e-3, 1e6)
    seconds = _INTENSITY_WINDOW / floor
    grid = _frames(sound, seconds, _step(time_step, _INTENSITY_STEP / floor))
    window, centred = _kaiser(seconds, sound.dx), arguments.flag("subtract_mean", subtract_mean)
    starts = np.floor(_numbers(grid.times(), sound) + 0.5).astype(np.int64) - 1 - len(window) // 2
    # A zero from past the end would count in the mean.
    starts = starts.clip(0, max(0, samples.shape[1] - len(window)))
    powers = np.zeros(grid.nx)
    for channel in samples:
        powers += _native.spectral.frame_powers(channel, starts, window, centred)
    powers /= len(samples) * _THRESHOLD_OF_HEARING
    return Intensity(grid, 10 * np.log10(np.maximum(powers, _LEAST_INTENSITY)))


def _track(
    samples: Floats,
    sound: Grid,
    method: _Method,
    floor: float,
    count: int,
    costs: Costs,
) -> tuple[Grid, Floats, Floats]:
    # A cross-correlation reads on for a period after its window.
    seconds = method.periods / floor + (0 if method.window else 1 / floor)
    grid = _frames(sound, seconds, costs.time_step)
    arguments.within_memory("the candidates", 2 * grid.nx * count)
    times = grid.times()
    starts = centres = _earlier_samples(times, sound) + 1
    if not method.window:
        starts = np.maximum(_earlier_samples(times - 0.5 * seconds, sound), 0)
    plan = _plan(method, floor, sound.dx)
    return grid, *plan.track(samples, centres, starts, count, costs)


def _step(time_step: float | None, standard: float) -> float:
    return standard if time_step is None else arguments.number("time_step", time_step, 1e-6, 1e6)


def _frames(sound: Grid, window_seconds: float, step: float) -> Grid:
    """As many frames as lie inside the sound, centred as a group."""
    seconds = sound.dx * sound.nx
    if window_seconds > seconds:
        raise InputError(
            f"the sound lasts {seconds:g} s, but so low a pitch needs {window_seconds:g} s"
        )
    count = math.floor((seconds - window_seconds) / step) + 1
    arguments.within_memory("the track", 2 * count)
    # The order of operations matters, since a frame often lies exactly midway between samples.
    middle = sound.x1 - 0.5 * sound.dx + 0.5 * seconds
    return Grid(sound.xmin, sound.xmax, count, step, middle - 0.5 * (count * step) + 0.5 * step)


def _numbers(times: Doubles, sound: Grid) -> Doubles:
    """Fractional sample numbers, counting from 1."""
    return (times - sound.x1) / sound.dx + 1


def _earlier_samples(times: Doubles, sound: Grid) -> NDArray[np.int64]:
    return np.floor(_numbers(times, sound)).astype(np.int64) - 1


@spectra.cached
def _plan(method: _Method, floor: float, dx: float) -> "_native.periods.Periodicity":
    window, periods, depth = method
    length = 2 * (math.floor(periods / floor / dx) // 2 - 1)
    if spectra.frame_size(max(length, 1), "the window's length in samples") < 4:
        raise InputError(f"at {1 / dx:g} Hz, a window for a pitch of {floor:g} Hz is too short")
    period, last_lag = math.floor(1 / dx / floor), min(math.floor(length / periods) + 2, length)
    if not window:
        return _native.periods.Periodicity(length, 1 / dx, period, last_lag, depth)
    # Past these lags the window's own correlation is too small to divide by.
    if window == "hann":
        weights, reach = np.hanning(length + 2)[1:-1], length // 2
    else:
        weights, reach = formant_presets.gaussian(length).astype(float), length // 4
    own = np.fft.irfft(np.abs(np.fft.rfft(weights, 2 * length)) ** 2)[: reach + 1]
    frame = weights.tolist(), (own / own[0]).tolist()
    return _native.periods.Periodicity(frame, 1 / dx, period, min(last_lag, reach), depth)


@spectra.cached
def _kaiser(seconds: float, dx: float) -> Floats:
    half = math.floor(seconds / 2 / dx)
    places = np.arange(-half, half + 1) * dx / (seconds / 2)
    weights = np.i0(_KAISER_BETA * np.sqrt(np.maximum(1 - places**2, 0)))
    return np.asarray(weights / weights.sum(), np.float32)
