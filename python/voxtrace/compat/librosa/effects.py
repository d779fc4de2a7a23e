"""`librosa.effects`. Stretching is WSOLA, not a phase vocoder, unless given STFT options."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments
from voxtrace.compat import _shared
from voxtrace.compat._original import UnsupportedError, backed_by, other_names
from voxtrace.compat.librosa._descriptors import rms
from voxtrace.compat.librosa._spectrum import Reference, amplitude_to_db
from voxtrace.dsp import spectra, stretching
from voxtrace.errors import InputError

__getattr__ = other_names("librosa.effects")

_STFT_OPTIONS = {"n_fft", "hop_length", "win_length", "window", "center", "dtype", "pad_mode"}
# `time_stretch` is not told the sample rate. At this one, these sizes make pieces a little shorter
# than librosa's 2,048-sample frame, and a search that spans a 75 Hz period up to 48 kHz.
_ASSUMED_RATE, _SIZES_MS = 32000, (48.0, 20.0, 8.0)


@backed_by("librosa.effects")
def time_stretch(y: ArrayLike, *, rate: float, **kwargs: Any) -> NDArray[Any]:
    """Speed audio up by the factor `rate`, to `round(n / rate)` samples at the same pitch.

    >>> time_stretch(np.zeros(16000), rate=1.25).shape
    (12800,)
    """
    _check_options(kwargs)
    given = _shared.float_audio(y)
    tempo = arguments.number("rate", rate, stretching.MIN_FACTOR, stretching.MAX_FACTOR)
    plan = stretching.planned(given.shape[-1], _ASSUMED_RATE, 0, tempo, 1, *_SIZES_MS)
    out = stretching.change(arguments.array("y", given), plan)
    return out.astype(given.dtype, copy=False)


@backed_by("librosa.effects")
def pitch_shift(
    y: ArrayLike,
    *,
    sr: float,
    n_steps: float,
    bins_per_octave: int = 12,
    res_type: str = "soxr_hq",
    scale: bool = False,
    **kwargs: Any,
) -> NDArray[Any]:
    """Raise the pitch by `n_steps` of `bins_per_octave`, and keep the length.

    >>> pitch_shift(np.zeros(16000), sr=16000, n_steps=4).shape
    (16000,)
    """
    _check_options(kwargs)
    _shared.check_resampler(res_type)
    given, steps = _shared.float_audio(y), arguments.number("n_steps", n_steps)
    octaves = steps / arguments.integer("bins_per_octave", bins_per_octave, 1)
    sample_rate = round(arguments.real_rate("sr", sr))
    plan = stretching.planned(given.shape[-1], sample_rate, 12 * octaves)
    out = stretching.change(arguments.array("y", given), plan)
    if arguments.flag("scale", scale):
        out *= 2 ** (octaves / 2)
    return out.astype(given.dtype, copy=False)


def preemphasis(
    y: ArrayLike, *, coef: float = 0.97, zi: ArrayLike | None = None, return_zf: bool = False
) -> NDArray[Any] | tuple[NDArray[Any], NDArray[Any]]:
    """Return `y[n] - coef * y[n - 1]` and, with `return_zf`, the `zi` for the next block.

    >>> preemphasis(np.array([1.0, 2.0, 3.0]), coef=0.5, zi=0).tolist()
    [1.0, 1.5, 2.0]
    """
    audio = _shared.real_array("y", _shared.float_audio(y))
    weight = -arguments.number("coef", coef, -1e6, 1e6)
    if audio.shape[-1] < (2 if zi is None else 1):
        raise InputError(f"y has {audio.shape[-1]} sample(s), too few for pre-emphasis")
    state = 2 * audio[..., :1] - audio[..., 1:2] if zi is None else _shared.real_array("zi", zi)
    out = spectra.filter_along(audio, np.array([weight, 1.0]), audio.ndim - 1)
    try:
        out[..., :1] = audio[..., :1] + np.broadcast_to(state, out[..., :1].shape)
    except ValueError:
        raise InputError(f"zi must have shape {out[..., :1].shape}, not {state.shape}") from None
    return (out, weight * audio[..., -1:]) if arguments.flag("return_zf", return_zf) else out


def trim(
    y: ArrayLike,
    *,
    top_db: float = 60,
    ref: Reference = np.max,
    frame_length: int = 2048,
    hop_length: int = 512,
    aggregate: Callable[..., Any] = np.max,
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Cut off the ends that are `top_db` under `ref`. Return the rest, and its start and end.

    >>> trim(np.repeat([0.0, 1.0, 0.0], 8192))[1].tolist()
    [7680, 17408]
    """
    framing: dict[str, Any] = {"frame_length": frame_length, "hop_length": hop_length}
    spans = split(y, top_db=top_db, ref=ref, aggregate=aggregate, **framing)
    start, end = (spans[0, 0], spans[-1, 1]) if len(spans) else (0, 0)
    return np.asarray(y)[..., start:end], np.array([start, end])


def split(
    y: ArrayLike,
    *,
    top_db: float = 60,
    ref: Reference = np.max,
    frame_length: int = 2048,
    hop_length: int = 512,
    aggregate: Callable[..., Any] = np.max,
) -> NDArray[np.int64]:
    """Return the start and end, (spans, 2), of each span that is less than `top_db` under `ref`.

    >>> split(np.repeat([1.0, 0.0, 1.0], 8192)).tolist()
    [[0, 9216], [15872, 24576]]
    """
    amplitudes = rms(y=y, frame_length=frame_length, hop_length=hop_length)[..., 0, :]
    levels = amplitude_to_db(amplitudes, ref=ref, top_db=None)
    if not callable(aggregate):
        raise InputError(f"aggregate must be a function such as numpy.max, not {aggregate!r}")
    while levels.ndim > 1:
        levels = aggregate(levels, 0)
    sounding = np.concatenate([[False], levels > -arguments.number("top_db", top_db), [False]])
    edges = np.flatnonzero(sounding[1:] != sounding[:-1]) * int(hop_length)
    return np.minimum(edges, np.shape(y)[-1]).reshape(-1, 2)


def _check_options(options: dict[str, Any]) -> None:
    if options and options.keys() <= _STFT_OPTIONS:
        raise UnsupportedError(f"a phase vocoder with {', '.join(options)}")
    _shared.refuse(options)
