"""Linear prediction."""

from typing import Any

from numpy.typing import ArrayLike, NDArray

from voxtrace import _native, arguments, limits
from voxtrace.errors import InputError


def lpc(samples: ArrayLike, order: int, *, method: str = "burg", axis: int = -1) -> NDArray[Any]:
    """Return the prediction filter `[1, a1, ..., a_order]` of each signal along `axis`.

    `method` is "burg" or "autocorrelation". No window is applied; the second method usually wants
    one. The filter is always stable, and that of silence is `[1, 0, ...]`. The result is float32
    for float32 input and float64 otherwise; the arithmetic is float64 in both cases.

    >>> import numpy as np
    >>> lpc(0.5 ** np.arange(50), 1, method="autocorrelation")
    array([ 1. , -0.5])
    """
    values = arguments.numeric("samples", samples)
    if values.ndim == 0:
        raise InputError("samples must be an array, not one number")
    axis = arguments.integer("axis", axis, -values.ndim, values.ndim - 1)
    order = arguments.integer("order", order, 1, limits.MAX_LPC_ORDER)
    burg = arguments.choice("method", method, ("burg", "autocorrelation")) == "burg"
    dtype = arguments.float_type(values)
    signals = arguments.array("samples", values.swapaxes(axis, -1), dtype=dtype)
    rows = signals.reshape(signals.size // max(signals.shape[-1], 1), signals.shape[-1])
    filters = _native.voice.lpc(rows, order, burg).astype(dtype, copy=False)
    return filters.reshape(*signals.shape[:-1], order + 1).swapaxes(axis, -1)
