"""What a container says about its own length.

libsndfile and FFmpeg both decode a cut file as far as it goes and say nothing, and both trust a
length that an interrupted recorder never filled in. So the headers are read here first.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

CUT = "is truncated"
DAMAGED = "is damaged"

_PLAIN_WAV_CODES = (1, 3, 6, 7)  # PCM, float, A-law, mu-law
# What SoX, FFmpeg, arecord and others write when they cannot go back to fill in a length.
_PLACEHOLDERS = (range(0x7EFFFF00, 0x7F000100), range(0x7FFFEF00, 0x80000100))
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_MOST_CHUNKS = 100_000


class Layout(NamedTuple):
    """What the headers of a file show."""

    plain: bool = False
    """The container is one in which libsndfile reads PCM, G.711 and FLAC in full."""
    open_ended: bool = False
    """The sound runs to the end of the file, whatever length the header gives."""
    fault: str | None = None
    fault_offset: int | None = None
    """The byte at which the fault lies, if not at the end."""
    pcm_bits: int = 0
    """The width of the samples, in an integer WAV whose lengths are all in order."""


def inspect(file: BinaryIO) -> Layout:
    """Recognise a container by its first bytes, and check it against the size of the file."""
    size = file.seek(0, 2)
    head = _at(file, 0, 1024)
    try:
        if head[:4] in (b"RIFF", b"RIFX", b"RF64", b"BW64") and head[8:12] == b"WAVE":
            return _wav(file, head, size)
        if head[:4] == b"OggS":
            return _ogg(file, size)
        plain = head.startswith((b"FORM", b".snd", b"dns.", b"NIST_1A", b"riff", b"caff", b"fLaC"))
        return Layout(plain, fault=CUT if _promised(file, head, size) > size else None)
    except struct.error:
        return Layout(fault=CUT)


def _at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def _chunks(
    file: BinaryIO, start: int, size: int, header: str, align: int = 2
) -> Iterator[tuple[bytes, int, int]]:
    """The name, start and length of each chunk's body."""
    width = struct.calcsize(header)
    for _ in range(_MOST_CHUNKS):
        if start + width > size:
            return
        name, length = struct.unpack(header, _at(file, start, width))
        yield name, start + width, length
        start += width + length + length % align


def _unknown(length: int) -> bool:
    return length >= 0xFFFFFF00 or any(length in span for span in _PLACEHOLDERS)


def _wav(file: BinaryIO, head: bytes, size: int) -> Layout:
    order = ">" if head[:4] == b"RIFX" else "<"
    code = bits = long_length = 0
    for name, start, length in _chunks(file, 12, size, order + "4sI"):
        if name == b"ds64":
            (long_length,) = struct.unpack("<8xQ", _at(file, start, 16))
        elif name == b"fmt ":
            code, bits = struct.unpack(order + "H12xH", file.read(16))
            if code == 0xFFFE:
                (code,) = struct.unpack(order + "8xI", file.read(12))
        elif name == b"data":
            stop = start + (long_length or length)
            break
    else:
        return Layout(plain=code in _PLAIN_WAV_CODES)
    fault = None
    if stop > size:
        open_ended = not long_length and _unknown(length)
        fault = None if open_ended else CUT
    else:
        open_ended = _sound_follows(file, stop, size, order, least=512 if length else 1)
        if length and stop < size and _at(file, stop + stop % 2, 4) == b"RIFF":
            fault = "is several files joined end to end"
    if open_ended and order == ">":  # only FFmpeg reads on, and it misreads big-endian samples
        return Layout(plain=True, fault="has an unfinished header")
    plain = code in _PLAIN_WAV_CODES and not open_ended
    in_order = code == 1 and stop <= min(size, 8 + int.from_bytes(head[4:8], "little"))
    return Layout(plain, open_ended, fault, pcm_bits=bits if in_order else 0)


def _sound_follows(file: BinaryIO, stop: int, size: int, order: str, least: int) -> bool:
    """Whether what lies past the declared sound is more sound, and not tags."""
    if size - stop < least:
        return False
    after = _at(file, stop, 9).removeprefix(b"\0" * (stop % 2))
    if after.startswith((b"LIST", b"ID3", b"id3", b"TAG", b"APETAGEX", b"RIFF")):
        return False
    if len(after) < 8 or not re.fullmatch(rb"[ -~]{4}", after[:4]):
        return True
    return bool(stop + struct.unpack_from(order + "4xI", after)[0] > size)


