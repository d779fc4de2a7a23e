"""Whether F0 and the formants were moved apart, and how far."""

from dataclasses import dataclass

import numpy as np

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.models.network import Network
from voxtrace.voice.frame_features import semitones
from voxtrace.voice.head import N_OUTPUTS, Head, Traits
from voxtrace.voice.posterior import Posterior, student
from voxtrace.voice.splices import Splicing

APART, LEAKY = N_OUTPUTS, N_OUTPUTS + 1
"""The further outputs of these networks: whether there were two sliders, and if so, a leak."""
N_SLIDER_OUTPUTS = N_OUTPUTS + 2
N_ODDS_TERMS = 4
_HALF_SURE_FRAMES = 200
_MOST_LOG_ODDS = 8
_F0_FREEDOM = 6


def odds_terms(vote: float, frames: float) -> Doubles:
    """The networks' log odds, which count for more with more frames."""
    sureness = frames / (frames + _HALF_SURE_FRAMES)
    return np.array([1, vote, sureness, vote * sureness])


def _limited(odds: Doubles) -> float:
    return min(max(float(odds), -_MOST_LOG_ODDS), _MOST_LOG_ODDS)


@dataclass(frozen=True, eq=False)
class Sliders:
    """Networks that also see the traces of processing, one for each fold of speakers.

    Their votes on sex and shift are for the formants, given that F0 moved apart from them.

    A changer that is asked to keep the formants may leak: it shifts everything, and then puts back
    only a part of the smooth envelope. Most of the voice then lies where one slider would put it.
    """

    networks: tuple[Network, ...]
    head: Head
    apart: Doubles
    leaky: Doubles
    """The coefficients of `odds_terms` in the log odds of two sliders, and of a leak in them."""
    leak_head: Head
    """From the votes on one slider, the shift of F0 by a changer that leaks."""
    natural_f0: Doubles
    """The mean and the spread of F0 in semitones from 150 Hz, each for (men, women)."""
    splicing: Splicing
    narrowband_hz: float
    narrowband_odds: float
    """Added to the log odds of two sliders for speech that ends under `narrowband_hz`, since a
    telephone's codec also repeats periods and smears pulses."""

    def __post_init__(self) -> None:
        shapes = self.apart.shape, self.leaky.shape, self.natural_f0.shape
        if shapes != ((N_ODDS_TERMS,), (N_ODDS_TERMS,), (2, 2)) or self.natural_f0[1].min() <= 0:
            raise InputError(f"the sliders have parts of shapes {shapes}, or F0 has no spread")

    def widened(
        self,
        together: Posterior,
        votes: tuple[Doubles, Doubles],
        traits: Traits,
        frames: float,
        band_hz: float,
    ) -> Posterior:
        """Add two sliders to one, from the mean votes on one and on two of so many frames."""
        on_one, on_two = votes
        two = _limited(self.apart @ odds_terms(on_two[APART], frames))
        two += self.narrowband_odds * (band_hz < self.narrowband_hz)
        leak = _limited(self.leaky @ odds_terms(on_two[LEAKY], frames))
        p_apart, p_leak = (1 / (1 + np.exp(-odds)) for odds in (two, leak))
        # Nothing else in a voice tells its natural F0, so the interval is that of its whole sex.
        means, spreads = self.natural_f0
        f0 = student(semitones(traits.f0)[1] - means, spreads, _F0_FREEDOM)
        apart = together.or_apart(p_apart, self.head.likelihood(on_two, traits, frames), f0)
        return apart.or_leaky(p_leak, self.leak_head.likelihood(on_one, traits, frames))
