"""Tells a voice from music, from a crowd and from noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.models.hmm import runs, state_posteriors
from voxtrace.models.network import Network, softmax
from voxtrace.speech.texture import CELL_SECONDS, textures

KINDS = ("speech", "music", "crowd", "noise")
"""Speech includes its pauses, silence, and whatever lies faintly under it."""
SPEECH, MUSIC, CROWD, NOISE = range(len(KINDS))
_SILENT_DB, _FAINT_ODDS = 65, 3


@dataclass(frozen=True, eq=False)
class ContentModel:
    """A network's opinion of each fifth of a second, smoothed by an HMM."""

    network: Network
    doubt: float
    """No kind is less probable than this in one cell, so no moment outweighs its surroundings."""
    weight: float
    """Neighbouring cells share their context, so each counts for only so much."""
    handicaps: tuple[float, ...]
    """For each kind, in nats a cell. To lose speech is the worse mistake."""
    music_once_found: float
    """The handicap of music in audio that already holds some."""
    faint_db: float
    """What lies so far under the loudest cell is more likely a room's hum than music."""
    change: float
    """The probability that a new kind starts with a cell."""
    least_seconds: float
    """Anything shorter amid speech is taken for a part of it."""

    def __post_init__(self) -> None:
        arguments.number("doubt", self.doubt, 1e-30, 1)
        if {self.network.n_outputs, len(self.handicaps)} != {len(KINDS)}:
            raise InputError(f"the content network must have {len(KINDS)} outputs")

    def kinds(self, samples: Floats) -> tuple[NDArray[np.intp], Floats]:
        """For each `CELL_SECONDS` of audio at 16 kHz, its place in `KINDS`.

        Also returns the probability of speech that each has by itself.
        """
        measures, levels = textures(samples)
        shares = softmax(self.network(measures))
        is_faint, is_silent = levels < -self.faint_db, levels < -_SILENT_DB
        if is_faint.any():
            shares[is_faint, NOISE] += shares[is_faint, MUSIC]
            shares[is_faint, MUSIC] = shares[is_faint, NOISE] / _FAINT_ODDS
        logs = np.log(shares + self.doubt) - self.handicaps
        logs[is_silent] = 0
        if MUSIC in (kinds := self._smoothed(logs)):
            logs[~is_faint, MUSIC] += self.handicaps[MUSIC] - self.music_once_found
            kinds = self._smoothed(logs)
        if (kinds == SPEECH).all():
            return kinds, shares[:, SPEECH]
        # A word in a long silence is too short to move the HMM, and noise hides none.
        remarks = np.convolve(shares[:, SPEECH] > 0.5, np.ones(3))[1:-1] > 0
        return np.where(is_silent | (remarks & (kinds == NOISE)), SPEECH, kinds), shares[:, SPEECH]

    def _smoothed(self, logs: Doubles) -> NDArray[np.intp]:
        posteriors = state_posteriors(self.weight * logs, self.change)
        is_other = posteriors[:, SPEECH] < 0.5
        if not is_other.any():
            return np.full(len(logs), SPEECH, np.intp)
        for start, end, _ in runs(is_other.astype(np.intp)):
            # At an edge of the audio, the rest of the stretch may lie beyond it.
            inner_edges = (start > 0) + (end < len(is_other))
            if (end - start) * CELL_SECONDS < self.least_seconds * inner_edges / 2:
                is_other[start:end] = False
        posteriors[:, SPEECH] = 0
        return np.where(is_other, posteriors.argmax(axis=1), SPEECH)
