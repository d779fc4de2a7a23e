"""Made-up calls and crowds from recordings of one voice each, and the lines that they go down."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from voxtrace.arguments import Floats
from voxtrace.augment import channels
from voxtrace.augment.channels import Rng
from voxtrace.augment.sounds import RATE, fan, room_response
from voxtrace.errors import InputError
from voxtrace.io.audio import Audio
from voxtrace.io.selection import Segment, Segments

T = TypeVar("T")

HOLD = "music"
"""The label of a stretch on hold."""
_PAUSE_SAMPLES = RATE // 20


def conversation(
    voices: Sequence[Audio],
    rng: Rng,
    *,
    turn_seconds: tuple[float, float] = (1.0, 5.0),
    hold: Audio | None = None,
) -> tuple[Audio, Segments]:
    """Let `voices` take turns until each has run out, with `hold` between two of the turns.

    Also returns who spoke when. The labels are places in `voices`, "0" upward, and "music".
    """
    sides = [_turns(_levelled(voice), rng, *turn_seconds) for voice in voices]
    parts = [
        (str(who), side[i] * np.float32(rng.uniform(0.7, 1.4)))
        for i in range(max(map(len, sides)))
        for who, side in enumerate(sides)
        if i < len(side)
    ]
    if hold is not None:
        loudness = np.float32(rng.uniform(0.3, 1.5))
        parts.insert(rng.integers(len(parts) + 1), (HOLD, loudness * _levelled(hold)))
    return joined(parts)


def joined(parts: Sequence[tuple[str, Floats]]) -> tuple[Audio, Segments]:
    """Labelled samples at 16 kHz end to end, and where each part lies."""
    ends = (np.cumsum([len(samples) for _, samples in parts]) / RATE).tolist()
    truth = Segments(map(Segment, [0.0, *ends], ends, [label for label, _ in parts]))
    return Audio(np.concatenate([samples for _, samples in parts]), RATE), truth


def crowd(voices: Sequence[Audio], rng: Rng, seconds: float) -> Audio:
    """All `voices` at once, about equally loud."""
    length = round(seconds * RATE)
    loops = (np.resize(np.roll(x, rng.integers(len(x))), length) for x in map(_levelled, voices))
    return Audio(np.sum([x * np.float32(rng.uniform(0.7, 1.4)) for x in loops], axis=0), RATE)


def any_disguise(audio: Audio, rng: Rng) -> Audio:
    """Shift by 2 to 8 semitones either way, by pitch or by rate."""
    method = "pitch" if rng.random() < 0.7 else "rate"
    return channels.shift(audio, method, rng.choice([-1, 1]) * rng.uniform(2, 8))


def any_line(audio: Audio, rng: Rng, backgrounds: Sequence[Audio]) -> Audio:
    """A telephone, a room, a noise, one of `backgrounds` or nothing; the result is at 16 kHz."""
    kind = rng.choice(["telephone", "room", "background", "none"], p=[0.42, 0.15, 0.23, 0.2])
    if kind == "room":
        decay, level = np.exp(rng.uniform(np.log(0.2), np.log(1.6))), rng.uniform(0.3, 1.6)
        audio = channels.reverberate(audio, room_response(rng, decay_seconds=decay, level=level))
    if kind == "background" or (kind != "none" and rng.random() < 0.15):
        sound = one_of(backgrounds, rng) if rng.random() < 0.65 else fan(rng, 9)
        audio = channels.background(audio, rng, sound, snr_db=rng.uniform(8, 24))
        audio = channels.suppress_noise(audio, rng) if rng.random() < 0.15 else audio
    return channels.telephone(audio, rng).resampled(RATE) if kind == "telephone" else audio


def one_of(items: Sequence[T], rng: Rng) -> T:
    """Draw one. NumPy's `choice` would turn the items into an array."""
    return items[int(rng.integers(len(items)))]


def _levelled(audio: Audio) -> Floats:
    samples = audio.resampled(RATE).samples
    if not samples.any():
        raise InputError("a voice or a tune is silent")
    return np.asarray(samples * np.float32(0.05 / np.sqrt(np.mean(samples**2))))


def _turns(samples: Floats, rng: Rng, shortest: float, longest: float) -> list[Floats]:
    """Pieces that are cut where it is quietest within a second."""
    pieces = []
    while len(samples) > (longest + 1) * RATE:
        start = round(rng.uniform(shortest, max(shortest, longest - 1)) * RATE)
        levels = samples[start : start + RATE].reshape(-1, _PAUSE_SAMPLES).var(axis=1)
        cut = start + round((int(levels.argmin()) + 0.5) * _PAUSE_SAMPLES)
        pieces.append(samples[:cut])
        samples = samples[cut:]
    return [*pieces, samples]
