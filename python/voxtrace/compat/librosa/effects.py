"""`librosa.effects`. Stretching is WSOLA, not a phase vocoder, so it takes no STFT options."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments
from voxtrace.compat import _shared
from voxtrace.dsp import spectra, stretching
from voxtrace.errors import InputError

# `time_stretch` is not told the sample rate. At this one, these sizes make pieces a little shorter
# than librosa's 2,048-sample frame, and a search that spans a 75 Hz period up to 48 kHz.
_ASSUMED_RATE, _SIZES_MS = 32000, (48.0, 20.0, 8.0)


def time_stretch(y: ArrayLike, *, rate: float, **kwargs: Any) -> NDArray[Any]:
    """Speed audio up by the factor `rate`, to `round(n / rate)` samples at the same pitch.

    >>> time_stretch(np.zeros(16000), rate=1.25).shape
    (12800,)
    """
    _shared.refuse(kwargs)
    given = _shared.float_audio(y)
    tempo = arguments.number("rate", rate, stretching.MIN_FACTOR, stretching.MAX_FACTOR)
    plan = stretching.planned(given.shape[-1], _ASSUMED_RATE, 0, tempo, 1, *_SIZES_MS)
    out = stretching.change(arguments.array("y", given), plan)
    return out.astype(given.dtype, copy=False)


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
    _shared.refuse(kwargs)
    arguments.choice("res_type", res_type, _shared.RESAMPLERS)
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
