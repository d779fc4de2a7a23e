"""What a voice goes through: disguises, rooms, microphones, noise and codecs."""

from collections.abc import Callable
from io import BytesIO

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from voxtrace import arguments
from voxtrace.arguments import Doubles
from voxtrace.dsp.resampling import resample
from voxtrace.dsp.stretching import disguise
from voxtrace.errors import InputError
from voxtrace.io.audio import Audio

Rng = np.random.Generator
Response = Callable[[Doubles], Doubles]
"""Gain in dB as a function of frequency in Hz."""

# name: (container, encoding, the sample rate that it runs at)
CODECS = {
    "mu-law": ("WAV", "ULAW", 8000),
    "a-law": ("WAV", "ALAW", 8000),
    "adpcm": ("WAV", "IMA_ADPCM", 8000),
    "gsm": ("WAV", "GSM610", 8000),
    "opus": ("OGG", "OPUS", 8000),
    "mp3": ("MP3", "MPEG_LAYER_III", 16000),
}
_TELEPHONE_CODECS = {"mu-law": 0.25, "a-law": 0.1, "adpcm": 0.1, "gsm": 0.45, "opus": 0.1}


def shift(audio: Audio, method: str, semitones: float) -> Audio:
    """Disguise by "pitch", "rate" or "tempo". The last two use the factor 2 ** (semitones / 12)."""
    arguments.instance("audio", audio, Audio)
    arguments.choice("method", method, ("pitch", "rate", "tempo"))
    factor = 2 ** (arguments.number("semitones", semitones, -60, 60) / 12)
    shifted = disguise(
        audio.samples,
        audio.sample_rate,
        pitch=semitones if method == "pitch" else 0.0,
        tempo=factor if method == "tempo" else 1.0,
        rate=factor if method == "rate" else 1.0,
    )
    return Audio(shifted, audio.sample_rate)


def excerpt(audio: Audio, rng: Rng, seconds: float) -> Audio:
    """Take `seconds` from a random place, or all of a shorter recording."""
    _check(audio, rng)
    length = round(arguments.number("seconds", seconds, 0, 1e9) * audio.sample_rate)
    start = rng.integers(max(0, len(audio.samples) - length) + 1)
    return Audio(audio.samples[start : start + length], audio.sample_rate)


def room(audio: Audio, rng: Rng, *, decay_seconds: float = 0.4, level: float = 0.3) -> Audio:
    """Add reverberation that falls 60 dB in `decay_seconds`, at `level` times the direct sound."""
    _check(audio, rng)
    decay = arguments.number("decay_seconds", decay_seconds, 0.01, 10)
    times = np.arange(max(2, int(decay * audio.sample_rate))) / audio.sample_rate
    impulse = rng.normal(size=len(times)) * 1000 ** (-times / decay)
    impulse *= arguments.number("level", level, 0, 100) / np.linalg.norm(impulse)
    impulse[0] = 1
    return reverberate(audio, Audio(impulse.astype(np.float32), audio.sample_rate))


def reverberate(audio: Audio, response: Audio) -> Audio:
    """Play in the room that has this impulse response, such as one from `room_response`."""
    arguments.instance("audio", audio, Audio)
    impulse = arguments.instance("response", response, Audio).resampled(audio.sample_rate).samples
    return _filtered(audio, lambda size: fft.rfft(impulse, size), len(impulse))


def equalize(audio: Audio, response: Response) -> Audio:
    """Apply a smooth frequency response without delay."""
    arguments.instance("audio", audio, Audio)
    hertz = np.linspace(0, audio.sample_rate / 2, 513)
    decibels = arguments.numeric("response", response(hertz) if callable(response) else [])
    if decibels.shape != hertz.shape or not (decibels < 200).all():
        raise InputError("response must be a function from frequencies to as many gains in dB")

    def gains(size: int) -> Doubles:
        bins = fft.rfftfreq(size, 1 / audio.sample_rate)
        return np.asarray(np.interp(bins, hertz, 10 ** (decibels / 20)))

    return _filtered(audio, gains, 1024)


