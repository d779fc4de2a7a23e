"""The columns of a table that choose a time or a channel. Each is used, or refused by name."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from voxtrace import limits
from voxtrace.errors import InputError
from voxtrace.io.numerals import UNITS, Numerals
from voxtrace.io.selection import time_range
from voxtrace.io.sheets import Sheet, plain_heading

_ROLES = {
    "start": "start|begin|beginning|beg|onset|from|[tx]min",
    "end": "end|stop|finish|to|until|[tx]max",
    "offset": "offset",
    "duration": "duration|dur",
}
# ELAN's headings, in which "ss.msec" means seconds with three decimals.
_UNITS = UNITS | {"": 1.0, "ssmsec": 1.0, "ssms": 1.0}
_CLOCK_HEADING = "(?:h?h)?mm?ss?(?:ms|msec|mmm|s+|f+)?"
_TIME_HEADING = re.compile(
    "(?:seg|segment|utt|utterance|turn|clip|selection|time|t)?"
    f"(?:{'|'.join(f'(?P<{role}>{words})' for role, words in _ROLES.items())})"
    f"(?:time|at)?(?:in)?(?:(?P<unit>{'|'.join(_UNITS)})|(?P<clock>{_CLOCK_HEADING}))"
)
_CHANNEL_HEADING = re.compile("(?:audio)?(channel|chan|ch|side|track)(?:id|index|idx|no|number)?")
_SIDES = {**dict.fromkeys(("a", "l", "left"), 0), **dict.fromkeys(("b", "r", "right"), 1)}
# These match a heading's words, with an underscore before and after each.
_SUSPECT_HEADING = re.compile(
    r"_(start|begin|onset|offset|end(?!o)|stop(?!_?word)|finish|anfang|d[ée]but|inicio)"
    r"|_(until|fin|von|bis|seek|skip|chan|channel|ch|[ck]anal|side|track)[_\d]"
    r"|_(from|to|in|out)_?(s|sec\w*|ms|pos|point|sample|frame)?_$"
    r"|^_(t_?([012]|on|off)|st|et|ss|first|last)_(sample_|frame_|sec\w*)?$|开始|结束|開始|終了"
)
_MOMENT_HEADING = re.compile(r"_[a-z]?time(?!_?zone)")
_LENGTH_HEADING = re.compile(r"_(dur|len|sec|ms_$)")
_RANGE_HEADING = re.compile(r"time|segment|interval|range|span|select|region|part|excerpt|second")
_TIME = r"\d[\d.,:]* ?[a-z]{0,4}"
_RANGE = rf"[\[(]?{_TIME}( *(-+|\u2013|\.\.|to|;|, ) *| +){_TIME}[\])]?([;, ].*)?"
_DATE = r"(\d{4}([-./])\d\d?\2\d\d?|\d\d?([-./])\d\d?\3\d{2,4})([ t].*)?"
_UNKNOWN = ("na", "n/a", "nan", "-")
_ROUNDING_SECONDS = 0.051


class _Column(NamedTuple):
    role: str
    heading: str
    cells: list[str]
    unit: float = 1.0
    """In seconds. NaN if only hours:minutes:seconds will do."""


class SelectionColumns:
    """Reads `start`, `end` and `channel` from the columns that a sheet's reader did not name."""

    def __init__(self, sheet: Sheet, columns: Sequence[tuple[str, list[str]]], prefix: str = ""):
        """`columns` are headings, which start with `prefix`, and their cells."""
        filled = [(heading, cells) for heading, cells in columns if any(map(str.strip, cells))]
        self._columns, unknown = list[_Column](), []
        for heading, cells in filled:
            name = plain_heading(heading).removeprefix(prefix)
            if column := _recognised(name.replace("_", ""), heading, cells):
                self._columns.append(column)
            else:
                unknown.append((_words(heading), heading, cells))
        try:
            self._settle_offset()
            roles = {column.role for column in self._columns}
            moments = sum(bool(_MOMENT_HEADING.search(words)) for words, _, _ in unknown)
            for words, heading, cells in unknown:
                if _looks_like_selection(words, cells, roles, moments):
                    raise InputError(
                        f'the column "{heading}" looks like a selection, but is none that can be '
                        "read. Give start and end (in seconds) and channel, or rename it"
                    )
        except InputError as error:
            raise InputError(f"{sheet.path}: {error}") from None
        times = (column.cells for column in self._columns if column.role != "channel")
        self._numerals = Numerals(set(itertools.chain(*times)), sheet.delimiter)

    @property
    def used(self) -> dict[str, list[str]]:
        """The cells of each column that selects something, by its heading."""
        return {column.heading: column.cells for column in self._columns}

    def of_row(self, row: int) -> dict[str, Any]:
        """Those of the fields `start`, `end` and `channel` that the row gives."""
        values: dict[str, Any] = {}
        headings: dict[str, str] = {}
        for column in self._columns:
            text = column.cells[row].strip()
            if text and not (column.role == "duration" and text.casefold() in _UNKNOWN):
                value = self._value(column, text)
                first = headings.setdefault(column.role, column.heading)
                if abs(values.setdefault(column.role, value) - value) > _ROUNDING_SECONDS:
                    raise InputError(f'"{first}" and "{column.heading}" disagree')
        if (duration := values.pop("duration", None)) is not None:
            end = values.setdefault("end", values.get("start", 0) + duration)
            start = values.setdefault("start", max(0, end - duration))
            # A duration that reaches past the end is that of the whole file.
            if abs(end - start - duration) > _ROUNDING_SECONDS and duration < end:
                raise InputError(f'"{headings["duration"]}" disagrees with the start and the end')
        time_range(values.get("start"), values.get("end"))
        return values

    def _value(self, column: _Column, text: str) -> float:
        if column.role == "channel":
            if (channel := channel_of(text)) is None:
                raise InputError(f'{column.heading} is "{text}", not A, B or a number from 0')
            return channel
        try:
            seconds = self._numerals.seconds(text, column.unit)
        except InputError as error:
            raise InputError(f"{column.heading} {error}") from None
        if not 0 <= seconds <= limits.MAX_SECONDS:
            raise InputError(f'{column.heading} is "{text}", not a time in a recording')
        return seconds

    def _settle_offset(self) -> None:
        """After an onset, an offset is the end. Alone it is the start, as in NeMo's manifests."""
        starts = [column.heading for column in self._columns if column.role == "start"]
        for at, column in enumerate(self._columns):
            if column.role == "offset":
                if starts and "onset" not in starts[0].casefold():
                    raise InputError(
                        f'beside "{starts[0]}", the column "{column.heading}" could be an end or a '
                        "shift. Give start and end"
                    )
                self._columns[at] = column._replace(role="end" if starts else "start")


