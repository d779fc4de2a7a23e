"""How well a system's likelihood ratios perform, with intervals from resampling speakers."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments, metrics
from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.progress import track

LEAST_SPEAKERS = 4
"""With fewer, resampling gives too few different sets to show any spread."""
_FORECASTS = 1000


class Estimate(NamedTuple):
    """A figure and its 95% interval. The ends are None if the speakers could not be resampled."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Summary:
    """The figures of `voxtrace.metrics`, at their defaults, for one set of trials."""

    eer: Estimate
    min_dcf: Estimate
    """With miss cost 10, false alarm cost 1 and target prior 0.01; not normalised."""
    cllr: Estimate
    min_cllr: Estimate
    same_trials: int
    different_trials: int
    speakers: int | None

    @property
    def normalised_min_dcf(self) -> Estimate:
        """NIST's form of `min_dcf`, in which giving every trial the same answer costs 1."""
        return Estimate._make(cost and cost / metrics.DEFAULT_DCF for cost in self.min_dcf)

    def rows(self) -> list[tuple[str, float, float | None, float | None]]:
        """The name, value and interval of each figure, for a table."""
        estimates = {
            "EER": self.eer,
            "minDCF": self.min_dcf,
            "Cllr": self.cllr,
            "minimum Cllr": self.min_cllr,
            "normalised minDCF": self.normalised_min_dcf,
        }
        return [(name, *estimate) for name, estimate in estimates.items()]


def summarize(
    labels: ArrayLike,
    log10_lr: ArrayLike,
    known_speakers: ArrayLike | None = None,
    questioned_speakers: ArrayLike | None = None,
    seed: int = 0,
    *,
    resamples: int = 500,
) -> Summary:
    """Measure EER, minDCF, Cllr and minimum Cllr on trials; every array has shape (trials,).

    Each resample draws the speakers with replacement, and counts a trial once for each way of
    making it from the drawn speakers. The intervals are percentiles of those resamples. Trials that
    share a speaker are not independent, so without speakers there are no intervals.

    >>> summarize([1, 1, 0, 0], [2.0, -0.1, 0.2, -3.0]).eer
    Estimate(value=0.5, low=None, high=None)
    """
    is_target, scores = metrics.checked_trials(labels, log10_lr)
    rng = np.random.default_rng(arguments.integer("seed", seed, 0, 2**53))
    resamples = arguments.integer("resamples", resamples, 40, 100_000)
    sides = [side for side in (known_speakers, questioned_speakers) if side is not None]
    ids, speakers = _numbered(sides, len(scores))
    trials = _Reweighted(is_target, scores, ids, speakers)
    ends: Any = [(None, None)] * 4
    if speakers >= LEAST_SPEAKERS:
        draws = (
            trials.figures(np.bincount(rng.integers(speakers, size=speakers), minlength=speakers))
            for _ in track(range(resamples), "Resampling speakers", resamples)
        )
        if len(usable := [figures for figures in draws if figures]) >= resamples / 2:
            with np.errstate(invalid="ignore"):  # between two infinite Cllrs
                quantiles = np.quantile(usable, [0.025, 0.975], axis=0)
            ends = np.where(np.isnan(quantiles), np.inf, quantiles).T.tolist()
    values = trials.figures(np.ones(speakers))
    eer, min_dcf, cllr, min_cllr = (Estimate(v, *e) for v, e in zip(values, ends, strict=True))
    same = int(is_target.sum())
    return Summary(eer, min_dcf, cllr, min_cllr, same, len(scores) - same, speakers or None)


