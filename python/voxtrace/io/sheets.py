"""Reads tables as spreadsheets save them, and lists of words as Kaldi writes them."""

import csv
import io
import itertools
import json
import re
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import limits
from voxtrace.errors import InputError
from voxtrace.io.paths import open_input

Spellings = Mapping[str, Sequence[str]]
"""Each column to read, with patterns for its other headings as `plain_heading` spells them."""

_TITLE_LINES = 30
_MOST_COLUMNS = 1000
_MOST_LISTED = 10


@dataclass
class Sheet:
    """The cells of a table by column, not yet stripped of spaces."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]
    faults: dict[int, str]
    """What is wrong with the shape of a row, by its index."""
    headings: dict[str, str]
    """The heading of each column, as it was written."""
    others: list[tuple[str, list[str]]]
    """The heading and the cells of each column that was not asked for."""
    delimiter: str

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"{self.path}, line {self.lines[row]}"


def read_bytes(path: Path) -> bytes:
    """The contents of a file that is no larger than a table may be."""
    with open_input(path) as file:
        if file.seek(0, 2) > limits.MAX_TABLE_BYTES:
            raise InputError(f"{path}: is past the limit of {limits.MAX_TABLE_BYTES} bytes")
        file.seek(0)
        return file.read()


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, with their ends."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding="utf-8-sig").readlines()
    except UnicodeError:
        form = '"CSV UTF-8"' if path.suffix.lower() in (".csv", ".tsv") else "UTF-8"
        raise InputError(f"{path}: is not UTF-8 text; save it as {form}") from None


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


def has_header(path: Path, spellings: Spellings, required: Sequence[str] = ()) -> bool:
    """Whether some line near the top of a text names one of these columns, and all `required`."""
    lines = head(path, 2**14).decode("utf-8-sig", "replace").splitlines()
    if lines and lines[0].startswith('{"'):
        lines = [",".join(re.findall(r'"(\w+)": ?', lines[0]))]
    named = _header(lines, spellings, required)[2] if is_text(path) else set()
    return bool(named) and named.issuperset(required)


def read_sheet(
    path: Path, spellings: Spellings, required: Sequence[str], also: Spellings | None = None
) -> Sheet:
    """Read the named columns, under any title rows, with commas, semicolons or tabs between.

    `also` names further columns by which to know the header. JSON lines are read as a table too.
    """
    lines = read_lines(path)
    if not any(line.strip() for line in lines):
        raise InputError(f"{path}: is empty")
    if lines[0].startswith('{"'):
        top, delimiter, (written, rows) = 0, ",", _json_rows(path, lines)
    else:
        top, delimiter, _ = _header(lines, {**spellings, **(also or {})}, required)
        written = [cell.strip() for cell in cells_in(lines[top], delimiter)]
        rows = _rows(lines, top + 1, delimiter)
    width, places = len(written), {}
    for column, others in spellings.items():
        for pattern in (column, *others):
            if matches := [at for at, name in enumerate(written) if is_named(name, [pattern])]:
                if len(matches) > 1:
                    both = " and ".join(f'"{written[at]}"' for at in matches[:2])
                    raise InputError(
                        f"{path}, line {top + 1}: has two columns, {both}, for {column}"
                    )
                places[column] = matches[0]
                break
        if column in required and column not in places:
            found = ", ".join(filter(None, written))[:200]
            raise InputError(f'{path}, line {top + 1}: no column "{column}" (found: {found})')

    def fault(row: list[str]) -> str | None:
        spills = "".join(row[width:]).strip()
        return spills and f"has {len(row)} cells under {width} headings; quote any {delimiter!r}"

    return _sheet(path, rows, written, places, fault, delimiter)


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
    delimiter: str = " ",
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
    named = {column: headings[at] for column, at in places.items()}
    others = [(headings[at], cells[at::width]) for at in range(width) if at not in places.values()]
    return Sheet(path, columns, lines, faults, named, others, delimiter)


def converted(cells: list[str], convert: Callable[[str], Any], dtype: Any) -> NDArray[Any]:
    """Apply `convert` once to each distinct cell."""
    values = {cell: convert(cell.strip()) for cell in dict.fromkeys(cells)}
    return np.fromiter(map(values.__getitem__, cells), dtype, len(cells))


def listing(names: Iterable[str]) -> str:
    """The first few names, for a message."""
    first = [name[:40] for name in itertools.islice(names, _MOST_LISTED + 1)]
    return ", ".join(first[:_MOST_LISTED] + ["..."] * (len(first) > _MOST_LISTED)) or "none"


def plain_heading(heading: str) -> str:
    """In lower case with underscores between its words, so "Start (s)" becomes "start_s"."""
    return re.sub(r"[\W_]+", "_", heading[:200].casefold()).strip("_")


def is_named(heading: str, patterns: Iterable[str]) -> bool:
    """Whether one of the patterns matches a heading."""
    return bool(re.fullmatch("|".join(patterns), plain_heading(heading)))


def cells_in(line: str, delimiter: str) -> list[str]:
    """The cells of one line, without their quotes."""
    try:
        return next(csv.reader([line.rstrip("\n")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line[:80]]


def _header(
    lines: Sequence[str], spellings: Spellings, required: Sequence[str]
) -> tuple[int, str, set[str]]:
    """The first line, and its delimiter, that names the most columns; and those columns."""
    patterns = {name: f"(?m)^({'|'.join([name, *more])})$" for name, more in spellings.items()}

    def named(index: int, delimiter: str) -> tuple[int, str, set[str]]:
        headings = "\n".join(map(plain_heading, cells_in(lines[index], delimiter)[:_MOST_COLUMNS]))
        return index, delimiter, {name for name in patterns if re.search(patterns[name], headings)}

    tops = range(min(len(lines), _TITLE_LINES))
    candidates = [(0, ",", set[str]()), *(named(top, mark) for top in tops for mark in ",;\t")]
    best = max(candidates, key=lambda x: (len(x[2].intersection(required)), len(x[2])))
    # Any title has spaces, so they part headings only on the first line and as a last resort.
    if lines and len(required) > 1 and not best[2].issuperset(required):
        spaced = named(0, " ")
        return spaced if spaced[2].issuperset(required) else best
    return best


def _json_rows(path: Path, lines: list[str]) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The keys, and then the values with their line number, of one JSON object on each line."""
    objects = {}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                objects[number] = {**json.loads(line)}
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{path}, line {number}: is not one JSON object") from None
    keys = list(dict.fromkeys(itertools.chain(*objects.values())))[:_MOST_COLUMNS]
    return keys, (
        (number, ["" if row.get(key) is None else str(row[key]) for key in keys])
        for number, row in objects.items()
    )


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
            yield start, cells_in(lines[start - 1], delimiter)
