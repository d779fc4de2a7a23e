"""Cepstra with their differences: what a background model sees of a passage."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.cepstra import cmvn, deltas
from voxtrace.dsp.products import matmul
from voxtrace.dsp.spectra import cosine_basis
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

    def levels(self, levels: Floats, background: Floats) -> Floats:
        """Clean (frames, filters)."""
        cleaned = np.maximum(levels - background, self.kept * levels)
        cleaned += self.restored * background
        cleaned += self.frame_floor * cleaned.mean(axis=1, keepdims=True)
        return np.asarray(cleaned)

    def near_voice(self, passage: Passage) -> NDArray[np.intp]:
        """The numbers of the frames that count."""
        nearby = np.convolve(passage.voiced, np.ones(2 * self.voice_reach + 1))
        return np.asarray(passage.frames[nearby[self.voice_reach :][: len(passage.frames)] > 0])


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
        arguments.choice("pauses", self.pauses, ("cut first", "cut last", "kept"))

    @property
    def width(self) -> int:
        """The number of values for each frame."""
        return self.cepstra * (1 + self.delta_orders)

    def frames(self, passage: Passage, semitones: float = 0.0) -> Floats:
        """Return (frames, width) for a voice that was shifted by `semitones`."""
        if self.denoising:
            cepstra = self._cepstra(passage, passage.spectra, semitones)
            cepstra -= cepstra[passage.frames[passage.voiced]].mean(axis=0)
            return self._with_deltas(cepstra)[self.denoising.near_voice(passage)]
        if self.pauses == "cut first":
            # Scaling the variance too makes strangers who share a microphone look less alike.
            return self._with_deltas(cmvn(self._cepstra(passage, passage.power, semitones)))
        frames = self._with_deltas(self._cepstra(passage, passage.spectra, semitones))
        return frames if self.pauses == "kept" else cmvn(frames[passage.frames])

    def rows(self, passage: Passage) -> NDArray[np.intp]:
        """The number in the passage of each of the `frames`."""
        if self.denoising:
            return self.denoising.near_voice(passage)
        return np.arange(len(passage.spectra)) if self.pauses == "kept" else passage.frames

    def _cepstra(self, passage: Passage, power: Floats, semitones: float) -> Floats:
        levels = self.bank.levels(passage.front_end, power, semitones)
        speech = slice(None) if power is passage.power else passage.frames
        if self.denoising:
            background = self.bank.levels(passage.front_end, passage.background[None], semitones)
            levels = self.denoising.levels(levels, background)
        levels += self.floor * levels[speech].mean()
        np.maximum(levels, self.least_power, out=levels)
        return matmul(np.log(levels, out=levels), self._basis)

    def _with_deltas(self, cepstra: Floats) -> Floats:
        orders = [cepstra]
        for _ in range(self.delta_orders):
            orders.append(deltas(orders[-1], reach=self.delta_reach))
        return np.hstack(orders)

    @cached_property
    def _basis(self) -> Floats:
        return cosine_basis(self.cepstra, self.bank.filters).T.astype(np.float32)
