"""Many comparisons at once: trial lists, and a search among known speakers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments, batch, stopping
from voxtrace.arguments import Doubles
from voxtrace.case.trial_cautions import trial_cautions
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.audio import Audio
from voxtrace.io.cautions import cautions_of
from voxtrace.io.corpus import Corpus, Source, as_corpus
from voxtrace.io.paths import PathLike
from voxtrace.io.recording import as_recording
from voxtrace.io.trials import Trials
from voxtrace.speaker.comparison_model import ComparisonModel, comparison_model
from voxtrace.speaker.conditions import speech_seconds
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.copies import share_audio

Model = ComparisonModel | PathLike | None
Outcome = Voiceprint | VoxtraceError


@dataclass(frozen=True, eq=False)
class TrialScores:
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
    return list(batch.each_or_error(partial(_voiceprint, model), sources, "Analysing"))


def _voiceprint(model: Model, source: Source) -> Voiceprint:
    voiceprint = comparison_model(model).scorer.voiceprint(source)
    name = None if isinstance(source, Audio) else as_recording(source).name
    return replace(voiceprint, cautions=tuple(cautions_of(source)), name=name)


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


def score_voiceprints(
    outcomes: Sequence[Outcome],
    known: NDArray[np.intp],
    questioned: NDArray[np.intp],
    groups: Mapping[int, Sequence[int]],
    model: Model = None,
) -> TrialScores:
    """Score pairs of positions in `outcomes`. A known one in `groups` stands for several.

    A speaker's recordings are not independent evidence, so their log ratios are averaged, by net
    speech, and not added. If any of them shares audio with the questioned one, the trial fails:
    the others may be from that same session, and someone has to find out how the copy came about.
    """
    fitted, outcomes = comparison_model(model), _whole_speakers(outcomes, groups)
    prints = [x for x in outcomes if isinstance(x, Voiceprint)]
    errors = np.array([None if isinstance(x, Voiceprint) else str(x) for x in outcomes], object)
    usable = np.array([isinstance(x, Voiceprint) for x in outcomes], bool)
    places = np.cumsum(usable) - 1
    members = [[j for j in groups.get(i, [i]) if usable[j]] for i in range(len(outcomes))]
    sizes = np.array([len(own) for own in members], np.intp)
    known_errors = errors[[groups.get(i, [i])[0] for i in range(len(sizes))]]

    scored = np.flatnonzero((sizes[known] > 0) & usable[questioned])
    counts = sizes[known[scored]]
    trial = np.repeat(np.arange(len(scored)), counts)
    offsets = (np.cumsum(sizes) - sizes)[known[scored]] - (np.cumsum(counts) - counts)
    left = places[[j for own in members for j in own]][offsets[trial] + np.arange(len(trial))]
    pairs = fitted.conditions(prints, left, places[questioned[scored]][trial])
    ratios = fitted.log_ratios(pairs)
    speech = np.array([*map(speech_seconds, prints)])
    weights = speech[left] / np.bincount(trial, speech[left])[trial]

    means = np.bincount(trial, weights * ratios).astype(np.float64)
    reasons = np.where(sizes[known], errors[questioned], known_errors[known])
    left_out = [errors[j] for i, own in groups.items() for j in own if sizes[i] and errors[j]]

    leading = pairs
    if len(trial) > len(scored):
        longest = [max(places[own], key=speech.__getitem__, default=0) for own in members]
        sides = np.array(longest)[known[scored]], places[questioned[scored]]
        leading = fitted.conditions(prints, *sides)
    log10_lr, unbounded = np.full((2, len(known)), np.nan)
    unbounded[scored] = means
    log10_lr[scored] = fitted.calibration.bounded(means, leading.classes())
    speakers = [[prints[places[j]] for j in own] for own in members]
    sets, chosen = trial_cautions(fitted, leading, log10_lr[scored], speakers, known[scored])
    which = np.zeros(len(known), np.intp)
    which[scored] = chosen

    fingerprints = [one.assessment.fingerprint for one in prints]
    for pair in np.flatnonzero(share_audio(fingerprints, left, pairs.questioned))[::-1]:
        row = scored[trial[pair]]
        log10_lr[row], which[row] = np.nan, 0
        reasons[row] = _shared(
            prints[left[pair]], prints[pairs.questioned[pair]], sizes[known[row]]
        )
    texts = np.array([" ".join(lines) or None for lines in sets], object)
    lines = np.fromiter(sets, object)[which]
    return TrialScores(log10_lr, reasons, left_out, texts[which], lines, unbounded)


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


def search(questioned: Source, known: Corpus, *, model: Model = None) -> list[Match]:
    """Rank known speakers by their likelihood ratio for one recording, highest first.

    `known` is a folder, a manifest, or a list of recordings. A recording with no speaker stands for
    itself. The best of many strangers can score high, so a search gives leads and not evidence.
    """
    if not (recordings := as_corpus(known)):
        raise InputError("a search needs known recordings")
    wanted = _voiceprint(model, questioned)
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
        faults = [str(outcomes[i]) for i in own if isinstance(outcomes[i], VoxtraceError)]
        ratio = None if np.isnan(found.log10_lr[row]) else float(found.log10_lr[row])
        used = len(own) - len(faults)
        if ratio is None:
            faults, used = list(dict.fromkeys([*faults, found.errors[row]])), 0
        matches.append(Match(name, ratio, used, "; ".join(faults) or None, found.cautions[row]))
    return [matches[row] for row in np.lexsort([-found.unbounded, -found.log10_lr])]
