"""Trial lists, and the enrolment lists that go with them."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError, naming
from voxtrace.io import sheets
from voxtrace.io.corpus import AUDIO_SUFFIX, Corpus, as_corpus
from voxtrace.io.manifest import located
from voxtrace.io.numerals import decimal
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.recording import Recording, narrowed
from voxtrace.io.selection import name_of
from voxtrace.io.selection_columns import SelectionColumns, channel_of
from voxtrace.io.tables import Column, write_columns

LABEL_COLUMN = {"label": ("same", "same_speaker", "is_target", "target", "target_?type", "truth")}
_SIDES = ("known", "questioned")
_OUR_COLUMNS = dict.fromkeys(_SIDES, ())
_NIST_COLUMNS = {
    "known": ("model(_?id)?", "enroll?(ment)?(_?(id|file|path|utt))?"),
    "questioned": ("segment(_?id)?", "test(_?(id|file|path|utt|segment))?"),
}
_ENROLMENT_COLUMNS = {
    "known": (*_NIST_COLUMNS["known"], "speaker(_?id)?"),
    "segment": ("segment_?id", "utt(erance)?(_?id)?", "path", "file(_?name)?"),
}
_TRUTHS: dict[str | float, float] = {
    **dict.fromkeys((1, "target", "tgt", "tar", "same", "true", "yes", "genuine"), 1.0),
    **dict.fromkeys((0, -1, "nontarget", "non-target", "non_target", "non", "imp"), 0.0),
    **dict.fromkeys(("impostor", "imposter", "different", "false", "no"), 0.0),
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
    selections: dict[str, list[str]] = field(default_factory=dict)
    """The list's columns that choose a side or a time, by heading."""

    def columns(self) -> dict[str, Column]:
        """`known`, `questioned` and the `selections`, as the list gave them."""
        names = np.array([recording.name for recording in self.recordings], object)
        return {"known": names[self.known], "questioned": names[self.questioned], **self.selections}

    def write(
        self, path: PathLike, results: Mapping[str, Column], inputs: Iterable[Any] = ()
    ) -> None:
        """Write the list's `columns`, and then `results`."""
        write_columns(path, {**self.columns(), **results}, [*self.recordings, *inputs])


def read_trials(
    path: PathLike, corpus: Corpus | None = None, *, enrolment: PathLike | None = None
) -> Trials:
    """Read a table with `known` and `questioned`, or a NIST, Kaldi or VoxCeleb list.

    A name is a path from the list's folder, or is looked up in `corpus` (any INPUT) as an id, a
    speaker or the end of a path. Of two corpora, `[enrolment_folder, test_folder]`, known names are
    looked for in the first and questioned ones in the second, and only then in the other. A list
    inside a Kaldi data folder uses that folder. `enrolment` lists the recordings of each model.
    """
    table = as_path(path)
    sheet = _trial_sheet(table)
    if corpus is None and (table.parent / "wav.scp").is_file():
        corpus = table.parent
    is_pair = isinstance(corpus, list | tuple) and len(corpus) == 2
    parts: Any = corpus if is_pair else [] if corpus is None else [corpus]
    catalogues = [_Catalogue(as_corpus(part)) for part in parts]
    finder = _Finder(table)
    if enrolment is not None:
        catalogues.insert(0, _Catalogue(_enrolled(as_path(enrolment), catalogues), models=True))
    selections = _selections(sheet)
    tests = [catalogue for catalogue in reversed(catalogues) if not catalogue.models]
    known = finder.indices(sheet, "known", selections["known"], catalogues)
    questioned = finder.indices(sheet, "questioned", selections["questioned"], tests)
    for row, fault in sheet.faults.items():
        name = finder.recordings[questioned[row]].name
        questioned[row] = finder.add(Recording(name, table, error=fault))
    labels = labels_of(sheet.columns["label"]) if "label" in sheet.columns else None
    used = selections["known"].used | selections["questioned"].used
    return Trials(finder.recordings, known, questioned, labels, finder.groups, used)


def labels_of(cells: list[str]) -> Doubles:
    """1 for each word or number that means one speaker, 0 for two, and otherwise NaN."""

    def truth(text: str) -> float:
        return _TRUTHS.get(text.casefold(), _TRUTHS.get(decimal(text), math.nan))

    return sheets.converted(cells, truth, np.float64)


