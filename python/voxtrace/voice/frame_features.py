"""What the voice model sees of each speech frame: spectral shape, its movement, harmonics and F0.

It ends at 4 kHz. Higher up lies the band edge of a lowered recording, which a network would learn
in place of the voice, and then find in any natural recording that was band-limited.
"""

from dataclasses import dataclass

import numpy as np

from voxtrace.arguments import Floats
from voxtrace.dsp.products import matmul
from voxtrace.dsp.spectra import cosine_basis
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import Passage

F0_UNIT = 6.0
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

    @property
    def width(self) -> int:
        """The number of values for each frame."""
        return self.bank.filters + 1 + 2 * self.movements + self.harmonics + 3

    def __call__(self, passage: Passage) -> Floats:
        voiced, reach = passage.voiced, self.movement_reach
        bands = self.bank.levels(passage.front_end, passage.power)
        typical = bands[voiced].mean(axis=0)
        levels = np.log(bands + (self.band_floor * typical + self.overall_floor * typical.mean()))
        levels -= levels[voiced].mean(axis=0)  # removes the microphone
        overall = levels.mean(axis=1, keepdims=True)
        shapes = matmul(levels, cosine_basis(self.movements, self.bank.filters).T)
        shapes = np.pad(shapes, ((reach, reach), (0, 0)), "edge")
        before, now, after = shapes[: -2 * reach], shapes[reach:-reach], shapes[2 * reach :]
        movement = [0.25 * (after - before), 0.2 * (after + before - 2 * now)]
        return np.hstack(
            [0.6 * (levels - overall), 0.5 * overall, *movement, self._source(passage)]
        )

    def _source(self, passage: Passage) -> Floats:
        """The levels at and between the first harmonics, which a shift keeps; and F0 itself."""
        voiced = np.flatnonzero(passage.voiced)
        multiples = np.arange(2, self.harmonics + 2) / 2 / passage.front_end.bin_hertz[1]
        bins = np.rint(passage.f0[voiced, None] * multiples.astype(np.float32)).astype(np.intp)
        power = passage.power[voiced[:, None], bins]
        levels = np.log(power / power.max(axis=1, keepdims=True).clip(1e-30) + 1e-4)
        pitch = semitones(passage.f0[voiced])
        source = np.zeros((len(passage.frames), self.harmonics + 3), np.float32)
        source[voiced, :-3] = 0.5 * (levels - levels.mean(axis=1, keepdims=True))
        source[voiced, -3] = np.clip(pitch - np.median(pitch), -8, 8) / 3
        source[:, -2] = 4 * passage.periodicity - 3
        source[voiced, -1] = pitch / F0_UNIT
        return source
