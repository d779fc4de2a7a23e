"""Who spoke when in one recording."""

from dataclasses import dataclass, field

from voxtrace.io.selection import Segments

_LISTED_TURNS = 6


def voice_name(number: int) -> str:
    """The label of a voice. They count from 1, in the order of their first turns."""
    return f"S{number}"


@dataclass(frozen=True)
class Diarization:
    """The voices of a recording. Times are seconds in the file."""

    turns: Segments
    """Labelled "S1", "S2" and so on, in the order in which they first speak."""
    left_out: Segments
    """Labelled "music", "crowd" or "noise". Whatever else is in no turn is silence."""
    heard: Segments
    """The part of the file that was selected."""
    speech_seconds: tuple[float, ...]
    """Each voice's net speech."""
    several_odds: float = field(repr=False)
    """The log odds that there is more than one voice."""
    misheard_seconds: float = field(repr=False)
    """How much of `left_out` would pass for speech by its level and pitch."""

    @property
    def voices(self) -> int:
        """How many were found."""
        return len(self.speech_seconds)

    def turns_of(self, voice: int) -> Segments:
        """Those of one voice, counted from 1."""
        return self.turns.labelled(voice_name(voice))

    def seconds_of(self, kind: str) -> float:
        """How much "music", "crowd" or "noise" was left out."""
        return round(sum(end - start for start, end, _ in self.left_out.labelled(kind)), 3)

    def times_of(self, voice: int) -> str:
        """When one voice speaks, in words."""
        turns = self.turns_of(voice)
        more = f" and {len(turns) - _LISTED_TURNS} more turns" * (len(turns) > _LISTED_TURNS)
        return spans_in_words(Segments(turns[:_LISTED_TURNS])) + more

    def in_words(self) -> str:
        """The voices and their times, on one line."""
        if self.voices < 2:
            return "one voice" if self.voices else "no voice"
        times = (f"{voice_name(i)} at {self.times_of(i)}" for i in range(1, self.voices + 1))
        return f"{self.voices} voices ({'; '.join(times)})"

    def left_out_in_words(self) -> str:
        """How much of each kind was no speech. It is empty if there was none."""
        kinds = sorted({segment.label for segment in self.left_out})
        return ", ".join(f"{self.seconds_of(kind):.1f} s of {kind}" for kind in kinds)

    def lines(self) -> dict[str, str]:
        """The findings as lines of a report."""
        lines = {
            voice_name(voice): f"{seconds:.1f} s of speech, at {self.times_of(voice)}"
            for voice, seconds in enumerate(self.speech_seconds, 1)
        }
        left_out = {"Left out": self.left_out_in_words()} if self.left_out else {}
        return (lines or {"Voices": "none"}) | left_out


def spans_in_words(segments: Segments) -> str:
    """Such as "0.0-4.2, 9.1-12.0 s"."""
    return ", ".join(f"{start:.1f}-{end:.1f}" for start, end, _ in segments) + " s"
