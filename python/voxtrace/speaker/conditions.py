"""The conditions of a trial: as terms for the calibration, and as a class of like trials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.speaker.voiceprint import is_wideband, restored_bandwidth
from voxtrace.voice.voice_model import Assessment

N_TERMS = 13
_HALF_SURE_SECONDS = 8.0
"""With this much speech, half of an embedding is the speaker and half is what was said."""
_PAIRING: dict[str, np.ufunc] = {
    "speech_seconds": np.minimum,
    **dict.fromkeys(("sureness", "all_disguised"), np.multiply),
    **dict.fromkeys(("narrow", "disguised"), np.add),
    **dict.fromkeys(("missing", "most_disguised", "lowered", "noisy"), np.maximum),
}
_SPLIT_SECONDS = (5, 15)
CLASSES = tuple(
    f"{band}; {disguise}; {length} of speech in the shorter"
    for band, disguise, length in product(
        ("both wideband", "one narrowband", "both narrowband"),
        ("no shift found", "a shift found"),
        ("under 5 s", "5 to 15 s", "15 s or more"),
    )
)


@dataclass(frozen=True, eq=False)
class Conditions:
    """For each of some recordings or trials, a value of each condition."""

    speech_seconds: Doubles
    sureness: Doubles
    """Rises from 0 to 1 with net speech, so that no length lies far outside those calibrated."""
    narrow: Doubles
    """How many sides have only a telephone's band."""
    missing: Doubles
    """How many octaves are absent from the top of the wide band."""
    disguised: Doubles
    """How many sides are expected to be disguised."""
    all_disguised: Doubles
    most_disguised: Doubles
    lowered: Doubles
    """How far a narrowband voice was lowered, in units of 8 semitones; its foot is then cut off."""
    noisy: Doubles

    @classmethod
    def of(cls, recordings: Sequence[Assessment]) -> Self:
        """The conditions of each recording."""

        def each(measure: Callable[[Assessment], float]) -> Doubles:
            return np.array([measure(found) for found in recordings], np.float64)

        seconds, narrow = each(lambda x: x.quality.speech_seconds), 1 - each(is_wideband)
        disguised = each(lambda x: x.posterior.p_disguised)
        return cls(
            seconds,
            np.sqrt(seconds / (seconds + _HALF_SURE_SECONDS)),
            narrow,
            np.log2(7600 / each(restored_bandwidth)).clip(0, 2),
            disguised,
            disguised,
            disguised,
            narrow * each(lambda x: -x.posterior.semitones / 8).clip(0, 1.5),
            each(lambda x: (32 - x.quality.snr_db) / 20).clip(0, 1.25),
        )

    def paired(self, known: NDArray[np.intp], questioned: NDArray[np.intp]) -> "Conditions":
        """The conditions of trials between these recordings. Swapping the sides changes nothing."""
        values = {name: _PAIRING[name](x[known], x[questioned]) for name, x in vars(self).items()}
        return Conditions(**values)

    def terms(self) -> Doubles:
        """(trials, N_TERMS) for a `Calibration`."""
        sure, narrow = 2 * self.sureness - 1, self.narrow > 0
        speech = [np.ones(len(sure)), sure, sure**2, narrow * sure, self.noisy]
        bands = [narrow, self.narrow > 1, self.missing * ~narrow, np.maximum(self.missing - 1, 0)]
        shifts = [self.disguised, self.all_disguised, narrow * self.disguised, self.lowered]
        return np.stack([*speech, *bands, *shifts], axis=1)

    def classes(self) -> NDArray[np.intp]:
        """The place of each trial in `CLASSES`."""
        length = np.digitize(self.speech_seconds, _SPLIT_SECONDS)
        return np.asarray(
            (6 * self.narrow + 3 * (self.most_disguised >= 0.5) + length).astype(np.intp)
        )
