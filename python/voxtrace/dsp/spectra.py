"""The parts from which each convention of spectral features is put together."""

import math
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import _native, arguments, limits
from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError

Features = _native.spectral.Features
P = ParamSpec("P")
T = TypeVar("T")

WINDOWS: dict[str, Callable[[int], NDArray[Any]]] = {
    "hamming": np.hamming,
    "hann": np.hanning,
    "povey": lambda length: np.hanning(length) ** 0.85,
    "blackman": np.blackman,
    "rectangular": np.ones,
}
"""Symmetric windows, by name."""
# Slaney's scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
_KNEE_HZ, _KNEE_MEL, _LOG_PER_MEL = 1000.0, 15.0, math.log(6.4) / 27


def cached(build: Callable[P, T]) -> Callable[P, T]:
    """Remember what `build` made of recent settings, so that short clips skip checks and set-up."""
    remembered: Callable[..., T] = lru_cache(maxsize=32, typed=True)(build)

    @wraps(build)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return remembered(*args, **kwargs)
        except TypeError:  # a setting that cannot be hashed
            return build(*args, **kwargs)

    return call


def in_samples(name: str, milliseconds: object, sample_rate: int) -> int:
    """Return a duration as a number of samples, which must be at least one."""
    duration = arguments.number(name, milliseconds, 0, 1000 * limits.MAX_SECONDS)
    count = round(duration * sample_rate / 1000)
    if count < 1:
        raise InputError(f"{name} of {duration:g} ms is less than a sample at {sample_rate:g} Hz")
    return count


def frame_grid(sample_rate: int, frame_ms: float, hop_ms: float) -> tuple[int, int]:
    """Return the length of a frame and the hop, in samples."""
    length = frame_size(in_samples("frame_ms", frame_ms, sample_rate))
    return length, in_samples("hop_ms", hop_ms, sample_rate)


def frame_size(samples: object, name: str = "a frame's length in samples") -> int:
    """Return the size of a frame or an FFT, if it is within the limit."""
    return arguments.integer(name, samples, 1, limits.MAX_FFT_SIZE)


def filter_count(name: str, count: object) -> int:
    """Return a number of filters or cepstra, if it is within the limit."""
    return arguments.integer(name, count, 1, limits.MAX_FILTERS)


def fft_size(length: int) -> int:
    """Return the least power of two that holds a frame."""
    return 1 << (length - 1).bit_length()


def whole_frames(samples: int, length: int, hop: int) -> int:
    """Return how many frames lie wholly inside a signal."""
    return max(0, (samples - length) // hop + 1)


def to_mel(hertz: ArrayLike) -> Doubles:
    """Convert to HTK's mel scale."""
    # Not log1p: python_speech_features floors these edges to bins, so the last bit can matter.
    return 2595 * np.log10(1 + np.asarray(hertz, np.float64) / 700)


def to_hertz(mel: ArrayLike) -> Doubles:
    """Convert from HTK's mel scale."""
    return 700 * (10 ** (np.asarray(mel, np.float64) / 2595) - 1)


def band(sample_rate: float, low: object, high: object) -> tuple[float, float]:
    """Return the edges of a band in hertz. A `high` of None is half the sample rate."""
    top = sample_rate / 2
    lower = arguments.number("the band's lower edge", low, 0, top)
    upper = top if high is None else arguments.number("the band's upper edge", high, 0, top)
    if lower >= upper:
        raise InputError(f"the band from {lower:g} to {upper:g} Hz is empty")
    return lower, upper


def mel_edges(count: int, low: float, high: float) -> Doubles:
    """Return, in hertz, the `count + 2` edges of triangular filters evenly spaced in mel."""
    return to_hertz(np.linspace(to_mel(low), to_mel(high), count + 2))


def slaney_edges(count: int, low: float, high: float) -> Doubles:
    """Like `mel_edges`, on the mel scale of Slaney and librosa."""

    def mel(hertz: float) -> float:
        ratio = hertz / _KNEE_HZ
        return _KNEE_MEL * ratio if ratio < 1 else _KNEE_MEL + math.log(ratio) / _LOG_PER_MEL

    mels = np.linspace(mel(low), mel(high), count + 2)
    above = np.exp(_LOG_PER_MEL * (mels - _KNEE_MEL))
    return _KNEE_HZ * np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, above)


def bin_hertz(sample_rate: float, size: int) -> Doubles:
    """Return the frequency of each bin of an FFT."""
    return np.arange(size // 2 + 1, dtype=np.float64) * (sample_rate / size)


def mel_filters(edges: Doubles, sample_rate: float, size: int) -> Floats:
    """Return (filters, bins) triangles that are linear in mel. None may be empty."""
    bins = to_mel(bin_hertz(sample_rate, size))
    weights = _native.spectral.triangles(to_mel(edges), bins)
    if not (weights > 1e-9).any(axis=1).all():
        raise InputError(
            f"some of {len(weights)} mel filters from {edges[0]:g} to {edges[-1]:g} Hz hold no bin "
            f"of a {size}-point FFT; use fewer filters or longer frames"
        )
    return weights


def cosine_basis(count: int, bands: int, lifter: float = 0.0) -> Doubles:
    """Return the first rows of the orthonormal DCT-II, (count, bands), times HTK's lifter."""
    if count > bands:
        raise InputError(f"{count} cepstra need at least as many filters, not {bands}")
    order = np.arange(count)[:, None]
    basis: Doubles = np.cos(np.pi / bands * order * (np.arange(bands) + 0.5))
    basis *= np.sqrt(np.where(order == 0, 1, 2) / bands)
    return basis * lifter_gains(order, lifter)


def lifter_gains(order: NDArray[Any], lifter: float) -> Doubles:
    """Return the sinusoidal lifter's gain at each order. A lifter of 0 changes nothing."""
    width = arguments.number("the lifter", lifter, 0, 1e6)
    gains: Doubles = 1 + width / 2 * np.sin(np.pi * order / max(width, 1e-30))
    return gains


def extract(features: Features, audio: Floats, frames: int) -> Floats:
    """Return the features of checked audio (..., samples) as (..., frames, width)."""
    channels = math.prod(audio.shape[:-1])
    arguments.within_memory("the features", channels * frames * features.width)
    out = np.empty((channels, frames, features.width), np.float32)
    features.compute(audio.reshape(channels, audio.shape[-1]), out)
    return out.reshape(*audio.shape[:-1], frames, features.width)


def filter_along(values: NDArray[Any], taps: Doubles, axis: int) -> NDArray[Any]:
    """Correlate a checked array with centred `taps` along `axis`, repeating its ends."""
    shape = math.prod(values.shape[:axis]), values.shape[axis], math.prod(values.shape[axis + 1 :])
    out = np.empty(shape, values.dtype)
    _native.spectral.filter_frames(values.reshape(shape), taps.astype(values.dtype), out)
    return out.reshape(values.shape)


def slope_taps(reach: int) -> Doubles:
    """Return the taps of the least-squares slope over `reach` frames on each side."""
    offsets = np.arange(-reach, reach + 1, dtype=np.float64)
    return offsets / (reach * (reach + 1) * (2 * reach + 1) / 3)
