"""Parselmouth's `Sound.to_formant_burg`, as a function.

>>> from voxtrace.compat import praat
>>> from voxtrace.io import examples
>>> formant = praat.to_formant_burg(examples.folder() / "john-1.opus", maximum_formant=5000)
>>> formant.get_value_at_time(1, 1.0) < formant.get_value_at_time(2, 1.0)
True
"""

from typing import Any

from voxtrace.compat.parselmouth._formant import Formant, burg, mixed
from voxtrace.io.recording import as_audio

__all__ = ["Formant", "to_formant_burg"]


def to_formant_burg(
    sound: Any,
    time_step: float | None = None,
    max_number_of_formants: float = 5.0,
    maximum_formant: float = 5500.0,
    window_length: float = 0.025,
    pre_emphasis_from: float = 50.0,
) -> Formant:
    """Measure the formants of a `parselmouth.Sound`, an `Audio` or a file, as Praat does.

    Times are in seconds and frequencies in hertz. A `maximum_formant` of 0 means half the sample
    rate, and `max_number_of_formants` may end in a half.
    """
    audio, start = mixed(sound) if hasattr(sound, "sampling_frequency") else (as_audio(sound), 0.0)
    model = max_number_of_formants, maximum_formant, window_length, pre_emphasis_from
    return burg(audio, start, time_step, *model)
