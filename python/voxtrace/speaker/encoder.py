"""A neural speaker encoder in an ONNX file, run by onnxruntime."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.envelope import EnvelopeShift
from voxtrace.errors import RefusalError, naming
from voxtrace.io.encoder_files import EncoderFile
from voxtrace.io.paths import PathLike
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.eight_bits import Span
from voxtrace.speaker.embedder import Embedder, Windows
from voxtrace.speaker.encoder_input import EncoderInput
from voxtrace.speaker.encoder_session import Session, session_of
from voxtrace.speech.front_end import CASEWORK, RATE, FrontEnd, Passage
from voxtrace.speech.passages import Speech

_BATCH_FRAMES = 1200
"""Larger batches fall out of the processor's cache, and take longer for each frame."""


@dataclass(frozen=True)
class NeuralEmbedder(Embedder):
    """The network itself stays in its file, and is loaded once for each process."""

    front_end: FrontEnd
    file: EncoderFile
    input: EncoderInput
    outputs: int
    pause_reach: int = 10
    """So many frames of a pause stay on each side of speech. In noise they hold its soft sounds."""
    piece_frames: tuple[int, int] = (50, 1200)
    """Less speech is repeated up to the first length, and more is cut into pieces of the second."""
    window_frames: int = 100
    window_hop: int = 50
    """The speech frames that the network takes for `embed_windows`, and how far apart."""
    spans: tuple[Span, ...] = ()
    """With these, the network runs in 8 bits."""

    def __post_init__(self) -> None:
        arguments.integer("the longest piece", self.piece_frames[1], 2)
        arguments.integer("window_hop", self.window_hop, 1, self.window_frames)

    @classmethod
    def open(cls, given: PathLike) -> Self:
        """From a file, a folder or a name on the Hugging Face hub, which is downloaded."""
        file = EncoderFile.find(given)
        session = session_of(file)
        with naming(given):
            settings = session.stated_input()
        # Two shapes show whether it takes any length and any batch, and gives one vector for each.
        rng, shapes = np.random.default_rng(0), [(2, min(cls.piece_frames)), (1, cls.window_frames)]
        for shape in shapes:
            levels = rng.random((*shape, settings.filters), np.float32)
            found = session.embeddings(settings, levels)
        return cls(CASEWORK, file, settings, found.shape[1])

    def load(self) -> Session:
        """Raises an `InputError` if the file is missing or has changed."""
        return session_of(self.file, self.spans)

    @property
    def dimensions(self) -> int:
        return self.outputs

    def embed(self, speech: Speech, shifts: Doubles, f0_beyond: float = 0.0) -> Floats:
        """`f0_beyond` is how many semitones farther F0 was moved than the formants."""
        sums = [
            [self._summed(passage, shift, f0_beyond) for shift in shifts]
            for passage in speech.passages(self.front_end)
            if len(passage.frames)
        ]
        if not sums:
            raise RefusalError("no speech: nothing in it stands clear of the noise")
        return unit(np.sum(sums, axis=0))

    def embed_windows(self, passage: Passage, windows: Windows, semitones: float = 0.0) -> Floats:
        """The network is dear, so it runs on a coarse grid, and each window lies between two."""
        levels = self.input.levels(passage.samples, semitones)[passage.frames]
        length = min(self.window_frames, len(levels))
        starts = _spread(len(levels) - length, self.window_hop)
        places = np.interp((windows.sum(axis=1) - length) / 2, starts, np.arange(len(starts)))
        around = np.array([np.floor(places), np.ceil(places)], np.intp)
        needed, rows = np.unique(around.ravel(), return_inverse=True)
        before, after = self._pieces(levels, starts[needed], length)[rows.reshape(around.shape)]
        return np.asarray(before + (places - around[0])[:, None] * (after - before), np.float32)

    def describe(self) -> str:
        return f"the neural encoder {self.file.describe()}{' in 8 bits' if self.spans else ''}"

    def _summed(self, passage: Passage, semitones: float, f0_beyond: float) -> Floats:
        """The embedding of a passage, times its number of frames."""
        samples = passage.samples
        if f0_beyond:  # bring the formants along, and one move of the filters undoes both
            [samples] = EnvelopeShift(RATE, 2 ** (f0_beyond / 12))(samples[None])
        levels = self.input.levels(samples, float(semitones + f0_beyond))
        near = passage.frames[:, None] + np.arange(-self.pause_reach, self.pause_reach + 1)
        levels = levels[np.unique(near.clip(0, len(levels) - 1))]
        count = -(-len(levels) // self.piece_frames[1])
        length = len(levels) // count
        return np.asarray(length * self._pieces(levels, length * np.arange(count), length).sum(0))

    def _pieces(self, levels: Floats, starts: NDArray[np.intp], length: int) -> Floats:
        """A unit embedding for the `length` frames from each start."""
        offsets = np.arange(max(length, self.piece_frames[0])) % length
        size = max(1, _BATCH_FRAMES // len(offsets))
        batches = (
            levels[starts[i : i + size, None] + offsets] for i in range(0, len(starts), size)
        )
        session = self.load()
        return unit(np.vstack([session.embeddings(self.input, batch) for batch in batches]))


def _spread(last: int, most_apart: int) -> NDArray[np.intp]:
    """Evenly spaced whole numbers from 0 to `last`."""
    return np.linspace(0, last, -(-last // most_apart) + 1).astype(np.intp)
