"""`python_speech_features.sigproc`: frames and their spectra."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments, limits
from voxtrace.arguments import Doubles
from voxtrace.compat import _shared
from voxtrace.compat._original import other_names
from voxtrace.compat.python_speech_features._framing import Window, frame_count, window
from voxtrace.dsp import spectra
from voxtrace.errors import InputError

__getattr__ = other_names("python_speech_features.sigproc")

# The original adds this to each weight of the window, so that it never divides by zero.
_LEAST_WEIGHT = 1e-15
_LEAST_POWER = 1e-30


def framesig(
    sig: ArrayLike, frame_len: float, frame_step: float, winfunc: Window = np.ones
) -> Doubles:
    """Return windowed frames as (frames, frame_len). Zeros fill the last.

    >>> framesig(np.arange(4.0), 3, 2).tolist()
    [[0.0, 1.0, 2.0], [2.0, 3.0, 0.0]]
    """
    signal = _shared.real_array("sig", sig, 1)
    length, hop = _samples("frame_len", frame_len), _samples("frame_step", frame_step)
    count = frame_count(len(signal), length, hop)
    arguments.within_memory("the frames", count * max(length, hop))
    padded = np.pad(signal, (0, (count - 1) * hop + length - len(signal)))
    return np.asarray(sliding_window_view(padded, length)[::hop] * window(winfunc, length))


def deframesig(
    frames: ArrayLike, siglen: int, frame_len: float, frame_step: float, winfunc: Window = np.ones
) -> Doubles:
    """Undo `framesig`, and cut the result to `siglen` samples unless that is 0.

    >>> deframesig(framesig(np.arange(4.0), 3, 2), 4, 3, 2).round(6).tolist()
    [0.0, 1.0, 2.0, 3.0]
    """
    rows = _shared.real_array("frames", frames, 2)
    length, hop = _samples("frame_len", frame_len), _samples("frame_step", frame_step)
    if rows.shape[1] != length or not len(rows):
        raise InputError(f"frames must have shape (frames, {length}), not {rows.shape}")
    arguments.within_memory("the signal", len(rows) * hop)
    places = (hop * np.arange(len(rows))[:, None] + np.arange(length)).ravel()
    weights = np.bincount(places, np.tile(window(winfunc, length) + _LEAST_WEIGHT, len(rows)))
    with np.errstate(invalid="ignore"):  # gaps between frames are NaN, as in the original
        signal: Doubles = np.bincount(places, rows.ravel()) / weights
    return signal[: max(0, arguments.integer("siglen", siglen, -limits.MAX_VALUES)) or None]


def magspec(frames: ArrayLike, NFFT: int) -> NDArray[Any]:
    """Return the magnitude spectrum of each row, as (frames, NFFT // 2 + 1).

    >>> magspec(np.ones((1, 4)), 4).round(6).tolist()
    [[4.0, 0.0, 0.0]]
    """
    return _spectra(frames, NFFT, 1)


def powspec(frames: ArrayLike, NFFT: int) -> NDArray[Any]:
    """Return the squares of `magspec`, divided by `NFFT`.

    >>> powspec(np.ones((1, 4)), 4).round(6).tolist()
    [[4.0, 0.0, 0.0]]
    """
    return np.asarray(_spectra(frames, NFFT, 2) / NFFT)


def logpowspec(frames: ArrayLike, NFFT: int, norm: int = 1) -> NDArray[Any]:
    """Return `powspec` in decibels: with `norm`, under the highest of all frames.

    >>> logpowspec(np.array([[2.0, 1.0]]), 2).round(1).tolist()
    [[0.0, -9.5]]
    """
    levels: NDArray[Any] = 10 * np.log10(np.maximum(powspec(frames, NFFT), _LEAST_POWER))
    return levels - levels.max() if arguments.flag("norm", norm) and levels.size else levels


def preemphasis(signal: ArrayLike, coeff: float = 0.95) -> NDArray[Any]:
    """Return `signal[n] - coeff * signal[n - 1]`, with the first sample as it is.

    >>> preemphasis(np.array([1.0, 2.0, 3.0]), 0.5).tolist()
    [1.0, 1.5, 2.0]
    """
    samples = _shared.real_array("signal", signal, 1)
    taps = np.array([-arguments.number("coeff", coeff, -2, 2), 1.0])
    emphasised = spectra.filter_along(samples, taps, 0)
    emphasised[:1] = samples[:1]
    return emphasised


def _samples(name: str, count: float) -> int:
    """Round half up."""
    return math.floor(arguments.number(name, count, 0.5, limits.MAX_VALUES) + 0.5)


def _spectra(frames: ArrayLike, NFFT: int, exponent: int) -> NDArray[Any]:
    given, size = arguments.numeric("frames", frames), spectra.frame_size(NFFT, "NFFT")
    rows = arguments.array("frames", given, 2)
    length = arguments.integer("the length of a frame", rows.shape[1], 1)
    if length > size:
        warnings.warn(f"frames of {length} samples are cut to NFFT={size}", stacklevel=3)
    found = spectra.extract(_engine(length, size, exponent), rows.reshape(-1), len(rows))
    return found.astype(arguments.float_type(given), copy=False)


@spectra.cached
def _engine(length: int, size: int, exponent: int) -> spectra.Features:
    """Reads frames that lie end to end."""
    return spectra.Features(np.ones(min(length, size), np.float32), length, size, exponent=exponent)
