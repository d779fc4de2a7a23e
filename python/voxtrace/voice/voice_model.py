"""The model of sex and shift: MLPs over frames, pooled, and a small head that makes them honest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike
from voxtrace.io.records import built
from voxtrace.models.network import Network
from voxtrace.speech.copies import Fingerprint
from voxtrace.speech.front_end import FrontEnd, Passage
from voxtrace.speech.passages import Speech
from voxtrace.speech.quality import Quality, Survey
from voxtrace.voice.changes import ChangeFinder
from voxtrace.voice.frame_features import FrameFeatures
from voxtrace.voice.head import N_OUTPUTS, Head, Indices, Traits, polled, voiced_formants
from voxtrace.voice.posterior import Posterior, Prior
from voxtrace.voice.sliders import N_SLIDER_OUTPUTS, Sliders
from voxtrace.voice.splices import N_SPLICE_TERMS, splice_terms
from voxtrace.voice.stretches import Stretch, Timeline, within
from voxtrace.voice.traces import N_TRACES, frame_traces

KIND = "voice"
SHIPPED = Path(__file__).resolve().parents[1] / "data" / "voice.safetensors"


@dataclass(frozen=True, eq=False)
class Assessment:
    """All that the model finds in one recording."""

    quality: Quality
    traits: Traits
    posterior: Posterior
    """If the shift changes, that of a moment drawn at random."""
    fingerprint: Fingerprint
    stretches: tuple[Stretch, ...]
    """One for each shift, in order. Together they cover the recording."""


@dataclass(eq=False)
class _Sums:
    """What the passages of one stretch add up to. The sums are weighted by speech frames."""

    frames: int = 0
    votes: Doubles = field(default_factory=lambda: np.zeros(N_OUTPUTS))
    slider_votes: Doubles = field(default_factory=lambda: np.zeros(N_SLIDER_OUTPUTS))
    splice_terms: Doubles = field(default_factory=lambda: np.zeros(N_SPLICE_TERMS))
    f0: list[Floats] = field(default_factory=list)
    formants: list[Floats] = field(default_factory=list)

    @property
    def traits(self) -> Traits:
        return Traits.of(np.concatenate(self.f0), np.concatenate(self.formants))

    @property
    def semitones(self) -> float:
        """The mean of the votes on the shift for either sex."""
        return float(self.votes[:2].sum() / self.votes[2:4].sum())

    def absorb(self, other: Self) -> None:
        for part in fields(self):
            setattr(self, part.name, getattr(self, part.name) + getattr(other, part.name))


def _confirmed(cuts: list[int], parts: list[_Sums], least: float) -> tuple[list[int], list[_Sums]]:
    """Join the neighbours that, each measured by itself, differ by less than `least` semitones.

    A passage that holds two shifts biases its votes, so its edge can look like a change too.
    """
    edges, kept = [0], parts[:1]
    for cut, part in zip(cuts[1:-1], parts[1:], strict=True):
        if part.frames and kept[-1].frames and abs(part.semitones - kept[-1].semitones) >= least:
            edges.append(cut)
            kept.append(part)
        else:
            kept[-1].absorb(part)
    return [*edges, cuts[-1]], kept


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
    sliders: Sliders | None = None
    """Without it, F0 and the formants are taken to move together."""
    changes: ChangeFinder | None = None
    """Without it, one shift is taken to hold throughout."""

    def __post_init__(self) -> None:
        shapes = {(network.n_inputs, network.n_outputs) for network in self.networks}
        if shapes != {(self.features.width, N_OUTPUTS)} or len(self.folds) != len(self.networks):
            raise InputError("each fold needs a network that fits the features")
        if self.sliders:
            found = [(network.n_inputs, network.n_outputs) for network in self.sliders.networks]
            if found != [(self.features.width + N_TRACES, N_SLIDER_OUTPUTS)] * len(self.folds):
                raise InputError("each fold needs a network that fits the features and the traces")

    @property
    def speakers(self) -> frozenset[str]:
        """Everyone that the model was trained on."""
        return frozenset(name for fold in self.folds for name in fold)

    def without(self, speaker: str | None) -> Self:
        """The part of this model that has never heard `speaker`."""
        for i, fold in enumerate(self.folds):
            if speaker in fold:
                own = slice(i, i + 1)
                sliders = self.sliders and replace(
                    self.sliders, networks=self.sliders.networks[own]
                )
                return replace(self, networks=self.networks[own], folds=(fold,), sliders=sliders)
        return self

    def assess(self, speech: Speech) -> Assessment:
        """Raises a `RefusalError` if the audio cannot support an answer."""
        survey, timeline, whole, blocks = Survey(self.front_end), Timeline(), _Sums(), []
        for passage in speech.passages(self.front_end):
            survey.add(passage)
            offset = timeline.add(passage)
            if passage.voiced.any():
                votes = self._add(whole, passage, voiced_formants(passage, self.formant_stride)[0])
                if self.changes:
                    blocks.append(self.changes.blocks(*votes, offset + passage.frames))
        quality = survey.quality(speech.stream)
        edges, sums = [0, timeline.frames], [whole]
        if self.changes:
            firsts, shifts, weights = np.concatenate(blocks).T
            if starts := self.changes.starts(shifts, weights):
                cuts = [0, *firsts[starts].astype(int).tolist(), timeline.frames]
                parts = self._stretch_sums(speech, timeline, cuts)
                confirmed = _confirmed(cuts, parts, self.changes.least_semitones)
                edges, sums = confirmed if len(confirmed[1]) > 1 else (edges, sums)
        traits = [one.traits for one in sums]
        posteriors = [self._posterior(*one, quality) for one in zip(sums, traits, strict=True)]
        lengths, overall, heard = [one.frames for one in sums], posteriors[0], traits[0]
        if len(sums) > 1:
            # One speaker misleads alike in every stretch, so their odds are averaged and not added.
            odds = float(np.average([one.female_odds for one in posteriors], weights=lengths))
            posteriors = [one.with_female_odds(odds) for one in posteriors]
            overall, heard = Posterior.mixed(posteriors, lengths), whole.traits
        spans = (timeline.span(*ends, speech.stream) for ends in pairwise(edges))
        stretches = tuple(map(Stretch, spans, lengths, traits, posteriors))
        return Assessment(quality, heard, overall, survey.fingerprint, stretches)

    def _add(self, sums: _Sums, passage: Passage, formants: Floats) -> tuple[Floats, Indices]:
        """Add the speech of a passage, or of a part of one. Returns the votes on one slider."""
        features, frames = self.features(passage), len(passage.frames)
        votes, rows = polled(self.networks, features, self.frame_stride)
        sums.frames += frames
        sums.votes += frames / len(votes) * votes.sum(axis=0, dtype=np.float64)
        sums.f0.append(passage.f0[passage.voiced])
        sums.formants.append(formants)
        if self.sliders:
            traces, networks = frame_traces(passage), self.sliders.networks
            own, _ = polled(networks, np.concatenate([features, traces], 1), len(networks))
            sums.slider_votes += frames / len(own) * own.sum(axis=0, dtype=np.float64)
            sums.splice_terms += frames * splice_terms(self.sliders.splicing.seams, passage, traces)
        return votes, rows

    def _stretch_sums(self, speech: Speech, timeline: Timeline, cuts: Sequence[int]) -> list[_Sums]:
        """A second pass, because the features of a stretch are relative to its own mean."""
        sums = [_Sums() for _ in cuts[1:]]
        for passage, offset in zip(speech.passages(self.front_end), timeline.offsets, strict=False):
            if not passage.voiced.any():
                continue
            formants, tracked = voiced_formants(passage, self.formant_stride)
            owners = np.searchsorted(cuts[1:], offset + tracked, "right")
            first, last = np.searchsorted(cuts[1:], offset + passage.frames[[0, -1]], "right")
            for i in range(first, last + 1):
                part = within(passage, range(cuts[i] - offset, cuts[i + 1] - offset))
                if part.voiced.any():
                    self._add(sums[i], part, formants[owners == i])
        return sums

    def _posterior(self, sums: _Sums, traits: Traits, quality: Quality) -> Posterior:
        distinct, edge = sums.frames * quality.distinct_share, quality.edge_semitones
        voice = self.head.likelihood(sums.votes / sums.frames, traits, distinct)
        if not self.sliders:
            return Posterior.of(self.prior, voice, edge, np.ones(2))
        splices = self.sliders.splicing.ratios(sums.splice_terms / sums.frames)
        together = Posterior.of(self.prior, voice, edge, splices)
        votes = sums.votes / sums.frames, sums.slider_votes / sums.frames
        return self.sliders.widened(together, votes, traits, distinct, quality.bandwidth_hz)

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
