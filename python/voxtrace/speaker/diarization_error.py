"""How far found turns are from true ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from voxtrace import arguments
from voxtrace.arguments import Doubles
from voxtrace.io.selection import Segment, Segments


class DiarizationError(NamedTuple):
    """Seconds of each kind of error. Where two people speak, each counts."""

    missed: float
    false_alarm: float
    confused: float
    speech: float
    """All the true speech that was scored."""

    @property
    def rate(self) -> float:
        """The diarization error rate, as a fraction; NaN with no speech."""
        wrong = self.missed + self.false_alarm + self.confused
        return wrong / self.speech if self.speech else np.nan


def diarization_error(truth: Segments, found: Segments, *, collar: float = 0.0) -> DiarizationError:
    """NIST's measure, with the labels paired as well as they can be.

    `collar` seconds on each side of every true start and end are not scored.

    >>> diarization_error([(0, 4, "ann"), (4, 10, "bob")], [(0, 5, "S1"), (5, 9, "S2")]).rate
    0.2
    """
    truth, found = Segments.of(truth), Segments.of(found)
    reach = arguments.number("collar", collar, 0)
    collars = Segments(Segment(edge - reach, edge + reach) for x in truth for edge in x[:2])
    edges = np.unique([edge for x in (*truth, *found, *collars) for edge in x[:2]])
    seconds = np.diff(edges) * ~_activity(collars, edges).any(axis=0)
    true, guessed = _activity(truth, edges), _activity(found, edges)
    shared = (true * seconds) @ guessed.T
    speakers, answers = true.sum(axis=0), guessed.sum(axis=0)
    right = shared[linear_sum_assignment(-shared)].sum()
    return DiarizationError(
        float((speakers - answers).clip(0) @ seconds),
        float((answers - speakers).clip(0) @ seconds),
        max(0.0, float(np.minimum(speakers, answers) @ seconds - right)),
        float(speakers @ seconds),
    )


def _activity(segments: Segments, edges: Doubles) -> NDArray[np.bool_]:
    """For each label, whether it is active between each two neighbouring `edges`."""
    rows = {label: row for row, label in enumerate(dict.fromkeys(x.label for x in segments))}
    active = np.zeros((len(rows), max(0, len(edges) - 1)), bool)
    for start, end, label in segments:
        active[rows[label], edges.searchsorted(start) : edges.searchsorted(end)] = True
    return active
