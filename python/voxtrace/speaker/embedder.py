"""What a comparison needs of any way to turn speech into a vector."""

from typing import Protocol

from voxtrace.arguments import Doubles, Floats
from voxtrace.speech.passages import Speech


class Embedder(Protocol):
    """A kind is a frozen record that subclasses this, which lets a model file hold it."""

    @property
    def dimensions(self) -> int:
        """The length of an embedding."""

    def embed(self, speech: Speech, shifts: Doubles) -> Floats:
        """Return (shifts, dimensions): the voice with each shift, in semitones, undone."""

    def describe(self) -> str:
        """In words, for a report."""
