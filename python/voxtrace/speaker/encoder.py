"""A neural speaker encoder in an ONNX file, run by onnxruntime."""

import os
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.envelope import EnvelopeShift
from voxtrace.errors import InputError, RefusalError, naming
from voxtrace.io.encoder_files import EncoderFile, from_extra
from voxtrace.io.paths import PathLike, Version, version_of
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.embedder import Embedder, Windows
from voxtrace.speaker.encoder_input import EncoderInput, input_of
from voxtrace.speech.front_end import CASEWORK, RATE, FrontEnd, Passage
from voxtrace.speech.passages import Speech

_BATCH_FRAMES = 1200
"""Larger batches fall out of the processor's cache, and take longer for each frame."""
_FATAL_ONLY = 4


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

    def __post_init__(self) -> None:
        arguments.integer("the longest piece", self.piece_frames[1], 2)
        arguments.integer("window_hop", self.window_hop, 1, self.window_frames)

    @classmethod
    def open(cls, given: PathLike) -> Self:
        """From a file, a folder or a name on the Hugging Face hub, which is downloaded."""
        file = EncoderFile.find(given)
        session = _session(file)
        inputs, outputs = session.get_inputs(), session.get_outputs()
        with naming(given):
            settings = input_of(
                session.get_modelmeta().custom_metadata_map,
                [x.name for x in inputs],
                [x.name for x in outputs],
                width=inputs[0].shape[-1] if inputs and inputs[0].shape else None,
            )
        # Two shapes show whether it takes any length and any batch, and gives one vector for each.
        rng, shapes = np.random.default_rng(0), [(2, min(cls.piece_frames)), (1, cls.window_frames)]
        for shape in shapes:
            found = _run(file, settings, rng.random((*shape, settings.filters), np.float32))
        return cls(CASEWORK, file, settings, found.shape[1])

    def load(self) -> None:
        """Raises an `InputError` now if the file is missing or has changed."""
        _session(self.file)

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
        return f"the neural encoder {self.file.describe()}"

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
        return unit(np.vstack([_run(self.file, self.input, batch) for batch in batches]))


def _spread(last: int, most_apart: int) -> NDArray[np.intp]:
    """Evenly spaced whole numbers from 0 to `last`."""
    return np.linspace(0, last, -(-last // most_apart) + 1).astype(np.intp)


def _run(file: EncoderFile, settings: EncoderInput, levels: Floats) -> Floats:
    """From (pieces, frames, filters) to (pieces, dimensions)."""
    session, (pieces, frames, _) = _session(file), levels.shape
    # NeMo's also take each piece's length, and give their training classes first.
    values = settings.normalised(levels), np.full(pieces, frames, np.int64)
    feed = {x.name: value for x, value in zip(session.get_inputs(), values, strict=False)}
    try:
        [found] = session.run([session.get_outputs()[-1].name], feed)
    except Exception as error:  # onnxruntime's types have no base of their own
        raise InputError(f"{file.name}: fails on {frames} frames: {_reason(error)}") from None
    if np.ndim(found) != 2 or len(found) != pieces or not np.isfinite(found).all():
        raise InputError(f"{file.name}: does not give one finite vector for each piece of speech")
    return np.asarray(found, np.float32)


def _session(file: EncoderFile) -> Any:
    path = file.path
    return _loaded(file, path, path and version_of(path))


@lru_cache(maxsize=2)
def _loaded(file: EncoderFile, _path: PathLike | None, _version: Version) -> Any:
    # onnxruntime reports its use to its makers, unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = from_extra("onnxruntime")
    runtime.disable_telemetry_events()
    options, contents = runtime.SessionOptions(), file.read()
    # Recordings run side by side. A pool of its own would ignore our limit, and hang after a fork.
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    try:
        return runtime.InferenceSession(contents, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise InputError(f"{file.name}: is no usable ONNX network: {_reason(error)}") from None


def _reason(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
