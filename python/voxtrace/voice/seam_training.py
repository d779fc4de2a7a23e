"""Trains the network that finds seams, on speech that is spliced at known times."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voxtrace import augment, batch
from voxtrace.arguments import Floats
from voxtrace.dsp.stretching import change, planned
from voxtrace.errors import InputError
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Source, as_audio
from voxtrace.models.descent import Descent
from voxtrace.models.network import Network, sigmoid
from voxtrace.progress import track
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.voice.clips import Rng, transmitted
from voxtrace.voice.splices import (
    DROPPED,
    N_SEAM_INPUTS,
    REPEATED,
    SEAM_ODDS,
    seam_features,
    seam_inputs,
)
from voxtrace.voice.traces import frame_traces

Spliced = tuple[NDArray[np.float16], Floats, NDArray[np.intp]]
"""For each speech frame: its features, its nearness to a seam from 0 to 1, and the seam's kind."""

_HIDDEN, _BATCH = (64, 32), 512
_CLIPS_OF_A_RECORDING, _CLIP_SECONDS = 3, 6
_STEPS_PER_CLIP = 6
_NEAR_SECONDS = 0.005


def train_seams(sources: Sequence[Source], clips: int, rng: Rng) -> Network:
    """Fit to about so many clips of undisguised recordings."""
    chosen = rng.choice(len(sources), clips // _CLIPS_OF_A_RECORDING + 1)
    jobs = [(sources[i], own) for i, own in zip(chosen, rng.spawn(len(chosen)), strict=True)]
    if not (made := [x for own in batch.each(_spliced_clips, jobs, "Splicing") for x in own]):
        raise InputError("the recordings hold no speech")
    features, nearness, kinds = map(np.concatenate, zip(*made, strict=True))
    steps, rows = _STEPS_PER_CLIP * clips, np.arange(_BATCH)
    descent = Descent([N_SEAM_INPUTS, *_HIDDEN, 2], steps, rng, 4e-3, 0.1)
    for _ in track(range(steps), "Learning seams", steps):
        frames = rng.integers(len(features), size=_BATCH)
        *inputs, outputs = descent.network.layers(seam_inputs(features, frames))
        slope, own = np.zeros_like(outputs), (rows, kinds[frames])
        slope[own] = (sigmoid(outputs[own] + SEAM_ODDS) - nearness[frames]) / _BATCH
        descent.step(inputs, slope)
    return descent.network


def _spliced_clips(job: tuple[Source, Rng]) -> list[Spliced]:
    source, rng = job
    audio = as_audio(source, RATE, one_speaker=True)
    return [x for _ in range(_CLIPS_OF_A_RECORDING) if (x := _spliced_clip(audio, rng))]


def _spliced_clip(audio: Audio, rng: Rng) -> Spliced | None:
    samples = augment.excerpt(audio, rng, _CLIP_SECONDS).samples
    if len(samples) < RATE:
        return None
    # Dropped pieces are much the harder to find, and the telephone hides both kinds.
    kind, send = rng.choice([DROPPED, DROPPED, REPEATED]), rng.random() < 0.3
    pitch = rng.uniform(1.5, 9) * (1 if kind == REPEATED else -1)
    sizes_ms = {"sequence_ms": rng.uniform(40, 95), "overlap_ms": rng.uniform(6, 12)}
    plan = planned(len(samples), RATE, pitch, **sizes_ms)
    heard = (augment.telephone if send else transmitted)(Audio(change(samples, plan), RATE), rng)
    passage = CASEWORK.passage(heard.resampled(RATE).samples)
    if not passage.voiced.any():
        return None
    first, period = np.array(plan.seams) / RATE
    times = (passage.frames * CASEWORK.hop_ms + CASEWORK.frame_ms / 2) / 1000
    distances = (times - first + period / 2) % period - period / 2
    nearness = np.exp(-0.5 * (distances / _NEAR_SECONDS) ** 2).astype(np.float32)
    features = seam_features(passage, frame_traces(passage)).astype(np.float16)
    return features, nearness, np.full(len(times), kind)
