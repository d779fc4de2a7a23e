"""Finds where a shift changes during a recording."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.voice.head import Indices

_LEVELS = np.arange(-14.0, 14.5)


@dataclass(frozen=True)
class ChangeFinder:
    """Fits a staircase to the networks' votes on the shift, by Viterbi's search."""

    block_frames: int
    """So many speech frames are one step of the search."""
    spread: float
    """How far, in semitones, a block's vote strays from the shift. Far misses count for little."""
    penalty: float
    """What a change costs, in nats."""
    least_semitones: float
    """A voice wanders by itself, so stretches that differ by less are one."""
    least_frames: int
    """A stretch needs so much speech for an estimate of its own."""

    def __post_init__(self) -> None:
        arguments.integer("block_frames", self.block_frames, 1)
        arguments.number("spread", self.spread, 0.01)

    def blocks(self, votes: Floats, rows: Indices, frames: Indices) -> Doubles:
        """For each block of a passage's speech `frames`: its first, its shift and a weight.

        `votes` and `rows` are from `polled`. The sexes are averaged, since only changes matter.
        """
        own, firsts = rows // self.block_frames, frames[:: self.block_frames]
        weighted = np.bincount(own, votes[:, 0] + votes[:, 1], len(firsts))
        weights = np.bincount(own, votes[:, 2] + votes[:, 3], len(firsts)) + 1e-12
        return np.array([firsts, weighted / weights, weights]).T

    def starts(self, shifts: Doubles, weights: Doubles) -> list[int]:
        """The blocks at which a new shift starts, after the first."""
        fewest = -(-self.least_frames // self.block_frames)
        if len(shifts) < 2 * fewest:
            return []
        edges = [0, *self._steps(shifts, weights / weights.mean()), len(shifts)]
        if len(edges) == 2:
            return []
        levels = [np.median(shifts[start:end]) for start, end in pairwise(edges)]
        while len(edges) > 2:
            lengths, steps = np.diff(edges), np.abs(np.diff(levels))
            # A stretch that is too short joins the neighbour that is more like it.
            short = np.minimum(lengths[:-1], lengths[1:]) < fewest
            if not (weak := short | (steps < self.least_semitones)).any():
                break
            joined = int(np.where(weak, steps, np.inf).argmin())
            del edges[joined + 1]
            levels[joined : joined + 2] = [np.median(shifts[edges[joined] : edges[joined + 1]])]
        return edges[1:-1]

    def _steps(self, shifts: Doubles, weights: Doubles) -> list[int]:
        misses = (shifts[:, None] - _LEVELS) / self.spread
        logs = -np.minimum(weights, 2)[:, None] * np.log1p(misses**2)
        return _native.hmm.likeliest_changes(np.ascontiguousarray(logs), self.penalty)
