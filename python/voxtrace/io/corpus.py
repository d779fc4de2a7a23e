"""Turns the INPUTs of a command into a list of recordings."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from voxtrace import arguments
from voxtrace.errors import InputError
from voxtrace.io import kaldi_files, manifest, sheets
from voxtrace.io.formats import HEADERLESS_SUFFIXES
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.recording import Recording, Source, as_audio, as_recording, as_stream
from voxtrace.io.selection import name_of

__all__ = ["Recording", "Source", "as_audio", "as_recording", "as_stream", "read_corpus"]

AUDIO_SUFFIX = re.compile(
    r"\.(3gp|aac|aif[cf]?|amr|au|avi|caf|flac|m4a|mkv|mov|mp[34]|og[ag]|opus|sph|wav|webm|wm[av])|"
    + "|".join(map(re.escape, HEADERLESS_SUFFIXES))
)
_DOCUMENTS = re.compile(
    r"\.(7z|ark|bmp|db|dll|docx?|exe|gif|gz|heic|ini|jpe?g|lnk|msg|np[yz]|od[pst]|pdf|pkf?|png|pptx?"
    r"|rar|safetensors|tar|tiff?|xlsx?|zip)"
)
_TABLES = (".csv", ".tsv")
_FOLDERS_GIVE = {
    "speaker": ", or a folder with a subfolder for each speaker",
    "sex": "",
    "session": ", or a folder that has SPEAKER/SESSION/ folders",
}

Corpus = PathLike | Sequence[PathLike | Recording]


def read_corpus(*inputs: PathLike | Recording, require: Sequence[str] = ()) -> list[Recording]:
    """List the recordings in audio files, folders, manifests and Kaldi data folders, in order.

    In a folder, each subfolder is a speaker and each folder within that a session. `require` names
    what the inputs must give: "speaker", "sex" or "session" (a row may still leave its sex empty).
    A bad row or file is listed too, and raises its error when it is loaded.

    >>> from voxtrace.io import examples
    >>> first = read_corpus(examples.folder() / "manifest.csv", require=("speaker", "sex"))[0]
    >>> first.name, first.speaker, first.sex
    ('cori-1.opus', 'cori', 'F')
    """
    columns: Sequence[Any] = require if isinstance(require, list | tuple) else [require]
    needed = [arguments.choice("require", name, _FOLDERS_GIVE) for name in columns]
    recordings = []
    for given in inputs:
        listed = [given] if isinstance(given, Recording) else _listed(given, needed)
        if not listed:
            raise InputError(f"{given}: holds no recordings")
        recordings += listed
    return _with_names_checked(recordings)


def as_corpus(given: Corpus) -> list[Recording]:
    """Return the recordings of one input of `read_corpus`, or of a list of them."""
    inputs: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    return read_corpus(*inputs)


def files_below(folder: Path) -> list[Path]:
    """Return the recordings that lie in a folder, whatever its manifests select."""
    if not (paths := [recording.path for recording in _walk(folder, (), frozenset())]):
        raise InputError(f"{folder}: holds no recordings")
    return paths


def _with_names_checked(recordings: list[Recording]) -> list[Recording]:
    """Remark on names that differ only in case. Some ids do, so they cannot simply be merged."""
    spellings = defaultdict[tuple[str, ...], dict[str, int]](dict)
    for at, recording in enumerate(recordings):
        speaker, session = str(recording.speaker or ""), str(recording.session or "")
        spellings["speakers", speaker.casefold()].setdefault(speaker, at)
        spellings["sessions", speaker, session.casefold()].setdefault(session, at)
    for (kind, *_), firsts in spellings.items():
        if len(firsts) > 1:
            names = " and ".join(f'"{name}"' for name in firsts)
            remark = f"{names} differ only in case, and count as different {kind}."
            for at in firsts.values():
                remarks = tuple(dict.fromkeys([*recordings[at].remarks, remark]))
                recordings[at] = replace(recordings[at], remarks=remarks)
    return recordings


def _listed(given: PathLike, require: Sequence[str]) -> list[Recording]:
    path = as_path(given)
    suffix = path.suffix.lower()
    folder = path.parent if path.name == "wav.scp" else path
    if os.path.isfile(folder / "wav.scp"):  # noqa: PTH113
        return kaldi_files.read_data_folder(folder, require)
    if suffix in (".xlsx", ".xls", ".ods") and sheets.head(path, 2) in (b"PK", b"\xd0\xcf"):
        raise InputError(f'{path}: is a workbook; save it as "CSV UTF-8"')
    if os.path.isdir(path):  # noqa: PTH112
        recordings = list(_walk(path, (), frozenset()))
    elif (suffix in _TABLES and sheets.is_text(path)) or (
        not AUDIO_SUFFIX.fullmatch(suffix) and sheets.has_header(path, manifest.COLUMNS)
    ):
        return manifest.read_manifest(path, require)
    else:
        recordings = [as_recording(given)]
    for column, recording in itertools.product(require, recordings):
        if getattr(recording, column) is None:
            remedy = f'give a manifest with a "{column}" column{_FOLDERS_GIVE[column]}'
            raise InputError(f"{recording.name}: has no {column}; {remedy}")
    return recordings


def _walk(folder: Path, below: tuple[str, ...], above: frozenset[str]) -> Iterator[Recording]:
    """Files in order of name, through links but not round a loop of them."""
    if (real := os.path.realpath(folder)) in above:
        return
    speaker, session = map(name_of, (*below, None, None)[:2])
    try:
        entries = sorted(folder.iterdir(), key=lambda path: path.name)
    except OSError as error:
        yield Recording(str(folder), folder, speaker, error=f"{folder}: {error.strerror}")
        return
    for path in entries:
        suffix = path.suffix.lower()
        if path.name.startswith(".") or path.name == "__MACOSX":
            continue
        if os.path.isdir(path):  # noqa: PTH112
            yield from _walk(path, (*below, path.name), above | {real})
        elif AUDIO_SUFFIX.fullmatch(suffix) or not (
            _DOCUMENTS.fullmatch(suffix) or sheets.is_text(path)
        ):
            yield Recording(str(path), path, speaker, None, session)
