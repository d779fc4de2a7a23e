"""Praat's queries of a contour: values between frames, and statistics over a span of time."""

from math import floor, nan, sqrt

import numpy as np

from voxtrace import _native, arguments
from voxtrace.arguments import Doubles
from voxtrace.compat.parselmouth._sampled import Grid


def span(start: float, end: float, whole: tuple[float, ...]) -> tuple[float, float]:
    """The times that a query asks for. An end that is not after the start means all."""
    start, end = arguments.number("the start", start), arguments.number("the end", end)
    return (whole[0], whole[1]) if end <= start else (start, end)


class Curve:
    """One value for each frame, or NaN. A frame's value holds for half a step on each side."""

    def __init__(self, grid: Grid, values: Doubles) -> None:
        self.grid, self.values = grid, values
        self.at = _native.periods.Frames(values, grid.xmin, grid.xmax, grid.dx, grid.x1).at
        """The value at a time, on the line to the other neighbouring frame if that has one."""

    def __reduce__(self) -> tuple[type, tuple[Grid, Doubles]]:
        return Curve, (self.grid, self.values)

    def nearest(self, time: float) -> float:
        """The value of the nearest frame."""
        start, end, count, step, first = self.grid
        row = floor((time - first) / step + 0.5) if start <= time <= end else -1
        return self.values.item(row) if 0 <= row < count else nan

    def cubic(self, time: float) -> float:
        """The value on a cubic through four frames, or on a line near the ends."""
        place = (time - self.grid.x1) / self.grid.dx
        if not 1 <= place < self.grid.nx - 2:
            return self.at(time)
        row = floor(place)
        before, left, right, after = self.values[row - 1 : row + 3].tolist()
        ahead, rise = place - row, right - left
        bends = (right - before) / 2 - rise, (after - left) / 2 - rise
        bulge = ahead * (1 - ahead) * ((1 - ahead) * bends[0] - ahead * bends[1])
        return float(left + ahead * rise + bulge)

    def inside(self, start: float, end: float) -> Doubles:
        """The values of the span's `rows`, without those that are NaN."""
        values = self.values[self.rows(start, end)]
        return values[~np.isnan(values)]

    def mean(self, start: float, end: float) -> float:
        """The mean over time of what `at` gives."""
        total, frames = self._integral(start, end)
        return total / frames if frames else nan

    def spread_in_time(self, start: float, end: float) -> float:
        """The standard deviation over time, with frames at the span's ends counting in part."""
        squares = Curve(self.grid, (self.values - self.mean(start, end)) ** 2)
        total, frames = squares._integral(start, end)
        return sqrt(total / (frames - 1)) if frames >= 2 else nan

    def spread_of_frames(self, start: float, end: float) -> float:
        """The standard deviation of the frames inside the span, about its `mean`."""
        distances = self.inside(start, end) - self.mean(start, end)
        return sqrt(distances @ distances / (len(distances) - 1)) if len(distances) > 1 else nan

    def quantile(self, start: float, end: float, share: float) -> float:
        """The value under which that share of the frames lies. It extrapolates at the ends."""
        values = np.sort(self.inside(start, end))
        place = arguments.number("the quantile", share, 0, 1) * len(values) - 0.5
        if len(values) < 2:
            return values.item() if len(values) else nan
        row = min(max(floor(place), 0), len(values) - 2)
        return float(values[row] + (place - row) * (values[row + 1] - values[row]))

    def extreme(self, start: float, end: float, sign: int, *, parabolic: bool) -> float:
        """The highest value in the span or, if `sign` is -1, the lowest."""
        rows, padded = self.rows(start, end), sign * np.pad(self.values, 1, constant_values=nan)
        before, here, after = padded[:-2][rows], padded[1:-1][rows], padded[2:][rows]
        if parabolic:
            peaks = (here > before) & (here >= after)
            here = here.copy()
            here[peaks] += (after - before)[peaks] ** 2 / (2 * here - before - after)[peaks] / 8
        return sign * float(np.fmax.reduce(here, initial=nan))

    def rows(self, start: float, end: float) -> slice:
        """The frames whose centres lie in the span."""
        first, last = ((time - self.grid.x1) / self.grid.dx for time in span(start, end, self.grid))
        return slice(max(0, -floor(-first)), max(0, floor(last) + 1))

    def _integral(self, start: float, end: float) -> tuple[float, float]:
        """The area under what `at` gives, and the length of time that has a value, in frames."""
        start, end = span(start, end, self.grid)
        ends = np.clip([start, end], self.grid.xmin, self.grid.xmax)
        first, last = (ends - self.grid.x1) / self.grid.dx
        rows, padded = np.arange(self.grid.nx), np.pad(self.values, 1, constant_values=nan)
        defined, area, length = ~np.isnan(self.values), 0.0, 0.0
        for side, neighbours in (-1, padded[:-2]), (1, padded[2:]):
            # How far from each centre the span begins and ends, within this half of the frame.
            near, far = np.clip(side * (np.array([[first], [last]])[::side] - rows), 0, 0.5)
            means = self.values + np.nan_to_num(neighbours - self.values) * (near + far) / 2
            area += float(((far - near) * means)[defined].sum())
            length += float((far - near)[defined].sum())
        return area, length
