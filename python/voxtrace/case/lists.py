"""Many comparisons at once: the trials of a list."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments, batch
from voxtrace.case.pair_scores import Model as Model
from voxtrace.case.voice_scores import Outcome, TrialScores, score_voiceprints
from voxtrace.io.corpus import Source
from voxtrace.io.trials import Trials
from voxtrace.speaker.call_prints import CallPrints
from voxtrace.speaker.comparison_model import comparison_model


def voiceprints(sources: Sequence[Source], model: Model = None) -> list[Outcome]:
    """Analyse each recording once, in parallel. One that fails gives its error."""
    comparison_model(model)  # a bad model is one error, and not one for each recording
    return list(batch.each_or_error(partial(call_prints, model), sources, "Analysing"))


def call_prints(model: Model, source: Source, voice: int | None = None) -> CallPrints:
    """Analyse every voice of one recording, or the `voice` of that number."""
    scorer = comparison_model(model).scorer
    return CallPrints.of(source, scorer.voiceprint, scorer.turn_finder, voice)


def score(trials: Trials, *, model: Model = None) -> TrialScores:
    """Score a list from `read_trials`. Each trial scores as in `compare`."""
    arguments.instance("trials, the result of read_trials,", trials, Trials)
    order = _by_first_use(trials)
    analysed = voiceprints([trials.recordings[i] for i in order], model)
    outcomes = [analysed[place] for place in np.argsort(order)]
    return score_voiceprints(outcomes, trials.known, trials.questioned, trials.groups, model)


def _by_first_use(trials: Trials) -> NDArray[np.intp]:
    """The recordings as the list comes to need them, so that a stopped run has whole trials."""
    first_row = np.full(len(trials.recordings), len(trials.known))
    for side in (trials.known, trials.questioned):
        np.minimum.at(first_row, side, np.arange(len(side)))
    for speaker, members in trials.groups.items():
        first_row[members] = np.minimum(first_row[members], first_row[speaker])
    return np.argsort(first_row, kind="stable")
