"""librosa 0.11: `from voxtrace.compat import librosa`. Other names are the installed librosa's.

Audio has time on its last axis, after any number of channel axes. Results have librosa's types;
spectra, periods, resampling and stretching are computed in float32.
"""

from voxtrace.compat._original import other_names
from voxtrace.compat.librosa import core, effects, feature
from voxtrace.compat.librosa.core import (
    amplitude_to_db,
    istft,
    load,
    lpc,
    power_to_db,
    pyin,
    resample,
    stft,
    yin,
)
from voxtrace.errors import InputError as ParameterError

__all__ = [
    "ParameterError",
    "amplitude_to_db",
    "core",
    "effects",
    "feature",
    "istft",
    "load",
    "lpc",
    "power_to_db",
    "pyin",
    "resample",
    "stft",
    "yin",
]
__getattr__ = other_names("librosa")
