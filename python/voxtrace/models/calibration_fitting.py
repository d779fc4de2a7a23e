"""Fits a calibration, and its bounds, to trials."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special
from threadpoolctl import ThreadpoolController

from voxtrace.arguments import Doubles
from voxtrace.models.bounds import LEAST_SPEAKERS, elub
from voxtrace.models.calibration import Calibration, Terms, under
from voxtrace.models.pairs import Pairs

_SOFTNESS = 0.25


def fit_calibration(
    pairs: Pairs,
    scores: Doubles,
    terms: Terms | None = None,
    weights: Doubles | None = None,
    ceilings: Doubles | float = np.inf,
    kept: float = 1.0,
) -> Calibration:
    """Minimise Cllr, by default with both kinds of trial weighing the same.

    Ratios will be held `under` the `ceilings`, so what a trial has beyond its own hardly counts. As
    in the bounds, a speaker may mislead, which keeps the slope finite on a few well-separated ones.
    """
    named = {"constant": np.ones(len(scores)), **(terms or {})}
    values, same = np.stack(list(named.values()), axis=1), pairs.same
    counts = pairs.speaker_counts(np.ones(len(same), bool))
    scale, doubt = max(scores.std(), 1e-9), 0.1 / (np.array(counts) + 2)
    standard, truth = scores / scale, np.where(same, 1 - doubt[0], doubt[1])
    weights = balanced(same, np.zeros(len(same), np.intp)) if weights is None else weights
    weights = weights / weights.sum()
    penalty = np.tile(np.r_[1e-6, np.full(len(named) - 1, 0.005 / counts[0])], 2)

    def cost(parameters: Doubles) -> tuple[float, Doubles]:
        slope, offset = parameters.reshape(2, -1) @ values.T
        scaled = np.exp(slope.clip(-50, 50)) * standard
        ratios = under(scaled + offset, ceilings, kept)
        miss = weights * (special.expit(ratios) - truth) * np.where(ratios > ceilings, kept, 1)
        loss = weights @ (np.logaddexp(0, ratios) - truth * ratios) + penalty @ parameters**2
        return loss, np.r_[(miss * scaled) @ values, miss @ values] + 2 * penalty * parameters

    with _thread_pools().limit(limits=1, user_api="blas"):  # the same bits at any thread count
        fitted = optimize.minimize(cost, np.zeros(len(penalty)), jac=True, method="BFGS")
    slope, offset = fitted.x.reshape(2, -1)
    slope[0] -= np.log(scale)
    unbounded = Calibration(tuple(named), slope, offset, np.array([[-9.0, 9.0]]), _SOFTNESS)
    log10_lr = unbounded.unbounded(scores, terms) / np.log(10)
    return replace(unbounded, limits=elub(same, log10_lr, counts)[None])


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the libraries takes longer than a fit, and a validation makes a hundred of those."""
    return ThreadpoolController()


def bounded_by_class(
    calibration: Calibration,
    pairs: Pairs,
    log_ratios: Doubles,
    classes: NDArray[np.intp],
    count: int,
) -> Calibration:
    """Bound each of `count` classes by its own trials. One with too few gets the tightest."""
    limits = {}
    for cell in range(count):
        own = classes == cell
        if min(counts := pairs.speaker_counts(own)) >= LEAST_SPEAKERS:
            limits[cell] = elub(pairs.same[own], log_ratios[own] / np.log(10), counts)
    tightest = np.abs([*limits.values(), *calibration.limits]).min(axis=0) * [-1, 1]
    return replace(calibration, limits=np.array([limits.get(x, tightest) for x in range(count)]))


def balanced(same: NDArray[np.bool_], cells: NDArray[np.intp]) -> Doubles:
    """Weights that are equal for both kinds of trial in a cell. Small cells count less."""
    sizes = np.bincount(2 * cells + same, minlength=2 * cells.max() + 2).reshape(-1, 2)
    weights = np.sqrt(sizes.min(axis=1))[cells] / sizes[cells, same.astype(np.intp)]
    return np.asarray(weights / weights.sum()) if weights.any() else balanced(same, 0 * cells)
