"""Analyses known speakers once, and saves them for searches."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from voxtrace import batch
from voxtrace.case.lists import Model, call_prints
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.atomic import check_output
from voxtrace.io.corpus import Corpus, Recording, as_corpus
from voxtrace.io.paths import PathLike, check_unchanged, version_of
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.speaker.print_columns import summarised
from voxtrace.speaker.speaker_list import SUFFIX, Entry, Maker, is_list, load_list, save_list
from voxtrace.speaker.voiceprint import Voiceprint

_P_FEMALE = {"F": 0.99, "M": 0.01}
"""Of a stated sex. Some labels are wrong."""


class Enrolment(NamedTuple):
    """What a saved list holds after `enrol`."""

    speakers: int
    recordings: int
    added: int
    """How many of the recordings are new."""
    errors: list[str]
    """Why others could not be used."""


def enrol(recordings: Corpus, path: PathLike, *, model: Model = None) -> Enrolment:
    """Save known speakers as a list for `search`, or add them to the list at `path`.

    `recordings` is a folder, a manifest or a list, and one with no speaker stands for itself. A
    recording that its speaker already has in the list is not added again.
    """
    listed = as_corpus(recordings)
    inputs = [*listed, model if isinstance(model, str | os.PathLike) else None]
    if not is_list(target := check_output(path, inputs)):
        raise InputError(f"{target}: the name of a list must end in {SUFFIX}")
    comparison_model(model)
    maker, version = Maker.of(model), version_of(target)
    entries = load_list(target, maker) if version else []
    earlier, count, errors = defaultdict(list), len(entries), []
    for entry in entries:
        earlier[entry.speaker].append(entry.voiceprint.assessment.fingerprint.codes)
    for recording, one in zip(listed, known_prints(listed, model), strict=True):
        if isinstance(one, VoxtraceError):
            errors.append(str(one))
            continue
        theirs = earlier[speaker_of(recording)]
        if any(np.array_equal(one.assessment.fingerprint.codes, codes) for codes in theirs):
            continue
        if theirs and not recording.speaker:
            errors.append(
                f"{recording.name}: the list has other audio of that name; name a speaker"
            )
        else:
            entries.append(Entry(speaker_of(recording), one))
    if not entries:
        raise InputError(f"there is nobody to enrol{f': {errors[0]}' if errors else ''}")
    if len(entries) > count:
        check_unchanged(target, version)
        save_list(target, maker, entries, inputs)
    return Enrolment(len({x.speaker for x in entries}), len(entries), len(entries) - count, errors)


def speaker_of(recording: Recording) -> str:
    """A recording with no speaker stands for itself."""
    return str(recording.speaker or recording.name)


def known_prints(recordings: Sequence[Recording], model: Model) -> list[Voiceprint | VoxtraceError]:
    """Each as a known recording, in the form that a list keeps. One that fails gives its error."""
    return list(batch.each_or_error(partial(_known_print, model), recordings, "Analysing"))


def _known_print(model: Model, recording: Recording) -> Voiceprint:
    one = call_prints(model, recording).as_known.result
    if isinstance(one, VoxtraceError):
        raise one
    return summarised(one, _P_FEMALE.get(recording.sex or ""))
