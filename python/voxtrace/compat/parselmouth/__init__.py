"""Parselmouth 0.4: `from voxtrace.compat import parselmouth`.

The classes here, and `praat.call`, do the usual measurements of a voice. For any other name,
method or command, the object is handed to the installed Parselmouth.
"""

from typing import Any

from voxtrace.compat._original import other_names
from voxtrace.compat.parselmouth import praat
from voxtrace.compat.parselmouth._formant import Formant
from voxtrace.compat.parselmouth._handover import adapted
from voxtrace.compat.parselmouth._levels import Harmonicity, Intensity
from voxtrace.compat.parselmouth._pitch import Pitch
from voxtrace.compat.parselmouth._sound import Sound
from voxtrace.errors import InputError as PraatError

__all__ = ["Formant", "Harmonicity", "Intensity", "Pitch", "PraatError", "Sound", "praat"]


def __getattr__(name: str) -> Any:
    return adapted(other_names("parselmouth")(name))
