"""Notices speech that is unlike the reference population, and withholds support accordingly.

Strangers who share an accent, a script or a style that the model has not met differ from its
speakers in the same way, and so look alike. Two recordings cannot show how far that goes, but how
often each mixture component is heard does show whether it is likely.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.speaker.voiceprint import Voiceprint

_FAMILIAR, _FOREIGN = 0.7, 1.7
"""Where the discount starts and where it is whole, in standard deviations of the reference."""
_INFLATION = 5.0
"""What a population that was left out of training added to its strangers' ln LR, in the middle."""
_KEPT, _KEPT_BEYOND = 0.15, 0.5


@dataclass(frozen=True, eq=False)
class Novelty:
    """A linear measure of `Voiceprint.occupancy`: 0 on average for the reference, and 1 its spread.

    All zeros switch it off, as for a model that has met one population or was fitted to the user's.
    """

    weights: Doubles
    """One for each component, and then the offset."""

    def of(self, prints: Sequence[Voiceprint]) -> Doubles:
        """For each recording."""
        slopes, offset = self.weights[:-1], self.weights[-1]
        return np.array([(own.occupancy * slopes).sum() + offset for own in prints])

    def doubt(
        self, prints: Sequence[Voiceprint], known: NDArray[np.intp], questioned: NDArray[np.intp]
    ) -> Doubles:
        """For each trial, from 0 if it is like the reference to 1 if it is clearly not."""
        seconds = np.array([own.assessment.quality.speech_seconds for own in prints])
        trust = seconds / (seconds + 8)
        weighted = trust * self.of(prints)
        mean = (weighted[known] + weighted[questioned]) / (trust[known] + trust[questioned])
        return np.asarray(np.interp(mean, [_FAMILIAR, _FOREIGN], [0, 1]))


def discounted(log_ratios: Doubles, doubt: Doubles) -> Doubles:
    """Shrink support for one speaker, but never turn it into support for two."""
    support = np.maximum(log_ratios, 0)
    foreign = np.maximum(_KEPT * support, _KEPT_BEYOND * (support - _INFLATION))
    return np.asarray(log_ratios - doubt * (support - foreign))
