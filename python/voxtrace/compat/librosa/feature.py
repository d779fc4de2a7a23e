"""`librosa.feature`."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import _native, arguments, limits
from voxtrace.arguments import Doubles, Floats
from voxtrace.compat import _shared
from voxtrace.compat._original import other_names
from voxtrace.compat.librosa import _frames, _mel
from voxtrace.compat.librosa._descriptors import (
    rms,
    spectral_bandwidth,
    spectral_centroid,
    spectral_flatness,
    spectral_rolloff,
    zero_crossing_rate,
)
from voxtrace.dsp import spectra
from voxtrace.errors import InputError

__all__ = [
    "delta",
    "melspectrogram",
    "mfcc",
    "rms",
    "spectral_bandwidth",
    "spectral_centroid",
    "spectral_flatness",
    "spectral_rolloff",
    "zero_crossing_rate",
]
__getattr__ = other_names("librosa.feature")

_DB_PER_NEPER, _LEAST_POWER, _TOP_DB = 10 / math.log(10), 1e-10, 80.0
_PADDING: dict[str, Any] = {"mirror": "reflect", "wrap": "wrap", "constant": "constant"}


def melspectrogram(
    *,
    y: ArrayLike | None = None,
    sr: float = 22050,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    pad_mode: Any = "constant",
    power: float = 2.0,
    **kwargs: Any,
) -> NDArray[Any]:
    """Return the mel spectrogram, (..., n_mels, frames), of audio `y` or of a spectrogram `S`.

    `kwargs` are the filters' `n_mels`, `fmin`, `fmax`, `htk`, `norm` and `dtype`.

    >>> melspectrogram(y=np.zeros(22050), n_mels=40).shape
    (40, 44)
    """
    if S is not None:
        given = _frames.matrix(S)
        return _product(_mel.filters(sr, _frames.size_of(given, n_fft), **kwargs), given)
    given = _shared.float_audio(y)
    frames, framing = _frames.windowed(
        given, n_fft, hop_length, win_length, window, center, pad_mode
    )
    features = _mel.features(sr, *framing, power, **kwargs)
    bands = spectra.extract(features, frames.audio, frames.number).swapaxes(-1, -2)
    return bands.astype(np.promote_types(given.dtype, kwargs.get("dtype", np.float32)), copy=False)


def mfcc(
    *,
    y: ArrayLike | None = None,
    sr: float = 22050,
    S: ArrayLike | None = None,
    n_mfcc: int = 20,
    dct_type: int = 2,
    norm: str | None = "ortho",
    lifter: float = 0,
    mel_norm: str | float | None = "slaney",
    **kwargs: Any,
) -> NDArray[Any]:
    """Return the MFCCs, (..., n_mfcc, frames), of audio `y` or of a mel spectrogram `S` in dB.

    `kwargs` are those of `melspectrogram`. Levels are floored 80 dB below the peak of all channels.

    >>> mfcc(y=np.zeros((2, 22050))).shape
    (2, 20, 44)
    """
    if S is not None:
        _shared.refuse(kwargs)
        levels = _frames.matrix(S)
        basis = _cosines(n_mfcc, levels.shape[-2], dct_type, norm, lifter)
        return _product(basis.astype(levels.dtype), levels)
    audio = _shared.float_audio(y)
    single = audio if audio.dtype == np.float32 else arguments.array("y", audio)
    bands = melspectrogram(y=single, sr=sr, norm=mel_norm, **kwargs)
    powers = bands.swapaxes(-1, -2).astype(np.float32, order="C", copy=False)
    if not math.isfinite(peak := float(powers.max())):
        raise InputError("the mel spectrogram overflows; lower the level of y, or power")
    floor = max(_LEAST_POWER, peak / 10 ** (_TOP_DB / 10))
    *channels, frames, count = powers.shape
    weights = _of_logarithms(n_mfcc, count, dct_type, norm, lifter)
    cepstra = np.empty((*channels, len(weights), frames), np.float32)
    for channel in itertools.product(*map(range, channels)):
        _native.spectral.floored_cepstra(powers[channel], floor, weights, cepstra[channel])
    return cepstra.astype(np.promote_types(audio.dtype, bands.dtype), copy=False)


def delta(
    data: ArrayLike,
    *,
    width: int = 9,
    order: int = 1,
    axis: int = -1,
    mode: str = "interp",
    **kwargs: Any,
) -> NDArray[Any]:
    """Return the Savitzky-Golay derivative of `data` along `axis`, in the same shape.

    `kwargs` are SciPy's `polyorder`, `delta` and `cval`.

    >>> delta(np.arange(5.0), width=3).round(6).tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0]
    """
    values = np.atleast_1d(_shared.real_array("data", data))
    time = _shared.axis(axis, values)
    fits = _derivatives(width, order, kwargs.pop("polyorder", order), kwargs.pop("delta", 1.0))
    largest = limits.MAX_AMPLITUDE
    fill = arguments.number("cval", kwargs.pop("cval", 0.0), -largest, largest)
    _shared.refuse(kwargs)
    arguments.choice("mode", mode, ("interp", "nearest", *_PADDING))
    span, half, count = len(fits), len(fits) // 2, values.shape[time]
    if count < (span if mode == "interp" else 1):
        raise InputError(f"data has {count} frames, too few for width={span} and mode={mode!r}")
    if mode in _PADDING:
        widths = [(half, half) if i == time else (0, 0) for i in range(values.ndim)]
        constant: dict[str, Any] = {"constant_values": fill} if mode == "constant" else {}
        values = np.ascontiguousarray(np.pad(values, widths, _PADDING[mode], **constant))
    out = spectra.filter_along(values, fits[half], time)
    source, target = values.swapaxes(time, -1), out.swapaxes(time, -1)
    if mode == "interp":
        target[..., :half] = source[..., :span] @ fits[:half].T
        target[..., -half:] = source[..., -span:] @ fits[-half:].T
    return target[..., half:-half].swapaxes(time, -1) if mode in _PADDING else out


def _product(weights: NDArray[Any], bands: NDArray[Any]) -> NDArray[Any]:
    arguments.within_memory("the features", bands.size / bands.shape[-2] * len(weights))
    return np.asarray(weights @ bands)


@spectra.cached
def _of_logarithms(*settings: Any) -> Floats:
    """`_cosines`, for natural logarithms in place of decibels."""
    return np.ascontiguousarray(_DB_PER_NEPER * _cosines(*settings), np.float32)


@spectra.cached
def _cosines(n_mfcc: int, bands: int, dct_type: int, norm: str | None, lifter: float) -> Doubles:
    count = min(spectra.filter_count("n_mfcc", n_mfcc), bands)
    kind = arguments.choice("dct_type", dct_type, (1, 2, 3))
    arguments.integer("the number of bands", bands, 1 + (kind == 1), 4 * limits.MAX_FILTERS)
    if arguments.choice("norm", norm, ("ortho", None)) and kind == 2:  # spares the import of SciPy
        basis = spectra.cosine_basis(count, bands)
    else:
        from scipy.fft import dct

        basis = dct(np.eye(bands), int(kind), axis=0, norm=norm)[:count]
    return basis * spectra.lifter_gains(np.arange(1, count + 1)[:, None], lifter)


@spectra.cached
def _derivatives(width: int, order: int, polyorder: int, spacing: float) -> Doubles:
    """Row i holds the taps of the fitted polynomial's derivative at position i of the window."""
    half, odd = divmod(arguments.integer("width", width, 3, 2 * limits.MAX_DELTA_REACH + 1), 2)
    if not odd:
        raise InputError(f"width must be odd, not {width}")
    times = arguments.integer("order", order, 1, 16)
    degree = arguments.integer("polyorder", polyorder, 0, min(2 * half, 16))
    positions, polynomials = np.linspace(-1, 1, 2 * half + 1), np.polynomial.polynomial
    fitted = np.linalg.pinv(polynomials.polyvander(positions, degree))
    scale = 1 / (half * arguments.number("delta", spacing, 1e-9, 1e9))
    taps = polynomials.polyval(positions, polynomials.polyder(fitted, times, scale))
    return np.asarray(taps, np.float64).T
