"""The queries of time that Parselmouth's classes share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from voxtrace import arguments
from voxtrace.arguments import Doubles
from voxtrace.compat.parselmouth._handover import Thing, operator


class Grid(NamedTuple):
    """`nx` frames or samples, `dx` seconds apart from `x1` on, in a span from `xmin` to `xmax`."""

    xmin: float
    xmax: float
    nx: int
    dx: float
    x1: float

    def times(self) -> Doubles:
        """The centre of every frame."""
        return self.x1 + np.arange(self.nx) * self.dx


def getter(name: str) -> Callable[[Any], Any]:
    """A method that returns an attribute."""
    return lambda self: getattr(self, name)


def _of_grid(name: str) -> Any:
    return property(lambda self: getattr(self._grid, name))


class Sampled(Thing):
    """Values at evenly spaced times."""

    _grid: Grid

    xmin = tmin = start_time = _of_grid("xmin")
    xmax = tmax = end_time = _of_grid("xmax")
    nx = nt = n_frames = _of_grid("nx")
    dx = dt = time_step = _of_grid("dx")
    x1 = t1 = _of_grid("x1")

    @property
    def duration(self) -> float:
        """The length of the sound."""
        return self._grid.xmax - self._grid.xmin

    def xs(self) -> Doubles:
        """The centre of every frame."""
        return self._grid.times()

    def x_grid(self) -> Doubles:
        """The edges of the frames, one more than there are frames."""
        return self._grid.x1 + (np.arange(self.nx + 1.0) - 0.5) * self._grid.dx

    def get_time_from_frame_number(self, frame_number: int) -> float:
        """The centre of a frame, counting from 1."""
        steps = arguments.integer("frame_number", frame_number, 1) - 1
        return self._grid.x1 + steps * self._grid.dx

    def get_frame_number_from_time(self, time: float) -> float:
        """The fractional frame number at `time`, counting from 1."""
        return (arguments.number("time", time) - self._grid.x1) / self._grid.dx + 1

    ts, t_grid, total_duration = xs, x_grid, duration
    frame_number_to_time = get_time_from_frame_number
    time_to_frame_number = get_frame_number_from_time
    __len__ = get_number_of_frames = getter("nx")
    get_time_step, get_total_duration = getter("dx"), getter("duration")
    get_start_time, get_end_time = getter("xmin"), getter("xmax")


class Matrix(Sampled):
    """A row of values for each channel."""

    _values: Doubles

    @property
    def values(self) -> Doubles:
        """The object's own array, of shape (channels, frames)."""
        return self._values

    as_array = getter("values")
    __add__, __radd__, __iadd__ = map(operator, ("add", "radd", "iadd"))
    __mul__, __rmul__, __imul__ = map(operator, ("mul", "rmul", "imul"))
    __sub__, __isub__, __truediv__, __itruediv__ = map(
        operator, ("sub", "isub", "truediv", "itruediv")
    )

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "values" or value is not self.values:  # as it is after `values *= 2`
            super().__setattr__(name, value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Doubles:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def _numbers(self) -> list[float]:
        rows = len(self._values)
        return [*self._grid, 1, rows, rows, 1, 1, *self._values.ravel().tolist()]
