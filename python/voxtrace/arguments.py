"""Checks that turn a caller's arguments into what the kernels take, or into a clear error."""

import math
from collections.abc import Collection
from contextlib import suppress
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxtrace import _native, limits
from voxtrace.errors import InputError

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
T = TypeVar("T")


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a finite float between `low` and `high`, inclusive."""
    # The abstract class is slow to ask, which shows in calls on short clips.
    if type(value) in (int, float) or (isinstance(value, Real) and not isinstance(value, bool)):
        amount: Any = value
        if low <= amount <= high and abs(amount) < 1e300:
            return float(amount)
    span = "" if (low, high) == (-math.inf, math.inf) else f" from {low:g} to {high:g}"
    raise InputError(f"{name} must be a finite number{span}, not {value!r}")


def integer(name: str, value: object, low: int = 0, high: int = limits.MAX_VALUES) -> int:
    """Return `value` as a whole number between `low` and `high`, inclusive."""
    amount = number(name, value, low, high)
    if not amount.is_integer():
        raise InputError(f"{name} must be a whole number, not {value!r}")
    return int(amount)


def choice(name: str, value: T, options: Collection[Any]) -> T:
    """Return `value` if it is one of `options`."""
    if not (value is None or np.isscalar(value)) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def instance(name: str, value: object, kind: type[T]) -> T:
    """Return `value` if it is of that `kind`."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be of type {kind.__name__}, not {value!r:.80}")
    return value


def flag(name: str, value: object) -> bool:
    """Return a switch, which must be true or false."""
    return bool(choice(name, value, (True, False)))


def seed(value: object) -> int:
    """Return a seed that every one of NumPy's generators takes."""
    return integer("seed", value, 0, 2**32 - 1)


def rate(value: object, name: str = "sample_rate") -> int:
    """Return a sample rate in whole hertz."""
    return integer(name, value, limits.MIN_SAMPLE_RATE, limits.MAX_SAMPLE_RATE)


def real_rate(name: str, value: object) -> float:
    """Return a sample rate in hertz, which need not be whole."""
    return number(name, value, limits.MIN_SAMPLE_RATE, limits.MAX_SAMPLE_RATE)


def within_memory(what: str, values: float) -> None:
    """Refuse a job that would build an array of more than `limits.MAX_VALUES` values."""
    if values > limits.MAX_VALUES:
        raise InputError(f"{what} would hold {values:.3g} values; the limit is {limits.MAX_VALUES}")


def numeric(name: str, values: ArrayLike, *, complex_too: bool = False) -> NDArray[Any]:
    """Return `values` as an array of real numbers, in the type and layout that it has."""
    try:
        checked = np.asarray(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if checked.dtype.kind not in ("fiubc" if complex_too else "fiub"):
        raise InputError(f"{name} must be an array of real numbers, not of {checked.dtype}")
    within_memory(name, checked.size)
    return checked


def float_type(values: NDArray[Any]) -> type[np.floating[Any]]:
    """Return the type to work in: float32 if the values have it, and otherwise float64."""
    return np.float32 if values.dtype.type is np.float32 else np.float64


def array(
    name: str, values: ArrayLike, ndim: int | None = None, dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    """Return `values` as a finite, aligned array of `dtype` in C order, copying only if needed."""
    checked = numeric(name, values)
    if ndim is not None and checked.ndim != ndim:
        raise InputError(f"{name} must have {ndim} dimension(s), not shape {checked.shape}")
    if not (checked.dtype == dtype and checked.flags.c_contiguous and checked.flags.aligned):
        with np.errstate(over="ignore"):
            checked = np.array(checked, dtype, order="C")
    if not _native.bounded(checked.reshape(-1), limits.MAX_AMPLITUDE):
        raise InputError(f"{name} holds NaN, infinity or a value past {limits.MAX_AMPLITUDE:g}")
    return checked


def samples(values: ArrayLike, *, multichannel: bool = False) -> Floats:
    """Return audio as float32, with integer PCM scaled to the range -1 to 1.

    The shape is (samples,) or, where `multichannel` allows it, (channels, samples).
    """
    checked = numeric("samples", values)
    if checked.ndim == 2 and multichannel:
        if not 0 < len(checked) <= limits.MAX_CHANNELS or len(checked) > checked.shape[1] > 0:
            raise InputError(
                f"samples has shape {checked.shape}; the order is (channels, samples), with at "
                f"most {limits.MAX_CHANNELS} channels. Transpose it if it is (samples, channels)"
            )
    elif checked.ndim != 1:
        raise InputError(f"samples must be mono, of shape (samples,), not {checked.shape}")
    if checked.dtype.kind != "f":
        if checked.dtype.name not in ("int8", "uint8", "int16", "int32"):
            raise InputError(f"samples must be floats or 8, 16 or 32-bit PCM, not {checked.dtype}")
        half = 2.0 ** (8 * checked.itemsize - 1)
        checked = checked.astype(np.float32) * np.float32(1 / half) - (checked.dtype.kind == "u")
    return array("samples", checked)


def number_speakers(speakers: ArrayLike, count: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted distinct speakers, and the position among them of each of `count` labels."""
    with suppress(TypeError, ValueError):
        if (labels := np.asarray(speakers)).shape == (count,):
            return np.unique(labels, return_inverse=True)
    raise InputError(f"speakers must be {count} labels, all names or all numbers")
