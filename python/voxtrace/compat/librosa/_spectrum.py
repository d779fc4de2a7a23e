"""The short-time Fourier transform, its inverse, and decibels."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxtrace import _native, arguments
from voxtrace.compat import _shared
from voxtrace.compat.librosa import _frames
from voxtrace.dsp import spectra
from voxtrace.errors import InputError

Reference = float | Callable[..., Any]


def stft(
    y: ArrayLike,
    *,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    dtype: DTypeLike | None = None,
    pad_mode: Any = "constant",
    out: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Return the complex spectra of `y` as (..., 1 + n_fft // 2, frames).

    >>> stft(np.zeros(22050, np.float32)).shape
    (1025, 44)
    """
    given = _shared.float_audio(y)
    frames, framing = _frames.windowed(
        given, n_fft, hop_length, win_length, window, center, pad_mode
    )
    channels, bins = frames.audio.reshape(-1, frames.audio.shape[-1]), frames.length // 2 + 1
    arguments.within_memory("the spectra", 2 * len(channels) * frames.number * bins)
    parts = np.empty((len(channels), frames.number, 2 * bins), np.float32)
    _frames.engine(*framing).transform(channels, parts)
    found = parts.view(np.complex64).reshape(*given.shape[:-1], -1, bins).swapaxes(-1, -2)
    if out is not None:
        return _written(found, out)
    natural = np.promote_types(given.dtype, np.complex64)
    return found.astype(natural if dtype is None else _shared.dtype(dtype, "c"), copy=False)


def istft(
    stft_matrix: ArrayLike,
    *,
    hop_length: int | None = None,
    win_length: int | None = None,
    n_fft: int | None = None,
    window: Any = "hann",
    center: bool = True,
    dtype: DTypeLike | None = None,
    length: int | None = None,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Return the audio whose `stft` is nearest to `stft_matrix`, cut or padded to any `length`.

    >>> istft(stft(np.ones(4096))).round(4)[:3].tolist()
    [1.0, 1.0, 1.0]
    """
    given = arguments.numeric("stft_matrix", stft_matrix, complex_too=True)
    if given.ndim < 2 or not given.size:
        raise InputError(f"stft_matrix must have shape (..., bins, frames), not {given.shape}")
    *leading, bins, count = given.shape
    size = spectra.frame_size(2 * (bins - 1) if n_fft is None else n_fft, "n_fft")
    weights, hop = _frames.window_and_hop(size, hop_length, win_length, window)
    hop = arguments.integer("hop_length", hop, 1)
    taper = np.frombuffer(weights, np.float32).copy()
    skip = size // 2 if arguments.flag("center", center) else 0
    if length is None:
        length = size + hop * (count - 1) - 2 * skip
    length = arguments.integer("length", length)
    arguments.within_memory("the audio", math.prod(leading) * max(length, count * size))
    rows = given.swapaxes(-1, -2)[..., : size // 2 + 1]
    if rows.shape[-1] <= size // 2:
        rows = np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, size // 2 + 1 - bins)])
    with np.errstate(over="ignore"):
        parts = np.ascontiguousarray(rows, np.complex64).view(np.float32)
    audio = np.empty((*leading, length), np.float32)
    for channel in np.ndindex(*leading):
        checked = arguments.array("stft_matrix", parts[channel])
        _native.spectral.istft(checked, taper, hop, skip, audio[channel])
    if out is not None:
        return _written(audio, out)
    natural = arguments.float_type(given.real)
    return audio.astype(natural if dtype is None else _shared.dtype(dtype, "f"), copy=False)


def power_to_db(
    S: ArrayLike, *, ref: Reference = 1.0, amin: float = 1e-10, top_db: float | None = 80.0
) -> NDArray[Any]:
    """Return `10 log10(S / ref)`, at most `top_db` under its peak. `ref` may be a function of `S`.

    >>> power_to_db(np.array([0.0, 1.0, 100.0]), ref=np.max).tolist()
    [-80.0, -20.0, 0.0]
    """
    return _decibels(10, _magnitudes(S), ref, amin, top_db)


def amplitude_to_db(
    S: ArrayLike, *, ref: Reference = 1.0, amin: float = 1e-5, top_db: float | None = 80.0
) -> NDArray[Any]:
    """Like `power_to_db`, for `20 log10(|S| / ref)`.

    >>> amplitude_to_db(np.array([0.0, 1.0, -10.0])).tolist()
    [-60.0, 0.0, 20.0]
    """
    return _decibels(20, np.abs(_magnitudes(S)), ref, amin, top_db)


def _magnitudes(spectrogram: ArrayLike) -> NDArray[Any]:
    values = arguments.numeric("S", spectrogram, complex_too=True)
    if values.dtype.kind == "c":
        warnings.warn("S is complex, so its phases are dropped; pass np.abs(S)", stacklevel=3)
        return np.asarray(np.abs(values))
    return values.astype(arguments.float_type(values), copy=False)


def _decibels(
    per_decade: int, values: NDArray[Any], ref: Reference, amin: float, top_db: float | None
) -> NDArray[Any]:
    least = arguments.number("amin", amin, float(np.finfo(values.dtype).tiny))
    if not values.size:
        return values
    reference = ref(values) if callable(ref) else np.abs(arguments.numeric("ref", ref))
    levels = np.asarray(np.maximum(values, least))
    np.log10(levels, out=levels)
    try:
        levels -= np.log10(np.maximum(reference, least)).astype(levels.dtype)
    except ValueError:
        raise InputError(f"ref of shape {np.shape(reference)} does not fit S") from None
    levels *= per_decade
    if top_db is not None:
        np.maximum(levels, levels.max() - arguments.number("top_db", top_db, 0), out=levels)
    return levels[()]


def _written(result: NDArray[Any], out: NDArray[Any]) -> NDArray[Any]:
    """Copy into the start of the caller's array, and return that part."""
    room = np.atleast_1d(arguments.instance("out", out, np.ndarray))[..., : result.shape[-1]]
    if (room.shape, room.dtype.kind) != (result.shape, result.dtype.kind):
        raise InputError(f"out must hold {result.dtype} of shape {result.shape}")
    room[...] = result
    return room
