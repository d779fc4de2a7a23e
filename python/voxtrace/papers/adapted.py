"""Plain GMM-UBM scoring: a MAP-adapted mixture for each speaker, against the background model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Self

import numpy as np

from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.models.mixture import Mixture


@dataclass(frozen=True, eq=False)
class AdaptedMixtures:
    """The background model, and (speakers, components, dimensions) adapted means."""

    ubm: Mixture
    relevance: float
    means: Floats

    def adapt(self, recordings: Iterable[Floats]) -> Floats:
        """The means for one speaker, from the pooled frames of several recordings."""
        sums = reduce(add, map(self.ubm.statistics, recordings))
        return self.ubm.adapt(sums, self.relevance).means

    def enrol(self, speaker: int, recordings: Iterable[Floats]) -> Self:
        """Replace that speaker's mixture, or add one if the number is the next."""
        parts = self.means[:speaker], self.adapt(recordings)[None], self.means[speaker + 1 :]
        return replace(self, means=np.concatenate(parts))

    def scores(self, frames: Floats) -> Floats:
        """Each speaker's mean log-likelihood ratio for a frame, in nats."""
        background = self.ubm.log_likelihood(frames)
        ratios = (mixture.log_likelihood(frames) - background for mixture in self._mixtures)
        return np.array([ratio.mean(dtype=float) for ratio in ratios], np.float32)

    def check(self, speakers: int, width: int) -> None:
        """Refuse mixtures whose parts, read from a file, do not fit together."""
        if self.means.shape != (speakers, *self.ubm.means.shape) or self.ubm.means.size != width:
            raise InputError("the shapes of its mixtures do not agree")

    @cached_property
    def _mixtures(self) -> list[Mixture]:
        return [replace(self.ubm, means=means) for means in self.means]
