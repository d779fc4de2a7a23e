"""Files that mark stretches of a recording: TextGrids, RTTM, Audacity's labels, and tables."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Container, Sequence
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from voxtrace.errors import InputError, naming
from voxtrace.io import sheets
from voxtrace.io.numerals import Numerals, decimal
from voxtrace.io.paths import open_input
from voxtrace.io.selection import Segment, Segments
from voxtrace.io.selection_columns import SelectionColumns, channel_of
from voxtrace.io.textgrid import is_textgrid, parse_textgrid

_RTTM_LINE = re.compile(rb"(?m)^\W*(SPEAKER|SPKR-INFO)[ \t]+\S+[ \t]+\S+[ \t]+(<NA>|[-.\d])")
# Ids and names should have no spaces, but those made from file names and labels often do.
_RTTM_TURN = re.compile(
    r"(?P<file>.+?) (?P<channel>\S+) (?P<start>[-.\d]\S*) (?P<duration>[-.\d]\S*) [^-.\d]\S* \S+ "
    r"(?P<name>.+?)(?: (?:<?NA>?|\d*\.\d+)){0,2}"
)
_START = {"start": (r"(start|begin|onset|offset|from|[tx]min)(_?(time|ms|s|sec\w*))?(_.*)?",)}
_TABLE_COLUMNS = {
    "label": ("speaker", "speaker_?id", "annotation", "name", "text"),
    "tier": (),
    "file": ("path", "file_?(id|name|path)", "recording(_?id)?"),
}


class Annotation(NamedTuple):
    """What such a file says of one recording."""

    segments: Segments
    end: float | None = None
    """The length of the recording that it was made for, if it says so."""
    other_id: str | None = None
    """The name of that recording, if it is not this one's."""


def read_annotation(
    path: Path, ids: Sequence[str], tier: str | None = None, channel: int | None = None
) -> Annotation:
    """Read a file of any of these kinds, for the recording that goes by one of `ids`."""
    with naming(path):
        if _is_textgrid(path):
            grid = parse_textgrid(sheets.read_bytes(path))
            return Annotation(grid.tier(tier), grid.end)
        if tier is not None:
            raise InputError(f'is not a TextGrid, so it has no tier "{tier}"; choose by label')
        files = _turns(path)
        file_id = own_id(files, ids)
        if file_id is None and len(files) > 1:
            raise InputError(f'has no line for "{ids[0]}" (found: {sheets.listing(files)})')
        channels = files[next(iter(files)) if file_id is None else file_id]
        segments = Segments(x for turns in _of_channel(channels, channel) for x in turns)
        return Annotation(segments, None, next(iter(files)) if file_id is None else None)


Turns = dict[int | None, list[Segment]]
"""The segments of one file, by their channel as it is written."""


def file_ids(path: Path) -> set[str]:
    """The recordings that a file names. A TextGrid and Audacity's labels name none."""
    return set() if _is_textgrid(path) else set(_turns(path)) - {""}


def own_id(written: Container[str], ids: Sequence[str]) -> str | None:
    """The most exact of a recording's `ids` that is among those `written` in a file."""
    spellings = (x for name in ("", *reversed(ids)) for x in (name, "_".join(name.split())))
    return next((name for name in spellings if name in written), None)


def _is_textgrid(path: Path) -> bool:
    return path.suffix.lower() == ".textgrid" or is_textgrid(sheets.head(path, 2**8))


def _turns(path: Path) -> dict[str, Turns]:
    """The lines of RTTM, labels or a table by file id, which is empty where there is none."""
    with open_input(path) as file:
        status = os.fstat(file.fileno())
        return _turns_by_file(path, (status.st_size, status.st_ctime_ns, file.read(2**16)))


