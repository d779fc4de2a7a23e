"""What the voice model sees of each speech frame: spectral shape, its movement, harmonics and F0.

It ends at 4 kHz. Higher up lies the band edge of a lowered recording, which a network would learn
in place of the voice, and then find in any natural recording that was band-limited.
"""

import numpy as np

from voxtrace.arguments import Floats
from voxtrace.dsp.products import matmul
from voxtrace.dsp.spectra import cosine_basis
from voxtrace.speech.passages import BIN_HERTZ, Passage, filter_bank

BANDS = 56
_MOVEMENTS = 16
_HARMONICS = 12
_REACH = 3
N_FEATURES = BANDS + 1 + 2 * _MOVEMENTS + _HARMONICS + 3
F0_UNIT = 6.0
"""The last feature is F0 in units of this many semitones, or 0 where there is none."""

_SMOOTH = cosine_basis(_MOVEMENTS, BANDS).T.astype(np.float32)
_MULTIPLES = (np.arange(2, _HARMONICS + 2) / 2 / BIN_HERTZ[1]).astype(np.float32)


def semitones(hertz: Floats) -> Floats:
    """The distance from 150 Hz."""
    return np.asarray(12 * np.log2(hertz / 150))


def frame_features(passage: Passage) -> Floats:
    """Return (frames, N_FEATURES), each of about unit spread. It needs a voiced frame."""
    voiced = passage.voiced
    bands = matmul(passage.power, filter_bank(60, 4000, BANDS, 400))
    typical = bands[voiced].mean(axis=0)
    # The floor hides what noise would hide, and removing the mean removes the microphone.
    levels = np.log(bands + (3e-3 * typical + 1e-5 * typical.mean()))
    levels -= levels[voiced].mean(axis=0)
    overall = levels.mean(axis=1, keepdims=True)
    smooth = np.pad(matmul(levels, _SMOOTH), ((_REACH, _REACH), (0, 0)), "edge")
    before, now, after = smooth[: -2 * _REACH], smooth[_REACH:-_REACH], smooth[2 * _REACH :]
    pitch, source = semitones(passage.f0[voiced]), np.zeros((len(levels), _HARMONICS + 3), "f4")
    source[voiced, :_HARMONICS] = _harmonics(passage)
    source[voiced, -3] = np.clip(pitch - np.median(pitch), -8, 8) / 3
    source[:, -2] = 4 * passage.periodicity - 3
    source[voiced, -1] = pitch / F0_UNIT
    movement = [0.25 * (after - before), 0.2 * (after + before - 2 * now)]
    return np.hstack([0.6 * (levels - overall), 0.5 * overall, *movement, source])


def _harmonics(passage: Passage) -> Floats:
    """The levels at the first harmonics and between them, which a shift leaves as they are."""
    frames = np.flatnonzero(passage.voiced)[:, None]
    bins = np.rint(passage.f0[frames] * _MULTIPLES).astype(np.intp)
    power = passage.power[frames, bins]
    levels = np.log(power / power.max(axis=1, keepdims=True).clip(1e-30) + 1e-4)
    return np.asarray(0.5 * (levels - levels.mean(axis=1, keepdims=True)))
