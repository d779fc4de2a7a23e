"""From embeddings to normalised scores: centring, NAP, cosine, and adaptive S-norm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.products import code_products, matmul
from voxtrace.errors import InputError
from voxtrace.models.discriminant import axes_of, discriminant_axes, group_means, scatters
from voxtrace.models.nap import fit_nap
from voxtrace.models.network import Network

_MOST_MEMBERS = 3000
"""Of a cohort of single embeddings."""
_LEAST_SHRINKAGE, _SPEAKERS_PER_DIMENSION = 0.5, 0.3
"""Whitening shrinks toward doing nothing: always a little, and more with fewer speakers."""
_RUINED_AND_INTACT_LENGTHS = 0.75, 1.2
"""Of whitened embeddings. About one in a hundred lies beyond each."""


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

    def standardised(self) -> Floats:
        """The rows with a mean square of 1, as a network takes them."""
        return np.asarray(self.codes * (self.scales[:, None] * self.codes.shape[1] ** 0.5))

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
    inner: "Prints | None" = None
    """The same in a back end's `Subspace`."""
    damage: Floats | None = None
    """From 0 to 1: how much of each row is thought to be lost to noise, a room or processing."""

    @classmethod
    def joined(cls, parts: "Sequence[Prints]") -> Self:
        """All rows of `parts`, in order."""
        columns = zip(*(part._arrays for part in parts), strict=True)
        codes, scales, means, spreads = map(np.concatenate, columns)
        inner = [part.inner for part in parts if part.inner]
        damages = [part.damage for part in parts if part.damage is not None]
        damage = np.concatenate(damages) if damages else None
        return cls(codes, scales, means, spreads, cls.joined(inner) if inner else None, damage)

    def take(self, rows: NDArray[np.intp] | slice) -> "Prints":
        """Some of the rows."""
        arrays = self.codes[rows], self.scales[rows], self.means[rows], self.spreads[rows]
        damage = None if self.damage is None else self.damage[rows]
        return Prints(*arrays, self.inner and self.inner.take(rows), damage)

    @property
    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self.codes, self.scales, self.means, self.spreads

    def scores(self, other: "Prints") -> Floats:
        """The cosines, in units of how each side scores with strangers."""
        cosines = self.cosines(other)
        ours = (cosines - self.means[:, None]) / self.spreads[:, None]
        return np.asarray((ours + (cosines - other.means) / other.spreads) / 2)


@dataclass(frozen=True, eq=False)
class Subspace:
    """A second use for the directions that NAP removes, when they hold voices as well.

    Within them, what a speaker's recordings vary by is whitened away. Surroundings that training
    never met lie mostly outside them, so this score is the weaker but is harder to fool.
    """

    axes: Floats
    """(rank, rank): from the directions to axes that tell speakers apart, the best first."""
    cohort: NDArray[np.int8]
    weight: float
    """Of its score, beside that of what NAP leaves."""
    damage: Network | None = None
    """From a direction on those axes to `Prints.damage`."""


