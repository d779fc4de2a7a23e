"""Error rates and the cost of likelihood ratios.

Every function takes `labels` (1 or True for a target trial, such as a same-speaker pair; 0, -1 or
False otherwise) and `scores` (higher means target), both of shape (trials,). Rates are fractions.
Equal scores are always kept together, so the order of the trials never matters. Infinite
scores count like any other, and one on the wrong side makes Cllr infinite.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles
from voxtrace.errors import InputError

__all__ = [
    "auc",
    "cllr",
    "det_points",
    "ece_curve",
    "eer",
    "min_cllr",
    "min_dcf",
    "tippett_points",
]

# The costs of NIST's evaluations up to 2008, which we take for Xing and Li's table.
PRIOR, MISS_COST, FALSE_ALARM_COST = 0.01, 10.0, 1.0
DEFAULT_DCF = min(PRIOR * MISS_COST, (1 - PRIOR) * FALSE_ALARM_COST)
"""The cost of giving every trial the same answer, by which NIST normalises."""
_COSTS = f"miss cost {MISS_COST:g}, false alarm cost {FALSE_ALARM_COST:g}, target prior {PRIOR:g}"
DCF_NOTES = {
    "minDCF": f"{_COSTS}; not normalised",
    "normalised minDCF": f"{_COSTS}; divided by {DEFAULT_DCF:g} as NIST does, so that 1 is useless",
}
"""What has to be printed with each form of the figure."""


class DetPoints(NamedTuple):
    """The corners of a DET curve, from accepting every trial to accepting none."""

    false_alarm: Doubles
    miss: Doubles


class EceCurve(NamedTuple):
    """Cross-entropy in bits at each prior: as given, after ideal calibration, and with LR = 1."""

    log10_prior_odds: Doubles
    actual: Doubles
    minimum: Doubles
    neutral: Doubles


class TippettPoints(NamedTuple):
    """The share of each kind of trial that scores at least each threshold."""

    thresholds: Doubles
    target: Doubles
    nontarget: Doubles


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Area under the ROC curve: the chance that a target outscores a non-target, ties as half.

    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    false_alarm, miss = det_points(labels, scores)
    return float(np.diff(miss) @ (1 - (false_alarm[1:] + false_alarm[:-1]) / 2))


def eer(labels: ArrayLike, scores: ArrayLike, *, convex_hull: bool = False) -> float:
    """Equal error rate: where the ROC curve, its points joined by lines, has miss = false alarm.

    With `convex_hull`, the curve is its convex hull (ROCCH-EER, as in llreval), which is never
    higher.

    >>> eer([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    >>> eer([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], convex_hull=True)
    0.25
    """
    roc = Roc.of(labels, scores)
    return (roc.hull() if convex_hull else roc).eer()


def min_dcf(
    labels: ArrayLike,
    scores: ArrayLike,
    *,
    prior: float = PRIOR,
    miss_cost: float = MISS_COST,
    false_alarm_cost: float = FALSE_ALARM_COST,
    normalize: bool = False,
) -> float:
    """Least detection cost over all thresholds.

    By default a miss costs 10, a false alarm 1, the prior is 0.01, and it is not normalised.
    `normalize` gives NIST's form: divided by the cost of the better of always accepting and always
    rejecting.

    >>> min_dcf([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.05
    """
    prior = arguments.number("prior", prior, 1e-12, 1 - 1e-12)
    miss = prior * arguments.number("miss_cost", miss_cost, 1e-12, 1e12)
    false_alarm = (1 - prior) * arguments.number("false_alarm_cost", false_alarm_cost, 1e-12, 1e12)
    cost = Roc.of(labels, scores).min_dcf(miss, false_alarm)
    return cost / min(miss, false_alarm) if normalize else cost


def det_points(labels: ArrayLike, scores: ArrayLike) -> DetPoints:
    """False-alarm and miss rates at the corners of the DET curve.

    >>> det_points([0, 1], [0.0, 1.0])
    DetPoints(false_alarm=array([1., 0., 0.]), miss=array([0., 0., 1.]))
    """
    return Roc.of(labels, scores).points()


def cllr(labels: ArrayLike, scores: ArrayLike, *, base: float = math.e) -> float:
    """Cost in bits of log likelihood ratios: 0 is perfect, and always answering LR = 1 costs 1.

    `scores` are natural logarithms; pass `base=10` for `log10_lr`.

    >>> round(cllr([0, 1], [-1.0, 1.0], base=10), 4)
    0.1375
    """
    target, nontarget = split(labels, scores, _nats(base))
    return (_mean_bits(target) + _mean_bits(np.negative(nontarget, out=nontarget))) / 2


def min_cllr(labels: ArrayLike, scores: ArrayLike) -> float:
    """Cllr after the best monotonic calibration (pool adjacent violators), for scores of any kind.

    >>> min_cllr([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    return Roc.of(labels, scores).hull().cross_entropy()


def ece_curve(labels: ArrayLike, scores: ArrayLike, *, base: float = math.e) -> EceCurve:
    """Empirical cross-entropy of log likelihood ratios, at log10 prior odds from -3 to 3.

    At even odds it is Cllr.

    >>> curve = ece_curve([0, 1], [-1.0, 1.0], base=10)
    >>> print(curve.actual[curve.log10_prior_odds == 0].round(4))
    [0.1375]
    """
    target, nontarget = split(labels, scores, _nats(base))
    hull = Roc.of(labels, scores).hull()
    log10_odds = np.arange(-30, 31) / 10
    odds = log10_odds * math.log(10)
    prior = 1 / (1 + np.exp(-odds))
    of_targets = np.array([_mean_bits(target + shift) for shift in odds])
    of_others = np.array([_mean_bits(-shift - nontarget) for shift in odds])
    return EceCurve(
        log10_odds,
        prior * of_targets + (1 - prior) * of_others,
        np.array([hull.cross_entropy(p) for p in prior]),
        prior * bits(odds) + (1 - prior) * bits(-odds),
    )


def tippett_points(labels: ArrayLike, scores: ArrayLike, *, points: int = 500) -> TippettPoints:
    """The two curves of a Tippett plot, at up to `points` quantiles of each kind of trial.

    >>> tippett_points([0, 0, 1], [-2.0, 0.5, 1.0]).nontarget
    array([1. , 0.5, 0. ])
    """
    kinds = [np.sort(kind) for kind in split(labels, scores)]
    levels = np.linspace(0, 1, arguments.integer("points", points, 2, 10**7))
    picked = [kind[np.rint(levels * (len(kind) - 1)).astype(int)] for kind in kinds]
    thresholds = np.unique(np.concatenate(picked))
    return TippettPoints(thresholds, *(1 - k.searchsorted(thresholds) / len(k) for k in kinds))


@dataclass(frozen=True)
class Roc:
    """The weight of target and of non-target trials in each of a rising series of score bins."""

    target: Doubles
    nontarget: Doubles

    @classmethod
    def of(cls, labels: ArrayLike, scores: ArrayLike) -> Self:
        """One bin for each score that a target has, and one for each gap around those."""
        target, nontarget = split(labels, scores)
        # Sorting the two kinds apart is several times faster than one argsort of both.
        levels, counts = np.unique(target, return_counts=True)
        nontarget.sort()
        edges = np.stack([nontarget.searchsorted(levels), nontarget.searchsorted(levels, "right")])
        targets = np.zeros(2 * len(levels) + 1)
        targets[1::2] = counts
        others = np.diff(edges.T.ravel(), prepend=0, append=len(nontarget))
        return cls.weighted(targets, others.astype(np.float64))

    @classmethod
    def weighted(cls, target: Doubles, nontarget: Doubles) -> Self:
        """Drop the empty bins."""
        used = np.flatnonzero(target + nontarget)
        return cls(target[used], nontarget[used])

    def points(self) -> DetPoints:
        """The error rates with the threshold at each edge of a bin."""
        misses = np.append(0, self.target.cumsum())
        rejected = np.append(0, self.nontarget.cumsum())
        return DetPoints((rejected[-1] - rejected) / rejected[-1], misses / misses[-1])

    def eer(self) -> float:
        """Where the line between two neighbouring points crosses miss = false alarm."""
        false_alarm, miss = self.points()
        gap = miss - false_alarm
        after = int(gap.searchsorted(0))
        return float(np.interp(0, gap[after - 1 : after + 1], miss[after - 1 : after + 1]))

    def min_dcf(
        self,
        miss_weight: float = PRIOR * MISS_COST,
        false_alarm_weight: float = (1 - PRIOR) * FALSE_ALARM_COST,
    ) -> float:
        """The least weighted sum of the two error rates."""
        false_alarm, miss = self.points()
        return float((miss_weight * miss + false_alarm_weight * false_alarm).min())

    def hull(self) -> Self:
        """Pool bins until the share of targets rises, which leaves the curve's convex hull."""
        from scipy.optimize import isotonic_regression

        total = self.target + self.nontarget
        starts = isotonic_regression(self.target / total, weights=total).blocks[:-1]
        return type(self)(*(np.add.reduceat(w, starts) for w in (self.target, self.nontarget)))

    def cross_entropy(self, prior: float = 0.5) -> float:
        """The cost in bits of giving each bin its own likelihood ratio."""
        joint = np.stack([self.target / self.target.sum(), self.nontarget / self.nontarget.sum()])
        joint *= [[prior], [1 - prior]]
        surprise = np.divide(joint.sum(0), joint, out=np.ones_like(joint), where=joint > 0)
        return float((joint * np.log2(surprise)).sum())


def checked_trials(labels: ArrayLike, scores: ArrayLike) -> tuple[NDArray[np.bool_], Doubles]:
    """Return which trials are targets, and their scores, once both are known to be usable."""
    marks, values = arguments.numeric("labels", labels), arguments.numeric("scores", scores)
    if marks.ndim != 1 or marks.shape != values.shape:
        raise InputError(
            f"labels and scores must both have shape (trials,), not {marks.shape} and "
            f"{values.shape}"
        )
    is_target = marks == 1
    targets, marked = np.count_nonzero(is_target), np.count_nonzero(marks)
    if marked > targets and np.count_nonzero(marks == -1) + targets < len(marks):
        raise InputError("labels must be 1 for a target trial, and either 0 or -1 for the others")
    if targets in (0, len(marks)):
        raise InputError(
            f"needs both kinds of trial, not {targets} target and {len(marks) - targets} non-target"
        )
    values = values.astype(np.float64, copy=False)
    moderate = -1e300 < values.min() <= values.max() < 1e300
    if not (moderate or (np.abs(values[~np.isinf(values)]) < 1e300).all()):
        raise InputError("scores holds NaN, or a finite value past 1e300")
    return is_target, values


def split(labels: ArrayLike, scores: ArrayLike, scale: float = 1.0) -> tuple[Doubles, Doubles]:
    """Return copies of the targets' scores and the non-targets', times `scale`."""
    is_target, values = checked_trials(labels, scores)
    values = values if scale == 1 else values * scale
    return values[is_target], values[~is_target]


def bits(log_odds: Doubles) -> Doubles:
    """The cost, log2(1 + exp(-x)), of giving these natural-log odds to what is true."""
    cost: Doubles = np.log1p(np.exp(-np.abs(log_odds)))
    cost -= np.minimum(log_odds, 0)
    return cost / math.log(2)


def _mean_bits(log_odds: Doubles) -> float:
    """`bits(log_odds).mean()`, in blocks that stay in the cache. It overwrites `log_odds`."""
    total = 0.0
    for start in range(0, len(log_odds), 2**14):
        block = log_odds[start : start + 2**14]
        total -= np.minimum(block, 0).sum()
        np.exp(np.negative(np.abs(block, out=block), out=block), out=block)
        block += 1
        # One logarithm serves 512 trials: their factors, at most 2 each, cannot overflow.
        whole = len(block) // 512 * 512
        total += np.log(block[:whole].reshape(512, -1).prod(axis=0)).sum()
        total += math.log(block[whole:].prod())
    return float(total) / len(log_odds) / math.log(2)


def _nats(base: float) -> float:
    return math.log(arguments.number("base", base, 1.001, 1e6))
