"""Numbers and times as people write them in tables."""

import math
import re
from collections.abc import Iterable

from voxtrace.errors import InputError

UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "msecs", "millis", "millisec", "milliseconds"), 1e-3),
    **dict.fromkeys(("min", "mins", "minutes"), 60.0),
}
"""Each unit of time, in seconds."""

_SIGNS = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{FULLWIDTH HYPHEN-MINUS}": "-",
        "\N{FULLWIDTH FULL STOP}": ".",
        "\N{INFINITY}": "inf",
        "_": "?",  # which `float` would pass over
    }
)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\u2019\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_CLOCK = re.compile(r"(?:(\d{1,3}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]?\d(?:[.,]\d+)?)")
_WITH_UNIT = re.compile(rf"(?i)(.*\d) ?({'|'.join(UNITS)})")


def decimal(text: str) -> float:
    """A cell as a number, with a point or a comma for decimals; NaN if it is not one."""
    try:
        return float(text.translate(_SIGNS).replace(",", "."))
    except ValueError:
        return math.nan


class Numerals:
    """Reads the numbers of one table, whose other `cells` show what "3,600" or "3.600" means."""

    def __init__(self, cells: Iterable[str], delimiter: str = ",") -> None:
        numbers = (cell.strip().translate(_SIGNS) for cell in cells)
        shown = (_DECIMAL.fullmatch(text) for text in numbers if not _EITHER_WAY.fullmatch(text))
        marks = {number[1] for number in shown if number}
        # Spreadsheets put semicolons between cells where the comma is taken for decimals.
        usual = {".", ","} if delimiter == ";" and not marks else {"."}
        self._decimal_marks = marks if len(marks) == 1 else usual

    def number(self, text: str) -> float:
        """The value of a cell, or NaN if it is no number. An ambiguous one is an error."""
        text = text.strip().translate(_SIGNS)
        if either := _EITHER_WAY.fullmatch(text):
            if either[1] not in self._decimal_marks:
                readings = f"{text.replace(either[1], '')} or {decimal(text):g}"
                raise InputError(f'"{text}" could be {readings}; write one of those')
        elif grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        return decimal(text)

    def seconds(self, text: str, unit: float = 1.0) -> float:
        """A time such as 2.5 (in `unit`), 2500 ms or 0:00:02.5 in seconds; NaN if it is none."""
        if clock := _CLOCK.fullmatch(text):
            return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + decimal(clock[3])
        if stated := _WITH_UNIT.fullmatch(text):
            text, unit = stated[1], UNITS.get(stated[2].lower(), math.nan)
        return self.number(text) * unit
