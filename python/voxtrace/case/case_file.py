"""Reads the TOML file that describes a whole case."""

import datetime
import re
import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from voxtrace import arguments
from voxtrace.case.examination import Case
from voxtrace.case.exhibits import Exhibit, versions_of
from voxtrace.errors import InputError, naming
from voxtrace.io import sheets
from voxtrace.io.manifest import sex_of
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.recording import SELECTION, Recording
from voxtrace.io.selection import time_range

_KINDS: dict[str, tuple[type, ...]] = {
    "text in quotes": (str,),
    "a path in quotes": (str,),
    "a whole number": (int,),
    'a whole number, or a name such as "S2"': (int, str),
    "a number of seconds": (int, float),
    "a date or text": (datetime.date, datetime.datetime, str),
    "a table, under a heading in single brackets": (dict,),
    "a table, under a heading in double brackets": (list, dict),
}
_TEXT, _PATH, _WHOLE, _VOICE, _SECONDS, _DATE, _TABLE, _TABLES = _KINDS
_CASE = {
    "case": _TEXT,
    "examiner": _TEXT,
    "date": _DATE,
    "notes": _TEXT,
    "model": _PATH,
    "propositions": _TABLE,
    "known": _TABLES,
    "questioned": _TABLES,
    "reference": _TABLE,
}
_PROPOSITIONS = {"same": _TEXT, "different": _TEXT}
_REFERENCE = {"path": _PATH, "population": _TEXT, "seed": _WHOLE}
_QUESTIONED = {
    "path": _PATH,
    "exhibit": _TEXT,
    "voice": _VOICE,
    "channel": _WHOLE,
    "start": _SECONDS,
    "end": _SECONDS,
    "textgrid": _PATH,
    "segments": _PATH,
    "tier": _TEXT,
    "label": _TEXT,
}
_KNOWN = {**_QUESTIONED, "sex": _TEXT}


def read_case(path: PathLike) -> Case:
    """Read a case file; `examine()` then works the case. Paths count from the file's folder.

    A key that is not known is an error, so that a misspelt selection is never passed over.
    """
    file = as_path(path)
    versions, folder = versions_of([], file), file.parent
    with naming(file):
        top = _checked(_parsed(file), _CASE, folder, ("case", "examiner", "known", "questioned"))
        known = _exhibits("known", top["known"], _KNOWN, folder)
        questioned = _exhibits("questioned", top["questioned"], _QUESTIONED, folder)
        titles = [exhibit.title for exhibit in (*known, *questioned)]
        for title in (title for title in titles if titles.count(title) > 1):
            raise InputError(f'two exhibits are called "{title}"')
        propositions = _section(top, "propositions", _PROPOSITIONS, folder, _PROPOSITIONS)
        reference = _section(top, "reference", _REFERENCE, folder, ["path"])
        return Case(
            top["case"],
            top["examiner"],
            known,
            questioned,
            (propositions["same"], propositions["different"]) if propositions else None,
            reference.get("path"),
            reference.get("population"),
            arguments.seed(reference.get("seed", 0)),
            top.get("model"),
            str(top["date"]) if "date" in top else None,
            top.get("notes"),
            file,
            versions,
        )


def _parsed(file: Path) -> dict[str, Any]:
    text = "".join(sheets.read_lines(file))
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "; write paths with /, or in 'single quotes'" * ("\\" in text)
        hint += "; use straight quotes around a value" * ("\u201c" in text or "\u201d" in text)
        raise InputError(f"is not valid TOML: {error}{hint}") from None


def _section(
    top: dict[str, Any], name: str, keys: dict[str, str], folder: Path, needed: Collection[str]
) -> dict[str, Any]:
    with naming(f"[{name}]"):
        return _checked(top[name], keys, folder, needed) if name in top else {}


def _checked(
    table: dict[str, Any], keys: dict[str, str], folder: Path, needed: Collection[str]
) -> dict[str, Any]:
    """The table with its paths made whole."""
    for key, value in table.items():
        if key not in keys:
            raise InputError(f'has no key "{key}"; {_remedy(key, keys)}')
        if type(value) not in _KINDS[keys[key]]:
            raise InputError(f'"{key}" must be {keys[key]}, not {value!r:.80}')
        if isinstance(value, str | list) and not value:
            raise InputError(f'"{key}" is empty')
        if keys[key] == _PATH and min(str(value)) < " ":
            raise InputError(f"\"{key}\" is {value!r}; write paths with /, or in 'single quotes'")
    for key in (key for key in needed if key not in table):
        raise InputError(f'needs "{key}"')
    return {
        key: folder / value.replace("\\", "/") if keys[key] == _PATH else value
        for key, value in table.items()
    }


def _remedy(key: str, keys: dict[str, str]) -> str:
    if key in _CASE:
        return "that one belongs at the top of the file, above every [heading]"
    near = get_close_matches(key.lower(), keys, 1)
    return f'did you mean "{near[0]}"?' if near else f"its keys are {', '.join(keys)}"


def _exhibits(side: str, tables: Any, keys: dict[str, str], folder: Path) -> tuple[Exhibit, ...]:
    exhibits = []
    for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
        with naming(f"[[{side}]] number {number}"):
            if not isinstance(table, dict):
                raise InputError(f'must be {_TABLES}, with a "path"')
            given = _checked(table, keys, folder, ["path"])
            time_range(given.get("start"), given.get("end"))
            selection = {key: given[key] for key in SELECTION if key in given}
            sex = sex_of(given["sex"], strict=True) if "sex" in given else None
            recording = Recording(table["path"], given["path"], sex=sex, **selection)
            voice = _voice_number(given.get("voice"))
        title = given.get("exhibit", f"{side[0].upper()}{number}")
        exhibits.append(Exhibit(recording, voice, title))
    return tuple(exhibits)


def _voice_number(voice: int | str | None) -> int | None:
    """`diarize` prints the second voice as S2."""
    if not isinstance(voice, str):
        return voice
    if not (named := re.fullmatch(r"[Ss]?([0-9]{1,9})", voice.strip())):
        raise InputError(f'"voice" must be {_VOICE}, not {voice!r:.80}')
    return int(named[1])