def _ogg(file: BinaryIO, size: int) -> Layout:
    """Check every page: FFmpeg passes over a bad or missing one without a word."""
    offset, expected = 0, dict[int, int]()
    while offset < size:
        header = _at(file, offset, 27)
        if not b"OggS".startswith(header[:4]):
            more = b"OggS" in file.read(2**17)  # otherwise a tag or padding ends the file
            return Layout(fault=DAMAGED, fault_offset=offset) if more or expected else Layout()
        flags, serial, number, checksum, parts = struct.unpack("<5xB8xIIIB", header)
        lengths = file.read(parts)
        page = header[:22] + bytes(4) + header[26:] + lengths + file.read(sum(lengths))
        if len(page) < 27 + parts + sum(lengths):
            return Layout(fault=CUT)
        # Ogg's CRC is zlib's with the bits in the other order and no inversions.
        mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        skipped = not flags & 2 and expected.get(serial, number) != number
        if skipped or int(f"{mirrored:032b}"[::-1], 2) != checksum:
            return Layout(fault=DAMAGED, fault_offset=offset)
        expected[serial] = number + 1
        if flags & 4:
            del expected[serial]
        offset += len(page)
    return Layout()


def _promised(file: BinaryIO, head: bytes, size: int) -> int:
    """The least size that the headers promise, or 0 where they promise none."""
    magic = head[:4]
    if magic == b"FORM":
        chunks = _chunks(file, 12, size, ">4sI")
        return next((at + n for name, at, n in chunks if name == b"SSND" and not _unknown(n)), 0)
    if magic == b"caff":
        chunks = _chunks(file, 8, size, ">4sQ", align=1)
        return next((at + n for name, at, n in chunks if name == b"data" and n < 2**63), 0)
    if magic in (b".snd", b"dns."):
        start, length = struct.unpack_from(">4xII" if magic == b".snd" else "<4xII", head)
        return 0 if _unknown(length) else int(start + length)
    if magic == b"NIST":
        fields = dict(re.findall(rb"(\w+) -(?:i|s1) (\d{1,18})\s", head))
        count, channels, width = (
            int(fields.get(name, 0))
            for name in (b"sample_count", b"channel_count", b"sample_n_bytes")
        )
        return 0 if b"embedded" in head else 1024 + count * channels * width
    if magic == b"RIFF":  # AVI
        return 0 if _unknown(length := struct.unpack_from("<4xI", head)[0]) else int(length)
    if magic == b"riff":  # Wave64
        return 0 if (length := struct.unpack_from("<16xQ", head)[0]) >= 2**62 else int(length)
    if magic == b"\x30\x26\xb2\x75" and _ASF_PROPERTIES in (header := _at(file, 0, 2**16)):
        length, flags = struct.unpack_from("<40xQ40xI", header, header.index(_ASF_PROPERTIES))
        return 0 if flags & 1 else int(length)  # a broadcast has no length
    if magic == b"\x1a\x45\xdf\xa3":
        return _matroska_end(head)
    return _mp4_end(file, size) if head[4:8] == b"ftyp" else _mp3_end(file, head)


def _matroska_end(head: bytes) -> int:
    before, _, segment = head.partition(b"\x18\x53\x80\x67")
    width = 9 - int.from_bytes(segment[:1]).bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(segment[:width]) & unknown
    return 0 if length == unknown else len(before) + 4 + width + length


def _mp4_end(file: BinaryIO, size: int) -> int:
    offset = 0
    for _ in range(_MOST_CHUNKS):
        if offset + 16 > size:
            break
        length, name, long_length = struct.unpack(">I4sQ", _at(file, offset, 16))
        length = long_length if length == 1 else length
        if length < 8 or (offset + length > size and name not in (b"mdat", b"moov", b"moof")):
            break
        offset += length
    return offset


def _mp3_end(file: BinaryIO, head: bytes) -> int:
    start = 0
    if head[:3] == b"ID3":
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))
    xing = re.match(
        rb"(?s)\xff.{12,37}(?:Xing|Info)\0\0\0[\3\7\x0b\x0f].{4}(.{4})", _at(file, start, 64)
    )
    # Some encoders count the tags in this length and some do not.
    return int.from_bytes(xing[1]) - 128 if xing else 0
