"""Made-up music of many more styles than a plain tune: sung, electronic, distorted or drummed."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from voxtrace.arguments import Doubles
from voxtrace.augment.channels import Rng, equalize
from voxtrace.augment.sounds import RATE, sample_count
from voxtrace.augment.tunes import music
from voxtrace.io.audio import Audio

_PENTATONIC = np.array([0, 3, 5, 7, 10, 12, 15])
_OSCILLATORS = np.array(
    [signal.sawtooth, signal.square, np.sin, lambda phase: np.sin(phase + 3 * np.sin(2 * phase))]
)
_LOWEST_FORMANTS_HZ, _HIGHEST_FORMANTS_HZ = (280, 800, 2200), (850, 2300, 3100)


def song(rng: Rng, seconds: float = 30.0) -> Audio:
    """One to three layers, each through a random effect, such as is played on hold."""
    length, beat = sample_count(rng, seconds), round(RATE * 60 / rng.uniform(60, 170))
    mix = np.zeros(length)
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        layer = _LAYERS[rng.integers(len(_LAYERS))](rng, length, beat)
        layer = _EFFECTS[rng.integers(len(_EFFECTS))](rng, layer / (layer.std() + 1e-9), beat)
        mix += rng.lognormal(0, 0.6) * layer / (layer.std() + 1e-9)
    return Audio((0.05 * mix).astype(np.float32), RATE)


def _tune(rng: Rng, length: int, _beat: int) -> Doubles:
    return music(rng, length / RATE).samples.astype(np.float64)


def _drums(rng: Rng, length: int, beat: int) -> Doubles:
    """A loop of kicks, whose pitch falls, and of bursts of noise."""
    step, times = beat // rng.choice([2, 4]), np.arange(RATE // 2) / RATE
    bar = np.zeros(16 * step + len(times))
    for _ in range(rng.integers(2, 6)):
        if rng.random() < 0.35:
            hertz = rng.uniform(45, 200) * (1 + rng.uniform(0, 8) * np.exp(-times / 0.02))
            stroke = np.sin(2 * np.pi * np.cumsum(hertz) / RATE)
        else:
            stroke = _resonant(
                rng.normal(size=len(times)), rng.uniform(200, 6000), rng.uniform(0.5, 4)
            )
        stroke *= rng.lognormal(0, 0.6) / stroke.std() * np.exp(-times / rng.uniform(0.01, 0.15))
        for place in rng.choice(16, rng.integers(2, 13), replace=False):
            bar[place * step :][: len(times)] += stroke
    return np.resize(bar[: 16 * step], length)


def _synthesiser(rng: Rng, length: int, beat: int) -> Doubles:
    """A loop of short notes, which may bend, and whose filters may close as they sound."""
    step, key_hz = beat // rng.choice([1, 2, 3, 4]), 40 * 2 ** rng.uniform(0, 4.5)
    times, sharpness = np.arange(step) / RATE, rng.uniform(0.7, 6)
    envelope = np.exp(-times / rng.uniform(0.02, 0.4)) * (times < rng.uniform(0.4, 1) * step / RATE)
    envelope *= (times / np.exp(rng.uniform(np.log(0.002), np.log(0.06)))).clip(max=1)
    bend = rng.choice([0, rng.uniform(0, 5)]) * np.exp(-times / rng.uniform(0.02, 0.3))
    openness = np.exp(-times / rng.choice([np.inf, rng.uniform(0.03, 0.2)]))
    oscillator, rests = rng.choice(_OSCILLATORS), rng.uniform(0, 0.5)
    notes = []
    for i in range(rng.choice([4, 8, 16, 32])):
        semitones = rng.choice(_PENTATONIC) + rng.normal() * bend
        wave = oscillator(2 * np.pi * np.cumsum(key_hz * 2 ** (semitones / 12)) / RATE) * envelope
        dull, bright = (_resonant(wave, x, sharpness) for x in np.sort(rng.uniform(250, 3000, 2)))
        gain = rng.lognormal(0, 0.4) * (i == 0 or rng.random() > rests)
        notes.append(gain * (openness * bright + (1 - openness) * dull))
    return np.resize(np.concatenate(notes), length)


def _singer(rng: Rng, length: int, beat: int) -> Doubles:
    """Long vowels, or a wind instrument, with vibrato and slides from note to note."""
    counts = (beat * rng.choice([0.5, 1, 1, 2, 3], 2 * length // beat + 1)).astype(int)
    counts = counts[: np.searchsorted(np.cumsum(counts), length) + 1]
    notes = rng.choice(_PENTATONIC, len(counts)).repeat(counts)
    slide = np.exp(-1 / (RATE * rng.uniform(0.005, 0.05)))
    semitones = signal.lfilter([1 - slide], [1, -slide], notes)
    semitones += rng.uniform(0, 0.6) * np.sin(rng.uniform(28, 42) * np.arange(len(notes)) / RATE)
    turns = np.cumsum(rng.uniform(100, 350) * 2 ** (semitones / 12)) / RATE
    vowels = []
    for wave in np.split(signal.sawtooth(2 * np.pi * turns), np.cumsum(counts)[:-1]):
        formants = rng.uniform(_LOWEST_FORMANTS_HZ, _HIGHEST_FORMANTS_HZ)
        swell = signal.windows.tukey(len(wave), rng.uniform(0.05, 0.5)) * rng.lognormal(0, 0.4)
        vowels.append(swell * sum(_resonant(wave, hertz, 6) for hertz in formants))
    return np.concatenate(vowels)[:length]


def _resonant(samples: Doubles, hertz: float, sharpness: float) -> Doubles:
    bandwidth = min(hertz / sharpness, RATE / 3)
    return np.asarray(signal.lfilter(*signal.iirpeak(hertz, hertz / bandwidth, RATE), samples))


def _plain(_rng: Rng, layer: Doubles, _beat: int) -> Doubles:
    return layer


def _distorted(rng: Rng, layer: Doubles, _beat: int) -> Doubles:
    return np.asarray(np.tanh(rng.uniform(1, 10) * layer))


def _chorus(rng: Rng, layer: Doubles, _beat: int) -> Doubles:
    places = np.arange(len(layer))
    delay = rng.uniform(10, 80) * (1 + np.sin(rng.uniform(1, 12) * places / RATE))
    return np.asarray(layer + np.interp(places - delay, places, layer))


def _pumping(rng: Rng, layer: Doubles, beat: int) -> Doubles:
    phase = 2 * np.pi * np.arange(len(layer)) * rng.choice([1, 2, 4]) / beat
    return np.asarray(layer * (1 + rng.uniform(0.4, 1) * np.sin(phase)))


def _echoed(rng: Rng, layer: Doubles, beat: int) -> Doubles:
    delay, fading = round(beat * rng.choice([0.25, 0.5, 0.75])), rng.uniform(0.3, 0.7)
    return np.asarray(sum(fading**i * np.roll(layer, i * delay) for i in range(4)))


def _chopped(rng: Rng, layer: Doubles, beat: int) -> Doubles:
    """Gated in an uneven rhythm, rather as syllables are."""
    step = beat // rng.choice([2, 4])
    gates = rng.uniform(0, 1, len(layer) // step + 1) ** rng.uniform(1, 3)
    return np.asarray(layer * signal.lfilter([0.01], [1, -0.99], gates.repeat(step)[: len(layer)]))


def _swept(rng: Rng, layer: Doubles, beat: int) -> Doubles:
    """Fades to and fro between a dull and a bright sound."""
    tilt, audio = rng.uniform(10, 30), Audio(layer.astype(np.float32), RATE)
    dull = equalize(audio, lambda hertz: -tilt * np.log10(1 + hertz / 300)).samples
    share = np.sin(np.pi * np.arange(len(layer)) / beat / rng.choice([1, 2, 8])) ** 2
    return np.asarray(share * layer + (1 - share) * dull / (dull.std() + 1e-9))


_LAYERS: tuple[Callable[[Rng, int, int], Doubles], ...] = (
    *(_tune,) * 3,
    *(_drums,) * 2,
    *(_synthesiser,) * 3,
    _singer,
)
_EFFECTS = (*(_plain,) * 4, _distorted, _chorus, _pumping, _swept, _echoed, _chopped)
