"""The model of sex and shift: MLPs over frames, pooled, and a small head that makes them honest."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.formants import formants
from voxtrace.errors import InputError
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike
from voxtrace.io.records import built
from voxtrace.models.network import Network
from voxtrace.speech.copies import Fingerprint
from voxtrace.speech.front_end import FrontEnd, Passage
from voxtrace.speech.passages import Speech
from voxtrace.speech.quality import Quality, Survey
from voxtrace.voice.frame_features import FrameFeatures, semitones
from voxtrace.voice.posterior import Posterior, Prior

KIND = "voice"
SHIPPED = Path(__file__).resolve().parents[1] / "data" / "voice.safetensors"

N_OUTPUTS = 5
"""A frame's votes: the shift if male, the shift if female, the log weight of each, and the sex."""
SHIFT_UNIT = 5.0
LOG_WEIGHTS = (-6.0, 3.0)
N_TERMS = 9
_TYPICAL_FORMANTS = np.array([500.0, 1500.0, 2600.0])


def tally(outputs: Floats) -> Doubles:
    """The mean of frames' votes: weighted shifts, their weights, and the sex."""
    weights = np.exp(np.clip(outputs[:, 2:4], *LOG_WEIGHTS))
    votes = np.hstack([SHIFT_UNIT * weights * outputs[:, :2], weights, outputs[:, 4:]])
    return np.asarray(votes.mean(axis=0, dtype=np.float64))


