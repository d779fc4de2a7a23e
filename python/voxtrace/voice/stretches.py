"""The stretches of a recording whose shift changes, and where each lies."""

from bisect import bisect_right
from dataclasses import dataclass

from voxtrace.io.selection import Segment
from voxtrace.io.stream import Stream
from voxtrace.speech.front_end import Passage
from voxtrace.voice.head import Traits
from voxtrace.voice.posterior import Posterior


@dataclass(frozen=True)
class Span:
    """A part of a recording."""

    start: float
    end: float
    """In seconds of the file. If only some of its times were assessed, others may lie between."""
    frames: dict[int, range]
    """For each passage that it touches, counted from 0, the numbers of its frames there."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """A part of a recording with one shift."""

    span: Span
    speech_frames: int
    traits: Traits
    posterior: Posterior
    """From its own speech, and the sex from that of all the stretches."""


def within(passage: Passage, frames: range) -> Passage:
    """The passage with only that speech whose frames are numbered within a range."""
    return passage.only(slice(*passage.frames.searchsorted([frames.start, frames.stop])))


class Timeline:
    """Numbers frames through all the passages of a recording."""

    def __init__(self) -> None:
        self.offsets = [0]
        """The number of each passage's first frame, and last the count of all."""
        self._seconds, self._hop_seconds = 0.0, 0.0

    @property
    def frames(self) -> int:
        """How many there are so far."""
        return self.offsets[-1]

    def add(self, passage: Passage) -> int:
        """Count one more passage, and return the number of its first frame."""
        seconds = len(passage.samples) / passage.front_end.sample_rate
        self._seconds, self._hop_seconds = self._seconds + seconds, passage.front_end.hop_ms / 1000
        self.offsets.append(self.frames + round(seconds / self._hop_seconds))
        return self.offsets[-2]

    def span(self, first: int, stop: int, stream: Stream) -> Span:
        """After a pass over `stream`, whose first silence is in no passage."""
        lead, offsets = stream.seconds - self._seconds, self.offsets
        touched = range(bisect_right(offsets, first) - 1, bisect_right(offsets, stop - 1))
        frames = {
            i: range(max(first - offsets[i], 0), min(stop, offsets[i + 1]) - offsets[i])
            for i in touched
        }
        start = lead + first * self._hop_seconds if first else 0.0
        end = lead + stop * self._hop_seconds if stop < self.frames else stream.seconds
        times = stream.in_file([Segment(start, end)])
        return Span(times[0].start, times[-1].end, frames)