@lru_cache(maxsize=2)
def _turns_by_file(path: Path, version: object) -> dict[str, Turns]:
    """Remembered, since one RTTM may serve thousands of recordings."""
    if _RTTM_LINE.search(sheets.head(path, 2**14)):
        rows = _rttm(path)
    elif sheets.has_header(path, _START) and not re.match(rb"\W*\d", sheets.head(path, 80)):
        rows = _table(path)
    else:
        rows = _labels(path)
    files = defaultdict[str, Turns](lambda: defaultdict(list))
    for file_id, channel, segment in rows:
        files[file_id][channel].append(segment)
    if not files:
        raise InputError(f"{path}: marks no stretch of time")
    # An id may be written as a path, of which the stem then serves too unless others share it.
    stems = defaultdict[str, list[str]](list)
    for file_id in files:
        if re.search(r"[/\\]|\.[a-zA-Z]\w{1,3}$", file_id):
            stems[PureWindowsPath(file_id).stem].append(file_id)
    for stem, (file_id, *others) in stems.items():
        if not others and stem not in files:
            files[stem] = files.pop(file_id)
    return dict(files)


def _of_channel(channels: Turns, channel: int | None) -> list[list[Segment]]:
    """Most writers put 1 on every line, so only lines of several channels can tell them apart."""
    if channel is None or len(channels) == 1:
        return list(channels.values())
    return [channels.get(channel if 0 in channels else channel + 1, [])]


Row = tuple[str, int | None, Segment]


def _rttm(path: Path) -> list[Row]:
    rows = list[Row]()
    for number, line in enumerate(sheets.read_lines(path), 1):
        kind, *words = line.split() or [";;"]
        if kind != "SPEAKER" and re.fullmatch("[A-Z_/-]+|(;;|#).*", kind):
            continue
        turn = _RTTM_TURN.fullmatch(" ".join(words)[:1000]) if kind == "SPEAKER" else None
        start, duration = map(decimal, turn.group("start", "duration") if turn else ("", ""))
        if not (turn and math.isfinite(start + duration) and duration >= 0):
            raise InputError(
                f"{path}, line {number}: is not SPEAKER, file, channel, start, duration, <NA>, "
                "<NA> and name"
            )
        segment = Segment(start, start + duration, turn["name"])
        rows.append((turn["file"], channel_of(turn["channel"]), segment))
    return rows


def _labels(path: Path) -> list[Row]:
    """Audacity follows a label with a line of frequencies, which starts with a backslash."""
    lines = enumerate(map(_label_cells, sheets.read_lines(path)), 1)
    labels = [(number, cells) for number, cells in lines if any(cells) and cells[0] != "\\"]
    numerals, rows = Numerals(cell for _, cells in labels for cell in cells[:2]), list[Row]()
    for number, cells in labels:
        with naming(f"{path}, line {number}"):
            start, end = map(numerals.seconds, (*cells, "")[:2])
            if not -math.inf < start <= end < math.inf:
                raise InputError(
                    f'"{" ".join(cells)[:40]}" is not a start, an end and a label, as in '
                    "Audacity's labels; nor is this RTTM or a TextGrid"
                )
        rows.append(("", None, Segment(start, end, " ".join(cells[2:]).strip())))
    return rows


def _label_cells(line: str) -> list[str]:
    """Audacity writes tabs; a spreadsheet or a script may have left another separator."""
    separator = re.match(r'[^\t;a-z]*([\t;])|[\d.:"]*(,)[\d.:"]*(?:,|$)', line)
    mark = (separator[1] or separator[2]) if separator else " "
    return [cell.strip() for cell in sheets.cells_in(line.strip(" "), mark)]


def _table(path: Path) -> list[Row]:
    sheet = sheets.read_sheet(path, _TABLE_COLUMNS, (), also=_START)
    times, rows = SelectionColumns(sheet, sheet.others), list[Row]()
    for row in range(len(sheet.lines)):
        cells = {name: column[row].strip() for name, column in sheet.columns.items()}
        with naming(sheet.place(row)):
            if row in sheet.faults:
                raise InputError(sheet.faults[row])
            if "end" not in (part := times.of_row(row)):
                raise InputError("has no end and no duration")
        label = cells.get("label", cells.get("tier", ""))
        channel = part["channel"] + 1 if "channel" in part else None
        segment = Segment(part.get("start", 0), part["end"], label)
        rows.append((cells.get("file", ""), channel, segment))
    return rows
