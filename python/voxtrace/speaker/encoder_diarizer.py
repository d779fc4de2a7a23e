"""Who spoke when, with a neural encoder beside the shipped turn model's small network.

The encoder tells voices apart better, and the small network places their changes better.
"""

from dataclasses import dataclass

import numpy as np

from voxtrace.arguments import Doubles, Floats
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.diarization import Diarization
from voxtrace.speaker.diarizer import Diarizer, Heard
from voxtrace.speaker.embedder import Embedder, Windows
from voxtrace.speech.front_end import FrontEnd, Passage
from voxtrace.speech.passages import Speech


@dataclass(frozen=True, eq=False)
class JoinedEmbedder(Embedder):
    """The embeddings of several with one front end, each of length 1, end to end."""

    front_end: FrontEnd
    parts: tuple[Embedder, ...]

    @property
    def dimensions(self) -> int:
        return sum(part.dimensions for part in self.parts)

    def embed(self, speech: Speech, shifts: Doubles) -> Floats:
        return np.hstack([unit(part.embed(speech, shifts)) for part in self.parts])

    def embed_windows(self, passage: Passage, windows: Windows, semitones: float = 0.0) -> Floats:
        return np.hstack([unit(x.embed_windows(passage, windows, semitones)) for x in self.parts])

    def describe(self) -> str:
        return " and ".join(part.describe() for part in self.parts)


@dataclass(frozen=True, eq=False)
class EncoderDiarizer(Diarizer):
    """Leaves to a cheap `scout` what would run the encoder for little gain."""

    scout: Diarizer
    least_scout_odds: float
    """Under these log odds of several voices, a comparison takes the scout's word for one."""

    def screen(self, speech: Speech) -> Diarization:
        found = self.scout.diarize(speech)
        return found if found.several_odds < self.least_scout_odds else self.diarize(speech)

    def slides(self, passage: Passage, heard: Heard, before: slice, after: slice) -> bool:
        return self.scout.slides(passage, heard, before, after)
