"""Groups voices by their likelihood ratios, with no threshold to choose."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from voxtrace.arguments import Floats


def grouped(log_ratios: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """From a symmetric matrix of ln LRs: each voice's group, and an order that keeps like near.

    Groups are joined by their mean ln LR. Among K speakers, two voices are one person's at odds of
    about 1 to K beforehand, so they need a ratio of K. The mean over larger groups errs less, and
    counts as many times as the harmonic mean of their sizes.

    >>> ratios = np.float32([[0, 5, -5], [5, 0, -4], [-5, -4, 0]])
    >>> first, second, third = grouped(ratios)[0]
    >>> bool(first == second != third)
    True
    """
    if (count := len(log_ratios)) < 2:
        return np.zeros(count, np.intp), np.arange(count)
    top = float(log_ratios.max())
    tree = hierarchy.linkage(top - squareform(log_ratios, checks=False).astype(float), "average")
    joined, means = tree[:, :2].astype(np.intp), top - tree[:, 2]
    sizes = np.r_[np.ones(count), tree[:, 3]][joined]
    speakers = max(2, count - int(np.sum(means > 0)))
    is_one = means * 2 / (1 / sizes).sum(axis=1) >= np.log(speakers)
    # From the root down, each node goes with the highest one above it that is one speaker.
    owners, is_owned = np.arange(2 * count - 1), np.zeros(2 * count - 1, bool)
    for step in reversed(range(count - 1)):
        if is_owned[count + step] or is_one[step]:
            owners[joined[step]], is_owned[joined[step]] = owners[count + step], True
    return owners[:count], hierarchy.leaves_list(tree)
