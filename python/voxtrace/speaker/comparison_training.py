"""Trains the comparison model, and calibrates it on speakers that it has not heard.

The speakers are cut into folds. Each fold is scored by bands trained on the others alone, so that
everyone serves the calibration. The bands that are kept then learn from everyone.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments, batch
from voxtrace.errors import InputError, naming
from voxtrace.io.audio import Audio
from voxtrace.io.paths import PathLike
from voxtrace.io.recording import Recording, named
from voxtrace.models.pairs import Pairs
from voxtrace.speaker.band_training import WIDEBAND_HZ, Material, train_bands, train_embedders
from voxtrace.speaker.calibration_training import ScoredTrials
from voxtrace.speaker.call_calibration import fit_parted
from voxtrace.speaker.comparison_model import ComparisonModel
from voxtrace.speaker.diarizer import shipped_diarizer
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.encoder_rounding import in_eight_bits
from voxtrace.speaker.encoder_training import train_encoder_bands, train_encoder_diarizer
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.scorer import Scorer
from voxtrace.speaker.shift_search import ShiftSearch
from voxtrace.speaker.sittings import Sitting, draw_sittings, population_of
from voxtrace.speaker.supervector_estimator import Supervectors
from voxtrace.speech.front_end import RATE
from voxtrace.voice.voice_model import VoiceModel, voice_model

_SEARCH = ShiftSearch(step_semitones=1.0, least_probability=0.02, sharpness=1.5, least_leak=0.15)
_ENCODER_SEARCH = replace(_SEARCH, sharpness=2.5)
_FOLDS = 3
_AMBIENT_SECONDS = 120
_MOST_RECORDINGS, _MOST_OF_A_SESSION = 2400, 2
"""More are sampled, which bounds memory."""
_LEAST_SITTINGS = 6
"""For each fold."""


class _Effort(NamedTuple):
    """The most that each fold is calibrated on."""

    sittings: int
    calls: int


_EFFORT = _Effort(sittings=200, calls=200)
_ENCODER_EFFORT = _Effort(sittings=150, calls=40)
"""A neural encoder takes several times as long over each."""


@dataclass(frozen=True, eq=False)
class Training:
    """A model, and the parts of its making that have not heard some of its speakers."""

    model: ComparisonModel
    folds: Sequence[frozenset[str]]
    scorers: Sequence[Scorer]
    trials: ScoredTrials
    trial_folds: NDArray[np.intp]

    def unheard_trials(
        self, pairs: Pairs, speakers: Sequence[str]
    ) -> tuple[Pairs, list[tuple[ComparisonModel, NDArray[np.bool_]]]]:
        """Those of `pairs` that lie within a fold; and each fold's own, with the model to use."""
        members = np.array([[name in fold for name in speakers] for fold in self.folds])
        within = members[:, pairs.known] & members[:, pairs.questioned]
        kept = within.any(axis=0)
        with naming(f"too few speakers to cut into {len(self.folds)} folds; within those"):
            models = [(self._without(i), own[kept]) for i, own in enumerate(within) if own.any()]
            return pairs.only(kept).of_both_kinds(), models

    def _without(self, fold: int) -> ComparisonModel:
        """The model as the speakers of the other folds make it."""
        others = self.trials.only(self.trial_folds != fold)
        others.pairs.of_both_kinds()
        scorer, (first, second) = self.scorers[fold], others.fitted()
        return replace(self.model, scorer=scorer, calibration=first, corroboration=second)


