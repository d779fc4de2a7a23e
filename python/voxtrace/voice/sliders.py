"""Whether F0 and the formants were moved apart, and how far; and what splices say of a shift."""

from dataclasses import dataclass

import numpy as np

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.models.network import Network
from voxtrace.voice.frame_features import semitones
from voxtrace.voice.head import N_OUTPUTS, Head, Traits
from voxtrace.voice.posterior import Posterior, student
from voxtrace.voice.traces import N_SPLICE_TERMS

N_APART_TERMS = 4
_HALF_SURE_FRAMES = 200
_MOST_LOG_ODDS = 8
_F0_FREEDOM = 6


def apart_terms(votes: Doubles, frames: float) -> Doubles:
    """The networks' log odds of two sliders, which count for more with more frames."""
    odds, sureness = votes[N_OUTPUTS], frames / (frames + _HALF_SURE_FRAMES)
    return np.array([1, odds, sureness, odds * sureness])


@dataclass(frozen=True, eq=False)
class Splicing:
    """Most changes of pitch leave splices, but so does a change of tempo, which is no disguise."""

    coefficients: Doubles
    """(2, 1 + N_SPLICE_TERMS): the log likelihood ratios of pieces dropped and pieces repeated."""
    pitch_share: float
    """Of shifts, those that splice. The rest change the rate of playback."""
    tempo_share: float
    """Of all recordings, those whose tempo is taken to have been changed."""

    def __post_init__(self) -> None:
        shares = 0 <= self.pitch_share < 1 and 0 <= self.tempo_share < 1
        if self.coefficients.shape != (2, 1 + N_SPLICE_TERMS) or not shares:
            raise InputError("the splicing needs two rows of coefficients, and shares under 1")

    def ratios(self, terms: Doubles) -> Doubles:
        """How much likelier `splice_terms` are after lowering and after raising than unshifted."""
        spliced = np.exp((self.coefficients @ np.r_[1, terms]).clip(max=_MOST_LOG_ODDS))
        by_tempo, untouched = self.tempo_share * spliced.mean(), 1 - self.tempo_share
        by_pitch = (untouched * spliced + by_tempo) / (untouched + by_tempo)
        return np.asarray(1 - self.pitch_share + self.pitch_share * by_pitch)


@dataclass(frozen=True, eq=False)
class Sliders:
    """Networks that also see the traces of processing, one for each fold of speakers.

    Their votes on sex and shift are for the formants, given that F0 moved apart from them. One more
    output says whether it did.
    """

    networks: tuple[Network, ...]
    head: Head
    apart: Doubles
    """The coefficients of `apart_terms` in the log odds of two sliders."""
    natural_f0: Doubles
    """The mean and the spread of F0 in semitones from 150 Hz, each for (men, women)."""
    splicing: Splicing
    narrowband_hz: float
    narrowband_odds: float
    """Added to the log odds of two sliders for speech that ends under `narrowband_hz`, since a
    telephone's codec also repeats periods and smears pulses."""

    def __post_init__(self) -> None:
        shapes = self.apart.shape, self.natural_f0.shape
        if shapes != ((N_APART_TERMS,), (2, 2)) or self.natural_f0[1].min() <= 0:
            raise InputError(f"the sliders have parts of shapes {shapes}, or F0 has no spread")

    def widened(
        self, together: Posterior, votes: Doubles, traits: Traits, frames: float, band_hz: float
    ) -> Posterior:
        """Add two sliders to the posterior of one, from the mean votes of so many frames."""
        odds = np.clip(self.apart @ apart_terms(votes, frames), -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
        odds += self.narrowband_odds * (band_hz < self.narrowband_hz)
        # Nothing else in a voice tells its natural F0, so the interval is that of its whole sex.
        means, spreads = self.natural_f0
        f0 = student(semitones(traits.f0)[1] - means, spreads, _F0_FREEDOM)
        formants = self.head.likelihood(votes, traits, frames)
        return together.or_apart(1 / (1 + np.exp(-odds)), formants, f0)
