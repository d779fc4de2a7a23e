"""Files of labelled scores."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.io import sheets
from voxtrace.io.numerals import Numerals, decimal
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.selection import name_of
from voxtrace.io.trials import LABEL_COLUMN, labels_of, mostly_labels

_RATIO = "(lr|likelihood_?ratio)"
_KINDS = {
    "log10": f"log_?10_?{_RATIO}|llr_?(log|base)?_?10|log10_llr",
    "ln": f"ln_?{_RATIO}|llr|llr_(ln|nat(s|ural)?)|log_?e_lr",
    "log2": f"log_?2_?{_RATIO}",
    "ratio": _RATIO,
    "score": "scores?",
    "log": f"log_?{_RATIO}",
}
"""The headings of each kind of score, in order of preference."""
_READINGS = {
    "log10": (1.0, "log10 likelihood ratios"),
    "ln": (math.log(10), "natural logarithms (base e) of likelihood ratios"),
    "log2": (math.log2(10), "logarithms to base 2 of likelihood ratios"),
    "ratio": (1.0, "plain likelihood ratios, not logarithms"),
    "score": (1.0, "log10 likelihood ratios for Cllr and the Tippett and ECE plots"),
}
_SCORE = {"log10_lr": tuple(_KINDS.values())}
_SPEAKERS = dict.fromkeys(("known_speaker", "questioned_speaker"), ())


@dataclass(frozen=True, eq=False)
class Scores:
    """The usable rows of a score file."""

    labels: NDArray[np.bool_]
    log10_lr: Doubles
    """Some may be infinite."""
    reading: str
    """A sentence that says how the scores were taken."""
    known_speakers: NDArray[np.str_] | None
    questioned_speakers: NDArray[np.str_] | None
    skipped: list[str]
    """A message for each row that was left out."""


def holds_scores(path: PathLike) -> bool:
    """Whether this is a table whose header names a column of scores."""
    return sheets.has_header(as_path(path), _SCORE)


def read_scores(path: PathLike) -> Scores:
    """Read a table with `label` and `log10_lr` or `score`, or lines that hold a label and a score.

    The optional columns `known_speaker` and `questioned_speaker` let validation resample speakers.
    """
    table, needed = as_path(path), ("log10_lr", "label")
    columns = {**_SCORE, **LABEL_COLUMN, **_SPEAKERS}
    if (
        table.suffix.lower() == ".csv"
        or holds_scores(table)
        or sheets.has_header(table, columns, needed)
    ):
        sheet = sheets.read_sheet(table, columns, needed)
    else:
        sheet = _scored_words(sheets.read_words(table))
    labels, written = labels_of(sheet.columns["label"]), sheet.columns["log10_lr"]
    log10_lr, reading = _log10_lr(sheet)
    usable = ~np.isnan(labels + log10_lr)
    usable[list(sheet.faults)] = False
    unusable = np.flatnonzero(~usable).tolist()
    skipped = [
        sheet.faults.get(row)
        or f"{sheet.place(row)}: needs a label and a score, not "
        f'"{sheet.columns["label"][row].strip()}" and "{written[row].strip()}"'
        for row in unusable
    ]
    # Leaving out a whole kind of row, such as negatives in brackets, would bias every figure.
    unreadable = sum(bool(written[row].strip()) for row in unusable)
    if not usable.any() or unreadable > 1 + len(usable) / 20:
        raise InputError(f"{skipped[0]}; {len(skipped)} of {len(usable)} rows are unusable")
    known, questioned = (_speakers(sheet.columns.get(side), usable) for side in _SPEAKERS)
    return Scores(labels[usable] == 1, log10_lr[usable], reading, known, questioned, skipped)


def _log10_lr(sheet: sheets.Sheet) -> tuple[Doubles, str]:
    heading = sheet.headings.get("log10_lr", "score")
    kind = next(kind for kind, names in _KINDS.items() if sheets.is_named(heading, [names]))
    if kind == "log":
        raise InputError(f'{sheet.path}: "{heading}" names no base; call it log10_lr or ln_lr')
    values, (per_decade, words) = _numbers(sheet), _READINGS[kind]
    if kind == "ratio":
        if (values < 0).any():
            raise InputError(
                f'{sheet.path}: "{heading}" has negative values, as no ratio does; if they are '
                "logarithms, call it log10_lr or ln_lr"
            )
        with np.errstate(divide="ignore"):
            values = np.log10(values)
    return values / per_decade, f'The column "{heading}" is read as {words}.'


def _numbers(sheet: sheets.Sheet) -> Doubles:
    cells = sheet.columns["log10_lr"]
    if not re.search("[,_]", "".join(cells)):
        with suppress(ValueError):  # the usual file, at NumPy's speed
            return np.array(cells, np.float64)
    numerals, values = Numerals(cells, sheet.delimiter), np.empty(len(cells))
    for row, cell in enumerate(cells):
        try:
            values[row] = numerals.number(cell)
        except InputError as error:
            raise InputError(f"{sheet.place(row)}: {error}") from None
    return values


def _speakers(cells: list[str] | None, usable: NDArray[np.bool_]) -> NDArray[np.str_] | None:
    if cells is None:
        return None
    return sheets.converted(cells, lambda text: name_of(text) or "", object)[usable].astype(str)


def _scored_words(sheet: sheets.Sheet) -> sheets.Sheet:
    """The score is the last column of numbers that is not one of labels."""
    labels = [cells for cells in sheet.columns.values() if mostly_labels(cells)]
    numbers = [
        cells
        for cells in sheet.columns.values()
        if not mostly_labels(cells) and np.isnan([*map(decimal, cells[:1000])]).mean() < 0.5
    ]
    if len(labels) != 1 or not numbers:
        raise InputError(
            f"{sheet.path}: cannot tell its labels from its scores; give it the header "
            '"label,score", with commas between the columns'
        )
    return replace(sheet, columns={"label": labels[0], "log10_lr": numbers[-1]})