def mostly_labels(cells: list[str]) -> bool:
    """Whether this is a column of labels."""
    return bool(np.isnan(labels_of(cells[:1000])).mean() <= 0.5)


class _Catalogue:
    """The recordings of a corpus under every name that a list may have for them."""

    def __init__(self, corpus: Sequence[Recording], *, models: bool = False) -> None:
        self.models = models
        self.by_name, self.by_speaker, self.by_ending = (
            defaultdict[str | None, list[Recording]](list) for _ in range(3)
        )
        for recording in dict.fromkeys(corpus):
            self.by_speaker[recording.speaker].append(recording)
            if models:
                continue
            self.by_name[recording.name].append(recording)
            folders = recording.path.parent.parts[-3:]
            for start in range(len(folders) + 1):
                for last in {recording.path.stem, recording.path.name}:
                    self.by_ending["/".join((*folders[start:], last))].append(recording)


def _find(
    name: str, folder: Path, catalogues: Sequence[_Catalogue]
) -> tuple[list[Recording], bool]:
    """The recordings that a name may mean, and whether it is the name of their speaker."""
    if not name:
        raise InputError("the row lacks a recording")
    path, suffix = located(name, folder), PurePosixPath(name).suffix
    # Without the suffix too, since VoxCeleb's lists say .wav of files that are .m4a.
    stem = name.removesuffix(suffix) if AUDIO_SUFFIX.fullmatch(suffix.lower()) else name
    for catalogue in catalogues:
        if matches := catalogue.by_name.get(name):
            return matches, False
        if catalogue.models or not os.path.isfile(path):  # noqa: PTH113
            if matches := catalogue.by_speaker.get(name_of(name) or ""):
                return matches, True
            if matches := catalogue.by_ending.get(name) or catalogue.by_ending.get(stem):
                return matches, False
    if (sided := re.fullmatch("(.+):([aAbB])", name)) and not os.path.isfile(path):  # noqa: PTH113
        matches, is_speaker = _find(sided[1], folder, catalogues)
        return [narrowed(x, channel=channel_of(sided[2])) for x in matches], is_speaker
    error = None
    if catalogues and not os.path.exists(path):  # noqa: PTH110
        error = f"{name}: is neither a file nor a recording or speaker of the corpus"
    return [Recording(name, path, error=error)], False


def _one(name: str, matches: list[Recording], folder: Path) -> Recording:
    if len(matches) == 1:
        return replace(matches[0], name=name)
    error = f"{name}: stands for {len(matches)} recordings of the corpus, not for one"
    return Recording(name, folder / name, error=error)


def _on_side(matches: list[Recording], part: Mapping[str, Any]) -> list[Recording]:
    """A corpus may list each side of a call as a recording of its own."""
    fitting = [x for x in matches if x.channel is None or part.get("channel") in (None, x.channel)]
    return [narrowed(recording, **part) if part else recording for recording in fitting or matches]


class _Finder:
    """Gives each name in a trial list the index of its recording."""

    def __init__(self, table: Path) -> None:
        self.recordings: list[Recording] = []
        self.groups: dict[int, list[int]] = {}
        self._table, self._indices = table, dict[object, int]()

    def add(self, recording: Recording, members: Sequence[Recording] = ()) -> int:
        if (key := (recording, *members)) not in self._indices:
            self._indices[key] = len(self.recordings)
            self.recordings.append(replace(recording, tables=(*recording.tables, self._table)))
            if members:
                self.groups[self._indices[key]] = list(map(self.add, members))
        return self._indices[key]

    def indices(
        self,
        sheet: sheets.Sheet,
        side: str,
        selection: SelectionColumns,
        catalogues: Sequence[_Catalogue],
    ) -> NDArray[np.intp]:
        """Look up each distinct name of a side, with its selection, once."""
        names, folder = sheet.columns[side], self._table.parent
        keys: Any = (
            list(zip(names, *selection.used.values(), strict=True)) if selection.used else names
        )
        rows = dict(zip(keys, range(len(keys)), strict=True))
        for key, row in rows.items():
            name = names[row].strip()
            try:
                matches, is_speaker = _find(name, folder, catalogues)
                matches = _on_side(matches, selection.of_row(row))
            except InputError as error:
                fault = f"{sheet.place(row)}: {error}"
                matches, is_speaker = [Recording(name, self._table, error=fault)], False
            members = matches if is_speaker and len(matches) > 1 else []
            rows[key] = self.add(_one(name, matches, folder), members)
        return np.fromiter(map(rows.__getitem__, keys), np.intp, len(keys))


