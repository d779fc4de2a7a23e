"""A recording in memory, and reading one."""

from dataclasses import dataclass

import numpy as np

from voxtrace import arguments, limits
from voxtrace.arguments import Floats
from voxtrace.dsp.resampling import resample
from voxtrace.io.formats import decoder_for
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.selection import time_range
from voxtrace.io.stream import Stream


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono float32 samples of shape (samples,), and their rate in hertz.

    >>> Audio([0.0] * 4000, 8000).seconds
    0.5
    """

    samples: Floats
    sample_rate: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "samples", arguments.samples(self.samples))
        object.__setattr__(self, "sample_rate", arguments.rate(self.sample_rate))

    @property
    def seconds(self) -> float:
        """The duration."""
        return len(self.samples) / self.sample_rate

    def resampled(self, sample_rate: int | None) -> "Audio":
        """The same sound at another rate; None keeps this one."""
        if sample_rate is None or arguments.rate(sample_rate) == self.sample_rate:
            return self
        return Audio(resample(self.samples, self.sample_rate, sample_rate), sample_rate)


def load(
    path: PathLike,
    sample_rate: int | None = None,
    channel: int | None = None,
    *,
    start: float | None = None,
    end: float | None = None,
    one_speaker: bool = False,
) -> Audio:
    """Read a recording, or the sound of a video, as mono at `sample_rate` (default: its own).

    The format is found from the contents. Channels count from 0; with none chosen they are mixed.
    `start` and `end` are in seconds. With `one_speaker`, the clearest channel is taken, and
    channels that hold different speakers raise a `RefusalError`. A truncated or damaged file raises
    an `InputError`.

    >>> from voxtrace.io import examples
    >>> load(examples.folder() / "john-1.opus", 8000, end=2.0).samples.shape
    (16000,)
    """
    ranges = [time_range(start, end)]
    stream = Stream(as_path(path), channel=channel, ranges=ranges, one_speaker=one_speaker)
    # The stream has checked every block, and a second look would add a fifth to reading a WAV.
    audio = object.__new__(Audio)
    vars(audio).update(
        samples=stream.read(sample_rate), sample_rate=int(sample_rate or stream.sample_rate)
    )
    return audio


def load_channels(
    path: PathLike, start: float = 0.0, seconds: float | None = None
) -> tuple[Floats, int]:
    """Read a file as (channels, samples), with its rate. Times are rounded down to samples."""
    with decoder_for(as_path(path)) as decoder:
        rate, channels = decoder.sample_rate, decoder.channels
        decoder.skip_to(int(start * rate))
        if seconds is None:
            arguments.within_memory("it", ((decoder.frames or 0) - decoder.position) * channels)
        most = limits.MAX_VALUES // channels + 1
        frames = decoder.read(most if seconds is None else min(most, int(seconds * rate)))
        return np.require(arguments.array("it", frames.T), requirements="W"), rate
