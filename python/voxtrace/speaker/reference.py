"""The trials that a model was calibrated on, in summary: what a report sets a case against."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.speaker.conditions import CLASSES

_QUANTILES = (np.arange(200) + 0.5) / 200
_LEAST_TRIALS = 10
LEAST_SPEAKERS = 10
"""The trials of fewer voices, however many, say how those voices compare and little else."""


@dataclass(frozen=True, eq=False)
class Reference:
    """For each class of conditions, how same-speaker and different-speaker trials came out."""

    population: str
    speakers: int
    counts: Doubles
    """(classes, 2): the number of same-speaker and of different-speaker trials."""
    quantiles: Doubles
    """(classes, 2, 200): evenly spaced quantiles of their log10 LRs."""

    def __post_init__(self) -> None:
        shapes = (len(CLASSES), 2), (len(CLASSES), 2, len(_QUANTILES))
        if (self.counts.shape, self.quantiles.shape) != shapes:
            raise InputError("the reference trials do not fit the classes of conditions")

    @classmethod
    def of(
        cls,
        population: str,
        speakers: int,
        same: NDArray[np.bool_],
        log10_lr: Doubles,
        classes: NDArray[np.intp],
    ) -> Self:
        """Summarise trials."""
        counts = np.zeros((len(CLASSES), 2))
        quantiles = np.zeros((*counts.shape, len(_QUANTILES)))
        for cell, kind in np.ndindex(counts.shape):
            if len(ratios := log10_lr[(classes == cell) & (same != kind)]):
                counts[cell, kind] = len(ratios)
                quantiles[cell, kind] = np.quantile(ratios, _QUANTILES)
        return cls(population, speakers, counts, quantiles)

    def covers(self, cell: int) -> bool:
        """Whether there are enough speakers, and enough trials of this class, to show."""
        return self.speakers >= LEAST_SPEAKERS and bool(self.counts[cell].min() >= _LEAST_TRIALS)
