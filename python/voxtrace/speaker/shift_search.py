"""Which shifts of the formants a comparison tries, in each stretch of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp.envelope import LeakRepair
from voxtrace.io.selection import Segment
from voxtrace.speaker.embedder import Embedder
from voxtrace.speech.passages import Speech
from voxtrace.voice.posterior import FORMANTS, likely_multiples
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
    repaired: Sequence[Speech] = ()
    """The stretches with a leak taken out."""
    leaks: int = 0
    """So many readings, the last, are of those."""

    @property
    def leaky(self) -> NDArray[np.bool_]:
        """Which readings are of the `repaired` stretches."""
        return np.arange(len(self.log_weights))[::-1] < self.leaks

    def only(self, chosen: NDArray[np.intp]) -> Self:
        """Some of the readings, in their order."""
        shifts, log_weights = self.shifts[:, chosen], self.log_weights[chosen]
        leaks = int(self.leaky[chosen].sum())
        return replace(self, shifts=shifts, log_weights=log_weights, leaks=leaks)

    def embedded(self, embedder: Embedder) -> Floats:
        """(readings, dimensions): each stretch undone by its own shift, weighted by its length."""
        rows = np.zeros((len(self.log_weights), embedder.dimensions), np.float32)
        for stretches, own in (self.stretches, ~self.leaky), (self.repaired, self.leaky):
            if own.any():
                for share, speech, shifts in zip(self.shares, stretches, self.shifts, strict=True):
                    rows[own] += np.float32(share) * embedder.embed(speech, shifts[own])
        return rows


@dataclass(frozen=True)
class ShiftSearch:
    """Which shifts are tried, and how their scores are summed."""

    step_semitones: float
    least_probability: float
    sharpness: float
    """About how many nats one unit of score is, when it competes with a shift's probability."""
    least_leak: float = 0.0
    """Two sliders are taken to leak at least this often, since no model knows every changer."""

    def __post_init__(self) -> None:
        arguments.number("step_semitones", self.step_semitones, 0.05, 12)

    def readings(self, speech: Speech, assessment: Assessment) -> Readings:
        """A voice that misleads the estimate does so in every stretch, so they move in step."""
        stretches = sorted(assessment.stretches, key=lambda stretch: -stretch.speech_frames)
        plain = self._plain(speech, stretches)
        return self._with_leaks(plain, stretches, assessment.quality.bandwidth_hz)

    def _plain(self, speech: Speech, stretches: Sequence[Stretch]) -> Readings:
        grid = self.step_semitones, self.least_probability
        shifts, log_weights = stretches[0].posterior.candidates(*grid)
        if len(stretches) == 1:
            return Readings([speech], np.ones(1), shifts[None], log_weights)
        steps = self._steps([x.posterior.estimate(FORMANTS).semitones for x in stretches])
        # The last reading is that the changes were the speaker's own.
        table = np.c_[shifts + steps[:, None], 0 * steps]
        weights = np.append(np.exp(log_weights), self.least_probability)
        lengths = np.array([stretch.speech_frames for stretch in stretches])
        parts = [_speech_of(stretch, speech) for stretch in stretches]
        return Readings(parts, lengths / lengths.sum(), table, np.log(weights / weights.sum()))

    def _with_leaks(self, plain: Readings, stretches: Sequence[Stretch], top_hz: float) -> Readings:
        """A repair stands an error of a semitone or two, so one serves all of its readings."""
        if not (leaks := [x.posterior.leak for x in stretches if x.posterior.leak]):
            return plain
        share = stretches[0].posterior.p_apart * max(leaks[0].share, self.least_leak)
        if share < 2 * self.least_probability:
            return plain
        least = self.least_probability / share
        shifts, masses = likely_multiples(leaks[0].shifts, self.step_semitones, least)
        estimates = [leak.semitones for leak in leaks]
        repaired = [
            Speech(x.stream, partial(LeakRepair, ratio=2 ** (semitones / 12), top_hz=top_hz))
            for x, semitones in zip(plain.stretches, estimates, strict=True)
        ]
        table = np.hstack([plain.shifts, shifts + self._steps(estimates)[:, None]])
        unleaked = max(1 - share, 2 * self.least_probability) * np.exp(plain.log_weights)
        weights = np.r_[unleaked, share * masses / masses.sum()]
        log_weights = np.log(weights / weights.sum())
        return Readings(plain.stretches, plain.shares, table, log_weights, repaired, len(shifts))

    def _steps(self, estimates: Sequence[float]) -> Doubles:
        """How far each stretch is from the first, on the grid."""
        steps = (np.array(estimates) - estimates[0]) / self.step_semitones
        return np.asarray(np.rint(steps) * self.step_semitones)


def _speech_of(stretch: Stretch, speech: Speech) -> Speech:
    stream, span = speech.stream, stretch.span
    segment = Segment(stream.in_part(span.start), stream.in_part(span.end))
    return Speech(stream.part(stream.in_file([segment]).merged()))
