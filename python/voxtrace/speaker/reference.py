"""The trials that a model was calibrated on, in summary: what a report sets a case against."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.models.bounds import LEAST_SPEAKERS
from voxtrace.models.pairs import Pairs
from voxtrace.speaker.conditions import CLASSES

_QUANTILES = (np.arange(200) + 0.5) / 200
_LEAST_TRIALS = 10


@dataclass(frozen=True)
class CorpusCheck:
    """How one training corpus came out when the calibration was fitted to the others."""

    corpus: str
    strangers_over_10: float
    """The share of different-speaker trials with a ratio over 10."""
    cllr: float | None
    """None if nobody in it has two sessions."""


@dataclass(frozen=True, eq=False)
class Reference:
    """For each class of conditions, how same-speaker and different-speaker trials came out."""

    population: str
    speakers: int
    counts: Doubles
    """(classes, 2): the number of same-speaker and of different-speaker trials."""
    quantiles: Doubles
    """(classes, 2, 200): evenly spaced quantiles of their log10 LRs."""
    checks: tuple[CorpusCheck, ...] = ()

    def __post_init__(self) -> None:
        shapes = (len(CLASSES), 2), (len(CLASSES), 2, len(_QUANTILES))
        if (self.counts.shape, self.quantiles.shape) != shapes:
            raise InputError("the reference trials do not fit the classes of conditions")

    @classmethod
    def of(
        cls,
        population: str,
        speakers: int,
        pairs: Pairs,
        log10_lr: Doubles,
        classes: NDArray[np.intp],
    ) -> Self:
        """Summarise the trials of each class in which enough speakers meet themselves."""
        counts = np.zeros((len(CLASSES), 2))
        quantiles = np.zeros((*counts.shape, len(_QUANTILES)))
        for cell in range(len(CLASSES)):
            if min(pairs.speaker_counts(own := classes == cell)) >= LEAST_SPEAKERS:
                kinds = log10_lr[own & pairs.same], log10_lr[own & ~pairs.same]
                counts[cell] = [len(ratios) for ratios in kinds]
                quantiles[cell] = [np.quantile(ratios, _QUANTILES) for ratios in kinds]
        return cls(population, speakers, counts, quantiles)

    def strangers_above(self, scores: Doubles, classes: NDArray[np.intp]) -> Doubles:
        """The share of strangers who would reach each log10 LR, taken before its bounds.

        Past the trials, it falls tenfold for each unit, which no calibrated ratio falls short of.
        """
        shares = 10 ** -scores.clip(0)
        for cell in filter(self.covers, np.unique(classes)):
            own, strangers = classes == cell, self.quantiles[cell, 1]
            beyond = (scores[own] - strangers[-1]).clip(0)
            shares[own] = np.interp(scores[own], strangers, 1 - _QUANTILES, left=1) / 10**beyond
        return np.asarray(shares)

    def covers(self, cell: int) -> bool:
        """Whether there are enough speakers, and enough trials of this class, to show."""
        return self.speakers >= LEAST_SPEAKERS and bool(self.counts[cell].min() >= _LEAST_TRIALS)