def train_comparison_model(
    recordings: Sequence[Recording],
    *,
    population: str,
    voice: VoiceModel | PathLike | None = None,
    ubm: PathLike | None = None,
    encoder: NeuralEmbedder | None = None,
    noise: Sequence[Recording] = (),
    n_components: int = 128,
    seed: int = 0,
) -> Training:
    """Fit the model that `compare` uses to undisguised recordings with speakers and sessions.

    `population` describes them in reports. `voice` guides the shift search, and is by default the
    shipped voice model. `ubm` is a file from `train ubm`, whose features and model then make the
    only band; so does a neural `encoder`. `noise` holds recordings of ambient sound, to add to the
    made-up surroundings.
    """
    seeds, folds = np.random.SeedSequence(arguments.seed(seed)), _folds(recordings)
    guide, ambient = voice_model(voice), [_ambient(recording) for recording in noise]
    sample, unheard = _sampled(recordings), [*folds, frozenset()]
    # The calibration meets other sounds than those that the bands learnt to ignore.
    materials = [*map(partial(Material, ambient=ambient[::2]), sample, seeds.spawn(len(sample)))]
    diarizer = shipped_diarizer()
    if encoder:
        encoder = in_eight_bits(encoder, materials)
        diarizer = train_encoder_diarizer(encoder, sample, ambient, seed)
        band_sets = train_encoder_bands(materials, unheard, encoder)
    elif ubm:
        embedders = [[Supervectors.load(ubm).embedder_]] * len(unheard)
        band_sets = train_bands(materials, unheard, embedders)
    else:
        embedders = train_embedders(materials, unheard, n_components, seed)
        band_sets = train_bands(materials, unheard, embedders)
    search = _ENCODER_SEARCH if encoder else _SEARCH
    *scorers, scorer = (
        Scorer(guide, bands, search, WIDEBAND_HZ, diarizer=diarizer) for bands in band_sets
    )
    copies, effort = [], _ENCODER_EFFORT if encoder else _EFFORT
    for fold, fold_scorer, own_seeds in zip(folds, scorers, seeds.spawn(len(folds)), strict=True):
        members = [recording for recording in recordings if recording.speaker in fold]
        count = min(max(len(members) // 2, _LEAST_SITTINGS), effort.sittings)
        work = partial(Sitting.voiceprints, scorer=fold_scorer, ambient=ambient[1::2] or ambient)
        sittings = list(draw_sittings(members, count, own_seeds))
        copies.append([*chain(*batch.each(work, sittings, "Calibration trials"))])
    everyone = guide.speakers.union(*folds)
    trials = ScoredTrials.of(scorers, copies)
    model = calibrated(scorer, trials, population, everyone)
    unbiased = [
        (replace(model, scorer=fold_scorer), [x for x in recordings if x.speaker in fold])
        for fold, fold_scorer in zip(folds, scorers, strict=True)
    ]
    parted = fit_parted(unbiased, effort.calls, np.random.default_rng(seed))
    trial_folds = np.arange(len(folds)).repeat([*map(len, copies)])[trials.pairs.known]
    return Training(replace(model, parted=parted), folds, scorers, trials, trial_folds)


def calibrated(
    scorer: Scorer, trials: ScoredTrials, population: str, everyone: frozenset[str]
) -> ComparisonModel:
    """The model that gives this scorer the calibration of these trials."""
    (calibration, corroboration), same = trials.fitted(), trials.pairs.same
    speakers = max(trials.pairs.speaker_counts(np.ones_like(same)))
    ratios = trials.log10_lr(calibration, corroboration)
    reference = Reference.of(population, speakers, trials.pairs, ratios, trials.classes)
    reference = replace(reference, checks=tuple(trials.checks()))
    return ComparisonModel(
        scorer, calibration, reference, everyone, corroboration, trials.typical_patterns
    )


def _ambient(recording: Recording) -> Audio:
    """The start of a recording, which is enough of it."""
    with named(recording):
        if not (block := next(recording.stream().blocks(RATE, _AMBIENT_SECONDS))).any():
            raise InputError("is silent")
    return Audio(block, RATE)


def _folds(recordings: Sequence[Recording]) -> list[frozenset[str]]:
    """A small population goes whole into one fold, so the calibration meets some that are new."""
    sessions, members = defaultdict(set), defaultdict[object, dict[str, str]](dict)
    for recording in recordings:
        sessions[recording.speaker].add(recording.session or recording.path)
    for recording in {x.speaker: x for x in recordings}.values():
        members[population_of(recording)][str(recording.speaker)] = recording.sex or ""
    repeated = sum(len(own) > 1 for own in sessions.values())
    if len(sessions) < 4 or repeated < 2:
        raise InputError(
            f"training needs at least 4 speakers, 2 of them with two sessions or more; found "
            f"{len(sessions)} and {repeated}"
        )
    folds: list[set[str]] = [set() for _ in range(min(_FOLDS, len(sessions) // 2))]
    for sexes in sorted(members.values(), key=len, reverse=True):
        if len(sexes) <= len(sessions) / (2 * len(folds)):
            min(folds, key=len).update(sexes)
            continue
        for name in sorted(sexes, key=lambda name: (len(sessions[name]), sexes[name])):
            min(folds, key=len).add(name)
    return list(map(frozenset, folds))


def _sampled(recordings: Sequence[Recording]) -> list[Recording]:
    """Everyone's first recordings come before anyone's later ones."""
    of_session, of_speaker, ranked = Counter[object](), Counter[object](), []
    for recording in recordings:
        of_session[session := (recording.speaker, recording.session or recording.path)] += 1
        if of_session[session] <= _MOST_OF_A_SESSION:
            of_speaker[recording.speaker] += 1
            ranked.append((of_speaker[recording.speaker], recording))
    ranked.sort(key=lambda entry: (entry[0] - 1) // 2)
    return [recording for _, recording in ranked[:_MOST_RECORDINGS]]
