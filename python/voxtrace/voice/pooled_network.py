"""Trains one of the voice model's networks.

The loss is on the pooled vote of a few frames of a clip, so the network learns which frames to
trust. scikit-learn's MLP has no such loss, hence the gradient here.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Floats
from voxtrace.dsp.products import matmul
from voxtrace.dsp.spectra import cosine_basis
from voxtrace.models.descent import Descent
from voxtrace.models.network import sigmoid
from voxtrace.voice.frame_features import F0_UNIT, FrameFeatures
from voxtrace.voice.head import LOG_WEIGHTS, N_OUTPUTS, SHIFT_UNIT
from voxtrace.voice.sliders import APART, LEAKY, N_SLIDER_OUTPUTS

CLIPS, FRAMES = 64, 16
"""A batch holds so many frames of each of so many clips."""
_RATE, _DECAY = 4e-3, 0.1
_SEX_WEIGHT, _APART_WEIGHT, _LEAKY_WEIGHT = 3.0, 4.0, 3.0
_SPEAKER_VARIANCE = 0.25
"""The error, in square semitones, that more frames of one speaker do not remove."""
_SLIGHT_SEMITONES = 2.0
_FREEDOM = 5.0
_MISLABELLED = 0.02
"""Corpora have wrong labels, so a confident miss is not pursued."""
_NOISE, _WARP_BANDS, _F0_JITTER = 0.15, 1.2, 0.7


class Trainer:
    """One network, and the state of its training on clips of (frames, features).

    It takes the first `width` features, and `layout` says what those start with. `sliders` says
    of each clip whether it has two, and whether they leak. With it, the network learns those too,
    and learns sex and shift from the clips with two sliders alone.
    """

    def __init__(
        self,
        clips: Sequence[NDArray[np.float16]],
        is_female: NDArray[np.bool_],
        shifts: Floats,
        layout: FrameFeatures,
        width: int,
        hidden: Sequence[int],
        steps: int,
        rng: np.random.Generator,
        sliders: NDArray[np.bool_] | None = None,
    ) -> None:
        self._clips, self._sexes, self._shifts = clips, is_female.astype(np.intp), shifts
        self._lengths = np.array([len(clip) for clip in clips])
        kinds = [np.ones(len(clips), bool)]
        if sliders is not None:
            apart = sliders[:, 0]
            # Two sliders are hardest to tell from little or no shift, so that is drawn more often.
            kinds = [apart, apart, ~apart, ~apart & (np.abs(shifts) < _SLIGHT_SEMITONES)]
        self._groups = [np.flatnonzero(own & (self._sexes == x)) for own in kinds for x in (0, 1)]
        self._rng, self._sliders = rng, sliders
        self._bands, self._f0, self._width = layout.bank.filters, layout.width - 1, width
        sizes = [width, *hidden, N_OUTPUTS if sliders is None else N_SLIDER_OUTPUTS]
        self._descent = Descent(sizes, steps, rng, _RATE, _DECAY)
        self.network = self._descent.network
        self._noise = _NOISE * rng.standard_normal((20 * CLIPS * FRAMES, width), np.float32)

    def advance(self, share: float) -> None:
        """Train until this share of the steps is done."""
        while self._descent.done < share * self._descent.steps:
            each = CLIPS // len(self._groups)
            chosen = np.concatenate([self._rng.choice(group, each) for group in self._groups])
            layers = self.network.layers(self._batch(chosen))
            outputs = layers.pop().reshape(CLIPS, FRAMES, -1)
            slope = loss_gradient(outputs, self._sexes[chosen], self._shifts[chosen])
            if self._sliders is not None:
                apart, leaky = self._sliders[chosen].T
                slope[:, :, LEAKY] = _LEAKY_WEIGHT * odds_gradient(outputs[:, :, LEAKY], leaky)
                slope[~apart] = 0
                slope[:, :, APART] = _APART_WEIGHT * odds_gradient(outputs[:, :, APART], apart)
            slope /= CLIPS
            self._descent.step(layers, slope.reshape(CLIPS * FRAMES, -1))

    def _batch(self, chosen: NDArray[np.intp]) -> Floats:
        """Frames, changed a little so that the network cannot recognise their speakers."""
        rng = self._rng
        picks = rng.integers(self._lengths[chosen, None], size=(CLIPS, FRAMES))
        frames = [
            self._clips[clip][rows, : self._width] for clip, rows in zip(chosen, picks, strict=True)
        ]
        rows = np.concatenate(frames, dtype=np.float32)
        # Another vocal tract of the same length: a smooth warp of frequency with a mean of zero.
        bands = np.arange(count := self._bands)
        warped = bands + _WARP_BANDS * rng.standard_normal(4) @ cosine_basis(5, count)[1:]
        mixing = np.maximum(0, 1 - np.abs(bands[:, None] - warped.clip(0, count - 1)))
        rows[:, :count] = matmul(rows[:, :count], mixing)
        jitter = np.repeat(rng.normal(0, _F0_JITTER / F0_UNIT, CLIPS), FRAMES)
        rows[:, self._f0] += jitter * (rows[:, self._f0] != 0)
        rows += self._noise[rng.integers(len(self._noise) - len(rows)) :][: len(rows)]
        return rows


def loss_gradient(outputs: Floats, sexes: NDArray[np.intp], shifts: Floats) -> Floats:
    """The gradient, by (clips, frames, N_OUTPUTS) votes, of each clip's loss.

    That is Student's t for the weighted mean of the shifts of the true sex, whose variance falls
    with the summed weights, plus -log(p + _MISLABELLED) for the mean vote's p of that sex.
    """
    clips = np.arange(len(outputs))
    votes, log_weights = SHIFT_UNIT * outputs[clips, :, sexes], outputs[clips, :, 2 + sexes]
    limited = np.clip(log_weights, *LOG_WEIGHTS)
    weights = np.exp(limited) / 4
    total = weights.sum(axis=1, keepdims=True)
    mean = (weights * votes).sum(axis=1, keepdims=True) / total
    variance, error = 1 / total + _SPEAKER_VARIANCE, mean - shifts[:, None]
    by_mean = (_FREEDOM + 1) * error / (_FREEDOM * variance + error**2)
    by_variance = (1 - by_mean * error) / (2 * variance)
    gradient = np.zeros_like(outputs)
    gradient[clips, :, sexes] = SHIFT_UNIT * by_mean * weights / total
    by_log = weights / total * (by_mean * (votes - mean) - by_variance / total)
    gradient[clips, :, 2 + sexes] = np.where(
        limited == log_weights, by_log, 0.01 * (log_weights - limited)
    )
    gradient[:, :, 4] = _SEX_WEIGHT * odds_gradient(outputs[:, :, 4], sexes == 1)
    return gradient


def odds_gradient(votes: Floats, truths: NDArray[np.bool_]) -> Floats:
    """Of -log(p + _MISLABELLED), where the mean of (clips, frames) votes is half the log odds."""
    signs = np.where(truths, np.float32(1), np.float32(-1))
    right = sigmoid(2 * signs * votes.mean(axis=1))
    miss = -signs * right * (1 - right) / (right + _MISLABELLED)
    return np.asarray(2 / votes.shape[1] * miss[:, None])
