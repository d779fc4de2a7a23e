"""Who spoke when in a whole recording."""

from collections.abc import Iterator, Sequence
from functools import partial

from voxtrace import arguments, batch
from voxtrace.errors import InputError, RefusalError, VoxtraceError
from voxtrace.io.modelfile import kind_of
from voxtrace.io.paths import PathLike
from voxtrace.io.recording import Source, as_stream, named
from voxtrace.speaker.clustering import MOST_VOICES
from voxtrace.speaker.comparison_model import ComparisonModel, comparison_model
from voxtrace.speaker.diarization import Diarization
from voxtrace.speaker.diarizer import KIND, Diarizer, shipped_diarizer
from voxtrace.speech.passages import Speech

Model = Diarizer | ComparisonModel | PathLike | None


def diarize(source: Source, *, speakers: int | None = None, model: Model = None) -> Diarization:
    """Find who spoke when in a path, an `Audio` or a `Recording`.

    `speakers` is their number, if known. `model` is from `train turns`, or is a comparison model,
    whose voices then have the numbers that `compare` gives them. Music, a crowd and silence belong
    to no voice, so a recording may have none.

    >>> from voxtrace.io import examples
    >>> found = diarize(examples.folder() / "john-1.opus")
    >>> found.voices, found.turns[0].label
    (1, 'S1')
    """
    diarizer = _diarizer(model)
    count = None if speakers is None else arguments.integer("speakers", speakers, 1, MOST_VOICES)
    with named(source):
        try:
            found = diarizer.diarize(Speech(source), count)
        except RefusalError:  # the channels hold different speakers, so all must be heard
            found = diarizer.diarize(Speech(as_stream(source)), count)
        if count and found.voices < count:
            spoken = sum(found.speech_seconds)
            raise InputError(f"its {spoken:.1f} s of speech cannot be parted into {count} voices")
    return found


def diarize_all(
    sources: Sequence[Source], *, speakers: int | None = None, model: Model = None
) -> Iterator[Diarization | VoxtraceError]:
    """Yield the `diarize` of each source in order, or its error. They run in parallel."""
    work = partial(diarize, speakers=speakers, model=model and _diarizer(model))
    return batch.each_or_error(work, sources, "Finding turns")


def _diarizer(model: Model) -> Diarizer:
    if model is None or isinstance(model, Diarizer):
        return model or shipped_diarizer()
    if isinstance(model, ComparisonModel) or kind_of(model) != KIND:
        return comparison_model(model).scorer.turn_finder
    return Diarizer.load(model)
