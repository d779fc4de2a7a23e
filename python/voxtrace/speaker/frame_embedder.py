"""A small network's mean over frames: weak across recordings, but sharp on a second of speech.

It keeps the pitch and the long-term spectrum, which a comparison must discard. Within one
recording they are among the best signs of who speaks.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError, RefusalError
from voxtrace.models.network import Network
from voxtrace.speaker.embedder import Embedder, Windows
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import FrontEnd, Passage
from voxtrace.speech.passages import Speech

LEVEL_UNIT = _native.speech.LEVEL_UNIT
"""In nats."""


@dataclass(frozen=True)
class SpectralView:
    """Each speech frame's band levels, its F0, whether it has one, and its periodicity."""

    bank: FilterBank
    floor: float
    level_reach: int
    """Levels are shares of the mean over so many frames on each side, so distance counts little."""
    context: tuple[int, ...]
    """The neighbours, in frames, that the network sees with each frame."""

    def __post_init__(self) -> None:
        arguments.integer("level_reach", self.level_reach)

    @property
    def width(self) -> int:
        """The number of values that the network sees."""
        return len(self.context) * (self.bank.filters + 3)

    def frames(self, passage: Passage, semitones: float = 0.0) -> Floats:
        """Return (frames, filters + 3) for a voice that was shifted by `semitones`."""
        bank = self.bank.weights(passage.front_end, semitones)
        return _native.speech.spectral_view(passage, bank, self.floor, self.level_reach, semitones)

    def in_context(self, frames: NDArray[np.floating], chosen: NDArray[np.intp]) -> Floats:
        """The `chosen` frames with their neighbours, as (chosen, context, filters + 3)."""
        return np.asarray(frames.take(chosen[:, None] + self.context, 0, mode="clip"), np.float32)


@dataclass(frozen=True, eq=False)
class FrameEmbedder(Embedder):
    """`voxtrace train turns` makes one."""

    front_end: FrontEnd
    view: SpectralView
    network: Network
    frame_stride: int

    def __post_init__(self) -> None:
        arguments.integer("frame_stride", self.frame_stride, 1)
        if self.network.n_inputs != self.view.width:
            raise InputError("the embedder's network does not fit its features")

    @property
    def dimensions(self) -> int:
        return self.network.n_outputs

    def embed(self, speech: Speech, shifts: Doubles) -> Floats:
        sums = [
            [self._outputs(passage, shift).sum(axis=0) for shift in shifts]
            for passage in speech.passages(self.front_end)
            if len(passage.frames)
        ]
        if not sums:
            raise RefusalError("no speech: nothing in it stands clear of the noise")
        return np.asarray(np.sum(sums, axis=0))

    def embed_windows(self, passage: Passage, windows: Windows, semitones: float = 0.0) -> Floats:
        edges = -(-windows.ravel() // self.frame_stride)
        return _native.models.window_sums(self._outputs(passage, semitones), edges)

    def describe(self) -> str:
        low, high = self.view.bank.band_hz
        return f"{low:g}-{high:g} Hz and F0 through a network of {self.dimensions} outputs"

    def _outputs(self, passage: Passage, semitones: float) -> Floats:
        chosen = np.arange(0, len(passage.frames), self.frame_stride)
        rows = self.view.in_context(self.view.frames(passage, semitones), chosen)
        return self.network(rows.reshape(len(chosen), -1))
