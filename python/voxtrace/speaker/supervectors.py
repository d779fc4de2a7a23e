"""From speech to supervectors, through several sets of cepstra that each have their own UBM.

Small UBMs over different views make different mistakes, so together they beat one large UBM.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxtrace.arguments import Floats
from voxtrace.dsp.cepstra import cmvn, deltas
from voxtrace.dsp.products import matmul
from voxtrace.dsp.spectra import cosine_basis
from voxtrace.models.mixture import Mixture, Statistics
from voxtrace.speech.passages import Passage, filter_bank

_RELEVANCE = 2.0
_HEARD_EXPONENT = 0.3


@dataclass(frozen=True)
class View:
    """Cepstra with their differences, from a band of the voice as it was before any shift."""

    low_hz: float
    high_hz: float
    knee_hz: float
    """Filters are evenly spaced in log(frequency + knee); the mel scale has 700."""
    filters: int
    cepstra: int
    differences: int
    reach: int
    floor: float
    """Added to each filter's power, as a share of the mean. It hides what noise would hide."""

    @property
    def width(self) -> int:
        """The number of values for each frame."""
        return self.cepstra * (1 + self.differences)

    def frames(self, passage: Passage, semitones: float) -> Floats:
        """Return (frames, width) for a voice that was shifted by `semitones`."""
        bank = filter_bank(self.low_hz, self.high_hz, self.filters, self.knee_hz, semitones)
        levels = matmul(passage.power, bank)
        levels += max(self.floor * levels.mean(), 1e-30)
        # Scaling the variance too makes strangers who share a microphone look less alike.
        parts = [cmvn(matmul(np.log(levels, out=levels), self._basis))]
        for _ in range(self.differences):
            parts.append(deltas(parts[-1], reach=self.reach))
        return np.hstack(parts)

    @cached_property
    def _basis(self) -> Floats:
        return cosine_basis(self.cepstra, self.filters).T.astype(np.float32)


Views = tuple[View, ...]
NARROW: Views = (
    View(110, 3800, 300, 28, 18, 2, 2, 3e-3),
    View(110, 3800, 300, 20, 12, 2, 3, 1e-2),
    View(110, 3800, 500, 36, 24, 1, 2, 2e-3),
)
WIDE: Views = (View(50, 7600, 900, 48, 28, 1, 2, 1e-4), View(50, 7600, 300, 40, 22, 2, 2, 1e-4))


def statistics(
    views: Views, ubms: Sequence[Mixture], passage: Passage, semitones: float
) -> list[Statistics]:
    """Of each view under its UBM, with a shift of `semitones` undone."""
    pairs = zip(views, ubms, strict=True)
    return [ubm.statistics(view.frames(passage, semitones)) for view, ubm in pairs]


def supervector(ubms: Sequence[Mixture], sums: Sequence[Statistics]) -> Floats:
    """The views' KL supervectors, each of length 1, end to end.

    A component that was heard less than the UBM's weight expects, as in a short call, counts less.
    """
    parts = []
    for ubm, own in zip(ubms, sums, strict=True):
        offsets = ubm.supervector(own, _RELEVANCE).reshape(ubm.means.shape)
        offsets *= ((own.counts + _RELEVANCE) / ubm.weights)[:, None] ** _HEARD_EXPONENT
        parts.append(offsets.ravel() / np.sqrt(np.einsum("ij,ij", offsets, offsets) + 1e-30))
    return np.concatenate(parts, dtype=np.float32)


def occupancy(sums: Sequence[Statistics]) -> Floats:
    """The root of each component's share of the frames, which evens out their spreads."""
    return np.concatenate([np.sqrt(x.counts / x.counts.sum()) for x in sums], dtype=np.float32)
