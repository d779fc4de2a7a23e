"""From a score and its conditions to a likelihood ratio that the calibration data can support."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError

Terms = Mapping[str, Doubles]
"""For each named condition, its value in every trial."""


def under(log_ratios: Doubles, ceilings: Doubles | float, kept: float) -> Doubles:
    """Cut ratios at their ceilings. A share of the excess is `kept`, and with it their order."""
    return np.asarray(log_ratios - (1 - kept) * (log_ratios - ceilings).clip(0))


@dataclass(frozen=True, eq=False)
class Calibration:
    """ln LR = exp(slope . terms) * score + offset . terms, and then bounded."""

    terms: tuple[str, ...]
    """The names of a trial's conditions. The first is "constant", which is always 1."""
    slope: Doubles
    offset: Doubles
    limits: Doubles
    """(classes, 2): the least and the greatest log10 LR in each class of conditions, or in all."""
    softness: float
    """Over about this much ln LR, a ratio bends into a bound."""

    def __post_init__(self) -> None:
        shapes = self.slope.shape, self.offset.shape, self.limits.shape[1:]
        if shapes != ((len(self.terms),), (len(self.terms),), (2,)):
            raise InputError("the parts of the calibration do not fit together")
        if not (self.limits * [-1, 1] > 0).all() or np.abs(self.limits).max() > 100 * self.softness:
            raise InputError("the calibration's bounds must lie on both sides of 0")

    def bounds(self, cell: int | None = None) -> tuple[float, float]:
        """Those of one class of conditions, or the widest."""
        limits = self.limits if cell is None or len(self.limits) == 1 else self.limits[[cell]]
        return float(limits.min()), float(limits.max())

    def unbounded(self, scores: NDArray[Any], terms: Terms | None = None) -> Doubles:
        """ln LR before the bounds, for scores of any shape and their conditions."""
        slope, offset = self.slope[0], self.offset[0]
        for i, name in enumerate(self.terms[1:], 1):
            values = (terms or {})[name]
            slope, offset = slope + self.slope[i] * values, offset + self.offset[i] * values
        return np.asarray(np.exp(slope.clip(-50, 50)) * scores.astype(np.float64) + offset)

    def bounded(self, log_ratios: Doubles, classes: NDArray[np.intp] | None = None) -> Doubles:
        """log10 LR, squeezed between the bounds of each trial's class.

        It keeps the order of a class's ratios, and leaves a ratio of 1 as it is.
        """
        counts = np.expm1(np.abs(self.limits.T) * math.log(10) / self.softness)
        same, different = counts[:, classes if len(self.limits) > 1 else 0]
        scaled = (log_ratios / self.softness).clip(-700, 700) + np.log(same / different)
        above = np.logaddexp(scaled + np.log1p(different), 0)
        below = np.logaddexp(scaled, np.log1p(same))
        return np.asarray((above - below) * self.softness / math.log(10))

    def log10_lr(self, scores: NDArray[Any]) -> Doubles:
        """Calibrate and bound, where there are no conditions."""
        return self.bounded(self.unbounded(scores))

    def lowered(self, term: str, nats: float) -> Self:
        """This with so much less ln LR for each unit of a term, which may be new to it."""
        terms = tuple(dict.fromkeys([*self.terms, term]))
        slope, offset = (np.pad(x, (0, len(terms) - len(x))) for x in (self.slope, self.offset))
        offset[terms.index(term)] -= nats
        return replace(self, terms=terms, slope=slope, offset=offset)

    def followed_by(self, other: "Calibration") -> Self:
        """One calibration that applies this one and then `other`, which has no conditions."""
        constant = np.eye(len(self.slope))[0]
        offset = np.exp(other.slope[0]) * self.offset + other.offset[0] * constant
        slope = self.slope + other.slope[0] * constant
        return replace(
            self, slope=slope, offset=offset, limits=other.limits, softness=other.softness
        )
