"""The band of a neural encoder, which is too dear to run at every shift that a voice may have."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from voxtrace.arguments import Doubles, Floats
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.scorer import Band
from voxtrace.speaker.shift_search import Readings
from voxtrace.voice.posterior import F0, FORMANTS, Posterior


@dataclass(frozen=True, eq=False)
class EncoderBand(Band):
    """Embeds a voice at most twice. Each reading of its shift takes the nearer embedding."""

    embedder: NeuralEmbedder
    hopeless_semitones: float = 2.0
    """An embedding that misses the shift by more is no worse."""
    least_gain: float = 0.15
    """A second embedding must lower the expected miss by so many semitones."""
    least_p_apart: float = 0.5
    """From here up, the second also undoes F0's own shift. That is a guess, so both count."""

    def describe(self) -> str:
        return f"{self.embedder.describe()}, whitening and a cohort of {len(self.back_end.cohort)}"

    def embedded(self, readings: Readings, posterior: Posterior) -> Floats:
        gaps = np.abs(readings.shifts[:, :, None] - readings.shifts[:, None])
        misses = np.einsum("s,sab->ab", readings.shares, gaps)
        misses[readings.leaky[:, None] != readings.leaky] += self.hopeless_semitones
        if (
            len(readings.stretches) == 1
            and posterior.p_apart - posterior.p_leak >= self.least_p_apart
        ):
            [speech], [shifts], plain = readings.stretches, readings.shifts, ~readings.leaky
            best = self._best(readings.only(np.flatnonzero(plain)), misses[plain][:, plain], most=1)
            shift = shifts[best]
            beyond = posterior.estimate(F0).semitones - posterior.estimate(FORMANTS).semitones
            both = sum(self.embedder.embed(speech, shift, x) for x in (0, round(beyond)))
            return np.repeat(both, len(shifts), axis=0)
        chosen = self._best(readings, misses, most=2)
        few = readings.only(np.array(chosen))
        return np.asarray(few.embedded(self.embedder)[misses[chosen].argmin(axis=0)])

    def _best(self, readings: Readings, misses: Doubles, most: int) -> list[int]:
        """The readings to embed, given how many semitones lie between each two."""

        def cost(chosen: list[int]) -> float:
            nearest = misses[chosen].min(axis=0).clip(max=self.hopeless_semitones)
            return float(np.exp(readings.log_weights) @ nearest) + self.least_gain * len(chosen)

        by_size = (combinations(range(len(misses)), size + 1) for size in range(most))
        return min((list(chosen) for own in by_size for chosen in own), key=cost)
