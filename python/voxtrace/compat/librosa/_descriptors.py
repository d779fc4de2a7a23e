"""The functions of `librosa.feature` that give one number for each frame, as (..., 1, frames)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.compat import _shared
from voxtrace.compat._original import UnsupportedError, backed_by
from voxtrace.compat.librosa import _frames
from voxtrace.dsp import spectra
from voxtrace.errors import InputError

# A higher power of a distance in hertz could overflow float32.
_HIGHEST_ORDER = 4


def rms(
    *,
    y: ArrayLike | None = None,
    S: ArrayLike | None = None,
    frame_length: int = 2048,
    hop_length: int = 512,
    center: bool = True,
    pad_mode: Any = "constant",
    dtype: DTypeLike = np.float32,
) -> NDArray[Any]:
    """Return the root mean square of each frame of audio `y`, or of a spectrogram `S`.

    >>> rms(y=np.full(4096, 0.5), center=False).tolist()
    [[0.5, 0.5, 0.5, 0.5, 0.5]]
    """
    length, kind = arguments.integer("frame_length", frame_length, 1), _shared.dtype(dtype, "f")
    if y is None and S is not None:
        magnitudes = _frames.matrix(np.abs(arguments.numeric("S", S, complex_too=True)))
        if magnitudes.shape[-2] != length // 2 + 1:
            raise InputError(f"S has {magnitudes.shape[-2]} bins; frame_length={length} does not")
        # Every bin stands for its mirror image too, but for those at 0 Hz and at Nyquist.
        images = np.where(2 * np.arange(length // 2 + 1) % length == 0, 1.0, 2.0)
        power = images @ np.square(magnitudes) / length
    else:
        audio = arguments.numeric("y", y)  # type: ignore[arg-type]
        audio = audio if audio.dtype.kind == "f" else audio.astype(np.float32)
        frames = _frames.framed(audio, length, hop_length, center, pad_mode)
        power = _sums_of_squares(frames, np.ones(length, np.float32))
    return np.asarray(np.sqrt(power / length), kind)[..., None, :]


@backed_by("librosa.feature")
def zero_crossing_rate(
    y: ArrayLike,
    *,
    frame_length: int = 2048,
    hop_length: int = 512,
    center: bool = True,
    **kwargs: Any,
) -> Doubles:
    """Return the share of each frame's samples at which the sign changes.

    `kwargs` are `threshold`, `ref_magnitude`, `pad` and `zero_pos`, of `librosa.zero_crossings`.

    >>> zero_crossing_rate(np.array([1.0, -1, -1, 1]), frame_length=4, center=False).tolist()
    [[0.5]]
    """
    length = arguments.integer("frame_length", frame_length, 1)
    frames = _frames.framed(y, length, hop_length, center, "constant")
    threshold = arguments.number("threshold", kwargs.pop("threshold", 1e-10), 0, 1e30)
    if callable(scale := kwargs.pop("ref_magnitude", None)):
        raise UnsupportedError("a function as ref_magnitude")
    threshold *= 1 if scale is None else arguments.number("ref_magnitude", scale, 0, 1e6)
    first_counts = arguments.flag("pad", kwargs.pop("pad", False))
    signs = (frames.audio < -threshold).view(np.int8)
    if not arguments.flag("zero_pos", kwargs.pop("zero_pos", True)):
        signs = signs - (frames.audio > threshold)
    _shared.refuse(kwargs)
    changes = np.zeros_like(frames.audio)
    changes[..., 1:] = signs[..., 1:] != signs[..., :-1]
    # The change that leads to a frame's first sample is not that frame's.
    counted = np.ones(length, np.float32)
    counted[0] = 0
    counts = _sums_of_squares(frames._replace(audio=changes), counted).astype(np.float64)
    return ((counts + first_counts) / length)[..., None, :]


@backed_by("librosa.feature")
def spectral_centroid(
    *,
    y: ArrayLike | None = None,
    sr: float = 22050,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    freq: ArrayLike | None = None,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    pad_mode: Any = "constant",
) -> Doubles:
    """Return the mean frequency of each frame of audio `y`, or of magnitudes `S`.

    >>> spectral_centroid(S=np.array([[0], [1.0], [1.0]]), sr=8000).tolist()
    [[3000.0]]
    """
    framing = n_fft, hop_length, win_length, window, center, pad_mode
    return _measured(y, S, framing, sr, freq, "centroid").astype(np.float64)


@backed_by("librosa.feature")
def spectral_bandwidth(
    *,
    y: ArrayLike | None = None,
    sr: float = 22050,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    pad_mode: Any = "constant",
    freq: ArrayLike | None = None,
    centroid: ArrayLike | None = None,
    norm: bool = True,
    p: float = 2,
) -> Doubles:
    """Return the `p`-norm of each frame's distances from its centroid, weighted by magnitude.

    >>> spectral_bandwidth(S=np.array([[0], [1.0], [1.0]]), sr=8000).tolist()
    [[1000.0]]
    """
    framing = n_fft, hop_length, win_length, window, center, pad_mode
    order, normalised = arguments.number("p", p, 0.1, 20), arguments.flag("norm", norm)
    bandwidths = _measured(y, S, framing, sr, freq, "bandwidth", order, normalised)
    if centroid is not None and _frames.matrix(centroid).size:
        raise UnsupportedError("a given centroid")
    if not 1 <= order <= _HIGHEST_ORDER:
        raise UnsupportedError(f"p={p}")
    return bandwidths.astype(np.float64)


@backed_by("librosa.feature")
def spectral_rolloff(
    *,
    y: ArrayLike | None = None,
    sr: float = 22050,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    pad_mode: Any = "constant",
    freq: ArrayLike | None = None,
    roll_percent: float = 0.85,
) -> Doubles:
    """Return the lowest bin's frequency up to which `roll_percent` of a frame's magnitude lies.

    >>> spectral_rolloff(S=np.array([[0], [9.0], [1.0]]), sr=8000).tolist()
    [[2000.0]]
    """
    framing = n_fft, hop_length, win_length, window, center, pad_mode
    share = arguments.number("roll_percent", roll_percent, 0, 1)
    return _measured(y, S, framing, sr, freq, "rolloff", share).astype(np.float64)


def spectral_flatness(
    *,
    y: ArrayLike | None = None,
    S: ArrayLike | None = None,
    n_fft: int = 2048,
    hop_length: int | None = 512,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    pad_mode: Any = "constant",
    amin: float = 1e-10,
    power: float = 2.0,
) -> NDArray[Any]:
    """Return the geometric over the arithmetic mean of each frame's magnitudes to the `power`.

    >>> spectral_flatness(S=np.array([[1.0], [2.0]])).round(3).tolist()
    [[0.8]]
    """
    framing = n_fft, hop_length, win_length, window, center, pad_mode
    settings = arguments.number("power", power, 0.01, 8), arguments.number("amin", amin, 1e-37, 1e9)
    flatness = _measured(y, S, framing, 1, None, "flatness", *settings)
    if not np.isfinite(flatness).all():
        raise InputError(f"magnitudes to the power {power} are too large for float32")
    return flatness.astype(arguments.float_type(np.asarray(y if S is None else S)), copy=False)


def _sums_of_squares(frames: _frames.Frames, weights: Floats) -> Floats:
    return frames.each_channel(lambda x, at: _native.spectral.frame_powers(x, at, weights, False))


def _measured(
    y: ArrayLike | None,
    S: ArrayLike | None,
    framing: tuple[Any, ...],
    sr: float,
    freq: ArrayLike | None,
    *measure: Any,
) -> Floats:
    """Apply the `Shape` that `measure` names, with its settings, to `S` or the spectra of `y`."""
    hertz = None if freq is None else arguments.array("freq", freq)
    if hertz is not None and hertz.ndim > 1:
        raise UnsupportedError("frequencies that vary in time")
    if S is None:
        frames, settings = _frames.windowed(y, *framing)
        shape = _shape(sr, frames.length, hertz, *measure)
        engine = _frames.engine(*settings, exponent=1.0, shape=shape)
        return spectra.extract(engine, frames.audio, frames.number).swapaxes(-1, -2)
    given = _frames.matrix(S)
    shape = _shape(sr, _frames.size_of(given, framing[0]), hertz, *measure)
    rows = arguments.array("S", given.swapaxes(-1, -2)).reshape(-1, given.shape[-2])
    if rows.min(initial=0) < 0:
        raise InputError("S must hold magnitudes, which are not negative")
    return shape.of_frames(rows).reshape(*given.shape[:-2], 1, given.shape[-1])


@spectra.cached
def _shape(
    sr: float, size: int, freq: Floats | None, name: str, *settings: Any
) -> "_native.spectral.Shape":
    hertz = spectra.bin_hertz(arguments.real_rate("sr", sr), size) if freq is None else freq
    build = getattr(_native.spectral.Shape, name)
    shape: _native.spectral.Shape = build(hertz.ravel().tolist(), *settings)
    return shape
