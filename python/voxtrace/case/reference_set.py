"""The recordings of a reference population: analysed as they are, degraded, and paired."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from voxtrace import batch
from voxtrace.case.degradation import Degradation
from voxtrace.case.pair_scores import Model
from voxtrace.errors import InputError, RefusalError, VoxtraceError, naming
from voxtrace.io.audio import Audio
from voxtrace.io.recording import Recording
from voxtrace.io.selection import Segments
from voxtrace.models.pairs import Pairs, require_unseen
from voxtrace.speaker.call_prints import CallPrints
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.copies import share_audio
from voxtrace.speech.front_end import RATE

SIDES = ("known", "questioned")


class Member(NamedTuple):
    """One usable recording."""

    recording: Recording
    stretches: Segments
    """Its speech, without music and the like."""
    voiceprint: Voiceprint


class Omission(NamedTuple):
    """One recording that is not used."""

    recording: Recording
    reason: str
    """In a few words, which others may share."""
    error: str | None = None
    """None if it was left out by choice."""


class _SeveralVoicesError(RefusalError):
    """A recording does not say which of its voices is its speaker's."""


@dataclass(frozen=True, eq=False)
class ReferenceSet:
    """A population as recorded, or as degraded for one side of a case."""

    members: list[Member]
    omitted: list[Omission]
    copies: list[str] = field(default_factory=list)
    """A message for each pair that is no trial, because it shares audio."""

    @classmethod
    def of(cls, recordings: Sequence[Recording], model: Model) -> Self:
        """Analyse each as `compare` does a known recording, so one of several voices is refused."""
        require_unseen([r.speaker for r in recordings], comparison_model(model).speakers)
        work = partial(_member, model)
        outcomes = [*batch.each_or_error(work, recordings, "Analysing the reference")]
        found = cls._gathered(recordings, outcomes, _plain_reason)
        return replace(found, members=_with_sexes(found.members))

    @classmethod
    def _gathered(
        cls,
        recordings: Sequence[Recording],
        outcomes: Sequence[Member | VoxtraceError],
        reason: Callable[[VoxtraceError], str],
    ) -> Self:
        omitted = [
            Omission(recording, reason(outcome), str(outcome))
            for recording, outcome in zip(recordings, outcomes, strict=True)
            if isinstance(outcome, VoxtraceError)
        ]
        return cls([x for x in outcomes if isinstance(x, Member)], omitted)

    @property
    def left_out(self) -> list[str]:
        """Why some recordings, or pairs of them, could not be used."""
        return [*dict.fromkeys(x.error for x in self.omitted if x.error), *self.copies]

    @property
    def prints(self) -> list[Voiceprint]:
        """One for each member."""
        return [member.voiceprint for member in self.members]

    @property
    def speakers(self) -> list[str]:
        """One name for each member."""
        return [str(member.recording.speaker) for member in self.members]

    def without(self, is_unwanted: Callable[[Recording], bool], reason: str) -> Self:
        """An unwanted recording that was unusable too counts under this `reason` alone."""
        omitted = [
            Omission(x.recording, reason) if x.error and is_unwanted(x.recording) else x
            for x in self.omitted
        ]
        omitted += [Omission(x.recording, reason) for x in self.members if is_unwanted(x.recording)]
        return type(self)([x for x in self.members if not is_unwanted(x.recording)], omitted)

    def degraded(
        self, side: str, degradations: Sequence[Degradation | None], model: Model, seed: int
    ) -> Self:
        """With a degradation for each member, or None to keep it as it is."""
        first = SIDES.index(side) * len(self.members)
        seeds = [(seed, first + i) for i in range(len(self.members))]
        jobs = list(zip(self.members, degradations, seeds, strict=True))
        label = f"Degrading the {side} side" * any(degradations)
        found = self._gathered(
            [member.recording for member in self.members],
            [*batch.each_or_error(partial(_degraded, model, side), jobs, label)],
            lambda _: f"unusable on the {side} side, once degraded",
        )
        return replace(found, omitted=self.omitted + found.omitted)

    def paired(self, questioned: "ReferenceSet | None") -> tuple[Self, Pairs]:
        """The fair trials within this set, or against another; and the set that they index."""
        members = self.members + (questioned.members if questioned else [])
        both = type(self)(members, self.omitted + (questioned.omitted if questioned else []))
        recordings = [member.recording for member in members]
        try:
            pairs = Pairs.fair(
                [r.speaker for r in recordings],
                [r.session or r.path for r in recordings],
                [r.sex for r in recordings],
                np.arange(len(members)) < len(self.members) if questioned else None,
            ).of_both_kinds()
            pairs, copies = _without_copies(pairs, members)
            both = replace(both, copies=copies)
            if len(np.unique(pairs.same)) < 2:
                raise InputError("too few pairs remain without those that share audio")
        except InputError as error:
            left_out = both.left_out
            cause = f"; {len(left_out)} left out, such as {left_out[0]}" if left_out else ""
            raise InputError(f"{error}{cause}") from None
        return both, pairs


