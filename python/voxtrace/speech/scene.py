"""What surrounds a voice: the noise, the room and the line. Strangers who share it look alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxtrace import _native
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.spectra import cosine_basis
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import COMMON_BAND_HZ, FrontEnd
from voxtrace.speech.passages import Speech

_DECAY_BANK = FilterBank(band_hz=(400, 3400), knee_hz=500, filters=4)
_PATTERN_BANK = FilterBank(COMMON_BAND_HZ, knee_hz=500, filters=12)
_SHAPES = cosine_basis(3, _PATTERN_BANK.filters).T.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Scene:
    """Spectra in dB, against the level of the speech."""

    hertz: Doubles
    pauses: Floats
    quiet: Floats
    """The quietest third of each frequency's moments, which shows the notes of a tune."""
    gaps: Floats
    """The mean power away from the voice, which shows sounds that come and go."""
    long_term: Floats
    """The mean over the speech. Its fine ripple is the room's."""
    patterns: Floats
    """The share of each of 4,096 coarse sequences of sounds, which follows what is said."""
    fall_db: float
    """How far the sound drops in 50 ms at its fastest. A ringing room slows that, as noise does."""

    @classmethod
    def of(cls, speech: Speech, front_end: FrontEnd) -> Self:
        """The mean over passages, by their speech. At least one must hold some."""
        banks = _DECAY_BANK.weights(front_end), _PATTERN_BANK.weights(front_end), _SHAPES
        frames, by_passage = [], []
        for passage in speech.passages(front_end):
            if len(passage.frames):
                arrays, fall = _native.speech.scene(passage, front_end.common_bins, *banks)
                frames.append(len(passage.frames))
                by_passage.append([*arrays, fall])
        shares = np.divide(frames, sum(frames))
        means = (np.dot(shares, measure) for measure in zip(*by_passage, strict=True))
        pauses, quiet, gaps, long_term, patterns, fall_db = (x.astype(np.float32) for x in means)
        return cls(front_end.bin_hertz, pauses, quiet, gaps, long_term, patterns, float(fall_db))

    def band(self, band_hz: tuple[int, int]) -> slice:
        """The bins between two frequencies."""
        return slice(*self.hertz.searchsorted(band_hz))
