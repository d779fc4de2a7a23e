"""What every decoder does, and the decoders for the formats that need no FFmpeg."""

import io
import math
import os
import wave
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np

from voxtrace import limits
from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.containers import DAMAGED, Layout

PLAIN_ENCODINGS = (
    *("PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32"),
    *("FLOAT", "DOUBLE", "ULAW", "ALAW"),
)
_SKIPPED_AT_ONCE = 2**16


class Queue:
    """Hands out successive blocks of sound in pieces of any length."""

    def __init__(self, blocks: Iterable[Floats]) -> None:
        self._blocks = iter(blocks)
        self._rest: list[Floats] = []

    def take(self, count: int) -> Floats:
        """The next `count` rows, or fewer at the end. There must be at least one block."""
        parts, held = self._rest, sum(map(len, self._rest))
        while held < count and (block := next(self._blocks, None)) is not None:
            parts.append(block)
            held += len(block)
        joined = np.concatenate(parts) if len(parts) > 1 else parts[0]
        self._rest = [joined[count:]]
        return joined[:count]


class Decoder:
    """A source of float32 frames that only moves forward."""

    frames: int | None = None
    """The length, where it is known before decoding."""
    encoding: str | None = None
    """One of `PLAIN_ENCODINGS`, or None for a lossy codec."""
    first_channel = 0
    """The number in the file of this track's first channel."""
    fault: str | None = None
    """Why the sound stops short. Only reading that far is an error."""
    position = 0

    def __init__(self, blocks: Iterable[Floats], sample_rate: int, channels: int) -> None:
        self.sample_rate, self.channels = sample_rate, channels
        self._read: Callable[[int], Floats] = Queue(blocks).take

    def read(self, count: int) -> Floats:
        """Return shape (count, channels), or fewer frames at the end."""
        block = self._read(count)
        self.position += len(block)
        if len(block) < count and self.fault:
            seconds = math.floor(100 * self.position / self.sample_rate) / 100
            if not seconds:
                raise InputError(f"{self.fault}, and no sound can be read from it")
            raise InputError(
                f"{self.fault}: only the first {seconds} s can be read. To use that part, select "
                f"it (end={seconds})"
            )
        self.check_length(self.position)
        return block

    def skip_to(self, frame: int) -> None:
        """Move forward to `frame`, or to the end if that comes first."""
        while (left := frame - self.position) > 0 and len(self.read(min(left, _SKIPPED_AT_ONCE))):
            pass

    def check_length(self, frames: float) -> None:
        """Refuse a recording past the limit on duration."""
        if frames > limits.MAX_SECONDS * self.sample_rate:
            raise InputError(f"is longer than the limit of {limits.MAX_SECONDS // 3600} hours")

    def close(self) -> None:
        """Release the library's handle."""


class _WaveDecoder(Decoder):
    """Python's `wave` is faster than libsndfile at 16 bits, and alone reads more than 32."""

    frames: int

    def __init__(self, sound: wave.Wave_read) -> None:
        self._sound, self.frames = sound, sound.getnframes()
        self.sample_rate, self.channels = sound.getframerate(), sound.getnchannels()
        self.encoding = "PCM_16" if sound.getsampwidth() == 2 else "PCM_32"

    def skip_to(self, frame: int) -> None:
        self.position = min(frame, self.frames)
        self._sound.setpos(self.position)

    def _read(self, count: int) -> Floats:
        count, width = min(count, self.frames - self.position), self._sound.getsampwidth()
        data = memoryview(self._sound.readframes(count))
        if len(data) < count * self.channels * width:
            raise InputError("shrank while it was being read")
        kept = min(width, 4)  # the top bytes of each sample
        top = np.ndarray(len(data) // width, f"<i{kept}", data[width - kept :], strides=(width,))
        block = top.astype(np.float32)
        block *= np.float32(2.0 ** (1 - 8 * kept))
        return block.reshape(-1, self.channels)


class _SndfileDecoder(Decoder):
    frames: int

    def __init__(self, sound: Any) -> None:
        self._sound, self.encoding = sound, sound.subtype
        self.sample_rate, self.channels = sound.samplerate, sound.channels
        self.frames = sound.frames

    def skip_to(self, frame: int) -> None:
        if frame > self.position:
            try:
                self.position = self._sound.seek(min(frame, self.frames))
            except RuntimeError:
                raise InputError("is damaged or truncated before the selected part") from None

    def close(self) -> None:
        self._sound.close()

    def _read(self, count: int) -> Floats:
        block = np.empty((min(count, self.frames - self.position), self.channels), np.float32)
        try:
            decoded = len(self._sound.read(out=block))
        except RuntimeError:
            decoded = 0
        if decoded < len(block):
            self.fault = f"{DAMAGED} or truncated"
        return block[:decoded]


def plain_decoder(file: BinaryIO, layout: Layout) -> Decoder | None:
    """The decoder for PCM, G.711 and FLAC, or None if the file holds something else."""
    if layout.pcm_bits == 16 or layout.pcm_bits > 32:
        file.seek(0)
        with suppress(wave.Error, EOFError, RuntimeError):
            return _WaveDecoder(wave.Wave_read(file))
    import soundfile

    # A descriptor keeps Python callbacks, which would swallow Ctrl-C, out of libsndfile. It gets
    # its own, since it closes one that it fails to open.
    file.seek(0)
    source: BinaryIO | int = file
    if not isinstance(file, io.BytesIO):
        file.seek(0, 2)  # empties Python's buffer, which a moved descriptor would put out of step
        source = os.dup(file.fileno())
        os.lseek(source, 0, os.SEEK_SET)
    with suppress(soundfile.SoundFileError):
        decoder = _SndfileDecoder(soundfile.SoundFile(source))
        # A length of nothing, or of 2**63, is that of a file that was written to a pipe.
        if decoder.encoding in PLAIN_ENCODINGS and (layout.fault or 0 < decoder.frames < 2**62):
            return decoder
        decoder.close()
    return None
