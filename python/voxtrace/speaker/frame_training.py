"""Trains a `FrameEmbedder` to tell apart voices that share a line, from a second of each."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from voxtrace import augment, batch
from voxtrace.arguments import Floats
from voxtrace.augment.conversations import any_disguise, any_line, joined, one_of
from voxtrace.dsp.products import matmul
from voxtrace.dsp.spectra import cosine_basis
from voxtrace.errors import InputError
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Recording
from voxtrace.models.descent import Descent
from voxtrace.models.network import softmax
from voxtrace.progress import track
from voxtrace.speaker.frame_embedder import LEVEL_UNIT, FrameEmbedder, SpectralView
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import CASEWORK, RATE

Scene = list[NDArray[np.float16]]
"""The frames of each of some voices that went down one line."""

VIEW = SpectralView(
    FilterBank(band_hz=(80, 3800), knee_hz=600, filters=40),
    floor=2e-3,
    level_reach=50,
    context=(-4, -2, 0, 2, 4),
)
_HIDDEN, _DIMENSIONS, _STRIDE = (256, 192, 192), 64, 4
_VOICES, _CLIP_SECONDS, _LONGEST_SECONDS = 32, 7.0, 60
_SCENES_OF_A_GROUP = 4
_WINDOWS, _WINDOW_FRAMES = 2, 24
"""A batch holds so many windows of each voice of a scene, each of so many strided frames."""
_STEPS_PER_SCENE = 60
_SHARPNESS, _MARGIN = 12.0, 0.1
_LINE_NATS, _WINDOW_NATS = 0.5, 0.25
"""Colour that all voices share, and that each window gets alone, as when a head turns."""


def train_frame_embedder(
    recordings: Sequence[Recording], backgrounds: Sequence[Audio], rng: np.random.Generator
) -> FrameEmbedder:
    """Fit to undisguised recordings that have speakers. A disguised copy counts as a new voice."""
    groups = [group for _ in range(2) for group in _groups(recordings, rng)]
    jobs = list(zip(groups, rng.spawn(len(groups)), strict=True))
    made = batch.each(partial(_scenes, backgrounds), jobs, "Making scenes")
    if not (scenes := [scene for part in made for scene in part if len(scene) > 1]):
        raise InputError("training needs several speakers with 3 s of speech or more")
    return _fitted(scenes, _STEPS_PER_SCENE * len(scenes), rng)


def _groups(recordings: Sequence[Recording], rng: np.random.Generator) -> list[list[Recording]]:
    """Different speakers, mostly of one corpus, so that its microphones do not give them away."""
    shuffled = [recordings[i] for i in rng.permutation(len(recordings))]
    groups: list[dict[str | None, Recording]] = [{}]
    for recording in sorted(shuffled, key=lambda recording: recording.corpus or ""):
        groups[-1].setdefault(recording.speaker, recording)
        groups += [{}] * (len(groups[-1]) == _VOICES)
    return [list(group.values()) for group in groups if len(group) > 1]


def _scenes(
    backgrounds: Sequence[Audio], job: tuple[list[Recording], np.random.Generator]
) -> list[Scene]:
    group, rng = job
    voices = [augment.excerpt(r.load(RATE, one_speaker=True), rng, _LONGEST_SECONDS) for r in group]
    scenes = []
    for _ in range(_SCENES_OF_A_GROUP):
        clips = [augment.excerpt(voice, rng, _CLIP_SECONDS) for voice in voices]
        clips = [any_disguise(clip, rng) if rng.random() < 0.4 else clip for clip in clips]
        audio, truth = joined([("", x.samples / (x.samples.std() + 1e-9)) for x in clips])
        heard = any_line(audio, rng, backgrounds).samples
        passages = (CASEWORK.passage(heard[round(a * RATE) : round(b * RATE)]) for a, b, _ in truth)
        enough = (x for x in passages if len(x.frames) > 2 * _STRIDE * _WINDOW_FRAMES)
        scenes.append([VIEW.frames(passage).astype(np.float16) for passage in enough])
    return scenes


def _fitted(scenes: Sequence[Scene], steps: int, rng: np.random.Generator) -> FrameEmbedder:
    descent = Descent([VIEW.width, *_HIDDEN, _DIMENSIONS], steps, rng, rate=2e-3, decay=0.1)
    for _ in track(range(steps), "Training", steps):
        rows = _batch(one_of(scenes, rng), rng)
        *inputs, outputs = descent.network.layers(rows)
        windows = outputs.reshape(-1, _WINDOW_FRAMES, _DIMENSIONS).mean(axis=1)
        slope = contrast_gradient(windows) / np.float32(_WINDOW_FRAMES)
        descent.step(inputs, slope.repeat(_WINDOW_FRAMES, axis=0))
    return FrameEmbedder(CASEWORK, VIEW, descent.network, _STRIDE)


def _batch(scene: Scene, rng: np.random.Generator) -> Floats:
    """For each voice, the frames of two windows that do not overlap."""
    span, parts = _STRIDE * _WINDOW_FRAMES, []
    for frames in scene:
        starts = np.sort(rng.integers(len(frames) - _WINDOWS * span, size=_WINDOWS))
        chosen = starts[:, None] + np.arange(0, _WINDOWS * span, _STRIDE).reshape(_WINDOWS, -1)
        parts.append(VIEW.in_context(frames, chosen.ravel()))
    windows = np.concatenate(parts).reshape(_WINDOWS * len(scene), -1, VIEW.bank.filters + 3)
    shapes = cosine_basis(6, VIEW.bank.filters) * np.sqrt(VIEW.bank.filters / 6) / LEVEL_UNIT
    colours = rng.normal(0, _LINE_NATS, 6) + rng.normal(0, _WINDOW_NATS, (len(windows), 6))
    windows[:, :, :-3] += matmul(colours, shapes)[:, None]
    return windows.reshape(-1, VIEW.width)


def contrast_gradient(embeddings: Floats) -> Floats:
    """The gradient of the mean loss of finding, by cosine, each row's twin among all other rows.

    Rows 0 and 1 are twins, and so on.
    """
    lengths = np.linalg.norm(embeddings, axis=1, keepdims=True) + 1e-12
    directions, rows = embeddings / lengths, np.arange(len(embeddings))
    logits = _SHARPNESS * matmul(directions, directions.T)
    logits[rows, rows ^ 1] -= _SHARPNESS * _MARGIN
    logits[rows, rows] = -np.inf
    misses = softmax(logits)
    misses[rows, rows ^ 1] -= 1
    slope = _SHARPNESS / len(rows) * matmul(misses + misses.T, directions)
    along = (slope * directions).sum(axis=1, keepdims=True)
    return np.asarray((slope - along * directions) / lengths)
