"""One support vector machine for each speaker, against a shared background of supervectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.svm import SVC

from voxtrace import arguments, batch
from voxtrace.arguments import Floats
from voxtrace.dsp.products import gram, matmul
from voxtrace.errors import InputError
from voxtrace.models.nap import Projection, fit_nap_kernel

KERNELS = ("linear", "poly", "rbf", "kl", "nap")
_WORKING_SET = 512
_TOLERANCE = 1e-3
Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class SpeakerSvms:
    """Machines that score KL supervectors, whichever kernel they use."""

    kernel: str
    cost: float
    scale: Floats
    """Takes a supervector to the kernel's space, where the background has mean square length 1."""
    directions: Floats
    """What NAP removes: no rows for the other kernels."""
    vectors: Floats
    """In that space: the background, then those enrolled later that a machine still needs."""
    groups: Indices
    """The speaker of each background vector."""
    weights: Floats
    """By speaker: the machine as one vector if linear, else a weight for each of `vectors`."""
    biases: Floats
    rbf_sigma: float = 1.6

    @classmethod
    def train(
        cls, kernel: str, vectors: Floats, groups: Indices, kl_scale: Floats, rank: int, cost: float
    ) -> Self:
        """Train a machine for each group, numbered from zero, against all the others."""
        scale = np.ones(vectors.shape[1], np.float32)
        if kernel not in ("kl", "nap"):  # the plain kernels see the means as they are
            scale = np.divide(1, kl_scale.ravel(), out=0 * scale, where=kl_scale.ravel() > 0)
        power = np.einsum("ij,ij->j", vectors, vectors) * np.square(scale, dtype=float)
        scale /= np.sqrt(power.sum() / len(vectors)) or 1
        untrained = cls(
            kernel, cost, scale, vectors[:0].copy(), vectors * scale, groups, scale, scale
        )
        if kernel == "nap":
            nap, products = fit_nap_kernel(untrained.vectors, groups, rank)
            if len(nap.directions) == vectors.shape[1]:
                raise InputError(f"a NAP rank of {rank} would remove all {len(scale)} dimensions")
            untrained = replace(untrained, directions=nap.directions)
        else:
            products = untrained._products(untrained.vectors)

        def solve(group: int) -> tuple[Floats, float]:
            return _solve(products.__getitem__, groups == group, groups != group, cost)

        solved = list(batch.each(solve, range(groups.max() + 1), "SVMs", local=True))
        duals, biases = (np.array(part, np.float32) for part in zip(*solved, strict=True))
        weights = untrained._collapse(duals, untrained.vectors)
        return replace(untrained, weights=weights, biases=biases)

    def enrol(self, speaker: int, vectors: Floats) -> Self:
        """Replace that speaker's machine, or add one if the number is the next."""
        pool = np.vstack([self.vectors, vectors * self.scale])
        positive, negative = np.arange(len(pool)) >= len(self.vectors), np.zeros(len(pool), bool)
        negative[: len(self.groups)] = self.groups != speaker
        duals, bias = _solve(lambda i: self._products(pool[i], pool), positive, negative, self.cost)
        row = self._collapse(duals[None], pool)[0]
        count = max(len(self.biases), speaker + 1)
        weights, biases = np.zeros((count, len(row)), np.float32), np.resize(self.biases, count)
        weights[: len(self.weights), : self.weights.shape[1]] = self.weights
        weights[speaker], biases[speaker] = row, bias
        kept = self.vectors if self.linear else pool
        return replace(self, vectors=kept, weights=weights, biases=biases)

    def scores(self, vectors: Floats) -> Floats:
        """The (vectors, speakers) decision values."""
        points = vectors * self.scale
        features = points if self.linear else self._products(points, self.vectors)
        return matmul(features, self.weights.T) + self.biases

    @property
    def linear(self) -> bool:
        """Whether a machine collapses to one vector."""
        return self.kernel not in ("poly", "rbf")

    def check(self, speakers: int, width: int) -> None:
        """Refuse machines whose parts, read from a file, do not fit together."""
        arguments.choice("kernel", self.kernel, KERNELS)
        arguments.number("C", self.cost, 1e-6, 1e6)
        found = [self.scale, self.directions[:0], self.vectors[:0], self.weights, self.biases]
        columns = width if self.linear else len(self.vectors)
        wanted = [(width,), (0, width), (0, width), (speakers, columns), (speakers,)]
        if [part.shape for part in found] != wanted or len(self.groups) > len(self.vectors):
            raise InputError("the shapes of its machines do not agree")
        if self.groups.ndim != 1 or not 0 <= self.groups.min() < self.groups.max() < speakers:
            raise InputError("its background needs two or more of its speakers")

    def _products(self, a: Floats, b: Floats | None = None) -> Floats:
        if len(self.directions):
            return Projection(self.directions).kernel(a, b)
        products = gram(a) if b is None else matmul(a, b.T)
        if self.kernel == "poly":
            products += 1
            products *= np.square(products)
        elif self.kernel == "rbf":
            products -= _squares(a)[:, None] / 2
            products -= _squares(a if b is None else b) / 2
            np.exp(products / np.float32(self.rbf_sigma**2), out=products)
        return products

    def _collapse(self, duals: Floats, vectors: Floats) -> Floats:
        # Projecting the machine does for the test vectors too, since NAP is idempotent.
        return Projection(self.directions).project(matmul(duals, vectors)) if self.linear else duals


def _squares(vectors: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", vectors, vectors)
    return squares


def _solve(
    rows: Callable[[Indices], Floats], positive: NDArray[Any], negative: NDArray[Any], cost: float
) -> tuple[Floats, float]:
    """The signed dual weights and the bias of one machine, given `rows` of the kernel matrix.

    libsvm sees a working set, which takes in the negatives inside the margin until none is left
    outside it. That is the exact solution, without a float64 copy of the whole matrix.
    """
    chosen = np.flatnonzero(positive)
    known = rows(chosen)
    values, waiting = known.sum(axis=0), negative.copy()
    wanted = np.flatnonzero(waiting)
    while len(wanted):
        worst = np.argsort(-values[wanted], kind="stable")[: max(_WORKING_SET, len(chosen))]
        waiting[wanted[worst]] = False
        chosen = np.concatenate([chosen, wanted[worst]])
        known = np.vstack([known, rows(wanted[worst])])
        machine = SVC(C=cost, kernel="precomputed", tol=_TOLERANCE, random_state=0)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            machine.fit(known.take(chosen, axis=1), positive[chosen])
        weights = np.zeros(len(chosen), np.float32)
        weights[machine.support_] = machine.dual_coef_[0]
        values = matmul(weights[None], known)[0] + machine.intercept_[0]
        wanted = np.flatnonzero(waiting & (values > _TOLERANCE - 1))
    duals = np.zeros(len(positive), np.float32)
    duals[chosen] = weights
    return duals, float(machine.intercept_[0])
