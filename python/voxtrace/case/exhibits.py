"""The recordings of a case, and what is heard in each before any comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self, cast

from voxtrace import batch
from voxtrace.case.analysis import Analysis
from voxtrace.case.lists import Model, call_prints
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.audio import Audio
from voxtrace.io.paths import PathLike, Version, as_path, version_of
from voxtrace.io.recording import Recording, as_stream
from voxtrace.io.stream import Stream
from voxtrace.speaker.call_prints import CallPrints
from voxtrace.speaker.comparison_model import SHIPPED, ComparisonModel, comparison_model
from voxtrace.speaker.parting import Part
from voxtrace.speaker.voiceprint import Voiceprint


class Exhibit(NamedTuple):
    """One recording of a case."""

    source: Recording | Audio
    voice: int | None = None
    """The only one of its voices to use, as `diarize` numbers them."""
    title: str | None = None
    """What the case calls it."""


class Voice(NamedTuple):
    """One usable voice of an exhibit."""

    source: Recording | Audio
    part: Part
    voiceprint: Voiceprint

    @property
    def analysis(self) -> Analysis:
        """Its findings."""
        return Analysis.of(self.voiceprint.assessment, self.part, self.voiceprint.cautions)

    def stream(self) -> Stream:
        """Its audio."""
        return as_stream(self.source, one_speaker=True).part(self.part.stretches.merged())


@dataclass(frozen=True, eq=False)
class Heard:
    """An exhibit, analysed."""

    exhibit: Exhibit
    call: CallPrints

    @classmethod
    def each(cls, exhibits: Sequence[Exhibit], model: Model) -> list[Self | VoxtraceError]:
        """One that fails gives its error."""
        comparison_model(model)  # a bad model is one error, and not one for each recording
        calls = batch.each_or_error(partial(_call, model), exhibits, "Analysing")
        return [
            cls(exhibit, call) if isinstance(call, CallPrints) else call
            for exhibit, call in zip(exhibits, calls, strict=True)
        ]

    @property
    def voices(self) -> list[Voice]:
        """As a questioned recording: those that could be compared."""
        usable = ((part, x) for part, x in self.call.voices if isinstance(x, Voiceprint))
        return [Voice(self.exhibit.source, *found) for found in usable]

    @property
    def known_voice(self) -> Voice:
        """As a known recording, which `required` has passed."""
        part, result = self.call.as_known
        return Voice(self.exhibit.source, part, cast(Voiceprint, result))


def required(side: str, exhibit: Exhibit, outcome: Heard | VoxtraceError) -> Heard:
    """Raise the error of an exhibit that cannot serve as the "known" or the "questioned" one."""
    error = (
        outcome.call.as_known.result if isinstance(outcome, Heard) and side == "known" else outcome
    )
    if isinstance(error, VoxtraceError):
        unnamed = isinstance(exhibit.source, Audio)
        raise type(error)(f"the {side} audio: {error}") if unnamed else error
    return cast(Heard, outcome)


def require_one_speaker(known: Sequence[Exhibit]) -> None:
    """Refuse known recordings whose labels name several people."""
    if not known:
        raise InputError("a comparison needs a known recording")
    speakers = sorted({x.speaker for x in files_of(known) if x.speaker})
    if len(speakers) > 1:
        raise InputError(
            f"the known recordings are of {len(speakers)} speakers, such as {speakers[0]} and "
            f"{speakers[1]}; compare one, or rank them all with `search`. In a folder, each "
            "subfolder counts as a speaker"
        )


def files_of(exhibits: Sequence[Exhibit]) -> list[Recording]:
    """Those that are not in memory."""
    return [exhibit.source for exhibit in exhibits if isinstance(exhibit.source, Recording)]


def model_file(model: Model) -> Path | None:
    """None for a model in memory."""
    return None if isinstance(model, ComparisonModel) else as_path(model or SHIPPED)


def versions_of(recordings: Sequence[Recording], *others: PathLike | None) -> dict[Path, Version]:
    """The state of each file before it is read, so that a report can vouch for its hash."""
    paths = [*(path for x in recordings for path in (x.path, x.annotation_file)), *others]
    return {as_path(path): version_of(path) for path in paths if path}


def _call(model: Model, exhibit: Exhibit) -> CallPrints:
    return call_prints(model, exhibit.source, exhibit.voice)
