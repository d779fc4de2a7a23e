"""`librosa.core`, whose functions are also at the top of `librosa`."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxtrace import arguments, limits
from voxtrace.compat import _shared
from voxtrace.compat._original import UnsupportedError, backed_by, other_names
from voxtrace.compat.librosa._spectrum import amplitude_to_db, istft, power_to_db, stft
from voxtrace.compat.librosa._yin import pyin, yin
from voxtrace.dsp import prediction, resampling
from voxtrace.io.audio import load_channels

__all__ = [
    "amplitude_to_db",
    "istft",
    "load",
    "lpc",
    "power_to_db",
    "pyin",
    "resample",
    "stft",
    "yin",
]
__getattr__ = other_names("librosa.core")


@backed_by("librosa")
def load(
    path: Any,
    *,
    sr: float | None = 22050,
    mono: bool = True,
    offset: float = 0.0,
    duration: float | None = None,
    dtype: DTypeLike = np.float32,
    res_type: str = "soxr_hq",
) -> tuple[NDArray[Any], float]:
    """Return a file's audio at the rate `sr`, or at its own if that is None, and the rate.

    It reads all that `voxtrace.load` does and, like that, refuses a truncated or damaged file.

    >>> from voxtrace.io import examples
    >>> load(examples.folder() / "john-1.opus", duration=2)[0].shape
    (44100,)
    """
    if not isinstance(path, str | os.PathLike):
        raise UnsupportedError("reading from anything but a path")
    if (kind := _shared.dtype(dtype, "fi")).kind == "i":
        raise UnsupportedError("reading whole numbers")
    start = arguments.number("offset", offset or 0, 0, limits.MAX_SECONDS)
    seconds = None if duration is None else arguments.number("duration", duration, 0, 1e9)
    channels, rate = load_channels(path, start, seconds)
    audio = channels[0] if len(channels) == 1 else channels
    if arguments.flag("mono", mono) and audio.ndim > 1:
        audio = audio.mean(axis=0)
    if sr is not None and sr != rate:
        audio = resample(audio, orig_sr=rate, target_sr=sr, res_type=res_type)
    return audio.astype(kind, copy=False), rate if sr is None else sr


@backed_by("librosa")
def resample(
    y: ArrayLike,
    *,
    orig_sr: float,
    target_sr: float,
    res_type: str = "soxr_hq",
    fix: bool = True,
    scale: bool = False,
    axis: int = -1,
    **kwargs: Any,
) -> NDArray[Any]:
    """Resample along `axis` to `ceil(n * target_sr / orig_sr)` samples, with `voxtrace.resample`.

    >>> import numpy as np
    >>> resample(np.zeros((2, 100)), orig_sr=16000, target_sr=11025).shape
    (2, 69)
    """
    _shared.refuse(kwargs)
    _shared.check_resampler(res_type)
    given = _shared.float_audio(y)
    time = _shared.axis(axis, given)
    audio = arguments.array("y", given.swapaxes(time, -1))
    old = arguments.real_rate("orig_sr", orig_sr)
    new = arguments.real_rate("target_sr", target_sr)
    if old == new:
        return given
    exact = audio.shape[-1] * (new / old)
    nearest = not arguments.flag("fix", fix) and res_type.startswith("soxr")
    length = int(exact + 0.5) if nearest else math.ceil(exact)
    out = resampling.read_at_steps(audio, old / new, length)
    if arguments.flag("scale", scale):
        out *= math.sqrt(old / new)
    return out.swapaxes(time, -1).astype(given.dtype, copy=False)


def lpc(y: ArrayLike, *, order: int, axis: int = -1) -> NDArray[Any]:
    """Return Burg's prediction filter `[1, a1, ..., a_order]` along `axis`.

    >>> import numpy as np
    >>> lpc(np.sin(np.arange(1000.0)), order=2).round(2).tolist()
    [1.0, -1.08, 1.0]
    """
    return prediction.lpc(_shared.float_audio(y), order, axis=axis)
