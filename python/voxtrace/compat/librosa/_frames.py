"""How librosa cuts audio into frames."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.compat import _shared
from voxtrace.dsp import spectra
from voxtrace.errors import InputError

_STFT_PADDING = ("constant", "reflect", "symmetric", "edge", "linear_ramp")
_ANY_PADDING = (*_STFT_PADDING, "wrap", "maximum", "minimum", "mean", "median")


class Frames(NamedTuple):
    """`number` frames of `length` samples, from sample `first` on. Outside `audio` lie zeros."""

    audio: Floats
    first: int
    length: int
    hop: int
    number: int

    def each_channel(self, measure: Callable[[Floats, NDArray[np.int64]], Any]) -> NDArray[Any]:
        """Stack `measure(samples, starts)` of every channel, under the audio's leading axes."""
        starts = self.first + self.hop * np.arange(self.number, dtype=np.int64)
        channels = self.audio.reshape(-1, self.audio.shape[-1])
        found = np.array([measure(channel, starts) for channel in channels])
        return found.reshape(*self.audio.shape[:-1], *found.shape[1:])


def framed(
    y: ArrayLike | None,
    length: int,
    hop_length: int,
    center: bool,
    pad_mode: Any,
    modes: tuple[str, ...] = _ANY_PADDING,
) -> Frames:
    """Frames of a checked `length`, centred on multiples of the hop or starting there."""
    audio = arguments.array("y", _shared.float_audio(y))
    hop, padding, zeros = _spacing(length, hop_length, center, pad_mode, modes)
    number = spectra.whole_frames(audio.shape[-1] + 2 * padding, length, hop)
    if not number or not audio.size:
        raise InputError(f"y has {audio.shape[-1]} samples, too few for frames of {length}")
    if not zeros:
        audio, padding = np.pad(audio, [(0, 0)] * (audio.ndim - 1) + [(padding,) * 2], pad_mode), 0
    return Frames(audio, -padding, length, hop, number)


def windowed(
    y: ArrayLike | None,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    window: Any,
    center: bool,
    pad_mode: Any,
) -> tuple[Frames, tuple[bytes, int, int, int]]:
    """The frames of an STFT, and the first arguments of `engine` for them."""
    size = spectra.frame_size(n_fft, "n_fft")
    weights, hop = window_and_hop(size, hop_length, win_length, window)
    frames = framed(y, size, hop, center, pad_mode, _STFT_PADDING)
    return frames, (weights, frames.hop, size, frames.first)


def window_and_hop(
    size: int, hop_length: int | None, win_length: int | None, window: Any
) -> tuple[bytes, int]:
    """The window, centred in `size`, as float32 bytes that can be a cache's key; and the hop."""
    length = size if win_length is None else arguments.integer("win_length", win_length, 1, size)
    weights = _window_bytes(window(length) if callable(window) else window, length, size)
    return weights, length // 4 if hop_length is None else hop_length


@spectra.cached
def engine(window: bytes, hop: int, size: int, first: int, /, **stages: Any) -> spectra.Features:
    """The spectral engine for frames of which the first starts at sample `first`."""
    weights = np.frombuffer(window, np.float32).copy()
    return spectra.Features(weights, hop, size, first=first, **stages)


def matrix(spectrogram: ArrayLike) -> NDArray[Any]:
    """A checked spectrogram of shape (..., bands, frames)."""
    values = arguments.numeric("S", spectrogram)
    if values.ndim < 2:
        raise InputError(f"S must have shape (..., bands, frames), not {values.shape}")
    # librosa's spectrograms keep each frame together, and in that order need no copy.
    inner = -1 if values.flags.c_contiguous else -2
    return _shared.real_array("S", values.swapaxes(-1, inner)).swapaxes(-1, inner)


def size_of(spectrogram: NDArray[Any], n_fft: int | None) -> int:
    """The size of the FFT that gave a spectrogram: `n_fft` if that fits, or else the even one."""
    bins = spectrogram.shape[-2]
    fits = n_fft is not None and spectra.frame_size(n_fft, "n_fft") // 2 + 1 == bins
    return spectra.frame_size(n_fft if fits else 2 * (bins - 1), "the FFT size of S")


@spectra.cached
def _spacing(
    length: int, hop_length: int, center: bool, pad_mode: Any, modes: tuple[str, ...]
) -> tuple[int, int, bool]:
    """The hop, the padding at each end, and whether that is of zeros."""
    hop = arguments.integer("hop_length", hop_length, 1)
    padding = length // 2 if arguments.flag("center", center) else 0
    zeros = not callable(pad_mode) and arguments.choice("pad_mode", pad_mode, modes) == "constant"
    return hop, padding, zeros


@spectra.cached
def _window_bytes(window: Any, length: int, size: int) -> bytes:
    if isinstance(window, str) and window == "hann" and length > 1:  # spares the import of SciPy
        window = np.hanning(length + 1)[:-1]
    elif isinstance(window, tuple) or np.isscalar(window):
        from scipy.signal import get_window

        try:
            window = get_window(window, length)
        except (ValueError, TypeError, IndexError, OverflowError) as error:
            raise InputError(f"window {window!r} is unusable: {error}") from None
    margin = (size - length) // 2
    return np.pad(_shared.window(window, length), (margin, size - length - margin)).tobytes()
