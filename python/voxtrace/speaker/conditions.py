"""The conditions of a trial: as named terms for the calibration, and as a class of like trials."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.models.calibration import Terms
from voxtrace.speaker.voiceprint import Voiceprint, restored_bandwidth

_SPLIT_SECONDS = (5, 15)
CLASSES = tuple(
    f"{band}; {disguise}; {length} of speech in the shorter"
    for band, disguise, length in product(
        ("both wideband", "one narrowband", "both narrowband"),
        ("no shift found", "a shift found"),
        ("under 5 s", "5 to 15 s", "15 s or more"),
    )
)

Measure = Callable[[Voiceprint], float]


class Conditions:
    """The trials that two arrays of indices name. Swapping the sides changes nothing."""

    def __init__(
        self, prints: Sequence[Voiceprint], known: NDArray[np.intp], questioned: NDArray[np.intp]
    ) -> None:
        self.prints, self.known, self.questioned = prints, known, questioned
        self._paired: dict[tuple[np.ufunc, Measure], Doubles] = {}

    def paired(self, combine: np.ufunc, measure: Measure) -> Doubles:
        """A measure of each recording, combined over the two sides of each trial."""
        if (combine, measure) not in self._paired:
            values = np.array([measure(one) for one in self.prints], np.float64)
            self._paired[combine, measure] = combine(values[self.known], values[self.questioned])
        return self._paired[combine, measure]

    def terms(self, names: Iterable[str]) -> Terms:
        """Those of `TERMS`, for a `Calibration`."""
        return {name: TERMS[name](self) for name in names if name != "constant"}

    def classes(self) -> NDArray[np.intp]:
        """The place of each trial in `CLASSES`."""
        length = np.digitize(self.paired(np.minimum, speech_seconds), _SPLIT_SECONDS)
        shifted = self.paired(np.maximum, _p_disguised) >= 0.5
        return np.asarray(6 * self.paired(np.add, _narrowband) + 3 * shifted + length, np.intp)


def speech_seconds(one: Voiceprint) -> float:
    """Net speech."""
    return one.assessment.quality.speech_seconds


def _sureness(one: Voiceprint) -> float:
    """Rises from 0 to 1. With 8 s of speech, half of an embedding is what was said."""
    return float(np.sqrt(speech_seconds(one) / (speech_seconds(one) + 8)))


def _narrowband(one: Voiceprint) -> float:
    return not one.wideband


def _octaves_missing(one: Voiceprint) -> float:
    return min(max(math.log2(7600 / restored_bandwidth(one.assessment)), 0), 2)


def _p_disguised(one: Voiceprint) -> float:
    return one.assessment.posterior.p_disguised


def _lowered_if_narrow(one: Voiceprint) -> float:
    """In units of 8 semitones. A telephone cuts off the foot of a lowered voice."""
    return 0 if one.wideband else min(max(-one.assessment.posterior.semitones / 8, 0), 1.5)


def _noise(one: Voiceprint) -> float:
    """From 0 at an SNR of 32 dB, in units of 20 dB."""
    return min(max((32 - one.assessment.quality.snr_db) / 20, 0), 1.25)


def _length(trials: Conditions) -> Doubles:
    return 2 * trials.paired(np.multiply, _sureness) - 1


def _narrow(trials: Conditions) -> Doubles:
    return trials.paired(np.maximum, _narrowband)


TERMS: dict[str, Callable[[Conditions], Doubles]] = {
    "length": _length,
    "length squared": lambda trials: _length(trials) ** 2,
    "length if narrow": lambda trials: _length(trials) * _narrow(trials),
    "noise": lambda trials: trials.paired(np.maximum, _noise),
    "narrow": _narrow,
    "both narrow": lambda trials: trials.paired(np.minimum, _narrowband),
    "top missing": lambda trials: (
        trials.paired(np.maximum, _octaves_missing) * (1 - _narrow(trials))
    ),
    "telephone top missing": lambda trials: (trials.paired(np.maximum, _octaves_missing) - 1).clip(
        0
    ),
    "disguised": lambda trials: trials.paired(np.add, _p_disguised),
    "both disguised": lambda trials: trials.paired(np.multiply, _p_disguised),
    "disguised if narrow": lambda trials: trials.paired(np.add, _p_disguised) * _narrow(trials),
    "lowered if narrow": lambda trials: trials.paired(np.maximum, _lowered_if_narrow),
}
"""Model files name these, so a formula never changes. A better one gets a new name."""
