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


@dataclass(frozen=True, eq=False)
class Calibration:
    """ln LR = exp(slope . terms) * score + offset . terms, and then bounded."""

    terms: tuple[str, ...]
    """The names of a trial's conditions. The first is "constant", which is always 1."""
    slope: Doubles
    offset: Doubles
    pairs: Doubles
    """How many distinct pairs of one speaker's sessions, and of speakers, stand behind it."""

    def __post_init__(self) -> None:
        shapes = self.slope.shape, self.offset.shape, self.pairs.shape
        if shapes != ((len(self.terms),), (len(self.terms),), (2,)) or self.pairs.min() < 1:
            raise InputError("the parts of the calibration do not fit together")

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest log10 LR. With n pairs, odds past n to 1 cannot be checked."""
        return -math.log10(self.pairs[0] + 1), math.log10(self.pairs[1] + 1)

    def unbounded(self, scores: NDArray[Any], terms: Terms | None = None) -> Doubles:
        """ln LR before the bounds, for scores of any shape and their conditions."""
        slope, offset = self.slope[0], self.offset[0]
        for i, name in enumerate(self.terms[1:], 1):
            values = (terms or {})[name]
            slope, offset = slope + self.slope[i] * values, offset + self.offset[i] * values
        return np.asarray(np.exp(slope.clip(-50, 50)) * scores.astype(np.float64) + offset)

    def bounded(self, log_ratios: Doubles) -> Doubles:
        """log10 LR, allowing that one more pair of each kind might act like the other kind.

        It keeps the order of the ratios, and leaves a ratio of 1 as it is.
        """
        same, different = self.pairs
        scaled = log_ratios.clip(-700, 700) + np.log(same / different)
        above = np.logaddexp(scaled + np.log1p(different), 0)
        below = np.logaddexp(scaled, np.log1p(same))
        return np.asarray((above - below) / math.log(10))

    def log10_lr(self, scores: NDArray[Any], terms: Terms | None = None) -> Doubles:
        """Calibrate and bound."""
        return self.bounded(self.unbounded(scores, terms))

    def followed_by(self, other: "Calibration") -> Self:
        """One calibration that applies this one and then `other`, which has no conditions."""
        constant = np.eye(len(self.slope))[0]
        offset = np.exp(other.slope[0]) * self.offset + other.offset[0] * constant
        slope = self.slope + other.slope[0] * constant
        return replace(self, slope=slope, offset=offset, pairs=other.pairs)
