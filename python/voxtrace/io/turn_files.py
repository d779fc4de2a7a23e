"""Writes labelled stretches in the forms that other programs edit, and `annotations` reads back."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from voxtrace.errors import InputError
from voxtrace.io.atomic import atomic_path
from voxtrace.io.paths import PathLike
from voxtrace.io.recording import Recording
from voxtrace.io.selection import Segment, Segments

RttmKey = tuple[str, int]
"""A file id, and a channel counted from 1."""


def rttm_keys(recordings: Sequence[Recording]) -> list[RttmKey]:
    """What one RTTM calls each: its stem or, if files share one, its folder and name."""
    files = {os.path.realpath(recording.path): _word(recording.ids[0]) for recording in recordings}
    users = Counter(files.values())
    keys = [
        (_word(r.ids[0 if users[_word(r.ids[0])] <= 1 else -1]), (r.channel or 0) + 1)
        for r in recordings
    ]
    for (file_id, _), count in Counter(keys).items():
        if count > 1:
            raise InputError(
                f'{count} inputs would all be "{file_id}" in an RTTM; give each its own'
            )
    return keys


def write_rttm(
    path: PathLike, files: Iterable[tuple[RttmKey, Segments]], inputs: Iterable[Any] = ()
) -> None:
    """Write a SPEAKER line for each segment of each file."""
    lines = (
        f"SPEAKER {_word(file_id)} {channel} {start:.3f} {end - start:.3f} <NA> <NA> "
        f"{_word(label) or '<NA>'} <NA> <NA>"
        for (file_id, channel), segments in files
        for start, end, label in segments
    )
    _write(path, lines, inputs)


def write_labels(path: PathLike, segments: Segments, inputs: Iterable[Any] = ()) -> None:
    """Write a label track for Audacity."""
    lines = (f"{a:.6f}\t{b:.6f}\t{' '.join(label.split())}" for a, b, label in segments)
    _write(path, lines, inputs)


def write_textgrid(
    path: PathLike, segments: Segments, seconds: float, inputs: Iterable[Any] = ()
) -> None:
    """Write one tier, "voices", in Praat's long form, for a recording that lasts `seconds`."""
    intervals, reached = list[Segment](), 0.0
    for segment in sorted(segments.crop(0, seconds)):
        if segment.start < reached:
            raise InputError(f"{path}: a tier cannot hold the overlap at {segment.start:g} s")
        intervals += [Segment(reached, segment.start), segment]
        reached = segment.end
    intervals = [x for x in (*intervals, Segment(reached, seconds)) if x.start < x.end]
    span = ["xmin = 0", f"xmax = {seconds}"]
    tier = ['class = "IntervalTier"', 'name = "voices"', *span]
    tier += [f"intervals: size = {len(intervals)}"]
    for number, (start, end, label) in enumerate(intervals, 1):
        text = label.replace('"', '""')
        tier += [f"intervals [{number}]:", f"    xmin = {start}", f"    xmax = {end}"]
        tier += [f'    text = "{text}"']
    head = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span]
    head += ["tiers? <exists>", "size = 1", "item []:", "    item [1]:"]
    _write(path, [*head, *(8 * " " + line for line in tier)], inputs)


def _word(text: str) -> str:
    return "_".join(text.split())


def _write(path: PathLike, lines: Iterable[str], inputs: Iterable[Any]) -> None:
    with atomic_path(path, inputs) as temporary:
        text = "".join(f"{line}\n" for line in lines)
        temporary.write_text(text, "utf-8", "backslashreplace", newline="\n")
