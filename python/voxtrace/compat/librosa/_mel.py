"""librosa's windows and mel filters, as settings of the spectral engine."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from voxtrace import _native, arguments
from voxtrace.compat import _shared
from voxtrace.dsp import spectra
from voxtrace.errors import InputError

_DTYPES = (np.float32, np.float64, float, "float32", "float64")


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
    if not isinstance(dtype, type | str | np.dtype) or dtype not in _DTYPES:
        raise InputError(f"dtype must be float32 or float64, not {dtype!r}")
    return weights.astype(dtype, copy=False)


@spectra.cached
def window_bytes(window: Any, length: int) -> bytes:
    """Return a window that is given by name or by its values."""
    if isinstance(window, str) and window == "hann" and length > 1:  # spares the import of SciPy
        window = np.hanning(length + 1)[:-1]
    elif isinstance(window, tuple) or np.isscalar(window):
        from scipy.signal import get_window

        try:
            window = get_window(window, length)
        except (ValueError, TypeError, IndexError, OverflowError) as error:
            raise InputError(f"window {window!r} is unusable: {error}") from None
    return _shared.window_bytes(window, length)


@spectra.cached
def features(
    sr: float, window: bytes, hop: int, size: int, first: int, power: float, /, **bank: Any
) -> spectra.Features:
    """Return the engine for frames of which the first starts at sample `first`."""
    return spectra.Features(
        np.frombuffer(window, np.float32).copy(),
        hop,
        size,
        first=first,
        exponent=arguments.number("power", power, 0.01, 8),
        bank=filters(sr, size, **bank).astype(np.float32, copy=False),
    )
