"""Trial lists, and files of labelled scores."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.io import sheets
from voxtrace.io.corpus import Corpus, as_corpus
from voxtrace.io.manifest import located, name_of
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.recording import Recording
from voxtrace.io.tables import Column, write_columns

_LABEL = {"label": ("same", "same_speaker", "is_target", "target")}
_SIDES = dict.fromkeys(("known", "questioned"), ())
_SCORE = {"log10_lr": ("score", "llr")}
_SPEAKERS = dict.fromkeys(("known_speaker", "questioned_speaker"), ())
_TRUTHS: dict[str | float, float] = {
    **dict.fromkeys((1, "target", "tgt", "same", "true", "yes"), 1.0),
    **dict.fromkeys((0, -1, "nontarget", "non-target", "imp", "impostor"), 0.0),
    **dict.fromkeys(("different", "false", "no"), 0.0),
}


@dataclass(frozen=True, eq=False)
class Trials:
    """Each recording once, and for each row of the list two indices into them."""

    recordings: list[Recording]
    """A bad row points to one that has an `error`."""
    known: NDArray[np.intp]
    questioned: NDArray[np.intp]
    labels: Doubles | None
    """1 for one speaker, 0 for two and NaN if unreadable; None if the list has no labels."""
    groups: dict[int, list[int]] = field(default_factory=dict)
    """Where a name is that of a speaker with several recordings: from its index to theirs."""

    def write(
        self, path: PathLike, results: Mapping[str, Column], inputs: Iterable[Any] = ()
    ) -> None:
        """Write the columns `known` and `questioned`, as the list gave them, and then `results`."""
        names = np.array([recording.name for recording in self.recordings], object)
        pairs = {"known": names[self.known], "questioned": names[self.questioned]}
        write_columns(path, {**pairs, **results}, [*self.recordings, *inputs])


@dataclass(frozen=True, eq=False)
class Scores:
    """The usable rows of a score file."""

    labels: NDArray[np.bool_]
    scores: Doubles
    column: str
    """The heading of the scores: "log10_lr", "llr", or "score" if it says nothing of their kind."""
    known_speakers: NDArray[np.str_] | None
    questioned_speakers: NDArray[np.str_] | None
    skipped: list[str]
    """A message for each row that was left out."""


def read_trials(path: PathLike, corpus: Corpus | None = None) -> Trials:
    """Read a table with `known`, `questioned` and perhaps `label`, or a Kaldi or VoxCeleb list.

    A name is a path from the list's folder, or is looked up in `corpus` (any INPUT) as an id, a
    speaker or the end of a path. A list inside a Kaldi data folder uses that folder.
    """
    table = as_path(path)
    sheet = _trial_sheet(table)
    if corpus is None and (table.parent / "wav.scp").is_file():
        corpus = table.parent
    finder = _Finder(table, [] if corpus is None else as_corpus(corpus))
    known, questioned = (_converted(sheet.columns[side], finder.index, np.intp) for side in _SIDES)
    for row, fault in sheet.faults.items():
        name = finder.recordings[questioned[row]].name
        questioned[row] = finder.add(Recording(name, table, error=fault))
    labels = _labels(sheet.columns["label"]) if "label" in sheet.columns else None
    return Trials(finder.recordings, known, questioned, labels, finder.groups)


def holds_scores(path: PathLike) -> bool:
    """Whether this is a table whose header names a column of scores."""
    return sheets.has_header(as_path(path), _SCORE)


def read_scores(path: PathLike) -> Scores:
    """Read a table with `label` and `log10_lr` or `score`, or lines that hold a label and a score.

    The optional columns `known_speaker` and `questioned_speaker` let validation resample speakers.
    """
    table = as_path(path)
    if _is_table(table, _SCORE):
        sheet = sheets.read_sheet(table, {**_SCORE, **_LABEL, **_SPEAKERS}, ("log10_lr", "label"))
    else:
        sheet = _scored_words(sheets.read_words(table))
    labels, written = _labels(sheet.columns["label"]), sheet.columns["log10_lr"]
    scores = np.fromiter(map(sheets.decimal, written), np.float64, len(written))
    usable = ~np.isnan(labels + scores)
    usable[list(sheet.faults)] = False
    skipped = [
        sheet.faults.get(row)
        or f"{sheet.place(row)}: needs a label and a finite score, not "
        f'"{sheet.columns["label"][row].strip()}" and "{written[row].strip()}"'
        for row in np.flatnonzero(~usable).tolist()
    ]
    # Leaving out a whole kind of row, such as negatives in brackets, would bias every figure.
    unreadable = sum(bool(written[row].strip()) for row in np.flatnonzero(~usable).tolist())
    if not usable.any() or unreadable > 1 + len(usable) / 20:
        raise InputError(f"{skipped[0]}; {len(skipped)} of {len(usable)} rows are unusable")
    known, questioned = (_speakers(sheet.columns.get(side), usable) for side in _SPEAKERS)
    column = sheet.headings.get("log10_lr", "score")
    return Scores(labels[usable] == 1, scores[usable], column, known, questioned, skipped)


class _Finder:
    """Gives each name in a trial list the index of its recording."""

    def __init__(self, table: Path, corpus: Sequence[Recording]) -> None:
        self.recordings: list[Recording] = []
        self.groups: dict[int, list[int]] = {}
        self._table, self._indices = table, dict[Recording, int]()
        self._by_name, self._by_speaker, self._by_ending = (
            defaultdict[str | None, list[Recording]](list) for _ in range(3)
        )
        for recording in dict.fromkeys(corpus):
            self._by_name[recording.name].append(recording)
            self._by_speaker[recording.speaker].append(recording)
            parts = (*recording.path.parent.parts[-3:], recording.path.stem)
            for start in range(len(parts)):
                self._by_ending["/".join(parts[start:])].append(recording)

    def add(self, recording: Recording) -> int:
        if recording not in self._indices:
            self._indices[recording] = len(self.recordings)
            self.recordings.append(replace(recording, tables=(*recording.tables, self._table)))
        return self._indices[recording]

    def index(self, name: str) -> int:
        path = located(name, self._table.parent)
        speaker = None
        matches = self._by_name.get(name)
        if not matches and self._by_name and not os.path.isfile(path):  # noqa: PTH113
            # Without the suffix too, since VoxCeleb's lists say .wav of files that are .m4a.
            stem = name.removesuffix(PurePosixPath(name).suffix)
            speaker = self._by_speaker.get(name)
            matches = speaker or self._by_ending.get(name) or self._by_ending.get(stem)
        if matches and len(matches) == 1:
            return self.add(replace(matches[0], name=name))
        error = None
        if matches:
            error = f"{name}: stands for {len(matches)} recordings of the corpus, not for one"
        elif not name:
            error = f"{self._table}: the row lacks a recording"
        index = self.add(Recording(name, path, error=error))
        if speaker:
            self.groups[index] = list(map(self.add, speaker))
        return index


def _converted(cells: list[str], convert: Any, dtype: Any) -> NDArray[Any]:
    """Apply `convert` once to each distinct cell."""
    values = {cell: convert(cell.strip()) for cell in dict.fromkeys(cells)}
    return np.fromiter(map(values.__getitem__, cells), dtype, len(cells))


def _speakers(cells: list[str] | None, usable: NDArray[np.bool_]) -> NDArray[np.str_] | None:
    names = None if cells is None else _converted(cells, lambda text: name_of(text) or "", object)
    return None if names is None else names[usable].astype(str)


def _labels(cells: list[str]) -> Doubles:
    def truth(text: str) -> float:
        return _TRUTHS.get(text.casefold(), _TRUTHS.get(sheets.decimal(text), math.nan))

    return _converted(cells, truth, np.float64)


def _mostly_labels(cells: list[str]) -> bool:
    return bool(np.isnan(_labels(cells[:1000])).mean() <= 0.5)


def _is_table(path: Path, columns: sheets.Spellings) -> bool:
    return path.suffix.lower() == ".csv" or sheets.has_header(path, columns)


def _trial_sheet(path: Path) -> sheets.Sheet:
    if _is_table(path, _SIDES):
        return sheets.read_sheet(path, {**_SIDES, **_LABEL}, [*_SIDES])
    sheet = sheets.read_words(path)
    columns = list(sheet.columns.values())
    if len(columns) == 3 and _mostly_labels(columns[2]):
        names = ["known", "questioned", "label"]
    elif len(columns) == 3 and _mostly_labels(columns[0]):
        names = ["label", "known", "questioned"]
    elif len(columns) == 2:
        names = ["known", "questioned"]
    else:
        raise InputError(
            f'{path}: is not a trial list. That has the header "known,questioned", or lines like '
            '"ID ID target" (Kaldi) or "1 PATH PATH" (VoxCeleb)'
        )
    return replace(sheet, columns=dict(zip(names, columns, strict=True)))


def _scored_words(sheet: sheets.Sheet) -> sheets.Sheet:
    """The score is the last column of numbers that is not one of labels."""
    labels = [cells for cells in sheet.columns.values() if _mostly_labels(cells)]
    numbers = [
        cells
        for cells in sheet.columns.values()
        if not _mostly_labels(cells) and np.isnan([*map(sheets.decimal, cells[:1000])]).mean() < 0.5
    ]
    if len(labels) != 1 or not numbers:
        raise InputError(
            f"{sheet.path}: cannot tell its labels from its scores; give it the header "
            '"label,score", with commas between the columns'
        )
    return replace(sheet, columns={"label": labels[0], "log10_lr": numbers[-1]})