def microphone(audio: Audio, rng: Rng, *, depth_db: float = 6.0) -> Audio:
    """Apply a random smooth response that wanders `depth_db` above and below flat."""
    _check(audio, rng)
    depth = arguments.number("depth_db", depth_db, 0, 60)
    knots = np.linspace(0, 1, rng.integers(5, 13)) ** rng.uniform(1, 2) * audio.sample_rate / 2
    gains = rng.uniform(-depth, depth, len(knots))
    return equalize(audio, lambda hertz: np.interp(hertz, knots, gains))


def band_limit(audio: Audio, low_hz: float, high_hz: float, *, order: int = 4) -> Audio:
    """Keep a band, with the slopes of Butterworth filters of that `order`."""
    low = arguments.number("low_hz", low_hz, 0)
    high = arguments.number("high_hz", high_hz, low + 1)
    power = 2 * arguments.integer("order", order, 1, 100)

    def response(hertz: Doubles) -> Doubles:
        ratios = np.log([(low + 1e-6) / (hertz + 1e-3), (hertz + 1e-3) / high])
        return np.asarray(-10 / np.log(10) * np.logaddexp(0, power * ratios).sum(axis=0))

    return equalize(audio, response)


def random_band(audio: Audio, rng: Rng) -> Audio:
    """Keep a random band, from a telephone's to that of wideband speech."""
    _check(audio, rng)
    low, high = rng.uniform(40, 320), rng.uniform(3000, 7800)
    return band_limit(audio, low, high, order=int(rng.choice([2, 4, 8, 30])))


def noise(audio: Audio, rng: Rng, *, snr_db: float = 20.0) -> Audio:
    """Add noise of a random colour, from white to brown, `snr_db` below the recording's power."""
    _check(audio, rng)
    ratio = 10 ** (-arguments.number("snr_db", snr_db, -60, 200) / 20)
    if not len(audio.samples):
        return audio
    corner = np.exp(rng.uniform(np.log(80), np.log(8000)))
    white = Audio(rng.standard_normal(len(audio.samples), np.float32), audio.sample_rate)
    hiss = equalize(white, lambda hertz: -10 * np.log10(1 + (hertz / corner) ** 2)).samples
    gain = np.float32(ratio * audio.samples.std() / np.sqrt(np.mean(hiss**2)))
    return Audio(audio.samples + gain * hiss, audio.sample_rate)


def background(audio: Audio, rng: Rng, sound: Audio, *, snr_db: float = 15.0) -> Audio:
    """Add a random stretch of `sound`, looped if need be, `snr_db` below the recording's power."""
    _check(audio, rng)
    ratio = 10 ** (-arguments.number("snr_db", snr_db, -60, 200) / 20)
    source = arguments.instance("sound", sound, Audio).resampled(audio.sample_rate).samples
    if not source.any():
        raise InputError("sound is silent")
    stretch = np.resize(np.roll(source, rng.integers(len(source))), len(audio.samples))
    if not stretch.any():
        return audio
    gain = np.float32(ratio * audio.samples.std() / np.sqrt(np.mean(stretch**2)))
    return Audio(audio.samples + gain * stretch, audio.sample_rate)


