"""How strongly the evidence supports that a known speaker is the one in a questioned recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from voxtrace.case.analysis import Analysis
from voxtrace.case.exhibits import (
    Exhibit,
    Heard,
    files_of,
    model_file,
    require_one_speaker,
    required,
    versions_of,
)
from voxtrace.case.lists import Model
from voxtrace.case.voice_scores import score_voiceprints
from voxtrace.errors import InputError, RefusalError
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Corpus, Source
from voxtrace.io.paths import Version, check_unchanged
from voxtrace.io.recording import as_recording, on_channel
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.speaker.conditions import CLASSES, speech_seconds
from voxtrace.speaker.parting import Found, Part
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.voiceprint import Voiceprint

if TYPE_CHECKING:
    from voxtrace.case.case_reference import CaseValidation

SCALE = (
    (4, "very strong"),
    (3, "strong"),
    (2, "moderately strong"),
    (1, "moderate"),
    (0.3, "weak"),
)
"""The least log10 LR, in either direction, for each degree of support."""
_AT_BOUND_LOG10_LR = 0.02
"""The bounds are approached and never reached. This near, a ratio is within 5% of one."""


class ComparedVoice(NamedTuple):
    """One voice of the questioned recording."""

    part: Part
    """Its `voice` is its number, and its `stretches` are the times that were used."""
    analysis: Analysis | None
    log10_lr: float | None
    """Both are None if it could not be compared."""
    error: str | None

    def in_words(self) -> dict[str, str]:
        """Its findings as lines of a report."""
        if self.analysis is None:
            return self.part.lines() | {"Refused": str(self.error)}
        return self.analysis.in_words() | {"log10 LR": f"{self.log10_lr:+.2f} for this voice alone"}

    def summary(self) -> dict[str, Any]:
        """The same as plain values."""
        return {
            "voice": self.part.voice,
            "stretches": [[start, end] for start, end, _ in self.part.stretches],
            "log10_lr": self.log10_lr,
            "error": self.error,
            "findings": self.analysis and self.analysis.row(),
        }


@dataclass(frozen=True)
class Comparison:
    """The strength of the evidence. It is no verdict: that also needs the prior odds."""

    log10_lr: float
    """Positive if the recordings are likelier with one speaker than with two."""
    known: tuple[Analysis, ...]
    questioned: Analysis
    """Of several `voices`, the one that weighs most. So are `conditions` and `bounds`."""
    conditions: str
    """The class of calibration trials that are like this one."""
    bounds: tuple[float, float]
    """The least and greatest `log10_lr` that the calibration trials of that class support."""
    unfamiliar: float
    """From 0 to 1: how far support for one speaker is cut, for speech unlike the reference."""
    reference: Reference = field(repr=False, compare=False)
    exhibits: tuple[Exhibit, ...] = field(repr=False, compare=False)
    """The known recordings, and last the questioned one."""
    model_path: Path | None = field(repr=False, compare=False)
    settings: str = field(repr=False, compare=False)
    versions: dict[Path, Version] = field(repr=False, compare=False)
    """The state in which each file was read, so that a report can vouch for its hash."""
    voices: tuple[ComparedVoice, ...] = field(repr=False, compare=False)
    """Those that the known speaker may be. The ratio is the mean of theirs."""
    validation: "CaseValidation | None" = field(repr=False, compare=False)
    """That of the `reference` given to `compare`."""
    _cautions: tuple[str, ...] = field(repr=False, compare=False)

    @property
    def sources(self) -> tuple[Source, ...]:
        """Those of the `exhibits`."""
        return tuple(exhibit.source for exhibit in self.exhibits)

    @property
    def strength(self) -> str:
        """The ratio in words."""
        side = "the same speaker" if self.log10_lr > 0 else "different speakers"
        degree = next((words for least, words in SCALE if abs(self.log10_lr) >= least), None)
        return f"{degree} support for {side}" if degree else "no support for either proposition"

    @property
    def validated(self) -> bool:
        """Whether the model's calibration had enough speakers and trials in these `conditions`."""
        return self.reference.covers(CLASSES.index(self.conditions))

    def in_words(self) -> str:
        """The ratio as a sentence."""
        times = float(f"{10 ** abs(self.log10_lr):.2g}")
        if times < 1.1:
            return (
                "The findings are about as likely with the same speaker as with different speakers."
            )
        sides = ["the speaker is the same", "the speakers differ"]
        if len(self.voices) > 1:
            sides = ["the known speaker is one of these voices", "he or she is none of them"]
        sides = sides if self.log10_lr > 0 else sides[::-1]
        return f"The findings are about {times:,g} times as likely if {sides[0]} as if {sides[1]}."

    def bounds_in_words(self) -> str:
        """What the reference supports, and whether this ratio lies at an end of that."""
        low, high = self.bounds
        whose = " for the voice that weighs most" if len(self.voices) > 1 else ""
        words = f"In these conditions the reference supports {low:+.2f} to {high:+.2f}{whose}."
        if abs(self.log10_lr - (high if self.log10_lr > 0 else low)) < _AT_BOUND_LOG10_LR:
            words += " This result lies at the bound: it is the most that this reference supports."
        return words

    def cautions(self) -> list[str]:
        """What a reader of this ratio must be told."""
        return list(self._cautions)

    def summary(self) -> dict[str, Any]:
        """The findings as plain values, for JSON."""
        names = ("log10_lr", "strength", "bounds", "conditions", "validated", "unfamiliar")
        return {name: getattr(self, name) for name in names} | {
            "cautions": self.cautions(),
            "population": self.reference.population,
            "validation": self.validation and self.validation.summary(),
            "known": [found.row() for found in self.known],
            "questioned": self.questioned.row(),
            "voices": [voice.summary() for voice in self.voices],
        }


