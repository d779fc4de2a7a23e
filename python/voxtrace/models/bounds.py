"""Empirical lower and upper bounds for likelihood ratios (ELUB: Vergeer et al., 2016).

Past them, someone who trusted the ratios would decide worse than someone who ignored them.
"""

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles

LEAST_SPEAKERS = 10
"""The trials of fewer voices, however many, say how those voices compare and little else."""
_THRESHOLDS = np.arange(1, 901) / 100


def elub(same: NDArray[np.bool_], log10_lr: Doubles, counts: tuple[int, int]) -> Doubles:
    """The least and the greatest log10 LR that trials of both kinds support.

    `counts` says how many independent trials those of one speaker, and of two, are worth. One more
    of each kind is taken to be utterly misleading. Neither bound is nearer to 0 than 0.01.
    """
    true, false = log10_lr[same], log10_lr[~same]
    return np.array([-_upper(-false, -true, *counts[::-1]), _upper(true, false, *counts)])


def _upper(true: Doubles, false: Doubles, true_count: int, false_count: int) -> float:
    below_true, below_false = (np.sort(x).searchsorted(_THRESHOLDS) / len(x) for x in (true, false))
    misses = (true_count * below_true + 1) / (true_count + 1)
    false_alarms = (false_count * (1 - below_false) + 1) / (false_count + 1)
    # At these thresholds, ignoring the evidence means never accepting, which costs 1.
    pays = misses + 10**_THRESHOLDS * false_alarms <= 1
    return float(_THRESHOLDS[max(0, int(pays.argmin()) - 1)])
