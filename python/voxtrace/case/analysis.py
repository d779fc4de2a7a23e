"""Whether and how far a voice was shifted, and the speaker's likely sex."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, cast

import numpy as np

from voxtrace import batch
from voxtrace.case.shifts import Shift
from voxtrace.errors import RefusalError, VoxtraceError
from voxtrace.io.cautions import cautions_of
from voxtrace.io.corpus import Source
from voxtrace.io.paths import PathLike
from voxtrace.io.recording import named, selected
from voxtrace.speaker.diarization import voice_name
from voxtrace.speaker.diarizer import shipped_diarizer
from voxtrace.speaker.parting import Part, Parting
from voxtrace.voice.posterior import Posterior
from voxtrace.voice.voice_model import Assessment, VoiceModel, voice_model

DECIDED = 0.9
"""A finding is "undecided" unless one side has at least this probability."""
_KINDS_IN_WORDS = {"apart": "; F0 and formants moved apart", "moving": "; the shift changes"}
_MOST_STRETCHES_IN_WORDS = 8
_CHANGE_CAUTION = (
    "The shift seems to change. So it would if another person spoke, or the voice were acted: "
    "listen to the places."
)


@dataclass(frozen=True)
class Analysis:
    """The findings for one recording. Probabilities are at equal priors."""

    p_female: float
    """That the voice, once restored, has the acoustic traits of an adult woman and not a man."""
    p_disguised: float
    """That F0 or the formants were shifted anywhere. A change of tempo alone does not count."""
    semitones: float
    """The shift if F0 and the formants moved together; positive if the voice was raised.

    If the shift changes, all the estimates are those of the stretch with the most speech."""
    semitones_low: float
    semitones_high: float
    """The ends of a 90% interval for the shift."""
    sex: str
    """One of "female", "male" and "undecided"."""
    disguise: str
    """One of "disguised", "natural" and "undecided"."""
    seconds: float
    speech_seconds: float
    """Net speech, without the pauses and without what is a repeat."""
    snr_db: float
    bandwidth_hz: float
    """How high the speech stands clear of the noise, up to 8,000 Hz."""
    clipped: float
    """The share of samples at the extremes."""
    f0_hz: float
    formants_hz: tuple[float, ...]
    """The medians of F0, and of F1-F3, over voiced frames, as heard. NaN if hardly ever found."""
    restored_f0_hz: float
    restored_formants_hz: tuple[float, ...]
    """The same with the shift undone."""
    kind: str
    """Of disguise: "together" (one slider), "apart" (two), "moving", "none" or "undecided"."""
    p_apart: float
    """The part of `p_disguised` in which F0 and the formants moved by different amounts."""
    formant_semitones: float
    formant_semitones_low: float
    formant_semitones_high: float
    f0_semitones: float
    f0_semitones_low: float
    f0_semitones_high: float
    """The shifts of the formants and of F0, whether together or apart, with 90% intervals."""
    changes: int
    """How often the shift changes."""
    voices: int
    """How many the recording holds."""
    voice: int | None
    """Which of several this is, counted from 1. None if the findings are for all the speech."""
    music_seconds: float
    """How much music was left out of the recording."""
    shifts: tuple[Shift, ...] = field(repr=False)
    """One for each stretch, in order."""
    posterior: Posterior = field(repr=False, compare=False)
    part: Part = field(repr=False, compare=False)
    """Its `stretches` are the times that were used, and its `diarization` has all the turns."""
    cautions: tuple[str, ...] = field(default=(), repr=False)
    """What a reader must be told, such as that the selection does not fit the audio."""

    @classmethod
    def of(cls, found: Assessment, part: Part, cautions: Sequence[str] = ()) -> "Analysis":
        """Put a model's assessment in the terms of a report."""
        posterior, quality = found.posterior, found.quality
        heard = [float(found.traits.f0[1]), *found.traits.formants.tolist()]
        shifts = tuple(map(Shift.of, found.stretches))
        longest, shift = max(
            zip(found.stretches, shifts, strict=True), key=lambda pair: pair[0].speech_frames
        )
        f0_factor, formant_factor = (2 ** (-semitones / 12) for semitones in shift.likeliest)
        if len(shifts) > 1:
            cautions = [*cautions, _CHANGE_CAUTION]
        return cls(
            posterior.p_female,
            posterior.p_disguised,
            *shift.together,
            _finding(posterior.p_female, "female", "male"),
            _finding(posterior.p_disguised, "disguised", "natural"),
            quality.seconds,
            quality.speech_seconds,
            quality.snr_db,
            quality.bandwidth_hz,
            quality.clipped,
            heard[0],
            tuple(heard[1:]),
            float(longest.traits.f0[1]) * f0_factor,
            tuple((longest.traits.formants * formant_factor).tolist()),
            _kind(posterior, len(shifts)),
            posterior.p_apart,
            *shift.formants,
            *shift.f0,
            len(shifts) - 1,
            max(1, part.diarization.voices),
            part.voice,
            part.diarization.seconds_of("music"),
            shifts,
            posterior,
            part,
            tuple(dict.fromkeys([*cautions, *part.cautions])),
        )

    def in_words(self) -> dict[str, str]:
        """The findings as lines of a report."""

        def voice(f0: float, formants: tuple[float, ...]) -> str:
            resonances = ", ".join("?" if x != x else f"{x:.0f}" for x in formants)
            return f"F0 {f0:.0f} Hz; formants {resonances} Hz"

        kind = _KINDS_IN_WORDS.get(self.kind, "")
        stretches = [
            (f"{shift.start:.1f} to {shift.end:.1f} s: " if self.changes else "") + shift.in_words()
            for shift in self.shifts[:_MOST_STRETCHES_IN_WORDS]
        ]
        if unlisted := len(self.shifts) - len(stretches):
            stretches.append(f"and {unlisted} more")
        return self.part.lines() | {
            "Disguise": f"{self.disguise} (p_disguised {self.p_disguised:.3f}){kind}",
            "Shift": "; ".join(stretches),
            "Sex": f"{self.sex} (p_female {self.p_female:.3f})",
            "As heard": voice(self.f0_hz, self.formants_hz),
            "Restored": voice(self.restored_f0_hz, self.restored_formants_hz),
            "Audio": f"{self.speech_seconds:.1f} s of speech in {self.seconds:.1f} s; SNR "
            f"{self.snr_db:.0f} dB; bandwidth {self.bandwidth_hz:.0f} Hz; "
            f"{self.clipped:.1%} clipped",
        }

    def row(self) -> dict[str, Any]:
        """The findings under the names of `COLUMNS`, rounded, with None for NaN."""
        values = [getattr(self, name) for name in _FIELDS]
        cells = [x for value in values for x in (value if isinstance(value, tuple) else [value])]
        cautions = " ".join(self.cautions) or None
        return dict(zip(COLUMNS, [*map(_rounded, cells), cautions], strict=True))


