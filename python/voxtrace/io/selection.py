"""The stretches of a recording to use: between two times, or from a Praat TextGrid."""

import math
from pathlib import Path
from typing import NamedTuple

from voxtrace import arguments, limits
from voxtrace.errors import InputError, naming
from voxtrace.io.paths import open_input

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

    def crop(self, start: float, end: float | None) -> "Segments":
        """The parts that lie between two times."""
        cut = (Segment(max(a, start), min(b, end or b), label) for a, b, label in self)
        return Segments(segment for segment in cut if segment.start < segment.end)

    def labelled(self, label: str | None) -> "Segments":
        """Those that bear `label`, or all if it is None."""
        return Segments(segment for segment in self if label in (None, segment.label))

    def merged(self) -> list[Range]:
        """The time that they cover, in order. Segments that touch or overlap become one."""
        spans: list[list[float]] = []
        for start, end, _ in sorted(self):
            if not spans or spans[-1][1] < start:
                spans.append([start, end])
            spans[-1][1] = max(spans[-1][1], end)
        return [time_range(start, None if end == math.inf else end) for start, end in spans]


def read_textgrid(path: Path, tier: str | None) -> Segments:
    """The intervals of `tier` that have text. `tier` may be None if there is only one."""
    with naming(path):
        tiers = _interval_tiers(path)
        name = next(iter(tiers)) if tier is None and len(tiers) == 1 else tier
        if name is None or name not in tiers:
            problem = "choose a tier" if tier is None else f'no interval tier "{tier}"'
            raise InputError(f"{problem} (found: {', '.join(tiers) or 'none'})")
    return tiers[name]


def _interval_tiers(path: Path) -> dict[str, Segments]:
    from praatio import textgrid

    open_input(path).close()
    try:
        grid = textgrid.openTextgrid(str(path), True, "silence", "rename")
    except Exception as error:  # praatio lets the errors of its string handling through
        raise InputError(
            f"is not a TextGrid in Praat's long or short text form ({error})"
        ) from None
    # praatio reads a cut file as far as it goes, but Praat's intervals reach the end of their tier.
    for last in grid.tiers[-1:]:
        reached = last.entries[-1][1] if last.entries else 0
        if isinstance(last, textgrid.IntervalTier) and reached < last.maxTimestamp - 1e-3:
            raise InputError(f'is truncated: the intervals of "{last.name}" stop at {reached:g} s')
    return {
        tier.name: Segments(Segment(*entry) for entry in tier.entries if entry.label)
        for tier in grid.tiers
        if isinstance(tier, textgrid.IntervalTier)
    }
