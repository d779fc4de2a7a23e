"""From a recording to the frames that a background model sees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.activity import detect_speech
from voxtrace.dsp.cepstra import cmvn, deltas, mfcc
from voxtrace.errors import RefusalError, naming
from voxtrace.io.corpus import as_audio

MIN_SPEECH_SECONDS = 0.5


@dataclass(frozen=True)
class FrontEnd:
    """MFCCs with their differences. Call it on a path, a `Recording` or an `Audio`.

    A two-dimensional array is taken for (frames, dimensions) features, and passes through.
    """

    sample_rate: int
    n_mfcc: int
    n_filters: int
    frame_ms: float
    hop_ms: float
    preemphasis: float
    differences: int
    """1 for deltas, 2 for their deltas as well."""
    speech_only: bool
    """Whether to drop pauses, and normalise the rest to mean 0 and variance 1."""

    def __call__(self, source: Any) -> Floats:
        if isinstance(source, np.ndarray):
            return _given(source)
        audio = as_audio(source, self.sample_rate)
        grid: dict[str, Any] = {"frame_ms": self.frame_ms, "hop_ms": self.hop_ms}
        speech = detect_speech(audio.samples, self.sample_rate, **grid)
        if (seconds := speech.sum() * self.hop_ms / 1000) < MIN_SPEECH_SECONDS:
            with naming("audio" if hasattr(source, "samples") else _name(source)):
                raise RefusalError(
                    f"{seconds:.1f} s of speech; a speaker model needs {MIN_SPEECH_SECONDS} s"
                )
        columns = [
            mfcc(
                audio.samples,
                self.sample_rate,
                n_mfcc=self.n_mfcc,
                n_filters=self.n_filters,
                preemphasis=self.preemphasis,
                **grid,
            )
        ]
        for _ in range(arguments.integer("differences", self.differences, 0, 2)):
            columns.append(deltas(columns[-1]))
        frames = np.hstack(columns)
        return cmvn(frames[speech]) if self.speech_only else frames


def _name(source: Any) -> object:
    return source.name if hasattr(source, "speaker") else source


def _given(frames: NDArray[Any]) -> Floats:
    checked = arguments.array("features (give samples as voxtrace.Audio)", frames, 2)
    if not checked.size:
        raise RefusalError(f"features of shape {checked.shape} hold no frame")
    return checked


@dataclass(frozen=True)
class Preset:
    """The settings of a supervector system that a caller leaves open."""

    front_end: FrontEnd
    n_components: int
    relevance: float


PRESETS = {
    "default": Preset(FrontEnd(16_000, 24, 40, 25.0, 10.0, 0.97, 1, True), 256, 4.0),
    "xing2010": Preset(FrontEnd(11_025, 13, 26, 30.0, 15.0, 0.95, 2, False), 1024, 16.0),
}
