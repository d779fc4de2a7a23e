"""The stretches of a recording to use, and the names that they bear."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from voxtrace import arguments, limits
from voxtrace.errors import InputError

Range = tuple[float, float | None]
"""From one time to another in seconds; None is the end of the recording."""


def time_range(start: float | None, end: float | None) -> Range:
    """Check a start and an end in seconds, either of which may be missing."""
    first = 0.0 if start is None else arguments.number("start", start, 0, limits.MAX_SECONDS)
    last = None if end is None else arguments.number("end", end, 0, limits.MAX_SECONDS)
    if last is not None and last <= first:
        raise InputError(f"end ({last:g} s) must come after start ({first:g} s)")
    return first, last


class Segment(NamedTuple):
    """A stretch of a recording in seconds. An infinite `end` is the end of the recording."""

    start: float
    end: float
    label: str = ""


class Segments(tuple[Segment, ...]):
    """Labelled stretches of one recording, which may overlap.

    >>> turns = Segments([Segment(0, 4, "ann"), Segment(4, 6, "bob"), Segment(5, 9, "ann")])
    >>> turns.labelled("ann").crop(1, 7).merged()
    [(1.0, 4.0), (5.0, 7.0)]
    """

    @classmethod
    def of(cls, stretches: Iterable[Sequence[Any]]) -> "Segments":
        """Check a caller's (start, end) or (start, end, label) tuples."""
        try:
            segments = [Segment(*stretch) for stretch in stretches]
        except TypeError:
            raise InputError("segments must be a file, or a list of (start, end, label)") from None
        for start, end, _ in segments:
            first = arguments.number("a segment's start", start)
            arguments.number("a segment's end", first if end == math.inf else end, first)
        return cls(Segment(start, end, str(label)) for start, end, label in segments)

    def __repr__(self) -> str:
        return repr([tuple(segment) for segment in self])

    def crop(self, start: float, end: float | None) -> "Segments":
        """The parts that lie between two times."""
        cut = (Segment(max(a, start), min(b, end or b), label) for a, b, label in self)
        return Segments(segment for segment in cut if segment.start < segment.end)

    def labelled(self, label: str | None) -> "Segments":
        """Those that bear `label`, or all if it is None."""
        wanted = name_of(label)
        return Segments(x for x in self if label is None or name_of(x.label) == wanted)

    def merged(self) -> list[Range]:
        """The time that they cover, in order. Segments that touch or overlap become one."""
        spans: list[list[float]] = []
        for start, end, _ in sorted(self):
            if not spans or spans[-1][1] < start:
                spans.append([start, end])
            spans[-1][1] = max(spans[-1][1], end)
        return [time_range(start, None if end == math.inf else end) for start, end in spans]


def name_of(text: str | None) -> str | None:
    """One spelling for names that look alike, so that a speaker is never split in two."""
    return " ".join(unicodedata.normalize("NFC", text).split()) if text else None
