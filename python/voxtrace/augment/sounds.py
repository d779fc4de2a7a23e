"""Made-up surroundings. Recordings that are given the same one share a scene."""

import numpy as np
from scipy import fft

from voxtrace import arguments
from voxtrace.augment.channels import Rng, equalize
from voxtrace.io.audio import Audio

RATE = 16_000


def hum(rng: Rng, seconds: float = 30.0) -> Audio:
    """The harmonics of the mains, or a machine's whines, which may wander. For `background`."""
    times = np.arange(sample_count(rng, seconds)) / RATE
    if rng.random() < 0.4:
        hertz = rng.choice([50, 60, 100, 120]) * np.arange(1, rng.integers(3, 16))
    else:
        hertz = np.exp(rng.uniform(np.log(200), np.log(6000), rng.integers(1, 4)))
    period, depth = rng.uniform(2, 15), rng.choice([0, rng.uniform(0, 0.01)])
    turns = 2 * np.pi * times + depth * period * np.sin(2 * np.pi * times / period)
    tones = (rng.lognormal() * np.sin(x * turns + rng.uniform(0, 2 * np.pi)) for x in hertz)
    return Audio(np.sum([*tones], axis=0), RATE)


def fan(rng: Rng, seconds: float = 30.0) -> Audio:
    """Steady noise with a random slope and random resonances. For `background`."""
    white = rng.standard_normal(sample_count(rng, seconds), np.float32)
    knots = np.linspace(0, 1, rng.integers(6, 40)) ** rng.uniform(1, 2) * RATE / 2
    gains = rng.normal(0, rng.uniform(2, 8), len(knots))
    gains -= rng.uniform(0, 25) * np.log10(knots + rng.uniform(100, 1000))
    return equalize(Audio(white, RATE), lambda hertz: np.interp(hertz, knots, gains - gains.max()))


def room_tone(rng: Rng, seconds: float = 30.0) -> Audio:
    """A room in which nobody speaks: a fan and a hum, with knocks, taps and rustling."""
    steady = [sound(rng, seconds).samples for sound in (fan, hum)]
    mix = steady[0] / steady[0].std() + rng.uniform(0, 0.6) ** 2 * steady[1] / steady[1].std()
    for _ in range(rng.poisson(seconds * rng.uniform(0.2, 3))):
        noise = fan(rng, np.exp(rng.uniform(np.log(0.04), np.log(0.8)))).samples
        course = np.linspace(0, 1, len(noise))
        swell = np.exp(-7 * course) if rng.random() < 0.6 else np.sin(np.pi * course) ** 2
        place = mix[rng.integers(len(mix)) :][: len(noise)]
        place += (rng.lognormal(1, 1) * swell * noise / noise.std())[: len(place)]
    return Audio(0.01 * mix, RATE)


def room_response(rng: Rng, *, decay_seconds: float = 0.5, level: float = 0.7) -> Audio:
    """A room's impulse response: early reflections, then a coloured tail whose treble dies first.

    The middle frequencies fall 60 dB in `decay_seconds`, and `level` is that of all the
    reflections against the direct sound. For `reverberate`.
    """
    decay = arguments.number("decay_seconds", decay_seconds, 0.01, 10)
    times = np.arange(sample_count(rng, decay)) / RATE
    # Reflections come ever more densely, and after the first few they merge.
    density = (times / rng.uniform(0.01, 0.08)).clip(0.1, 1) ** 2
    arrivals = rng.normal(size=len(times)) * (rng.random(len(times)) < density) / np.sqrt(density)
    octaves = np.log2(fft.rfftfreq(len(times), 1 / RATE).clip(125, 8000) / 1000)
    spectrum, absorption, tail = fft.rfft(arrivals), rng.uniform(0, 0.35), np.zeros(len(times))
    for octave in range(-3, 4):
        band = fft.irfft(spectrum * (1 - np.abs(octaves - octave)).clip(0), len(times))
        gain = 10 ** ((rng.normal(0, 3) - 8 * absorption * octave) / 20)
        tail += gain * band * 1000 ** (-times * 2 ** (absorption * octave) / decay)
    tail *= arguments.number("level", level, 0, 100) / (np.linalg.norm(tail) + 1e-30)
    return Audio(np.r_[1, np.zeros(rng.integers(RATE // 50)), tail], RATE)


def sample_count(rng: Rng, seconds: float) -> int:
    """Check the arguments that every made-up sound takes."""
    arguments.instance("rng", rng, Rng)
    return round(arguments.number("seconds", seconds, 0.01, 3600) * RATE)