def channel_of(text: str) -> int | None:
    """The channel, counted from 0, that a number or a side such as A or B stands for."""
    number = re.fullmatch(r"\[?(\d{1,3})([.,]0*)?\]?", text)
    return int(number[1]) if number else _SIDES.get(text.casefold())


def _recognised(name: str, heading: str, cells: list[str]) -> _Column | None:
    if time := _TIME_HEADING.fullmatch(name):
        role = next(role for role in _ROLES if time[role])
        if name in ("from", "to") and not re.search(r"\d", "".join(cells)):
            return None  # the parties to a call
        return _Column(role, heading, cells, math.nan if time["clock"] else _UNITS[time["unit"]])
    if channel := _CHANNEL_HEADING.fullmatch(name):
        numbers = {cell.strip() for cell in cells if cell.strip().isdecimal()}
        # People count sides and tracks from 1 as often as from 0.
        if channel[1] in ("channel", "chan", "ch") or not numbers or "0" in numbers:
            return _Column("channel", heading, cells)
    return None


def _words(heading: str) -> str:
    return f"_{plain_heading(re.sub('(?<=[a-z])(?=[A-Z])', ' ', heading))}_"


def _looks_like_selection(words: str, cells: list[str], roles: set[str], moments: int) -> bool:
    """`roles` are those of the columns that can be read. `moments` counts other "time" columns."""

    def holds(pattern: str) -> bool:
        filled = itertools.islice(filter(None, map(str.strip, cells)), 1000)
        return any(re.fullmatch(pattern, cell[:80].casefold()) for cell in filled)

    if holds(_DATE):
        return False
    if words.startswith("_uem") or (_RANGE_HEADING.search(words) and holds(_RANGE)):
        return True
    has_start, has_end = "start" in roles, bool(roles & {"end", "duration"})
    # A time or a length alone describes the file. Beside half a selection it may be the other half.
    completes = has_start != has_end or (moments > 1 and not has_start)
    suspect = (
        _SUSPECT_HEADING.search(words)
        or (completes and _MOMENT_HEADING.search(words))
        or (has_start and not has_end and _LENGTH_HEADING.search(words))
    )
    return bool(suspect) and holds(f"{_TIME}|{'|'.join(_SIDES)}")
