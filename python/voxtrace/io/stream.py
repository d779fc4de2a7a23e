"""Reads a recording block by block: select, mix and resample, in memory that does not grow."""

import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import BinaryIO

import numpy as np

from voxtrace import arguments, limits
from voxtrace.arguments import Floats
from voxtrace.dsp.resampling import resample
from voxtrace.errors import InputError, naming
from voxtrace.io import containers, mixing
from voxtrace.io.decoding import Decoder, Queue, plain_decoder
from voxtrace.io.paths import PathLike, open_input
from voxtrace.io.selection import Range

_BLOCK_VALUES = 2**17


class Stream:
    """The selected part of a recording as mono. After a pass, the attributes describe it.

    `source` is a path, or `(samples, sample_rate)`. `ranges` rise and do not overlap; their sound
    is joined. Channels count from 0. With `one_speaker`, a pass over channels that hold different
    speakers ends in a `RefusalError`.
    """

    sample_rate: int
    """The file's own rate."""
    channels: int
    """The file's own number of channels."""
    seconds: float
    """The duration of the selected part."""
    clipped: float
    """After `blocks`: the share of samples that sit at the extremes, in the worst channel."""

    def __init__(
        self,
        source: PathLike | tuple[Floats, int],
        *,
        channel: int | None = None,
        ranges: Sequence[Range] = ((0.0, None),),
        one_speaker: bool = False,
    ) -> None:
        self._source, self._ranges, self._one_speaker = source, ranges, one_speaker
        self._channel = None if channel is None else arguments.integer("channel", channel, 0, 999)

    def blocks(self, sample_rate: int | None = None, seconds: float = 60.0) -> Iterator[Floats]:
        """Yield blocks of `seconds` each, the last one shorter. Joined, they equal `read()`."""
        seconds = arguments.number("seconds", seconds, 0.001, limits.MAX_SECONDS)
        with self._decoder() as decoder:
            self.sample_rate, self.channels = decoder.sample_rate, decoder.channels
            rate = self.sample_rate if sample_rate is None else arguments.rate(sample_rate)
            clipping = _Clipping()
            queue = Queue(self._mono(map(clipping.measured, self._selected(decoder)), rate))
            while len(block := queue.take(max(1, round(seconds * rate)))):
                yield block
            self.clipped = clipping.share()

    def read(self, sample_rate: int | None = None) -> Floats:
        """Return all of it, in little more memory than the result takes."""
        with self._decoder() as decoder:
            self.sample_rate, self.channels = decoder.sample_rate, decoder.channels
            rate = self.sample_rate if sample_rate is None else arguments.rate(sample_rate)
            length = (decoder.frames or 0) / self.sample_rate
            seconds = sum(max(0, min(end or length, length) - start) for start, end in self._ranges)
            return joined(self._mono(self._selected(decoder), rate), round(seconds * rate))

    def file_seconds(self, most: float = limits.MAX_SECONDS) -> float:
        """The duration of the whole file, or `most` if that is less. It may have to be decoded."""
        with self._decoder() as decoder:
            decoder.skip_to(math.ceil(min(most, limits.MAX_SECONDS) * decoder.sample_rate))
            return decoder.position / decoder.sample_rate

    def _decoder(self) -> AbstractContextManager[Decoder]:
        if not isinstance(self._source, tuple):
            return decoder_for(self._source, self._channel)
        samples, sample_rate = self._source
        return closing(Decoder([samples[:, None]], sample_rate, 1))

    def _selected(self, decoder: Decoder) -> Iterator[Floats]:
        """Blocks of shape (channels, samples), of one size whatever the container."""
        rate, frame, total = self.sample_rate, self._frame(), 0
        size = frame * max(1, _BLOCK_VALUES // (frame * self.channels))
        for start, end in self._ranges:
            first, stop = round(start * rate), math.inf if end is None else round(end * rate)
            decoder.skip_to(first)
            while (wanted := int(min(size, stop - decoder.position))) > 0:
                block = decoder.read(wanted).T
                total += block.shape[1]
                if self._channel is not None:
                    block = block[self._channel - decoder.first_channel, None]
                if block.size:
                    exact = (decoder.encoding or "").startswith("PCM")
                    yield np.ascontiguousarray(block) if exact else arguments.array("it", block)
                if block.shape[1] < wanted:
                    break
            if start and decoder.position <= first < stop:
                length = decoder.position / rate
                raise InputError(f"ends at {length:.2f} s, before the selection at {start:g} s")
        if not total:
            raise InputError("holds no sound")
        self.seconds = total / rate

    def _frame(self) -> int:
        return math.ceil(mixing.FRAME_SECONDS * self.sample_rate)

    def _mono(self, blocks: Iterable[Floats], rate: int) -> Iterator[Floats]:
        if self.channels > 1 and self._channel is None:
            mono = mixing.mixed(blocks, self._frame(), self._one_speaker)
        else:
            mono = (block[0] for block in blocks)
        return mono if rate == self.sample_rate else _resampled(mono, self.sample_rate, rate)


@contextmanager
def decoder_for(source: PathLike | BinaryIO, channel: int | None = None) -> Iterator[Decoder]:
    """The one rule: libsndfile for plain PCM, G.711 and FLAC, and FFmpeg for everything else.

    `source` may be a binary stream. `channel` chooses the track in a file that has several.
    """
    if isinstance(source, str | os.PathLike):
        file, name = open_input(source), source
    else:
        file, name = io.BytesIO(source.read()), getattr(source, "name", "<stream>")
    with file, naming(name):
        try:
            layout = containers.inspect(file)
            decoder = plain_decoder(file, layout) if layout.plain else None
            if decoder is None:
                from voxtrace.io.ffmpeg import FfmpegDecoder

                decoder = FfmpegDecoder(file, layout, channel)
            with closing(decoder):
                decoder.fault = decoder.fault or layout.fault
                arguments.rate(decoder.sample_rate, "the sample rate")
                count = decoder.channels
                arguments.integer("the number of channels", count, 1, limits.MAX_CHANNELS)
                if channel and channel >= decoder.first_channel + count:
                    raise InputError(f"has no channel {channel}: it has {count}, counted from 0")
                decoder.check_length(decoder.frames or 0)
                yield decoder
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror or error}") from None


