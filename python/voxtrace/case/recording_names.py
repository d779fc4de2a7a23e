"""Names under which the recordings of one run cannot be taken for each other."""

import os
from collections import defaultdict
from collections.abc import Sequence

from voxtrace.io.recording import SELECTION, Recording


def distinct_names(recordings: Sequence[Recording]) -> list[str]:
    """Their own, with the path or the selection where different audio shares a name.

    >>> distinct_names([Recording("a.wav", "a.wav", channel=i) for i in (0, 1)])
    ['a.wav (channel 0)', 'a.wav (channel 1)']
    """
    names = [recording.name for recording in recordings]
    files = [os.path.realpath(recording.path) for recording in recordings]
    for i in _ambiguous(names, files):
        names[i] = str(recordings[i].path)
    parts = [*map(_selection, recordings)]
    for i in _ambiguous(names, parts):
        names[i] += parts[i]
    return names


def _ambiguous(names: Sequence[str], meanings: Sequence[str]) -> list[int]:
    """The places of the names that have several meanings."""
    meant = defaultdict(set)
    for name, meaning in zip(names, meanings, strict=True):
        meant[name].add(meaning)
    return [i for i, name in enumerate(names) if len(meant[name]) > 1]


def _selection(recording: Recording) -> str:
    settings = ((name, getattr(recording, name)) for name in SELECTION)
    words = ", ".join(f"{name} {value}" for name, value in settings if value is not None)
    return f" ({words})" if words else ""