@dataclass(frozen=True, eq=False)
class BackEnd:
    """What a background population teaches: its centre, its nuisances, and a cohort."""

    centre: Floats
    nuisance: NDArray[np.int8]
    cohort: NDArray[np.int8]
    """The codes of the directions that NAP removes, and of the cohort's members, if any."""
    nearest: int
    """How many of a cohort, the most alike, a score is normalised against."""
    least_spread: float
    """A tiny cohort can show far less spread than random directions. This is a share of theirs."""
    subspace: Subspace | None = None
    whitening: Floats | None = None
    """(dimensions, dimensions): a soft NAP, for embeddings too short to spare whole directions.

    It leaves the usual embedding a length of 1.
    """

    def __post_init__(self) -> None:
        widths = {self.nuisance.shape[1:], self.cohort.shape[1:], self.centre.shape}
        cohort = self.subspace.cohort if self.subspace else self.cohort
        if len(widths) != 1 or min(len(cohort), self.nearest) < 2:
            raise InputError("a back end needs parts of one width, and two speakers or more")
        if self.subspace and self.subspace.axes.shape != (len(self.nuisance), cohort.shape[1]):
            raise InputError("a back end's subspace does not fit its directions")
        if self.whitening is not None and self.whitening.shape != 2 * self.centre.shape:
            raise InputError("a back end's whitening does not fit its centre")

    @classmethod
    def fit(cls, embeddings: ArrayLike, speakers: ArrayLike, rank: int, cohort: int = 320) -> Self:
        """Learn from (n, dimensions) embeddings, several for each speaker, and remove `rank`."""
        rows = unit(arguments.array("embeddings", embeddings, 2))
        _, groups = arguments.number_speakers(speakers, len(rows))
        means = group_means(rows, groups)
        centre, nap = means.mean(axis=0), fit_nap(rows, groups, rank)
        best_known = np.argsort(-np.bincount(groups), kind="stable")[:cohort]
        members = Directions.of(nap.project(means[best_known] - centre)).codes
        nuisance = Directions.of(nap.directions).codes
        return cls(centre, nuisance, members, nearest=100, least_spread=0.4)

    @classmethod
    def fit_with_subspace(cls, rows: Floats, groups: NDArray[np.intp], rank: int) -> Self:
        """Like `fit`, but split off the `rank` main directions of all variation as a `Subspace`."""
        rows = unit(rows)
        centre = group_means(rows, groups).mean(axis=0)
        nuisance = Directions.of(fit_nap(rows, np.zeros(len(rows)), rank).directions).codes
        rows -= centre
        inside = matmul(rows, unit(nuisance.astype(np.float32)).T)
        axes = discriminant_axes(inside, groups, shrinkage=0.3)[0].astype(np.float32)
        members = Directions.of(matmul(inside[:: len(inside) // _MOST_MEMBERS + 1], axes)).codes
        subspace = Subspace(axes, members, weight=0.3)
        return cls(centre, nuisance, nuisance[:0], nearest=200, least_spread=0.4, subspace=subspace)

    @classmethod
    def fit_whitened(cls, rows: Floats, groups: NDArray[np.intp]) -> Self:
        """Shrink each direction by how much one speaker varies in it, and how little two differ."""
        rows = unit(rows)
        means = group_means(rows, groups)
        doubt = _SPEAKERS_PER_DIMENSION * rows.shape[1] / len(means)
        centre, (between, within) = means.mean(axis=0) / (1 + doubt), scatters(rows, means[groups])
        between += doubt * np.diag(between).mean() * np.eye(len(centre))
        axes, ratios = axes_of(between, within, _LEAST_SHRINKAGE + doubt)
        whitening = (axes * np.sqrt(ratios / (1 + ratios))).astype(np.float32)
        members = matmul(rows[:: len(rows) // _MOST_MEMBERS + 1] - centre, whitening)
        whitening *= _inverse_lengths(members).mean()
        cohort = Directions.of(members).codes
        # The spread of a cohort's cosines proved to be noise here, so its floor takes its place.
        return cls(centre, cohort[:0], cohort, nearest=200, least_spread=1.0, whitening=whitening)

    def scores(self, left: Prints, right: Prints) -> Floats:
        """(1, left, right) scores; with a subspace, (2, left, right), the second being its own."""
        outer = left.scores(right)
        if not (self.subspace and left.inner and right.inner):
            return outer[None]
        inner = left.inner.scores(right.inner)
        return np.stack([outer + self.subspace.weight * inner, inner])

    def prints(self, embeddings: ArrayLike) -> Prints:
        """Prepare (n, dimensions) embeddings for scoring."""
        rows = arguments.array("embeddings", embeddings, 2)
        if rows.shape[1:] != self.centre.shape:
            raise InputError(f"embeddings must have {len(self.centre)} columns, not {rows.shape}")
        if not rows.any(axis=1).all():
            raise InputError("an embedding of all zeros says nothing about a speaker")
        cohort, rows = self._cohort, unit(rows) - self.centre
        inside = self.remove_nuisance(rows)
        if self.whitening is not None:
            rows = matmul(rows, self.whitening)
            # A poor recording lies more along the directions that shrink, so it comes out shorter.
            lost = np.interp(1 / _inverse_lengths(rows), _RUINED_AND_INTACT_LENGTHS, [1, 0])
            return replace(self._normalised(rows, cohort), damage=lost.astype(np.float32))
        if not self.subspace:
            return self._normalised(rows, cohort)
        inner = self._normalised(matmul(inside, self.subspace.axes), cohort)
        # What NAP leaves is so even that strangers spread about twice as far as random directions.
        outer, spreads = Directions.of(rows), np.full(len(rows), 2 / rows.shape[1] ** 0.5, "f4")
        network = self.subspace.damage
        damage = network(inner.standardised())[:, 0].clip(0, 1) if network else None
        return Prints(outer.codes, outer.scales, 0 * spreads, spreads, inner, damage)

    def remove_nuisance(self, rows: Floats) -> Floats:
        """Do so in place, and return how far each row lay along each of the directions."""
        return _native.models.remove_nuisance(rows, np.ascontiguousarray(self.nuisance))

    def _normalised(self, rows: Floats, cohort: Directions) -> Prints:
        directions = Directions.of(rows)
        nearest = np.sort(directions.cosines(cohort))[:, -self.nearest :]
        spreads = np.maximum(nearest.std(axis=1), self.least_spread / rows.shape[1] ** 0.5)
        return Prints(directions.codes, directions.scales, nearest.mean(axis=1), spreads)

    @cached_property
    def _cohort(self) -> Directions:
        return Directions.of(self.subspace.cohort if self.subspace else self.cohort)


def unit(rows: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays."""
    return rows * _inverse_lengths(rows)[:, None]


def _inverse_lengths(rows: Floats) -> Floats:
    return np.asarray(1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1e-30)))
