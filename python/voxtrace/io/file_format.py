"""How a recording is stored, as a report states it."""

import math
from dataclasses import dataclass
from typing import Self

from voxtrace.io.formats import decoder_for
from voxtrace.io.paths import as_path
from voxtrace.io.recording import Recording
from voxtrace.io.stream import Stream


@dataclass(frozen=True)
class FileFormat:
    """Of a whole file, whatever part of it is selected."""

    codec: str
    """The decoder's name for it, in lower case."""
    sample_rate: int
    channels: int
    seconds: float
    size: int
    """In bytes."""

    @classmethod
    def of(cls, recording: Recording) -> Self:
        """Of the track that holds the recording's channel."""
        path = as_path(recording.path)
        seconds = Stream(path, channel=recording.channel).file_seconds(math.inf)
        with decoder_for(path, recording.channel) as decoder:
            stored = decoder.codec.lower(), decoder.sample_rate, decoder.channels
        return cls(*stored, seconds, path.stat().st_size)

    @property
    def kilobits(self) -> float:
        """A second, for each channel."""
        return 8 * self.size / 1000 / self.seconds / self.channels

    def in_words(self) -> str:
        """On one line."""
        channels = "mono" if self.channels == 1 else f"{self.channels} channels"
        length = f"{self.seconds:,.1f} s, {self.size:,} bytes"
        return f"{self.codec}, {self.sample_rate:,} Hz, {channels}, {length}"
