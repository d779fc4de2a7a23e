"""Bayes' rule over the sex, the shift of the formants and the shift of F0.

A voice is natural, or has both moved together by one slider, or moved apart by two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native
from voxtrace.arguments import Doubles

_bayes = _native.posterior
_NATURAL = _bayes.NATURAL
SHIFTS = np.arange(-_NATURAL, _NATURAL + 1) / _bayes.STEPS_PER_SEMITONE
"""The semitones considered."""
FORMANTS, F0 = 0, 1
"""The two sliders."""
_KEPT_SEMITONES, _KEPT_FREEDOM = 0.3, 3
_INTERVAL = 0.05, 0.95


@dataclass(frozen=True)
class Cliffs:
    """Where natural speech ends, in semitones from half the sample rate. Lowering moves that."""

    usual: float
    spread: float
    """Resamplers and codecs end it just under the top."""
    elsewhere: float
    """The density, for a semitone, of recordings that were band-limited lower down."""

    def likelier(self, edge: float) -> Doubles:
        """How much likelier this edge is after each of `SHIFTS` than with none."""
        before = np.r_[edge - SHIFTS, edge]
        usual = np.exp(-0.5 * ((before - self.usual) / self.spread) ** 2)
        densities = usual / (self.spread * np.sqrt(2 * np.pi)) + self.elsewhere * (before <= 0)
        return np.asarray(densities[:-1] / densities[-1])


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
    cliffs: Cliffs | None = None
    """Without it, an edge says how far a voice was lowered but never whether."""

    def lowering(self, edge: float | None) -> Doubles:
        """What `Quality.edge_semitones` says for or against each of `SHIFTS`."""
        if edge is None or (edge and not self.cliffs):
            return np.ones(len(SHIFTS))
        moved = self.cliffs.likelier(edge) if self.cliffs else 0
        unmoved = self.full_band_if_lowered
        return np.where(SHIFTS < 0, unmoved + (1 - unmoved) * moved, 1)


@lru_cache(maxsize=512)  # an edge lies on a bin of the spectrum, so a batch has few
def _before_the_voice(prior: Prior, edge: float | None) -> tuple[Doubles, Doubles | None]:
    """The weight of each of `SHIFTS`, and how well it fits the edge if there is one."""
    densities = np.interp(np.abs(SHIFTS), prior.semitones, prior.densities)
    weights = densities / densities.sum() * prior.lowering(edge)
    if not edge:
        return weights, None
    # Audio that filled its band before it was lowered tells the shift exactly.
    misses = (SHIFTS - edge) / prior.edge_spread
    return weights, 1 + prior.edge_weight * np.exp(-0.5 * misses**2)


def student(centres: Doubles, scales: Doubles, freedom: float) -> Doubles:
    """A Student's t over `SHIFTS` for each sex, but for a common factor."""
    return _bayes.student(centres, scales, freedom, (1, 1))


_KEPT_FORMANTS = student(np.zeros(2), np.full(2, _KEPT_SEMITONES), _KEPT_FREEDOM)


def by_sex_and_shift(
    female_odds: float, centres: Doubles, scales: Doubles, freedom: float
) -> Doubles:
    """(sexes, `SHIFTS`), from the log odds of a woman and a Student's t for each sex."""
    female = 0.5 + 0.499 * np.tanh(female_odds / 2)
    return _bayes.student(centres, scales, freedom, (1 - female, female))


class Estimate(NamedTuple):
    """A shift in semitones, and the ends of its 90% interval."""

    semitones: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Leak:
    """A changer that was to keep the formants, and put back only a part of their envelope."""

    share: float
    """Its probability, given two sliders."""
    shifts: Doubles
    """Given that, the probability that it moved F0 by each of `SHIFTS`."""

    @property
    def semitones(self) -> float:
        """The median of those."""
        return _bayes.quantiles(self.shifts[None], [0.5])[0]


