"""What lies around a recording in its file: tags, padding, text, or another recording."""

import io
import re
from typing import Any, BinaryIO, cast

import numpy as np

JOINED = "is several files joined end to end"
UNEXPLAINED = "has bytes after its stated end, which may be more sound or a second file"
LEAST_UNEXPLAINED = 512
"""Fewer bytes hold too little sound to matter."""

HEADER = re.compile(
    rb"RIF[FX]....(?:WAVE|AVI )|RF64....WAVE|BW64....WAVE|riff\x2e\x91\xcf\x11|FORM....AIF[FC]"
    rb"|\.snd\x00\x00|NIST_1A\n|caff\x00\x01\x00\x00|fLaC[\x00\x80]\x00\x00\x22|OggS\x00\x02"
    rb"|ftyp(?<=\x00\x00\x00.ftyp)|#!AMR[\n-]|\x1a\x45\xdf\xa3.{1,8}\x42[\x82\x86]"
    rb"|\x30\x26\xb2\x75\x8e\x66|FLV\x01.\x00\x00\x00\x09",
    re.DOTALL,
)
"""The start of a file, in enough bytes that sound does not hold them by chance."""
# The start of MPEG audio, raw AAC, AC-3, an MPEG stream or WavPack: only telling at a known place.
_SYNC = re.compile(rb"(?s)\xff[\xe2\xe3\xf0-\xfd]|\x0b\x77|\x47.{187}\x47|\0\0\x01\xba|wvpk")
# Zeros, but not those with which MP4 and MPEG program streams start.
_TAG_PADDING = re.compile(rb"(?s)^(?:\0*(?=\0\0\0.ftyp|\0\0\x01\xba)|\0*)")
_MOST_TAG_PADDING = 2**16
_TEXT = bytes(range(32, 127)) + b"\t\r\n"
_PADDING = (b"\0", b"\xff")
_LONGEST_HEADER = 16
_SCANNED_AT_ONCE = 2**20
_LEAST_FILLER = 32
_MOST_TAGS = 16


class _Window(io.RawIOBase):
    """A part of a file, as a file of its own. It has no name, which would sway FFmpeg's probing."""

    def __init__(self, file: BinaryIO, start: int, stop: int) -> None:
        self._file, self._start, self._size, self._position = file, start, stop - start, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = min(max(0, offset + (0, self._position, self._size)[whence]), self._size)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if (count := min(len(buffer), self._size - self._position)) <= 0:
            return 0
        data = read_at(self._file, self._start + self._position, count)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def window(file: BinaryIO, start: int, stop: int) -> BinaryIO:
    """The bytes from `start` to `stop`."""
    return cast(BinaryIO, _Window(file, start, stop))


def read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    """Up to `count` bytes from `offset` on."""
    file.seek(offset)
    return file.read(count)


def after_tags(file: BinaryIO, offset: int) -> int:
    """Where the ID3 and APE tags at `offset`, and the zeros that pad them, end."""
    for _ in range(_MOST_TAGS):
        head = read_at(file, offset, 32)
        if re.match(rb"(?s)ID3[\x02-\x04]..[\0-\x7f]{4}", head):
            length = sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))
            offset += 10 + length + (10 if head[5] & 0x10 else 0)  # the flag of a footer
        elif head.startswith(b"APETAGEX"):
            offset += 32 + int.from_bytes(head[12:16], "little")
        elif head.startswith(b"TAG"):
            offset += 128
        else:
            break
        offset += len(_TAG_PADDING.findall(read_at(file, offset, _MOST_TAG_PADDING))[0])
    return offset


def before_tags(file: BinaryIO, size: int) -> int:
    """Where the ID3 and APE tags that close a file start."""
    for _ in range(_MOST_TAGS):
        last = read_at(file, max(0, size - 128), min(size, 128))
        if last[-32:].startswith(b"APETAGEX"):
            length = int.from_bytes(last[-20:-16], "little") + (32 if last[-9] & 0x80 else 0)
        else:
            length = 128 if last.startswith(b"TAG") else 0
        if not 0 < length < size:
            break
        size -= length
    return size


def before_filler(file: BinaryIO, size: int, *, zeros: bool) -> int:
    """Where the text that closes a file starts, or with `zeros` also padding."""
    last = read_at(file, start := max(0, size - _SCANNED_AT_ONCE), size - start)
    unpadded = last.rstrip(b"\0") if zeros else last
    kept = len(unpadded.rstrip(_TEXT))
    if not re.search(rb"[ \n<=]", unpadded[kept:]):  # quiet G.711 is printable too, but has none
        kept = len(unpadded)
    return start + kept if len(last) - kept >= _LEAST_FILLER else size


def next_header(file: BinaryIO, start: int, stop: int) -> int | None:
    """Where the first header of a file lies between two offsets."""
    for offset in range(start, stop, _SCANNED_AT_ONCE):
        count = min(_SCANNED_AT_ONCE + _LONGEST_HEADER, stop - offset)
        if header := HEADER.search(read_at(file, offset, count)):
            return offset + header.start()
    return None


def trailer_fault(file: BinaryIO, end: int, size: int) -> str | None:
    """`JOINED`, `UNEXPLAINED`, or None if only tags, text or padding follow the `end` of sound."""
    if size - end < _LONGEST_HEADER:
        return None
    if next_header(file, end, size) is not None:
        return JOINED
    start, stop = after_tags(file, end), before_tags(file, size)
    if stop - start < LEAST_UNEXPLAINED:
        return None
    if not _sample(file, start, stop).translate(None, _TEXT + b"".join(_PADDING)):
        return None
    return JOINED if start > end and starts_stream(file, start) else UNEXPLAINED


def starts_stream(file: BinaryIO, offset: int) -> bool:
    """Whether a format that has no header, but only frames, seems to start at `offset`."""
    return bool(_SYNC.match(read_at(file, offset, 256)))


def continues(file: BinaryIO, start: int, end: int, size: int) -> bool:
    """Whether the bytes after `end` are likelier to be more of those before it than random."""
    before, after = (
        np.bincount(np.frombuffer(_sample(file, *span), np.uint8), minlength=256)
        for span in ((start, end), (end, size))
    )
    # Half of the odds are even, since the rest may be louder. Zeros abound in any kind of data.
    odds = 0.5 + 0.5 * 256 * before / max(1, before.sum())
    return bool(after[1:] @ np.log(odds[1:]) > 0)


def _sample(file: BinaryIO, start: int, stop: int, places: int = 64, length: int = 1024) -> bytes:
    """Bytes from all over a stretch."""
    offsets = range(start, stop, max(length, (stop - start) // places))
    return b"".join(read_at(file, offset, min(length, stop - offset)) for offset in offsets)
