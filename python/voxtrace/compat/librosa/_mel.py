"""librosa's mel filters, as settings of the spectral engine."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from voxtrace import _native, arguments
from voxtrace.compat import _shared
from voxtrace.compat.librosa import _frames
from voxtrace.dsp import spectra


@spectra.cached
def filters(
    sr: float,
    size: int,
    /,
    *,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: str | float | None = "slaney",
    dtype: DTypeLike = np.float32,
    **unsupported: object,
) -> NDArray[Any]:
    """Return the (n_mels, bins) matrix of `librosa.filters.mel`. Callers must not change it."""
    _shared.refuse(unsupported)
    rate, count = arguments.real_rate("sr", sr), spectra.filter_count("n_mels", n_mels)
    # librosa lets the band reach past half the sample rate.
    low, high = spectra.band(1e7, fmin, rate / 2 if fmax is None else fmax)
    scale = spectra.mel_edges if arguments.flag("htk", htk) else spectra.slaney_edges
    edges = scale(count, low, high)
    weights = _native.spectral.triangles(edges, spectra.bin_hertz(rate, size))
    _shared.warn_if_empty(weights)
    if isinstance(norm, str):
        arguments.choice("norm", norm, ["slaney"])
        weights *= 2 / (edges[2:] - edges[:-2])[:, None]
    elif norm is not None:
        largest = np.isscalar(norm) and norm == np.inf
        order = np.inf if largest else arguments.number("norm", norm, 0.1, 100)
        lengths = np.linalg.norm(weights.astype(np.float64), order, axis=1, keepdims=True)
        weights /= np.where(lengths > 0, lengths, 1)
    return weights.astype(_shared.dtype(dtype, "f"), copy=False)


@spectra.cached
def features(
    sr: float, window: bytes, hop: int, size: int, first: int, power: float, /, **bank: Any
) -> spectra.Features:
    """Return the engine for frames of which the first starts at sample `first`."""
    exponent = arguments.number("power", power, 0.01, 8)
    weights = filters(sr, size, **bank).astype(np.float32, copy=False)
    # Powers do not depend on where the frame lies in the FFT, so the window's zeros need no work.
    taper = np.frombuffer(window, np.float32)
    margin, inner = int((taper != 0).argmax()), np.trim_zeros(taper).tobytes() or window
    return _frames.engine(inner, hop, size, first + margin, exponent=exponent, bank=weights)
