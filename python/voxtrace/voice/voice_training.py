"""Trains the voice model on natural recordings, which it disguises and degrades itself."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression, Ridge

from voxtrace import arguments, batch
from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.io.corpus import Source
from voxtrace.models.network import Network
from voxtrace.progress import track
from voxtrace.speech.front_end import CASEWORK
from voxtrace.voice.changes import ChangeFinder
from voxtrace.voice.clips import FEATURES, STRIDE, Clip, draw_clips
from voxtrace.voice.frame_features import semitones
from voxtrace.voice.head import Head, frame_votes, head_terms
from voxtrace.voice.pooled_network import Trainer
from voxtrace.voice.posterior import Cliffs, Prior
from voxtrace.voice.seam_training import train_seams
from voxtrace.voice.sliders import APART, LEAKY, Sliders, odds_terms
from voxtrace.voice.splices import DROPPED, N_SPLICE_TERMS, OWN_TERMS, REPEATED, Splicing
from voxtrace.voice.traces import N_TRACES
from voxtrace.voice.voice_model import VoiceModel

Folds = tuple[tuple[str, ...], ...]

_PRIOR = Prior(
    # Under about 1.5 semitones a shift is within the spread of natural voices.
    semitones=(1.4, 2.2, 8, 10, 15),
    densities=(0, 1, 1, 0.25, 0.02),
    natural_odds=1 / 3,
    full_band_if_lowered=0.25,
    edge_spread=0.3,
    edge_weight=8,
    most_certain=0.999,
    cliffs=Cliffs(usual=-0.6, spread=0.7, elsewhere=0.04),
)
_KIND_PRIORS = {"natural": 0.5, "together": 0.35, "apart": 0.12, "leaky": 0.03}
_TWO_SLIDERS = ("apart", "leaky")
_PITCH_SHARE, _TEMPO_SHARE = 0.65, 0.1
_NARROWBAND_HZ, _NARROWBAND_ODDS = 4200.0, -2.0
_CHANGES = ChangeFinder(
    block_frames=15, spread=2.0, penalty=7.0, least_semitones=3.0, least_frames=120
)
_HIDDEN, _SLIDER_HIDDEN = (192, 192, 192), (128, 128, 128)
_MOST_LEAK_CORRECTION = 6
_FOLDS = 5
_CLIPS, _SPLICED_CLIPS, _STEPS = 32_000, 3_000, 20_000
_FEWEST_CLIPS = 300
_ENOUGH_SPEAKERS = 400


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
    corpus = list(zip(recordings, is_female, speakers, strict=True))
    _require_both_sexes({speaker: sex for _, sex, speaker in corpus})
    count = max(effort * _CLIPS, _FEWEST_CLIPS)
    seams = train_seams(recordings, round(count / _CLIPS * _SPLICED_CLIPS), rng)
    clips = draw_clips(corpus, count, seams := _in_half_precision(seams), rng)
    return fit_clips(clips, seams, round(effort * _STEPS), rng)


def fit_clips(
    clips: Sequence[Clip], seams: Network, steps: int, rng: np.random.Generator
) -> VoiceModel:
    """Train the networks, then the heads."""
    folds, (first, second) = _folds(clips, rng), rng.spawn(2)
    _require_every_kind(clips, folds)
    # Natural clips would teach these networks the prior, which Bayes' rule adds later.
    together = [clip for clip in clips if clip.kind == "together"]
    networks = fit_networks(together, folds, steps, first)
    head = fit_head(together, unheard_votes(together, folds, networks))
    leaky = [replace(x, semitones=x.f0_semitones) for x in clips if x.kind == "leaky"]
    leak_head = fit_head(leaky, unheard_votes(leaky, folds, networks), _MOST_LEAK_CORRECTION)
    on_two = fit_networks(clips, folds, steps, second, sliders=True)
    splicing = _fit_splicing(clips, seams)
    sliders = fit_sliders(clips, on_two, unheard_votes(clips, folds, on_two), leak_head, splicing)
    return VoiceModel(
        CASEWORK, FEATURES, _FOLDS, STRIDE, _PRIOR, networks, head, folds, sliders, _CHANGES
    )


def fit_networks(
    clips: Sequence[Clip], folds: Folds, steps: int, rng: np.random.Generator, sliders: bool = False
) -> tuple[Network, ...]:
    """For each fold, a network that has not heard its speakers."""
    width, hidden = FEATURES.width + sliders * N_TRACES, _SLIDER_HIDDEN if sliders else _HIDDEN
    trainers = []
    for fold, own in zip(map(frozenset, folds), rng.spawn(len(folds)), strict=True):
        seen = [clip for clip in clips if clip.speaker not in fold]
        (sexes, shifts), features = _labels(seen), [clip.features for clip in seen]
        kinds = [(clip.kind in _TWO_SLIDERS, clip.kind == "leaky") for clip in seen]
        labelled = features, sexes, shifts.astype("f4")
        further = np.array(kinds) if sliders else None
        trainers.append(Trainer(*labelled, FEATURES, width, hidden, steps, own, further))
    # In rounds of a second or so, which lets an interrupt through.
    rounds = steps // 40 + 1
    for done in track(range(1, rounds + 1), "Training", rounds):
        list(batch.each(methodcaller("advance", done / rounds), trainers, "", local=True))
    return tuple(_in_half_precision(trainer.network) for trainer in trainers)


def unheard_votes(clips: Sequence[Clip], folds: Folds, networks: Sequence[Network]) -> Doubles:
    """Each clip's votes from the network that lacked its speaker."""
    unheard = {name: net for net, fold in zip(networks, folds, strict=True) for name in fold}
    return np.array(list(batch.each(partial(_votes, unheard), clips, "Calibrating", local=True)))


