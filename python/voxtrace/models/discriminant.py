"""Linear discriminant analysis: the axes along which groups differ most for their own spread."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.products import gram
from voxtrace.models.nap import eigen


def group_means(rows: NDArray[Any], groups: NDArray[np.intp]) -> Floats:
    """The mean row of each group, which are numbered from zero without a gap."""
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(groups))[:-1])
    return np.array([rows[own].mean(axis=0, dtype=np.float32) for own in members])


def discriminant_axes(
    rows: Floats, groups: NDArray[np.intp], shrinkage: float
) -> tuple[Doubles, Doubles]:
    """(columns, columns) axes that whiten the groups' spread, the best first, and how good each is.

    That is the variance between the groups over that within. `shrinkage` adds that share of the
    mean spread in every direction, lest one that was still by chance be trusted.
    """
    return axes_of(*scatters(rows, group_means(rows, groups)[groups]), shrinkage)


def scatters(rows: Floats, own_means: Floats) -> tuple[Doubles, Doubles]:
    """The covariances between groups and within them, given the mean of each row's group."""
    between, within = own_means - own_means.mean(axis=0), rows - own_means
    return gram(between.T).astype(float) / len(rows), gram(within.T).astype(float) / len(rows)


def axes_of(between: Doubles, within: Doubles, shrinkage: float) -> tuple[Doubles, Doubles]:
    """`discriminant_axes`, from `scatters`."""
    spreads, directions = eigen(within)
    whitening = directions / np.sqrt(spreads.clip(0) + shrinkage * spreads.mean() + 1e-20)
    ratios, rotation = eigen(
        np.einsum("ia,ij,jb->ab", whitening, between, whitening, optimize=True)
    )
    return np.einsum("ia,ab->ib", whitening, rotation[:, ::-1]), ratios[::-1].clip(0)
