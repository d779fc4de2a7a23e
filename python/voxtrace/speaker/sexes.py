"""Pairs that seem to be a man and a woman. The calibration knows only strangers of one sex."""

import math

import numpy as np

from voxtrace.arguments import Doubles
from voxtrace.speaker.conditions import Conditions
from voxtrace.speaker.voiceprint import Voiceprint


def sex_log_ratios(trials: Conditions) -> Doubles:
    """The ln LR of the sexes alone, where that speaks against one speaker, and otherwise 0."""
    return np.asarray(np.log1p(trials.paired(np.multiply, _leaning).clip(max=0)))


def cut_for_sex(
    trials: Conditions, unbounded: Doubles, log10_lr: Doubles
) -> tuple[Doubles, Doubles]:
    """Both forms of the ratios with that taken from any support for one speaker.

    It is taken after the bounds too, so that such a pair never reaches the upper one.
    """
    against = sex_log_ratios(trials)
    return _cut(unbounded, against), _cut(log10_lr, against / math.log(10))


def _leaning(one: Voiceprint) -> float:
    """From -1 for a man to 1 for a woman. Two have one sex with probability (1 + product) / 2."""
    return 2 * one.assessment.posterior.p_female - 1


def _cut(ratios: Doubles, against: Doubles) -> Doubles:
    return np.maximum(ratios + against, np.minimum(ratios, 0))
