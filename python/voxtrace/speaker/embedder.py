"""What a comparison needs of any way to turn speech into a vector."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles, Floats
from voxtrace.speech.front_end import FrontEnd, Passage
from voxtrace.speech.passages import Speech

Windows = NDArray[np.intp]
"""For each window, its first speech frame and its end, as places in `Passage.frames`."""


class Embedder(Protocol):
    """A kind is a frozen record that subclasses this, which lets a model file hold it."""

    front_end: FrontEnd
    """What makes the passages that it takes."""

    @property
    def dimensions(self) -> int:
        """The length of an embedding."""

    def embed(self, speech: Speech, shifts: Doubles) -> Floats:
        """Return (shifts, dimensions): the voice with each shift, in semitones, undone."""

    def embed_windows(self, passage: Passage, windows: Windows, semitones: float = 0.0) -> Floats:
        """Return (windows, dimensions) for short, overlapping stretches of a passage's speech."""

    def describe(self) -> str:
        """In words, for a report."""
