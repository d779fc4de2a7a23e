"""What a reader of a ratio must be told, for one trial or a million."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.case.analysis import DECIDED
from voxtrace.models.bounds import LEAST_SPEAKERS
from voxtrace.speaker.comparison_model import ComparisonModel
from voxtrace.speaker.conditions import CLASSES, Conditions
from voxtrace.speaker.likeness import SHARED_SCENE
from voxtrace.speaker.sexes import sex_log_ratios
from voxtrace.speaker.voiceprint import Voiceprint

Lines = tuple[str, ...]

OTHER_SEX = (
    "The known and the questioned voice seem to be of different sexes, and the calibration is for "
    "strangers of one. A likely cause is a wrongly chosen voice, such as an interviewer's: listen "
    "to the times used."
)
MIXED_SEXES = (
    "The known recordings seem to be of different sexes. A likely cause is a wrongly chosen voice "
    "in one of them: listen to the times used."
)
_NOTABLE_DOUBT = 0.25
_NOTABLE_LOG10_LR = 0.3
_NOTABLE_REPEAT_SECONDS = 1.0


def _of_pairs(
    model: ComparisonModel, trials: Conditions, log10_lr: Doubles
) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Each caution about a pair, and the trials that get it. A new one is one more `yield`."""
    reference = model.reference
    covered = np.array([reference.covers(cell) for cell in range(len(CLASSES))])
    yield (
        f"Not validated: the model's reference has {reference.speakers} speakers, and at least "
        f"{LEAST_SPEAKERS} are needed."
        if reference.speakers < LEAST_SPEAKERS
        else "Not validated: the model has too few calibration trials in these conditions.",
        ~covered[trials.classes()],
    )
    yield (
        "This speech is unlike the reference population's, so strangers may look alike. "
        "The support has been reduced for that, but may still be overstated.",
        (model.doubt(trials) >= _NOTABLE_DOUBT) & (log10_lr > 0),
    )
    yield (
        "The recordings seem to share a background, a room or a line, which makes strangers look "
        "alike. The support for one speaker has been reduced for that.",
        model.withheld(trials, SHARED_SCENE) >= _NOTABLE_LOG10_LR,
    )
    yield OTHER_SEX, sex_log_ratios(trials) <= -_NOTABLE_LOG10_LR * np.log(10)


def _of_side(side: str, prints: Sequence[Voiceprint]) -> Lines:
    """The cautions about recordings, whatever they are compared with."""
    female = [one.assessment.posterior.p_female for one in prints]
    is_mixed = len(female) > 1 and max(female) >= DECIDED and min(female) <= 1 - DECIDED
    lines = [MIXED_SEXES] if is_mixed else []
    for one in prints:
        lines += one.cautions
        if one.assessment.quality.repeated_seconds >= _NOTABLE_REPEAT_SECONDS:
            lines.append(f"Some of the {side} speech is a repeat of itself, and counts once.")
    return tuple(lines)


def trial_cautions(
    model: ComparisonModel,
    trials: Conditions,
    log10_lr: Doubles,
    speakers: Sequence[Sequence[Voiceprint]],
    known: NDArray[np.intp],
) -> tuple[list[Lines], NDArray[np.intp]]:
    """The distinct sets of cautions, and for each trial the place of its own.

    `known` says which of `speakers` holds all the known recordings of each trial.
    """
    sides = (
        ([_of_side("known", prints) for prints in speakers], known),
        ([_of_side("questioned", [one]) for one in trials.prints], trials.questioned),
    )
    pairs = (
        ([(), (line,)], applies.astype(np.intp))
        for line, applies in _of_pairs(model, trials, log10_lr)
    )
    sets: list[Lines] = [()]
    places = np.zeros(len(known), np.intp)
    for choices, chosen in (*sides, *pairs):
        if any(choices) and (applies := np.array([*map(bool, choices)])[chosen]).any():
            combined = places[applies] * len(choices) + chosen[applies]
            distinct = np.unique(combined)
            places[applies] = len(sets) + distinct.searchsorted(combined)
            earlier, added = np.divmod(distinct, len(choices))
            sets += [sets[i] + choices[j] for i, j in zip(earlier, added, strict=True)]
    return [tuple(dict.fromkeys(lines)) for lines in sets], places
