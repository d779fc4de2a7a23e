"""What surrounds a voice: the noise, the room and the line. Strangers who share it look alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.products import matmul
from voxtrace.dsp.spectra import cosine_basis
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import COMMON_BAND_HZ, FrontEnd, Passage
from voxtrace.speech.passages import Speech

_MOST_FRAMES = 600
_DECAY_BANK = FilterBank(band_hz=(400, 3400), knee_hz=500, filters=4)
_DECAY_FRAMES = 5
_GAP_FRAMES = 8
_PATTERN_BANK = FilterBank(COMMON_BAND_HZ, knee_hz=500, filters=12)
_SHAPES = cosine_basis(3, _PATTERN_BANK.filters).T
_PATTERN_LAGS = (0, 7, 14)
_PATTERNS = 16 ** len(_PATTERN_LAGS)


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
        spoken = (
            (len(x.frames), _measures(x)) for x in speech.passages(front_end) if len(x.frames)
        )
        weights, measures = zip(*spoken, strict=True)
        *spectra, fall = (np.average(x, 0, weights) for x in zip(*measures, strict=True))
        pauses, quiet, gaps, long_term, patterns = (x.astype(np.float32) for x in spectra)
        return cls(front_end.bin_hertz, pauses, quiet, gaps, long_term, patterns, float(fall))

    def band(self, band_hz: tuple[int, int]) -> slice:
        """The bins between two frequencies."""
        return slice(*self.hertz.searchsorted(band_hz))


def _measures(passage: Passage) -> tuple[Floats, Floats, Floats, Floats, Floats, float]:
    span = passage.spectra[passage.frames[0] : passage.frames[-1] + 1]
    speech, every = (x[:: len(x) // _MOST_FRAMES + 1] for x in (passage.power, span))
    band = slice(*passage.front_end.bin_hertz.searchsorted(COMMON_BAND_HZ))
    level = speech[:, band].mean() + np.float32(1e-30)

    def decibels(power: Floats) -> Floats:
        return np.asarray(10 * np.log10(power / level + 1e-6))

    voiced = np.bincount(passage.frames, passage.voiced, len(passage.spectra))
    in_gap = np.convolve(voiced, np.ones(2 * _GAP_FRAMES + 1))[_GAP_FRAMES:][: len(voiced)] == 0
    gaps = np.vstack([passage.spectra[in_gap], passage.background])
    envelopes = decibels(_DECAY_BANK.levels(passage.front_end, span))
    later = envelopes[np.arange(_DECAY_FRAMES, len(span) + _DECAY_FRAMES).clip(max=len(span) - 1)]
    return (
        decibels(passage.background),
        decibels(np.sort(every.T)[:, : len(every) // 3 + 1].mean(axis=1)),
        decibels(np.sqrt(gaps).mean(axis=0) ** 2),
        decibels(speech).mean(axis=0),
        _patterns(passage),
        float(np.quantile((envelopes - later).mean(axis=1), 0.95)),
    )


def _patterns(passage: Passage) -> Floats:
    """At three moments in a row: is it loud, dull, full in the middle, and growing?"""
    levels = _PATTERN_BANK.levels(passage.front_end, passage.spectra)
    typical = levels[passage.frames].mean(axis=0)
    shapes = matmul(np.log(levels + (1e-2 * typical + 1e-3 * typical.mean() + 1e-30)), _SHAPES)
    shapes = np.pad(shapes, ((3, 3 + max(_PATTERN_LAGS)), (0, 0)), "edge")
    shapes = shapes[:-2] + shapes[1:-1] + shapes[2:]
    now, growing = shapes[2:-2], shapes[4:, 0] > shapes[:-4, 0]
    sounds = np.c_[now > np.median(now[passage.frames], axis=0), growing] @ [1, 2, 4, 8]
    codes = sum(sounds[passage.frames + lag] * 16**i for i, lag in enumerate(_PATTERN_LAGS))
    return np.asarray(np.bincount(codes, minlength=_PATTERNS) / len(passage.frames), np.float32)
