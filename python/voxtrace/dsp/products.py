"""Matrix products in float32 that give the same bits at any thread count."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Floats
from voxtrace.errors import InputError


def matmul(a: ArrayLike, b: ArrayLike) -> Floats:
    """Multiply (m, k) by (k, n). Transposed views are not copied, and NaN passes through.

    >>> matmul([[1, 2]], [[3], [4]]).tolist()
    [[11.0]]
    """
    left, right = _matrix("a", a), _matrix("b", b)
    out = _result(len(left), right.shape[1])
    _native.kernel.product(left, right, out)
    return out


def gram(a: ArrayLike) -> Floats:
    """Return the (m, m) dot products of the rows of (m, k), exactly symmetric.

    >>> gram([[1, 2], [3, 4]]).tolist()
    [[5.0, 11.0], [11.0, 25.0]]
    """
    rows = _matrix("a", a)
    out = _result(len(rows), len(rows))
    _native.kernel.gram(rows, out)
    return out


def code_products(a: NDArray[np.int8], b: NDArray[np.int8]) -> Floats:
    """Return the (m, n) dot products of the rows of (m, k) and (n, k) in 8 bits, summed exactly.

    >>> code_products(np.int8([[100, 100]]), np.int8([[100, -1], [0, 2]])).tolist()
    [[9900.0, 200.0]]
    """
    out = _result(len(a), len(b))
    _native.kernel.code_products(a, b, out)
    return out


def _matrix(name: str, values: ArrayLike) -> Floats:
    found = arguments.numeric(name, values)
    if found.ndim != 2:
        raise InputError(f"{name} must have 2 dimensions, not shape {found.shape}")
    if found.dtype == np.float32 and found.flags.forc and found.flags.aligned:
        return found
    with np.errstate(over="ignore"):
        return np.array(found, np.float32, order="C")


def _result(rows: int, columns: int) -> Floats:
    arguments.within_memory("the product", rows * columns)
    return np.empty((rows, columns), np.float32)
