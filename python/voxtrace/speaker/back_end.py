"""From embeddings to normalised scores: centring, NAP, cosine, and adaptive S-norm."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.products import code_products
from voxtrace.errors import InputError
from voxtrace.models.nap import Projection, fit_nap


@dataclass(frozen=True, eq=False)
class Directions:
    """Unit vectors in 8 bits, which costs no accuracy and a quarter of the memory."""

    codes: NDArray[np.int8]
    scales: Floats
    """What brings each row of `codes` to length 1."""

    @classmethod
    def of(cls, rows: NDArray[Any]) -> Self:
        """Round rows of any length; those in 8 bits already stay as they are."""
        if rows.dtype != np.int8:
            peaks = np.abs(rows).max(axis=1, keepdims=True, initial=1e-30)
            rows = np.rint(rows * (127 / peaks)).astype(np.int8, order="C")
        return cls(rows, _inverse_lengths(rows.astype(np.float32)))

    def cosines(self, other: "Directions") -> Floats:
        """As (rows, other's rows)."""
        products = code_products(self.codes, other.codes)
        products *= self.scales[:, None] * other.scales
        return products


@dataclass(frozen=True, eq=False)
class Prints(Directions):
    """Embeddings ready to be scored, one in each row."""

    means: Floats
    spreads: Floats
    """Of each row's cosines with the members of the cohort nearest to it."""

    @classmethod
    def joined(cls, parts: "list[Prints]") -> Self:
        """All rows of `parts`, in order."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, rows: NDArray[np.intp]) -> Self:
        """Some of the rows."""
        return type(self)(*(part[rows] for part in vars(self).values()))

    def scores(self, other: "Prints") -> Floats:
        """The cosines, in units of how each side scores with strangers."""
        cosines = self.cosines(other)
        ours = (cosines - self.means[:, None]) / self.spreads[:, None]
        return np.asarray((ours + (cosines - other.means) / other.spreads) / 2)


@dataclass(frozen=True, eq=False)
class BackEnd:
    """What a background population teaches: its centre, its nuisances, and a cohort."""

    centre: Floats
    nuisance: NDArray[np.int8]
    cohort: NDArray[np.int8]
    """The codes of the directions that NAP removes, and of one for each of some speakers."""
    nearest: int
    """How many of the cohort, the most alike, a score is normalised against."""
    least_spread: float
    """A tiny cohort can show far less spread than random directions. This is a share of theirs."""

    def __post_init__(self) -> None:
        widths = {self.nuisance.shape[1:], self.cohort.shape[1:], self.centre.shape}
        if len(widths) != 1 or min(len(self.cohort), self.nearest) < 2:
            raise InputError("a back end needs parts of one width, and two speakers or more")

    @classmethod
    def fit(cls, embeddings: ArrayLike, speakers: ArrayLike, rank: int, cohort: int = 320) -> Self:
        """Learn from (n, dimensions) embeddings, several for each speaker, and remove `rank`."""
        rows = unit(arguments.array("embeddings", embeddings, 2))
        names, groups = arguments.number_speakers(speakers, len(rows))
        means = np.array([rows[groups == i].mean(axis=0) for i in range(len(names))])
        centre, nap = means.mean(axis=0), fit_nap(rows, groups, rank)
        best_known = np.argsort(-np.bincount(groups), kind="stable")[:cohort]
        members = Directions.of(nap.project(means[best_known] - centre)).codes
        nuisance = Directions.of(nap.directions).codes
        return cls(centre, nuisance, members, nearest=100, least_spread=0.4)

    def prints(self, embeddings: ArrayLike) -> Prints:
        """Prepare (n, dimensions) embeddings for scoring."""
        rows = arguments.array("embeddings", embeddings, 2)
        if rows.shape[1:] != self.centre.shape:
            raise InputError(f"embeddings must have {len(self.centre)} columns, not {rows.shape}")
        if not rows.any(axis=1).all():
            raise InputError("an embedding of all zeros says nothing about a speaker")
        nap, cohort = self._decoded
        directions = Directions.of(nap.project(unit(rows) - self.centre))
        nearest = np.sort(directions.cosines(cohort))[:, -self.nearest :]
        spreads = np.maximum(nearest.std(axis=1), self.least_spread / len(self.centre) ** 0.5)
        return Prints(directions.codes, directions.scales, nearest.mean(axis=1), spreads)

    @cached_property
    def _decoded(self) -> tuple[Projection, Directions]:
        return Projection(unit(self.nuisance.astype(np.float32))), Directions.of(self.cohort)


def unit(rows: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays."""
    return rows * _inverse_lengths(rows)[:, None]


def _inverse_lengths(rows: Floats) -> Floats:
    return np.asarray(1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1e-30)))
