"""`librosa.yin` and `librosa.pyin`."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles
from voxtrace.compat.librosa import _frames
from voxtrace.dsp import spectra
from voxtrace.errors import InputError

_MOST_THRESHOLDS = 10_000


@dataclass(frozen=True, eq=False)
class PitchModel:
    """pYIN's priors and states, as rust/core/src/periods/pyin.rs describes them."""

    thresholds: Doubles
    decay: float
    no_trough: float
    longest_period: float
    bins_per_octave: float
    bins: int
    steps: Doubles
    switch: float


def yin(
    y: ArrayLike,
    *,
    fmin: float,
    fmax: float,
    sr: float = 22050,
    frame_length: int = 2048,
    win_length: int | None = None,
    hop_length: int | None = None,
    trough_threshold: float = 0.1,
    center: bool = True,
    pad_mode: Any = "constant",
) -> Doubles:
    """Return YIN's F0 in hertz as (..., frames), also where there is no voice.

    >>> yin(np.sin(np.arange(8000) * 2 * np.pi / 100), fmin=60, fmax=500)[5].round()
    np.float64(221.0)
    """
    plan = _plan(fmin, fmax, sr, frame_length)
    frames = _framed(y, int(frame_length), win_length, hop_length, center, pad_mode)
    threshold = arguments.number("trough_threshold", trough_threshold, 0, 1e6)
    periods: Doubles = frames.each_channel(lambda x, starts: plan.periods(x, starts, threshold))
    return sr / periods


def pyin(
    y: ArrayLike,
    *,
    fmin: float,
    fmax: float,
    sr: float = 22050,
    frame_length: int = 2048,
    win_length: int | None = None,
    hop_length: int | None = None,
    n_thresholds: int = 100,
    beta_parameters: tuple[float, float] = (2, 18),
    boltzmann_parameter: float = 2,
    resolution: float = 0.1,
    max_transition_rate: float = 35.92,
    switch_prob: float = 0.01,
    no_trough_prob: float = 0.01,
    fill_na: float | None = np.nan,
    center: bool = True,
    pad_mode: Any = "constant",
) -> tuple[Doubles, NDArray[np.bool_], Doubles]:
    """Return pYIN's F0, whether each frame is voiced, and the probability of that: (..., frames).

    Unvoiced frames get `fill_na` or, if that is None, a guess.

    >>> f0, voiced, _ = pyin(np.sin(np.arange(8000) * 2 * np.pi / 100), fmin=60, fmax=500)
    >>> round(f0[5]), bool(voiced[5])
    (221, True)
    """
    plan = _plan(fmin, fmax, sr, frame_length)
    frames = _framed(y, int(frame_length), win_length, hop_length, center, pad_mode)
    per_semitone = math.ceil(1 / arguments.number("resolution", resolution, 1e-3, 1))
    bins = math.floor(12 * per_semitone * math.log2(fmax / fmin)) + 1
    arguments.within_memory("pYIN's scores", 4 * bins * frames.number)
    octaves_per_second = arguments.number("max_transition_rate", max_transition_rate, 0, 1e6)
    width = round(octaves_per_second * 12 * frames.hop / sr) * per_semitone + 1
    if width > bins:
        raise InputError("max_transition_rate allows steps past the range from fmin to fmax")
    model = PitchModel(
        thresholds=_threshold_priors(n_thresholds, beta_parameters),
        decay=arguments.number("boltzmann_parameter", boltzmann_parameter, 1e-6, 1e6),
        no_trough=arguments.number("no_trough_prob", no_trough_prob, 0, 1),
        longest_period=sr / fmin,
        bins_per_octave=12 * per_semitone,
        bins=bins,
        # A triangle whose feet lie a step outside it, or half a step if its width is even.
        steps=(width + width % 2) / 2 - np.abs(np.arange(width) - (width - 1) / 2),
        switch=arguments.number("switch_prob", switch_prob, 0, 1),
    )
    found = frames.each_channel(lambda samples, starts: plan.track(samples, starts, model))
    states, probabilities = found[..., 0, :], found[..., 1, :]
    f0, voiced = fmin * 2 ** (states % bins / model.bins_per_octave), states < bins
    if fill_na is not None:
        if (filling := arguments.numeric("fill_na", fill_na)).ndim:
            raise InputError("fill_na must be one number, or None")
        f0[~voiced] = filling
    return f0, voiced, probabilities


def _framed(
    y: ArrayLike, length: int, win_length: Any, hop: int | None, center: bool, pad_mode: Any
) -> _frames.Frames:
    if win_length is not None:
        warnings.warn("win_length has no effect, as in librosa 0.11", FutureWarning, stacklevel=3)
    return _frames.framed(y, length, length // 4 if hop is None else hop, center, pad_mode)


@spectra.cached
def _plan(fmin: float, fmax: float, sr: float, frame_length: int) -> "_native.periods.Yin":
    rate = arguments.real_rate("sr", sr)
    length = spectra.frame_size(frame_length, "frame_length")
    low, high = spectra.band(rate, fmin, arguments.number("fmax", fmax))
    if low * (length - 1) <= rate:
        raise InputError(f"a period of fmin={fmin} Hz does not fit frame_length={length}")
    if rate / low >= length // 2:
        warnings.warn(f"frame_length={length} holds under two periods of fmin", stacklevel=4)
    return _native.periods.Yin(length, math.floor(rate / high), math.ceil(rate / low))


@spectra.cached
def _threshold_priors(n_thresholds: int, beta_parameters: tuple[float, float]) -> Doubles:
    from scipy.special import betainc

    count = arguments.integer("n_thresholds", n_thresholds, 1, _MOST_THRESHOLDS)
    shapes = arguments.array("beta_parameters", beta_parameters, 1, np.float64)
    if len(shapes) != 2 or shapes.min() <= 0:
        raise InputError(f"beta_parameters must be two positive numbers, not {beta_parameters}")
    shares: Doubles = betainc(*shapes, np.linspace(0, 1, count + 1))
    return np.diff(shares)
