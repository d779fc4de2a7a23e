"""What a container says about its own length.

libsndfile and FFmpeg both decode a cut file as far as it goes and say nothing, both trust a length
that an interrupted recorder never filled in, and both drop a second file that is joined to the
first. So the headers are read here first.
"""

import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import BinaryIO, NamedTuple

from voxtrace.io import surroundings
from voxtrace.io.surroundings import JOINED, UNEXPLAINED, read_at, window

CUT = "is truncated"
DAMAGED = "is damaged"

# PCM, float, A-law, mu-law, and the two kinds of ADPCM that FFmpeg lacks or misreads.
_PLAIN_WAV_CODES = (1, 3, 6, 7, 0x38, 0x40)
_SAMPLE_FILES = (b"FORM", b".snd", b"dns.", b"NIST", b"riff", b"caff")
# What SoX, FFmpeg, arecord and others write when they cannot go back to fill in a length.
_PLACEHOLDERS = (range(0x7EFFFF00, 0x7F000100), range(0x7FFFEF00, 0x80000100))
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
# The four-byte names of Matroska's top levels, or one of the elements of a cluster.
_MATROSKA_NAME = re.compile(rb"(?s)(?!\x1a\x45)[\x10-\x1f]...|[\xa0\xa3\xa7\xab\xbf\xe7\xec]")
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_TS_PACKET = 188
_MOST_CHUNKS = 100_000
_MOST_SIGNATURE_BYTES = 4096


class Layout(NamedTuple):
    """What the headers of a file show."""

    parts: Sequence[BinaryIO]
    """The file without what surrounds its sound. Only chained Ogg has more than one part."""
    fault: str | None = None
    """Why the sound stops short at the end of the parts."""
    plain: bool = False
    """The container is one in which libsndfile reads PCM, G.711 and FLAC in full."""
    open_ended: bool = False
    """The sound runs to the end of the file, whatever length the header gives."""
    ragged: bool = False
    """Text or padding was cut from the end, and may have taken a piece of the last frame."""
    pcm_bits: int = 0
    """The width of the samples, in an integer WAV whose lengths are all in order."""


def inspect(file: BinaryIO) -> Layout:
    """Recognise a container by its first bytes, and check it against the size of the file."""
    size, head, tagged = file.seek(0, 2), read_at(file, 0, 1024), 0
    if head.startswith((b"ID3", b"APETAGEX")):
        tagged = min(size, surroundings.after_tags(file, 0))
        file, size = window(file, tagged, size), size - tagged
        head = read_at(file, 0, 1024)
    try:
        if head[:4] in (b"RIFF", b"RIFX", b"RF64", b"BW64") and head[8:12] == b"WAVE":
            return _wav(file, head, size)
        if head[:4] == b"OggS":
            return _ogg(file, size)
        if head[:4] == b"fLaC":  # which states its length in samples, for the decoder to check
            return Layout([file], plain=True, open_ended=True)
        end = _stated_end(file, head, size)
    except struct.error:
        return Layout([file], CUT)
    plain = head.startswith(_SAMPLE_FILES)
    # Some encoders count the tags in an MP3's length and some do not.
    if end > size or (mp3_length := _xing_length(head)) > tagged + size + 128:
        return Layout([file], CUT, plain)
    if mp3_length and mp3_length == surroundings.before_tags(file, size):
        end = mp3_length
    if not end:
        return _open_ended(file, size, samples=plain)._replace(plain=plain)
    fault = surroundings.trailer_fault(file, end, size)
    if fault == UNEXPLAINED and not plain:
        if not surroundings.starts_stream(file, end):
            return Layout([file])  # it may be damage, from which FFmpeg recovers
        fault = JOINED
    return Layout([window(file, 0, end) if end < size else file], fault, plain)


def _open_ended(file: BinaryIO, size: int, *, samples: bool) -> Layout:
    """A file that states no length. Bare `samples` would take anything behind them for sound."""
    untagged = surroundings.before_tags(file, size)
    end = surroundings.before_filler(file, untagged, zeros=not samples)
    is_amr = read_at(file, 0, 5) == b"#!AMR"
    if (samples or is_amr) and (second := surroundings.next_header(file, 1, end)):
        return Layout([window(file, 0, second)], JOINED, open_ended=True, ragged=True)
    part = window(file, 0, end) if end < size else file
    return Layout([part], open_ended=True, ragged=end < untagged)


def _chunks(
    file: BinaryIO, start: int, size: int, header: str, align: int = 2
) -> Iterator[tuple[bytes, int, int]]:
    """The name, start and length of each chunk's body."""
    width = struct.calcsize(header)
    for _ in range(_MOST_CHUNKS):
        if start + width > size:
            return
        name, length = struct.unpack(header, read_at(file, start, width))
        yield name, start + width, length
        start += width + length + length % align


