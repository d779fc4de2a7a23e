"""Undoes a shift for listening, in memory that does not grow with the recording."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.case.analysis import Analysis, analyze, analyze_voices
from voxtrace.case.disguising import changed_blocks
from voxtrace.case.shifts import Shift
from voxtrace.dsp.stretching import undoing
from voxtrace.io.audio import Audio
from voxtrace.io.cautions import cautions_of
from voxtrace.io.decoding import Queue
from voxtrace.io.encoding import save_blocks
from voxtrace.io.paths import PathLike
from voxtrace.io.recording import Source, as_stream, named
from voxtrace.io.selection import Segment, Segments
from voxtrace.io.stream import Stream, counted
from voxtrace.speaker.diarization import voice_name
from voxtrace.speaker.diarizer import shipped_diarizer
from voxtrace.speaker.parting import Parting
from voxtrace.voice.voice_model import VoiceModel

Turn = tuple[float, float, Shift | float]

_BLOCK_SAMPLES = 2**17
_EVERYTHING = Segments([Segment(0, math.inf)])


@dataclass(frozen=True, eq=False)
class Restoration:
    """What to undo, and where."""

    stream: Stream
    turns: list[Turn]
    """In order, seconds in the stream, and the shift found for them or the semitones given."""
    findings: list[Analysis]
    cautions: list[str]

    @classmethod
    def of(
        cls,
        source: Source,
        semitones: float | None,
        model: VoiceModel | PathLike | None,
        voice: int | None,
    ) -> "Restoration":
        """Plan what `restore` does."""
        stream = as_stream(source)
        if semitones is not None:
            if voice is not None:
                with named(source):
                    [part] = Parting.of(source, shipped_diarizer()).parts(voice)
                stream = stream.part(part.stretches.merged())
            return cls(stream, [(0, math.inf, semitones)], [], cautions_of(source))
        if voice is not None:
            found = analyze(source, model=model, voice=voice)
            stream = stream.part(found.part.stretches.merged())
            return cls(stream, _turns(stream, found, _EVERYTHING), [found], list(found.cautions))
        outcomes = analyze_voices(source, model=model)
        findings = [x for x in outcomes if isinstance(x, Analysis)]
        cautions = list(findings[0].cautions)
        cautions += [f"{x}; it is left as it is." for x in outcomes if not isinstance(x, Analysis)]
        turns = [
            turn
            for found in findings
            for turn in _turns(stream, found, found.part.stretches if outcomes[1:] else _EVERYTHING)
        ]
        return cls(stream, sorted(turns, key=itemgetter(0)), findings, cautions)

    def in_words(self) -> str:
        """Such as "+4.0 semitones"."""
        found = [
            ("each shift" if x.changes else x.shifts[0].in_short())
            + (f" of {voice_name(x.voice)}" if x.voice and self.findings[1:] else "")
            for x in self.findings
        ]
        return " and ".join(found) or f"{self.turns[0][2]:+.1f} semitones"

    def write(self, target: PathLike, method: str, inputs: Iterable[Any]) -> None:
        """Write the result. `target` may not be in `inputs`."""
        blocks, length = self.blocks(method)
        save_blocks(target, blocks, (1, length), self.stream.sample_rate, inputs=inputs)

    def blocks(self, method: str) -> tuple[Iterator[Floats], int]:
        """The result in blocks of shape (1, samples), and its length."""
        length, pieces = counted(self.stream.pieces)
        queue, rate = Queue(pieces), self.stream.sample_rate
        edges = [round(min(x * rate, length)) for turn in self.turns for x in turn[:2]]
        # Between the turns, and before and after them, nothing is undone.
        shifts = [0.0, *chain(*((shift, 0.0) for *_, shift in self.turns))]
        changes = [_undoing(shift, method) for shift in shifts]
        changed = [
            changed_blocks(_taken(queue, end - start), (1, end - start), rate, x)
            for (start, end), x in zip(pairwise([0, *edges, length]), changes, strict=True)
            if start < end
        ]
        return chain(*(blocks for blocks, _ in changed)), sum(shape[1] for _, shape in changed)


def restore(
    source: Source,
    semitones: float | None = None,
    *,
    method: str = "pitch",
    model: VoiceModel | PathLike | None = None,
    voice: int | None = None,
) -> Audio:
    """Undo a shift of `semitones`, by default what `analyze` finds. This is for listening.

    Each stretch of a changing shift is undone by its own amount, and so are F0 and the formants if
    they probably moved apart.

    `method` "pitch" keeps the duration; "rate" also undoes the change of speed that faster or
    slower playback brings. Each of several voices has its own shift undone in its own turns;
    `voice` keeps only those of one. Give `compare` the original, never the result. Audio has no
    place for cautions, so they come as warnings.

    >>> from voxtrace import load
    >>> from voxtrace.io import examples
    >>> restore(load(examples.folder() / "john-1.opus", 8000), 4).sample_rate
    8000
    """
    arguments.choice("method", method, ("pitch", "rate"))
    plan = Restoration.of(source, semitones, model, voice)
    blocks, length = plan.blocks(method)
    arguments.within_memory("the result", length)
    for caution in plan.cautions:
        warnings.warn(caution, stacklevel=2)
    return Audio(
        np.concatenate([np.empty((1, 0), np.float32), *blocks], 1)[0], plan.stream.sample_rate
    )


def _turns(stream: Stream, found: Analysis, times: Segments) -> list[Turn]:
    """Cut these times in the file where the shift changes."""
    edges = [0, *(shift.start for shift in found.shifts[1:]), None]
    return [
        (stream.in_part(start), stream.in_part(end), shift)
        for shift, (first, last) in zip(found.shifts, pairwise(edges), strict=True)
        for start, end, _ in times.crop(first or 0, last)
    ]


def _undoing(shift: Shift | float, method: str) -> dict[str, float]:
    return shift.undoing(method) if isinstance(shift, Shift) else undoing(shift, method)


def _taken(queue: Queue, count: int) -> Iterator[Floats]:
    for done in range(0, count, _BLOCK_SAMPLES):
        yield queue.take(min(_BLOCK_SAMPLES, count - done))[None]
