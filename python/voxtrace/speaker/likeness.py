"""Calibration terms for what makes strangers look alike: a shared scene, or shared words.

Each is 0 for the usual pair and about 1 for a marked one.
"""

from collections.abc import Callable

import numpy as np

from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.conditions import Conditions, narrowband, speech_seconds
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.front_end import COMMON_BAND_HZ
from voxtrace.speech.scene import Scene

Term = Callable[[Conditions], Doubles]

_TREBLE_HZ = (COMMON_BAND_HZ[1], 7375)
_ABOVE_HARMONICS_HZ = (1030, COMMON_BAND_HZ[1])
"""Lower down, the ripple of a long-term spectrum is that of the voice's pitch."""


def _spectra(
    trials: Conditions, part: Callable[[Scene], Floats], band_hz: tuple[int, int]
) -> Floats:
    band = trials.prints[0].scene.band(band_hz)
    return np.array([part(one.scene)[band] for one in trials.prints], np.float32)


def _smoothed(rows: Floats, bins: int) -> Floats:
    sums = np.pad(rows, ((0, 0), (bins // 2 + 1, bins // 2)), "edge").cumsum(axis=1)
    return np.asarray((sums[:, bins:] - sums[:, :-bins]) / bins)


def _over(values: Doubles, threshold: float) -> Doubles:
    return np.maximum(values - threshold, 0)


def _ripple_likeness(trials: Conditions, rows: Floats, bins: int) -> Doubles:
    """The correlation of the detail that is finer than so many bins."""
    detail = rows - _smoothed(rows, bins)
    return trials.products(unit(detail - detail.mean(axis=1, keepdims=True)))


def _level(
    trials: Conditions, part: Callable[[Scene], Floats], band_hz: tuple[int, int]
) -> Doubles:
    """In dB against the speech, on the side where it is lower."""
    rows = _spectra(trials, part, band_hz) - _spectra(trials, lambda x: x.long_term, band_hz)
    levels = rows.mean(axis=-1).astype(np.float64)
    return np.asarray(np.minimum(levels[trials.known], levels[trials.questioned]))


def _background(trials: Conditions) -> Doubles:
    decibels = _level(trials, lambda scene: scene.pauses, COMMON_BAND_HZ)
    return ((decibels + 30) / 20).clip(0, 1.3)


def _gaps(trials: Conditions) -> Doubles:
    decibels = _level(trials, lambda scene: scene.gaps, COMMON_BAND_HZ)
    return ((decibels + 20) / 15).clip(0, 1.3)


def _both_wide(trials: Conditions) -> Doubles:
    return 1 - trials.paired(np.maximum, narrowband)


def _treble_in_gaps(trials: Conditions) -> Doubles:
    decibels = _level(trials, lambda scene: scene.gaps, _TREBLE_HZ)
    return np.asarray(((decibels + 15) / 15).clip(0, 1.5) * _both_wide(trials))


def _ringing(one: Voiceprint) -> float:
    """Dry speech falls by 18 dB or more."""
    return min(max((18 - one.scene.fall_db) / 10, 0), 1.5)


def _ripple(trials: Conditions) -> Doubles:
    rows = _spectra(trials, lambda scene: scene.long_term, _ABOVE_HARMONICS_HZ)
    return _ripple_likeness(trials, rows, bins=9)


def _shared_background(trials: Conditions) -> Doubles:
    rows = _smoothed(_spectra(trials, lambda scene: scene.pauses, COMMON_BAND_HZ), bins=5)
    rows = (rows - rows.mean(axis=1, keepdims=True)) / np.float32(rows.shape[1] ** 0.5)
    squares = np.einsum("ij,ij->i", rows, rows)
    square_db = squares[trials.known] + squares[trials.questioned] - 2 * trials.products(rows)
    return np.asarray(np.exp(-square_db / 2.5**2) * trials.once(_background))


def _shared_notes(trials: Conditions) -> Doubles:
    rows = _spectra(trials, lambda scene: scene.quiet, COMMON_BAND_HZ)
    return _over(_ripple_likeness(trials, rows, bins=9), 0.1) * trials.once(_background)


def _shared_treble(trials: Conditions) -> Doubles:
    rows = _spectra(trials, lambda scene: scene.gaps, _TREBLE_HZ)
    return _over(_ripple_likeness(trials, rows, bins=21), 0.12) * _both_wide(trials)


def _shared_gaps(trials: Conditions) -> Doubles:
    band_hz = COMMON_BAND_HZ[0], _TREBLE_HZ[1]
    rows = _spectra(trials, lambda scene: scene.gaps - scene.long_term, band_hz)
    return _over(_ripple_likeness(trials, rows, bins=61), 0.2) * trials.once(_treble_in_gaps)


def _phrasing(trials: Conditions) -> Floats:
    """For each recording, how much more or less it uses each sequence of sounds than most do."""
    if (typical := trials.typical_patterns) is None:
        raise InputError("the model lacks the typical phrasing that its calibration needs")
    patterns = np.array([one.scene.patterns for one in trials.prints])
    return np.asarray((patterns - typical) / np.sqrt(typical + 1e-4))


def _odd_phrasing(trials: Conditions) -> Doubles:
    """The log of that departure's size, against what speech of this length usually has."""
    departures, seconds = trials.once(_phrasing), np.array([*map(speech_seconds, trials.prints)])
    excess = np.log(np.einsum("ij,ij->i", departures, departures) / (0.74 + 35 / seconds) + 1e-9)
    return np.asarray((excess[trials.known] + excess[trials.questioned]) / 2)


def _shared_phrasing(trials: Conditions) -> Doubles:
    return np.log1p(5 * _over(trials.products(trials.once(_phrasing)), 0.05))


def _nearness_to_cohort(one: Voiceprint) -> float:
    """Its usual cosine with its nearest neighbours there, in tenths."""
    prints = one.bands[0] and (one.bands[0].inner or one.bands[0])
    return 10 * float(prints.means[one.log_weights.argmax()]) - 3 if prints else 0


def _damage(one: Voiceprint) -> float:
    """The mean over its bands and readings, in halves."""
    known = [x.damage for x in one.bands if x and x.damage is not None]
    return 2 * float(np.mean(known, axis=0) @ np.exp(one.log_weights)) if known else 0


SURROUNDINGS: dict[str, Term] = {
    "background": lambda trials: trials.once(_background),
    "sound in the gaps": _gaps,
    "treble in the gaps": lambda trials: trials.once(_treble_in_gaps),
    "ringing": lambda trials: trials.paired(np.maximum, _ringing),
    "both ringing": lambda trials: trials.paired(np.minimum, _ringing),
    "damaged": lambda trials: trials.paired(np.maximum, _damage),
    "both damaged": lambda trials: trials.paired(np.minimum, _damage),
    "nearer to the cohort": lambda trials: trials.paired(np.maximum, _nearness_to_cohort),
    "farther from the cohort": lambda trials: trials.paired(np.minimum, _nearness_to_cohort),
}
SHARED_SCENE: dict[str, Term] = {
    "shared background": _shared_background,
    "shared notes": _shared_notes,
    "shared treble": _shared_treble,
    "shared gaps": _shared_gaps,
    "shared ripple": lambda trials: _over(trials.once(_ripple), 0.08),
    "shared room": lambda trials: (
        trials.once(_ripple).clip(0) * trials.paired(np.minimum, _ringing)
    ),
}
PHRASING: dict[str, Term] = {
    "odd phrasing": lambda trials: trials.once(_odd_phrasing),
    "very odd phrasing": lambda trials: _over(trials.once(_odd_phrasing), 0.1),
    "shared phrasing": lambda trials: trials.once(_shared_phrasing),
    "shared script": lambda trials: _over(trials.once(_shared_phrasing), 1),
}
