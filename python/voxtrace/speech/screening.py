"""Finds the recordings that can train a model, so that one bad file does not end a long run."""

from collections.abc import Sequence
from functools import partial

from voxtrace import batch
from voxtrace.errors import InputError
from voxtrace.io.corpus import Recording
from voxtrace.io.recording import named
from voxtrace.speech.front_end import CASEWORK
from voxtrace.speech.passages import Speech
from voxtrace.speech.quality import Survey


def usable(
    recordings: Sequence[Recording], labels: Sequence[str]
) -> tuple[list[Recording], list[str]]:
    """The recordings that hold speech and have those `labels`, and why the others do not."""
    faults = list(batch.each_or_error(partial(_check, labels), recordings, "Checking"))
    good = [recording for recording, fault in zip(recordings, faults, strict=True) if fault is None]
    return good, [str(fault) for fault in faults if fault]


def _check(labels: Sequence[str], recording: Recording) -> None:
    with named(recording):
        speech, survey = Speech(recording), Survey(CASEWORK)
        if lacking := [label for label in labels if getattr(recording, label) is None]:
            raise InputError(f"has no {lacking[0]}")
        for passage in speech.passages(CASEWORK):
            survey.add(passage)
        survey.quality(speech.stream)
