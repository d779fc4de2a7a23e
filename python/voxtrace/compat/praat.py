"""Parselmouth's `Sound.to_formant_burg`, as a function.

>>> from voxtrace.compat import praat
>>> from voxtrace.io import examples
>>> formant = praat.to_formant_burg(examples.folder() / "john-1.opus", maximum_formant=5000)
>>> formant.get_value_at_time(1, 1.0) < formant.get_value_at_time(2, 1.0)
True
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxtrace import arguments, limits
from voxtrace.arguments import Doubles
from voxtrace.dsp import formant_presets
from voxtrace.dsp.formants import Formants, measure
from voxtrace.io.audio import Audio
from voxtrace.io.recording import as_audio

__all__ = ["Formant", "to_formant_burg"]


def to_formant_burg(
    sound: Any,
    time_step: float | None = None,
    max_number_of_formants: float = 5.0,
    maximum_formant: float = 5500.0,
    window_length: float = 0.025,
    pre_emphasis_from: float = 50.0,
) -> "Formant":
    """Measure the formants of a `parselmouth.Sound`, an `Audio` or a file, as Praat does.

    Times are in seconds and frequencies in hertz. A `maximum_formant` of 0 means half the sample
    rate, and `max_number_of_formants` may end in a half.
    """
    start = 0.0
    if hasattr(sound, "sampling_frequency"):
        start = sound.x1 - sound.dx / 2
        mono = sound.values[0] if len(sound.values) == 1 else sound.values.mean(axis=0)
        sound = Audio(mono, round(sound.sampling_frequency, 6))
    audio = as_audio(sound)
    window = arguments.number("window_length", window_length, 1e-4, limits.MAX_FORMANT_WINDOW)
    step = window / 4 if time_step is None else arguments.number("time_step", time_step, 1e-5, 1e6)
    ceiling = audio.sample_rate / 2
    if arguments.number("maximum_formant", maximum_formant) > 0:
        ceiling = arguments.number("maximum_formant", maximum_formant, 100, limits.MAX_CEILING)
    analysis = formant_presets.praat(
        audio.samples,
        audio.sample_rate,
        1000 * step,
        arguments.number("max_number_of_formants", max_number_of_formants, 1, 32),
        ceiling,
        window,
        arguments.number("pre_emphasis_from", pre_emphasis_from, 0),
        start,
    )
    return Formant(measure(analysis), start, start + audio.seconds, step)


def _getter(name: str) -> Callable[[Any], Any]:
    return lambda self: getattr(self, name)


@dataclass(frozen=True, eq=False)
class Formant:
    """The queries of `parselmouth.Formant`. `tracks` holds every frame at once, as arrays."""

    tracks: Formants
    xmin: float
    xmax: float
    dx: float

    @property
    def nx(self) -> int:
        """The number of frames."""
        return len(self.tracks.times)

    @property
    def x1(self) -> float:
        """The centre of the first frame."""
        return float(self.tracks.times[0])

    @property
    def duration(self) -> float:
        """The length of the sound."""
        return self.xmax - self.xmin

    def xs(self) -> Doubles:
        """The centre of every frame."""
        return self.tracks.times.copy()

    def x_grid(self) -> Doubles:
        """The edges of the frames, one more than there are frames."""
        return self.x1 + (np.arange(self.nx + 1.0) - 0.5) * self.dx

    def get_time_from_frame_number(self, frame_number: int) -> float:
        """The centre of a frame, counting from 1."""
        return self.x1 + (arguments.integer("frame_number", frame_number, 1) - 1) * self.dx

    def get_frame_number_from_time(self, time: float) -> float:
        """The fractional frame number at `time`, counting from 1."""
        return (arguments.number("time", time) - self.x1) / self.dx + 1

    def get_value_at_time(self, formant_number: int, time: float, unit: Any = "HERTZ") -> float:
        """The frequency of a formant, interpolated between frames, or NaN. `unit` may be "BARK"."""
        return self._at(formant_number, time, unit, bandwidth=False)

    def get_bandwidth_at_time(self, formant_number: int, time: float, unit: Any = "HERTZ") -> float:
        """Like `get_value_at_time`, for the bandwidth."""
        return self._at(formant_number, time, unit, bandwidth=True)

    def _at(self, number: int, time: float, unit: Any, *, bandwidth: bool) -> float:
        column = arguments.integer("formant_number", number, 1) - 1
        scale = _SCALES[arguments.choice("unit", getattr(unit, "name", unit), _SCALES)]
        place = self.get_frame_number_from_time(time) - 1
        if not self.xmin <= time <= self.xmax or column >= self.tracks.frequencies.shape[1]:
            return math.nan

        def frame(row: int) -> float:
            if not 0 <= row < self.nx:
                return math.nan
            centre = self.tracks.frequencies.item(row, column)
            half = self.tracks.bandwidths.item(row, column) / 2
            return scale(centre + half) - scale(centre - half) if bandwidth else scale(centre)

        row = math.floor(place + 0.5)
        near, far = frame(row), frame(row + 1 if place >= row else row - 1)
        return near if math.isnan(far) else near + abs(place - row) * (far - near)

    ts, t_grid = xs, x_grid
    frame_number_to_time = get_time_from_frame_number
    time_to_frame_number = get_frame_number_from_time
    n_frames = nt = nx
    time_step = dt = property(_getter("dx"))
    start_time = tmin = property(_getter("xmin"))
    end_time = tmax = property(_getter("xmax"))
    t1, total_duration = x1, duration
    __len__ = get_number_of_frames = _getter("nx")
    get_time_step = _getter("dx")
    get_start_time, get_end_time = _getter("xmin"), _getter("xmax")
    get_total_duration = _getter("duration")


_SCALES: dict[str, Callable[[float], float]] = {
    "HERTZ": float,
    "BARK": lambda hertz: 7 * math.asinh(max(hertz, 0.0) / 650),
}
