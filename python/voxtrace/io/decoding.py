"""What every decoder does, and the decoders for the formats that need no FFmpeg."""

import io
import math
import os
import wave
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np

from voxtrace import _native, limits
from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.containers import DAMAGED, Layout
from voxtrace.io.surroundings import JOINED, next_header, read_at, trailer_fault

PLAIN_ENCODINGS = (
    *("PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32"),
    *("FLOAT", "DOUBLE", "ULAW", "ALAW"),
)
_NOT_FOR_FFMPEG = ("G72", "NMS_ADPCM", "ALAC")  # it misreads, lacks or shortens these
_SKIPPED_AT_ONCE = 2**16
_FLAC_READ_AHEAD = 2**13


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
    codec = ""
    """The library's name for it."""
    first_channel = 0
    """The number in the file of this track's first channel."""
    tracks = 1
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
        self.codec = f"PCM_{8 * sound.getsampwidth()}"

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

    def __init__(self, sound: Any, file: BinaryIO) -> None:
        self._sound, self._file = sound, file
        self.encoding = sound.subtype if sound.subtype in PLAIN_ENCODINGS else None
        self.codec = f"{sound.subtype} in {sound.format}"
        self.sample_rate, self.channels = sound.samplerate, sound.channels
        self.frames, self._seekable = sound.frames, sound.seekable()
        # Or else soundfile seeks after every read, for which FLAC decodes several blocks again.
        sound.seekable = lambda: False

    def skip_to(self, frame: int) -> None:
        if not self._seekable:
            super().skip_to(frame)
        elif frame > self.position:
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
            self.fault = self.fault or f"{DAMAGED} or truncated"
        elif decoded < count and self._sound.format == "FLAC":
            self.fault = self._after_flac()
        return block[:decoded]

    def _after_flac(self) -> str | None:
        """Only decoding shows where FLAC ends in its file, and only to within a buffer."""
        is_real = isinstance(self._sound.name, int)
        reached = os.lseek(self._sound.name, 0, os.SEEK_CUR) if is_real else self._file.tell()
        size = self._file.seek(0, os.SEEK_END)
        start = max(1, reached - _FLAC_READ_AHEAD)
        # Only another FLAC is looked for in a file that was read to its end: that is much faster.
        is_suspect = reached < size or b"fLaC" in read_at(self._file, start, _FLAC_READ_AHEAD)
        if is_suspect and next_header(self._file, start, size) is not None:
            return JOINED
        return trailer_fault(self._file, reached, size)


class _FlacDecoder(Decoder):
    """Symphonia is faster than libsndfile, which takes over to seek, or to name a fault."""

    frames: int

    def __init__(self, reader: "_native.flac.Reader", layout: Layout) -> None:
        self._reader, self._layout = reader, layout
        self.sample_rate, self.channels, bits, self.frames = reader.header()
        self.encoding, self.codec = f"PCM_{bits}", f"PCM_{bits} in FLAC"
        self._successor: Decoder | None = None

    def skip_to(self, frame: int) -> None:
        if frame <= self.position:
            return
        self._successor = self._successor or _sndfile(self._layout)
        if self._successor:
            self._successor.skip_to(frame)
            self.position = self._successor.position
        else:
            super().skip_to(frame)

    def close(self) -> None:
        del self._reader  # which closes its file
        if self._successor:
            self._successor.close()

    def _read(self, count: int) -> Floats:
        if not self._successor:
            block = np.empty((min(count, self.frames - self.position), self.channels), np.float32)
            if self._reader.fill(block):
                return block
            gap = self._reader.gap()
            # libsndfile would fill a gap with silence.
            self._successor = None if gap else _sndfile(self._layout)
            if not self._successor:
                self.fault = f"{DAMAGED} or truncated"
                return block[: gap - self.position if gap else 0]
            # By decoding, since a damaged file can defeat a seek to a place that is sound.
            Decoder.skip_to(self._successor, self.position)
        block = self._successor._read(count)
        self._successor.position += len(block)
        self.fault = self._successor.fault
        return block


def plain_decoder(layout: Layout) -> Decoder | None:
    """The decoder for PCM, G.711, FLAC and the rarer ADPCM, or None for anything else."""
    decoder = _wave(layout) or _flac(layout) or _sndfile(layout)
    if decoder:
        decoder.fault = layout.fault
    return decoder


def _wave(layout: Layout) -> Decoder | None:
    if layout.pcm_bits == 16 or layout.pcm_bits > 32:
        layout.parts[0].seek(0)
        with suppress(wave.Error, EOFError, RuntimeError):
            return _WaveDecoder(wave.Wave_read(layout.parts[0]))
    return None


def _flac(layout: Layout) -> Decoder | None:
    name = getattr(layout.parts[0], "name", None)  # a part of a file, or a stream, has no path
    if isinstance(name, str) and read_at(layout.parts[0], 0, 4) == b"fLaC":
        reader = _native.flac.Reader.open(name)
        return _FlacDecoder(reader, layout) if reader else None
    return None


def _sndfile(layout: Layout) -> Decoder | None:
    import soundfile

    # A descriptor keeps Python callbacks, which would swallow Ctrl-C, out of libsndfile. It gets
    # its own, since it closes one that it fails to open.
    (file,) = layout.parts
    file.seek(0)
    source: BinaryIO | int = file
    with suppress(io.UnsupportedOperation):
        source = os.dup(file.fileno())
        file.seek(0, 2)  # empties Python's buffer, which a moved descriptor would put out of step
        os.lseek(source, 0, os.SEEK_SET)
    with suppress(soundfile.SoundFileError):
        sound = soundfile.SoundFile(source)
        is_ours = sound.subtype in PLAIN_ENCODINGS or sound.subtype.startswith(_NOT_FOR_FFMPEG)
        # A length of nothing, or of 2**63, is that of a file that was written to a pipe.
        if is_ours and (layout.fault or 0 < sound.frames < 2**62):
            return _SndfileDecoder(sound, file)
        sound.close()
    return None
