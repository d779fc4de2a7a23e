"""Voice changers with two sliders, by unlike methods, so that a model learns no single one."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, signal

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.augment.channels import Rng
from voxtrace.dsp.pitch import f0
from voxtrace.dsp.resampling import read_at_steps
from voxtrace.dsp.spectra import fft_size
from voxtrace.dsp.stretching import disguise
from voxtrace.io.audio import Audio

Spectra = NDArray[np.complex64]

_MAX_SEMITONES = 24
_OVERLAP = 4
"""So many frames cover each sample."""
_MAX_GAIN = np.log(100)


def change_voice(
    audio: Audio, rng: Rng, *, pitch: float, formants: float, method: str | None = None
) -> Audio:
    """Move F0 by `pitch` semitones and the formants by `formants`, and keep the duration.

    `method` is one of `CHANGERS`, by default a random one. `rng` also draws its settings.

    | method | what it does |
    |---|---|
    | "splicing" | `voxtrace.disguise`: filters the envelope, splices and resamples |
    | "psola" | Lays single periods at a new rate (pitch-synchronous overlap-add) |
    | "phase vocoder" | Stretches short spectra, puts the envelope back and resamples |
    | "leaky vocoder" | The same with only part of the envelope put back, so its peaks follow F0 |
    | "resynthesis" | Filters new pulses and noise by the envelope, as a vocoder does |
    """
    arguments.instance("audio", audio, Audio)
    arguments.instance("rng", rng, Rng)
    pitch = arguments.number("pitch", pitch, -_MAX_SEMITONES, _MAX_SEMITONES)
    formants = arguments.number("formants", formants, -_MAX_SEMITONES, _MAX_SEMITONES)
    name = str(rng.choice(list(CHANGERS))) if method is None else method
    changer = CHANGERS[arguments.choice("method", name, CHANGERS)]
    if not audio.samples.any():
        return audio
    peak = np.abs(audio.samples).max()
    unit = Audio(audio.samples / peak, audio.sample_rate)
    changed = changer(unit, rng, 2 ** (pitch / 12), 2 ** (formants / 12))[: len(audio.samples)]
    changed = np.pad(changed, (0, len(audio.samples) - len(changed)))
    gain = np.sqrt(np.mean(unit.samples**2) / (np.mean(changed**2) + 1e-20))
    return Audio(changed * np.float32(gain) * peak, audio.sample_rate)


def _splicing(audio: Audio, rng: Rng, pitch: float, formants: float) -> Floats:
    return disguise(
        audio.samples,
        audio.sample_rate,
        12 * np.log2(pitch),
        formants=12 * np.log2(formants),
        sequence_ms=rng.uniform(30, 90),
        overlap_ms=rng.uniform(6, 14),
    )


def _psola(audio: Audio, rng: Rng, pitch: float, formants: float) -> Floats:
    """Resampling moves the formants; the grains then restore the duration and set F0."""
    source = _faster(audio.samples, formants)
    hertz = _contour(audio, np.arange(len(source)) * formants) * formants
    voiced = np.isfinite(hertz)
    # Unvoiced grains come at uneven steps, or their repeats would buzz.
    unvoiced = rng.uniform(80, 125, len(source) // 100 + 1).repeat(100)[: len(source)]
    periods = np.maximum(2, audio.sample_rate / np.where(voiced, hertz, unvoiced))
    marks = _pitch_marks(source, periods, voiced)
    spans = np.diff(marks, append=marks[-1] + round(periods[-1]))
    # Some programs keep each period's own length, and others follow a smooth contour.
    steps = spans if rng.random() < 0.3 else periods[marks]
    steps = np.where(voiced[marks], steps * formants / pitch, spans)
    margin, narrowed = spans.max(), rng.random() < 0.7
    source, out = np.pad(source, margin), np.zeros(len(audio.samples) + 2 * margin, np.float32)
    nearest = np.searchsorted(
        (marks[1:] + marks[:-1]) / 2, np.arange(len(audio.samples)) / formants
    )
    windows: dict[int, Doubles] = {}
    time = 0.0
    while time < len(audio.samples):
        grain, place = nearest[int(time)], margin + round(time)
        half = int(min(spans[grain], steps[grain] + 1) if narrowed else spans[grain])
        if half not in windows:
            windows[half] = np.hanning(2 * half + 1)[:-1]
        centre = margin + marks[grain]
        out[place - half : place + half] += source[centre - half : centre + half] * windows[half]
        time += steps[grain]
    return out[margin:]


def _pitch_marks(samples: Floats, periods: Doubles, voiced: NDArray[np.bool_]) -> NDArray[np.intp]:
    """One place in each period: the peak of the first, then where the waveform repeats best."""
    marks = [0]
    while (last := marks[-1]) + 2 * periods[last] < len(samples):
        period = round(periods[last])
        mark, half, slack = last + period, period // 2, period // 8
        if voiced[mark] and voiced[last] and last >= half:
            around = samples[mark - half - slack : mark + half + slack]
            mark += np.correlate(around, samples[last - half : last + half]).argmax() - slack
            # Drifting towards the peak keeps the glottal pulse in the middle of the grain.
            mark += np.sign(np.abs(samples[mark - half : mark + half]).argmax() - half) * (
                slack > 4
            )
        elif voiced[mark]:
            mark += np.abs(samples[mark - half : mark + half]).argmax() - half
        marks.append(int(mark))
    return np.array(marks)


def _phase_vocoder(
    audio: Audio, rng: Rng, pitch: float, formants: float, restored: tuple[float, float] = (1, 1)
) -> Floats:
    """`restored` is the range of the share of the envelope that is put back."""
    size = fft_size(round(rng.choice([0.03, 0.06]) * audio.sample_rate) + 2 * _OVERLAP)
    hop = size // _OVERLAP
    centres = np.rint(np.arange(0, len(audio.samples) * pitch + hop, hop) / pitch).astype(np.intp)
    spectra, earlier = (_spectra(audio.samples, centres - lag, size) for lag in (0, hop))
    levels = np.abs(spectra) + np.float32(1e-6)
    # Each frame is turned so that it continues the last, as it continues the input a hop before.
    turns = np.angle(np.roll(spectra, 1, axis=0) * earlier.conj())
    turns[0] = 0
    owners = _nearest_peaks(levels)
    if rng.random() < 0.3:  # Without locking to the peaks, the result is "phasey".
        turns = np.cumsum(turns, axis=0)
    else:
        for frame in range(1, len(turns)):
            turns[frame] = (turns[frame] + turns[frame - 1])[owners[frame]]
    cepstra = fft.irfft(np.log(levels))
    kept = max(1, round(rng.uniform(0.0014, 0.0025) * audio.sample_rate))
    cepstra[:, kept : size - kept + 1] = 0
    envelope = fft.rfft(cepstra).real * rng.uniform(*restored)
    gains = np.exp((_moved(envelope, formants / pitch) - envelope).clip(-_MAX_GAIN, _MAX_GAIN))
    return _faster(_joined(spectra * gains * (np.cos(turns) + 1j * np.sin(turns))), pitch)


def _nearest_peaks(levels: Floats) -> NDArray[np.intp]:
    """For each bin of (frames, bins), the bin of the peak that it lies under."""
    bins, rising = np.arange(levels.shape[1]), np.diff(levels, append=np.float32(0)) > 0
    above = np.minimum.accumulate(np.where(rising, bins[-1], bins)[:, ::-1], axis=1)[:, ::-1]
    below = np.maximum.accumulate(np.where(np.roll(rising, 1, axis=1), bins, 0), axis=1)
    return np.where(rising, above, below)


def _resynthesis(audio: Audio, rng: Rng, pitch: float, formants: float) -> Floats:
    rate, count = audio.sample_rate, len(audio.samples)
    size = fft_size(round(0.03 * rate) + 2 * _OVERLAP)
    centres = np.arange(0, count + size // _OVERLAP, size // _OVERLAP)
    power = np.abs(_spectra(audio.samples, centres, size)) ** 2
    hertz = _contour(audio, centres)
    envelope = _moved(_envelope(power, np.nan_to_num(hertz, nan=150) * size / rate), formants)
    cepstra = fft.irfft(envelope)
    cepstra[:, 1 : size // 2] *= 2  # which gives the minimum phase, as a vocal tract has
    cepstra[:, size // 2 + 1 :] = 0
    breathy_hz, steepness = rng.uniform(2500, 7000), rng.uniform(2, 5)
    breath = 1 - 1 / (1 + (fft.rfftfreq(size, 1 / rate) / breathy_hz) ** steepness)
    breath = np.where(np.isfinite(hertz)[:, None], breath.astype(np.float32), np.float32(1))
    pulses = _pulses(np.nan_to_num(_contour(audio, np.arange(count))) * pitch / rate)
    source = _spectra(pulses, centres, size) * np.sqrt(1 - breath)
    source += _spectra(rng.standard_normal(count, np.float32), centres, size) * np.sqrt(breath)
    return _joined(source * np.exp(fft.rfft(cepstra)))


def _envelope(power: Floats, spacings: Doubles) -> Floats:
    """Log amplitudes of (frames, bins), averaged over each frame's spacing of harmonics in bins."""
    size = 2 * (power.shape[1] - 1)
    lags = np.minimum(np.arange(size), size - np.arange(size)).astype(np.float32)
    averaging = np.sinc(lags * (spacings[:, None] / size).astype(np.float32))
    steps = fft.rfft(fft.irfft(power) * averaging).real
    levels = 0.5 * np.log(np.maximum(steps, 1e-7 * steps.max(axis=1, keepdims=True) + 1e-20))
    first = np.rint(spacings[:, None]).astype(np.intp).clip(max=size // 2)
    levels = np.where(
        np.arange(size // 2 + 1) < first, np.take_along_axis(levels, first, 1), levels
    )
    return np.asarray(fft.rfft(fft.irfft(levels) * averaging * (2 - averaging)).real)


def _pulses(cycles_per_sample: Doubles) -> Floats:
    """All the harmonics under half the sample rate at one level, with a power of 1; none at 0."""
    harmonics = np.floor(0.5 / np.where(cycles_per_sample > 0, cycles_per_sample, 1))
    half_turns = np.pi * (np.cumsum(cycles_per_sample) % 1).clip(1e-9, 1 - 1e-9)
    cosines = np.sin((2 * harmonics + 1) * half_turns) / (2 * np.sin(half_turns)) - 0.5
    return np.asarray(cosines * np.sqrt(2 / harmonics.clip(1)), np.float32)


def _contour(audio: Audio, places: NDArray[np.floating] | NDArray[np.intp]) -> Doubles:
    """F0 at places that count samples; NaN where unvoiced."""
    track = f0(audio.samples, audio.sample_rate, floor=55, ceiling=600)
    return np.asarray(np.interp(places, track.times * audio.sample_rate, track.frequencies))


def _faster(samples: Floats, factor: float) -> Floats:
    """Played `factor` times as fast, and at least a sample long."""
    return read_at_steps(np.ascontiguousarray(samples), factor, int(len(samples) / factor) + 1)


def _spectra(samples: Floats, centres: NDArray[np.intp], size: int) -> Spectra:
    padded = np.pad(samples, (size, size + max(0, centres[-1] - len(samples))))
    frames = sliding_window_view(padded, size)[centres + size // 2]
    return np.asarray(fft.rfft(frames * signal.get_window("hann", size).astype(np.float32)))


def _joined(spectra: Spectra) -> Floats:
    """The inverse of `_spectra` for centres a hop apart, but for a constant gain."""
    frames = fft.irfft(spectra)
    frames *= signal.get_window("hann", frames.shape[1]).astype(np.float32)
    parts = np.split(frames, _OVERLAP, axis=1)
    sums = np.zeros((len(frames) + _OVERLAP, parts[0].shape[1]), np.float32)
    for delay, part in enumerate(parts):
        sums[delay : delay + len(frames)] += part
    return sums[_OVERLAP // 2 :].ravel()


def _moved(envelope: Floats, ratio: float) -> Floats:
    """(frames, bins), with its frequencies multiplied by `ratio`."""
    places = np.minimum(np.arange(envelope.shape[1]) / ratio, envelope.shape[1] - 2)
    below, share = places.astype(np.intp), (places % 1).astype(np.float32)
    return np.asarray(envelope[:, below] * (1 - share) + envelope[:, below + 1] * share)


CHANGERS: dict[str, Callable[[Audio, Rng, float, float], Floats]] = {
    "splicing": _splicing,
    "psola": _psola,
    "phase vocoder": _phase_vocoder,
    "leaky vocoder": partial(_phase_vocoder, restored=(0.3, 0.75)),
    "resynthesis": _resynthesis,
}
