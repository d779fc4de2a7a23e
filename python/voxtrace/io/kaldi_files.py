"""Kaldi's data folders and archives."""

import os
import struct
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io import sheets
from voxtrace.io.manifest import sex_fields
from voxtrace.io.numerals import decimal
from voxtrace.io.recording import Recording
from voxtrace.io.selection import time_range

_NEEDS = {"speaker": "utt2spk", "sex": "spk2gender", "session": "segments"}


def read_data_folder(folder: Path, require: Sequence[str] = ()) -> list[Recording]:
    """One recording for each line of `segments`, or else of `wav.scp`, named by its id."""
    tables = tuple(filter(Path.exists, (folder / name for name in ("wav.scp", *_NEEDS.values()))))
    for column in require:
        if folder / _NEEDS[column] not in tables:
            raise InputError(f"{folder}: has no {_NEEDS[column]}, which gives each {column}")
    scp, speakers, sexes, segments = (
        _mapping(folder / name) if folder / name in tables else {}
        for name in ("wav.scp", *_NEEDS.values())
    )
    files = {key: _file(key, target, folder) for key, target in scp.items()}
    recordings = []
    for key in segments or files:
        recording = files.get(key) or Recording(key, folder / "segments")
        speaker, sex = speakers.get(key) or None, {}
        try:
            recording = _segment(key, segments[key], files) if segments else recording
            if "speaker" in require and not speaker:
                raise InputError("is not in utt2spk")
            sex = sex_fields(sexes.get(speaker or "", ""), folder, strict="sex" in require)
        except InputError as error:
            recording = replace(recording, error=f"{folder}, utterance {key}: {error}")
        recordings.append(replace(recording, speaker=speaker, tables=tables, **sex))
    return recordings


def write_matrix(archive: BinaryIO, key: str, matrix: Floats) -> None:
    """Append a binary float matrix to an ark file. `key` may hold no white space."""
    rows, columns = matrix.shape if matrix.size else (0, 0)
    archive.write(os.fsencode(key) + b" \0BFM " + struct.pack("<bibi", 4, rows, 4, columns))
    archive.write(matrix.astype("<f4", copy=False).tobytes())


def _mapping(path: Path) -> dict[str, str]:
    """From the first word of each line to the rest of it."""
    entries: dict[str, str] = {}
    for number, line in enumerate(sheets.read_lines(path), 1):
        if words := line.split(maxsplit=1):
            value = "".join(words[1:]).strip()
            if entries.setdefault(words[0], value) != value:
                raise InputError(f'{path}, line {number}: "{words[0]}" is already defined')
    return entries


def _file(key: str, target: str, folder: Path) -> Recording:
    if target.endswith("|") or target.startswith("|") or target in ("", "-"):
        problem = "is a command, which voxtrace never runs" if "|" in target else "has no path"
        error = f'{folder / "wav.scp"}: "{key}" {problem}; give the path of the audio file'
        return Recording(key, folder / "wav.scp", error=error)
    # Kaldi's paths start from where the recipe runs, most often two levels above the folder.
    places = (folder / target, Path(target), folder.absolute().parent.parent / target)
    return Recording(key, next(filter(os.path.exists, places), places[0]))


def _segment(key: str, line: str, files: dict[str, Recording]) -> Recording:
    words = line.split()
    if len(words) not in (3, 4) or not all(w.isdecimal() and len(w) < 4 for w in words[3:]):
        raise InputError("a line of segments is: utterance, recording, start, end [, channel]")
    if words[0] not in files:
        raise InputError(f'its recording "{words[0]}" is not in wav.scp')
    start, last = map(decimal, words[1:3])
    start, end = time_range(start, None if last == -1 else last)
    channel = int(words[3]) if words[3:] else None
    whole = files[words[0]]
    return replace(whole, name=key, session=words[0], start=start, end=end, channel=channel)
