"""A recording as the comparison sees it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Floats
from voxtrace.speaker.back_end import Prints
from voxtrace.speech.scene import Scene
from voxtrace.voice.voice_model import Assessment


@dataclass(frozen=True, eq=False)
class Voiceprint:
    """One recording, embedded once for each shift that it may have."""

    assessment: Assessment
    log_weights: Floats
    """The log probability of each of those shifts."""
    bands: tuple[Prints | None, ...]
    """None for a band that the speech does not reach."""
    wideband: bool
    novelty: float
    scene: Scene
    cautions: tuple[str, ...] = ()
    """What is doubtful in the selection that it was made from."""
    name: str | None = None
    """That of its recording, for messages."""
    parted: bool = False
    """Whether it is one of several voices that were told apart automatically."""
    embeddings: tuple[NDArray[np.int8] | None, ...] = ()
    """What `bands` was made from, if it was kept for an adapted back end."""


def restored_bandwidth(assessment: Assessment) -> float:
    """The bandwidth in hertz that survives both the shift and its undoing."""
    return assessment.quality.bandwidth_hz * min(1.0, 2 ** (-assessment.posterior.semitones / 12))
