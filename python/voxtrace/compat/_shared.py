"""Checks that the drop-ins have in common."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.compat._original import UnsupportedError
from voxtrace.errors import InputError

# librosa's band-limited resamplers whose quality our one filter stands in for.
_RESAMPLERS = ("soxr_hq", "soxr_mq", "soxr_lq", "kaiser_best", "kaiser_fast", "polyphase")
_OTHER_RESAMPLERS = (
    *("soxr_vhq", "soxr_qq", "fft", "scipy", "linear", "zero_order_hold"),
    *("sinc_best", "sinc_medium", "sinc_fastest"),
)


def refuse(unsupported: Mapping[str, object]) -> None:
    """Raise if any keyword argument is left over."""
    if unsupported:
        raise InputError(f"voxtrace does not support the argument(s) {', '.join(unsupported)}")


def check_resampler(res_type: str) -> None:
    """Raise unless our filter stands in for this resampler of librosa's."""
    if arguments.choice("res_type", res_type, _RESAMPLERS + _OTHER_RESAMPLERS) not in _RESAMPLERS:
        raise UnsupportedError(f"res_type={res_type!r}")


def dtype(value: DTypeLike, kinds: str) -> np.dtype[Any]:
    """Return a NumPy type whose kind, such as "f" or "c", is among `kinds`."""
    with suppress(TypeError):
        if isinstance(value, type | str | np.dtype) and np.dtype(value).kind in kinds:
            return np.dtype(value)
    raise InputError(f"dtype must be a NumPy type of kind {' or '.join(kinds)}, not {value!r}")


def real_array(name: str, values: ArrayLike, ndim: int | None = None) -> NDArray[Any]:
    """Return a checked array: float32 if it was, and float64 otherwise."""
    array = arguments.numeric(name, values)
    return arguments.array(name, array, ndim, arguments.float_type(array))


def float_audio(y: ArrayLike | None) -> NDArray[Any]:
    """Return floating-point audio as it is. Its values are not yet checked."""
    array = arguments.numeric("y", y)  # type: ignore[arg-type]
    if array.dtype.kind != "f" or array.ndim == 0 or 0 in array.shape[:-1]:
        raise InputError(f"y must be float audio, not {array.dtype} of shape {array.shape}")
    return array


def axis(value: int, array: NDArray[Any]) -> int:
    """Return an axis of `array`, counted from the first."""
    return arguments.integer("axis", value, -array.ndim, array.ndim - 1) % array.ndim


def window(values: ArrayLike, length: int, kind: DTypeLike = np.float32) -> NDArray[Any]:
    """Return a caller's window, checked."""
    weights = arguments.array("the window", values, 1, kind)
    if len(weights) != length:
        raise InputError(f"the window has {len(weights)} values, but a frame has {length}")
    return weights


def warn_if_empty(filters: Floats) -> None:
    """Warn of filters that hold no bin. The original libraries compute with them, so we do."""
    if not filters.any(axis=1).all():
        warnings.warn("Empty filters in the mel bank; use fewer, or a larger FFT", stacklevel=2)


def with_energy(basis: NDArray[Any], replace_c0: bool) -> Floats:
    """Widen a DCT by one last band, the frame's energy, which may take the place of c0."""
    projection = np.pad(basis, ((0, 0), (0, 1))).astype(np.float32)
    if replace_c0:
        projection[0, :-1], projection[0, -1] = 0, 1
    return projection
