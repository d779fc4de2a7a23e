"""What a reader must be told about a selection, or about the table that listed a recording."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from voxtrace.errors import InputError
from voxtrace.io.annotations import Annotation
from voxtrace.io.recording import Recording, Source
from voxtrace.io.selection import Segments, name_of
from voxtrace.io.sheets import listing
from voxtrace.io.stream import Stream

_SLACK_SECONDS = 1.0
"""Rounded times, and the padding of codecs, stay well within this."""
_MOST_NAMES, _MOST_WORDS_IN_A_NAME = 50, 3
"""More labels than this, or longer ones, are a transcript."""


def cautions_of(*sources: Source) -> list[str]:
    """Sentences on selections that do not fit their audio or join several names, each once.

    A recording that cannot be read gets none, since loading it says why.

    >>> from voxtrace.io import examples
    >>> cautions_of(Recording("john", examples.folder() / "john-1.opus", end=60))[0][:45]
    'john: the selection runs to 60.0 s, but the a'
    """
    cautions: list[str] = []
    for recording in sources:
        if isinstance(recording, Recording) and not recording.error:
            cautions += recording.remarks
            with suppress(InputError):
                cautions += _of_selection(recording)
    return list(dict.fromkeys(cautions))


def _of_selection(recording: Recording) -> Iterator[str]:
    annotation = recording.annotation()
    chosen, file = recording.selection(annotation), recording.annotation_file or recording.name
    if annotation.other_id:
        yield f'{file}: its lines are for "{annotation.other_id}", not for {recording.name}.'
    if recording.label is None and (names := _names(chosen)):
        yield (
            f"{file}: the selection joins stretches labelled {listing(names)}. If those are "
            "different speakers, choose one with --label."
        )
    if alike := _alike(recording.label, (segment.label for segment in annotation.segments)):
        yield f'{file}: stretches labelled {listing(alike)} are left out of "{recording.label}".'
    yield from _misfit(recording, annotation, chosen)


def _names(chosen: Segments) -> list[str]:
    """The labels, if there are several and they look like names, as in "Ann" or "Ann: hello"."""
    seconds = Counter[str]()
    for start, end, label in chosen:
        seconds[label.split(":")[0].strip()] += round(1000 * min(end - start, 1e9))
    names = [name for name in seconds if 0 < len(name.split()) <= _MOST_WORDS_IN_A_NAME]
    mostly_names = 2 * sum(seconds[name] for name in names) >= seconds.total() - seconds[""]
    return sorted(names) if mostly_names and 1 < len(names) <= _MOST_NAMES else []


def _alike(label: str | None, labels: Iterable[str]) -> list[str]:
    wanted = name_of(label)
    others = {name_of(other) or "" for other in set(labels)} - {wanted}
    return sorted(other for other in others if wanted and other.casefold() == wanted.casefold())


def _misfit(recording: Recording, annotation: Annotation, chosen: Segments) -> Iterator[str]:
    # Another speaker's turn past the end shows as well as this one's that the file is another's.
    marked = annotation.segments if recording.annotation_file else chosen
    reach = max(segment.end for segment in marked)
    if reach == math.inf:
        return
    stream = Stream(recording.path, channel=recording.channel)
    seconds = stream.file_seconds(reach if annotation.end is None else math.inf)
    file, audio = recording.annotation_file, f"{recording.name} lasts {seconds:.1f} s"
    if annotation.end is not None and abs(annotation.end - seconds) > _SLACK_SECONDS:
        length = "longer" if annotation.end > seconds else "shorter"
        yield (
            f"{file}: is {length} than its audio: it ends at {annotation.end:.1f} s, but {audio}. "
            "Was it made for another file?"
        )
    elif file and reach > seconds + _SLACK_SECONDS:
        yield f"{file}: runs to {reach:.1f} s, but {audio}. Was it made for another file?"
    elif reach > seconds + _SLACK_SECONDS:
        ends = f"the audio ends at {seconds:.1f} s"
        yield f"{recording.name}: the selection runs to {reach:.1f} s, but {ends}."