_FIELDS = [entry.name for entry in fields(Analysis) if entry.repr]
COLUMNS = [
    name.replace("formants", f"f{number}")
    for name in _FIELDS
    for number in ((1, 2, 3) if "formants" in name else (0,))
] + ["cautions"]


def analyze(
    source: Source,
    *,
    model: VoiceModel | PathLike | None = None,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    voice: int | None = None,
) -> Analysis:
    """Analyse one speaker's voice in a path, an `Audio` or a `Recording`.

    `channel` counts from 0, and `start` and `end` are in seconds. `model` replaces the shipped
    one. Of several voices it takes `voice`, as `diarize` numbers them, or else the one that speaks
    longest; a selection of times counts as one voice. Silence, noise, tones, music, a crowd, too
    little speech, and channels that hold different speakers raise a `RefusalError` with the reason.

    >>> from voxtrace.io import examples
    >>> found = analyze(examples.folder() / "ljspeech-1.opus")
    >>> found.sex, found.p_disguised < 0.5
    ('female', True)
    """
    chosen, fitted = selected(source, channel=channel, start=start, end=end), voice_model(model)
    with named(chosen):
        parting = Parting.of(chosen, shipped_diarizer())
        parts, cautions = parting.parts(voice), cautions_of(chosen)
        if len(parts) > 1:
            longest = int(np.argmax(parting.diarization.speech_seconds))
            parts = [parts[longest]]
            cautions.append(
                f"{parting.name} holds {parting.diarization.voices} voices. The findings are for "
                f"{voice_name(longest + 1)}, who speaks longest; see --each-voice and --voice."
            )
        [(part, assessment)] = parting.examine(fitted.assess, parts)
    return Analysis.of(cast(Assessment, assessment), part, cautions)


def analyze_voices(
    source: Source, *, model: VoiceModel | PathLike | None = None
) -> list[Analysis | RefusalError]:
    """Like `analyze`, for every voice in order. One that is refused gives its error.

    >>> from voxtrace.io import examples
    >>> [found.sex for found in analyze_voices(examples.folder() / "ljspeech-1.opus")]
    ['female']
    """
    fitted = voice_model(model)
    with named(source):
        parting = Parting.of(source, shipped_diarizer())
        found, cautions = parting.examine(fitted.assess, parting.parts()), cautions_of(source)
    return [
        RefusalError(f"{parting.name}: {result}")
        if isinstance(result, RefusalError)
        else Analysis.of(result, part, cautions)
        for part, result in found
    ]


def analyze_all(
    sources: Sequence[Source],
    *,
    model: VoiceModel | PathLike | None = None,
    voice: int | None = None,
) -> Iterator[Analysis | VoxtraceError]:
    """Yield the `analyze` of each source in order, or its error. They run in parallel."""
    work = partial(analyze, model=model and voice_model(model), voice=voice)
    return batch.each_or_error(work, sources, "Analysing")


def analyze_all_voices(
    sources: Sequence[Source], *, model: VoiceModel | PathLike | None = None
) -> Iterator[list[Analysis | RefusalError] | VoxtraceError]:
    """The same for `analyze_voices`."""
    work = partial(analyze_voices, model=model and voice_model(model))
    return batch.each_or_error(work, sources, "Analysing")


def _kind(posterior: Posterior, stretches: int) -> str:
    if posterior.p_disguised < DECIDED:
        return _finding(1 - posterior.p_disguised, "none", "undecided")
    if stretches > 1:
        return "moving"
    return _finding(posterior.p_apart / posterior.p_disguised, "apart", "together")


def _finding(probability: float, yes: str, no: str) -> str:
    return yes if probability >= DECIDED else no if probability <= 1 - DECIDED else "undecided"


def _rounded(value: Any) -> Any:
    if isinstance(value, str | None):
        return value
    return None if value != value else round(value, 6 if abs(value) <= 1 else 2)