def compare(
    known: Source | Sequence[Source],
    questioned: Source,
    *,
    model: Model = None,
    channel: int | None = None,
    known_voice: int | None = None,
    questioned_voice: int | None = None,
    reference: Corpus | None = None,
    population: str | None = None,
    seed: int = 0,
) -> Comparison:
    """Compare a questioned recording with one recording of a known speaker, or a list of them.

    Each is a path, an `Audio`, or a `Recording`, which can select a channel and times. Either side
    may be disguised. `channel` applies to every file that has several. Audio that cannot support a
    comparison raises a `RefusalError`, and so does a known recording that shares audio with the
    questioned one.

    If the questioned recording holds several voices, the ratio is for the known speaker being one
    of them. A known recording of several is refused. `known_voice` and `questioned_voice` choose
    one, as `diarize` numbers them, and a selection of times counts as one voice.

    `reference` holds speakers of the relevant `population`, as for `validate`. It is degraded to
    the conditions of this case, and the model is recalibrated and validated on it. If that shows
    the ratios to be useless, the comparison is refused.

    >>> from voxtrace.io import examples
    >>> compare(examples.folder() / "john-1.opus", examples.folder() / "john-2.opus").log10_lr > 0
    True
    """
    given: list[Any] = [*(known if isinstance(known, list | tuple) else [known]), questioned]
    if known_voice is not None and len(given) > 2:
        raise InputError(
            "each recording numbers its own voices, so --known-voice is for one known recording; "
            "for several, give each its segments and label in a manifest, or use a case file"
        )
    sources = [x if isinstance(x, Audio) else on_channel(as_recording(x), channel) for x in given]
    exhibits = [Exhibit(source, known_voice) for source in sources[:-1]]
    require_one_speaker(exhibits)
    exhibits.append(Exhibit(sources[-1], questioned_voice))
    versions = versions_of(files_of(exhibits), model_file(model))
    *theirs, other = _heard(exhibits, model)
    found = compared(theirs, other, model, versions)
    if reference is None:
        return found
    # Validation needs SciPy, which a plain comparison should not wait for.
    from voxtrace.case.case_reference import CaseReference

    voices = [heard.known_voice for heard in theirs]
    matched = CaseReference(reference, voices, other.voices, model, population, seed)
    return compared(theirs, other, model, versions, matched.validated(other.voices))


def compared(
    known: Sequence[Heard],
    questioned: Heard,
    model: Model,
    versions: dict[Path, Version],
    validation: "CaseValidation | None" = None,
) -> Comparison:
    """By the `model` that heard the exhibits, or by what a `validation` made of that model."""
    exhibits, fitted = [x.exhibit for x in (*known, questioned)], comparison_model(model)
    if validation:
        if validation.refusal:
            raise RefusalError(validation.refusal)
        fitted = validation.validation.recalibrated
        if validation.validation.adapted:
            *known, questioned = _heard(exhibits, fitted)
    for path, version in versions.items():
        check_unchanged(path, version)
    calls = [heard.call for heard in (*known, questioned)]
    first, last = np.array([[0], [len(known)]])
    scores = score_voiceprints(calls, first, last, {0: range(len(known))}, fitted)
    if refusal := scores.errors[0]:
        raise RefusalError(refusal)
    voices = tuple(map(_compared, calls[-1].voices, scores.by_voice.tolist()))
    used = [*(x.as_known for x in calls[:-1]), calls[-1].voices[np.nanargmax(scores.by_voice)]]
    prints = [cast(Voiceprint, found.result) for found in used]
    longest = np.argmax([*map(speech_seconds, prints[:-1])], keepdims=True)
    trial = fitted.conditions(prints, longest, last)
    [cell] = trial.classes()
    *theirs, other = map(_analysis, used)
    return Comparison(
        float(scores.log10_lr[0]),
        tuple(theirs),
        other,
        CLASSES[cell],
        fitted.calibration.bounds(cell),
        float(fitted.doubt(trial)[0]),
        fitted.reference,
        tuple(exhibits),
        model_file(model),
        comparison_model(model).scorer.describe(),
        versions,
        voices,
        validation,
        (*scores.caution_lines[0], *(validation.cautions if validation else ())),
    )


def _heard(exhibits: Sequence[Exhibit], model: Model) -> list[Heard]:
    """The last exhibit is the questioned one. Raises the first error."""
    *known, last = Heard.each(exhibits, model)
    heard = [required("known", *pair) for pair in zip(exhibits, known, strict=False)]
    return [*heard, required("questioned", exhibits[-1], last)]


def _analysis(found: Found[Voiceprint]) -> Analysis:
    one = cast(Voiceprint, found.result)
    return Analysis.of(one.assessment, found.part, one.cautions)


def _compared(found: Found[Voiceprint], log10_lr: float) -> ComparedVoice:
    if isinstance(found.result, RefusalError):
        return ComparedVoice(found.part, None, None, str(found.result))
    return ComparedVoice(found.part, _analysis(found), log10_lr, None)
