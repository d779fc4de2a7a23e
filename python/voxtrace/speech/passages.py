"""Takes a recording a passage at a time. Later steps add up, so memory does not grow with it."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from voxtrace import _native
from voxtrace.arguments import Floats
from voxtrace.dsp.envelope import LeakRepair
from voxtrace.io.recording import Source, as_stream
from voxtrace.io.stream import Stream
from voxtrace.speech.front_end import FrontEnd, Passage

_MOST_KEPT_PASSAGES = 6

# glibc keeps freed memory up to twice the largest block that it has seen freed, of at most 32 MiB.
# Without this one, each passage's arrays are mapped anew, which takes a sixth of an analysis.
np.empty(31 * 2**20, np.uint8)


class Placed(NamedTuple):
    """A passage, where it starts in the selection, and its samples before the front end."""

    start_seconds: float
    samples: Floats
    passage: Passage


class Speech:
    """One speaker's recording. Going over it again decodes only a long one again.

    `repair` makes the filter that each passage goes through first, from its sample rate.
    """

    def __init__(
        self, source: Source | Stream, repair: Callable[[int], LeakRepair] | None = None
    ) -> None:
        self.stream = source if isinstance(source, Stream) else as_stream(source, one_speaker=True)
        self._repair = repair
        self._kept: dict[FrontEnd, list[Placed]] = {}

    def passages(self, front_end: FrontEnd) -> Iterator[Passage]:
        """The passages that hold any sound, in order."""
        return (placed.passage for placed in self.placed(front_end))

    def placed(self, front_end: FrontEnd) -> Iterator[Placed]:
        """The same, each with its place."""
        if front_end in self._kept:
            yield from self._kept[front_end]
            return
        kept, count, repair = [], 0, self._repair and self._repair(front_end.sample_rate)
        for count, (start, samples) in enumerate(self._stretches(front_end), 1):
            mended = repair(np.ascontiguousarray(samples)[None])[0] if repair else samples
            placed = Placed(start / front_end.sample_rate, mended, front_end.passage(mended))
            yield placed
            kept += [placed] if count <= _MOST_KEPT_PASSAGES else []
        if count == len(kept):
            self._kept[front_end] = kept

    def _stretches(self, front_end: FrontEnd) -> Iterable[tuple[int, Floats]]:
        rate, seconds = front_end.sample_rate, front_end.passage_seconds
        if seconds is None:
            return [(0, self.stream.read(rate))]
        return _cut(self.stream.blocks(rate, seconds / 4), round(seconds * rate))


def _cut(blocks: Iterable[Floats], length: int) -> Iterator[tuple[int, Floats]]:
    """Stretches of `length`, and their starts. The last takes in a tail of up to a quarter more."""
    held, count, end = list[Floats](), 0, 0
    for block in blocks:
        held.append(block if count else _from_first_sound(block))
        count, end = count + len(held[-1]), end + len(block)
        if count >= length + length // 4:
            joined = np.concatenate(held)
            yield end - count, joined[:length]
            held, count = [joined[length:]], count - length
        elif not count:
            held.clear()
    if count:
        yield end - count, np.concatenate(held) if len(held) > 1 else held[0]


def _from_first_sound(block: Floats) -> Floats:
    """Silence in front must not move the frames."""
    if (first := _native.speech.first_move(np.ascontiguousarray(block))) is None:
        return block[:0]
    # Without silence in front, the first sample of sound is lost. So it is with silence too.
    return block[first + (first > 1) :]