def fit_sliders(
    clips: Sequence[Clip],
    networks: tuple[Network, ...],
    votes: Doubles,
    leak_head: Head,
    splicing: Splicing,
) -> Sliders:
    """Fit what turns the votes on two sliders into probabilities."""
    kinds, (sexes, _) = np.array([clip.kind for clip in clips]), _labels(clips)
    apart, groups = np.isin(kinds, _TWO_SLIDERS), np.char.add(kinds, sexes.astype(str))
    head = fit_head([clip for clip in clips if clip.kind == "apart"], votes[kinds == "apart"])
    _, places, counts = np.unique(groups, return_inverse=True, return_counts=True)
    weights = np.array([_KIND_PRIORS[kind] for kind in kinds]) / counts[places]
    frames = [2 * len(clip.features) for clip in clips]

    def odds(output: int, truths: NDArray[np.bool_], among: NDArray[np.bool_]) -> Doubles:
        terms = np.array([*map(odds_terms, votes[:, output], frames)])
        return _logistic(terms[among], truths[among], weights[among] / weights.mean())

    both = odds(APART, apart, np.ones_like(apart)), odds(LEAKY, kinds == "leaky", apart)
    f0 = np.array([semitones(clip.traits.f0)[1] - clip.f0_semitones for clip in clips])
    by_sex = [f0[~apart & (sexes == sex)] for sex in (False, True)]
    spreads = [max(1, stats.median_abs_deviation(x, scale="normal")) for x in by_sex]
    natural_f0 = np.array([[np.median(x) for x in by_sex], spreads], np.float64)
    narrowband = _NARROWBAND_HZ, _NARROWBAND_ODDS
    return Sliders(networks, head, *both, leak_head, natural_f0, splicing, *narrowband)


