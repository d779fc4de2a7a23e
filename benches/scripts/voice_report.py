"""A typical voice report: `python voice_report.py original|voxtrace OUT.npy FILE...`."""

import sys

import numpy as np

if sys.argv[1] == "voxtrace":
    from voxtrace.compat import parselmouth
else:
    import parselmouth

call = parselmouth.praat.call
PERIODS = 0, 0, 0.0001, 0.02, 1.3
JITTERS = "local", "local, absolute", "rap", "ppq5", "ddp"
SHIMMERS = "local", "local_dB", "apq3", "apq5", "apq11", "dda"


def report(path: str) -> list[float]:
    """F0, intensity, HNR, jitter, shimmer, and the median formants at the pulses."""
    sound = parselmouth.Sound(path)
    pitch, formant = sound.to_pitch(), sound.to_formant_burg()
    pulses = call([sound, pitch], "To PointProcess (cc)")
    count = call(pulses, "Get number of points")
    times = [call(pulses, "Get time from index", number + 1) for number in range(count)]
    return [
        call(pitch, "Get mean", 0, 0, "Hertz"),
        call(pitch, "Get standard deviation", 0, 0, "Hertz"),
        sound.to_intensity().get_average(),
        call(sound.to_harmonicity_cc(), "Get mean", 0, 0),
        *(call(pulses, f"Get jitter ({kind})", *PERIODS) for kind in JITTERS),
        *(call([sound, pulses], f"Get shimmer ({kind})", *PERIODS, 1.6) for kind in SHIMMERS),
        *(np.nanmedian([formant.get_value_at_time(n, time) for time in times]) for n in (1, 2, 3)),
    ]


np.save(sys.argv[2], [report(path) for path in sys.argv[3:]])
