"""Compressed audio and the sound of video, through PyAV, on the recording's true timeline."""

import re
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import accumulate, chain, islice
from typing import Any, BinaryIO, cast

import av
import numpy as np

from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.containers import CUT, DAMAGED, Layout
from voxtrace.io.decoding import Decoder
from voxtrace.io.surroundings import (
    JOINED,
    LEAST_UNEXPLAINED,
    next_header,
    read_at,
    starts_stream,
    window,
)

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
# Bare frames. FFmpeg makes up their timestamps, wrongly once the rate has changed.
_UNTIMED = ("aac", "ac3", "eac3", "loas", "mp3")
_MISCOUNTED = ("g722", "g726", "speex")  # AVI takes each of their packets for much more time
_PACKETS_PER_PROBE = 16
_PADDING_BYTES = 2  # by which frames of a constant rate differ
_LONGEST_FRAME = 2**13  # in bytes
_UNDECODABLE = f"{DAMAGED} or truncated, or has a second file or other data after its sound"
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
# Zeros where frames should be. The MP3 decoder passes over them, and the time they stood for.
_ERASED = re.compile(rb"\0{24,}\xff")

_FAILURES = (av.FFmpegError, IndexError)  # the second when a stream appears halfway

Container = av.container.InputContainer
Piece = av.AudioFrame | float
"""Decoded sound, or so many seconds of silence."""


