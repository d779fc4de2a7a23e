"""Validates the model for one case: on speakers like its own, in conditions like its own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxtrace import arguments
from voxtrace.case import matching
from voxtrace.case.analysis import DECIDED
from voxtrace.case.exhibits import Voice, versions_of
from voxtrace.case.matching import Measures
from voxtrace.case.pair_scores import Model
from voxtrace.case.reference_set import Omission, ReferenceSet, p_female
from voxtrace.case.validating import POPULATION, Validation
from voxtrace.errors import InputError, RefusalError, naming
from voxtrace.io.corpus import Corpus, as_corpus
from voxtrace.io.paths import Version
from voxtrace.io.recording import Recording
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.speaker.recalibration import LEAST_TO_ADAPT
from voxtrace.speech.copies import share_audio

_PEOPLE = {"F": "women", "M": "men"}
_MOST_NAMED = 8


class Side(NamedTuple):
    """The known or the questioned side of a case, beside that of the reference."""

    name: str
    treatment: str
    """What was done to the reference, in words."""
    case: Measures
    reference: Measures


@dataclass(frozen=True, eq=False)
class CaseValidation:
    """How the model does on a reference that was degraded to match one comparison."""

    validation: Validation
    sides: tuple[Side, Side]
    cautions: tuple[str, ...]
    """Where the reference does not fit the case, and whom it should not hold."""
    recordings: list[Recording]
    """All of the reference, as it was given."""
    versions: dict[Path, Version]
    seed: int
    omitted: tuple[Omission, ...]
    """Those of the `recordings` that are missing from one side or both."""
    used: int
    """How many of the `recordings` were matched to the case."""
    copied_pairs: int
    """How many pairs of those were no trial, because they share audio."""

    def left_out_in_words(self) -> list[str]:
        """A count for each reason, with the names of the recordings that are at fault."""
        by_reason = defaultdict(list)
        for omission in self.omitted:
            by_reason[omission.reason].append(omission)
        lines = []
        for reason, omissions in by_reason.items():
            names = [x.recording.name for x in omissions if x.error]
            if len(names) > _MOST_NAMED:
                names[_MOST_NAMED:] = [f"and {len(names) - _MOST_NAMED:,} more"]
            named = f": {', '.join(names)}" if names else ""
            lines.append(f"{_counted(len(omissions), 'recording')} {reason}{named}")
        if self.copied_pairs:
            lines.append(f"{_counted(self.copied_pairs, 'pair')} of recordings that share audio")
        return lines

    def in_words(self) -> str:
        """The speakers and the Cllr, on one line."""
        found = self.validation.recalibrated_summary
        cllr, low, high = found.cllr
        interval = "" if low is None else f" (95% interval {low:.2f} to {high:.2f})"
        return f"Cllr {cllr:.2f}{interval} on {found.speakers} speakers, cross-validated"

    @property
    def refusal(self) -> str | None:
        """Why no ratio can be given, if none can."""
        if self.validation.informative:
            return None
        return (
            f"no ratio can be given: in these conditions the validation gives {self.in_words()}, "
            "and a useless system has 1"
        )

    def summary(self) -> dict[str, Any]:
        """As plain values, for JSON."""
        found = self.validation.recalibrated_summary
        return {
            "speakers": found.speakers,
            "same_trials": found.same_trials,
            "different_trials": found.different_trials,
            **dict(zip(("cllr", "cllr_low", "cllr_high"), found.cllr, strict=True)),
            "eer": found.eer.value,
            "cllr_before": self.validation.summary.cllr.value,
            "adapted": self.validation.adapted,
            **{f"{side.name}_side": side.treatment for side in self.sides},
            "left_out": self.validation.left_out,
        }


class CaseReference:
    """A reference population for one known speaker. It is analysed once for all comparisons."""

    def __init__(
        self,
        corpus: Corpus,
        known: Sequence[Voice],
        questioned: Sequence[Voice],
        model: Model,
        population: str | None = None,
        seed: int = 0,
    ) -> None:
        self._model, self._seed = model, arguments.seed(seed)
        self._population = arguments.instance("population", population or POPULATION, str)
        self._recordings, self._cautions = as_corpus(corpus), list[str]()
        if not self._recordings:
            raise InputError("the reference holds no recordings")
        self._versions = versions_of(self._recordings, *self._recordings[0].tables)
        with naming("the reference"):
            recorded = ReferenceSet.of(self._recordings, model)
            recorded.paired(None)  # so that a reference with no trials is refused at once
        recorded = self._without_the_case(recorded, known, questioned)
        self._notice_the_suspect(recorded, known)
        self._recorded = self._of_one_sex(recorded, known)
        self._known = self._matched("known", known)

    def validated(self, questioned: Sequence[Voice]) -> CaseValidation:
        """For the voices of one questioned recording."""
        left, known_side = self._known
        right, questioned_side = self._matched("questioned", questioned)
        sides = known_side, questioned_side
        try:
            found = Validation.of(left, right, self._model, self._population, self._seed)
        except InputError as error:
            raise RefusalError(f"the reference, as matched to the case: {error}") from None
        misfits = [line for x in sides for line in matching.misfits(x.name, x.case, x.reference)]
        cautions = (*self._cautions, *misfits, *found.cautions)
        # Each side's omissions begin with those of the reference as it was recorded.
        both = ReferenceSet([], left.omitted + right.omitted[len(self._recorded.omitted) :])
        return CaseValidation(
            found,
            sides,
            cautions,
            self._recordings,
            self._versions,
            self._seed,
            tuple(both.omitted),
            used=len(self._recorded.members),
            copied_pairs=len(found.left_out) - len(both.left_out),
        )

    def _matched(self, side: str, voices: Sequence[Voice]) -> tuple[ReferenceSet, Side]:
        applied = matching.degradations(voices, self._recorded)
        degraded = self._recorded.degraded(side, applied, self._model, self._seed)
        if not degraded.members:
            raise RefusalError(
                f"none of the reference is usable when it matches the {side} speech: "
                f"{degraded.left_out[-1]}"
            )
        measures = Measures.of([x.voiceprint for x in voices]), Measures.of(degraded.prints)
        return degraded, Side(side, matching.in_words(applied), *measures)

    def _without_the_case(
        self, recorded: ReferenceSet, known: Sequence[Voice], questioned: Sequence[Voice]
    ) -> ReferenceSet:
        """Leave out whoever has the known speaker's name, or shares audio with an exhibit."""
        prints = [*(voice.voiceprint for voice in (*known, *questioned)), *recorded.prints]
        count = len(known) + len(questioned)
        ours, theirs = np.divmod(np.arange(count * len(recorded.members)), len(recorded.members))
        copied = share_audio([one.assessment.fingerprint for one in prints], ours, count + theirs)
        names = {x.source.speaker for x in known if isinstance(x.source, Recording)}
        reasons = dict.fromkeys(names & {*recorded.speakers}, "is named as the known speaker")
        for i, j in zip(ours[copied], theirs[copied], strict=True):
            copy, exhibit = recorded.members[j].recording.name, prints[i].name or "an exhibit"
            reasons[recorded.speakers[j]] = f"has {copy}, which shares audio with {exhibit}"
        for speaker, reason in reasons.items():
            self._cautions.append(f'The reference speaker "{speaker}" {reason}, and was left out.')
        named = ", ".join(f'"{speaker}"' for speaker in reasons)
        kept = recorded.without(lambda x: x.speaker in reasons, f"of {named}, to keep the case out")
        if not kept.members:
            raise RefusalError("the reference holds only the speakers of the case's own audio")
        return kept

    def _notice_the_suspect(self, recorded: ReferenceSet, known: Sequence[Voice]) -> None:
        """To drop the likest stranger would flatter the validation, so the user must decide."""
        fitted, count = comparison_model(self._model), len(recorded.members)
        ours, theirs = np.divmod(np.arange(len(known) * count), count)
        prints = [*recorded.prints, *(voice.voiceprint for voice in known)]
        ratios = fitted.log_ratios(fitted.conditions(prints, count + ours, theirs))
        names, speaker = np.unique(recorded.speakers, return_inverse=True)
        means = np.bincount(speaker[theirs], ratios) / np.bincount(speaker[theirs])
        # At even odds that the known speaker is there, this one is likelier than all else together.
        if means.max() > np.logaddexp.reduce([np.log(len(names)), *np.sort(means)[:-1]]):
            self._cautions.append(
                f'The reference speaker "{names[means.argmax()]}" seems to be the known speaker. '
                "Listen, and if so remove that speaker from the reference."
            )

    def _of_one_sex(self, recorded: ReferenceSet, known: Sequence[Voice]) -> ReferenceSet:
        """The speakers of the known speaker's sex, if they are enough by themselves."""
        if (sex := _sex(known)) is None:
            return recorded
        # An unusable recording was not heard, so it may have only its speaker's sex to go by.
        sexes = {x.recording.speaker: x.recording.sex for x in recorded.members}
        alike = recorded.without(
            lambda x: (x.sex or sexes.get(x.speaker, sex)) != sex,
            f"of speakers who are not {_PEOPLE[sex]}",
        )
        count, total = len(set(alike.speakers)), len(set(recorded.speakers))
        if not count:
            raise RefusalError(
                f"the reference does not fit the case in sex: the known speaker is taken for one "
                f"of the {_PEOPLE[sex]}, and it holds none. Check that the right voice was "
                "chosen; if it was, state the known speaker's sex in the case file or in a manifest"
            )
        if count == total:
            return recorded
        if count >= LEAST_TO_ADAPT:
            self._population += f"; only the {_PEOPLE[sex]}"
            return alike
        self._cautions.append(
            f"The reference does not fit the case in sex: only {count} of its {total} speakers are "
            f"{_PEOPLE[sex]}, so the others were used too, each against their own sex."
        )
        return recorded


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _sex(known: Sequence[Voice]) -> str | None:
    """As stated, or else as heard; None if that is undecided."""
    for voice in known:
        if isinstance(voice.source, Recording) and voice.source.sex in _PEOPLE:
            return voice.source.sex
    female = p_female([voice.voiceprint for voice in known])
    return "F" if female >= DECIDED else "M" if female <= 1 - DECIDED else None
