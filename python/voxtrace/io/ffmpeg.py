"""Compressed audio and the sound of video, through PyAV, on the recording's true timeline."""

import io
import re
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import Any, BinaryIO

import av
import numpy as np

from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.containers import CUT, DAMAGED, Layout
from voxtrace.io.decoding import Decoder

# No playlist, script or other format that names further files, and no protocol to open them with.
_SEALED = {
    "protocol_whitelist": "none",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,gsm,loas,matroska,"
    "mov,mp3,mpeg,mpegts,nistsphere,ogg,rm,tta,voc,w64,wav,wv",
}
# Before PyAV 19, which dropped this option, a tag that is not UTF-8 raises by default.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_ENCODINGS = {
    **{"pcm_u8": "PCM_U8", "pcm_s16": "PCM_16", "pcm_s24": "PCM_24", "pcm_s32": "PCM_32"},
    **{"pcm_f32": "FLOAT", "pcm_f64": "DOUBLE", "pcm_mulaw": "ULAW", "pcm_alaw": "ALAW"},
}
# The bytes in each type of AMR frame. The last type is comfort noise; higher ones hold nothing.
_AMR_BYTES = {
    "amr_nb": (13, 14, 16, 18, 20, 21, 27, 32, 6),
    "amr_wb": (18, 24, 33, 37, 41, 47, 51, 59, 61, 6),
}
_AMR_SECONDS = 0.02
_MP3_KILOBITS = (
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)
# Timestamps wander by a frame or so. A longer step is a pause in the recording.
_LEAST_GAP_SECONDS = 0.05
_BATCH = 2**15
_BROADCASTS = ("mp3", "mpeg", "mpegts")  # which may start in the middle of a frame
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
# Zeros where frames should be. The MP3 decoder passes over them, and the time they stood for.
_ERASED = re.compile(rb"\0{24,}\xff")

Piece = av.AudioFrame | float
"""Decoded sound, or so many seconds of silence."""