def forecast_cllr(
    labels: ArrayLike,
    log10_lr: ArrayLike,
    known_speakers: ArrayLike,
    questioned_speakers: ArrayLike,
    seed: int = 0,
) -> Estimate:
    """The Cllr of these trials, and a 95% interval for that of as many other speakers.

    A few speakers make most of the cost, and a small set may hold none of them, so plain resampling
    is far too sure. As Agresti and Coull do for a share, two imagined speakers join the draw: one
    whose ratios are all 1, and one whose ratios are perfect.

    >>> sides = list("abcdabcd"), list("abcdbcda")
    >>> found = forecast_cllr([1] * 4 + [0] * 4, [1] * 4 + [-1] * 4, *sides)
    >>> round(found.value, 2), found.low < 0.1, found.high > 0.5
    (0.14, True, True)
    """
    is_target, scores = metrics.checked_trials(labels, log10_lr)
    rng = np.random.default_rng(arguments.integer("seed", seed, 0, 2**53))
    ids, speakers = _numbered([known_speakers, questioned_speakers], len(scores))
    trials, value = (
        _Reweighted(is_target, scores, ids, speakers),
        metrics.cllr(labels, scores, base=10),
    )
    if speakers < LEAST_SPEAKERS or not 0 < value < math.inf:
        return Estimate(value, None, None)
    drawn, cllrs = speakers + 2, []
    for *real, useless, perfect in rng.multinomial(drawn, np.full(drawn, 1 / drawn), _FORECASTS):
        # A trial of two speakers is a real one only if both are.
        shares = (sum(real) / drawn) ** np.array([1, 2])
        imagined = useless / max(1, useless + perfect)
        cllrs.append(np.mean(shares * trials.costs(np.array(real)) + (1 - shares) * imagined))
    # The other set's figure strays as much as this one's, which doubles the variance.
    ends = value * (np.nanquantile(cllrs, [0.025, 0.975]) / value) ** math.sqrt(2)
    return Estimate(value, *ends.tolist())


class _Reweighted:
    """Trials sorted once and summed by pair of speakers, so that a resample is one product."""

    def __init__(
        self, is_target: NDArray[np.bool_], scores: Doubles, ids: NDArray[np.intp], speakers: int
    ) -> None:
        from scipy.sparse import csc_array

        # A trial that has one speaker is drawn with that speaker; the spare id always counts once.
        first, second = ids.min(axis=0), ids.max(axis=0)
        second[first == second] = speakers
        pairs, pair = np.unique(first * (speakers + 1) + second, return_inverse=True)
        self._first, self._second = np.divmod(pairs, speakers + 1)
        levels = np.unique(scores[is_target])
        below = levels.searchsorted(scores)
        bins = 2 * below + (levels[np.minimum(below, len(levels) - 1)] == scores)
        shape = (2 * (2 * len(levels) + 1), len(pairs))
        self._counts = csc_array((np.ones(len(scores)), (2 * bins + ~is_target, pair)), shape)
        costs = metrics.bits(np.where(is_target, scores, -scores) * math.log(10))
        # Kept apart, since an infinite cost times a weight of 0 would be NaN.
        self._infinitely_wrong = np.unique(pair[np.isinf(costs)])
        costs[np.isinf(costs)] = 0
        places = (~is_target).astype(int), pair
        self._costs = csc_array((costs, places), (2, len(pairs)))
        self._sizes = csc_array((np.ones(len(costs)), places), (2, len(pairs)))

    def figures(self, drawn: NDArray[Any]) -> list[float]:
        """The four figures with each speaker drawn so often; none if a kind of trial is absent."""
        weights = self._weights(drawn)
        target, nontarget = (self._counts @ weights).reshape(-1, 2).T
        if not (target.any() and nontarget.any()):
            return []
        roc = metrics.Roc.weighted(target, nontarget)
        hull, cllr = roc.hull(), float(self.costs(drawn).mean())
        cllr = math.inf if weights[self._infinitely_wrong].any() else cllr
        return [roc.eer(), hull.min_dcf(), cllr, hull.cross_entropy()]

    def costs(self, drawn: NDArray[Any]) -> Doubles:
        """The mean of the finite costs of each kind of trial; NaN for a kind that is absent."""
        weights = self._weights(drawn)
        with np.errstate(invalid="ignore"):
            return np.asarray(self._costs @ weights / (self._sizes @ weights))

    def _weights(self, drawn: NDArray[Any]) -> Doubles:
        times = np.append(drawn, 1.0)
        return np.asarray(times[self._first] * times[self._second])


def _numbered(sides: list[ArrayLike], trials: int) -> tuple[NDArray[np.intp], int]:
    """Number the speakers in order of name, and count them."""
    if not sides:
        return np.zeros((1, trials), np.intp), 0
    try:
        columns = [np.atleast_1d(side).tolist() for side in sides]
        names = sorted({name for column in columns for name in column}, key=str)
        numbers = {name: number for number, name in enumerate(names)}
        ids = np.array([list(map(numbers.__getitem__, column)) for column in columns], np.intp)
    except (TypeError, ValueError):
        ids = np.empty((0, 0), np.intp)
    if ids.shape[1] != trials or any(name in (None, "") or name != name for name in names):
        raise InputError(
            f"speakers must be given as one name or number for each of {trials} trials"
        )
    return ids, len(names)
