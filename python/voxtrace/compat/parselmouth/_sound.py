"""`parselmouth.Sound`."""

import math
import os
import struct
from typing import Any

import numpy as np

from voxtrace import arguments, limits
from voxtrace.arguments import Doubles, Floats
from voxtrace.compat._original import UnsupportedError
from voxtrace.compat.parselmouth import _analyses, _formant
from voxtrace.compat.parselmouth._handover import Thing, option, or_original, read_back
from voxtrace.compat.parselmouth._levels import Harmonicity, Intensity
from voxtrace.compat.parselmouth._pitch import Pitch
from voxtrace.compat.parselmouth._sampled import Grid, Matrix, getter
from voxtrace.errors import InputError
from voxtrace.io.audio import load_channels


class Sound(Matrix):
    """A recording: from a file, another `Sound`, or values of shape (channels, samples).

    >>> sound = Sound(np.sin(np.arange(8000) * 2 * np.pi / 100), sampling_frequency=16000)
    >>> round(sound.to_pitch().get_value_at_time(0.25))
    160
    """

    def __init__(
        self,
        values: Any = None,
        sampling_frequency: float = 44100.0,
        start_time: float = 0.0,
        *,
        file_path: str | os.PathLike[str] | None = None,
    ) -> None:
        source: Any = values if file_path is None else file_path
        if hasattr(source, "sampling_frequency"):
            self._hold(source.values.copy(), _grid_of(source))
            return
        if isinstance(source, str | os.PathLike):
            source, sampling_frequency = load_channels(source)
        given = arguments.numeric("values", source)
        if given.ndim not in (1, 2) or not given.size:
            raise InputError(f"values must have shape (channels, samples), not {given.shape}")
        channels = np.array(given, np.float64, order="C", ndmin=2)
        arguments.integer("the number of channels", len(channels), 1, limits.MAX_CHANNELS)
        rate = arguments.real_rate("sampling_frequency", sampling_frequency)
        start, count = arguments.number("start_time", start_time), channels.shape[1]
        self._hold(channels, Grid(start, start + count / rate, count, 1 / rate, start + 0.5 / rate))

    @property
    def sampling_frequency(self) -> float:
        """In hertz."""
        return 1 / self._grid.dx

    @property
    def n_channels(self) -> int:
        """The number of rows of `values`."""
        return len(self._values)

    n_samples, sampling_period = Matrix.nx, Matrix.dx
    get_number_of_samples, get_number_of_channels = getter("nx"), getter("n_channels")
    get_sampling_frequency, get_sampling_period = getter("sampling_frequency"), getter("dx")

    def copy(self) -> "Sound":
        """An equal sound with values of its own."""
        return Sound(self)

    def __copy__(self) -> "Sound":
        return self.copy()

    def convert_to_mono(self) -> "Sound":
        """The mean of the channels."""
        return _holding(self._values.mean(axis=0, keepdims=True), self._grid)

    @or_original
    def extract_part(
        self,
        from_time: float | None = None,
        to_time: float | None = None,
        window_shape: Any = "RECTANGULAR",
        relative_width: float = 1.0,
        preserve_times: bool = False,
    ) -> "Sound":
        """The samples in a span of time, which starts at zero unless `preserve_times`."""
        option(window_shape, ["RECTANGULAR"])
        xmin, xmax, count, dx, x1 = self._grid
        start = xmin if from_time is None else arguments.number("from_time", from_time)
        end = xmax if to_time is None else arguments.number("to_time", to_time)
        first, stop = math.ceil((start - x1) / dx), math.floor((end - x1) / dx) + 1
        if relative_width != 1 or not 0 <= first < stop <= count:
            raise UnsupportedError("a part that is widened, empty or past the sound's ends")
        shift = 0.0 if arguments.flag("preserve_times", preserve_times) else start
        grid = Grid(start - shift, end - shift, stop - first, dx, x1 + first * dx - shift)
        return _holding(self._values[:, first:stop].copy(), grid)

    def to_pitch(self, *args: Any, **kwargs: Any) -> Pitch:
        """`to_pitch_ac(time_step, pitch_floor, pitch_ceiling)`, or `method` and its arguments."""
        if args and (isinstance(args[0], str) or hasattr(args[0], "name")):
            kwargs["method"], args = args[0], args[1:]
        if "method" in kwargs:
            found: Pitch = self._by_method("to_pitch", kwargs.pop("method"))(*args, **kwargs)
            return found
        named = dict(zip(("time_step", "pitch_floor", "pitch_ceiling"), args, strict=False))
        if len(named) < len(args):
            raise TypeError("to_pitch takes a time step, a pitch floor and a pitch ceiling")
        return self.to_pitch_ac(**named, **kwargs)

    def to_pitch_ac(
        self,
        time_step: float | None = None,
        pitch_floor: float = 75.0,
        max_number_of_candidates: int = 15,
        very_accurate: bool = False,
        silence_threshold: float = 0.03,
        voicing_threshold: float = 0.45,
        octave_cost: float = 0.01,
        octave_jump_cost: float = 0.35,
        voiced_unvoiced_cost: float = 0.14,
        pitch_ceiling: float = 600.0,
    ) -> Pitch:
        """Track the pitch by autocorrelation (Boersma 1993)."""
        method = "accurate ac" if arguments.flag("very_accurate", very_accurate) else "ac"
        search = time_step, pitch_floor, pitch_ceiling, max_number_of_candidates
        thresholds = silence_threshold, voicing_threshold
        costs = octave_cost, octave_jump_cost, voiced_unvoiced_cost
        return _analyses.pitch(self._samples(), self._grid, method, *search, *thresholds, *costs)

    def to_pitch_cc(
        self,
        time_step: float | None = None,
        pitch_floor: float = 75.0,
        max_number_of_candidates: int = 15,
        very_accurate: bool = False,
        silence_threshold: float = 0.03,
        voicing_threshold: float = 0.45,
        octave_cost: float = 0.01,
        octave_jump_cost: float = 0.35,
        voiced_unvoiced_cost: float = 0.14,
        pitch_ceiling: float = 600.0,
    ) -> Pitch:
        """Track the pitch by cross-correlation."""
        method = "accurate cc" if arguments.flag("very_accurate", very_accurate) else "cc"
        search = time_step, pitch_floor, pitch_ceiling, max_number_of_candidates
        thresholds = silence_threshold, voicing_threshold
        costs = octave_cost, octave_jump_cost, voiced_unvoiced_cost
        return _analyses.pitch(self._samples(), self._grid, method, *search, *thresholds, *costs)

    def to_harmonicity(self, method: Any = "CC", *args: Any, **kwargs: Any) -> Any:
        """`to_harmonicity_cc`, or another `method`, with its arguments."""
        return self._by_method("to_harmonicity", method)(*args, **kwargs)

    def to_harmonicity_cc(
        self,
        time_step: float = 0.01,
        minimum_pitch: float = 75.0,
        silence_threshold: float = 0.1,
        periods_per_window: float = 1.0,
    ) -> Harmonicity:
        """Measure the harmonics-to-noise ratio by cross-correlation."""
        settings = time_step, minimum_pitch, silence_threshold, periods_per_window
        return _analyses.harmonicity(self._samples(), self._grid, *settings)

    def to_intensity(
        self,
        minimum_pitch: float = 100.0,
        time_step: float | None = None,
        subtract_mean: bool = True,
    ) -> Intensity:
        """Measure the intensity, smoothly enough that no pitch from `minimum_pitch` up shows."""
        settings = minimum_pitch, time_step, subtract_mean
        return _analyses.intensity(self._samples(), self._grid, *settings)

    @or_original
    def to_formant_burg(
        self,
        time_step: float | None = None,
        max_number_of_formants: float = 5.0,
        maximum_formant: float = 5500.0,
        window_length: float = 0.025,
        pre_emphasis_from: float = 50.0,
    ) -> _formant.Formant:
        """Measure the formants by Burg's method."""
        if not round(self.sampling_frequency, 6).is_integer():
            raise UnsupportedError("formants at a sample rate that is no whole number")
        model = max_number_of_formants, maximum_formant, window_length, pre_emphasis_from
        return _formant.burg(*_formant.mixed(self), time_step, *model)

    def _by_method(self, analysis: str, method: Any) -> Any:
        return getattr(self, f"{analysis}_{str(getattr(method, 'name', method)).lower()}")

    def _samples(self) -> Floats:
        return arguments.array("the sound", self._values)

    def _hold(self, values: Doubles, grid: Grid) -> None:
        vars(self).update(_values=values, _grid=grid)

    def _copied(self, parselmouth: Any) -> Any:
        # Only a file can give a sound any grid, and text would be slow.
        rows = self.n_channels
        header = b"ooBinaryFile\x07Sound 2" + struct.pack(
            ">2di2d2di2d", *self._grid, 1, rows, rows, 1, 1
        )
        return read_back(parselmouth, header + self._values.astype(">f8").tobytes())

    def _follow_original(self) -> None:
        """Our analyses stay in use, on the original's own values."""
        self._hold(self._original.values, _grid_of(self._original))
        vars(self)["name"] = self._original.name

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_original": None}


def _grid_of(sound: Any) -> Grid:
    return Grid(sound.xmin, sound.xmax, sound.nx, sound.dx, sound.x1)


def _holding(values: Doubles, grid: Grid) -> Sound:
    sound = object.__new__(Sound)
    sound._hold(values, grid)
    return sound


def _adopted(original: Any) -> Sound:
    sound = _holding(original.values, _grid_of(original))
    vars(sound).update(_original=original, name=original.name)
    return sound


Thing._adopters["Sound"] = _adopted
