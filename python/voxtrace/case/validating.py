"""Measures a comparison model on the user's own speakers, and recalibrates it to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments, augment, batch
from voxtrace.arguments import Doubles
from voxtrace.case.lists import Model
from voxtrace.errors import InputError, VoxtraceError, naming
from voxtrace.io.audio import Audio
from voxtrace.io.cautions import cautions_of
from voxtrace.io.corpus import Corpus, Recording, as_corpus
from voxtrace.io.recording import named
from voxtrace.models.bounds import LEAST_SPEAKERS
from voxtrace.models.calibration_fitting import bounded_by_class, fit_calibration
from voxtrace.models.pairs import Pairs, require_unseen
from voxtrace.speaker.comparison_model import ComparisonModel, comparison_model
from voxtrace.speaker.conditions import CLASSES
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.copies import Fingerprint, share_audio
from voxtrace.speech.front_end import RATE
from voxtrace.speech.passages import Speech
from voxtrace.validation import Summary, summarize

STEPS = ("pitch", "rate", "tempo", "room", "phone")
_SIDES = ("known", "questioned")


@dataclass(frozen=True)
class Degradation:
    """How to make a reference recording resemble one side of a case."""

    steps: Sequence[str] = ()
    """Some of "pitch", "rate", "tempo", "room" and "phone", in the order to apply them."""
    seconds: float | None = None
    """First take an excerpt this long."""
    semitones: float | None = None
    """The size of a disguise. By default, 2 to 8 up or down, drawn for each recording."""

    def __post_init__(self) -> None:
        steps = self.steps if isinstance(self.steps, list | tuple) else [self.steps]
        checked = tuple(arguments.choice("a step", step, STEPS) for step in steps)
        object.__setattr__(self, "steps", checked)
        if self.seconds is not None:
            arguments.number("seconds", self.seconds, 1, 1e9)
        if self.semitones is not None:
            arguments.number("semitones", self.semitones, -24, 24)

    def __call__(self, audio: Audio, rng: np.random.Generator) -> Audio:
        """Apply it."""
        whole = arguments.instance("audio", audio, Audio).seconds
        audio = augment.excerpt(audio, rng, self.seconds or whole)
        for step in self.steps:
            if step in ("room", "phone"):
                channel = augment.telephone if step == "phone" else augment.random_channel
                audio = channel(audio, rng)
            else:
                drawn = rng.choice([-1, 1]) * rng.uniform(2, 8)
                audio = augment.shift(
                    audio, step, drawn if self.semitones is None else self.semitones
                )
        return audio


@dataclass(frozen=True, eq=False)
class Validation:
    """How a model performs, as it stands, on the trials of a reference set."""

    summary: Summary
    same: NDArray[np.bool_]
    log10_lr: Doubles
    recalibrated: ComparisonModel
    """The model with its scale, offset, bounds and reference trials taken from this set."""
    left_out: list[str]
    """Why some recordings, or pairs of them, could not be used."""
    cautions: list[str]
    """What is doubtful in their selections, names and sex codes, or in their number."""


def validate(
    recordings: Corpus,
    *,
    model: Model = None,
    known: Degradation | None = None,
    questioned: Degradation | None = None,
    population: str = "the user's reference recordings",
    seed: int = 0,
) -> Validation:
    """Score every fair pair of `recordings`, which need speakers that the model has not seen.

    `recordings` is a manifest, a folder or a list. One speaker is paired only across sessions, and
    two only if their sex is not known to differ. Recordings with no session each count as one of
    their own, and two that share audio are no trial. `population` is for reports.
    """
    fitted, seed = comparison_model(model), arguments.seed(seed)
    for name, how in zip(_SIDES, (known, questioned), strict=True):
        if how is not None:
            arguments.instance(name, how, Degradation)
    listed, population = as_corpus(recordings), arguments.instance("population", population, str)
    require_unseen([r.speaker for r in listed], fitted.speakers)
    sides = [known, questioned] if known or questioned else [None]
    jobs = [(r, side, how) for side, how in enumerate(sides) for r in listed]
    seeded = [(*job, (seed, i)) for i, job in enumerate(jobs)]
    outcomes = list(batch.each_or_error(partial(_voiceprint, model), seeded, "Analysing"))
    prints = [x for x in outcomes if isinstance(x, Voiceprint)]
    used = [job for job, x in zip(jobs, outcomes, strict=True) if isinstance(x, Voiceprint)]
    left_out = list(dict.fromkeys(str(x) for x in outcomes if isinstance(x, VoxtraceError)))
    try:
        pairs = Pairs.fair(
            [r.speaker for r, *_ in used],
            [r.session or r.path for r, *_ in used],
            [r.sex for r, *_ in used],
            np.array([side == 0 for _, side, _ in used], bool) if len(sides) > 1 else None,
        ).of_both_kinds()
        pairs, copies = _without_copies(pairs, prints, [r for r, *_ in used])
        left_out += copies
        if len(np.unique(pairs.same)) < 2:
            raise InputError("too few pairs remain without those that share audio")
    except InputError as error:
        cause = f"; {len(left_out)} left out, such as {left_out[0]}" if left_out else ""
        raise InputError(f"{error}{cause}") from None
    conditions = fitted.conditions(prints, pairs.known, pairs.questioned)
    ratios, classes = fitted.trusting().log_ratios(conditions), conditions.classes()
    before = fitted.calibration.bounded(fitted.log_ratios(conditions), classes)
    # These speakers become the reference, so nothing is withheld for being unlike the old one.
    correction = fit_calibration(pairs, ratios)
    corrected = correction.unbounded(ratios)
    correction = bounded_by_class(correction, pairs, corrected, classes, len(CLASSES))
    after = correction.bounded(corrected, classes)
    speakers = {str(r.speaker) for r, *_ in used}
    reference = Reference.of(population, len(speakers), pairs, after, classes)
    cautions = cautions_of(*listed)
    if not reference.counts.any():
        cautions.append(
            f"No conditions have same-speaker trials of {LEAST_SPEAKERS} speakers. The figures "
            "hold for these voices only, and the recalibrated model's ratios are not validated."
        )
    recalibrated = replace(
        fitted.trusting().followed_by(correction),
        reference=reference,
        speakers=fitted.speakers | speakers,
    )
    sides_speakers = pairs.speakers[pairs.known], pairs.speakers[pairs.questioned]
    summary = summarize(pairs.same, before, *sides_speakers, seed)
    return Validation(summary, pairs.same, before, recalibrated, left_out, cautions)


def _without_copies(
    pairs: Pairs, prints: Sequence[Voiceprint], recordings: Sequence[Recording]
) -> tuple[Pairs, list[str]]:
    """The pairs that share no audio, and a message for each that does."""
    fingerprints = [one.assessment.fingerprint for one in prints]
    copied = share_audio(fingerprints, pairs.known, pairs.questioned)
    names = {
        tuple(sorted(recordings[i].name for i in pair))
        for pair in zip(pairs.known[copied], pairs.questioned[copied], strict=True)
    }
    reasons = [f"the pair of {a} and {b}: they share audio" for a, b in sorted(names)]
    return pairs.only(~copied), reasons


def _voiceprint(
    model: Model, job: tuple[Recording, int, Degradation | None, tuple[int, int]]
) -> Voiceprint:
    recording, side, degrade, seed = job
    scorer = comparison_model(model).scorer
    if recording.speaker is None and not recording.error:
        raise InputError(f"{recording.name}: has no speaker")
    with named(recording):
        if degrade is None:
            return scorer.voiceprint(recording)
        audio = recording.load(RATE, one_speaker=True)
    with naming(f"{recording.name}, as degraded for the {_SIDES[side]} side"):
        degraded = scorer.voiceprint(degrade(audio, np.random.default_rng(seed)))
    # A disguise would hide that two recordings share audio, so the original's fingerprint counts.
    original = Fingerprint.of(Speech(audio).passages(scorer.voice.front_end))
    return replace(degraded, assessment=replace(degraded.assessment, fingerprint=original))
