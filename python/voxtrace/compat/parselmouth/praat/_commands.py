"""The commands that run here, by the selected objects' classes and then by name.

A command takes the objects and then exactly the fields of Praat's form. A time step of 0 is the
standard one, and a span of time from 0 to 0 is the whole.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from voxtrace import arguments
from voxtrace.compat._original import UnsupportedError
from voxtrace.compat.parselmouth._curve import Curve, span
from voxtrace.compat.parselmouth._pulses import (
    JITTERS,
    SHIMMERS,
    Periods,
    PointProcess,
    deviation,
    mean,
)

Command = Callable[..., Any]

_PITCH_UNITS = {"hertz": "HERTZ", "mel": "MEL", "loghertz": "LOG_HERTZ", "erb": "ERB"}
_SPREAD_UNITS = _PITCH_UNITS | {"semitones": "SEMITONES_1"}
_PITCH_UNITS |= {f"semitones re {hz} hz": f"SEMITONES_{hz}" for hz in (1, 100, 200, 440)}
_FORMANT_UNITS = {"hertz": "HERTZ", "bark": "BARK"}
_AVERAGES = {"energy": "ENERGY", "sones": "SONES", "db": "DB"}
_LINES = {"nearest": "NEAREST", "linear": "LINEAR"}
_CURVES = _LINES | {"cubic": "CUBIC"}
_PARABOLIC = {"none": False, "parabolic": True}
_SWITCH = {"yes": True, "on": True, "true": True, "1": True}
_SWITCH |= {"no": False, "off": False, "false": False, "0": False}


def _chosen(text: Any, options: dict[str, Any]) -> Any:
    if (key := str(text).lower()) not in options:
        raise UnsupportedError(f"the option {text!r}")
    return options[key]


def _pitch_by(method: str) -> Command:
    def command(
        sound: Any,
        step: float,
        floor: float,
        candidates: int,
        accurate: Any,
        silence: float,
        voicing: float,
        octave: float,
        jump: float,
        change: float,
        ceiling: float,
    ) -> Any:
        search = step or None, floor, candidates, _chosen(accurate, _SWITCH)
        return sound.to_pitch(method, *search, silence, voicing, octave, jump, change, ceiling)

    return command


def _pitch_curve(pitch: Any, unit: str, units: dict[str, str] = _PITCH_UNITS) -> Curve:
    curve: Curve = pitch._curve(_chosen(unit, units))
    return curve


def _formant_curve(formant: Any, number: int, unit: str) -> Curve:
    curve: Curve = formant._curve(number, _chosen(unit, _FORMANT_UNITS))
    return curve


def _extreme_level(sign: int) -> Command:
    """The frames' extreme or, if the span holds no frame, that of the values at its ends."""

    def command(levels: Any, start: float, end: float, interpolation: str) -> float:
        curve, parabolic = levels._contour, _chosen(interpolation, _PARABOLIC)
        inner: float = curve.extreme(start, end, sign, parabolic=parabolic)
        return _at_ends(curve, start, end, sign, parabolic) if math.isnan(inner) else inner

    return command


def _extreme_pitch(sign: int) -> Command:
    """Like `_extreme_level`, but with interpolation the span's ends always count."""

    def command(pitch: Any, start: float, end: float, unit: str, interpolation: str) -> float:
        curve, parabolic = _pitch_curve(pitch, unit), _chosen(interpolation, _PARABOLIC)
        inner = curve.extreme(start, end, sign, parabolic=parabolic)
        if parabolic or not len(curve.values[curve.rows(start, end)]):
            return _at_ends(curve, start, end, sign, parabolic, inner)
        return inner

    return command


def _at_ends(
    curve: Curve, start: float, end: float, sign: int, interpolated: bool, rival: float = math.nan
) -> float:
    values = map(curve.at if interpolated else curve.nearest, span(start, end, curve.grid))
    return sign * float(np.fmax.reduce(sign * np.array([rival, *values])))


def _time_of_pulse(pulses: PointProcess, number: int) -> float:
    index = arguments.integer("the point's number", number, 1) - 1
    return pulses._times.item(index) if index < len(pulses._times) else math.nan


def _of_periods(measure: Callable[[Periods], float]) -> Command:
    return lambda pulses, start, end, shortest, longest, factor: measure(
        Periods(pulses, start, end, shortest, longest, factor)
    )


def _jitter(kind: str) -> Command:
    return _of_periods(lambda periods: periods.jitter(kind))


def _shimmer(kind: str) -> Command:
    return lambda sound, pulses, start, end, shortest, longest, factor, amplitude_factor: Periods(
        pulses, start, end, shortest, longest, factor
    ).shimmer(kind, sound, amplitude_factor)


