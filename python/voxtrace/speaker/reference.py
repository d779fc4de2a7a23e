"""The trials that a model was calibrated on, in summary: what a report sets a case against."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.speaker.conditions import CLASSES

_QUANTILES = (np.arange(200) + 0.5) / 200
_LEAST_TRIALS = 10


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
                counts[cell, kind], quantiles[cell, kind] = (
                    len(ratios),
                    np.quantile(ratios, _QUANTILES),
                )
        return cls(population, speakers, counts, quantiles)

    def covers(self, cell: int) -> bool:
        """Whether there are enough trials of this class to show."""
        return bool(self.counts[cell].min() >= _LEAST_TRIALS)

    def to_arrays(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        """The arrays and settings for a model file."""
        arrays = {"reference.counts": self.counts, "reference.quantiles": self.quantiles}
        return arrays, {"population": self.population, "reference_speakers": self.speakers}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], settings: Mapping[str, Any]) -> Self:
        """The inverse of `to_arrays`."""
        speakers = arguments.integer("reference_speakers", settings["reference_speakers"], 1)
        tables = arrays["reference.counts"], arrays["reference.quantiles"]
        return cls(str(settings["population"]), speakers, *tables)
