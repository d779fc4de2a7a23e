"""Trains a `ContentModel` on real speech, and on music, crowds and noise that it makes up."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from voxtrace import augment, batch
from voxtrace.arguments import Floats
from voxtrace.augment.conversations import any_disguise, any_line, crowd, joined, one_of
from voxtrace.io.audio import Audio
from voxtrace.io.corpus import Recording
from voxtrace.io.selection import Segments
from voxtrace.models.descent import Descent
from voxtrace.models.network import softmax
from voxtrace.speech.content import CROWD, KINDS, MUSIC, NOISE, SPEECH, ContentModel
from voxtrace.speech.front_end import RATE
from voxtrace.speech.texture import CELL_SECONDS, textures

Example = tuple[Floats, NDArray[np.intp]]
"""The textures of some audio, and the true kind of each cell."""

_GROUP, _MOST_GROUPS, _EXAMPLES_OF_A_GROUP = 20, 200, 9
_SHARES = {SPEECH: 0.52, MUSIC: 0.34, CROWD: 0.07, NOISE: 0.07}
_SPARSE_SHARE = 0.15
_LEAST_CROWD = 6
_HIDDEN, _BATCH, _EPOCHS = (64, 32), 256, 20
_JITTER = 0.3
"""Of each measure's spread. Real music is unlike ours, so no fine distinction may count."""


def train_content_model(
    recordings: Sequence[Recording],
    backgrounds: Sequence[Audio],
    noises: Sequence[Audio],
    rng: np.random.Generator,
) -> ContentModel:
    """Fit to recordings of one voice each.

    `backgrounds` may lie faintly under anything. `noises` are real ones, to join those made up.
    """
    count = min(_MOST_GROUPS, len(recordings) // 2 + 1)
    groups = [
        [recordings[i] for i in rng.integers(len(recordings), size=_GROUP)] for _ in range(count)
    ]
    jobs = list(zip(groups, rng.spawn(count), strict=True))
    made = batch.each(partial(_examples, backgrounds, noises), jobs, "Making music and crowds")
    return _fitted([example for part in made for example in part], rng)


def _examples(
    backgrounds: Sequence[Audio],
    noises: Sequence[Audio],
    job: tuple[list[Recording], np.random.Generator],
) -> list[Example]:
    """Each goes down a line of its own."""
    group, rng = job
    voices = [augment.excerpt(r.load(RATE, one_speaker=True), rng, 30) for r in group]
    examples = []
    for _ in range(_EXAMPLES_OF_A_GROUP):
        is_sparse = rng.random() < _SPARSE_SHARE
        audio, truth = _sparse_talk(voices, rng) if is_sparse else _medley(voices, noises, rng)
        kinds = np.array([KINDS.index(segment.label) for segment in truth])
        rows, _ = textures(any_line(audio, rng, backgrounds).samples)
        centres = (np.arange(len(rows)) + 0.5) * CELL_SECONDS
        examples.append((rows, kinds[np.searchsorted([x.end for x in truth[:-1]], centres)]))
    return examples


def _medley(
    voices: Sequence[Audio], noises: Sequence[Audio], rng: np.random.Generator
) -> tuple[Audio, Segments]:
    """Stretches of any kind end to end."""
    kinds = rng.choice(list(_SHARES), rng.integers(2, 6), p=list(_SHARES.values()))
    sounds = ((KINDS[kind], _sound(kind, voices, noises, rng).samples) for kind in kinds)
    return joined([(name, x * rng.lognormal(0, 0.5) / (x.std() + 1e-9)) for name, x in sounds])


def _sparse_talk(voices: Sequence[Audio], rng: np.random.Generator) -> tuple[Audio, Segments]:
    """Short remarks between long pauses, as in a meeting."""
    parts = []
    for _ in range(rng.integers(2, 6)):
        remark = augment.excerpt(one_of(voices, rng), rng, rng.uniform(0.5, 3)).samples
        pause = np.zeros(round(rng.uniform(1, 6) * RATE), np.float32)
        parts += [(KINDS[NOISE], pause), (KINDS[SPEECH], remark * rng.lognormal(0, 0.7))]
    audio, truth = joined(parts)
    if rng.random() < 0.6:
        audio = augment.room(audio, rng, decay_seconds=rng.uniform(0.3, 0.9), level=rng.uniform())
    tone = augment.room_tone(rng, audio.seconds)
    return augment.background(audio, rng, tone, snr_db=rng.uniform(3, 28)), truth


def _sound(
    kind: int, voices: Sequence[Audio], noises: Sequence[Audio], rng: np.random.Generator
) -> Audio:
    seconds = rng.uniform(3, 9)
    if kind == MUSIC:
        return augment.song(rng, seconds)
    if kind == NOISE and noises and rng.random() < 0.5:
        noise = augment.excerpt(one_of(noises, rng), rng, seconds)
        return augment.shift(noise, "rate", rng.uniform(-4, 4))
    if kind == NOISE:
        return one_of([augment.fan, augment.room_tone, augment.hum], rng)(rng, seconds)
    shuffled = [voices[i] for i in rng.permutation(len(voices))]
    if kind == CROWD:
        return crowd(shuffled[: rng.integers(_LEAST_CROWD, len(voices) + 1)], rng, seconds)
    speech = augment.excerpt(shuffled[0], rng, seconds)
    if (treatment := rng.random()) < 0.3:
        speech = any_disguise(speech, rng)
    elif treatment < 0.38:
        speech = augment.shift(speech, "tempo", rng.uniform(-9, 9))
    if (under := rng.random()) < 0.25:
        sound = augment.song(rng, 4) if under < 0.17 else crowd(shuffled[1:7], rng, seconds)
        speech = augment.background(speech, rng, sound, snr_db=rng.uniform(8, 22))
    return speech


def _fitted(examples: Sequence[Example], rng: np.random.Generator) -> ContentModel:
    rows, kinds = map(np.concatenate, zip(*examples, strict=True))
    centre, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    rows = (rows - centre) / spread
    steps, truths = _EPOCHS * len(rows) // _BATCH, np.eye(len(KINDS), dtype=np.float32)[kinds]
    descent = Descent([rows.shape[1], *_HIDDEN, len(KINDS)], steps, rng, rate=2e-3, decay=0.3)
    jitter = _JITTER * rng.standard_normal((50 * _BATCH, rows.shape[1]), np.float32)
    for _ in range(steps):
        chosen = rng.integers(len(rows), size=_BATCH)
        noisy = rows[chosen] + jitter[rng.integers(len(jitter) - _BATCH) :][:_BATCH]
        *inputs, logits = descent.network.layers(noisy)
        descent.step(inputs, (softmax(logits) - truths[chosen]) / _BATCH)
    network = descent.network
    network.weights[0][:] /= spread[:, None]
    network.biases[0][:] -= np.einsum("i,ij", centre, network.weights[0])
    return ContentModel(
        network,
        doubt=0.01,
        weight=0.5,
        handicaps=(0.0, 0.3, 1.5, 0.5),
        music_once_found=-1.0,
        faint_db=24.0,
        change=1e-3,
        least_seconds=2.0,
    )