_TIMES: dict[str, Command] = {
    "Get start time": lambda thing: thing.xmin,
    "Get end time": lambda thing: thing.xmax,
    "Get total duration": lambda thing: thing.duration,
}
_FRAMES: dict[str, Command] = _TIMES | {
    "Get number of frames": lambda thing: thing.nx,
    "Get time step": lambda thing: thing.dx,
    "Get time from frame number": lambda thing, frame: thing.get_time_from_frame_number(frame),
    "Get frame number from time": lambda thing, time: thing.get_frame_number_from_time(time),
}
_LEVELS: dict[str, Command] = _FRAMES | {
    "Get value at time": lambda levels, time, how: levels.get_value(time, _chosen(how, _CURVES)),
    "Get minimum": _extreme_level(-1),
    "Get maximum": _extreme_level(1),
}
_SOUND: dict[str, Command] = _TIMES | {
    "Get sampling frequency": lambda sound: sound.sampling_frequency,
    "Get number of samples": lambda sound: sound.nx,
    "Get number of channels": lambda sound: sound.n_channels,
    "Convert to mono": lambda sound: sound.convert_to_mono(),
    "To Pitch": lambda sound, step, floor, ceiling: sound.to_pitch(step or None, floor, ceiling),
    "To Pitch (ac)": _pitch_by("AC"),
    "To Pitch (cc)": _pitch_by("CC"),
    "To Intensity": lambda sound, floor, step, subtract_mean: sound.to_intensity(
        floor, step or None, _chosen(subtract_mean, _SWITCH)
    ),
    "To Harmonicity (cc)": lambda sound, step, floor, silence, periods: sound.to_harmonicity_cc(
        step, floor, silence, periods
    ),
    "To Formant (burg)": lambda sound, step, count, ceiling, window, emphasis: (
        sound.to_formant_burg(step or None, count, ceiling, window, emphasis)
    ),
    "To PointProcess (periodic, cc)": lambda sound, floor, ceiling: PointProcess(
        sound, sound.to_pitch(None, floor, ceiling)
    ),
}
_PITCH: dict[str, Command] = _FRAMES | {
    "Count voiced frames": lambda pitch: pitch.count_voiced_frames(),
    "Get value at time": lambda pitch, time, unit, how: pitch.get_value_at_time(
        time, _chosen(unit, _PITCH_UNITS), _chosen(how, _LINES)
    ),
    "Get value in frame": lambda pitch, frame, unit: pitch.get_value_in_frame(
        frame, _chosen(unit, _PITCH_UNITS)
    ),
    "Get mean": lambda pitch, start, end, unit: _pitch_curve(pitch, unit).mean(start, end),
    "Get standard deviation": lambda pitch, start, end, unit: _pitch_curve(
        pitch, unit, _SPREAD_UNITS
    ).spread_in_time(start, end),
    "Get quantile": lambda pitch, start, end, share, unit: _pitch_curve(pitch, unit).quantile(
        start, end, share
    ),
    "Get minimum": _extreme_pitch(-1),
    "Get maximum": _extreme_pitch(1),
}
_INTENSITY: dict[str, Command] = _LEVELS | {
    "Get mean": lambda levels, start, end, scale: levels.get_average(
        start, end, _chosen(scale, _AVERAGES)
    ),
    "Get standard deviation": lambda levels, start, end: levels._contour.spread_of_frames(
        start, end
    ),
    "Get quantile": lambda levels, start, end, share: levels._contour.quantile(start, end, share),
}
_HARMONICITY: dict[str, Command] = _LEVELS | {
    "Get mean": lambda levels, start, end: mean(levels._sounding(start, end)),
    "Get standard deviation": lambda levels, start, end: deviation(levels._sounding(start, end)),
}
_FORMANT: dict[str, Command] = _FRAMES | {
    "Get value at time": lambda formant, number, time, unit, how: formant.get_value_at_time(
        number, time, _chosen(how, {"linear": _chosen(unit, _FORMANT_UNITS)})
    ),
    "Get bandwidth at time": lambda formant, number, time, unit, how: formant.get_bandwidth_at_time(
        number, time, _chosen(how, {"linear": _chosen(unit, _FORMANT_UNITS)})
    ),
    "Get mean": lambda formant, number, start, end, unit: _formant_curve(
        formant, number, unit
    ).mean(start, end),
    "Get standard deviation": lambda formant, number, start, end, unit: _formant_curve(
        formant, number, unit
    ).spread_of_frames(start, end),
    "Get quantile": lambda formant, number, start, end, unit, share: _formant_curve(
        formant, number, unit
    ).quantile(start, end, share),
}
_PULSES: dict[str, Command] = {
    "Get number of points": lambda pulses: len(pulses._times),
    "Get time from index": _time_of_pulse,
    "Get number of periods": _of_periods(lambda found: len(found.periods)),
    "Get mean period": _of_periods(lambda found: mean(found.periods)),
    "Get stdev period": _of_periods(lambda found: deviation(found.periods)),
    **{f"Get jitter ({kind})": _jitter(kind) for kind in JITTERS},
}

COMMANDS: dict[str, dict[str, Command]] = {
    "Sound": _SOUND,
    "Pitch": _PITCH,
    "Intensity": _INTENSITY,
    "Harmonicity": _HARMONICITY,
    "Formant": _FORMANT,
    "PointProcess": _PULSES,
    "Sound & Pitch": {"To PointProcess (cc)": lambda sound, pitch: PointProcess(sound, pitch)},
    "Sound & PointProcess": {f"Get shimmer ({kind})": _shimmer(kind) for kind in SHIMMERS},
}