def voiced_formants(passage: Passage, stride: int) -> Floats:
    """F1-F3 of the voiced frames whose number is a multiple of `stride`, as (frames, 3)."""
    rate, hop_ms = passage.front_end.sample_rate, passage.front_end.hop_ms
    track = formants(passage.samples, rate, hop_ms=stride * hop_ms).frequencies[:, :3]
    centres = passage.frames[passage.voiced] + 1
    return np.asarray(track[centres[centres % stride == 0] // stride])


@dataclass(frozen=True, eq=False)
class Traits:
    """A voice as heard."""

    f0: Floats
    """The 10th and 50th percentiles, in hertz."""
    formants: Doubles
    """The medians of F1-F3 in hertz; NaN for one that was hardly ever found."""

    @classmethod
    def of(cls, f0: Floats, tracks: Floats) -> Self:
        """From the values of voiced frames."""
        found = [column[np.isfinite(column)] for column in tracks.T]
        medians = [np.median(x) if len(x) > len(tracks) / 5 else np.nan for x in found]
        return cls(np.quantile(f0, [0.1, 0.5]).astype(np.float32), np.array(medians, np.float64))


def head_terms(votes: Doubles, traits: Traits) -> tuple[Doubles, Doubles]:
    """The networks' shift for each sex, and terms that a further shift would not change."""
    shifts = votes[:2] / votes[2:4]
    centre = shifts.mean()
    low, middle = semitones(traits.f0)
    resonances = np.nan_to_num(12 * np.log2(traits.formants / _TYPICAL_FORMANTS) - centre)
    terms = [1, centre / 4, votes[4], shifts[1] - shifts[0], (middle - centre) / 4]
    return shifts, np.array([*terms, max(low - middle, -6) / 4, *np.clip(resonances, -4, 4) / 4])


@dataclass(frozen=True, eq=False)
class Head:
    """From `head_terms` to a likelihood, fitted on speakers that the networks did not see."""

    sex: Doubles
    """(N_TERMS,) coefficients of the log odds of a woman."""
    corrections: Doubles
    """(2, N_TERMS) coefficients of what to add to the shift of a man, and of a woman."""
    spread: Doubles
    """The error's variance with endless speech, its growth with less, and its freedom."""

    def __post_init__(self) -> None:
        shapes = self.sex.shape, self.corrections.shape, self.spread.shape
        if shapes != ((N_TERMS,), (2, N_TERMS), (3,)) or self.spread.min() <= 0:
            raise InputError(
                f"the head has parts of shapes {shapes}, or a spread that is not positive"
            )

    def posterior(
        self, prior: Prior, votes: Doubles, traits: Traits, frames: float, edge: float | None
    ) -> Posterior:
        """What the mean votes of so many frames say."""
        shifts, terms = head_terms(votes, traits)
        variances = self.spread[0] + self.spread[1] / (frames * votes[2:4])
        centres = shifts + self.corrections @ terms
        odds = float(self.sex @ terms)
        return Posterior.of(prior, odds, centres, np.sqrt(variances), self.spread[2], edge)


@dataclass(frozen=True, eq=False)
class Assessment:
    """All that the model finds in one recording."""

    quality: Quality
    traits: Traits
    posterior: Posterior
    fingerprint: Fingerprint


@dataclass(frozen=True, eq=False)
class VoiceModel:
    """Estimates sex and shift together. `voxtrace train voice` makes one."""

    front_end: FrontEnd
    features: FrameFeatures
    frame_stride: int
    formant_stride: int
    """Neighbouring frames say much the same, so networks and tracker take one in so many."""
    prior: Prior
    networks: tuple[Network, ...]
    head: Head
    folds: tuple[tuple[str, ...], ...]
    """The training speakers that each network did not see."""

    def __post_init__(self) -> None:
        shapes = {(network.n_inputs, network.n_outputs) for network in self.networks}
        if shapes != {(self.features.width, N_OUTPUTS)} or len(self.folds) != len(self.networks):
            raise InputError("each fold needs a network that fits the features")

    @property
    def speakers(self) -> frozenset[str]:
        """Everyone that the model was trained on."""
        return frozenset(name for fold in self.folds for name in fold)

    def without(self, speaker: str | None) -> Self:
        """The part of this model that has never heard `speaker`."""
        for network, fold in zip(self.networks, self.folds, strict=True):
            if speaker in fold:
                return replace(self, networks=(network,), folds=(fold,))
        return self

    def assess(self, speech: Speech) -> Assessment:
        """Raises a `RefusalError` if the audio cannot support an answer."""
        survey, votes, frames, tracks = Survey(self.front_end), np.zeros(N_OUTPUTS), 0, []
        for passage in speech.passages(self.front_end):
            survey.add(passage)
            if passage.voiced.any():
                votes += len(passage.frames) * self._votes(self.features(passage))
                frames += len(passage.frames)
                tracks.append(voiced_formants(passage, self.formant_stride))
        quality = survey.quality(speech.stream)
        traits, edge = Traits.of(survey.f0, np.concatenate(tracks)), quality.edge_semitones
        distinct = frames * quality.distinct_share
        posterior = self.head.posterior(self.prior, votes / frames, traits, distinct, edge)
        return Assessment(quality, traits, posterior, survey.fingerprint)

    def _votes(self, features: Floats) -> Doubles:
        stride = min(self.frame_stride, len(self.networks), len(features))
        outputs = [net(features[i % stride :: stride]) for i, net in enumerate(self.networks)]
        return tally(np.concatenate(outputs))

    def save(self, path: PathLike, inputs: Iterable[Any] = ()) -> None:
        """Write a model file."""
        save_model(path, KIND, {"model": self}, inputs)

    @classmethod
    def load(cls, path: PathLike) -> "VoiceModel":
        """Read a model file."""
        with opened_model(path, KIND) as saved:
            if "folds" not in saved["model"]:
                raise InputError("it is not a joint model of sex and shift")
            return cast(VoiceModel, built(cls, saved["model"]))


def voice_model(model: VoiceModel | PathLike | None) -> VoiceModel:
    """Return a model as it is, the one in a file, or for None the shipped one."""
    if model is None:
        return _shipped()
    return model if isinstance(model, VoiceModel) else VoiceModel.load(model)


@cache
def _shipped() -> VoiceModel:
    return VoiceModel.load(SHIPPED)
