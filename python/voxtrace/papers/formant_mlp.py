"""The classifier of Zhang and Guan: an MLP on the frequency, bandwidth and intensity of F1-F4."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.dsp.formants import formants
from voxtrace.dsp.pitch import f0
from voxtrace.errors import InputError, RefusalError
from voxtrace.io.audio import Audio
from voxtrace.models.network import Network, sigmoid
from voxtrace.speaker.presets import LOUD_FRAMES
from voxtrace.speech.front_end import SpeechRule

N_FEATURES = 12
MIN_FRAMES = 10


@dataclass(frozen=True)
class FormantFrames:
    """Call it for (frames, 12): the frequencies, bandwidths and intensities of F1-F4, in order.

    Only speech frames that have all four formants are kept. Intensities are in dB about their mean
    over those frames, so gain does not matter. Audio with no voice in it is refused.
    """

    preset: str
    speech: SpeechRule

    def __call__(self, audio: Audio) -> Floats:
        sound = audio.samples, audio.sample_rate
        tracks = formants(*sound, preset=self.preset)
        require_frames(np.isfinite(f0(*sound).frequencies).sum(), "voiced frames")
        # Speech frames start, where formant frames are centred, on multiples of 10 ms.
        speech = self.speech.frames(*sound) + 1
        speech = speech[speech < len(tracks.times)]
        frames = np.hstack([tracks.frequencies, tracks.bandwidths, tracks.intensities])[speech]
        frames = frames[np.isfinite(frames).all(axis=1)]
        require_frames(len(frames), "frames of speech with four formants")
        frames[:, 8:] -= frames[:, 8:].mean()
        return frames


frame_features = FormantFrames("zhang2024", LOUD_FRAMES)


def require_frames(count: int, what: str) -> None:
    """Refuse a recording that has too few usable frames."""
    if count < MIN_FRAMES:
        raise RefusalError(f"{count} {what}; at least {MIN_FRAMES} are needed")


@dataclass(frozen=True, eq=False)
class FormantMlp:
    """A fitted network from the 12 values of `features` to the log odds of a woman."""

    features: FormantFrames
    network: Network

    def __post_init__(self) -> None:
        if (shape := (self.network.n_inputs, self.network.n_outputs)) != (N_FEATURES, 1):
            raise InputError(f"the network must map {N_FEATURES} values to 1, not {shape}")

    def frame_log_odds(self, frames: ArrayLike) -> Floats:
        """The log odds, at equal priors, for each row of (frames, 12) features."""
        return self.network(arguments.array("frames", frames, 2))[:, 0]

    def p_female(self, audio: Audio) -> float:
        """The probability that the mean log odds of the frames give. It is not calibrated."""
        return float(sigmoid(self.frame_log_odds(self.features(audio)).mean(keepdims=True))[0])
