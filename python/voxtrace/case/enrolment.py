"""Analyses known speakers once, and saves them for searches."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from voxtrace import arguments, batch
from voxtrace.case.lists import Model, call_prints
from voxtrace.case.pair_scores import is_copy
from voxtrace.case.recording_names import distinct_names
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.atomic import check_output
from voxtrace.io.corpus import Corpus, Recording, as_corpus
from voxtrace.io.paths import PathLike, check_unchanged, version_of
from voxtrace.speaker.comparison_model import comparison_model
from voxtrace.speaker.diarization import voice_name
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
    corrected: int
    """How many speakers had their sex corrected."""


def enrol(
    recordings: Corpus,
    path: PathLike,
    *,
    model: Model = None,
    speaker: str | None = None,
    voice: int | None = None,
) -> Enrolment:
    """Save known speakers as a list for `search`, or add them to the list at `path`.

    `recordings` is a folder, a manifest or a list. One with no speaker is of `speaker`, or else
    stands for itself. Of one recording's several voices, `voice` takes only one. Audio that its
    speaker already has is not added again, but a sex stated with it corrects that speaker's.
    """
    listed = as_corpus(recordings)
    names = _speakers_to_enrol(listed, speaker, voice)
    inputs = [*listed, model if isinstance(model, str | os.PathLike) else None]
    if not is_list(target := check_output(path, inputs)):
        raise InputError(f"{target}: the name of a list must end in {SUFFIX}")
    comparison_model(model)
    maker, version = Maker.of(model), version_of(target)
    saved = load_list(target, maker) if version else []
    entries, errors, sexes = list(saved), [], {}
    earlier = defaultdict[str, list[Voiceprint]](list)
    for entry in saved:
        earlier[entry.speaker].append(entry.voiceprint)
    in_list = {name: list(theirs) for name, theirs in earlier.items()}
    for recording, name, one in zip(listed, names, known_prints(listed, model, voice), strict=True):
        if isinstance(one, VoxtraceError):
            errors.append(str(one))
        elif is_copy(one, earlier[name]):
            if recording.sex in _P_FEMALE and is_copy(one, in_list.get(name, [])):
                sexes[name] = _P_FEMALE[recording.sex]
        elif earlier[name] and not (recording.speaker or speaker):
            errors.append(f"{name}: the list has other audio of that name; name a speaker")
        else:
            entries.append(Entry(name, one))
            earlier[name].append(one)
    if not entries:
        raise InputError(f"there is nobody to enrol{f': {errors[0]}' if errors else ''}")
    added, corrected = len(entries) - len(saved), set()
    for i, (name, one) in enumerate(entries):
        if name in sexes and sexes[name] != one.assessment.posterior.p_female:
            entries[i] = Entry(name, summarised(one, sexes[name]))
            corrected.add(name)
    if added or corrected:
        check_unchanged(target, version)
        save_list(target, maker, entries, inputs)
    return Enrolment(len({x.speaker for x in entries}), len(entries), added, errors, len(corrected))


def _speakers_to_enrol(
    recordings: Sequence[Recording], speaker: str | None, voice: int | None
) -> list[str]:
    if voice is not None and len(recordings) > 1:
        raise InputError("each recording numbers its own voices, so --voice is for one recording")
    if speaker is None:
        suffix = "" if voice is None else f" {voice_name(arguments.integer('voice', voice, 1))}"
        names = zip(recordings, speakers_of(recordings), strict=True)
        return [name if recording.speaker else name + suffix for recording, name in names]
    if not (speaker := str(speaker).strip()):
        raise InputError("the speaker's name is empty")
    for other in (x for x in recordings if x.speaker and x.speaker != speaker):
        raise InputError(f"{other.name}: is listed as {other.speaker}, and not as {speaker}")
    return [speaker] * len(recordings)


def speakers_of(recordings: Sequence[Recording]) -> list[str]:
    """A recording with no speaker stands for itself, under a name that no other has."""
    own = iter(distinct_names([x for x in recordings if not x.speaker]))
    return [str(recording.speaker or next(own)) for recording in recordings]


def known_prints(
    recordings: Sequence[Recording], model: Model, voice: int | None = None
) -> list[Voiceprint | VoxtraceError]:
    """Each as a known recording, in the form that a list keeps. One that fails gives its error."""
    return list(batch.each_or_error(partial(_known_print, model, voice), recordings, "Analysing"))


def _known_print(model: Model, voice: int | None, recording: Recording) -> Voiceprint:
    one = call_prints(model, recording, voice).as_known.result
    if isinstance(one, VoxtraceError):
        raise one
    return summarised(one, _P_FEMALE.get(recording.sex or ""))
