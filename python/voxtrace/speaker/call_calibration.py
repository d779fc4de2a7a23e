"""Calibrates the ratios of voices that were parted automatically, on whole made-up calls.

Such a voice is cut into turns and holds a little of the other one, and the mean over the voices
must be honest, whichever of them the known speaker is.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from voxtrace import augment, batch
from voxtrace.arguments import Doubles
from voxtrace.augment.channels import Rng
from voxtrace.augment.conversations import any_disguise, one_of
from voxtrace.errors import RefusalError
from voxtrace.io.audio import Audio
from voxtrace.io.recording import Recording
from voxtrace.speaker.call_prints import CallPrints
from voxtrace.speaker.comparison_model import ComparisonModel
from voxtrace.speaker.scorer import Scorer
from voxtrace.speaker.sittings import population_of
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.front_end import RATE

_STUBBORNNESS = 1.0
"""It takes about so many true trials to move the correction from doing nothing."""


class _Call(NamedTuple):
    caller: Recording
    other: Recording
    alone: Voiceprint
    """The caller's recording as a known one."""
    voices: list[Voiceprint | None]
    """None for one that was refused."""


def fit_parted(
    folds: Sequence[tuple[ComparisonModel, Sequence[Recording]]], most_calls: int, rng: Rng
) -> tuple[float, float]:
    """The `parted` of a model, from each fold's model and the recordings that it never heard."""
    trials = [trial for fold in folds for trial in _trials(*fold, most_calls, rng)]
    same = np.array([is_same for is_same, _ in trials], bool)
    if same.all() or not same.any():
        return 1.0, 0.0
    ratios = np.concatenate([own for _, own in trials])
    counts = np.array([len(own) for _, own in trials])
    trial, weights = np.arange(len(same)).repeat(counts), 1 / np.bincount(same)[same.astype(int)]

    def cost(change: Doubles) -> float:
        corrected = np.nan_to_num(np.exp(change[0]) * ratios + change[1]).clip(-50, 50)
        means = np.log(np.bincount(trial, np.exp(corrected)) / counts)
        losses = -special.log_expit(np.where(same, means, -means))
        return float(np.sum(weights * losses) + _STUBBORNNESS * np.sum(change**2) / same.sum())

    # A voice cut from a call must never give more support than it would alone. Raising the ratios
    # gains a little Cllr, and triples the share of strangers who pass 10.
    log_slope, offset = optimize.minimize(cost, np.zeros(2), bounds=[(None, 0)] * 2).x
    return float(np.exp(log_slope)), float(offset)


def _trials(
    model: ComparisonModel, recordings: Sequence[Recording], most_calls: int, rng: Rng
) -> Iterator[tuple[bool, Doubles]]:
    """Whether the known speaker is in the call, and the ln LR of each voice; NaN if it has none."""
    drawn = _draw_calls(recordings, most_calls, rng)
    jobs = list(zip(drawn, rng.spawn(len(drawn)), strict=True))
    calls = [x for x in batch.each(partial(_call, model.scorer), jobs, "Calibration calls") if x]
    for call in calls:
        known = [x for x in calls if _is_fair(x.caller, call)]
        if not known or len(call.voices) < 2:
            continue
        usable = [voice for voice in call.voices if voice]
        left, right = np.divmod(np.arange(len(known) * len(usable)), len(usable))
        pairs = model.conditions([*(x.alone for x in known), *usable], left, len(known) + right)
        ratios = np.full((len(known), len(call.voices)), np.nan)
        ratios[:, [*map(bool, call.voices)]] = model.log_ratios(pairs).reshape(len(known), -1)
        yield from zip(
            (x.caller.speaker == call.caller.speaker for x in known), ratios, strict=True
        )


def _session(recording: Recording) -> object:
    return recording.speaker, recording.session or recording.path


def _is_fair(known: Recording, call: _Call) -> bool:
    if known.speaker == call.caller.speaker:
        return _session(known) != _session(call.caller)
    alike = (known.sex, population_of(known)) == (call.caller.sex, population_of(call.caller))
    return alike and known.speaker != call.other.speaker


def _draw_calls(
    recordings: Sequence[Recording], most: int, rng: Rng
) -> list[tuple[Recording, Recording]]:
    """Callers with several sessions, each with another speaker of their population."""
    sessions, peers = defaultdict(list), defaultdict(list)
    for recording in {_session(x): x for x in reversed(recordings)}.values():
        sessions[recording.speaker].append(recording)
        peers[population_of(recording)].append(recording)
    repeated = [own[:3] for own in sessions.values() if len(own) > 1]
    callers = [x for i in rng.permutation(len(repeated)) for x in repeated[i]][:most]
    others = ([y for y in peers[population_of(x)] if y.speaker != x.speaker] for x in callers)
    return [(x, one_of(own, rng)) for x, own in zip(callers, others, strict=True) if own]


def _call(scorer: Scorer, job: tuple[tuple[Recording, Recording], Rng]) -> _Call | None:
    def cut(audio: Audio) -> Audio:
        return augment.excerpt(audio, rng, rng.choice([10, 20, 30]))

    (caller, other), rng = job
    first, second = (recording.load(RATE, one_speaker=True) for recording in (caller, other))
    voices = [any_disguise(cut(first), rng) if rng.random() < 0.4 else cut(first), cut(second)]
    hold = augment.song(rng, 5) if rng.random() < 0.5 else None
    audio, _ = augment.conversation(voices, rng, turn_seconds=(1, rng.choice([5, 10])), hold=hold)
    # People keep one microphone for all their sessions, which would flatter the true pairs.
    audio = (augment.telephone if rng.random() < 0.75 else augment.random_channel)(audio, rng)
    known = augment.telephone(cut(first), rng) if rng.random() < 0.2 else cut(first)
    unbiased = replace(scorer, voice=scorer.voice.without(caller.speaker))
    with suppress(RefusalError):
        found = CallPrints.of(audio, unbiased.voiceprint, scorer.turn_finder).voices
        prints = [x.result if isinstance(x.result, Voiceprint) else None for x in found]
        return _Call(caller, other, unbiased.voiceprint(known), prints)
    return None
