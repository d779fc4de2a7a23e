"""Kaldi's `compute-mfcc-feats` and `compute-fbank-feats`: `from voxtrace.compat import kaldi`.

Options have Kaldi's names, with underscores, and its defaults, except that `dither` is and must be
0. Samples are taken at their own scale; Kaldi's programs read 16-bit values, up to 32,767.

Both functions take `frame_length=25` and `frame_shift=10` (ms), `preemphasis_coefficient=0.97`,
`remove_dc_offset=True`, `window_type="povey"`, `blackman_coeff=0.42`, `round_to_power_of_two=True`,
`snip_edges=True`, `num_mel_bins=23`, `low_freq=20`, `high_freq=0`, `vtln_warp=1`, `vtln_low=100`,
`vtln_high=-500`, `raw_energy=True`, `energy_floor=0`, `htk_compat=False` and `subtract_mean=False`.
A waveform is (samples,), torchaudio's (1, samples), or (channels, samples) with a `channel`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxtrace import arguments, limits
from voxtrace.arguments import Doubles, Floats
from voxtrace.compat import _shared
from voxtrace.dsp import spectra
from voxtrace.dsp.cepstra import cmvn
from voxtrace.errors import InputError

__all__ = ["fbank", "mfcc"]

_EPSILON = float(np.finfo(np.float32).eps)
_WINDOWS = ("povey", "hamming", "hanning", "sine", "blackman", "rectangular")


def mfcc(
    waveform: ArrayLike,
    sample_frequency: float = 16000.0,
    *,
    num_ceps: int = 13,
    cepstral_lifter: float = 22.0,
    use_energy: bool = True,
    **options: Any,
) -> Floats:
    """Return the MFCCs of mono audio as (frames, num_ceps). The module lists the other options.

    >>> mfcc(np.ones(16000), num_mel_bins=30, num_ceps=20).shape
    (98, 20)
    """
    cepstra = num_ceps, cepstral_lifter
    return _extractor(sample_frequency, use_energy, True, True, cepstra, **options)(waveform)


def fbank(
    waveform: ArrayLike,
    sample_frequency: float = 16000.0,
    *,
    use_energy: bool = False,
    use_log_fbank: bool = True,
    use_power: bool = True,
    **options: Any,
) -> Floats:
    """Return mel band energies as (frames, num_mel_bins), plus a column with `use_energy`.

    >>> fbank(np.ones(16000), num_mel_bins=80).shape
    (98, 80)
    """
    extract = _extractor(sample_frequency, use_energy, use_log_fbank, use_power, None, **options)
    return extract(waveform)


@spectra.cached
def _extractor(
    sample_frequency: float,
    use_energy: bool,
    log: bool,
    use_power: bool,
    cepstra: tuple[int, float] | None,
    /,
    *,
    frame_length: float = 25.0,
    frame_shift: float = 10.0,
    dither: float = 0.0,
    preemphasis_coefficient: float = 0.97,
    remove_dc_offset: bool = True,
    window_type: str = "povey",
    blackman_coeff: float = 0.42,
    round_to_power_of_two: bool = True,
    snip_edges: bool = True,
    num_mel_bins: int = 23,
    low_freq: float = 20.0,
    high_freq: float = 0.0,
    vtln_warp: float = 1.0,
    vtln_low: float = 100.0,
    vtln_high: float = -500.0,
    raw_energy: bool = True,
    energy_floor: float = 0.0,
    htk_compat: bool = False,
    subtract_mean: bool = False,
    channel: int = -1,
    **unsupported: object,
) -> Callable[[ArrayLike], Floats]:
    _shared.refuse(unsupported)
    if arguments.number("dither", dither):
        raise InputError("dither must be 0: voxtrace adds no random noise to features")
    rate = arguments.real_rate("sample_frequency", sample_frequency)
    length = spectra.frame_size(_truncated("frame_length", frame_length, rate))
    hop = _truncated("frame_shift", frame_shift, rate)
    rounded = arguments.flag("round_to_power_of_two", round_to_power_of_two)
    size = spectra.fft_size(length) if rounded else length
    count = spectra.filter_count("num_mel_bins", num_mel_bins)
    band_hz = spectra.band(rate, low_freq, _upper("high_freq", high_freq, rate))
    edges = spectra.mel_edges(count, *band_hz)
    if (warp := arguments.number("vtln_warp", vtln_warp, 0.1, 10)) != 1:
        knees = arguments.number("vtln_low", vtln_low), _upper("vtln_high", vtln_high, rate)
        edges = _warped(edges, warp, *knees)
    energy, htk = arguments.flag("use_energy", use_energy), arguments.flag("htk_compat", htk_compat)
    log, raw = arguments.flag("use_log_fbank", log), arguments.flag("raw_energy", raw_energy)
    preemphasis = arguments.number("preemphasis_coefficient", preemphasis_coefficient, 0, 1)
    features = spectra.Features(
        _window(window_type, length, blackman_coeff).astype(np.float32),
        hop,
        size,
        remove_mean=arguments.flag("remove_dc_offset", remove_dc_offset),
        frame_preemphasis=preemphasis,
        exponent=2 if arguments.flag("use_power", use_power) else 1,
        bank=spectra.mel_filters(edges, rate, size),
        raw_energy=raw if energy else None,
        floor=_EPSILON if log else None,
        projection=_projection(count, cepstra, energy, htk),
    )
    snip = arguments.flag("snip_edges", snip_edges)
    centre = arguments.flag("subtract_mean", subtract_mean)
    least_log_energy = math.log(max(arguments.number("energy_floor", energy_floor), _EPSILON))

    def extract(waveform: ArrayLike) -> Floats:
        audio = arguments.array("waveform", _one_channel(waveform, channel), 1)
        frames = spectra.whole_frames(len(audio), length, hop)
        if not snip and (frames := (len(audio) + hop // 2) // hop):
            audio = np.pad(audio, length, "symmetric")[length + hop // 2 - length // 2 :]
        out = spectra.extract(features, audio, frames)
        if energy:
            column = out[:, -1 if htk else 0]
            logged = column if log else np.log(np.maximum(column, _EPSILON))
            column[:] = np.maximum(logged, least_log_energy)
        return cmvn(out, variance=False) if centre else out

    return extract


def _one_channel(waveform: ArrayLike, channel: int) -> ArrayLike:
    """Kaldi and torchaudio read the first channel unless told; we do so only if it is alone."""
    rows = np.atleast_2d(given := arguments.numeric("waveform", waveform))
    chosen = arguments.integer("channel", channel, -1, len(rows) - 1)
    if given.ndim not in (1, 2) or (chosen < 0 and len(rows) != 1):
        raise InputError(
            f"waveform has shape {given.shape}; give (samples,), (1, samples), or "
            "(channels, samples) with a channel"
        )
    return np.asarray(rows[chosen])


def _truncated(name: str, milliseconds: float, rate: float) -> int:
    duration = arguments.number(name, milliseconds, 0, 1000 * limits.MAX_SECONDS)
    # In single precision, because the rounding decides the count at some rates.
    count = int(np.float32(rate) * np.float32(0.001) * np.float32(duration))
    return arguments.integer(f"{name} in samples", count, 1)


def _upper(name: str, hertz: float, rate: float) -> float:
    """Zero and below count down from half the sample rate."""
    value = arguments.number(name, hertz)
    return value if value > 0 else rate / 2 + value


def _warped(edges: Doubles, warp: float, low: float, high: float) -> Doubles:
    """Divide frequencies by `warp` between two knees, and keep the ends of the band in place."""
    knees = np.array([low * max(1, warp), high * min(1, warp)])
    if not (edges[0] < low < high < edges[-1] and knees[0] < knees[1]):
        raise InputError("vtln_low and vtln_high must lie in order between low_freq and high_freq")
    before, after = (np.r_[edges[0], points, edges[-1]] for points in (knees, knees / warp))
    return np.asarray(np.interp(edges, before, after))


def _window(name: str, length: int, blackman_coeff: float) -> Doubles:
    excess = arguments.number("blackman_coeff", blackman_coeff, 0, 1) - 0.42
    phase = np.linspace(0, np.pi, length)
    if arguments.choice("window_type", name, _WINDOWS) == "sine":
        return np.sin(phase)
    window: Doubles = spectra.WINDOWS["hann" if name == "hanning" else name](length)
    return window + excess * (1 - np.cos(4 * phase)) if name == "blackman" else window


def _projection(
    bands: int, cepstra: tuple[int, float] | None, energy: bool, htk: bool
) -> Floats | None:
    """The engine puts the energy last. Kaldi puts it, or c0, first unless `htk`."""
    if cepstra is None:
        return np.roll(np.eye(bands + 1, dtype=np.float32), 1, 0) if energy and not htk else None
    basis = spectra.cosine_basis(spectra.filter_count("num_ceps", cepstra[0]), bands, cepstra[1])
    if htk:
        basis[0] *= math.sqrt(2)
    matrix = _shared.with_energy(basis, True) if energy else basis.astype(np.float32)
    return np.roll(matrix, -1, 0) if htk else matrix