def _after_chunks(file: BinaryIO, end: int, size: int, header: str, align: int = 2) -> int:
    """Where the whole chunks that follow the `end` of the sound stop."""
    for name, start, length in _chunks(file, end + end % align, size, header, align):
        is_chunk = re.fullmatch(rb"[ -~]{4}", name) and start + length <= size
        if not is_chunk or surroundings.HEADER.match(read_at(file, end + end % align, 16)):
            break
        end = start + length
    return end


def _unknown(length: int) -> bool:
    return length >= 0xFFFFFF00 or any(length in span for span in _PLACEHOLDERS)


def _wav(file: BinaryIO, head: bytes, size: int) -> Layout:
    order = ">" if head[:4] == b"RIFX" else "<"
    code = bits = long_length = 0
    riff_end = 8 + struct.unpack_from(order + "4xI", head)[0]
    for name, start, length in _chunks(file, 12, size, order + "4sI"):
        if name == b"ds64":
            riff_length, long_length = struct.unpack("<QQ", read_at(file, start, 16))
            riff_end = 8 + riff_length
        elif name == b"fmt ":
            code, bits = struct.unpack(order + "H12xH", file.read(16))
            if code == 0xFFFE:
                (code,) = struct.unpack(order + "8xI", file.read(12))
        elif name == b"data":
            stop = start + (long_length or length)
            break
    else:
        return Layout([file], plain=code in _PLAIN_WAV_CODES)
    plain, fault = code in _PLAIN_WAV_CODES, None
    if stop > size:
        counts_header = stop - size in (8, start - 8, start) or riff_end == size
        if not counts_header and (long_length or not _unknown(length)):
            return Layout([file], CUT, plain)
    else:
        end = _after_chunks(file, stop, size, order + "4sI") if stop < size else stop
        fault = surroundings.trailer_fault(file, end, size)
        finished = abs(riff_end - end) <= 8
        # A recorder that updates both lengths as it goes also leaves them short when it is stopped.
        sound_follows = fault == UNEXPLAINED and end == stop and (
            not finished or surroundings.continues(file, start, stop, size)
        )  # fmt: skip
        if not sound_follows and (stop > start or end == size):
            if fault == UNEXPLAINED and size - end < _MOST_SIGNATURE_BYTES:
                fault = None
            pcm_bits = bits if code == 1 and stop <= riff_end else 0
            part = window(file, 0, end) if end < size else file
            return Layout([part], fault, plain, pcm_bits=pcm_bits)
    layout = _open_ended(file, size, samples=True)
    # Only FFmpeg reads past a stated length, and it misreads these.
    if order == ">" or code in (0x38, 0x40):
        return layout._replace(
            plain=True, fault=None if stop > size else "has an unfinished header"
        )
    return layout


def _ogg(file: BinaryIO, size: int) -> Layout:
    """Check every page: FFmpeg passes over a bad or missing one without a word.

    Each link of a chain is a part, because FFmpeg cannot follow a change of rate or codec.
    """
    offset, fault, starts, in_headers, expected = 0, None, [], False, dict[int, int]()
    while offset < size:
        header = read_at(file, offset, 27)
        if not b"OggS".startswith(header[:4]):
            fault = surroundings.trailer_fault(file, offset, size)
            if fault == UNEXPLAINED and not expected:
                fault = JOINED if surroundings.starts_stream(file, offset) else None
            if fault != JOINED and (fault or b"OggS" in read_at(file, offset, 2**17)):
                fault = DAMAGED
            break
        flags, serial, number, checksum, parts = struct.unpack("<5xB8xIIIB", header.ljust(27))
        lengths = file.read(parts)
        page = header[:22] + bytes(4) + header[26:] + lengths + file.read(sum(lengths))
        if len(page) < 27 + parts + sum(lengths):
            fault = CUT
            break
        is_first, is_last = bool(flags & 2), bool(flags & 4)
        # Ogg's CRC is zlib's with the bits in the other order and no inversions.
        mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        skipped = not is_first and expected.get(serial, number) != number
        if skipped or int(f"{mirrored:032b}"[::-1], 2) != checksum:
            fault = DAMAGED
            break
        if is_first and not in_headers and offset:
            starts.append(offset)
        in_headers, expected[serial] = is_first, number + 1
        if is_last:
            del expected[serial]
        offset += len(page)
    return Layout([window(file, *link) for link in pairwise([0, *starts, offset])], fault)


