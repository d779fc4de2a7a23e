"""Trains the voice model on natural recordings, which it disguises and degrades itself."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import methodcaller

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression, Ridge

from voxtrace import arguments, augment, batch
from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Source, as_audio
from voxtrace.models.network import Network
from voxtrace.progress import track
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.voice.frame_features import FrameFeatures
from voxtrace.voice.pooled_network import Trainer
from voxtrace.voice.posterior import Prior
from voxtrace.voice.voice_model import Head, Traits, VoiceModel, head_terms, tally, voiced_formants

_FEATURES = FrameFeatures(
    FilterBank(band_hz=(60, 4000), knee_hz=400, filters=56),
    band_floor=3e-3,
    overall_floor=1e-5,
    movements=16,
    movement_reach=3,
    harmonics=12,
)
_PRIOR = Prior(
    # Under about 1.5 semitones a shift is within the spread of natural voices.
    semitones=(1.4, 2.2, 8, 10, 15),
    densities=(0, 1, 1, 0.25, 0.02),
    natural_odds=1 / 3,
    full_band_if_lowered=0.25,
    edge_spread=0.3,
    edge_weight=8,
    most_certain=0.999,
)
_STRIDE = 3
_HIDDEN = (192, 192, 192)
_FOLDS = 5
_CLIPS, _STEPS = 18_000, 20_000
_ENOUGH_SPEAKERS = 400
_WIDEST_SHIFT = 11.5


@dataclass(frozen=True, eq=False)
class Clip:
    """A few seconds of one speaker, shifted by a known amount."""

    speaker: str
    is_female: bool
    semitones: float
    features: NDArray[np.float16]
    """Of every other frame."""
    traits: Traits


def train_voice_model(
    recordings: Sequence[Source],
    is_female: Sequence[bool],
    speakers: Sequence[str],
    *,
    effort: float | None = None,
    seed: int = 0,
) -> VoiceModel:
    """Fit the model that `analyze` uses to undisguised recordings of at least two of each sex.

    `effort` scales the clips drawn and the training steps, and so the time and memory. By default
    it is 1 from 400 speakers up, and less with fewer.
    Each network leaves out a fold of speakers, and the head is fitted on those.
    """
    by_size = min(1, len(set(speakers)) / _ENOUGH_SPEAKERS)
    effort = arguments.number("effort", max(by_size, 0.01) if effort is None else effort, 0.001, 20)
    rng = np.random.default_rng(arguments.seed(seed))
    clips = draw_clips(list(zip(recordings, is_female, speakers, strict=True)), effort, rng)
    return fit_clips(clips, round(effort * _STEPS), rng)


def draw_clips(
    corpus: Sequence[tuple[Source, bool, str]], effort: float, rng: np.random.Generator
) -> list[Clip]:
    """A speaker's share grows with the square root of their number of recordings."""
    recorded = Counter(speaker for *_, speaker in corpus)
    shares = np.array([recorded[speaker] ** -0.5 for *_, speaker in corpus])
    counts = shares * max(effort * _CLIPS, 100) / max(shares.sum(), 1)
    jobs = list(zip(corpus, counts, rng.spawn(len(corpus)), strict=True))
    return [clip for drawn in batch.each(_clips_of, jobs, "Disguising") for clip in drawn]


def fit_clips(clips: Sequence[Clip], steps: int, rng: np.random.Generator) -> VoiceModel:
    """Train the networks, then the head."""
    folds = _folds(clips, rng)
    trainers = []
    for fold, own in zip(folds, rng.spawn(len(folds)), strict=True):
        seen = [clip for clip in clips if clip.speaker not in fold]
        sexes, shifts = _labels(seen)
        features, bands = [clip.features for clip in seen], _FEATURES.bank.filters
        trainers.append(Trainer(features, sexes, shifts.astype("f4"), bands, _HIDDEN, steps, own))
    # In rounds of a second or so, which lets an interrupt through.
    rounds = steps // 40 + 1
    for done in track(range(1, rounds + 1), "Training", rounds):
        list(batch.each(methodcaller("advance", done / rounds), trainers, "", local=True))
    networks = tuple(trainer.network for trainer in trainers)
    unheard = {name: net for net, fold in zip(networks, folds, strict=True) for name in fold}
    votes = np.array(list(batch.each(partial(_votes, unheard), clips, "Calibrating", local=True)))
    halved, head = tuple(map(_in_half_precision, networks)), fit_head(clips, votes)
    return VoiceModel(CASEWORK, _FEATURES, _STRIDE, _STRIDE, _PRIOR, halved, head, folds)


