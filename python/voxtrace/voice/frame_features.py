"""What the voice model sees of each speech frame: spectral shape, its movement, harmonics and F0.

It ends at 4 kHz. Higher up lies the band edge of a lowered recording, which a network would learn
in place of the voice, and then find in any natural recording that was band-limited.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxtrace import _native, arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.spectra import cosine_basis
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import Passage

F0_UNIT = _native.speech.F0_UNIT
"""The last feature is F0 in units of this many semitones, or 0 where there is none."""


def semitones(hertz: Floats) -> Floats:
    """The distance from 150 Hz."""
    return np.asarray(12 * np.log2(hertz / 150))


@dataclass(frozen=True)
class FrameFeatures:
    """Call it on a passage with a voiced frame for (frames, width), each of about unit spread."""

    bank: FilterBank
    band_floor: float
    overall_floor: float
    """Shares of each band's mean power, and of all bands', that hide what noise would hide."""
    movements: int
    movement_reach: int
    """So many smooth shapes are followed over so many frames on each side."""
    harmonics: int

    def __post_init__(self) -> None:
        arguments.integer("movement_reach", self.movement_reach, 1)

    @property
    def width(self) -> int:
        """The number of values for each frame."""
        return self.bank.filters + 1 + 2 * self.movements + self.harmonics + 3

    def __call__(self, passage: Passage) -> Floats:
        front_end = passage.front_end
        multiples = np.arange(2, self.harmonics + 2) / 2
        harmonics = (multiples / front_end.bin_hertz[1]).astype(np.float32)
        bank = self.bank.weights(front_end)
        return _native.speech.frame_features(passage, self, bank, self._shapes, harmonics)

    @cached_property
    def _shapes(self) -> Floats:
        return cosine_basis(self.movements, self.bank.filters).T.astype(np.float32)
