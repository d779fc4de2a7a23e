"""Fits a comparison model to a reference population, and measures it by leaving speakers out.

A trial is measured by a model that was fitted without either of its speakers, as the consensus on
validation asks (Morrison et al., 2021). The speakers are dealt into groups, and each pair of groups
is left out in turn.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from voxtrace import metrics
from voxtrace.arguments import Doubles
from voxtrace.models.calibration import Calibration
from voxtrace.models.calibration_fitting import bounded_by_class, fit_calibration
from voxtrace.models.pairs import Pairs
from voxtrace.progress import track
from voxtrace.speaker.adaptation import Adaptation, reprinted
from voxtrace.speaker.comparison_model import ComparisonModel
from voxtrace.speaker.conditions import CLASSES
from voxtrace.speaker.reference import Reference
from voxtrace.speaker.voiceprint import Voiceprint

LEAST_TO_ADAPT = 15
"""Speakers. The mean of fewer is mostly their own voices."""
_GROUPS = 10
_MOST_FITTED_STRANGERS = 50_000
"""Trials. More do not change a slope and an offset."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Recalibration:
    """A model, and how it does on speakers that it has not met."""

    model: ComparisonModel
    before: Doubles
    after: Doubles
    """The log10 LR of each trial: by the given model, and by this one without its speakers."""
    adapted: bool
    """Whether the mean and the cohort were moved too."""


def recalibrate(
    model: ComparisonModel, prints: Sequence[Voiceprint], pairs: Pairs, population: str
) -> Recalibration:
    """With enough speakers, the mean and the cohort are adapted too, unless that does worse."""
    conditions = model.conditions(prints, pairs.known, pairs.questioned)
    classes, speakers = conditions.classes(), int(pairs.speakers.max()) + 1
    before = model.calibration.bounded(model.log_ratios(conditions), classes)
    # These speakers become the reference, so nothing is withheld for being unlike the old one.
    model, adapted = model.trusting(), False
    ratios = model.log_ratios(conditions)
    after = _cross_validated(pairs, ratios, classes)
    if speakers >= LEAST_TO_ADAPT:
        adaptation = Adaptation(model, prints, pairs.speakers)
        new_ratios = _adapted_ratios(adaptation, prints, pairs)
        new_after = _cross_validated(pairs, new_ratios, classes)
        if metrics.cllr(pairs.same, new_after, base=10) < metrics.cllr(pairs.same, after, base=10):
            model, adapted = adaptation.to(np.ones(speakers, bool)), True
            ratios, after = new_ratios, new_after
    model = _corrected(model, pairs, ratios, classes, population)
    return Recalibration(model, before, after, adapted)


def recalibrate_by_folds(
    model: ComparisonModel,
    unheard: Sequence[tuple[ComparisonModel, Mask]],
    prints: Sequence[Voiceprint],
    pairs: Pairs,
    population: str,
) -> Recalibration:
    """For a model that was trained on these very speakers.

    `unheard` has its versions that lack some of them, each with the trials that it is to score.
    """
    classes = model.conditions(prints, pairs.known, pairs.questioned).classes()
    ratios, before = np.empty((2, len(classes)))
    for version, own in unheard:
        ratios[own] = _reprinted_ratios(version, prints, pairs.only(own))
        before[own] = version.calibration.bounded(ratios[own], classes[own])
    after = _cross_validated(pairs, ratios, classes)
    return Recalibration(
        _corrected(model, pairs, ratios, classes, population), before, after, False
    )


def _corrected(
    model: ComparisonModel,
    pairs: Pairs,
    ratios: Doubles,
    classes: NDArray[np.intp],
    population: str,
) -> ComparisonModel:
    correction = _correction(pairs, ratios, classes, np.ones(len(ratios), bool))
    fitted = correction.bounded(correction.unbounded(ratios), classes)
    reference = Reference.of(population, int(pairs.speakers.max()) + 1, pairs, fitted, classes)
    return replace(model.followed_by(correction), reference=reference)


def _folds(pairs: Pairs, label: str) -> Iterator[tuple[Mask, Mask]]:
    """The speakers that each fold may use, and the trials that it measures."""
    groups = np.arange(pairs.speakers.max() + 1) % _GROUPS
    lower, upper = np.sort(groups[pairs.speakers[[pairs.known, pairs.questioned]]], axis=0)
    left_out = list(combinations_with_replacement(range(groups.max() + 1), 2))
    for first, second in track(left_out, label, len(left_out)):
        if (measured := (lower == first) & (upper == second)).any():
            yield (groups != first) & (groups != second), measured


def _cross_validated(pairs: Pairs, ratios: Doubles, classes: NDArray[np.intp]) -> Doubles:
    """The log10 LRs. Where the other speakers can calibrate nothing, the ratio is 1."""
    log10_lr, same = np.zeros(len(ratios)), pairs.same
    known, questioned = pairs.speakers[[pairs.known, pairs.questioned]]
    for allowed, measured in _folds(pairs, "Leaving speakers out"):
        fitted = allowed[known] & allowed[questioned]
        if (fitted & same).any() and (fitted & ~same).any():
            correction = _correction(pairs, ratios, classes, fitted)
            corrected = correction.unbounded(ratios[measured])
            log10_lr[measured] = correction.bounded(corrected, classes[measured])
    return log10_lr


def _correction(
    pairs: Pairs, ratios: Doubles, classes: NDArray[np.intp], chosen: Mask
) -> Calibration:
    """A scale, an offset and bounds, from the chosen trials."""
    strangers, chosen = np.flatnonzero(chosen & ~pairs.same), chosen.copy()
    chosen[np.random.default_rng(0).permutation(strangers)[_MOST_FITTED_STRANGERS:]] = False
    pairs, ratios = pairs.only(chosen), ratios[chosen]
    correction = fit_calibration(pairs, ratios)
    corrected = correction.unbounded(ratios)
    return bounded_by_class(correction, pairs, corrected, classes[chosen], len(CLASSES))


def _adapted_ratios(adaptation: Adaptation, prints: Sequence[Voiceprint], pairs: Pairs) -> Doubles:
    """The ln LR of each trial, with a mean and a cohort that lack its speakers, as a case's do."""
    ratios = np.empty(len(pairs.known))
    for allowed, measured in _folds(pairs, "Adapting"):
        ratios[measured] = _reprinted_ratios(adaptation.to(allowed), prints, pairs.only(measured))
    return ratios


def _reprinted_ratios(
    model: ComparisonModel, prints: Sequence[Voiceprint], pairs: Pairs
) -> Doubles:
    used, places = np.unique(np.r_[pairs.known, pairs.questioned], return_inverse=True)
    theirs = reprinted(model, [prints[i] for i in used])
    return model.log_ratios(model.conditions(theirs, *places.reshape(2, -1)))
