"""Bayes' rule over sex and shift: natural or disguised, and if disguised by how much."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxtrace.arguments import Doubles

SHIFTS = np.arange(-300, 301) / 20
"""The semitones considered."""
_NATURAL = len(SHIFTS) // 2


@dataclass(frozen=True)
class Prior:
    """What is assumed of shifts before hearing the voice."""

    semitones: tuple[float, ...]
    densities: tuple[float, ...]
    """How likely a disguise of each size is, up or down, with straight lines between."""
    natural_odds: float
    """Of no shift, in the estimates of sex and shift. At even odds, a man raised by four semitones
    is too readily taken for a woman; at none, a natural woman for that man."""
    full_band_if_lowered: float
    """Lowering a voice empties the top of the band, unless it was done at a higher sample rate."""
    edge_spread: float
    edge_weight: float
    """How far, in semitones, shifters leave the band edge from its place, and what a fit counts."""
    most_certain: float
    """A few hundred speakers cannot vouch for a higher probability."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """Probabilities of (male, female), that together sum to 1."""

    prior: Prior
    natural: Doubles
    """(2,) with no shift."""
    disguised: Doubles
    """(2, shifts) with each of `SHIFTS`."""
    evidence: Doubles
    """(2, shifts) if every shift, however small, were equally likely beforehand. Sums to 1 too."""

    @classmethod
    def of(
        cls,
        prior: Prior,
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
        densities = np.interp(np.abs(SHIFTS), prior.semitones, prior.densities)
        natural, disguised = voice[:, _NATURAL], voice * (densities / densities.sum())
        if edge == 0:
            disguised[:, :_NATURAL] *= prior.full_band_if_lowered
        total = natural.sum() + disguised.sum()
        natural, disguised, evidence = natural / total, disguised / total, voice / voice.sum()
        if edge:
            # Natural audio is often band-limited, so an edge may say how far but never whether.
            fit = 1 + prior.edge_weight * np.exp(-0.5 * ((SHIFTS - edge) / prior.edge_spread) ** 2)
            share = disguised.sum()
            disguised = share * disguised * fit / (disguised * fit).sum()
            evidence = (1 - share) * evidence + share * voice * fit / (voice * fit).sum()
        return cls(prior, natural, disguised, evidence)

    @property
    def p_female(self) -> float:
        """The probability of a woman, at equal priors for the sexes."""
        return self._bounded(self._joint(self.prior.natural_odds)[1].sum())

    @property
    def p_disguised(self) -> float:
        """The probability of a shift, at equal priors."""
        return self._bounded(self.disguised.sum())

    @property
    def interval(self) -> tuple[float, float]:
        """The central 90% of `evidence`."""
        return _quantile(self.evidence, 0.05), _quantile(self.evidence, 0.95)

    @property
    def semitones(self) -> float:
        """The median shift, or the nearest to it in `interval`. It is 0 for most natural voices."""
        median = _quantile(self._joint(self.prior.natural_odds), 0.5)
        return float(np.clip(median, *self.interval))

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

    def _bounded(self, probability: float) -> float:
        """Squeezed and not cut, which keeps the order of confident answers."""
        return float(1 - self.prior.most_certain + (2 * self.prior.most_certain - 1) * probability)


def _quantile(masses: Doubles, share: float) -> float:
    return float(SHIFTS[np.searchsorted(np.cumsum(masses.sum(axis=0)), share)])
