"""Reads tables as spreadsheets save them, and lists of words as Kaldi writes them."""

import csv
import io
import math
import re
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from voxtrace import limits
from voxtrace.errors import InputError
from voxtrace.io.paths import open_input

Spellings = Mapping[str, Sequence[str]]
"""Each column to read, with the other names that it may go by."""

_TITLE_LINES = 30


@dataclass
class Sheet:
    """The cells of a table by column, not yet stripped of spaces."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]
    faults: dict[int, str]
    """What is wrong with the shape of a row, by its index."""
    headings: dict[str, str]
    """The heading of each column."""

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"{self.path}, line {self.lines[row]}"


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, with their ends."""
    with open_input(path) as file:
        if file.seek(0, 2) > limits.MAX_TABLE_BYTES:
            raise InputError(f"{path}: is past the limit of {limits.MAX_TABLE_BYTES} bytes")
        file.seek(0)
        try:
            with io.TextIOWrapper(file, encoding="utf-8-sig") as text:
                return text.readlines()
        except UnicodeError:
            raise InputError(f'{path}: is not UTF-8 text; save it as "CSV UTF-8"') from None


def is_text(path: Path) -> bool:
    """Whether a file starts as text does. An empty or unreadable one counts as text."""
    start = head(path, 256)
    if start.startswith((b"\xff\xfe", b"\xfe\xff", b"NIST_1A", b"#!AMR")):
        return start[0] >= 0xFE  # UTF-16, or audio whose header is text
    return len(re.findall(rb"[\0-\x08\x0e-\x1a]", start)) < 4


def head(path: Path, size: int) -> bytes:
    """The first bytes of a file, or none if it cannot be read."""
    with suppress(InputError, OSError), open_input(path) as file:
        return file.read(size)
    return b""


def has_header(path: Path, spellings: Spellings) -> bool:
    """Whether this is text in which some line near the top names one of these columns."""
    lines = head(path, 2**14).decode("utf-8-sig", "replace").splitlines()
    return is_text(path) and bool(_header(lines, spellings, ())[2])


def read_sheet(path: Path, spellings: Spellings, required: Sequence[str]) -> Sheet:
    """Read the named columns, under any title rows, with commas, semicolons or tabs between."""
    lines = read_lines(path)
    top, delimiter, _ = _header(lines, spellings, required)
    if not any(line.strip() for line in lines):
        raise InputError(f"{path}: is empty")
    written = _cells(lines[top], delimiter)
    names, width, places = list(map(_heading, written)), len(written), {}
    for column, others in spellings.items():
        if name := next((name for name in (column, *others) if name in names), None):
            if names.count(name) > 1:
                raise InputError(f'{path}, line {top + 1}: has two columns named "{name}"')
            places[column] = names.index(name)
        elif column in required:
            found = ", ".join(filter(None, map(str.strip, written)))[:200]
            raise InputError(f'{path}, line {top + 1}: no column "{column}" (found: {found})')

    def fault(row: list[str]) -> str | None:
        spills = "".join(row[width:]).strip()
        return spills and f"has {len(row)} cells under {width} headings; quote any {delimiter!r}"

    return _sheet(path, _rows(lines, top + 1, delimiter), names, places, fault)


def read_words(path: Path) -> Sheet:
    """Read a list with no header and spaces between its columns, which are named "0", "1", ..."""
    lines = read_lines(path)
    if not (widths := [count for line in lines[:1000] if (count := len(line.split()))]):
        raise InputError(f"{path}: is empty")
    width = statistics.mode(widths)
    places = {str(at): at for at in range(width)}
    rows = enumerate(map(str.split, lines), 1)
    misfit = "has {} words where the others have {}"
    return _sheet(path, rows, [*places], places, lambda row: misfit.format(len(row), width))


def _sheet(
    path: Path,
    rows: Iterable[tuple[int, list[str]]],
    headings: list[str],
    places: dict[str, int],
    fault: Callable[[list[str]], str | None],
) -> Sheet:
    """Gather the columns at `places`. `fault` judges each row of another width."""
    # One flat list, since a million row lists would keep the garbage collector busy.
    cells, lines, faults, width = list[str](), list[int](), {}, len(headings)
    for number, row in rows:
        if len(row) != width or not row[0].strip():
            if not "".join(row).strip():
                continue
            if problem := fault(row):
                faults[len(lines)] = f"{path}, line {number}: {problem}"
            row = [*row[:width], *[""] * (width - len(row))]
        cells += row
        lines.append(number)
    if not lines:
        raise InputError(f"{path}: has no rows below its header")
    columns = {column: cells[at::width] for column, at in places.items()}
    return Sheet(path, columns, lines, faults, {name: headings[at] for name, at in places.items()})


def decimal(text: str) -> float:
    """A cell as a finite number, with a point or a comma for decimals; NaN if it is not one."""
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", "!"))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def _heading(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line.rstrip("\n")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line[:80]]


def _header(
    lines: Sequence[str], spellings: Spellings, required: Sequence[str]
) -> tuple[int, str, int]:
    """The first line, and its delimiter, that names the most columns; and how many that is."""
    best, most = (0, ","), (0, 0)
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in ",;\t":
            names = set(map(_heading, _cells(line, delimiter)))
            found = {column for column, others in spellings.items() if names & {column, *others}}
            if (count := (len(found.intersection(required)), len(found))) > most:
                best, most = (index, delimiter), count
    return *best, most[1]


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line number. A stray quote spoils one line, and not all that follow."""
    while start < len(lines):
        rest, done = map(lines.__getitem__, range(start, len(lines))), 0
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                yield start + done + 1, row
                done = reader.line_num
            return
        except csv.Error:
            start += done + 1
            yield start, _cells(lines[start - 1], delimiter)
