"""How strongly the evidence supports that a known speaker is the one in a questioned recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from voxtrace.case.analysis import Analysis
from voxtrace.case.lists import Model, score_voiceprints, voiceprints
from voxtrace.errors import InputError, RefusalError, VoxtraceError
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Source
from voxtrace.io.paths import Version, as_path, check_unchanged, version_of
from voxtrace.io.recording import as_recording, on_channel
from voxtrace.speaker.comparison_model import SHIPPED, ComparisonModel, comparison_model
from voxtrace.speaker.conditions import CLASSES, speech_seconds
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.voiceprint import Voiceprint

_SCALE = (
    (4, "very strong"),
    (3, "strong"),
    (2, "moderately strong"),
    (1, "moderate"),
    (0.3, "weak"),
)


@dataclass(frozen=True)
class Comparison:
    """The strength of the evidence. It is no verdict: that also needs the prior odds."""

    log10_lr: float
    """Positive if the recordings are likelier with one speaker than with two."""
    known: tuple[Analysis, ...]
    questioned: Analysis
    conditions: str
    """The class of calibration trials that are like this one."""
    bounds: tuple[float, float]
    """The least and greatest `log10_lr` that the calibration trials of that class support."""
    unfamiliar: float
    """From 0 to 1: how far support for one speaker is cut, for speech unlike the reference."""
    reference: Reference = field(repr=False, compare=False)
    sources: tuple[Source, ...] = field(repr=False, compare=False)
    """The known recordings, and last the questioned one."""
    model_path: Path | None = field(repr=False, compare=False)
    settings: str = field(repr=False, compare=False)
    versions: dict[Path, Version] = field(repr=False, compare=False)
    """The state in which each file was read, so that a report can vouch for its hash."""
    _cautions: tuple[str, ...] = field(repr=False, compare=False)

    @property
    def strength(self) -> str:
        """The ratio in words."""
        side = "the same speaker" if self.log10_lr > 0 else "different speakers"
        degree = next((words for least, words in _SCALE if abs(self.log10_lr) >= least), None)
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
        sides = ["the speaker is the same", "the speakers differ"][
            :: 1 if self.log10_lr > 0 else -1
        ]
        return f"The findings are about {times:,g} times as likely if {sides[0]} as if {sides[1]}."

    def cautions(self) -> list[str]:
        """What a reader of this ratio must be told."""
        return list(self._cautions)

    def summary(self) -> dict[str, Any]:
        """The findings as plain values, for JSON."""
        names = ("log10_lr", "strength", "bounds", "conditions", "validated", "unfamiliar")
        return {name: getattr(self, name) for name in names} | {
            "cautions": self.cautions(),
            "population": self.reference.population,
            "known": [found.row() for found in self.known],
            "questioned": self.questioned.row(),
        }


def compare(
    known: Source | Sequence[Source],
    questioned: Source,
    *,
    model: Model = None,
    channel: int | None = None,
) -> Comparison:
    """Compare a questioned recording with one recording of a known speaker, or a list of them.

    Each is a path, an `Audio`, or a `Recording`, which can select a channel and times. Either side
    may be disguised. `channel` applies to every file that has several. Audio that cannot support a
    comparison raises a `RefusalError`, and so does a known recording that shares audio with the
    questioned one.

    >>> from voxtrace.io import examples
    >>> compare(examples.folder() / "john-1.opus", examples.folder() / "john-2.opus").log10_lr > 0
    True
    """
    given: list[Any] = [*(known if isinstance(known, list | tuple) else [known]), questioned]
    if len(given) < 2:
        raise InputError("a comparison needs a known recording")
    sources = [x if isinstance(x, Audio) else on_channel(as_recording(x), channel) for x in given]
    speakers = sorted({x.speaker for x in sources[:-1] if not isinstance(x, Audio) and x.speaker})
    if len(speakers) > 1:
        raise InputError(
            f"the known recordings are of {len(speakers)} speakers, such as {speakers[0]} and "
            f"{speakers[1]}; compare one, or rank them all with `search`. In a folder, each "
            "subfolder counts as a speaker"
        )
    model_path = None if isinstance(model, ComparisonModel) else as_path(model or SHIPPED)
    recordings = [source for source in sources if not isinstance(source, Audio)]
    files = [path for x in recordings for path in (x.path, x.annotation_file)]
    versions = {as_path(path): version_of(path) for path in (*files, model_path) if path}
    fitted, prints = comparison_model(model), list[Voiceprint]()
    for i, outcome in enumerate(voiceprints(sources, model), 1):
        if isinstance(outcome, VoxtraceError):
            side = "questioned" if i == len(sources) else "known"
            unnamed = isinstance(sources[i - 1], Audio)
            raise type(outcome)(f"the {side} audio: {outcome}") if unnamed else outcome
        prints.append(outcome)
    for path, version in versions.items():
        check_unchanged(path, version)
    first, last = np.array([[0], [len(prints) - 1]])
    scores = score_voiceprints(prints, first, last, {0: range(last[0])}, fitted)
    if refusal := scores.errors[0]:
        raise RefusalError(refusal)
    longest = np.argmax([*map(speech_seconds, prints[:-1])], keepdims=True)
    trial = fitted.conditions(prints, longest, last)
    [cell] = trial.classes()
    *theirs, other = (Analysis.of(x.assessment, x.cautions) for x in prints)
    return Comparison(
        float(scores.log10_lr[0]),
        tuple(theirs),
        other,
        CLASSES[cell],
        fitted.calibration.bounds(cell),
        float(fitted.doubt(trial)[0]),
        fitted.reference,
        tuple(sources),
        model_path,
        fitted.scorer.describe(),
        versions,
        scores.caution_lines[0],
    )
