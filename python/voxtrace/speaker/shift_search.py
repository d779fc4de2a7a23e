"""Which shifts of the formants a comparison tries, in each stretch of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.io.selection import Segment
from voxtrace.speaker.embedder import Embedder
from voxtrace.speech.passages import Speech
from voxtrace.voice.posterior import FORMANTS, Posterior
from voxtrace.voice.stretches import Stretch
from voxtrace.voice.voice_model import Assessment


@dataclass(frozen=True, eq=False)
class Readings:
    """The ways in which a recording may have been shifted."""

    stretches: Sequence[Speech]
    shares: Doubles
    """Of the speech, the longest first."""
    shifts: Doubles
    """(stretches, readings), in semitones."""
    log_weights: Doubles

    def embedded(self, embedder: Embedder) -> Floats:
        """(readings, dimensions): each stretch undone by its own shift, weighted by its length."""
        parts = zip(self.shares.astype(np.float32), self.stretches, self.shifts, strict=True)
        weighted = [share * embedder.embed(speech, shifts) for share, speech, shifts in parts]
        return np.asarray(np.sum(weighted, axis=0))


@dataclass(frozen=True)
class ShiftSearch:
    """Which shifts are tried, and how their scores are summed."""

    step_semitones: float
    least_probability: float
    sharpness: float
    """About how many nats one unit of score is, when it competes with a shift's probability."""
    dragged: float = 0.0
    """How often a changer that should leave the formants drags them part of the way with F0."""

    def __post_init__(self) -> None:
        arguments.number("step_semitones", self.step_semitones, 0.05, 12)

    def readings(self, speech: Speech, assessment: Assessment) -> Readings:
        """A voice that misleads the estimate does so in every stretch, so they move in step."""
        stretches = sorted(assessment.stretches, key=lambda stretch: -stretch.speech_frames)
        shifts, log_weights = self._candidates(stretches[0].posterior)
        if len(stretches) == 1:
            return Readings([speech], np.ones(1), shifts[None], log_weights)
        estimates = np.array([x.posterior.estimate(FORMANTS).semitones for x in stretches])
        steps = np.rint((estimates - estimates[0]) / self.step_semitones) * self.step_semitones
        # The last reading is that the changes were the speaker's own.
        table = np.c_[shifts + steps[:, None], 0 * steps]
        weights = np.append(np.exp(log_weights), self.least_probability)
        lengths = np.array([stretch.speech_frames for stretch in stretches])
        parts = [_speech_of(stretch, speech) for stretch in stretches]
        return Readings(parts, lengths / lengths.sum(), table, np.log(weights / weights.sum()))

    def _candidates(self, posterior: Posterior) -> tuple[Doubles, Doubles]:
        shifts, log_weights = posterior.candidates(self.step_semitones, self.least_probability)
        if (share := self.dragged * posterior.p_apart) < 2 * self.least_probability:
            return shifts, log_weights
        ends = np.sort([posterior.estimate(FORMANTS).semitones, posterior.semitones])
        first, last = np.rint(ends / self.step_semitones)
        between = np.arange(first, last + 1) * self.step_semitones
        shifts, places = np.unique(np.r_[shifts, between], return_inverse=True)
        weights = np.r_[
            (1 - share) * np.exp(log_weights), np.full(len(between), share / len(between))
        ]
        return shifts, np.log(np.bincount(places, weights))


def _speech_of(stretch: Stretch, speech: Speech) -> Speech:
    stream, span = speech.stream, stretch.span
    segment = Segment(stream.in_part(span.start), stream.in_part(span.end))
    return Speech(stream.part(stream.in_file([segment]).merged()))