def _selections(sheet: sheets.Sheet) -> dict[str, SelectionColumns]:
    """Columns such as known_start belong to that side. In NIST's lists, `side` is the test's."""
    owned = defaultdict[str, list[tuple[str, list[str]]]](list)
    is_nist = sheets.plain_heading(sheet.headings.get("known", "")) != "known"
    for heading, cells in sheet.others:
        name = sheets.plain_heading(heading)
        of_test = name == "side" or (is_nist and name == "channel")
        owned["questioned" if of_test else name.split("_")[0]].append((heading, cells))
    sides = {side: SelectionColumns(sheet, owned.pop(side, []), f"{side}_") for side in _SIDES}
    for columns in owned.values():
        for heading in SelectionColumns(sheet, columns).used:
            raise InputError(
                f'{sheet.path}: the column "{heading}" selects a part, but of which recording? '
                'Put "known_" or "questioned_" in front of its heading'
            )
    return sides


def _trial_sheet(path: Path) -> sheets.Sheet:
    if sheets.has_header(path, _NIST_COLUMNS, _SIDES) and not _is_ours(path):
        return sheets.read_sheet(path, _NIST_COLUMNS | LABEL_COLUMN, _SIDES)
    if path.suffix.lower() == ".csv" or _is_ours(path):
        return sheets.read_sheet(path, _OUR_COLUMNS | LABEL_COLUMN, _SIDES)
    sheet = sheets.read_words(path)
    names, columns, sides = list(sheet.columns.values()), {}, []
    for at in (-1, 0):
        if len(names) > 2 and "label" not in columns and mostly_labels(names[at]):
            columns["label"] = names.pop(at)
    if len(names) > 2 and _all_among(names[-1], "ab"):
        sides = [("side", names.pop())]
    if len(names) > 2 and _all_among(names[1], "mf"):
        del names[1]  # the sex of the model, in NIST's older lists
    if len(names) != 2:
        raise InputError(
            f'{path}: is not a trial list. That has the header "known,questioned" or "modelid '
            'segmentid side", or lines like "ID ID target" (Kaldi) or "1 PATH PATH" (VoxCeleb)'
        )
    return replace(sheet, columns=columns | dict(zip(_SIDES, names, strict=True)), others=sides)


def _is_ours(path: Path) -> bool:
    return sheets.has_header(path, _OUR_COLUMNS) or sheets.has_header(path, _OUR_COLUMNS, _SIDES)


def _all_among(cells: list[str], letters: str) -> bool:
    return {cell.casefold() for cell in set(cells)} <= {*letters, ""}


def _enrolled(path: Path, catalogues: Sequence[_Catalogue]) -> list[Recording]:
    """The recordings of an enrolment list, each with its model as its speaker."""
    entries: list[tuple[str, str, dict[str, Any]]] = []
    if path.suffix.lower() == ".csv" or sheets.has_header(
        path, _ENROLMENT_COLUMNS, [*_ENROLMENT_COLUMNS]
    ):
        sheet = sheets.read_sheet(path, _ENROLMENT_COLUMNS, [*_ENROLMENT_COLUMNS])
        selection = SelectionColumns(sheet, sheet.others)
        for row, (model, segment) in enumerate(zip(*sheet.columns.values(), strict=True)):
            with naming(sheet.place(row)):
                if row in sheet.faults:
                    raise InputError(sheet.faults[row])
                entries.append((model, segment.strip(), selection.of_row(row)))
    else:  # a model and its recordings on each line, as in Kaldi's spk2utt
        lines = (line.replace(",", " ").split() for line in sheets.read_lines(path))
        rows = list(filter(None, lines))
        if all(len(words) == 3 for words in rows) and _all_among([x[2] for x in rows], "ab"):
            entries = [(model, name, {"channel": channel_of(side)}) for model, name, side in rows]
        else:
            entries = [(model, name, {}) for model, *names in rows for name in names]
    if not entries:
        raise InputError(f'{path}: is not an enrolment list, with lines like "MODEL RECORDING"')
    recordings = []
    for model, segment, part in entries:
        with naming(path):
            matches, _ = _find(segment, path.parent, catalogues)
        recording = _one(segment, _on_side(matches, part), path.parent)
        speaker, tables = name_of(model), (*recording.tables, path)
        recordings.append(replace(recording, speaker=speaker, tables=tables))
    return recordings
