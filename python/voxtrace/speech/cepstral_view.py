"""Cepstra with their differences: what a background model sees of a passage."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native, arguments, limits
from voxtrace.arguments import Floats
from voxtrace.dsp.spectra import cosine_basis, slope_taps
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import Passage


@dataclass(frozen=True)
class Denoising:
    """Keeps the surroundings out of a view."""

    kept: float
    restored: float
    """The background is subtracted, down to this share of the power; then this share goes back,
    to cover what fluctuates."""
    frame_floor: float
    """Added to each filter's power, as a share of that frame's mean."""
    voice_reach: int
    """Only frames this near to a voiced one count. The others hold mostly the surroundings."""

    def __post_init__(self) -> None:
        arguments.integer("voice_reach", self.voice_reach)


@dataclass(frozen=True)
class CepstralView:
    """One set of features. Small UBMs over several views make different mistakes."""

    bank: FilterBank
    cepstra: int
    delta_orders: int
    delta_reach: int
    floor: float
    """Added to each filter's power, as a share of the mean. It hides what noise would hide."""
    least_power: float = 1e-30
    pauses: str = "cut first"
    """"cut first", then normalise the cepstra and take differences; "cut last", after differences,
    and normalise all; or "kept", with no normalising."""
    denoising: Denoising | None = None
    """With it, pauses are cut last, and only the mean of the voiced frames is removed."""

    def __post_init__(self) -> None:
        arguments.integer("cepstra", self.cepstra, 1, self.bank.filters)
        arguments.integer("delta_orders", self.delta_orders, 0, 2)
        arguments.integer("delta_reach", self.delta_reach, 1, limits.MAX_DELTA_REACH)
        arguments.choice("pauses", self.pauses, ("cut first", "cut last", "kept"))

    @property
    def width(self) -> int:
        """The number of values for each frame."""
        return self.cepstra * (1 + self.delta_orders)

    def frames(self, passage: Passage, semitones: float = 0.0) -> Floats:
        """Return (frames, width) for a voice that was shifted by `semitones`."""
        bank = self.bank.weights(passage.front_end, semitones)
        return _native.speech.cepstral_view(passage, self, bank, self._basis, self._delta_taps)

    def rows(self, passage: Passage) -> NDArray[np.intp]:
        """The number in the passage of each of the `frames`."""
        if self.denoising:
            return passage.frames[_native.speech.near(passage.voiced, self.denoising.voice_reach)]
        return np.arange(len(passage.spectra)) if self.pauses == "kept" else passage.frames

    @cached_property
    def _delta_taps(self) -> Floats:
        return slope_taps(self.delta_reach).astype(np.float32)

    @cached_property
    def _basis(self) -> Floats:
        return cosine_basis(self.cepstra, self.bank.filters).T.astype(np.float32)
