"""Predicts what an encoder would give for a voice at another shift, without running it again.

A shift turns every speaker's embedding in much the same way, so a linear map can follow it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Floats
from voxtrace.dsp.products import matmul
from voxtrace.errors import InputError
from voxtrace.models.nap import eigen
from voxtrace.speaker.back_end import unit

LADDER = np.arange(-3.0, 4.0)
"""The shifts at which training embeds each voice, in semitones."""
_RIDGE = 2.0
"""With few voices, this holds a map to changing nothing."""
_LEAST_ERROR = np.float32(1e-3)


@dataclass(frozen=True, eq=False)
class ShiftMaps:
    """One map for each whole number of semitones, from the farthest down to the farthest up."""

    changes: Floats
    """(maps, dimensions + 1, dimensions): what to add to a unit embedding, given it and a 1."""
    errors: Floats
    """The mean square that each left in training."""

    def __post_init__(self) -> None:
        maps, width = len(self.errors), self.changes.shape[-1]
        fits = self.changes.shape == (maps, width + 1, width) and self.errors.ndim == 1
        if not fits or maps % 2 == 0 or not (self.errors >= _LEAST_ERROR).all():
            raise InputError("the parts of the maps of shifts do not fit together")

    @classmethod
    def fit(cls, ladders: Floats) -> Self:
        """From (voices, shifts, dimensions) unit embeddings, at successive semitones."""
        _, rungs, width = ladders.shape
        changes, errors = [], []
        for step in range(1 - rungs, rungs):
            starts = np.arange(max(0, -step), rungs - max(0, step))
            before, after = (ladders[:, starts + x].reshape(-1, width) for x in (0, step))
            given, wanted = _with_ones(before), after - before
            spreads, axes = eigen(matmul(given.T, given).astype(np.float64))
            inverse = np.einsum("ia,ja->ij", axes / (spreads + _RIDGE), axes).astype(np.float32)
            # Half precision halves the file.
            change = matmul(inverse, matmul(given.T, wanted)).astype(np.float16).astype(np.float32)
            changes.append(change)
            errors.append(np.sum((matmul(given, change) - wanted) ** 2) / max(1, len(given)))
        return cls(np.array(changes), np.array(errors, np.float32).clip(_LEAST_ERROR))

    def predicted(self, embeddings: Floats, steps: NDArray[np.intp]) -> Floats:
        """One embedding from several of a voice, which each lack so many semitones of its shift."""
        reach = len(self.errors) // 2
        maps, rows = steps.clip(-reach, reach) + reach, unit(embeddings)
        moved = rows + np.einsum("ri,rij->rj", _with_ones(rows), self.changes[maps])
        return np.asarray(np.average(moved, axis=0, weights=self.errors[maps] ** -2))


def _with_ones(rows: Floats) -> Floats:
    return np.pad(rows, ((0, 0), (0, 1)), constant_values=1)
