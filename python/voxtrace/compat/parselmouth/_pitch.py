"""`parselmouth.Pitch`."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.compat._original import UnsupportedError
from voxtrace.compat.parselmouth._curve import Curve
from voxtrace.compat.parselmouth._handover import operator, option, or_original
from voxtrace.compat.parselmouth._sampled import Grid, Sampled

_CANDIDATE = np.dtype([("frequency", float), ("strength", float)])
_SCALES: dict[str, Callable[[Doubles], Doubles]] = {
    "HERTZ": lambda hertz: hertz,
    "MEL": lambda hertz: 550 * np.log1p(hertz / 550),
    "LOG_HERTZ": np.log10,
    "ERB": lambda hertz: 11.17 * np.log((hertz + 312) / (hertz + 14680)) + 43,
    "SEMITONES_1": lambda hertz: 12 * np.log2(hertz),
    "SEMITONES_100": lambda hertz: 12 * np.log2(hertz / 100),
    "SEMITONES_200": lambda hertz: 12 * np.log2(hertz / 200),
    "SEMITONES_440": lambda hertz: 12 * np.log2(hertz / 440),
}


class Pitch(Sampled):
    """Each frame's candidates for the pitch, of which the first is the chosen one."""

    _file_class = "Pitch 1"
    _table: Floats
    """Frequency and strength, as (frames, candidates, 2)."""
    _intensities: Floats
    _ceiling: float
    _curves: dict[Any, Curve]

    def __init__(self, grid: Grid, table: Floats, intensities: Floats, ceiling: float) -> None:
        vars(self).update(_grid=grid, _table=table, _intensities=intensities, _ceiling=ceiling)
        self._curves = {}

    @property
    def ceiling(self) -> float:
        """The frequency from which a candidate counts as unvoiced."""
        return self._ceiling

    @property
    def max_n_candidates(self) -> int:
        """The most candidates that a frame can have."""
        return int(self._table.shape[1])

    @property
    def selected_array(self) -> NDArray[Any]:
        """The chosen "frequency" and "strength" of each frame, which are 0 if it is unvoiced."""
        return self._table[:, 0].astype(float).view(_CANDIDATE)[:, 0]

    def to_array(self) -> NDArray[Any]:
        """Every candidate as (candidates, frames), with NaN where a frame has fewer."""
        used = ~np.isnan(self._table[..., 0]).all(axis=0)
        return self._table.compress(used, axis=1).astype(float).view(_CANDIDATE)[..., 0].T

    def count_voiced_frames(self) -> int:
        """The number of frames that have a pitch."""
        return int(np.count_nonzero(self._table[:, 0, 0]))

    def get_value_at_time(
        self, time: float, unit: Any = "HERTZ", interpolation: Any = "LINEAR"
    ) -> float:
        """The pitch at `time`, or NaN if that is unvoiced."""
        # Scripts ask for every frame, so the usual query is checked only the first time.
        if interpolation == "LINEAR" and unit in (curves := self._curves):
            return curves[unit].at(time)
        return self._value_at_time(time, unit, interpolation)

    @or_original
    def get_value_in_frame(self, frame_number: int, unit: Any = "HERTZ") -> float:
        """The pitch of a frame, counting from 1, or NaN."""
        row = arguments.integer("frame_number", frame_number, -(2**31)) - 1
        return self._curve(unit).values.item(row) if 0 <= row < self._grid.nx else math.nan

    __getitem__, __iter__ = map(operator, ("getitem", "iter"))

    def _value_at_time(self, time: float, unit: Any, interpolation: Any) -> float:
        try:
            curve, how = self._curve(unit), option(interpolation, ("LINEAR", "NEAREST"))
        except UnsupportedError as lacking:
            return float(self._forwarded("get_value_at_time", lacking)(time, unit, interpolation))
        return curve.at(time) if how == "LINEAR" else curve.nearest(time)

    def _curve(self, unit: Any = "HERTZ") -> Curve:
        if (name := option(unit, _SCALES)) not in self._curves:
            hertz = self._table[:, 0, 0].astype(float)
            hertz[hertz == 0] = math.nan
            self._curves[name] = Curve(self._grid, _SCALES[name](hertz))
        return self._curves[name]

    def _numbers(self) -> Iterator[float]:
        yield from (*self._grid, self._ceiling, self.max_n_candidates)
        for intensity, candidates in zip(self._intensities.tolist(), self._table, strict=True):
            found = candidates[~np.isnan(candidates[:, 0])]
            yield from (intensity, len(found), *found.ravel().tolist())