class _Clipping:
    """Counts samples at a channel's own extremes, so that later changes of gain hide nothing."""

    _TOLERANCE = 5e-4

    def __init__(self) -> None:
        self._peaks: list[Floats] = []
        self._counts: list[list[list[int]]] = []
        self._total = 0

    def measured(self, block: Floats) -> Floats:
        high, low = block.max(axis=1), block.min(axis=1)
        margin = self._TOLERANCE * (high - low)
        at_extremes = (block > (high - margin)[:, None], block < (low + margin)[:, None])
        self._peaks.append(np.stack([high, -low]))
        self._counts.append([[int(np.count_nonzero(row)) for row in side] for side in at_extremes])
        self._total += block.shape[1]
        return block

    def share(self) -> float:
        peaks = np.array(self._peaks)  # (blocks, sides, channels)
        highest = peaks.max(axis=0)
        span = highest.sum(axis=0)
        counts = (np.array(self._counts) * (peaks >= highest - self._TOLERANCE * span)).sum(axis=0)
        # Every signal touches its extremes, and the last bit of a dead channel does so all along.
        counted = (counts > 3) & (span > 0.01 * span.max())
        return float((counts * counted).sum(axis=0).max() / self._total)


def joined(blocks: Iterable[Floats], expected: int = 0) -> Floats:
    """Concatenate 1-D blocks without holding them twice. `expected` is a guess at the length."""
    arguments.within_memory("the recording", expected)
    try:
        whole, filled = np.empty(expected, np.float32), 0
        for block in blocks:
            stop = filled + len(block)
            if stop > len(whole):
                arguments.within_memory("the recording", stop)
                whole.resize(stop + stop // 16, refcheck=False)
            whole[filled:stop] = block
            filled = stop
        whole.resize(filled, refcheck=False)
    except MemoryError:
        raise InputError("does not fit in memory; select a part or a lower sample rate") from None
    return whole


def _resampled(blocks: Iterable[Floats], from_rate: int, to_rate: int) -> Iterator[Floats]:
    """Resample overlapping stretches, cut where the two sample grids meet."""
    # Two periods, so that a length of so many samples and a half rounds as it does in one piece.
    down, up = (2 * rate // math.gcd(from_rate, to_rate) for rate in (from_rate, to_rate))
    margin = math.ceil(512 / min(down, up))  # in periods of the two grids; wider than the filter
    step = max(8 * margin, 4 * _BLOCK_VALUES // max(down, up))
    parts, held, lead = [], 0, 0
    for block in blocks:
        parts.append(block)
        held += len(block)
        if held >= (lead + step + margin) * down:
            pending, done = np.concatenate(parts), held // down - margin
            yield resample(pending, from_rate, to_rate)[lead * up : done * up]
            parts, lead = [pending[(done - margin) * down :]], margin
            held = len(parts[0])
    yield resample(np.concatenate(parts), from_rate, to_rate)[lead * up :]
