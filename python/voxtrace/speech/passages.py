"""Takes a recording a passage at a time. Later steps add up, so memory does not grow with it."""

from collections.abc import Iterable, Iterator

import numpy as np

from voxtrace.arguments import Floats
from voxtrace.io.recording import Source, as_stream
from voxtrace.speech.front_end import FrontEnd, Passage

_MOST_KEPT_PASSAGES = 6


class Speech:
    """One speaker's recording. Going over it again decodes only a long one again."""

    def __init__(self, source: Source) -> None:
        self.stream = as_stream(source, one_speaker=True)
        self._kept: dict[FrontEnd, list[Passage]] = {}

    def passages(self, front_end: FrontEnd) -> Iterator[Passage]:
        """The passages that hold any sound, in order."""
        if front_end in self._kept:
            yield from self._kept[front_end]
            return
        passages, count = [], 0
        for count, samples in enumerate(self._stretches(front_end), 1):
            yield (passage := front_end.passage(samples))
            passages += [passage] if count <= _MOST_KEPT_PASSAGES else []
        if count == len(passages):
            self._kept[front_end] = passages

    def _stretches(self, front_end: FrontEnd) -> Iterable[Floats]:
        rate, seconds = front_end.sample_rate, front_end.passage_seconds
        if seconds is None:
            return [self.stream.read(rate)]
        return _cut(self.stream.blocks(rate, seconds / 4), round(seconds * rate))


def _cut(blocks: Iterable[Floats], length: int) -> Iterator[Floats]:
    """Stretches of `length`. The last takes in a tail of up to a quarter more."""
    held = np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else _from_first_sound(block)
        if len(held) >= length + length // 4:
            yield held[:length]
            held = held[length:]
    if len(held):
        yield held


def _from_first_sound(block: Floats) -> Floats:
    """Silence in front must not move the frames."""
    moved = np.abs(block - block[0]) > 1e-6 * np.ptp(block)
    return block[int(moved.argmax()) :] if moved.any() else block[:0]
