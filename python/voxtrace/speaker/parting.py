"""Decides which audio stands for each voice of a recording, before anything is found about it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from voxtrace import arguments
from voxtrace.errors import InputError, RefusalError
from voxtrace.io.audio import Audio
from voxtrace.io.recording import Source, as_recording
from voxtrace.io.selection import Segments
from voxtrace.speaker.diarization import Diarization, voice_name
from voxtrace.speaker.diarizer import Diarizer
from voxtrace.speech.content import KINDS
from voxtrace.speech.passages import Speech
from voxtrace.speech.quality import MIN_SPEECH_SECONDS

T = TypeVar("T")

_NOTABLE_SECONDS = 0.5
"""With less than this of other sound that passes for speech, a recording stays whole."""
_NO_VOICE = {"music": "music", "crowd": "a crowd of voices at once", "noise": "noise or tones"}


class Part(NamedTuple):
    """The audio behind one set of findings."""

    diarization: Diarization
    """Of the recording that it comes from."""
    voice: int | None
    """Its number there, or None if it holds all the speech."""
    stretches: Segments
    cautions: tuple[str, ...] = ()

    def lines(self) -> dict[str, str]:
        """What a report says of it. A recording of one voice and nothing else needs no line."""
        found, lines = self.diarization, {}
        if self.voice:
            name, times = voice_name(self.voice), found.times_of(self.voice)
            lines["Voice"] = f"{name} of {found.voices}, at {times}"
        if found.left_out:
            lines["Left out"] = found.left_out_in_words()
        return lines


class Found(NamedTuple, Generic[T]):
    """What some work gave for a part, or why that was refused."""

    part: Part
    result: T | RefusalError


@dataclass(frozen=True, eq=False)
class Parting:
    """A recording and its voices."""

    speech: Speech
    diarization: Diarization
    is_selection: bool
    """Whether the user chose its times, and so vouches for one speaker."""
    is_sure: bool
    """Whether it is all but certain that it holds several voices."""
    name: str
    """For cautions."""

    @classmethod
    def of(cls, source: Source, diarizer: Diarizer, *, thorough: bool = True) -> "Parting":
        """Raises a `RefusalError` for music or a crowd alone."""
        speech = Speech(source)
        found = diarizer.diarize(speech) if thorough else diarizer.screen(speech)
        spoken = sum(found.speech_seconds)
        heard_otherwise = found.misheard_seconds + found.seconds_of("music")
        if spoken < MIN_SPEECH_SECONDS and heard_otherwise >= _NOTABLE_SECONDS:
            other = _NO_VOICE[max(KINDS[1:], key=found.seconds_of)]
            amount = f"{spoken:.1f} s of speech, and otherwise" if spoken else "no speech: it holds"
            raise RefusalError(f"{amount} {other}")
        recording = None if isinstance(source, Audio) else as_recording(source)
        is_sure = found.voices > 1 and found.several_odds >= diarizer.clustering.sure_odds
        name = recording.name if recording else "The audio"
        return cls(speech, found, bool(recording and recording.selects_times), is_sure, name)

    def parts(self, voice: int | None = None) -> list[Part]:
        """One for each voice, or for the `voice` of that number. A selection stays in one."""
        found = self.diarization
        if voice is not None and arguments.integer("voice", voice, 1) > max(1, found.voices):
            raise InputError(f"has no voice {voice}; it holds {found.in_words()}")
        if found.voices < 2 or (self.is_selection and voice is None):
            return [self.together()]
        numbers = [voice] if voice else range(1, found.voices + 1)
        return [Part(found, number, found.turns_of(number)) for number in numbers]

    def together(self) -> Part:
        """All the speech, taken for one voice."""
        found, cautions = self.diarization, []
        if found.voices > 1:
            verb = "seems to" if self.is_sure else "may"
            subject = f"{self.name}: the selection" if self.is_selection else self.name
            cautions = [
                f"{subject} {verb} hold {found.in_words()}, but was taken for one speaker. "
                "Listen to it."
            ]
        is_whole = found.misheard_seconds < _NOTABLE_SECONDS
        return Part(found, None, found.heard if is_whole else found.turns, tuple(cautions))

    def examine(self, work: Callable[[Speech], T], parts: list[Part]) -> list[Found[T]]:
        """Apply `work` to each part. If all are refused, so is the recording."""
        found = [Found[T](part, self._attempt(work, part)) for part in parts]
        refusals = [x.result for x in found if isinstance(x.result, RefusalError)]
        if len(refusals) == len(found):
            raise RefusalError("; ".join(map(str, refusals)))
        return found

    def _attempt(self, work: Callable[[Speech], T], part: Part) -> T | RefusalError:
        is_whole = part.stretches is self.diarization.heard
        speech = (
            self.speech if is_whole else Speech(self.speech.stream.part(part.stretches.merged()))
        )
        try:
            return work(speech)
        except RefusalError as error:
            return RefusalError(f"{voice_name(part.voice)}: {error}" if part.voice else str(error))
