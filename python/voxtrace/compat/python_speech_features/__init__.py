"""python_speech_features 0.6: `from voxtrace.compat import python_speech_features`.

Results are float64, computed in float32. As in the original, integer samples are not scaled.
Other names are the installed original's.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import _native, arguments, limits
from voxtrace.arguments import Doubles, Floats
from voxtrace.compat import _shared
from voxtrace.compat._original import other_names
from voxtrace.compat.python_speech_features import _framing, sigproc
from voxtrace.dsp import spectra

__all__ = ["delta", "fbank", "logfbank", "mfcc", "sigproc", "ssc"]
__getattr__ = other_names("python_speech_features")

_EPSILON = float(np.finfo(np.float64).eps)


def mfcc(
    signal: ArrayLike,
    samplerate: float = 16000,
    winlen: float = 0.025,
    winstep: float = 0.01,
    numcep: int = 13,
    nfilt: int = 26,
    nfft: int = 512,
    lowfreq: float = 0,
    highfreq: float | None = None,
    preemph: float = 0.97,
    ceplifter: float = 22,
    appendEnergy: bool = True,
    winfunc: Callable[[int], ArrayLike] = np.ones,
) -> Doubles:
    """Return MFCCs as (frames, numcep). `winlen` and `winstep` are in seconds.

    >>> mfcc(np.ones(16000)).shape
    (99, 13)
    """
    bands = nfilt, nfft, lowfreq, highfreq, preemph, True, (numcep, ceplifter, appendEnergy)
    return _extract(signal, samplerate, winlen, winstep, winfunc, *bands)


def fbank(
    signal: ArrayLike,
    samplerate: float = 16000,
    winlen: float = 0.025,
    winstep: float = 0.01,
    nfilt: int = 26,
    nfft: int = 512,
    lowfreq: float = 0,
    highfreq: float | None = None,
    preemph: float = 0.97,
    winfunc: Callable[[int], ArrayLike] = np.ones,
) -> tuple[Doubles, Doubles]:
    """Return the power in mel bands as (frames, nfilt), and each frame's total as (frames,).

    >>> [part.shape for part in fbank(np.ones(16000))]
    [(99, 26), (99,)]
    """
    bands = nfilt, nfft, lowfreq, highfreq, preemph, False, None
    power = _extract(signal, samplerate, winlen, winstep, winfunc, *bands)
    power[power == 0] = _EPSILON
    return power[:, :-1].copy(), power[:, -1].copy()


def logfbank(
    signal: ArrayLike,
    samplerate: float = 16000,
    winlen: float = 0.025,
    winstep: float = 0.01,
    nfilt: int = 26,
    nfft: int = 512,
    lowfreq: float = 0,
    highfreq: float | None = None,
    preemph: float = 0.97,
) -> Doubles:
    """Return the natural logarithm of the power in mel bands as (frames, nfilt).

    >>> logfbank(np.ones(16000)).shape
    (99, 26)
    """
    bands = nfilt, nfft, lowfreq, highfreq, preemph, True, None
    return _extract(signal, samplerate, winlen, winstep, np.ones, *bands)[:, :-1].copy()


def ssc(
    signal: ArrayLike,
    samplerate: float = 16000,
    winlen: float = 0.025,
    winstep: float = 0.01,
    nfilt: int = 26,
    nfft: int = 512,
    lowfreq: float = 0,
    highfreq: float | None = None,
    preemph: float = 0.97,
    winfunc: Callable[[int], ArrayLike] = np.ones,
) -> Doubles:
    """Return the centroid of the power in each mel band, in hertz, as (frames, nfilt).

    >>> ssc(np.ones(16000)).shape
    (99, 26)
    """
    bands = nfilt, nfft, lowfreq, highfreq, preemph, False, None, True
    sums = _extract(signal, samplerate, winlen, winstep, winfunc, *bands)
    # The original gives silence a faint flat spectrum, whose centroids are the filters' own.
    flat = _bank(samplerate, nfilt, nfft, lowfreq, highfreq, True).sum(axis=1)
    sums[~sums.any(axis=1)] = flat
    power, moments = np.hsplit(sums, 2)
    with np.errstate(invalid="ignore"):
        return moments / power


def delta(feat: ArrayLike, N: int) -> NDArray[Any]:
    """Return the slope of (frames, n) features over `N` frames on each side, in the same shape.

    >>> delta(np.arange(5.0)[:, None], 1).ravel().tolist()
    [0.5, 1.0, 1.0, 1.0, 0.5]
    """
    taps = spectra.slope_taps(arguments.integer("N", N, 1, limits.MAX_DELTA_REACH))
    return spectra.filter_along(_shared.real_array("feat", feat, 2), taps, 0)


def _extract(
    signal: ArrayLike, samplerate: float, winlen: float, winstep: float, winfunc: Any, *bands: Any
) -> Doubles:
    audio = arguments.array("signal", signal, 1)
    rate = arguments.real_rate("samplerate", samplerate)
    length = spectra.frame_size(math.floor(arguments.number("winlen", winlen) * rate + 0.5))
    step = arguments.number("winstep", winstep, 0.5 / rate, limits.MAX_SECONDS)
    hop = max(1, math.floor(step * rate + 0.5))
    features = _features(rate, _framing.window(winfunc, length).tobytes(), hop, *bands)
    frames = _framing.frame_count(len(audio), length, hop)
    return spectra.extract(features, audio, frames).astype(np.float64)


@spectra.cached
def _features(
    rate: float,
    window: bytes,
    hop: int,
    nfilt: int,
    nfft: int,
    lowfreq: float,
    highfreq: float | None,
    preemph: float,
    log: bool,
    cepstra: tuple[int, float, bool] | None,
    moments: bool = False,
) -> spectra.Features:
    count, size = spectra.filter_count("nfilt", nfilt), spectra.frame_size(nfft, "nfft")
    weights = np.frombuffer(window).astype(np.float32)
    if len(weights) > size:
        warnings.warn(f"frames of {len(weights)} samples are cut to nfft={size}", stacklevel=2)
    projection = None
    if cepstra:
        kept = min(spectra.filter_count("numcep", cepstra[0]), count)
        basis = spectra.cosine_basis(kept, count, max(0, arguments.number("ceplifter", cepstra[1])))
        projection = _shared.with_energy(basis, arguments.flag("appendEnergy", cepstra[2]))
    return spectra.Features(
        weights[:size].copy(),
        hop,
        size,
        signal_preemphasis=arguments.number("preemph", preemph, -2, 2),
        bank=_bank(rate, count, size, lowfreq, highfreq, moments),
        floor=0.0 if log else None,
        silence=_EPSILON,
        projection=projection,
    )


@spectra.cached
def _bank(
    rate: float, nfilt: int, nfft: int, lowfreq: float, highfreq: float | None, moments: bool
) -> Floats:
    """The mel filters, and then the whole spectrum or, with `moments`, the filters times hertz."""
    high = None if highfreq is None else arguments.number("highfreq", highfreq) or None
    edges = spectra.mel_edges(int(nfilt), *spectra.band(rate, lowfreq, high))
    bins = np.arange(nfft // 2 + 1, dtype=np.float64)
    filters = _native.spectral.triangles(np.floor((nfft + 1) * edges / rate), bins)
    _shared.warn_if_empty(filters)
    # The original's frequencies start at 1 Hz.
    more = filters * np.linspace(1, rate / 2, len(bins)) if moments else np.ones_like(bins)
    return np.asarray(np.vstack([filters, more]) / nfft, np.float32)
