"""A whole recording as the comparison sees it: a voiceprint for each of its voices."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from voxtrace.errors import RefusalError
from voxtrace.io.audio import Audio
from voxtrace.io.cautions import cautions_of
from voxtrace.io.recording import Source, named
from voxtrace.speaker.diarizer import Diarizer
from voxtrace.speaker.parting import Found, Part, Parting
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.passages import Speech


@dataclass(frozen=True, eq=False)
class CallPrints:
    """A recording may be the questioned one of a trial, and the known one of another."""

    voices: list[Found[Voiceprint]]
    """As the questioned recording: every voice that the known speaker may be."""
    as_known: Found[Voiceprint]
    """Refused if it is unclear who is meant."""

    @classmethod
    def of(
        cls,
        source: Source,
        voiceprint: Callable[[Speech], Voiceprint],
        diarizer: Diarizer,
        voice: int | None = None,
    ) -> "CallPrints":
        """Of all the voices, or of the `voice` with that number."""

        def examined(parts: list[Part]) -> list[Found[Voiceprint]]:
            return [labelled(*found) for found in parting.examine(voiceprint, parts)]

        def labelled(part: Part, one: Voiceprint | RefusalError) -> Found[Voiceprint]:
            if isinstance(one, Voiceprint):
                name = None if isinstance(source, Audio) else parting.name
                told = (*cautions_of(source), *part.cautions)
                one = replace(one, cautions=told, name=name, parted=part.voice is not None)
            return Found(part, one)

        with named(source):
            parting = Parting.of(source, diarizer, thorough=voice is not None)
            voices = examined(parting.parts(voice))
        if len(voices) == 1:
            return cls(voices, voices[0])
        try:
            with named(source):
                _require_doubt(parting)
                return cls(voices, examined([parting.together()])[0])
        except RefusalError as error:
            return cls(voices, Found(parting.together(), RefusalError(str(error))))


def _require_doubt(parting: Parting) -> None:
    """To refuse a single speaker would lose the case, so only sure signs of several do that."""
    if parting.is_sure:
        raise RefusalError(
            f"holds {parting.diarization.in_words()}, and a known recording must hold one. Choose "
            "it with `compare --known-voice`, `enrol --voice` or a case file's `voice`, or select "
            "its times"
        )
