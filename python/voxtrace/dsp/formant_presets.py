"""How each formant preset frames a recording and models its frames."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.pitch import f0, frame_times
from voxtrace.errors import InputError

_ADAPTIVE_RATE = 11_000
# The band ends where the mean of a few coarse spectra stays this far under its usual level.
_PROBES, _PROBE_HERTZ, _EMPTY_DB = 32, 125, 30
_ZHANG_RATE = 8_000
# Under this the band cannot hold three formants.
_MIN_RATE = 5_000
# With fewer, the window's ends are not small enough for autocorrelation to equal Burg's method.
_MIN_SAMPLES_PER_POLE = 5


@dataclass(frozen=True, eq=False)
class Analysis:
    """Everything that the formant kernel needs. Frequencies are in hertz."""

    samples: Floats
    sample_rate: int
    times: Doubles
    rate: int
    """Twice the highest frequency that is modelled."""
    starts: NDArray[np.int64]
    """The first sample of each frame, at `rate`."""
    window: Floats
    preemphasis: float
    order: int | Floats
    """The order of prediction, or each frame's F0 for the kernel to choose the order."""
    n_formants: int = 4
    delay: float = 0.0
    """Where sample 0 at `rate` lies, in samples of the recording."""
    remove_mean: bool = True
    min_frequency: float = 0.0
    max_bandwidth: float = math.inf
    min_gap: float = 0.0


def adaptive(
    signal: Floats, sample_rate: int, hop_ms: float, hertz: Floats | None = None
) -> Analysis:
    """The band follows the recording, and the order of prediction follows the voice.

    `hertz` is the F0 of each frame, if that has been tracked already.
    """
    times = frame_times(len(signal), _speech_rate(sample_rate), hop_ms)
    hertz = f0(signal, sample_rate, hop_ms=hop_ms).frequencies if hertz is None else hertz
    voiced = times[np.isfinite(hertz)]
    rate = _occupied_rate(signal, sample_rate, voiced if len(voiced) else times)
    window = _trimmed_gaussian(rate)
    starts = _centred(times, rate, window)
    return Analysis(signal, sample_rate, times, rate, starts, window, 1.0, hertz)


def zhang2024(signal: Floats, sample_rate: int, hop_ms: float) -> Analysis:
    """Order 8 at 8 kHz under a 25 ms Hann window, with the filters of Zhang and Guan."""
    times = frame_times(len(signal), _speech_rate(sample_rate), hop_ms)
    window = np.hanning(_ZHANG_RATE // 40).astype(np.float32)
    starts = _centred(times, _ZHANG_RATE, window)
    analysis = Analysis(signal, sample_rate, times, _ZHANG_RATE, starts, window, 0.97, order=8)
    return replace(analysis, min_frequency=200.0, max_bandwidth=2000.0, min_gap=80.0)


def praat(
    signal: Floats,
    sample_rate: int,
    hop_ms: float,
    formants: float = 5.0,
    ceiling: float = 5500.0,
    window_seconds: float = 0.025,
    preemphasis_from: float = 50.0,
    start: float = 0.0,
) -> Analysis:
    """Praat's To Formant (burg), whose frames all lie inside the signal, centred as a group."""
    rate, duration, step = 2 * ceiling, len(signal) / sample_rate, hop_ms / 1000
    length, order = math.floor(duration * rate + 0.5), round(2 * formants)
    arguments.within_memory("the resampled signal", length)
    # These follow Praat's order of operations, since a frame often starts exactly on a sample.
    period = 1 / rate
    middle = 0.5 * (start + (start + duration) - (length - 1) / rate)
    first_sample = middle if rate != sample_rate else start + period / 2
    span = length * period
    count = math.floor((span - 2 * window_seconds) / step) + 1
    size = math.floor(2 * window_seconds / period)
    if count < 1:
        count, size = 1, length
    if size < _MIN_SAMPLES_PER_POLE * order:
        raise InputError(
            f"{formants:g} formants under {ceiling:g} Hz need a window, and a recording, of "
            f"{_MIN_SAMPLES_PER_POLE * order} samples at {rate:g} Hz, not {size}"
        )
    arguments.within_memory("the track", count * 4 * math.ceil(formants))
    times = first_sample + 0.5 * (span - period - (count - 1) * step) + np.arange(count) * step
    starts = np.floor((times - first_sample) / period + 1).astype(np.int64) - size // 2
    # A longer recording is left for the kernel to resample piece by piece, in bounded memory.
    if rate != sample_rate and max(len(signal), length // 2) <= _native.voice.MAX_PRAAT_SAMPLES:
        signal = _native.voice.resample_like_praat(signal, sample_rate / rate, length)
        sample_rate = round(rate)
    elif rate != round(rate):
        raise InputError(f"for so long a recording, round the ceiling of {ceiling} to whole hertz")
    return Analysis(
        signal,
        sample_rate,
        times,
        round(rate),
        starts,
        gaussian(size)[: size // 2 * 2],
        preemphasis=math.exp(-2 * math.pi * preemphasis_from / rate),
        order=order,
        n_formants=math.ceil(formants),
        delay=0.0 if sample_rate == round(rate) else (first_sample - start) * sample_rate - 0.5,
        remove_mean=False,
    )


def _occupied_rate(signal: Floats, sample_rate: int, times: Doubles) -> int:
    """Twice the top of the band that is filled at `times`, in whole kilohertz.

    A telephone call stored at 16 kHz has an empty top, and a model of that has no formants.
    """
    highest, size = min(sample_rate, _ADAPTIVE_RATE), sample_rate // _PROBE_HERTZ
    if not len(signal):
        return highest
    starts = (times[:: -(-len(times) // _PROBES)] * sample_rate).astype(np.int64) - size // 2
    frames = signal.take(starts[:, None] + np.arange(size + 1), mode="clip")
    spectra = np.fft.rfft((frames[:, 1:] - frames[:, :-1]) * _hann(size))
    power = (spectra.real**2 + spectra.imag**2).sum(axis=0)
    middle = np.sort(power[: _MIN_RATE // 2 // _PROBE_HERTZ])[_MIN_RATE // 4 // _PROBE_HERTZ]
    top = np.flatnonzero(power >= middle * 10 ** (-_EMPTY_DB / 10))[-1] * sample_rate / size
    return min(max(1000 * round(top / 500), _MIN_RATE), highest)


@lru_cache(maxsize=8)
def _hann(size: int) -> Doubles:
    return np.hanning(size)


@lru_cache(maxsize=8)
def _trimmed_gaussian(rate: int) -> Floats:
    """Praat's Gaussian, less the tails that lie 65 dB down."""
    return gaussian(round(0.05 * rate))[round(0.005 * rate) : -round(0.005 * rate)]


def _speech_rate(sample_rate: int) -> int:
    if sample_rate < _MIN_RATE:
        raise InputError(
            f"formants need a sample rate of {_MIN_RATE} Hz or more, not {sample_rate}"
        )
    return sample_rate


def _centred(times: Doubles, rate: int, window: Floats) -> NDArray[np.int64]:
    return np.rint(times * rate).astype(np.int64) - len(window) // 2


def gaussian(size: int) -> Floats:
    """Praat's Gaussian window, lowered to reach zero just outside its ends."""
    place = (np.arange(size) - (size - 1) / 2) / (size + 1)
    edge = math.exp(-12)
    window: Floats = ((np.exp(-48 * place**2) - edge) / (1 - edge)).astype(np.float32)
    return window