def _fit_splicing(clips: Sequence[Clip], seams: Network) -> Splicing:
    coefficients = np.zeros((2, 1 + N_SPLICE_TERMS))
    for kind, direction in (DROPPED, -1), (REPEATED, 1):
        # Shifted clips on both sides, so that the ratio is of the splices and not of the voice.
        shifted = (x for x in clips if direction * x.semitones > _PRIOR.semitones[0])
        own = [x for x in shifted if x.kind == "together" and x.splices in ((), (kind,))]
        if len(set(spliced := np.array([bool(x.splices) for x in own]))) == 2:
            terms = np.array([[1, *clip.splice_terms[OWN_TERMS[kind]]] for clip in own])
            places = [0, *np.add(1, OWN_TERMS[kind])]
            coefficients[kind, places] = _logistic(terms, spliced, class_weight="balanced")
    return Splicing(seams, coefficients, _PITCH_SHARE, _TEMPO_SHARE)


def _logistic(
    terms: Doubles, truths: NDArray[np.bool_], sample_weight: Any = None, **settings: Any
) -> Doubles:
    model = LogisticRegression(fit_intercept=False, max_iter=1000, **settings)
    return np.asarray(model.fit(terms, truths, sample_weight).coef_[0])


def _in_half_precision(network: Network) -> Network:
    """It costs no accuracy, and halves the file."""
    parts = network.weights, network.biases
    weights, biases = (tuple(x.astype("f2").astype("f4") for x in part) for part in parts)
    return Network(weights, biases)


def fit_head(clips: Sequence[Clip], votes: Doubles, outlier: float = 3) -> Head:
    """Fit to `unheard_votes`. A miss of over `outlier` semitones counts as no larger."""
    sexes, truth = _labels(clips)
    parts = [head_terms(own, clip.traits) for own, clip in zip(votes, clips, strict=True)]
    shifts, terms = map(np.array, zip(*parts, strict=True))
    # Clips of one speaker are far from independent, so the penalties count speakers.
    penalty = len(clips) / len({clip.speaker for clip in clips})
    sex = _logistic(terms, sexes, C=1 / penalty, class_weight="balanced")
    residuals = truth - shifts[np.arange(len(clips)), sexes.astype(int)]
    corrections = np.zeros((2, terms.shape[1]))
    for i, own in enumerate([~sexes, sexes]):
        ridge = Ridge(3 * penalty, fit_intercept=False)
        corrections[i] = ridge.fit(terms[own], residuals[own].clip(-outlier, outlier)).coef_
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
    return Head(sex, corrections, spread)


def _labels(clips: Sequence[Clip]) -> tuple[NDArray[np.bool_], Doubles]:
    return np.array([c.is_female for c in clips]), np.array([c.semitones for c in clips])


def _votes(networks: dict[str, Network], clip: Clip) -> Doubles:
    network = networks[clip.speaker]
    outputs = network(clip.features[:, : network.n_inputs].astype(np.float32))
    return np.asarray(frame_votes(outputs).mean(axis=0, dtype=np.float64))


def _require_both_sexes(sexes: dict[str, bool]) -> tuple[list[str], list[str]]:
    """The men and the women."""
    men, women = ([name for name in sexes if sexes[name] == sex] for sex in (False, True))
    if min(len(men), len(women)) < 2:
        raise InputError(
            f"training needs at least 2 men and 2 women, not {len(men)} and {len(women)}"
        )
    return men, women


def _require_every_kind(clips: Sequence[Clip], folds: Folds) -> None:
    for fold in map(frozenset, folds):
        seen = {(clip.kind, clip.is_female) for clip in clips if clip.speaker not in fold}
        if len(seen) < 2 * len(_KIND_PRIORS):
            raise InputError(
                f"the recordings gave only {len(clips)} clips with enough voice, too few for every "
                "kind of disguise in both sexes; give more speech or more effort"
            )


def _folds(clips: Sequence[Clip], rng: np.random.Generator) -> Folds:
    men, women = _require_both_sexes({clip.speaker: clip.is_female for clip in clips})
    order = [*rng.permutation(men).tolist(), *rng.permutation(women).tolist()]
    count = min(_FOLDS, len(order))
    return tuple(tuple(sorted(order[fold::count])) for fold in range(count))
