"""Writes audio files."""

import os
import wave
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.typing import ArrayLike

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.errors import InputError, OutputError
from voxtrace.io.atomic import atomic_path
from voxtrace.io.decoding import PLAIN_ENCODINGS
from voxtrace.io.paths import PathLike, as_path

_FORMATS = {
    **{"": "WAV", ".wav": "WAV", ".flac": "FLAC", ".aiff": "AIFF", ".aif": "AIFF", ".au": "AU"},
    **{".caf": "CAF", ".w64": "W64", ".sph": "NIST", ".ogg": "OGG", ".opus": "OGG", ".mp3": "MP3"},
}
_LOSSY = {".ogg": "VORBIS", ".opus": "OPUS", ".mp3": "MPEG_LAYER_III"}
_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_16": 16, "PCM_24": 24}
# libsndfile's Vorbis encoder puts a whole write on the stack.
_FRAMES_AT_ONCE = 2**16
_MOST_RIFF_BYTES = 2**32 - 2**16


def is_writable(suffix: str) -> bool:
    """Whether a suffix, such as ".flac", names a format that `save` writes."""
    return suffix.lower() in _FORMATS


def audio_format(path: PathLike) -> str:
    """The container that the suffix names. Call this before long work, to refuse it at once."""
    if not is_writable(suffix := as_path(path).suffix.lower()):
        raise InputError(f"{path}: voxtrace writes only {', '.join(filter(None, _FORMATS))}")
    return _FORMATS[suffix]


def save(
    path: PathLike | BinaryIO,
    samples: ArrayLike,
    sample_rate: int,
    *,
    encoding: str | None = None,
    inputs: Iterable[Any] = (),
) -> None:
    """Write shape (samples,) or (channels, samples) atomically, in the format of the suffix.

    That is wav, flac, aiff, au, caf, w64, sph, ogg, opus or mp3; a binary stream gets WAV.
    `encoding`, such as "PCM_24", "FLOAT" or "ULAW", is kept if the format has it; the default is
    16-bit. Only floats are not clipped at full scale. `path` may not be one of `inputs`.

    >>> import io, soundfile
    >>> buffer = io.BytesIO()
    >>> save(buffer, np.zeros((2, 800)), 8000, encoding="PCM_24")
    >>> soundfile.info(io.BytesIO(buffer.getvalue())).subtype
    'PCM_24'
    """
    audio = np.atleast_2d(arguments.samples(samples, multichannel=True))
    save_blocks(path, [audio], audio.shape, arguments.rate(sample_rate), encoding, inputs)


def save_blocks(
    path: PathLike | BinaryIO,
    blocks: Iterable[Floats],
    shape: tuple[int, ...],
    sample_rate: int,
    encoding: str | None = None,
    inputs: Iterable[Any] = (),
) -> None:
    """Like `save`, for checked blocks that together have the `shape` (channels, samples)."""
    if hasattr(path, "write"):  # through a file, since a pipe cannot seek back to the header
        from shutil import copyfileobj
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as folder:
            save_blocks(whole := Path(folder, "stream.wav"), blocks, shape, sample_rate, encoding)
            with whole.open("rb") as file:
                copyfileobj(file, cast(BinaryIO, path))
        return
    audio_format(path := as_path(path))
    arguments.choice("encoding", encoding, (None, *PLAIN_ENCODINGS))
    with atomic_path(path, inputs) as temporary:
        write_blocks(temporary, path, blocks, shape, sample_rate, encoding)


def write_blocks(
    temporary: Path,
    path: Path,
    blocks: Iterable[Floats],
    shape: tuple[int, ...],
    sample_rate: int,
    encoding: str | None,
) -> None:
    """Like `save_blocks`, into the `temporary` file that is to become `path`."""
    (channels, length), wanted = shape, encoding or "PCM_16"
    suffix, container = path.suffix.lower(), audio_format(path)
    if (container, wanted) == ("WAV", "PCM_16") and 2 * channels * length <= _MOST_RIFF_BYTES:
        _write_wave(temporary, blocks, shape, sample_rate)
        return
    import soundfile

    nearest = "PCM_24" if wanted in ("PCM_32", "FLOAT", "DOUBLE") else "PCM_16"
    subtype = _LOSSY.get(suffix) or (
        wanted if soundfile.check_format(container, wanted) else nearest
    )
    width = 8 if subtype == "DOUBLE" else _BITS.get(subtype, 32) // 8
    if channels * length * width > _MOST_RIFF_BYTES and container in ("WAV", "AIFF", "AU"):
        if container != "WAV":
            raise InputError(f"{path}: this format holds at most 4 GiB; write .wav or .flac")
        container = "RF64"
    try:
        with soundfile.SoundFile(
            temporary, "w", sample_rate, channels, subtype, format=container
        ) as sound:
            for frames in _pieces(blocks):
                sound.write(_quantized(frames, subtype))
    except (soundfile.LibsndfileError, AssertionError) as error:
        _check_room(temporary)
        reason = getattr(error, "error_string", "the encoder stopped early")
        raise OutputError(f"{path}: cannot be written: {reason}") from None
    _check_room(temporary)


def _write_wave(path: Path, blocks: Iterable[Floats], shape: tuple[int, ...], rate: int) -> None:
    """Python's `wave` spares the import of libsndfile, and its wait for the disk before ours."""
    # Not truncated, after which ext4 would start to write the file out on closing it.
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666)
    with os.fdopen(descriptor, "wb") as file, wave.Wave_write(file) as sound:
        sound.setparams((shape[0], 2, rate, shape[1], "NONE", ""))
        for frames in _pieces(blocks):
            sound.writeframesraw(_quantized(frames, "PCM_16").tobytes())


def _pieces(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Turn blocks of (channels, samples) into short ones of (samples, channels)."""
    for block in blocks:
        for start in range(0, block.shape[1], _FRAMES_AT_ONCE):
            yield block.T[start : start + _FRAMES_AT_ONCE]


def _quantized(frames: Floats, subtype: str) -> Any:
    if subtype in ("FLOAT", "DOUBLE"):
        return frames
    if subtype not in _BITS:
        return np.clip(frames, -1, 1)
    # Rounded here, because libsndfile would round down and so add half a step of DC.
    scale = np.float32(2 ** (_BITS[subtype] - 1))
    steps = frames * scale
    np.rint(steps, out=steps).clip(-scale, scale - 1, out=steps)
    return steps.astype(np.int16) if subtype == "PCM_16" else steps / scale


def _check_room(path: Path) -> None:
    """Raise the system's error if the file cannot grow: libsndfile loses those met on closing."""
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        file.write(b"\0")
        file.truncate(size)
