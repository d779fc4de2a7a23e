"""From the networks' votes and a voice's long-term traits to a likelihood of sex and shift."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp import formant_presets
from voxtrace.dsp.formants import measure
from voxtrace.errors import InputError
from voxtrace.models.network import Network
from voxtrace.speech.front_end import Passage
from voxtrace.voice.frame_features import semitones
from voxtrace.voice.posterior import by_sex_and_shift

Indices = NDArray[np.intp]

N_OUTPUTS = 5
"""A frame's votes: the shift if male, the shift if female, the log weight of each, and the sex."""
SHIFT_UNIT, LOG_WEIGHTS = _native.speech.SHIFT_UNIT, _native.speech.LOG_WEIGHTS
N_TERMS = 9
_TYPICAL_FORMANTS = np.array([500.0, 1500.0, 2600.0])


def frame_votes(outputs: Floats) -> Floats:
    """Each frame's outputs in a form that adds up: weighted shifts, their weights, and the rest."""
    return _native.speech.votes(outputs)


def polled(networks: Sequence[Network], features: Floats, stride: int) -> tuple[Floats, Indices]:
    """The votes of each network on one frame in `stride`, and the row that each vote is on."""
    stride = min(stride, len(networks), len(features))
    shares = [np.arange(i % stride, len(features), stride) for i in range(len(networks))]
    return frame_votes(_native.models.in_turns(networks, features, stride)), np.concatenate(shares)


def voiced_formants(passage: Passage, stride: int) -> tuple[Floats, Indices]:
    """F1-F3 of one voiced frame in `stride`, as (frames, 3), and the numbers of those frames."""
    rate, hop_ms = passage.front_end.sample_rate, passage.front_end.hop_ms
    hertz = passage.track[::stride].copy()
    plan = formant_presets.adaptive(passage.samples, rate, stride * hop_ms, hertz)
    centres = passage.frames[passage.voiced] + 1
    kept = centres[centres % stride == 0] // stride
    return measure(plan).frequencies[kept, :3], kept * stride - 1


@dataclass(frozen=True, eq=False)
class Traits:
    """A voice as heard."""

    f0: Floats
    """The 10th and 50th percentiles, in hertz."""
    formants: Doubles
    """The medians of F1-F3 in hertz; NaN for one that was hardly ever found."""

    @classmethod
    def of(cls, f0: Floats, tracks: Floats) -> Self:
        """From the values of voiced frames."""
        quantile = _native.speech.quantile
        found = (column[np.isfinite(column)] for column in tracks.T)
        medians = [quantile(x, 0.5) if len(x) > len(tracks) / 5 else np.nan for x in found]
        return cls(np.array([quantile(f0, 0.1), quantile(f0, 0.5)], np.float32), np.array(medians))


def head_terms(votes: Doubles, traits: Traits) -> tuple[Doubles, Doubles]:
    """The networks' shift for each sex, and terms that a further shift would not change."""
    shifts = votes[:2] / votes[2:4]
    centre = (shifts[0] + shifts[1]) / 2
    low, middle = semitones(traits.f0)
    misfits = 12 * np.log2(traits.formants / _TYPICAL_FORMANTS) - centre
    resonances = [0 if math.isnan(x) else min(max(x, -4), 4) / 4 for x in misfits.tolist()]
    terms = [1, centre / 4, votes[4], shifts[1] - shifts[0], (middle - centre) / 4]
    return shifts, np.array([*terms, max(low - middle, -6) / 4, *resonances])


@dataclass(frozen=True, eq=False)
class Head:
    """From `head_terms` to a likelihood, fitted on speakers that the networks did not see."""

    sex: Doubles
    """(N_TERMS,) coefficients of the log odds of a woman."""
    corrections: Doubles
    """(2, N_TERMS) coefficients of what to add to the shift of a man, and of a woman."""
    spread: Doubles
    """The error's variance with endless speech, its growth with less, and its freedom."""

    def __post_init__(self) -> None:
        shapes = self.sex.shape, self.corrections.shape, self.spread.shape
        if shapes != ((N_TERMS,), (2, N_TERMS), (3,)) or self.spread.min() <= 0:
            raise InputError(
                f"the head has parts of shapes {shapes}, or a spread that is not positive"
            )

    def likelihood(self, votes: Doubles, traits: Traits, frames: float) -> Doubles:
        """What the mean votes of so many frames say, as (sexes, `SHIFTS`)."""
        shifts, terms = head_terms(votes, traits)
        variances = self.spread[0] + self.spread[1] / (frames * votes[2:4])
        centres = shifts + self.corrections @ terms
        return by_sex_and_shift(
            float(self.sex @ terms), centres, np.sqrt(variances), self.spread[2]
        )
