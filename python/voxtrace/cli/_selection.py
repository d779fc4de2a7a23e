"""The options that choose one speaker's part of a recording."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from voxtrace.cli._output import print_errors
from voxtrace.errors import InputError

if TYPE_CHECKING:
    from voxtrace.io.recording import Recording

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, tuple[Any, str]] = {
    "channel": (click.IntRange(0), "Use this channel, counted from 0, of files that have several."),
    "start": (float, "Start at this second."),
    "end": (float, "Stop at this second."),
    "textgrid": (Path, "Use only the labelled intervals of this Praat TextGrid."),
    "segments": (Path, "Use only the stretches in this RTTM, Audacity label file or TextGrid."),
    "tier": (str, "The TextGrid's tier, if it has several."),
    "label": (str, "Only the intervals with this text, or this speaker's turns."),
}


def selection_options(side: str = "") -> Callable[[F], F]:
    """Add --channel, --start and so on; for a `side`, --SIDE-channel and so on."""

    def decorate(command: F) -> F:
        for name, (kind, text) in reversed(_OPTIONS.items()):
            flag = f"--{side}-{name}" if side else f"--{name}"
            text = f"As --{name}, for the {side} side only." if side else text
            command = click.option(flag, type=kind, help=text)(command)
        return command

    return decorate


def select(
    recordings: "Iterable[Recording]", options: Mapping[str, Any], side: str = ""
) -> "list[Recording]":
    """Narrow each recording by the options. Those of its `side` come first."""
    from voxtrace.io.recording import narrowed, on_channel
    from voxtrace.io.selection import time_range

    keys = [(name, key) for name in _OPTIONS for key in (name, f"{side}_{name}")]
    chosen = {name: options[key] for name, key in keys if options.get(key) is not None}
    channel = chosen.pop("channel", None)
    time_range(chosen.get("start"), chosen.get("end"))
    listed = [narrowed(recording, **chosen) if chosen else recording for recording in recordings]
    for file in filter(None, map(chosen.get, ("textgrid", "segments"))):
        listed = sharing(file, listed, "give each its own in a manifest")
    return [on_channel(recording, channel) for recording in listed]


def sharing(annotation: Path, recordings: "list[Recording]", remedy: str) -> "list[Recording]":
    """Times mean nothing in another file, so files share only an RTTM, and each needs its lines."""
    from voxtrace.io.annotations import file_ids, own_id

    users = [recording for recording in recordings if recording.annotation_file == annotation]
    files = {os.path.realpath(recording.path): recording.ids for recording in users}
    if len(files) < 2:
        return recordings
    if not (ids := file_ids(annotation)):
        kind = "TextGrid" if annotation.suffix.lower() == ".textgrid" else "file with no ids"
        raise InputError(f"{annotation}: a {kind} describes one file, not {len(files)}; {remedy}")
    owners = Counter(own_id(ids, names) for names in files.values())
    checked = []
    for recording in recordings:
        own = own_id(ids, recording.ids)
        if recording.annotation_file != annotation or (own and owners[own] == 1):
            error = None
        elif own is None:
            error = f'{recording.name}: {annotation} has no line for "{recording.ids[0]}"'
        else:
            error = (
                f'{recording.name}: "{own}" in {annotation} could be {owners[own]} files; {remedy}'
            )
        checked.append(replace(recording, error=recording.error or error))
    return checked


def read_inputs(*inputs: Path, require: Sequence[str] = ()) -> "list[Recording]":
    """`read_corpus`, for a command whose results have no place for cautions: print them now."""
    from voxtrace.io.cautions import cautions_of
    from voxtrace.io.corpus import read_corpus

    recordings = read_corpus(*inputs, require=require)
    print_errors("Caution", cautions_of(*recordings))
    return recordings


def select_file(path: Path, options: Mapping[str, Any], side: str = "") -> "Recording":
    """Like `select`, for one audio file."""
    from voxtrace.io.recording import as_recording

    return select([as_recording(path)], options, side)[0]
