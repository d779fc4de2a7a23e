"""Keeps strong support for one speaker to what a second, sturdier score also finds.

The full score is the more accurate, but whatever two recordings share that training never met, be
it a script or a street, raises it. The score inside a back end's `Subspace` hardly moves. A neural
encoder has one score, which then serves as both, so that only the second's margin is left.
"""

from dataclasses import dataclass

import numpy as np

from voxtrace.arguments import Doubles
from voxtrace.models.calibration import Calibration, Terms, under


@dataclass(frozen=True, eq=False)
class Corroboration:
    """The calibration of the second score, and how far the first may go without it."""

    calibration: Calibration
    free: float
    """Support up to this ln LR needs no second opinion."""
    kept: float
    """The share of the support without one that stays."""

    def limited(self, log_ratios: Doubles, scores: Doubles, terms: Terms) -> Doubles:
        """The first score's ratios, given the second scores."""
        return under(log_ratios, self.ceilings(scores, terms), self.kept)

    def ceilings(self, scores: Doubles, terms: Terms) -> Doubles:
        """The most ln LR that each trial's second score allows."""
        return np.maximum(self.calibration.unbounded(scores, terms), self.free)
