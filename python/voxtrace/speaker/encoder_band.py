"""The band of a neural encoder, which is too dear to run at every shift that a voice may have."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.scorer import Band
from voxtrace.speaker.shift_maps import ShiftMaps
from voxtrace.speaker.shift_search import Readings
from voxtrace.voice.posterior import F0, FORMANTS, Posterior


@dataclass(frozen=True, eq=False)
class EncoderBand(Band):
    """Embeds a voice at most twice, and predicts from those every other reading of its shift."""

    embedder: NeuralEmbedder
    maps: ShiftMaps
    hopeless_semitones: float = 2.0
    """An embedding that misses the shift by more is no worse."""
    least_gain: float = 0.15
    """A second embedding must lower the expected miss by so many semitones."""
    least_p_apart: float = 0.5
    """From here up, the second also undoes F0's own shift. That is a guess, so both count."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.maps.changes.shape[-1] != self.embedder.dimensions:
            raise InputError("the maps of shifts do not fit the encoder")

    def describe(self) -> str:
        return f"{self.embedder.describe()}, whitening and a cohort of {len(self.back_end.cohort)}"

    def embedded(self, readings: Readings, posterior: Posterior) -> Floats:
        gaps = readings.shifts[:, None] - readings.shifts[:, :, None]
        misses = np.einsum("s,sab->ab", readings.shares, np.abs(gaps))
        is_alike = readings.leaky[:, None] == readings.leaky
        misses[~is_alike] += self.hopeless_semitones
        is_apart = posterior.p_apart - posterior.p_leak >= self.least_p_apart
        if is_apart and len(readings.stretches) == 1:
            plain = np.flatnonzero(~readings.leaky)
            chosen = self._best(readings.only(plain), misses[np.ix_(plain, plain)], most=1)
            [speech], [shifts] = readings.stretches, readings.shifts[:, chosen]
            beyond = posterior.estimate(F0).semitones - posterior.estimate(FORMANTS).semitones
            found = self.embedder.embed(speech, shifts)
            found += self.embedder.embed(speech, shifts, round(beyond))
        else:
            chosen = self._best(readings, misses, most=2)
            found = readings.only(np.array(chosen)).embedded(self.embedder)
        steps = np.rint(np.einsum("s,sab->ba", readings.shares, gaps[:, chosen])).astype(np.intp)
        # No map leads from the repaired audio to the plain, or back.
        rows = [
            self.maps.predicted(found[alike], own[alike]) if alike.any() else found[0]
            for own, alike in zip(steps, is_alike[:, chosen], strict=True)
        ]
        return np.array(rows, np.float32)

    def _best(self, readings: Readings, misses: Doubles, most: int) -> list[int]:
        """The readings to embed, given how many semitones lie between each two."""

        def cost(chosen: list[int]) -> float:
            nearest = misses[chosen].min(axis=0).clip(max=self.hopeless_semitones)
            return float(np.exp(readings.log_weights) @ nearest) + self.least_gain * len(chosen)

        by_size = (combinations(range(len(misses)), size + 1) for size in range(most))
        return min((list(chosen) for own in by_size for chosen in own), key=cost)
