"""Whether and how far a voice was shifted, and the speaker's likely sex."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from voxtrace import arguments, batch
from voxtrace.dsp.stretching import disguise, undoing
from voxtrace.errors import VoxtraceError
from voxtrace.io.audio import Audio
from voxtrace.io.cautions import cautions_of
from voxtrace.io.corpus import Source, as_audio
from voxtrace.io.paths import PathLike
from voxtrace.io.recording import named, selected
from voxtrace.speech.passages import Speech
from voxtrace.voice.posterior import Posterior
from voxtrace.voice.voice_model import Assessment, VoiceModel, voice_model

DECIDED = 0.9
"""A finding is "undecided" unless one side has at least this probability."""


@dataclass(frozen=True)
class Analysis:
    """The findings for one recording. Probabilities are at equal priors."""

    p_female: float
    """That the voice, once restored, has the acoustic traits of an adult woman and not a man."""
    p_disguised: float
    """That pitch and formants were shifted together. A change of tempo alone does not count."""
    semitones: float
    """The shift; positive if the voice was raised."""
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
    posterior: Posterior = field(repr=False, compare=False)
    cautions: tuple[str, ...] = field(default=(), repr=False)
    """What a reader must be told, such as that the selection does not fit the audio."""

    @classmethod
    def of(cls, found: Assessment, cautions: Sequence[str] = ()) -> "Analysis":
        """Put a model's assessment in the terms of a report."""
        posterior, quality = found.posterior, found.quality
        heard = [float(found.traits.f0[1]), *found.traits.formants.tolist()]
        shift = posterior.semitones
        restored = [hertz * 2 ** (-shift / 12) for hertz in heard]
        return cls(
            posterior.p_female,
            posterior.p_disguised,
            shift,
            *posterior.interval,
            _finding(posterior.p_female, "female", "male"),
            _finding(posterior.p_disguised, "disguised", "natural"),
            quality.seconds,
            quality.speech_seconds,
            quality.snr_db,
            quality.bandwidth_hz,
            quality.clipped,
            heard[0],
            tuple(heard[1:]),
            restored[0],
            tuple(restored[1:]),
            posterior,
            tuple(cautions),
        )

    def in_words(self) -> dict[str, str]:
        """The findings as lines of a report."""

        def voice(f0: float, formants: tuple[float, ...]) -> str:
            resonances = ", ".join("?" if x != x else f"{x:.0f}" for x in formants)
            return f"F0 {f0:.0f} Hz; formants {resonances} Hz"

        interval = f"{self.semitones_low:+.1f} to {self.semitones_high:+.1f}"
        return {
            "Disguise": f"{self.disguise} (p_disguised {self.p_disguised:.3f})",
            "Shift": f"{self.semitones:+.1f} semitones (90% interval {interval})",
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
) -> Analysis:
    """Analyse one speaker's voice in a path, an `Audio` or a `Recording`.

    `channel` counts from 0, and `start` and `end` are in seconds. `model` replaces the shipped
    one. Silence, noise, tones, too little speech, and channels that hold different speakers raise
    a `RefusalError` that gives the reason.

    >>> from voxtrace.io import examples
    >>> found = analyze(examples.folder() / "ljspeech-1.opus")
    >>> found.sex, found.p_disguised < 0.5
    ('female', True)
    """
    chosen, voice = selected(source, channel=channel, start=start, end=end), voice_model(model)
    with named(chosen):
        return Analysis.of(voice.assess(Speech(chosen)), cautions_of(chosen))


def analyze_all(
    sources: Sequence[Source], *, model: VoiceModel | PathLike | None = None
) -> Iterator[Analysis | VoxtraceError]:
    """Yield the `analyze` of each source in order, or its error. They run in parallel."""
    work = analyze if model is None else partial(analyze, model=voice_model(model))
    return batch.each_or_error(work, sources, "Analysing")


def restore(
    source: Source,
    semitones: float | None = None,
    *,
    method: str = "pitch",
    model: VoiceModel | PathLike | None = None,
) -> Audio:
    """Undo a shift of `semitones`, by default the one that `analyze` finds. This is for listening.

    `method` "pitch" keeps the duration; "rate" also undoes the change of speed that faster or
    slower playback brings. Give `compare` the original, never the result. Audio has no place for
    cautions on the selection, so they come as warnings.

    >>> from voxtrace.io import examples
    >>> restore(as_audio(examples.folder() / "john-1.opus", 8000), 4).sample_rate
    8000
    """
    arguments.choice("method", method, ("pitch", "rate"))
    found = analyze(source, model=model).semitones if semitones is None else semitones
    changes, audio = undoing(found, method), as_audio(source)
    for caution in cautions_of(source):
        warnings.warn(caution, stacklevel=2)
    return Audio(disguise(audio.samples, audio.sample_rate, **changes), audio.sample_rate)


def _finding(probability: float, yes: str, no: str) -> str:
    return yes if probability >= DECIDED else no if probability <= 1 - DECIDED else "undecided"


def _rounded(value: Any) -> Any:
    if isinstance(value, str):
        return value
    return None if value != value else round(value, 6 if abs(value) <= 1 else 2)
