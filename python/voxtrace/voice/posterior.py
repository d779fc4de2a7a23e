"""Bayes' rule over sex and shift: natural or disguised, and if disguised by how much."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxtrace.arguments import Doubles

SHIFTS = np.arange(-300, 301) / 20
"""The semitones considered."""
_NATURAL = len(SHIFTS) // 2
# Under about 1.5 semitones a shift is within the spread of natural voices, and disguises nobody.
_PRIOR = np.interp(np.abs(SHIFTS), [1.4, 2.2, 8, 10, 15], [0, 1, 1, 0.25, 0.02])
_PRIOR /= _PRIOR.sum()
_NATURAL_ODDS = 1 / 3
"""The prior odds of no shift, in the estimates of sex and shift. At even odds, a man raised by four
semitones is too readily taken for a woman; at none, a natural woman for that man."""
_EDGE_SPREAD = 0.3
"""How far, in semitones, shifters leave the band edge from its nominal place."""
_FULL_BAND_IF_LOWERED = 0.25
"""Lowering a voice empties the top of the band, unless it was done at a higher sample rate."""
_MOST_CERTAIN = 0.999
"""A few hundred speakers cannot vouch for more."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """Probabilities of (male, female), that together sum to 1."""

    natural: Doubles
    """(2,) with no shift."""
    disguised: Doubles
    """(2, shifts) with each of `SHIFTS`."""
    evidence: Doubles
    """(2, shifts) if every shift, however small, were equally likely beforehand. Sums to 1 too."""

    @classmethod
    def of(
        cls,
        female_odds: float,
        centres: Doubles,
        scales: Doubles,
        freedom: float,
        edge: float | None,
    ) -> Self:
        """From the log odds of a woman and, for each sex, a Student's t over the shift.

        `edge` is `Quality.edge_semitones`.
        """
        female = 0.5 + 0.499 * np.tanh(female_odds / 2)
        errors = (SHIFTS - np.clip(centres, SHIFTS[0], SHIFTS[-1])[:, None]) / scales[:, None]
        voice = (1 + errors**2 / freedom) ** (-(freedom + 1) / 2) / scales[:, None]
        voice = voice * [[1 - female], [female]] + 1e-300
        natural, disguised = voice[:, _NATURAL], voice * _PRIOR
        if edge == 0:
            disguised[:, :_NATURAL] *= _FULL_BAND_IF_LOWERED
        total = natural.sum() + disguised.sum()
        natural, disguised, evidence = natural / total, disguised / total, voice / voice.sum()
        if edge:
            # Natural audio is often band-limited, so an edge may say how far but never whether.
            fit = 1 + 8 * np.exp(-0.5 * ((SHIFTS - edge) / _EDGE_SPREAD) ** 2)
            share = disguised.sum()
            disguised = share * disguised * fit / (disguised * fit).sum()
            evidence = (1 - share) * evidence + share * voice * fit / (voice * fit).sum()
        return cls(natural, disguised, evidence)

    @property
    def p_female(self) -> float:
        """The probability of a woman, at equal priors for the sexes."""
        return _bounded(self._joint(_NATURAL_ODDS)[1].sum())

    @property
    def p_disguised(self) -> float:
        """The probability of a shift, at equal priors."""
        return _bounded(self.disguised.sum())

    @property
    def interval(self) -> tuple[float, float]:
        """The central 90% of `evidence`."""
        return _quantile(self.evidence, 0.05), _quantile(self.evidence, 0.95)

    @property
    def semitones(self) -> float:
        """The median shift, or the nearest to it in `interval`. It is 0 for most natural voices."""
        return float(np.clip(_quantile(self._joint(_NATURAL_ODDS), 0.5), *self.interval))

    def candidates(self, step: float, least: float) -> tuple[Doubles, Doubles]:
        """The multiples of `step` with a probability of at least `least`, and their logs.

        No shift is always among them, lest an unusual natural voice be taken for a disguise.
        """
        cells = np.rint(SHIFTS / step).astype(np.intp)
        masses = np.bincount(cells - cells[0], self._joint(1).sum(axis=0))
        masses[-cells[0]] += least
        kept = np.flatnonzero(masses >= least)
        return (kept + cells[0]) * step, np.log(masses[kept] / masses[kept].sum())

    def _joint(self, natural_odds: float) -> Doubles:
        masses = self.disguised.copy()
        masses[:, _NATURAL] += natural_odds * self.natural
        return np.asarray(masses / masses.sum())


def _quantile(masses: Doubles, share: float) -> float:
    return float(SHIFTS[np.searchsorted(np.cumsum(masses.sum(axis=0)), share)])


def _bounded(probability: float) -> float:
    """Squeezed and not cut, which keeps the order of confident answers."""
    return float(1 - _MOST_CERTAIN + (2 * _MOST_CERTAIN - 1) * probability)
