"""Ratios for whole recordings: is the known speaker one of the questioned voices?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.case.pair_scores import Model, PairScores, score_pairs
from voxtrace.errors import VoxtraceError
from voxtrace.speaker.call_prints import CallPrints
from voxtrace.speaker.voiceprint import Voiceprint

Outcome = CallPrints | Voiceprint | VoxtraceError


@dataclass(frozen=True, eq=False)
class TrialScores(PairScores):
    """One entry for each trial."""

    by_voice: Doubles = field(repr=False)
    """The log10 LR of each questioned voice of each trial in turn; NaN where there is none."""


def as_known(outcome: Outcome) -> Voiceprint | VoxtraceError:
    """What a recording gives as the known one of a trial."""
    return outcome.as_known.result if isinstance(outcome, CallPrints) else outcome


def score_voiceprints(
    outcomes: Sequence[Outcome],
    known: NDArray[np.intp],
    questioned: NDArray[np.intp],
    groups: Mapping[int, Sequence[int]],
    model: Model = None,
    *,
    by_sex: bool = False,
) -> TrialScores:
    """Like `score_pairs`, where a questioned recording may hold several voices.

    The known speaker is as likely to be one of them as another, so the ratio is the mean of theirs.
    A voice that cannot be compared might be anyone, and so counts with a ratio of 1.
    """
    prints = list(map(as_known, outcomes))
    sizes, firsts = np.ones(len(prints), np.intp), np.arange(len(prints))
    for i, call in enumerate(outcomes):
        if isinstance(call, CallPrints) and len(call.voices) > 1:
            sizes[i], firsts[i] = len(call.voices), len(prints)
            prints += [voice.result for voice in call.voices]
    if len(prints) == len(outcomes):
        pairs = score_pairs(prints, known, questioned, groups, model, by_sex=by_sex)
        return TrialScores(**vars(pairs), by_voice=pairs.log10_lr)

    counts = sizes[questioned]
    trial, starts = np.arange(len(known)).repeat(counts), np.cumsum(counts) - counts
    voices = (firsts[questioned] - starts)[trial] + np.arange(len(trial))
    pairs = score_pairs(prints, known[trial], voices, groups, model, by_sex=by_sex)
    usable = np.array([isinstance(one, Voiceprint) for one in prints])[voices]
    ratios = np.where(usable | (counts[trial] == 1), 10**pairs.log10_lr, 1)
    means = np.log10(np.bincount(trial, ratios) / counts)
    # The voice that fails, or else the one that weighs most, gives the error and the cautions.
    weight = np.where(usable, np.nan_to_num(ratios, nan=np.inf), 0)
    leading = np.lexsort((-weight, trial))[starts]
    log10_lr = np.where(counts > 1, means, pairs.log10_lr[leading])
    lines, texts = pairs.caution_lines[leading], pairs.cautions[leading]
    told = {i: _of_voices(x) for i, x in enumerate(outcomes) if isinstance(x, CallPrints)}
    for row in np.flatnonzero((counts > 1) & np.isfinite(means)):
        lines[row] = (*told[questioned[row]], *lines[row])
        texts[row] = " ".join(lines[row])
    unbounded = np.logaddexp.reduceat(np.nan_to_num(pairs.unbounded), starts) - np.log(counts)
    unbounded[np.isnan(log10_lr)] = np.nan
    errors, classes = pairs.errors[leading], pairs.classes[leading]
    return TrialScores(
        log10_lr, errors, pairs.left_out, texts, lines, unbounded, classes, pairs.log10_lr
    )


def _of_voices(call: CallPrints) -> list[str]:
    """The cautions that go with a mean."""
    refusals = (x.result for x in call.voices if isinstance(x.result, VoxtraceError))
    return [
        f"The questioned recording holds {len(call.voices)} voices. The ratio is for the known "
        "speaker being one of them.",
        *(f"{refusal}. That voice counts with a ratio of 1." for refusal in refusals),
    ]
