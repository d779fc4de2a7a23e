"""Manifests: tables with a row for each recording."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from voxtrace.errors import InputError
from voxtrace.io import sheets
from voxtrace.io.recording import Recording
from voxtrace.io.selection import name_of
from voxtrace.io.selection_columns import SelectionColumns

_FILE = "(_?(file|path|file_?path|file_?name))?"
COLUMNS: sheets.Spellings = {
    "path": ("file", "file_?name", "file_?path", f"(audio|wav){_FILE}"),
    "speaker": ("speaker_?id", "spk(_?id)?"),
    "sex": ("gender",),
    "session": ("session_?id",),
    "textgrid": (f"text_?grid{_FILE}",),
    "segments": (f"(segments|rttm){_FILE}", "labels?_(file|path)"),
    "tier": ("tier_?name",),
    **dict.fromkeys(("corpus", "language", "label"), ()),
}
_SEXES = {
    **dict.fromkeys(("f", "w", "female", "woman", "female_feminine"), "F"),
    **dict.fromkeys(("m", "male", "man", "male_masculine"), "M"),
    **dict.fromkeys(("", "-", "?", "u", "unknown", "na", "n/a"), None),
}


def read_manifest(path: Path, require: Sequence[str]) -> list[Recording]:
    """One recording for each row, in order. A bad row gives one that has an `error`."""
    sheet = sheets.read_sheet(path, COLUMNS, ("path", *require))
    recordings, selection = [], SelectionColumns(sheet, sheet.others)
    for index, cells in enumerate(zip(*sheet.columns.values(), strict=True)):
        row = dict(zip(sheet.columns, map(str.strip, cells), strict=True))
        names = ("speaker", "session", "corpus", "language", "tier")
        fields: dict[str, Any] = {key: name_of(row.get(key)) for key in names}
        fields["error"] = sheet.faults.get(index)
        for column in ("textgrid", "segments"):
            if row.get(column):  # without either, "label" is some other label of the corpus
                fields[column] = located(row[column], path.parent)
                fields["label"] = row.get("label") or None
        try:
            fields |= sex_fields(row.get("sex", ""), path, strict="sex" in require)
            fields |= selection.of_row(index)
            for column in ("path", *require):
                if not row[column] and column != "sex":
                    raise InputError(f'"{column}" is empty')
        except InputError as error:
            fields["error"] = fields["error"] or f"{sheet.place(index)}: {error}"
        file = located(row["path"], path.parent)
        recordings.append(Recording(row["path"], file, tables=(path,), **fields))
    return recordings


def located(written: str, folder: Path) -> Path:
    """The file that a table in `folder` means, though it was typed on another system."""
    path = folder / written
    if (written.isascii() and "\\" not in written) or os.path.exists(path):  # noqa: PTH110
        return path
    slashed = written.replace("\\", "/")
    forms = (unicodedata.normalize(form, slashed) for form in ("NFC", "NFD", "NFKC"))
    return next(filter(os.path.exists, (folder / form for form in forms)), path)


def sex_of(text: str, *, strict: bool) -> str | None:
    """Return "F", "M" or None. An unknown word is an error only if `strict`."""
    if strict and text.casefold() not in _SEXES:
        raise InputError(f'sex is "{text}"; write F or M, or leave it empty')
    return _SEXES.get(text.casefold())


def sex_fields(text: str, table: Path, *, strict: bool) -> dict[str, Any]:
    """The `sex` of a recording, and a remark if the table's code for it is unknown."""
    remark = f'{table}: sex "{text}" is neither F nor M, so it counts as unknown.'
    known = text.casefold() in _SEXES
    return {"sex": sex_of(text, strict=strict), "remarks": () if known else (remark,)}