def suppress_noise(audio: Audio, rng: Rng, *, harsh: bool = False) -> Audio:
    """Pass through a random spectral noise suppressor, as telephones and editors have.

    A `harsh` one is set too high, so that it takes the weaker speech with the noise, and its
    estimate of the noise wanders.
    """
    _check(audio, rng)
    hop = max(1, round(rng.choice([0.008, 0.016]) * audio.sample_rate))
    if not audio.samples.any():
        return audio
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    padded = np.pad(audio.samples / np.abs(audio.samples).max(), (hop, 2 * hop))
    spectra = fft.rfft(sliding_window_view(padded, 2 * hop)[::hop] * window)
    power = ndimage.uniform_filter(np.abs(spectra) ** 2, rng.integers(1, 6, 2)).clip(1e-20)
    hiss = np.quantile(power[:: len(power) // 200 + 1], 0.2, axis=0)
    # Some suppressors measure the noise's colour; others assume it, and eat the weak bands.
    assumed = rng.choice([0, rng.uniform()])
    threshold = hiss ** (1 - assumed) * hiss.mean() ** assumed * 10 ** rng.uniform(0.2, 1.2)
    if harsh:  # Wiener's rule, which also dims what stands well over the threshold
        wander = ndimage.gaussian_filter1d(
            rng.standard_normal(len(power)), 0.4 * audio.sample_rate / hop
        )
        decades = rng.uniform(0.3, 1.2) + rng.uniform(0, 0.9) * wander / (wander.std() + 1e-9)
        threshold = threshold * 10 ** decades.clip(-2, 2)[:, None]
        gains = (power / (power + threshold)) ** rng.uniform(1, 2) + 10 ** rng.uniform(-2, -1.2)
    else:
        gains = (1 - threshold / power).clip(10 ** rng.uniform(-3.5, -1)) ** rng.uniform(0.5, 1)
    frames = fft.irfft(spectra * gains.astype(np.float32)) * window
    joined = (frames[:-1, hop:] + frames[1:, :hop]).ravel()[: len(audio.samples)]
    return Audio(joined * np.abs(audio.samples).max(), audio.sample_rate)


def codec(audio: Audio, name: str) -> Audio:
    """Encode and decode with one of `CODECS`. The result has that codec's sample rate."""
    arguments.instance("audio", audio, Audio)
    container, encoding, rate = CODECS[arguments.choice("codec", name, CODECS)]
    samples = resample(audio.samples, audio.sample_rate, rate)
    if (peak := np.abs(samples).max(initial=0)) < 1e-30:
        return Audio(samples, rate)
    gain = np.float32(0.5) / peak
    level = {"opus": 0.985, "mp3": 0.8}.get(name)  # about 10 and 24 kbit/s
    coded = BytesIO()
    soundfile.write(
        coded, gain * samples, rate, encoding, format=container, compression_level=level
    )
    coded.seek(0)
    return Audio(soundfile.read(coded, len(samples), dtype="float32")[0] / gain, rate)


def random_channel(audio: Audio, rng: Rng, *, harsh: bool = True) -> Audio:
    """Pass through a random room, microphone and noise, at the same sample rate.

    The signal-to-noise ratio is 12 to 30 dB if `harsh`, with strong reverberation; else 18 to 45.
    """
    _check(audio, rng)
    level, depth, snr = (0.8, 9.0, (12, 30)) if harsh else (0.45, 6.0, (18, 45))
    audio = room(audio, rng, decay_seconds=rng.uniform(0.1, 0.6), level=rng.uniform(0, level))
    return noise(microphone(audio, rng, depth_db=depth), rng, snr_db=rng.uniform(*snr))


def telephone(audio: Audio, rng: Rng, *, noisy: bool = True, coded: bool = True) -> Audio:
    """Pass through a random room, handset, noise, telephone band and codec. The result is 8 kHz.

    Turn off `noisy` or `coded` to add a noise or a codec of your own afterwards.
    """
    _check(audio, rng)
    audio = Audio(resample(audio.samples, audio.sample_rate, 8000), 8000)
    audio = room(audio, rng, decay_seconds=rng.uniform(0.1, 0.55), level=rng.uniform(0, 0.5))
    audio = microphone(audio, rng)
    audio = noise(audio, rng, snr_db=rng.uniform(13, 35)) if noisy else audio
    band = rng.uniform(120, 380), rng.uniform(3200, 3800)
    audio = band_limit(audio, *band, order=int(rng.integers(3, 9)))
    drawn = str(rng.choice(list(_TELEPHONE_CODECS), p=[*_TELEPHONE_CODECS.values()]))
    return codec(audio, drawn) if coded else audio


def _check(audio: Audio, rng: Rng) -> None:
    arguments.instance("audio", audio, Audio)
    arguments.instance("rng", rng, Rng)


def _filtered(audio: Audio, spectrum: Callable[[int], np.ndarray], ringing: int) -> Audio:
    size = 2 * fft.next_fast_len((len(audio.samples) + ringing) // 2 + 1, real=True)
    if not len(audio.samples):
        return audio
    product = fft.rfft(audio.samples, size)
    product *= spectrum(size)
    return Audio(fft.irfft(product)[: len(audio.samples)], audio.sample_rate)