@dataclass(frozen=True, eq=False)
class Posterior:
    """Probabilities of (male, female). `natural`, `disguised` and `apart[0]` together sum to 1."""

    prior: Prior
    natural: Doubles
    """(2,) with no shift."""
    disguised: Doubles
    """(2, shifts) with F0 and formants moved together by each of `SHIFTS`."""
    evidence: Doubles
    """(2, shifts) if they moved together and every shift, however small, were equally likely
    beforehand. Sums to 1 too."""
    apart: Doubles = field(default_factory=partial(np.zeros, (2, 2, len(SHIFTS))))
    """With the two moved apart, (2, shifts) for the formants and the same for F0. Given the sex,
    those shifts are independent."""
    leak: Leak | None = None

    @classmethod
    def of(cls, prior: Prior, voice: Doubles, edge: float | None, traces: Doubles) -> Self:
        """For one slider, from the likelihood of the voice as (2, shifts).

        `edge` is `Quality.edge_semitones`. `traces` is how much likelier the signs of splicing, or
        their lack, are after lowering and after raising than with no shift.
        """
        weights, fit = _before_the_voice(prior, edge)
        return cls(prior, *_bayes.one_slider(voice, weights, prior.natural_odds, traces, fit))

    def or_apart(self, probability: float, formants: Doubles, f0: Doubles) -> Self:
        """Add two sliders. `formants` weighs sex and shift, and `f0` the shift for each sex."""
        male, female = _bayes.by_sex(formants)
        sexes = [probability * one / (male + female) for one in (male, female)]
        return replace(
            self,
            natural=(1 - probability) * self.natural,
            disguised=(1 - probability) * self.disguised,
            apart=_bayes.two_sliders(formants, f0, sexes),
        )

    def or_leaky(self, share: float, f0: Doubles) -> Self:
        """Give a `share` of two sliders to a leak. `f0` weighs its shift for each sex."""
        sexes = _bayes.by_sex(self.apart[0])
        leaky = _bayes.two_sliders(_KEPT_FORMANTS, f0, sexes)
        leak = Leak(share, leaky[F0].sum(axis=0) / sum(sexes))
        return replace(self, apart=(1 - share) * self.apart + share * leaky, leak=leak)

    @property
    def female_odds(self) -> float:
        """The log odds of a woman, without the bounds of `p_female`."""
        male, female = self._sexes
        return float(np.log(np.divide(female, male)))

    def with_female_odds(self, odds: float) -> Self:
        """The same once other speech of this voice has settled the log odds of a woman."""
        weights = np.array([[1], [np.exp(odds - self.female_odds)]])
        natural, evidence = self.natural * weights[:, 0], self.evidence * weights
        disguised, apart = self.disguised * weights, self.apart * weights
        total = natural.sum() + disguised.sum() + apart[0].sum()
        parts = natural / total, disguised / total, evidence / evidence.sum(), apart / total
        return type(self)(self.prior, *parts, self.leak)

    @classmethod
    def mixed(cls, stretches: Sequence[Self], lengths: Sequence[float]) -> Self:
        """That of a moment drawn from all the stretches, which is disguised if any of them is."""
        natural, disguised, evidence, apart = (
            np.average([getattr(one, name) for one in stretches], axis=0, weights=lengths)
            for name in ("natural", "disguised", "evidence", "apart")
        )
        least = min(one.natural.sum() for one in stretches) / natural.sum()
        disguised[:, _NATURAL] += (1 - least) * natural
        return cls(stretches[0].prior, least * natural, disguised, evidence, apart)

    @property
    def p_female(self) -> float:
        """The probability of a woman, at equal priors for the sexes."""
        return self._bounded(self._sexes[1])

    @property
    def p_disguised(self) -> float:
        """The probability of a shift of either kind, at equal priors."""
        return self._bounded(_total(self.disguised) + _total(self.apart[0]))

    @property
    def p_apart(self) -> float:
        """The part of `p_disguised` in which F0 and the formants moved by different amounts."""
        return self.prior.most_certain * _total(self.apart[0])

    @property
    def p_leak(self) -> float:
        """The part of `p_apart` in which the formants were to be kept, and partly followed F0."""
        return self.p_apart * self.leak.share if self.leak else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """The central 90% of `evidence`."""
        low, high = _bayes.quantiles(self.evidence, _INTERVAL)
        return low, high

    @property
    def semitones(self) -> float:
        """The median shift of one slider, kept within `interval`. 0 for most natural voices."""
        return self.estimate(None).semitones

    def evidence_for(self, slider: int) -> Doubles:
        """Like `evidence`, for the shift of `FORMANTS` or of `F0`, whether together or apart."""
        return _bayes.evidence_for(self, slider)

    def estimate(self, slider: int | None) -> Estimate:
        """The shift of `FORMANTS` or of `F0`, together or apart; with None, that of one slider."""
        evidence = self.evidence if slider is None else self.evidence_for(slider)
        low, high = _bayes.quantiles(evidence, _INTERVAL)
        [median] = _bayes.quantiles(_bayes.joint(self, self.prior.natural_odds, slider), [0.5])
        return Estimate(min(max(median, low), high), low, high)

    def candidates(self, step: float, least: float) -> tuple[Doubles, Doubles]:
        """Shifts of the formants: the multiples of `step` with a probability of at least `least`,
        and the logarithms of those probabilities.

        No shift is always among them, lest an unusual natural voice be taken for a disguise.
        """
        masses = _bayes.joint(self, 1, FORMANTS).sum(axis=0)
        masses[_NATURAL] += least
        shifts, masses = likely_multiples(masses, step, least)
        return shifts, np.log(masses / masses.sum())

    @property
    def _sexes(self) -> list[float]:
        return _bayes.by_sex(_bayes.joint(self, self.prior.natural_odds, FORMANTS))

    def _bounded(self, probability: float) -> float:
        """Squeezed and not cut, which keeps the order of confident answers."""
        return float(1 - self.prior.most_certain + (2 * self.prior.most_certain - 1) * probability)


def likely_multiples(masses: Doubles, step: float, least: float) -> tuple[Doubles, Doubles]:
    """The multiples of `step` that gather `least` of the masses of `SHIFTS`, or else the most."""
    first, cells = _cells(step)
    gathered = np.asarray(np.bincount(cells, masses), np.float64)
    kept = np.flatnonzero(gathered >= min(least, gathered.max()))
    return np.asarray((kept + first) * step, np.float64), gathered[kept]


@lru_cache(maxsize=8)
def _cells(step: float) -> tuple[int, NDArray[np.intp]]:
    """The lowest multiple of `step`, and how far above it lies the nearest to each of `SHIFTS`."""
    multiples = np.rint(SHIFTS / step).astype(np.intp)
    return int(multiples[0]), multiples - multiples[0]


def _total(masses: Doubles) -> float:
    return sum(_bayes.by_sex(masses))
