"""A recording on disk: where it is, who speaks, and which part to use."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from voxtrace.errors import InputError, naming
from voxtrace.io.audio import Audio
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.selection import Segment, Segments, read_textgrid, time_range
from voxtrace.io.stream import Stream


@dataclass(frozen=True)
class Recording:
    """A file, what is known about it, and the part of it to use. Making one reads nothing.

    >>> from voxtrace.io import examples
    >>> Recording("john", examples.folder() / "john-1.opus", start=1.0, end=3.0).load().seconds
    2.0
    """

    name: str
    """As the user wrote it, for results: a table's cell, a path or a Kaldi utterance id."""
    path: Path
    speaker: str | None = None
    sex: str | None = None
    """"F", "M" or None."""
    session: str | None = None
    channel: int | None = None
    """Counted from 0. None mixes the channels."""
    start: float | None = None
    end: float | None = None
    """In seconds. With a TextGrid, they narrow its intervals."""
    textgrid: Path | None = None
    tier: str | None = None
    label: str | None = None
    """Use the intervals of `tier` that have this text. None uses all that have any text."""
    corpus: str | None = None
    """The collection that it comes from, if a manifest joins several."""
    error: str | None = None
    """What was wrong with its row in a table. Loading it raises this."""
    tables: tuple[Path, ...] = field(default=(), compare=False, repr=False)
    """The files that listed it."""
    segments: Segments | None = None
    """Stretches to choose from by `label`, in place of a TextGrid's."""

    @property
    def files(self) -> tuple[Path, ...]:
        """Every input behind this recording, none of which an output may replace."""
        return (self.path, *self.tables, *([self.textgrid] if self.textgrid else []))

    def selection(self) -> Segments:
        """The stretches that `start`, `end`, `label` and the TextGrid or `segments` leave."""
        window, segments = time_range(self.start, self.end), self.segments
        if self.textgrid is not None:
            segments = read_textgrid(as_path(self.textgrid), self.tier)
        elif segments is None:
            if self.tier is not None or self.label is not None:
                raise InputError("a tier or a label needs a TextGrid")
            segments = Segments([Segment(0, math.inf)])
        if chosen := segments.labelled(self.label).crop(*window):
            return chosen
        labels = ", ".join(sorted({segment.label for segment in segments})[:10]) or "none"
        wanted = f"the label {self.label!r}" if self.label else "text"
        raise InputError(f"no interval with {wanted} in the selected time (labels: {labels})")

    def stream(self, *, one_speaker: bool = False) -> Stream:
        """The selected part, to read in blocks."""
        if self.error:
            raise InputError(self.error)
        with naming(self.name):
            path, ranges = as_path(self.path), self.selection().merged()
            return Stream(path, channel=self.channel, ranges=ranges, one_speaker=one_speaker)

    def load(self, sample_rate: int | None = None, *, one_speaker: bool = False) -> Audio:
        """The selected part as mono, like `voxtrace.load`."""
        stream = self.stream(one_speaker=one_speaker)
        return Audio(stream.read(sample_rate), sample_rate or stream.sample_rate)


SELECTION = ("channel", "start", "end", "textgrid", "tier", "label", "segments")
"""The fields of a `Recording` that choose a part of its file."""
Source = PathLike | Recording | Audio


def as_recording(source: PathLike | Recording) -> Recording:
    """Return a path as a recording, and a recording as it is."""
    return source if isinstance(source, Recording) else Recording(str(source), as_path(source))


def selected(source: Source, **selection: Any) -> Source:
    """Return a file with those fields of `Recording` set that are not None."""
    chosen = {name: value for name, value in selection.items() if value is not None}
    if not isinstance(source, Audio):
        return replace(as_recording(source), **chosen)
    if chosen:
        raise InputError(f"{' and '.join(chosen)} can select from a file, but not from an Audio")
    return source


def on_channel(recording: Recording, channel: int | None) -> Recording:
    """Choose `channel` if the file has several and none is chosen yet. A mono file stays whole."""
    if channel is None or recording.channel is not None:
        return recording
    try:
        stream = recording.stream()
        next(stream.blocks(seconds=0.001))
    except InputError:
        return recording  # loading it will say why
    return replace(recording, channel=channel) if stream.channels > 1 else recording


def named(source: Source) -> AbstractContextManager[None]:
    """Put a file's path in front of any `InputError` raised inside, unless it names its row."""
    if isinstance(source, Audio) or as_recording(source).error:
        return nullcontext()
    return naming(as_recording(source).path)


def as_audio(source: Source, sample_rate: int | None = None, *, one_speaker: bool = False) -> Audio:
    """Return a path, a recording or audio as audio at `sample_rate`."""
    if isinstance(source, Audio):
        return source.resampled(sample_rate)
    return as_recording(source).load(sample_rate, one_speaker=one_speaker)


def as_stream(source: Source, *, one_speaker: bool = False) -> Stream:
    """Return a path, a recording or audio as a stream of blocks.

    >>> stream = as_stream(Audio([0.0] * 20_000, 8000))
    >>> [len(block) for block in stream.blocks(seconds=1)], stream.seconds, stream.clipped
    ([8000, 8000, 4000], 2.5, 0.0)
    """
    if isinstance(source, Audio):
        return Stream((source.samples, source.sample_rate))
    return as_recording(source).stream(one_speaker=one_speaker)
