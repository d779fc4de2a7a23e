"""`parselmouth.Formant`."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from voxtrace import arguments, limits
from voxtrace.arguments import Doubles
from voxtrace.compat.parselmouth._curve import Curve
from voxtrace.compat.parselmouth._sampled import Grid, Sampled
from voxtrace.dsp import formant_presets
from voxtrace.dsp.formants import Formants, measure
from voxtrace.io.audio import Audio

_SCALES: dict[str, Callable[[Doubles], Doubles]] = {
    "HERTZ": lambda hertz: hertz,
    "BARK": lambda hertz: 7 * np.arcsinh(np.maximum(hertz, 0.0) / 650),
}


class Formant(Sampled):
    """The queries of `parselmouth.Formant`. `tracks` holds every frame at once, as arrays."""

    _file_class = "Formant 2"
    _curves: dict[tuple[int, str, bool], Curve]
    _in_hertz: dict[int, Curve]
    tracks: Formants

    def __init__(self, tracks: Formants, xmin: float, xmax: float, dx: float) -> None:
        grid = Grid(xmin, xmax, len(tracks.times), dx, float(tracks.times[0]))
        vars(self).update(tracks=tracks, _grid=grid, _curves={}, _in_hertz={})

    def get_value_at_time(self, formant_number: int, time: float, unit: Any = "HERTZ") -> float:
        """The frequency of a formant, interpolated between frames, or NaN. `unit` may be "BARK"."""
        # Scripts ask for every frame, so the usual query is checked only the first time.
        if unit == "HERTZ" and type(formant_number) is int:
            if (curve := self._in_hertz.get(formant_number)) is None:
                curve = self._in_hertz[formant_number] = self._curve(formant_number, unit)
            return curve.at(time)
        return self._curve(formant_number, unit).at(time)

    def get_bandwidth_at_time(self, formant_number: int, time: float, unit: Any = "HERTZ") -> float:
        """Like `get_value_at_time`, for the bandwidth."""
        return self._curve(formant_number, unit, bandwidth=True).at(time)

    def _curve(self, number: int, unit: Any, *, bandwidth: bool = False) -> Curve:
        column = arguments.integer("formant_number", number, 1) - 1
        name = arguments.choice("unit", getattr(unit, "name", unit), _SCALES)
        if (key := (column, name, bandwidth)) not in self._curves:
            scale = _SCALES[name]
            centres, widths = np.full((2, self._grid.nx), math.nan)
            if column < self.tracks.frequencies.shape[1]:
                centres[:] = self.tracks.frequencies[:, column]
                widths[:] = self.tracks.bandwidths[:, column]
            values = scale(centres)
            if bandwidth:
                values = scale(centres + widths / 2) - scale(centres - widths / 2)
            self._curves[key] = Curve(self._grid, values)
        return self._curves[key]

    def _numbers(self) -> Iterator[float]:
        yield from (*self._grid, self.tracks.frequencies.shape[1])
        for frame in np.stack([self.tracks.frequencies, self.tracks.bandwidths], axis=2):
            found = frame[~np.isnan(frame[:, 0])]
            # The first number is the frame's intensity, which we do not measure.
            yield from (math.nan, len(found), *found.ravel().tolist())


def burg(
    audio: Audio,
    start: float,
    time_step: float | None,
    max_number_of_formants: float,
    maximum_formant: float,
    window_length: float,
    pre_emphasis_from: float,
) -> Formant:
    """Praat's To Formant (burg), for audio that begins at the time `start`."""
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


def mixed(sound: Any) -> tuple[Audio, float]:
    """The mean of the channels of our `Sound` or Parselmouth's, and the time when it begins."""
    mono = sound.values[0] if len(sound.values) == 1 else sound.values.mean(axis=0)
    return Audio(mono, round(sound.sampling_frequency, 6)), sound.x1 - sound.dx / 2