def p_female(prints: Sequence[Voiceprint]) -> float:
    """That of one speaker, from all these recordings."""
    return float(np.mean([one.assessment.posterior.p_female for one in prints]))


def _with_sexes(members: list[Member]) -> list[Member]:
    """A folder gives no sex, and to pair men with women would flatter the model."""
    prints = defaultdict(list)
    for member in members:
        prints[member.recording.speaker].append(member.voiceprint)
    heard = {speaker: "F" if p_female(own) >= 0.5 else "M" for speaker, own in prints.items()}
    return [
        Member(replace(recording, sex=recording.sex or heard[recording.speaker]), stretches, one)
        for recording, stretches, one in members
    ]


def _without_copies(pairs: Pairs, members: Sequence[Member]) -> tuple[Pairs, list[str]]:
    """The pairs that share no audio, and a message for each that does."""
    fingerprints = [member.voiceprint.assessment.fingerprint for member in members]
    copied = share_audio(fingerprints, pairs.known, pairs.questioned)
    names = {
        tuple(sorted(members[i].recording.name for i in pair))
        for pair in zip(pairs.known[copied], pairs.questioned[copied], strict=True)
    }
    reasons = [f"the pair of {a} and {b}: they share audio" for a, b in sorted(names)]
    return pairs.only(~copied), reasons


def _member(model: Model, recording: Recording) -> Member:
    if recording.speaker is None and not recording.error:
        raise InputError(f"{recording.name}: has no speaker")
    scorer = comparison_model(model).scorer
    voiceprint = partial(scorer.voiceprint, keep_embeddings=True)
    part, result = CallPrints.of(recording, voiceprint, scorer.turn_finder).as_known
    if isinstance(result, VoxtraceError):
        if part.diarization.voices > 1:
            raise _SeveralVoicesError(
                f"{recording.name}: holds {part.diarization.in_words()}, and a reference recording "
                "must hold one. To use it, select its speaker's times in a manifest"
            )
        raise result
    return Member(recording, part.stretches, result)


def _plain_reason(error: VoxtraceError) -> str:
    if isinstance(error, _SeveralVoicesError):
        return "with more than one voice"
    if isinstance(error, RefusalError):
        return "with too little usable speech"
    return "that could not be read as listed"


def _degraded(
    model: Model, side: str, job: tuple[Member, Degradation | None, tuple[int, int]]
) -> Member:
    member, degrade, seed = job
    if degrade is None:
        return member
    with naming(f"{member.recording.name}, as degraded for the {side} side"):
        stream = member.recording.stream(one_speaker=True).part(member.stretches.merged())
        audio = degrade(Audio(stream.read(RATE), RATE), np.random.default_rng(seed))
        one = comparison_model(model).scorer.voiceprint(audio, keep_embeddings=True)
    # A disguise would hide that two recordings share audio, so the original's fingerprint counts.
    assessment = replace(one.assessment, fingerprint=member.voiceprint.assessment.fingerprint)
    return member._replace(voiceprint=replace(one, assessment=assessment))
