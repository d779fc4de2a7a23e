"""A recording as the comparison sees it, and the score of each pair of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles, Floats
from voxtrace.speaker.back_end import Prints
from voxtrace.voice.voice_model import Assessment

_WIDEBAND_HZ = 4400
_WIDE_SHARE = 0.7
_SHARPNESS = 1.5
"""About how many nats of evidence one unit of score is, when it competes with a shift's prior."""
_TILE_ROWS = 768


@dataclass(frozen=True, eq=False)
class Voiceprint:
    """One recording, embedded once for each shift that it may have."""

    assessment: Assessment
    log_weights: Floats
    """The log probability of each of those shifts."""
    narrow: Prints
    wide: Prints | None
    """None if the recording has only a telephone's band."""
    occupancy: Floats
    """How much each component of the narrow band was heard, at the likeliest shift."""


def restored_bandwidth(found: Assessment) -> float:
    """The bandwidth in hertz that survives both the shift and its undoing."""
    return found.quality.bandwidth_hz * min(1.0, 2 ** (-found.posterior.semitones / 12))


def is_wideband(found: Assessment) -> bool:
    """Whether the wide band has anything to add."""
    return restored_bandwidth(found) >= _WIDEBAND_HZ


def trial_scores(
    prints: Sequence[Voiceprint], known: NDArray[np.intp], questioned: NDArray[np.intp]
) -> Doubles:
    """Score the pairs that two arrays of indices name. No score depends on the other pairs."""
    scores = np.empty(len(known))
    rows = np.array([len(own.log_weights) for own in prints])
    for trials, left in _tiles(known, rows):
        ours = _Stack([prints[i] for i in left])
        for inner, right in _tiles(questioned[trials], rows):
            tile, chosen = ours.against(_Stack([prints[i] for i in right])), trials[inner]
            places = left.searchsorted(known[chosen]), right.searchsorted(questioned[chosen])
            scores[chosen] = tile[places]
    return scores


def _tiles(
    indices: NDArray[np.intp], rows: NDArray[np.intp]
) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Groups of positions in `indices`, each with its distinct values, of a bounded size."""
    used = np.bincount(indices, minlength=len(rows)) > 0
    tile_of = (np.cumsum(rows * used) // _TILE_ROWS).astype(np.uint16)
    order = np.argsort(tile_of[indices], kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(tile_of[indices])))
    return [(g, np.flatnonzero(used & (tile_of == i))) for i, g in enumerate(groups) if len(g)]


class _Stack:
    """The candidate shifts of several recordings, as rows."""

    def __init__(self, prints: Sequence[Voiceprint]) -> None:
        counts = [len(own.log_weights) for own in prints]
        self.starts = np.cumsum(counts) - counts
        self.log_weights = np.concatenate([own.log_weights for own in prints])
        self.narrow = Prints.joined([own.narrow for own in prints])
        wide = [own.wide for own in prints if own.wide]
        self.wide = Prints.joined(wide) if wide else None
        self.wide_rows = np.flatnonzero(np.repeat([bool(own.wide) for own in prints], counts))

    def against(self, other: "_Stack") -> Doubles:
        """Sum the evidence over shifts, each by its probability, as a likelihood ratio does."""
        scores = self.narrow.scores(other.narrow).astype(np.float64)
        if self.wide and other.wide:
            both = np.ix_(self.wide_rows, other.wide_rows)
            scores[both] += _WIDE_SHARE * (self.wide.scores(other.wide) - scores[both])
        logs = _SHARPNESS * scores.clip(-400, 400) + self.log_weights[:, None] + other.log_weights
        sums = np.add.reduceat(np.add.reduceat(np.exp(logs), self.starts), other.starts, axis=1)
        return np.asarray(np.log(sums) / _SHARPNESS)
