"""A recording on disk: where it is, who speaks, and which part to use."""

import math
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from voxtrace.errors import InputError, naming
from voxtrace.io.annotations import Annotation, read_annotation
from voxtrace.io.audio import Audio
from voxtrace.io.formats import decoder_for
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.selection import Segment, Segments, time_range
from voxtrace.io.sheets import listing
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
    """In seconds. With a TextGrid or `segments`, they narrow its intervals."""
    textgrid: Path | None = None
    tier: str | None = None
    label: str | None = None
    """Use the intervals that have this text. None uses all, or of a TextGrid all that have any."""
    corpus: str | None = None
    """The collection that it comes from, if a manifest joins several."""
    error: str | None = None
    """What was wrong with its row in a table. Loading it raises this."""
    tables: tuple[Path, ...] = field(default=(), compare=False, repr=False)
    """The files that listed it."""
    segments: PathLike | Segments | None = None
    """RTTM, Audacity labels, a TextGrid or a table of times; or a list of (start, end, label)."""
    remarks: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """What the table that listed it left in doubt."""
    language: str | None = None

    def __post_init__(self) -> None:
        given: Any = self.segments
        if isinstance(given, list | tuple) and not isinstance(given, Segments):
            object.__setattr__(self, "segments", Segments.of(given))

    @property
    def files(self) -> tuple[Path, ...]:
        """Every input behind this recording, none of which an output may replace."""
        return (self.path, *self.tables, *filter(None, [self.annotation_file]))

    @property
    def annotation_file(self) -> Path | None:
        """The file that `textgrid` or `segments` names."""
        file = self.textgrid if self.segments is None else self.segments
        return None if file is None or isinstance(file, Segments) else as_path(file)

    @property
    def selects_times(self) -> bool:
        """Whether any times were chosen, as opposed to only a channel."""
        return any(x is not None for x in (self.start, self.end, self.textgrid, self.segments))

    @property
    def ids(self) -> tuple[str, ...]:
        """What an RTTM may call its file, of which the stem is the usual."""
        path = as_path(self.path)
        return path.stem, self.name, f"{path.parent.name}/{path.name}"

    def annotation(self) -> Annotation:
        """Read every stretch that `textgrid` or `segments` marks. With neither, all is marked."""
        if self.textgrid is not None and self.segments is not None:
            raise InputError("has both a TextGrid and segments; give one")
        if file := self.annotation_file:
            return read_annotation(file, self.ids, self.tier, self.channel)
        if self.tier is not None or (self.label is not None and self.segments is None):
            raise InputError(
                "a tier or a label needs a TextGrid (--textgrid) or, for a label, --segments"
            )
        whole = Segments([Segment(0, math.inf)])
        return Annotation(self.segments if isinstance(self.segments, Segments) else whole)

    def selection(self, annotation: Annotation | None = None) -> Segments:
        """Those stretches of the `annotation` that `label`, `start` and `end` leave."""
        window, segments = time_range(self.start, self.end), (annotation or self.annotation())[0]
        if chosen := segments.labelled(self.label).crop(*window):
            return chosen
        labels = listing(sorted({segment.label for segment in segments}))
        wanted = f" with the label {self.label!r}" if self.label else ""
        marked = self.annotation_file or "the selection"
        raise InputError(
            f"{marked} has no interval{wanted} in the selected time (labels: {labels})"
        )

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
AnySource = TypeVar("AnySource", bound=Source)


def as_recording(source: PathLike | Recording) -> Recording:
    """Return a path as a recording, and a recording as it is."""
    return source if isinstance(source, Recording) else Recording(str(source), as_path(source))


def selected(source: AnySource, **selection: Any) -> AnySource | Recording:
    """Return a file with those fields of `Recording` set that are not None.

    They narrow the part that a recording already selects, and never widen it.
    """
    chosen = {name: value for name, value in selection.items() if value is not None}
    if isinstance(source, Audio):
        if chosen:
            raise InputError(
                f"{' and '.join(chosen)} can select from a file, but not from an Audio"
            )
        return source
    recording = as_recording(source)
    for name in ("channel", "textgrid", "tier", "label", "segments"):
        if (own := getattr(recording, name)) is not None and chosen.get(name, own) != own:
            raise InputError(f"{recording.name}: already has the {name} {own}, not {chosen[name]}")
    with naming(recording.name):
        start, end = time_range(chosen.get("start"), chosen.get("end"))
        if recording.start is not None:
            chosen["start"] = max(start, time_range(recording.start, None)[0])
        if recording.end is not None:
            chosen["end"] = min(end or math.inf, time_range(None, recording.end)[1] or 0)
        if chosen.get("start", 0) >= chosen.get("end", math.inf):
            own_end = "its end" if recording.end is None else f"{recording.end:g} s"
            span = f"{recording.start or 0:g} s to {own_end}"
            raise InputError(f"start and end leave nothing of its own part, from {span}")
    return replace(recording, **chosen) if chosen else recording


def narrowed(recording: Recording, **selection: Any) -> Recording:
    """Like `selected`, for a row of a batch: a clash becomes that row's `error`."""
    try:
        return as_recording(selected(recording, **selection))
    except InputError as error:
        return replace(recording, error=recording.error or str(error))


def on_channel(recording: Recording, channel: int | None) -> Recording:
    """Choose `channel` if the file has several and none is chosen yet. A mono file stays whole."""
    if channel is None or recording.channel is not None:
        return recording
    with suppress(InputError), decoder_for(recording.path, 0) as decoder:  # loading will say why
        if decoder.channels > 1 or decoder.tracks > 1:
            return replace(recording, channel=channel)
    return recording


def named(source: Source) -> AbstractContextManager[None]:
    """Put a file's path in front of any `InputError` raised inside, unless it names its row."""
    if isinstance(source, Audio) or (recording := as_recording(source)).error:
        return nullcontext()
    return naming(recording.path)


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
