"""Ratios for many pairs of voiceprints at once, each of one voice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import stopping
from voxtrace.arguments import Doubles
from voxtrace.case.trial_cautions import Lines, trial_cautions
from voxtrace.errors import VoxtraceError
from voxtrace.io.paths import PathLike
from voxtrace.speaker.comparison_model import ComparisonModel, comparison_model
from voxtrace.speaker.conditions import speech_seconds
from voxtrace.speaker.sexes import cut_for_sex
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.copies import share_audio

Model = ComparisonModel | PathLike | None
Outcome = Voiceprint | VoxtraceError


@dataclass(frozen=True, eq=False)
class PairScores:
    """One entry for each trial."""

    log10_lr: Doubles
    """NaN where the trial failed."""
    errors: NDArray[Any]
    """Why it failed, or None."""
    left_out: list[str]
    """Why some recordings of speakers who have other, usable ones were not used."""
    cautions: NDArray[Any]
    """What a reader of each ratio must be told, or None."""
    caution_lines: NDArray[Any] = field(repr=False)
    """The same, as a tuple of single cautions."""
    unbounded: Doubles = field(repr=False)
    """The ln LR before the bounds. It ranks trials that the bounds tie, and is no evidence."""
    classes: NDArray[np.intp] = field(repr=False)
    """The place of its conditions in `CLASSES`."""


def score_pairs(
    outcomes: Sequence[Outcome],
    known: NDArray[np.intp],
    questioned: NDArray[np.intp],
    groups: Mapping[int, Sequence[int]],
    model: Model = None,
    *,
    by_sex: bool = False,
) -> PairScores:
    """Score pairs of positions in `outcomes`. A known one in `groups` stands for several.

    A speaker's recordings are not independent evidence, so their log ratios are averaged, by net
    speech, and not added, and identical ones count once. If any of them shares audio with the
    questioned one, the trial fails: the others may be from that same session, and someone has to
    find out how the copy came about.
    `by_sex` cuts the support for one speaker where the sexes seem to differ.
    """
    fitted, outcomes = comparison_model(model), _whole_speakers(outcomes, groups)
    prints = [x for x in outcomes if isinstance(x, Voiceprint)]
    errors = np.array([None if isinstance(x, Voiceprint) else str(x) for x in outcomes], object)
    usable = np.array([isinstance(x, Voiceprint) for x in outcomes], bool)
    places = np.cumsum(usable) - 1
    members = [[j for j in groups.get(i, [i]) if usable[j]] for i in range(len(outcomes))]
    for i, own in enumerate(members):
        if len(own) > 1:
            members[i] = [own[k] for k in originals([prints[places[j]] for j in own])]
    sizes = np.array([len(own) for own in members], np.intp)
    known_errors = errors[[groups.get(i, [i])[0] for i in range(len(sizes))]]

    scored = np.flatnonzero((sizes[known] > 0) & usable[questioned])
    reasons = np.where(sizes[known], errors[questioned], known_errors[known])
    left_out = [errors[j] for i, own in groups.items() for j in own if sizes[i] and errors[j]]
    log10_lr, unbounded = np.full((2, len(known)), np.nan)
    which, classes = np.zeros((2, len(known)), np.intp)
    if not len(scored):
        return PairScores(log10_lr, reasons, left_out, *_spelt([()], which), unbounded, classes)
    counts = sizes[known[scored]]
    trial = np.repeat(np.arange(len(scored)), counts)
    offsets = (np.cumsum(sizes) - sizes)[known[scored]] - (np.cumsum(counts) - counts)
    left = places[[j for own in members for j in own]][offsets[trial] + np.arange(len(trial))]
    pairs = fitted.conditions(prints, left, places[questioned[scored]][trial])
    ratios = fitted.log_ratios(pairs)
    speech = np.array([*map(speech_seconds, prints)])
    weights = speech[left] / np.bincount(trial, speech[left])[trial]

    means = np.bincount(trial, weights * ratios).astype(np.float64)

    leading = pairs
    if len(trial) > len(scored):
        longest = [max(places[own], key=speech.__getitem__, default=0) for own in members]
        sides = np.array(longest)[known[scored]], places[questioned[scored]]
        leading = fitted.conditions(prints, *sides)
    unbounded[scored] = means
    log10_lr[scored] = fitted.calibration.bounded(means, leading.classes())
    speakers = [[prints[places[j]] for j in own] for own in members]
    sets, chosen = trial_cautions(fitted, leading, log10_lr[scored], speakers, known[scored])
    which[scored], classes[scored] = chosen, leading.classes()
    if by_sex:
        unbounded[scored], log10_lr[scored] = cut_for_sex(leading, means, log10_lr[scored])

    fingerprints = [one.assessment.fingerprint for one in prints]
    for pair in np.flatnonzero(share_audio(fingerprints, left, pairs.questioned))[::-1]:
        row = scored[trial[pair]]
        log10_lr[row], which[row] = np.nan, 0
        reasons[row] = _shared(
            prints[left[pair]], prints[pairs.questioned[pair]], sizes[known[row]]
        )
    return PairScores(log10_lr, reasons, left_out, *_spelt(sets, which), unbounded, classes)


def is_copy(one: Voiceprint, others: Iterable[Voiceprint]) -> bool:
    """Whether one of `others` was made from the very same audio."""
    codes = one.assessment.fingerprint.codes
    return any(np.array_equal(codes, x.assessment.fingerprint.codes) for x in others)


def originals(prints: Sequence[Voiceprint]) -> list[int]:
    """The places of those that are no copy of an earlier one."""
    if len(prints) == 1:
        return [0]  # most speakers of a large list, whose codes need not be read
    firsts: dict[bytes, int] = {}
    for i, one in enumerate(prints):
        firsts.setdefault(one.assessment.fingerprint.codes.tobytes(), i)
    return list(firsts.values())


def _spelt(sets: Sequence[Lines], which: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each trial's cautions as one text, and as lines."""
    texts = np.array([" ".join(lines) or None for lines in sets], object)
    return texts[which], np.fromiter(sets, object)[which]


def _shared(known: Voiceprint, questioned: Voiceprint, known_count: int) -> str:
    """Why a pair that shares audio gets no ratio."""
    remedy = "leave that known recording out" if known_count > 1 else "select other speech"
    return (
        f"{questioned.name or 'the questioned audio'}: shares audio with "
        f"{known.name or 'the known audio'}, and a copy says nothing about who speaks; {remedy}"
    )


def _whole_speakers(
    outcomes: Sequence[Outcome], groups: Mapping[int, Sequence[int]]
) -> Sequence[Outcome]:
    """A speaker with an unfinished recording is unfinished: the rest would give another ratio."""
    stopped = {
        i for i, x in enumerate(outcomes) if isinstance(x, VoxtraceError) and stopping.unfinished(x)
    }
    unfinished = {i for members in groups.values() if stopped & set(members) for i in members}
    error = VoxtraceError(stopping.UNFINISHED)
    return [error if i in unfinished else outcome for i, outcome in enumerate(outcomes)]
