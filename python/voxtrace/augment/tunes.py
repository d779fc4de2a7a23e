"""Made-up music: a few instruments and drums over a round of chords."""

from collections.abc import Callable
from functools import cache

import numpy as np

from voxtrace.arguments import Doubles
from voxtrace.augment.channels import Rng, band_limit, reverberate
from voxtrace.augment.sounds import RATE, room_response, sample_count
from voxtrace.io.audio import Audio

_MAJOR_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_TABLE_SIZE = 2048
# The octave above the key note, how many notes sound together, and the beats that each may last.
_PARTS = {
    "bass": (0, 1, (0.5, 1, 2)),
    "chords": (2, 3, (1, 2, 4)),
    "arpeggio": (2, 1, (0.25, 0.5)),
    "melody": (3, 1, (0.5, 1, 2)),
}


def music(rng: Rng, seconds: float = 30.0) -> Audio:
    """A tune with a random key, tempo and band. For `background`."""
    mix, beat = np.zeros(sample_count(rng, seconds)), round(RATE * 60 / rng.uniform(60, 150))
    key_hz, chords = 40 * 2 ** rng.uniform(), rng.integers(7, size=rng.choice([2, 4, 8]))
    for name in rng.choice(list(_PARTS), rng.integers(1, 5), replace=False):
        octave, together, beats = _PARTS[name]
        length, play = round(beat * rng.choice(beats)), _instrument(rng)
        for start in range(0, len(mix), length):
            degree = chords[start // (4 * beat) % len(chords)]
            degree += rng.integers(8) if name == "melody" else 2 * rng.integers(3)
            for note in degree + 2 * np.arange(together) if rng.random() < 0.9 else ():
                semitones = 12 * (octave + note // 7) + _MAJOR_SCALE[note % 7]
                _add(mix, start, play(key_hz * 2 ** (semitones / 12), length))
    loudness = mix.std()
    for _ in range(rng.choice([0, 0, 1, 2, 3])):
        stroke, pattern = loudness * _drum(rng), rng.random(8) < rng.uniform(0.2, 0.9)
        for step in range(2 * len(mix) // beat):
            _add(mix, step * beat // 2, stroke * pattern[step % 8])
    hall = room_response(rng, decay_seconds=rng.uniform(0.3, 2), level=rng.uniform(0, 1))
    top_hz = rng.uniform(3000, 8000)
    return band_limit(
        reverberate(Audio(mix.astype(np.float32), RATE), hall),
        rng.uniform(30, 250),
        top_hz,
        order=8,
    )


def _instrument(rng: Rng) -> Callable[[float, int], Doubles]:
    """Something plucked, struck, blown or bowed, which plays a frequency for so many samples."""
    orders = np.arange(1, _TABLE_SIZE // 2 + 1)
    partials = rng.lognormal(0, 0.7, len(orders)) * orders ** -rng.uniform(0.5, 2.5)
    partials *= rng.lognormal(0, 0.5) / np.linalg.norm(partials)
    attack, decay, release = np.exp(rng.uniform(np.log([0.003, 0.15, 0.03]), np.log([0.2, 5, 0.5])))
    vibrato = rng.choice([0, 0, rng.uniform(0, 0.015)])

    @cache
    def play(hertz: float, length: int) -> Doubles:
        times = np.arange(length + round(3 * release * RATE)) / RATE
        cycle = np.fft.irfft(np.r_[0, partials * (orders * hertz < RATE / 2)] * 1j) * _TABLE_SIZE
        turns = hertz * (times + vibrato * np.sin(35 * times) / 35)
        fall = times / decay + (times - length / RATE).clip(0) / release
        wave = np.interp(turns % 1 * _TABLE_SIZE, np.arange(_TABLE_SIZE), cycle)
        return np.asarray(wave * (times / attack).clip(0, 1) * np.exp(-fall))

    return play


def _drum(rng: Rng) -> Doubles:
    times, centre_hz = np.arange(RATE // 3) / RATE, np.exp(rng.uniform(np.log(60), np.log(6000)))
    hiss = Audio(rng.standard_normal(len(times), np.float32), RATE)
    skin = band_limit(hiss, centre_hz / 2, 2 * centre_hz, order=2).samples
    return np.asarray(
        rng.uniform(1, 4) * skin / skin.std() * np.exp(-times / rng.uniform(0.01, 0.1))
    )


def _add(mix: Doubles, start: int, sound: Doubles) -> None:
    place = mix[start : start + len(sound)]
    place += sound[: len(place)]
