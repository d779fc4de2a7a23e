"""The shifts of one stretch of a recording, in the terms of a report."""

from dataclasses import dataclass
from typing import Self

from voxtrace.dsp.stretching import undoing
from voxtrace.voice.posterior import F0, FORMANTS, Estimate
from voxtrace.voice.stretches import Stretch


@dataclass(frozen=True)
class Shift:
    """What was done to a voice from `start` to `end`, in seconds of the recording."""

    start: float
    end: float
    together: Estimate
    """If one slider moved F0 and the formants. Each estimate is `(semitones, low, high)`."""
    formants: Estimate
    f0: Estimate
    is_apart: bool
    """Whether two sliders are likelier than one or none."""
    is_leaky: bool = False
    """Whether they were to keep the formants, and let them follow F0 a part of the way."""

    @classmethod
    def of(cls, stretch: Stretch) -> Self:
        """From the voice model's findings."""
        span, posterior = stretch.span, stretch.posterior
        together, formants, f0 = map(posterior.estimate, (None, FORMANTS, F0))
        is_apart = posterior.p_apart > 0.5
        is_leaky = is_apart and posterior.p_leak > posterior.p_apart / 2
        return cls(span.start, span.end, together, formants, f0, is_apart, is_leaky)

    @property
    def likeliest(self) -> tuple[float, float]:
        """The semitones of F0 and of the formants."""
        if self.is_apart:
            return self.f0.semitones, self.formants.semitones
        return self.together.semitones, self.together.semitones

    def undoing(self, method: str) -> dict[str, float]:
        """The keywords of `stretching.planned` that undo it."""
        f0, formants = self.likeliest
        if self.is_leaky:
            return undoing(f0, method) | {"leak": f0}
        return undoing(f0, method) | ({"formants": -formants} if self.is_apart else {})

    def in_words(self) -> str:
        """With the intervals."""
        if self.is_leaky:
            return f"F0 {_in_words(self.f0)}; formants meant to be kept, but partly moved with it"
        if self.is_apart:
            return f"F0 {_in_words(self.f0)}, formants {_in_words(self.formants)}"
        return _in_words(self.together)

    def in_short(self) -> str:
        """Such as "+4.0 semitones"."""
        f0, formants = self.likeliest
        apart = f" of F0 and {formants:+.1f} of the formants" if self.is_apart else ""
        return f"{f0:+.1f} semitones{apart}"


def _in_words(shift: Estimate) -> str:
    return f"{shift.semitones:+.1f} semitones (90% interval {shift.low:+.1f} to {shift.high:+.1f})"
