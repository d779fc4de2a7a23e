"""The conditions of a trial, as the named terms of a calibration."""

import math
from collections.abc import Iterable

import numpy as np

from voxtrace.arguments import Doubles
from voxtrace.models.calibration import Terms
from voxtrace.speaker.conditions import Conditions, narrowband, p_disguised, speech_seconds
from voxtrace.speaker.likeness import PHRASING, SHARED_SCENE, SURROUNDINGS, Term
from voxtrace.speaker.voiceprint import Voiceprint, restored_bandwidth


def terms_of(trials: Conditions, names: Iterable[str]) -> Terms:
    """Those of `TERMS`, for a `Calibration`."""
    return {name: trials.once(TERMS[name]) for name in names if name != "constant"}


def _sureness(one: Voiceprint) -> float:
    """Rises from 0 to 1. With 8 s of speech, half of an embedding is what was said."""
    return float(np.sqrt(speech_seconds(one) / (speech_seconds(one) + 8)))


def _octaves_missing(one: Voiceprint) -> float:
    return min(max(math.log2(7600 / restored_bandwidth(one.assessment)), 0), 2)


def _lowered_if_narrow(one: Voiceprint) -> float:
    """In units of 8 semitones. A telephone cuts off the foot of a lowered voice."""
    return 0 if one.wideband else min(max(-one.assessment.posterior.semitones / 8, 0), 1.5)


def _p_apart(one: Voiceprint) -> float:
    return one.assessment.posterior.p_apart


def _p_leak(one: Voiceprint) -> float:
    return one.assessment.posterior.p_leak


def _moves(one: Voiceprint) -> float:
    return len(one.assessment.stretches) > 1


def _noise(one: Voiceprint) -> float:
    """From 0 at an SNR of 32 dB, in units of 20 dB."""
    return min(max((32 - one.assessment.quality.snr_db) / 20, 0), 1.25)


def _length(trials: Conditions) -> Doubles:
    return 2 * trials.paired(np.multiply, _sureness) - 1


def _narrow(trials: Conditions) -> Doubles:
    return trials.paired(np.maximum, narrowband)


TERMS: dict[str, Term] = {
    "length": _length,
    "length squared": lambda trials: _length(trials) ** 2,
    "length if narrow": lambda trials: _length(trials) * _narrow(trials),
    "noise": lambda trials: trials.paired(np.maximum, _noise),
    "narrow": _narrow,
    "both narrow": lambda trials: trials.paired(np.minimum, narrowband),
    "top missing": lambda trials: (
        trials.paired(np.maximum, _octaves_missing) * (1 - _narrow(trials))
    ),
    "telephone top missing": lambda trials: (trials.paired(np.maximum, _octaves_missing) - 1).clip(
        0
    ),
    "disguised": lambda trials: trials.paired(np.add, p_disguised),
    "both disguised": lambda trials: trials.paired(np.multiply, p_disguised),
    "disguised if narrow": lambda trials: trials.paired(np.add, p_disguised) * _narrow(trials),
    "lowered if narrow": lambda trials: trials.paired(np.maximum, _lowered_if_narrow),
    "sliders apart": lambda trials: trials.paired(np.maximum, _p_apart),
    "sliders leak": lambda trials: trials.paired(np.maximum, _p_leak),
    "shift moves": lambda trials: trials.paired(np.maximum, _moves),
    **SURROUNDINGS,
    **SHARED_SCENE,
    **PHRASING,
}
"""Model files name these, so a formula never changes. A better one gets a new name."""