class FfmpegDecoder(Decoder):
    """One audio track. The rate and channels of its first frame hold throughout."""

    def __init__(self, file: BinaryIO, layout: Layout, channel: int | None) -> None:
        self._layout = layout
        if not isinstance(file, io.BytesIO):  # without its name, which would sway the probing
            file = open(file.fileno(), "rb", buffering=0, closefd=False)  # noqa: SIM115
        file.seek(0)
        options = _SEALED | ({"ignore_length": "1"} if layout.open_ended else {})
        try:
            self._container = av.open(file, "r", container_options=options, **_ANY_TAGS)
        except (av.FFmpegError, OSError, ValueError):
            unknown = "is not a recording in a format that voxtrace reads, or its header is damaged"
            raise InputError(layout.fault or unknown) from None
        track = self._track(channel)
        codec = track.codec_context.name
        self.encoding = _ENCODINGS.get(codec.removesuffix("le").removesuffix("be"))
        if codec == "flac":
            track.codec_context.options = {"err_detect": "crccheck+explode"}
        pieces, lead = self._timed(track), 0.0
        for first in pieces:
            if isinstance(first, av.AudioFrame):
                break
            lead += first
        else:
            raise InputError(self.fault or self._layout.fault or "holds no sound")
        blocks = self._converted(chain([lead, first], pieces), first.layout)
        super().__init__(blocks, first.sample_rate, first.layout.nb_channels)

    def close(self) -> None:
        self._container.close()

    def _track(self, channel: int | None) -> av.AudioStream:
        tracks: list[av.AudioStream] = [t for t in self._container.streams.audio if t.codec_context]
        if not tracks:
            raise InputError(self._layout.fault or "has no sound track that can be decoded")
        starts = list(accumulate((track.codec_context.channels for track in tracks), initial=0))
        if len(tracks) > 1 and (channel is None or channel >= starts[-1]):
            raise InputError(
                f"has {len(tracks)} sound tracks; choose one of their channels with --channel "
                f"(0 to {starts[-1] - 1})"
            )
        index = sum(start <= (channel or 0) for start in starts[1:-1])
        self.first_channel = starts[index]
        return tracks[index]

    def _decoded(self, track: av.AudioStream) -> Iterator[Piece]:
        """Decode up to the end or the first fault."""
        codec, name = track.codec_context, track.codec_context.codec.canonical_name
        bad_from = self._layout.fault_offset
        bare_mp3 = name == self._container.format.name == "mp3"
        last = None
        try:
            for number, packet in enumerate(self._container.demux(track)):
                if bad_from is not None and (packet.pos or 0) >= bad_from:
                    return
                last = packet if packet.size else last
                if bare_mp3 and number and _ERASED.match(bytes(packet)):
                    self.fault = f"{DAMAGED} or truncated"
                    return
                if name in _AMR_BYTES and packet.size:
                    yield from _amr(codec, packet, _AMR_BYTES[name])
                    continue
                try:
                    yield from codec.decode(packet)
                except av.InvalidDataError:
                    mid_frame = not number and self._container.format.name in _BROADCASTS
                    tag = bare_mp3 and bytes(packet).startswith(_TAGS)  # between joined files
                    if not mid_frame and not tag and any(bytes(packet)):  # zeros are padding
                        raise
        except (av.FFmpegError, IndexError):
            self.fault = self._layout.fault or f"{DAMAGED} or truncated"
        if bare_mp3 and last and _ends_mid_frame(bytes(last), codec.sample_rate):
            self.fault = self.fault or CUT

    def _timed(self, track: av.AudioStream) -> Iterator[Piece]:
        """Add the silences that only the timestamps show."""
        start = self._container.start_time
        in_step = len(self._container.streams) > 1 and start is not None
        origin = (start or 0) / av.time_base if in_step else None
        elapsed = 0.0
        for piece in self._decoded(track):
            if isinstance(piece, float):
                elapsed += piece
                yield piece
                continue
            if piece.pts is None and self._container.format.name == "flac":
                self.fault = DAMAGED  # FFmpeg joins a bad frame to its neighbour, and goes on
                return
            if piece.pts is not None:
                time = piece.pts * float(track.time_base or 0)
                if origin is None or time - origin < elapsed - 1:  # a joined file starts anew
                    origin = time - elapsed
                if (gap := time - origin - elapsed) > _LEAST_GAP_SECONDS:
                    elapsed += gap
                    yield gap
            elapsed += piece.samples / piece.sample_rate
            yield piece

    def _converted(self, pieces: Iterator[Piece], layout: av.AudioLayout) -> Iterator[Floats]:
        """Gather frames into batches first, because converting them one by one is slow."""
        queue, resampler, form = av.AudioFifo(), av.AudioResampler(), None

        def drained(finish: bool) -> Iterator[Floats]:
            batches = [queue.read()] if queue.samples else []
            try:
                for batch in [*batches, None] if finish and form else batches:
                    for frame in resampler.resample(batch):
                        yield np.asarray(frame.to_ndarray(), np.float32).reshape(-1, self.channels)
            except av.FFmpegError:
                raise InputError("changes its channels or rate in a way that is unusable") from None

        for piece in pieces:
            if isinstance(piece, float):
                yield from drained(finish=False)
                silent = round(piece * self.sample_rate)
                self.check_length(self.position + silent)
                for done in range(0, silent, _BATCH):
                    yield np.zeros((min(_BATCH, silent - done), self.channels), np.float32)
                continue
            if (new_form := (piece.format.name, piece.layout.name, piece.sample_rate)) != form:
                yield from drained(finish=True)
                queue, form = av.AudioFifo(), new_form
                resampler = av.AudioResampler("flt", layout, self.sample_rate)
            piece.pts = None
            queue.write(piece)
            if queue.samples >= _BATCH:
                yield from drained(finish=False)
        yield from drained(finish=True)


def _amr(codec: av.AudioCodecContext, packet: Any, sizes: tuple[int, ...]) -> Iterator[Piece]:
    """Decode frame by frame: FFmpeg raises on the frames that stand for silence."""
    data, start = bytes(packet), 0
    while start < len(data):
        kind = data[start] >> 3 & 15
        size = sizes[kind] if kind < len(sizes) else 1
        if kind < len(sizes) - 1:
            frame = av.Packet(data[start : start + size])
            frame.pts = None if start else packet.pts
            yield from codec.decode(frame)
        else:
            yield _AMR_SECONDS
        start += size


def _ends_mid_frame(frame: bytes, sample_rate: int) -> bool:
    """Whether an MP3 frame is shorter than its own header says."""
    if len(frame) < 4 or frame[0] != 0xFF or not sample_rate:
        return False
    mpeg1 = frame[1] >> 3 & 1
    return len(frame) < (72_000 << mpeg1) * _MP3_KILOBITS[mpeg1][frame[2] >> 4] // sample_rate
