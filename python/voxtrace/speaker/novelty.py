"""Notices speech that is unlike the reference population, and withholds support accordingly.

Strangers who share an accent, a script or a style that the model has not met differ from its
speakers in the same way, and so look alike. Two recordings cannot show how far that goes, but how
often each mixture component is heard does show whether it is likely.
"""

from dataclasses import dataclass

import numpy as np

from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.speaker.conditions import Conditions, speech_seconds
from voxtrace.speaker.embedder import Embedder
from voxtrace.speaker.supervectors import SupervectorEmbedder
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.passages import Speech


@dataclass(frozen=True, eq=False)
class Novelty:
    """A linear measure of `occupancy`: 0 on average for the reference, and 1 its spread."""

    weights: Doubles
    """One for each component, and then the offset."""
    familiar: float
    foreign: float
    """Where the discount starts, and where it is whole."""
    half_trust_seconds: float
    inflation: float
    """What a population that was left out of training added to its strangers' ln LR."""
    kept: float
    kept_beyond: float
    """The share of the support that the whole discount leaves, in all and beyond `inflation`."""

    def of(self, embedder: Embedder, speech: Speech, shift: float) -> float:
        """For one recording."""
        shares = occupancy(embedder, speech, shift)
        if len(shares) + 1 != len(self.weights):
            raise InputError("the model's measure of novelty does not fit its UBMs")
        return float((shares * self.weights[:-1]).sum() + self.weights[-1])

    def doubt(self, trials: Conditions) -> Doubles:
        """For each trial, from 0 if it is like the reference to 1 if it is clearly not."""

        def trust(one: Voiceprint) -> float:
            return speech_seconds(one) / (speech_seconds(one) + self.half_trust_seconds)

        total = trials.paired(np.add, lambda one: trust(one) * one.novelty)
        mean = total / trials.paired(np.add, trust)
        return np.asarray(np.interp(mean, [self.familiar, self.foreign], [0, 1]))

    def discounted(self, log_ratios: Doubles, doubt: Doubles) -> Doubles:
        """Shrink support for one speaker, but never turn it into support for two."""
        support = np.maximum(log_ratios, 0)
        least = np.maximum(self.kept * support, self.kept_beyond * (support - self.inflation))
        return np.asarray(log_ratios - doubt * (support - least))


def occupancy(embedder: Embedder, speech: Speech, shift: float) -> Floats:
    """The root of each component's share of the frames, which evens out their spreads."""
    if not isinstance(embedder, SupervectorEmbedder):
        raise InputError("a measure of novelty needs UBMs")
    [sums] = embedder.statistics(speech, np.array([shift]))
    return np.concatenate([np.sqrt(x.counts / x.counts.sum()) for x in sums], dtype=np.float32)
