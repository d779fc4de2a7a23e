"""`parselmouth.Intensity` and `parselmouth.Harmonicity`."""

from typing import Any

import numpy as np

from voxtrace.arguments import Doubles
from voxtrace.compat.parselmouth._curve import Curve
from voxtrace.compat.parselmouth._handover import option, or_original
from voxtrace.compat.parselmouth._sampled import Grid, Matrix

SILENT_DB = -200.0
_INTERPOLATIONS = {"CUBIC": "cubic", "LINEAR": "at", "NEAREST": "nearest"}
# What 10 dB more multiply, on the scale that is averaged.
_FACTORS = {"ENERGY": 10.0, "SONES": 2.0}


class Levels(Matrix):
    """A contour in decibels."""

    _contour: Curve

    def __init__(self, grid: Grid, decibels: Doubles) -> None:
        vars(self).update(_grid=grid, _values=decibels[None], _contour=Curve(grid, decibels))

    @or_original
    def get_value(self, time: float, interpolation: Any = "CUBIC") -> float:
        """The level at `time`, or NaN more than half a step outside the frames."""
        query = _INTERPOLATIONS[option(interpolation, _INTERPOLATIONS)]
        return float(getattr(self._contour, query)(time))

    def get_minimum(self) -> float:
        """The lowest frame's level."""
        return float(self._values.min())

    def get_maximum(self) -> float:
        """The highest frame's level."""
        return float(self._values.max())


class Intensity(Levels):
    """The power of each frame, in decibels over 20 micropascals, if a sample is in pascals."""

    _file_class = "Intensity 2"

    @or_original
    def get_average(
        self,
        from_time: float | None = None,
        to_time: float | None = None,
        averaging_method: Any = "ENERGY",
    ) -> float:
        """The mean level on the scale "ENERGY", "SONES" or "DB", or the "MEDIAN"."""
        start = self._grid.xmin if from_time is None else from_time
        end = self._grid.xmax if to_time is None else to_time
        method = option(averaging_method, (*_FACTORS, "DB", "MEDIAN"))
        if method == "MEDIAN":
            return self._contour.quantile(start, end, 0.5)
        if method == "DB":
            return self._contour.mean(start, end)
        mean = Curve(self._grid, _FACTORS[method] ** (self._values[0] / 10)).mean(start, end)
        return float(10 * np.log(mean) / np.log(_FACTORS[method]))


class Harmonicity(Levels):
    """The harmonics-to-noise ratio of each frame in decibels, and -200 where it is silent."""

    _file_class = "Harmonicity 2"

    def _sounding(self, start: float, end: float) -> Doubles:
        levels = self._contour.inside(start, end)
        return np.asarray(levels[levels != SILENT_DB])
