"""From embeddings to normalised scores: centring, NAP, cosine, and adaptive S-norm."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.products import code_products
from voxtrace.errors import InputError
from voxtrace.models.nap import Projection, fit_nap

_COHORT, _NEAREST = 320, 100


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

    def scores(self, other: "Prints") -> Floats:
        """The cosines, in units of how each side scores with strangers."""
        cosines = self.cosines(other)
        ours = (cosines - self.means[:, None]) / self.spreads[:, None]
        return np.asarray((ours + (cosines - other.means) / other.spreads) / 2)


@dataclass(frozen=True, eq=False)
class Backend:
    """What a background population teaches: its centre, its nuisances, and a cohort."""

    centre: Floats
    nuisance: Projection
    cohort: Directions
    """One for each of its speakers."""

    def __post_init__(self) -> None:
        widths = {
            self.nuisance.directions.shape[1:],
            self.cohort.codes.shape[1:],
            self.centre.shape,
        }
        if len(widths) != 1 or len(self.cohort.codes) < 2:
            raise InputError("a back end needs parts of one width, and two speakers or more")

    @classmethod
    def fit(cls, embeddings: ArrayLike, speakers: ArrayLike, rank: int) -> Self:
        """Learn from (n, dimensions) embeddings, several for each speaker, and remove `rank`."""
        rows = unit(arguments.array("embeddings", embeddings, 2))
        names, groups = arguments.number_speakers(speakers, len(rows))
        means = np.array([rows[groups == i].mean(axis=0) for i in range(len(names))])
        centre, nuisance = means.mean(axis=0), fit_nap(rows, groups, rank)
        best_known = np.argsort(-np.bincount(groups), kind="stable")[:_COHORT]
        backend = cls(centre, nuisance, Directions.of(nuisance.project(means[best_known] - centre)))
        return cls.from_arrays(backend.to_arrays())  # rounded as a saved one is

    def prints(self, embeddings: ArrayLike) -> Prints:
        """Prepare (n, dimensions) embeddings for scoring."""
        rows = arguments.array("embeddings", embeddings, 2)
        if rows.shape[1:] != self.centre.shape:
            raise InputError(f"embeddings must have {len(self.centre)} columns, not {rows.shape}")
        if not rows.any(axis=1).all():
            raise InputError("an embedding of all zeros says nothing about a speaker")
        own = Directions.of(self.nuisance.project(unit(rows) - self.centre))
        nearest = np.sort(own.cosines(self.cohort))[:, -_NEAREST:]
        # A tiny cohort can show far less spread than random directions have.
        spreads = np.maximum(nearest.std(axis=1), 0.4 / len(self.centre) ** 0.5)
        return Prints(own.codes, own.scales, nearest.mean(axis=1), spreads)

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """The parts by name, for a model file."""
        nuisance = Directions.of(self.nuisance.directions).codes
        codes = {f"{prefix}nuisance": nuisance, f"{prefix}cohort": self.cohort.codes}
        return {f"{prefix}centre": self.centre, **codes}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> Self:
        """The inverse of `to_arrays`."""
        centre = arguments.array("centre", arrays[f"{prefix}centre"], 1)
        nuisance = Projection(unit(arrays[f"{prefix}nuisance"].astype(np.float32)))
        return cls(centre, nuisance, Directions.of(arrays[f"{prefix}cohort"]))


def unit(rows: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays."""
    return rows * _inverse_lengths(rows)[:, None]


def _inverse_lengths(rows: Floats) -> Floats:
    return np.asarray(1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1e-30)))
