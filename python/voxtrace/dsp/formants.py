"""Formant tracks."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp import formant_presets

PRESETS: dict[str, Callable[[Floats, int, float], formant_presets.Analysis]] = {
    "adaptive": formant_presets.adaptive,
    "praat": formant_presets.praat,
    "zhang2024": formant_presets.zhang2024,
}


@dataclass(frozen=True, eq=False)
class Formants:
    """Formant tracks as (frames, n) arrays, F1 first, and NaN where a frame has fewer than n."""

    times: Doubles
    """The centre of each frame in seconds, as (frames,)."""
    frequencies: Floats
    """In hertz."""
    bandwidths: Floats
    """In hertz, 3 dB under the peak."""
    intensities: Floats
    """The LPC envelope of the pre-emphasised frame at the formant, in dB relative to full scale."""


def formants(
    samples: ArrayLike, sample_rate: int, *, preset: str = "adaptive", hop_ms: float | None = None
) -> Formants:
    """Measure the formants of mono audio.

    - "adaptive": F1-F4. The order of prediction follows the voice, so no hint of sex is needed.
      In the telephone band, a woman's F4 is usually missing.
    - "zhang2024": F1-F4 at order 8 and 8 kHz, with that paper's filters.
    - "praat": F1-F5 with Praat's standard settings and frames, every 6.25 ms unless told.
      `voxtrace.compat.praat` takes other settings.

    The first two have the frames of `f0`: every 10 ms unless told, the first centred at zero. Every
    frame that is not digitally silent gets values, which mean something only where there is a
    voice; mask them with `f0`.

    >>> import numpy as np
    >>> from scipy.signal import lfilter
    >>> hertz = np.array([500, 1500, 2500, 3500])
    >>> poles = np.exp((-250 + 2j * np.pi * np.r_[hertz, -hertz]) / 8000)
    >>> vowel = lfilter([1], np.poly([0.97, *poles]).real, np.arange(8000) % 80 == 0)
    >>> formants(vowel, 8000).frequencies[50].round(-2).tolist()
    [500.0, 1500.0, 2500.0, 3500.0]
    """
    signal, rate = arguments.samples(samples), arguments.rate(sample_rate)
    plan = PRESETS[arguments.choice("preset", preset, PRESETS)]
    hop = 6.25 if preset == "praat" else 10.0
    hop = hop if hop_ms is None else arguments.number("hop_ms", hop_ms, 0.1, 60_000)
    return measure(plan(signal, rate, hop))


def measure(analysis: formant_presets.Analysis) -> Formants:
    """Run one analysis."""
    return Formants(analysis.times, *_native.voice.formants(analysis))
