"""The classifier of Zhang and Guan: an MLP on the frequency, bandwidth and intensity of F1-F4."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.activity import detect_speech
from voxtrace.dsp.formants import formants
from voxtrace.dsp.pitch import f0
from voxtrace.errors import InputError, RefusalError
from voxtrace.io.audio import Audio
from voxtrace.models.network import Network, sigmoid

N_FEATURES = 12
MIN_FRAMES = 10


def frame_features(audio: Audio) -> Floats:
    """Return (frames, 12): the frequencies, bandwidths and intensities of F1-F4, in that order.

    Only speech frames that have all four formants are kept. Intensities are in dB about their mean
    over those frames, so gain does not matter. Audio with no voice in it is refused.
    """
    samples, rate = audio.samples, audio.sample_rate
    found = formants(samples, rate, preset="zhang2024")
    require_frames(np.isfinite(f0(samples, rate).frequencies).sum(), "voiced frames")
    # Speech frames start, where formant frames are centred, on multiples of 10 ms.
    speech = np.flatnonzero(detect_speech(samples, rate)) + 1
    speech = speech[speech < len(found.times)]
    frames = np.hstack([found.frequencies, found.bandwidths, found.intensities])[speech]
    frames = frames[np.isfinite(frames).all(axis=1)]
    require_frames(len(frames), "frames of speech with four formants")
    frames[:, 8:] -= frames[:, 8:].mean()
    return frames


def require_frames(count: int, what: str) -> None:
    """Refuse a recording that has too few usable frames."""
    if count < MIN_FRAMES:
        raise RefusalError(f"{count} {what}; at least {MIN_FRAMES} are needed")


@dataclass(frozen=True, eq=False)
class FormantMlp:
    """A fitted network from the 12 values of `frame_features` to the log odds of a woman."""

    network: Network

    def __post_init__(self) -> None:
        if (shape := (self.network.n_inputs, self.network.n_outputs)) != (N_FEATURES, 1):
            raise InputError(f"the network must map {N_FEATURES} values to 1, not {shape}")

    def frame_log_odds(self, frames: ArrayLike) -> Floats:
        """The log odds, at equal priors, for each row of (frames, 12) features."""
        return self.network(arguments.array("frames", frames, 2))[:, 0]

    def p_female(self, audio: Audio) -> float:
        """The probability that the mean log odds of the frames give. It is not calibrated."""
        return float(sigmoid(self.frame_log_odds(frame_features(audio)).mean(keepdims=True))[0])

    def to_arrays(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        """The arrays and settings of a model file."""
        return self.network.to_arrays(), {"activation": self.network.activation}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, ArrayLike], settings: Mapping[str, Any]) -> Self:
        """The inverse of `to_arrays`. Parts that do not fit together are an `InputError`."""
        return cls(Network.from_arrays(arrays, activation=settings.get("activation", "")))