class FfmpegDecoder(Decoder):
    """One audio track, at the rate of its first frame and with the channels of its widest.

    `headerless` is FFmpeg's name for a format that the contents do not show, and its rate.
    """

    def __init__(
        self, layout: Layout, channel: int | None, headerless: tuple[str, int | None] | None = None
    ) -> None:
        self._layout, self._channel, self._headerless = layout, channel, headerless
        self._pieces, lead = self._all_parts(), 0.0
        for first in self._pieces:
            if isinstance(first, av.AudioFrame):
                break
            lead += first
        else:
            raise InputError(self.fault or "holds no sound")
        channels = max(first.layout.nb_channels, *self._later_channels())
        blocks = self._converted(chain([lead, first], self._pieces))
        super().__init__(blocks, first.sample_rate, channels)

    def close(self) -> None:
        self._pieces.close()

    def _opened(self, part: BinaryIO) -> Container:
        name, rate = self._headerless or (None, None)
        options = _SEALED | ({"format_whitelist": name} if name else {})
        if rate:
            options["sample_rate"] = str(rate)
        if self._layout.open_ended and re.match(
            rb"(?s)(RIFF|RF64|BW64)....WAVE", read_at(part, 0, 12)
        ):
            options["ignore_length"] = "1"
        file = window(part, 0, part.seek(0, 2))
        try:
            return cast(Container, av.open(file, "r", name, container_options=options, **_ANY_TAGS))
        except (av.FFmpegError, OSError, ValueError):
            unknown = "is not a recording in a format that voxtrace reads, or its header is damaged"
            raise InputError(self._layout.fault or unknown) from None

    def _all_parts(self) -> Generator[Piece, None, None]:
        for number, part in enumerate(self._layout.parts):
            try:
                with self._opened(part) as container:
                    yield from self._timed(container, self._track(container))
            except InputError:
                if not number:
                    raise
                self.fault = self._layout.fault or DAMAGED
            if self.fault:
                return
        self.fault = self._layout.fault

    def _later_channels(self) -> Iterator[int]:
        """The channels of frames from all along a stream that is free to change them."""
        yield 0
        if len(self._layout.parts) > 1 or self._may_change:
            for part in self._layout.parts:
                with suppress(InputError, *_FAILURES), self._opened(part) as container:
                    packets = container.demux(self._track(container))
                    for packet in islice(packets, 0, None, _PACKETS_PER_PROBE):
                        with suppress(av.FFmpegError):
                            yield from (frame.layout.nb_channels for frame in packet.decode())

    def _track(self, container: Container) -> av.AudioStream:
        channel = self._channel
        tracks: list[av.AudioStream] = [t for t in container.streams.audio if t.codec_context]
        if not tracks:
            raise InputError(self._layout.fault or "has no sound track that can be decoded")
        starts = list(accumulate((track.codec_context.channels for track in tracks), initial=0))
        if len(tracks) > 1 and (channel is None or channel >= starts[-1]):
            raise InputError(
                f"has {len(tracks)} sound tracks; choose one of their channels with --channel "
                f"(0 to {starts[-1] - 1})"
            )
        index = sum(start <= (channel or 0) for start in starts[1:-1])
        self.first_channel, self.tracks = starts[index], len(tracks)
        codec = tracks[index].codec_context
        self.encoding = _ENCODINGS.get(codec.name.removesuffix("le").removesuffix("be"))
        self.codec = f"{codec.name} in {container.format.name}"
        may_be_joined = container.format.name in _UNTIMED and self._layout.open_ended
        self._may_change = may_be_joined or container.format.name in ("flv", "mpeg", "mpegts")
        if codec.name == "flac":
            codec.options = {"err_detect": "crccheck+explode"}
        return tracks[index]

    def _decoded(self, container: Container, track: av.AudioStream) -> Iterator[Piece]:
        """Decode up to the end or the first fault."""
        codec, name = track.codec_context, track.codec_context.codec.canonical_name
        bare_mp3 = name == container.format.name == "mp3"
        last_two, decoded = deque[Any](maxlen=2), range(0)
        try:
            for number, packet in enumerate(container.demux(track)):
                last_two.extend([packet] if packet.size else [])
                if bare_mp3 and number and _ERASED.match(bytes(packet)):
                    self.fault = DAMAGED
                    return
                try:
                    if name in _AMR_BYTES and packet.size:
                        yield from _amr(codec, packet, _AMR_BYTES[name])
                    else:
                        yield from codec.decode(packet)
                    if packet.pos:
                        decoded = range(packet.pos, packet.pos + packet.size)
                except av.InvalidDataError:
                    mid_frame = not number and container.format.name in _BROADCASTS
                    tag = container.format.name in _UNTIMED and bytes(packet).startswith(_TAGS)
                    if not mid_frame and not tag and any(bytes(packet)):  # zeros are padding
                        raise
        except _FAILURES:
            if not decoded or not self._is_trailer(container, decoded.stop):
                self.fault = self._layout.fault or _UNDECODABLE
        is_settled = self.fault or self._layout.ragged or len(last_two) < 2
        if not is_settled and _ends_mid_frame(container.format.name, codec, *last_two):
            self.fault = CUT
        unread = (self._layout.parts[0], decoded.start, container.size or 0)
        if self._layout.open_ended and decoded and next_header(*unread):
            self.fault = JOINED

    def _is_trailer(self, container: Container, offset: int) -> bool:
        """Whether what cannot be decoded from `offset` on is only a few bytes behind the sound."""
        left = (container.size or 0) - offset
        if self._layout.ragged:
            return left <= _LONGEST_FRAME
        is_frame = starts_stream(self._layout.parts[0], offset)
        return container.format.name in _UNTIMED and left < LEAST_UNEXPLAINED and not is_frame

    def _timed(self, container: Container, track: av.AudioStream) -> Iterator[Piece]:
        """Add the silences that only the timestamps show."""
        start = container.start_time
        in_step = len(container.streams) > 1 and start is not None
        origin = (start or 0) / av.time_base if in_step else None
        miscounted = container.format.name == "avi" and track.codec_context.name in _MISCOUNTED
        elapsed, is_timed = 0.0, container.format.name not in _UNTIMED and not miscounted
        for piece in self._decoded(container, track):
            if isinstance(piece, float):
                elapsed += piece
                yield piece
                continue
            if piece.pts is None and container.format.name == "flac":
                self.fault = _UNDECODABLE  # FFmpeg joins a bad frame to its neighbour, and goes on
                return
            if piece.pts is not None and is_timed:
                time = piece.pts * float(track.time_base or 0)
                if origin is None or time - origin < elapsed - 1:  # a joined file starts anew
                    origin = time - elapsed
                if (gap := time - origin - elapsed) > _LEAST_GAP_SECONDS:
                    elapsed += gap
                    yield gap
            elapsed += piece.samples / piece.sample_rate
            yield piece

    def _converted(self, pieces: Iterator[Piece]) -> Iterator[Floats]:
        """Gather frames into batches first, because converting them one by one is slow."""
        queue, resampler, form = av.AudioFifo(), av.AudioResampler(), None

        def drained(finish: bool) -> Iterator[Floats]:
            batches = [queue.read()] if queue.samples else []
            try:
                for batch in [*batches, None] if finish and form else batches:
                    for frame in resampler.resample(batch):
                        block = np.asarray(frame.to_ndarray(), np.float32).reshape(
                            frame.samples, -1
                        )
                        if block.shape[1] < self.channels:  # a mono stretch of a stereo stream
                            block = block[:, np.arange(self.channels) % block.shape[1]]
                        yield block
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
                if (channels := piece.layout.nb_channels) > self.channels:
                    self.fault = f"changes from {self.channels} to {channels} channels"
                    break
                yield from drained(finish=True)
                queue, form = av.AudioFifo(), new_form
                resampler = av.AudioResampler("flt", piece.layout, self.sample_rate)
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


def _ends_mid_frame(container: str, codec: av.AudioCodecContext, before: Any, last: Any) -> bool:
    """Whether the last frame is too short, in the formats whose decoders pass over that."""
    frame = bytes(last)
    if container == codec.codec.canonical_name == "mp3":
        if len(frame) < 4 or frame[0] != 0xFF or not codec.sample_rate:
            return False
        mpeg1 = frame[1] >> 3 & 1
        kilobits = _MP3_KILOBITS[mpeg1][frame[2] >> 4]
        return len(frame) < (72_000 << mpeg1) * kilobits // codec.sample_rate
    # A broadcast is simply switched off, so a transport stream may end with any packet.
    if container in ("ac3", "eac3", "mp3", "mpeg") and codec.name in ("ac3", "eac3", "mp2"):
        return frame[:1] == bytes(before)[:1] and len(frame) < before.size - _PADDING_BYTES
    return False
