"""Stresses, within each mixture component, the features that tell speakers apart.

MAP adaptation trusts all features alike, but words and noise move some far more than voices do.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.models.discriminant import axes_of, group_means, scatters
from voxtrace.speaker.back_end import unit

_SPEAKERS_PER_FEATURE = 0.5
"""With fewer speakers than this, shrinkage outweighs what they show."""


@dataclass(frozen=True, eq=False)
class Weighting:
    """Call it on (n, components * features) supervectors. The results have length 1."""

    centres: Floats
    matrices: Floats
    """(components, features), and (components, features, features)."""

    def __post_init__(self) -> None:
        if self.matrices.shape != (*self.centres.shape, self.centres.shape[1]):
            raise InputError("the parts of a weighting do not fit together")

    @classmethod
    def fit(cls, rows: NDArray[Any], groups: NDArray[np.intp], components: int) -> Self:
        """Learn from supervectors, and the number of each one's speaker."""
        means = group_means(rows, groups).reshape(-1, components, rows.shape[1] // components)
        offsets, matrices = rows.reshape(len(rows), *means.shape[1:]), []
        shrinkage = _SPEAKERS_PER_FEATURE * means.shape[2] / len(means)
        for i in range(components):
            between, within = scatters(offsets[:, i].astype(np.float32), means[groups, i])
            between += shrinkage * np.diag(between).mean() * np.eye(len(between))
            axes, ratios = axes_of(between, within, shrinkage)
            matrices.append(axes * np.sqrt(ratios))
        # Half precision costs no accuracy, and halves the file.
        halved = (np.array(matrices) / (np.abs(matrices).max() + 1e-30)).astype(np.float16)
        return cls(means.mean(axis=0), halved.astype(np.float32))

    def __call__(self, rows: NDArray[Any]) -> Floats:
        offsets = rows.reshape(len(rows), *self.centres.shape) - self.centres
        weighted = np.empty_like(offsets)
        np.matmul(offsets.transpose(1, 0, 2), self.matrices, out=weighted.transpose(1, 0, 2))
        return unit(weighted.reshape(len(rows), -1))
