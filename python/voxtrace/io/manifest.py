"""Manifests: tables with a row for each recording."""

import math
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from voxtrace.errors import InputError
from voxtrace.io import sheets
from voxtrace.io.recording import Recording
from voxtrace.io.selection import time_range

COLUMNS: sheets.Spellings = {
    "path": ("file", "filename", "file_name", "filepath", "file_path"),
    "speaker": ("speaker_id",),
    "sex": ("gender",),
    **dict.fromkeys(("session", "corpus"), ()),
    **dict.fromkeys(("channel", "start", "end", "textgrid", "tier", "label"), ()),
}
_SEXES = {
    **dict.fromkeys(("f", "female", "woman"), "F"),
    **dict.fromkeys(("m", "male", "man"), "M"),
    **dict.fromkeys(("", "-", "?", "u", "unknown", "na", "n/a"), None),
}


def read_manifest(path: Path, require: Sequence[str]) -> list[Recording]:
    """One recording for each row, in order. A bad row gives one that has an `error`."""
    sheet = sheets.read_sheet(path, COLUMNS, ("path", *require))
    recordings, tables = [], (path,)
    for index, cells in enumerate(zip(*sheet.columns.values(), strict=True)):
        row = dict(zip(sheet.columns, map(str.strip, cells), strict=True))
        names = ("speaker", "session", "corpus")
        fields: dict[str, Any] = {key: name_of(row.get(key)) for key in names}
        fields["error"] = sheet.faults.get(index)
        try:
            fields["sex"] = sex_of(row.get("sex", ""), strict="sex" in require)
            fields |= _selection(row, path.parent)
            for column in ("path", *require):
                if not row[column] and column != "sex":
                    raise InputError(f'"{column}" is empty')
        except InputError as error:
            fields["error"] = fields["error"] or f"{sheet.place(index)}: {error}"
        file = located(row["path"], path.parent)
        recordings.append(Recording(row["path"], file, tables=tables, **fields))
    return recordings


def located(written: str, folder: Path) -> Path:
    """The file that a table in `folder` means, though it was typed on another system."""
    path = folder / written
    if (written.isascii() and "\\" not in written) or os.path.exists(path):  # noqa: PTH110
        return path
    slashed = written.replace("\\", "/")
    forms = (unicodedata.normalize(form, slashed) for form in ("NFC", "NFD", "NFKC"))
    return next(filter(os.path.exists, (folder / form for form in forms)), path)


def name_of(text: str | None) -> str | None:
    """One spelling for names that look alike, so that a speaker is never split in two."""
    return " ".join(unicodedata.normalize("NFC", text).split()) if text else None


def sex_of(text: str, *, strict: bool) -> str | None:
    """Return "F", "M" or None. An unknown word is an error only if `strict`."""
    if strict and text.casefold() not in _SEXES:
        raise InputError(f'sex is "{text}"; write F or M, or leave it empty')
    return _SEXES.get(text.casefold())


def _selection(row: Mapping[str, str], folder: Path) -> dict[str, Any]:
    selection: dict[str, Any] = {}
    for column in ("start", "end", "channel"):
        if text := row.get(column):
            selection[column] = sheets.decimal(text)
            if math.isnan(selection[column]):
                unit = "a number counted from 0" if column == "channel" else "a number of seconds"
                raise InputError(f'{column} is "{text}", not {unit}')
    time_range(selection.get("start"), selection.get("end"))
    if "channel" in selection:
        if not re.fullmatch(r"\d+([.,]0*)?", row["channel"]):
            raise InputError(f'channel is "{row["channel"]}", not a whole number counted from 0')
        selection["channel"] = int(selection["channel"])
    if row.get("textgrid"):  # without one, "label" is some other label of the corpus
        selection["textgrid"] = located(row["textgrid"], folder)
        selection["label"] = row.get("label") or None
    return selection | {"tier": row.get("tier") or None}
