"""Nuisance attribute projection: removes the directions in which one speaker's vectors vary."""

import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import ThreadpoolController

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.products import gram, matmul
from voxtrace.errors import InputError

_EXACT_SIZE = 1500
"""The largest Gram matrix to decompose. That takes cubic time, and cannot be interrupted."""
_LEAST_NUISANCE = 0.1
"""Of the longest vector's square. A smaller eigenvalue is blurred in the vectors' products."""
_POWER_STEPS = 6
_LAPACK = threading.Lock()


@dataclass(frozen=True, eq=False)
class Projection:
    """Removes the orthonormal rows of `directions`, (rank, dimensions), from vectors."""

    directions: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "directions", arguments.array("directions", self.directions, 2))

    def project(self, vectors: ArrayLike) -> Floats:
        """Return (n, dimensions) vectors, or a single one, without the nuisance directions."""
        found = arguments.numeric("vectors", vectors)
        rows = self._rows(found[None] if found.ndim == 1 else found)
        nuisance = matmul(matmul(rows, self.directions.T), self.directions)
        return np.subtract(rows, nuisance, out=nuisance).reshape(found.shape)

    def kernel(self, a: ArrayLike, b: ArrayLike | None = None) -> Floats:
        """The (len(a), len(b)) dot products after projection; of `a` with itself by default.

        This is K(a, b) - (V a) . (V b), so no projected copy is made.
        """
        left = self._rows(a)
        nuisance = matmul(left, self.directions.T)
        if b is None:
            products = gram(left)
            products -= gram(nuisance)
        else:
            right = self._rows(b)
            products = matmul(left, right.T)
            products -= matmul(nuisance, matmul(right, self.directions.T).T)
        return products

    def _rows(self, vectors: ArrayLike) -> Floats:
        rows = arguments.array("vectors", vectors, 2)
        if rows.shape[1] != self.directions.shape[1]:
            raise InputError(
                f"vectors must have {self.directions.shape[1]} columns, not shape {rows.shape}"
            )
        return rows


def fit_nap(vectors: ArrayLike, speakers: ArrayLike, rank: int) -> Projection:
    """Find the `rank` main directions of within-speaker variation in (n, dimensions) vectors.

    There are fewer if the vectors vary in fewer: at most n less the number of speakers. When both
    n and dimensions pass 1,500, seeded subspace iteration approximates them.

    >>> nap = fit_nap([[1, 0], [1, 2], [5, 1], [5, 7]], ["a", "a", "b", "b"], rank=1)
    >>> nap.project([3, 4]).round(3).tolist()
    [3.0, 0.0]
    """
    rows, groups, rank = _checked(vectors, speakers, rank)
    if rank == 0:
        return Projection(rows[:0].copy())
    within = _centred(rows, groups)
    # At a peak near 1, no square leaves the range of float32.
    np.ldexp(within, -np.frexp(max(within.max(), -within.min()))[1], out=within)
    if min(within.shape) > max(_EXACT_SIZE, 2 * rank):
        within = _compress(within, rank + max(32, rank // 2))
    if len(within) > within.shape[1]:
        return Projection(_main_axes(gram(within.T), rank)[1].astype(np.float32))
    return _orthonormal(_row_basis(within, rank))


def fit_nap_kernel(vectors: ArrayLike, speakers: ArrayLike, rank: int) -> tuple[Projection, Floats]:
    """Return `fit_nap`'s projection, and its `kernel` of these vectors, in about half their time.

    With fewer vectors than dimensions, both follow from one Gram matrix.

    >>> fit_nap_kernel([[1, 0, 0], [1, 2, 0]], ["a", "a"], rank=1)[1].round(3).tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    rows, groups, rank = _checked(vectors, speakers, rank)
    products = gram(rows)
    if rank and len(rows) <= min(rows.shape[1], _EXACT_SIZE):
        values, axes = _main_axes(_centred(_centred(products, groups).T, groups), rank)
        # The lower bound keeps out products that were too small for float32.
        least = max(_LEAST_NUISANCE * products.diagonal().max(), 1e-20)
        if len(values) == rank and values[-1] > least:
            mixes = _centred(axes.T, groups).T / np.sqrt(values)[:, None]
            products -= gram(matmul(products, mixes.T))
            return _orthonormal(matmul(mixes, rows)), products
    nap = fit_nap(rows, groups, rank)
    products -= gram(matmul(rows, nap.directions.T))
    return nap, products


def _checked(
    vectors: ArrayLike, speakers: ArrayLike, rank: int
) -> tuple[Floats, NDArray[np.intp], int]:
    """The rows, the number of each one's speaker, and the rank that they allow."""
    rows = arguments.array("vectors", vectors, 2)
    names, groups = arguments.number_speakers(speakers, len(rows))
    return rows, groups, min(arguments.integer("rank", rank), len(rows) - len(names), rows.shape[1])


def _centred(values: NDArray[Any], groups: NDArray[np.intp]) -> Floats:
    """Each row less the mean of its group's."""
    rows = np.ascontiguousarray(values, np.float32)
    _native.kernel.subtract_group_means(rows, groups.tolist(), within := np.empty_like(rows))
    return within


def _orthonormal(directions: Floats) -> Projection:
    """Rounding in a Gram matrix leaves weak directions slightly oblique."""
    values, axes = _main_axes(gram(directions), len(directions))
    return Projection(matmul(matmul(axes.T / np.sqrt(values), axes), directions))


def _compress(rows: Floats, size: int) -> Floats:
    """`size` combinations of the rows with the same main directions (Halko et al., 2011)."""
    sketch = np.random.default_rng(0).standard_normal((size, rows.shape[1]), np.float32)
    for _ in range(_POWER_STEPS):
        mixes = _row_basis(matmul(rows, _row_basis(sketch, size).T).T, size)
        sketch = matmul(mixes, rows)
    return sketch


def _row_basis(rows: Floats, rank: int) -> Floats:
    """The main right singular vectors of a wide matrix, from its Gram matrix."""
    values, axes = _main_axes(gram(rows), rank)
    return matmul(axes / np.sqrt(values)[:, None], rows)


def eigen(symmetric: NDArray[Any]) -> tuple[Doubles, Doubles]:
    """Rising eigenvalues and their eigenvectors as columns, the same at any thread count."""
    # LAPACK's bits depend on its thread count, which is shared by the whole process.
    with _LAPACK, _libraries().limit(limits=1, user_api="blas"):
        values, vectors = np.linalg.eigh(symmetric.astype(np.float64))
    return values, vectors


def _main_axes(products: Floats, rank: int) -> tuple[Doubles, Doubles]:
    """The largest eigenvalues that stand clear of rounding, and their eigenvectors as rows."""
    values, vectors = eigen(products)
    kept = np.flatnonzero(values > 3e-7 * values.max(initial=0))[::-1][:rank]
    return values[kept], vectors.T[kept]


_libraries = cache(ThreadpoolController)
