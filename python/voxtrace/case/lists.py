"""Many comparisons at once: trial lists, and a search among known speakers."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments, batch
from voxtrace.case.pair_scores import Model as Model
from voxtrace.case.voice_scores import Outcome, TrialScores, as_known, score_voiceprints
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.corpus import Corpus, Source, as_corpus
from voxtrace.io.trials import Trials
from voxtrace.speaker.call_prints import CallPrints
from voxtrace.speaker.comparison_model import comparison_model


class Match(NamedTuple):
    """One known speaker, set against the questioned recording."""

    speaker: str
    log10_lr: float | None
    recordings: int
    """How many of that speaker's recordings could be used."""
    error: str | None
    """Why the others could not, or why there is no ratio."""
    cautions: str | None = None
    """What a reader of the ratio must be told."""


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


def search(
    questioned: Source, known: Corpus, *, model: Model = None, voice: int | None = None
) -> list[Match]:
    """Rank known speakers by their likelihood ratio for one recording, highest first.

    `known` is a folder, a manifest, or a list of recordings. A recording with no speaker stands for
    itself. Of several questioned voices, `voice` takes only one. The best of many strangers can
    score high, so a search gives leads and not evidence.
    """
    if not (recordings := as_corpus(known)):
        raise InputError("a search needs known recordings")
    wanted = call_prints(model, questioned, voice)
    outcomes = [*voiceprints(recordings, model), wanted]
    speakers = defaultdict(list)
    for i, recording in enumerate(recordings):
        speakers[recording.speaker or recording.name].append(i)
    groups = {own[0]: own for own in speakers.values()}
    firsts = np.array(list(groups), np.intp)
    last = np.full_like(firsts, len(recordings))
    found = score_voiceprints(outcomes, firsts, last, groups, model)
    matches = []
    for row, (name, own) in enumerate(speakers.items()):
        faults = [str(x) for i in own if isinstance(x := as_known(outcomes[i]), VoxtraceError)]
        ratio = None if np.isnan(found.log10_lr[row]) else float(found.log10_lr[row])
        used = len(own) - len(faults)
        if ratio is None:
            faults, used = list(dict.fromkeys([*faults, found.errors[row]])), 0
        matches.append(Match(name, ratio, used, "; ".join(faults) or None, found.cautions[row]))
    return [matches[row] for row in np.lexsort([-found.unbounded, -found.log10_lr])]
