"""Finds the seams that a change of pitch or tempo leaves, and weighs them as a sign of a shift.

One seam is too faint to find. But a splicer lays them at a steady rate, so a network's guesses at
them, frame by frame, have a rhythm that no voice has.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native
from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.models.network import Network
from voxtrace.speech.front_end import Passage
from voxtrace.voice.traces import N_TRACES

DROPPED, REPEATED = 0, 1
"""What a splicer does with pieces: to lower a voice or hurry it, and to raise or slow it."""
_CONTEXT = np.arange(-2, 3)
SEAM_ODDS = -1.6
"""The log odds of a seam in a frame of spliced speech. The network's outputs are added to it."""
_BAND_EDGES_HZ = (90, 500, 1000, 1750, 2750, 3750, 5400, 7100)
_N_SEAM_FEATURES = N_TRACES + 3 * (len(_BAND_EDGES_HZ) - 1) + 4
N_SEAM_INPUTS = len(_CONTEXT) * _N_SEAM_FEATURES
N_SPLICE_TERMS = 6
OWN_TERMS = {DROPPED: [0, 2], REPEATED: [1, 3, 4, 5]}
"""In a long recording each kind of seam also gives the other's rhythm, which must not count
against it."""

_CHANCE_RHYTHM, _SURE_RHYTHM = 3.0, 7.0
_CHANCE_SECONDS, _CHANCE_GROWTH = 10, 0.25
"""A longer track tells more rates apart, so its best one stands out more by chance."""
_MOST_LOG_ODDS = 5
"""Both kinds reach this, so that neither is favoured where both are plain."""


def seam_features(passage: Passage, traces: Floats) -> Floats:
    """For each speech frame: the traces, and how abruptly the spectrum and F0 move."""
    edges = passage.front_end.bin_hertz.searchsorted(_BAND_EDGES_HZ).tolist()
    return _native.speech.seam_features(passage, traces, edges)


def seam_inputs(features: NDArray[np.floating], frames: NDArray[np.intp]) -> Floats:
    """What the network sees of some `frames`: the `seam_features` of each and its neighbours."""
    rows = features.take(frames[:, None] + _CONTEXT, 0, mode="clip")
    return np.asarray(rows.reshape(len(frames), -1), np.float32)


def splice_terms(seams: Network, passage: Passage, traces: Floats) -> Doubles:
    """The rhythm of each kind of seam, how far it passes chance, and how often there is a copy."""
    features = seam_features(passage, traces)
    outputs = seams(seam_inputs(features, np.arange(len(features))))
    tracks = _native.speech.seam_tracks(outputs, SEAM_ODDS, passage.frames)
    rhythms = [rhythm(track, passage.front_end.hop_ms) for track in tracks]
    seconds = tracks.shape[1] * passage.front_end.hop_ms / 1000
    by_length = _CHANCE_GROWTH * np.log(max(1, seconds / _CHANCE_SECONDS))
    excess = np.minimum(rhythms - by_length, _SURE_RHYTHM) - _CHANCE_RHYTHM
    copies = np.add(_native.speech.copy_shares(traces), 0.003)
    return np.concatenate([excess, np.maximum(excess, 0), np.log(copies)])


def rhythm(track: NDArray[np.floating], hop_ms: float) -> float:
    """How far the steadiest train of peaks stands out, in units of what chance gives one rate."""
    return _native.speech.rhythm(np.asarray(track, np.float32), hop_ms)


@dataclass(frozen=True, eq=False)
class Splicing:
    """Most changes of pitch leave splices, but so does a change of tempo, which is no disguise."""

    seams: Network
    """From `seam_inputs`, the signs of a seam of each kind."""
    coefficients: Doubles
    """(2, 1 + N_SPLICE_TERMS): the log likelihood ratios of pieces dropped and pieces repeated."""
    pitch_share: float
    """Of shifts, those that splice. The rest change the rate of playback."""
    tempo_share: float
    """Of all recordings, those whose tempo is taken to have been changed."""

    def __post_init__(self) -> None:
        shares = 0 <= self.pitch_share < 1 and 0 <= self.tempo_share < 1
        if self.coefficients.shape != (2, 1 + N_SPLICE_TERMS) or not shares:
            raise InputError("the splicing needs two rows of coefficients, and shares under 1")
        if (self.seams.n_inputs, self.seams.n_outputs) != (N_SEAM_INPUTS, 2):
            raise InputError("the network that finds seams does not fit its features")

    def ratios(self, terms: Doubles) -> Doubles:
        """How much likelier `splice_terms` are after lowering and after raising than unshifted."""
        spliced = np.exp(np.minimum(self.coefficients @ [1, *terms], _MOST_LOG_ODDS))
        by_tempo, untouched = self.tempo_share * spliced.mean(), 1 - self.tempo_share
        by_pitch = (untouched * spliced + by_tempo) / (untouched + by_tempo)
        return np.asarray(1 - self.pitch_share + self.pitch_share * by_pitch)
