"""Reads a recording block by block: select, mix and resample, in memory that does not grow."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import accumulate, chain

import numpy as np

from voxtrace import _native, arguments, limits
from voxtrace.arguments import Floats
from voxtrace.dsp.resampling import resample
from voxtrace.errors import InputError
from voxtrace.io import mixing
from voxtrace.io.decoding import Decoder, Queue
from voxtrace.io.formats import check_rate, decoder_for
from voxtrace.io.paths import PathLike, Version, check_unchanged, version_of
from voxtrace.io.selection import Range, Segment, Segments

_BLOCK_VALUES = 2**17
_MOST_HELD_VALUES = 2**24


class Stream:
    """The selected part of a recording as mono. After a pass, the attributes describe it.

    `source` is a path, or `(samples, sample_rate)`. `ranges` rise and do not overlap; their sound
    is joined. Channels count from 0. With `one_speaker`, the clearest channel stands for all, and
    a pass over channels that hold different speakers ends in a `RefusalError`. A file that changes
    during or between passes is refused.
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
        self._version: Version = None

    def blocks(self, sample_rate: int | None = None, seconds: float = 60.0) -> Iterator[Floats]:
        """Yield blocks of `seconds` each, the last one shorter. Joined, they equal `read()`."""
        seconds = arguments.number("seconds", seconds, 0.001, limits.MAX_SECONDS)
        with self._watched(), self._decoder() as decoder:
            rate, clipping = self._begin(decoder, sample_rate), _Clipping()
            queue = Queue(self._mono(map(clipping.measured, self._selected(decoder)), rate))
            while len(block := queue.take(max(1, round(seconds * rate)))):
                yield block
            self.clipped = clipping.share()

    def pieces(self, sample_rate: int | None = None) -> Iterator[Floats]:
        """Like `blocks`, but of any length as they come, and without measuring them."""
        with self._watched(), self._decoder() as decoder:
            rate = self._begin(decoder, sample_rate)
            yield from self._mono(self._selected(decoder), rate)

    def read(self, sample_rate: int | None = None) -> Floats:
        """Return all of it, in little more memory than the result takes."""
        if not self._one_speaker and self._version is None:  # a plain load, which has one pass
            return self._read(sample_rate)
        with self._watched():
            return self._read(sample_rate)

    def _read(self, sample_rate: int | None) -> Floats:
        with self._decoder() as decoder:
            rate = self._begin(decoder, sample_rate)
            length = (decoder.frames or 0) / self.sample_rate
            seconds = sum(max(0, min(end or length, length) - start) for start, end in self._ranges)
            return _joined(self._mono(self._selected(decoder), rate), round(seconds * rate))

    def _begin(self, decoder: Decoder, sample_rate: int | None) -> int:
        self.sample_rate, self.channels = decoder.sample_rate, decoder.channels
        return self.sample_rate if sample_rate is None else arguments.rate(sample_rate)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        if isinstance(self._source, tuple):
            yield
            return
        self._version = self._version or version_of(self._source)
        yield
        check_unchanged(self._source, self._version)

    def part(self, ranges: Sequence[Range]) -> "Stream":
        """Other times of the same file and channel, which must still not change."""
        part = Stream(
            self._source, channel=self._channel, ranges=ranges, one_speaker=self._one_speaker
        )
        part._version = self._version
        return part

    def in_file(self, segments: Iterable[Segment]) -> Segments:
        """Turn times in the selected part into times in the file, rounded to milliseconds."""
        ranges = [(start, math.inf if end is None else end) for start, end in self._ranges]
        joins = [0.0, *accumulate(end - start for start, end in ranges)]
        moved = []
        for start, end, label in segments:
            for i in range(bisect(joins, start) - 1, min(bisect(joins, end), len(ranges))):
                edges = max(start, joins[i]), min(end, joins[i + 1])
                first, last = (round(float(x + ranges[i][0] - joins[i]), 3) for x in edges)
                moved += [Segment(first, last, label)] if first < last else []
        return Segments(moved)

    def in_part(self, seconds: float) -> float:
        """Turn a time in the file into a time in the selected part."""
        return sum(max(0, min(seconds, end or math.inf) - start) for start, end in self._ranges)

    def file_seconds(self, most: float = limits.MAX_SECONDS) -> float:
        """The duration of the whole file, or `most` if that is less. It may have to be decoded."""
        with self._decoder() as decoder:
            decoder.skip_to(math.ceil(min(most, limits.MAX_SECONDS) * decoder.sample_rate))
            return decoder.position / decoder.sample_rate

    def _decoder(self) -> AbstractContextManager[Decoder]:
        if not isinstance(self._source, tuple):
            return decoder_for(self._source, self._channel)
        samples, sample_rate = self._source
        check_rate(sample_rate)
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
        if self.channels == 1 or self._channel is not None:
            mono: Iterator[Floats] = (block[0] for block in blocks)
        elif self._one_speaker:
            mono = mixing.clearest(blocks, self._frame())
        else:
            mono = mixing.averaged(blocks)
        return mono if rate == self.sample_rate else _resampled(mono, self.sample_rate, rate)


class _Clipping:
    """Counts samples at a channel's own extremes, so that later changes of gain hide nothing."""

    _TOLERANCE = 5e-4
    _BY_CHANCE = 3

    def __init__(self) -> None:
        self._blocks: list[list[tuple[list[float], list[int]]]] = []
        self._total = 0

    def measured(self, block: Floats) -> Floats:
        self._blocks.append(_native.speech.peaks(block, self._TOLERANCE))
        self._total += block.shape[1]
        return block

    def share(self) -> float:
        if sum(max(counts) for block in self._blocks for _, counts in block) <= self._BY_CHANCE:
            return 0.0
        # Each is (blocks, sides, channels).
        peaks, counts = np.array(self._blocks).transpose(2, 0, 3, 1)
        highest = peaks.max(axis=0)
        span = highest.sum(axis=0)
        counts = (counts * (peaks >= highest - self._TOLERANCE * span)).sum(axis=0)
        # Every signal touches its extremes, and the last bit of a dead channel does so all along.
        counted = (counts > self._BY_CHANCE) & (span > 0.01 * span.max())
        return float((counts * counted).sum(axis=0).max() / self._total)


def counted(read: Callable[[], Iterator[Floats]]) -> tuple[int, Iterable[Floats]]:
    """The length along the last axis of the blocks that `read` gives, and the blocks.

    Those of a long recording are not kept, but read a second time.
    """
    held, rest = _first_part(read())
    length = sum(block.shape[-1] for block in chain(held, rest or []))
    return length, read() if rest else held


def in_one_array(blocks: Iterator[Floats]) -> Floats:
    """Join 1-D blocks. Many go to a temporary file, of which the system holds what it can spare."""
    held, rest = _first_part(blocks)
    if not rest:
        return np.concatenate(held)
    from tempfile import TemporaryFile

    try:
        with TemporaryFile() as file:
            file.writelines(np.ascontiguousarray(block).data for block in chain(held, rest))
            file.flush()
            return np.memmap(file, np.float32, "r")
    except OSError as error:
        raise InputError(f"needs more room in the temporary folder: {error.strerror}") from None


def _first_part(blocks: Iterator[Floats]) -> tuple[list[Floats], Iterator[Floats] | None]:
    """As many blocks as may be held, and the rest unless those were all."""
    held, values = [], 0
    for block in blocks:
        held.append(block)
        if (values := values + block.size) > _MOST_HELD_VALUES:
            return held, blocks
    return held, None


def _joined(blocks: Iterable[Floats], expected: int = 0) -> Floats:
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
