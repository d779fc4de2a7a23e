"""`librosa.resample` and `librosa.lpc`."""

import math
from typing import Any

from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments
from voxtrace.compat import _shared
from voxtrace.dsp import prediction, resampling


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
    arguments.choice("res_type", res_type, _shared.RESAMPLERS)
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