def _in_half_precision(network: Network) -> Network:
    """It costs no accuracy, and halves the file."""
    parts = network.weights, network.biases
    weights, biases = (tuple(x.astype("f2").astype("f4") for x in part) for part in parts)
    return Network(weights, biases)


def fit_head(clips: Sequence[Clip], votes: Doubles) -> Head:
    """Fit to the votes that each clip got from the network that had not heard its speaker."""
    sexes, truth = _labels(clips)
    parts = [head_terms(own, clip.traits) for own, clip in zip(votes, clips, strict=True)]
    shifts, terms = map(np.array, zip(*parts, strict=True))
    # Clips of one speaker are far from independent, so the penalties count speakers.
    penalty = len(clips) / len({clip.speaker for clip in clips})
    sex = LogisticRegression(C=1 / penalty, fit_intercept=False, class_weight="balanced")
    residuals = truth - shifts[np.arange(len(clips)), sexes.astype(int)]
    corrections = np.zeros((2, terms.shape[1]))
    for i, own in enumerate([~sexes, sexes]):
        ridge = Ridge(3 * penalty, fit_intercept=False)
        corrections[i] = ridge.fit(terms[own], residuals[own].clip(-3, 3)).coef_
        residuals[own] -= terms[own] @ corrections[i]
    weights = (
        2 * np.array([len(clip.features) for clip in clips]) * np.where(sexes, *votes.T[[3, 2]])
    )

    def misfit(logs: Doubles) -> float:
        floor, growth, freedom = np.exp(logs)
        return float(
            -stats.t.logpdf(residuals, freedom, 0, np.sqrt(floor + growth / weights)).mean()
        )

    bounds = np.log([(0.1, 100), (1, 1e5), (3, 10)])
    spread = np.exp(optimize.minimize(misfit, np.log([0.5, 50, 5]), bounds=bounds).x)
    return Head(sex.fit(terms, sexes).coef_[0], corrections, spread)


def _labels(clips: Sequence[Clip]) -> tuple[NDArray[np.bool_], Doubles]:
    return np.array([c.is_female for c in clips]), np.array([c.semitones for c in clips])


def _votes(networks: dict[str, Network], clip: Clip) -> Doubles:
    return tally(networks[clip.speaker](clip.features.astype(np.float32)))


def _folds(clips: Sequence[Clip], rng: np.random.Generator) -> tuple[tuple[str, ...], ...]:
    sexes = {clip.speaker: clip.is_female for clip in clips}
    men, women = ([name for name in sexes if sexes[name] == sex] for sex in (False, True))
    if min(len(men), len(women)) < 2:
        raise InputError(
            f"training needs at least 2 men and 2 women, not {len(men)} and {len(women)}"
        )
    order = [*rng.permutation(men).tolist(), *rng.permutation(women).tolist()]
    count = min(_FOLDS, len(order))
    return tuple(tuple(sorted(order[fold::count])) for fold in range(count))


def _clips_of(job: tuple[tuple[Source, bool, str], float, np.random.Generator]) -> list[Clip]:
    (source, is_female, speaker), share, rng = job
    audio = as_audio(source, RATE, one_speaker=True)
    clips = []
    for _ in range(int(share * min(1, audio.seconds / 20) ** 0.5 + rng.random())):
        semitones = rng.uniform(-_WIDEST_SHIFT, _WIDEST_SHIFT)
        excerpt = augment.excerpt(audio, rng, rng.uniform(2.5, 12))
        passage = CASEWORK.passage(_disguised(excerpt, semitones, rng).resampled(RATE).samples)
        if passage.voiced.sum() >= 50:
            traits = Traits.of(passage.f0[passage.voiced], voiced_formants(passage, _STRIDE))
            features = _FEATURES(passage)[::2].astype(np.float16)
            clips.append(Clip(speaker, bool(is_female), semitones, features, traits))
    return clips


def _disguised(audio: Audio, semitones: float, rng: np.random.Generator) -> Audio:
    """Channels come both before the shift and after it, so that none gives the shift away."""
    if rng.random() < 0.2:
        audio = augment.random_channel(audio, rng, harsh=False)
    if rng.random() < 0.15:
        audio = augment.random_band(audio, rng)
    if rng.random() < 0.2:
        audio = augment.shift(audio, "tempo", rng.uniform(-8, 8))
    audio = augment.shift(audio, "pitch" if rng.random() < 0.65 else "rate", semitones)
    channel = rng.random()
    if channel < 0.42:
        return augment.telephone(audio, rng)
    if channel < 0.62:
        audio = augment.random_channel(audio, rng, harsh=channel < 0.5)
    return augment.random_band(audio, rng) if rng.random() < 0.2 else audio