def _stated_end(file: BinaryIO, head: bytes, size: int) -> int:
    """Where the headers say that the file ends, or 0 if they do not."""
    magic = head[:4]
    if magic == b"FORM":
        chunks = _chunks(file, 12, size, ">4sI")
        ends = (at + n for name, at, n in chunks if name == b"SSND" and n and not _unknown(n))
        return (end := next(ends, 0)) and _after_chunks(file, end, size, ">4sI")
    if magic == b"caff":
        chunks = _chunks(file, 8, size, ">4sQ", align=1)
        ends = (at + n for name, at, n in chunks if name == b"data" and n < 2**63)
        return (end := next(ends, 0)) and _after_chunks(file, end, size, ">4sQ", align=1)
    if magic in (b".snd", b"dns."):
        start, length = struct.unpack_from(">4xII" if magic == b".snd" else "<4xII", head)
        return 0 if _unknown(length) else int(start + length)
    if magic == b"NIST":
        fields = sphere_fields(head)
        length = fields["sample_count"] * fields["channel_count"] * fields["sample_n_bytes"]
        return 0 if b"embedded" in head or not length else fields["header"] + length
    if magic == b"RIFF":  # AVI
        length = struct.unpack_from("<4xI", head)[0]
        return 0 if _unknown(length) else _after_chunks(file, 8 + length, size, "<4sI")
    if magic == b"riff":  # Wave64
        return 0 if (length := struct.unpack_from("<16xQ", head)[0]) >= 2**62 else int(length)
    if magic == b"\x30\x26\xb2\x75" and _ASF_PROPERTIES in (header := read_at(file, 0, 2**16)):
        length, flags = struct.unpack_from("<40xQ40xI", header, header.index(_ASF_PROPERTIES))
        return 0 if flags & 1 else int(length)  # a broadcast has no length
    if magic == b"\x1a\x45\xdf\xa3":
        return _matroska_end(file, head.find(b"\x18\x53\x80\x67"), size)
    if magic == b"FLV\1":
        return _flv_end(file, size)
    if head[::_TS_PACKET][:3] == b"GGG" and read_at(file, size - size % _TS_PACKET, 1) == b"G":
        return size + 1  # an MPEG transport stream that stops inside a packet
    return _mp4_end(file, size) if head[4:8] == b"ftyp" else 0


def sphere_fields(head: bytes) -> dict[str, int]:
    """The sizes in a NIST SPHERE header, and under "header" its own. Missing ones are 0."""
    numbers = dict(re.findall(rb"(\w+)(?: -i | -s1 |\n +)(\d{1,18})\s", head))
    names = ("sample_count", "channel_count", "sample_n_bytes")
    sizes = {name: int(numbers.get(name.encode(), 0)) for name in names}
    return sizes | {"header": int(numbers.get(b"NIST_1A", 1024))}


def _matroska_end(file: BinaryIO, offset: int, size: int) -> int:
    """A live stream gives no length for its segment or clusters, but does for each block."""
    while 0 < offset < size and (name := _MATROSKA_NAME.match(head := read_at(file, offset, 12))):
        width = 9 - int.from_bytes(head[name.end() :][:1] or b"\1").bit_length()
        if width > 8:
            break
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(head[name.end() :][:width]) & unknown
        offset += name.end() + width + (0 if length == unknown else length)
        if name[0] == b"\x18\x53\x80\x67" and length != unknown:
            return offset if length else 0
    in_name = size - offset < 4 and b"\x10" <= read_at(file, max(offset, 0), 1) < b"\x20"
    return size + 1 if in_name else max(offset, 0)


def _flv_end(file: BinaryIO, size: int) -> int:
    """Each tag is a kind and a length in 11 bytes, its body, and that length again in 4."""
    offset = 13
    while offset < size and (tag := read_at(file, offset, 4))[:1] in (b"\x08", b"\x09", b"\x12"):
        offset += 11 + int.from_bytes(tag[1:]) + 4
    return offset


def _mp4_end(file: BinaryIO, size: int) -> int:
    offset, previous = 0, b""
    for _ in range(_MOST_CHUNKS):
        box = read_at(file, offset, 16)
        length, name, long_length = struct.unpack(">I4sQ", box.ljust(16, b"\xff"))
        length = {0: size - offset, 1: long_length}.get(length, length)
        is_whole = re.fullmatch(rb"[ -~]{4}", name) and 8 <= length <= size - offset
        if not is_whole or (offset and name == b"ftyp"):
            lacks_sound = previous == b"moof"  # a fragment is a moof and then its mdat
            is_cut = name in (b"mdat", b"moov", b"moof") or (
                len(box) < 8 and box[:1] == b"\0" and any(box)
            )
            return size + 1 if lacks_sound or is_cut else offset
        offset, previous = offset + length, name
    return 0


def _xing_length(head: bytes) -> int:
    xing = re.match(rb"(?s)\xff.{12,37}(?:Xing|Info)\0\0\0[\3\7\x0b\x0f].{4}(.{4})", head)
    return int.from_bytes(xing[1]) if xing else 0
