"""Writing CSV in which names stay text and numbers stay numbers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from voxtrace import stopping
from voxtrace.errors import InputError
from voxtrace.io.atomic import atomic_path
from voxtrace.io.paths import PathLike

Column = Sequence[Any] | NDArray[Any]

_FORMULA = re.compile(r"[\t\r]|\s*(?!-\d+\.?\d*(e[-+]?\d+)?\Z)[-=+@]")
# Semicolons and tabs too, since some spreadsheets split at those.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_ROWS_AT_ONCE = 2**15


def write_table(
    path: PathLike,
    columns: Sequence[str],
    rows: Iterable[Sequence[Any] | Mapping[str, Any]],
    inputs: Iterable[Any] = (),
) -> None:
    """Write `rows`, each a sequence or a mapping by column, atomically as UTF-8 CSV.

    None and NaN become empty cells. Text that a spreadsheet would run as a formula gets a leading
    apostrophe. `path` may not be one of `inputs`.
    """
    cells = [cells_of(row, columns) for row in rows]
    write_columns(path, {name: [row[i] for row in cells] for i, name in enumerate(columns)}, inputs)


def write_columns(
    path: PathLike, columns: Mapping[str, Column], inputs: Iterable[Any] = ()
) -> None:
    """Like `write_table`, from columns of equal length. This is the fast way for many rows."""
    with open_table(path, inputs) as file:
        append_columns(file, stopping.finished_rows(columns), header=True)


@contextmanager
def open_table(path: PathLike, inputs: Iterable[Any] = ()) -> Iterator[TextIO]:
    """Open a table for `append_columns`. It appears under `path` when the block ends."""
    with (
        atomic_path(path, inputs) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def append_columns(file: TextIO, columns: Mapping[str, Column], *, header: bool) -> None:
    """Write more rows, after the names of the columns if `header` is set."""
    lengths = {len(column) for column in columns.values()}
    if len(lengths) != 1:
        raise InputError(f"a table needs columns of one length, not of {sorted(lengths)}")
    if header:
        file.write(",".join(map(_cell, columns)) + "\n")
    for start in range(0, lengths.pop(), _ROWS_AT_ONCE):
        texts = [_cells(column[start : start + _ROWS_AT_ONCE]) for column in columns.values()]
        file.write("\n".join(map(",".join, zip(*texts, strict=True))) + "\n")


def cells_of(row: Sequence[Any] | Mapping[str, Any], columns: Sequence[str]) -> Sequence[Any]:
    """Return one value for each of `columns`, with None for those that `row` lacks."""
    if isinstance(row, Mapping):
        return [row.get(name) for name in columns]
    return [*row, *[None] * (len(columns) - len(row))]


def _cells(column: Column) -> list[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "fiu":
        # Nine digits give a float32 back exactly, where repr would write seventeen.
        spell = "%.9g".__mod__ if column.dtype == np.float32 else repr
        texts: list[str] = list(map(spell, column.tolist()))
        for missing in np.flatnonzero(np.isnan(column)).tolist():
            texts[missing] = ""
        return texts
    values = column.tolist() if isinstance(column, np.ndarray) else column
    if set(map(type, values)) <= {str, type(None)}:  # names repeat, so spell each once
        return list(map({value: _cell(value) for value in set(values)}.__getitem__, values))
    return list(map(_cell, values))


def _cell(value: object) -> str:
    if isinstance(value, float | int | np.number):
        return "" if value != value else str(value)
    text = "" if value is None else str(value)
    if _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
