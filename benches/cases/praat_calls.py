"""The Parselmouth drop-in, beside Parselmouth and praatfan_rust."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import parselmouth
import praatfan_rust

from benches.case import Case
from benches.inputs import Inputs
from voxtrace.compat import parselmouth as our_parselmouth

# The target, and the median differences allowed from Parselmouth and from praatfan_rust, in hertz
# or decibels. The second's harmonicity can be over 2 dB from Praat's, so there it is no peer.
_ANALYSES = {
    "to_pitch": (10, 0.001, 0.1),
    "to_intensity": (2, 0.001, 0.5),
    "to_harmonicity_cc": (4, 0.01, None),
    "to_formant_burg": (10, 1.0, 25.0),
}
_MOST_FRAMES_CHECKED = 2000


def formant_table(formant: Any, times: Any) -> Any:
    """F1 to F4 at these times, from any of the three libraries."""
    rows = [[formant.get_value_at_time(n, time) for n in range(1, 5)] for time in times]
    return np.array(rows, float)


def _values(analysis: str, result: Any, times: Any) -> Any:
    if analysis == "to_formant_burg":
        return formant_table(result, times)
    query = result.get_value if hasattr(result, "get_value") else result.get_value_at_time
    return np.array([query(time) for time in times], float)


def _same(analysis: str, ours: Any, theirs: Any, peer: str) -> None:
    assert abs(len(theirs.xs()) - ours.nx) <= 1, f"{peer} gives other frames"
    times = ours.xs()[:: ours.nx // _MOST_FRAMES_CHECKED + 1]
    found, expected = (_values(analysis, result, times) for result in (ours, theirs))
    difference = np.nanmedian(np.abs(found - expected)[found != -200])
    allowed = _ANALYSES[analysis][1 if peer == "Parselmouth" else 2]
    assert difference <= allowed, f"the median difference from {peer} is {difference:.3g}"


def _close(ours: Any, theirs: Any, peer: str) -> None:
    assert np.isclose(ours, theirs, rtol=0.01, equal_nan=True).mean() > 0.95, peer


def _jitter(module: Any, sound: Any) -> float:
    pulses = module.praat.call(sound, "To PointProcess (periodic, cc)", 75, 500)
    return module.praat.call(pulses, "Get jitter (local)", 0, 0, 0.0001, 0.02, 1.3)


def cases(inputs: Inputs) -> Iterator[Case]:
    rate = inputs.sample_rate
    for size, samples in inputs.sizes.items():
        case = partial(Case, size=size, amount=len(samples) / rate, unit="x real time")
        modules = our_parselmouth, parselmouth, praatfan_rust
        ours, original, port = (module.Sound(samples.astype(float), rate) for module in modules)
        for analysis, (target, _, port_agrees) in _ANALYSES.items():
            peers = {"Parselmouth": original} | ({"praatfan_rust": port} if port_agrees else {})
            yield case(
                f"compat.parselmouth {analysis}",
                ours=getattr(ours, analysis),
                peers={name: getattr(sound, analysis) for name, sound in peers.items()},
                agree=partial(_same, analysis),
                target=target,
            )
        yield case(
            "compat.parselmouth call, pulses and jitter",
            ours=partial(_jitter, our_parselmouth, ours),
            peers={"Parselmouth": partial(_jitter, parselmouth, original)},
            agree=_close,
        )
    yield from _queries(inputs)


def _queries(inputs: Inputs) -> Iterator[Case]:
    sounds = [m.Sound(inputs.short, inputs.sample_rate) for m in (our_parselmouth, parselmouth)]
    times = np.linspace(0, 2, 1000).tolist()
    for kind, analysis, ask in [
        ("pitch", "to_pitch", lambda pitch: [pitch.get_value_at_time(time) for time in times]),
        ("formant", "to_formant_burg", lambda f: [f.get_value_at_time(1, time) for time in times]),
    ]:
        ours, theirs = (partial(ask, getattr(sound, analysis)()) for sound in sounds)
        work, size = f"compat.parselmouth get_value_at_time, {kind}", f"{len(times):,} times"
        yield Case(work, size, ours, {"Parselmouth": theirs}, _close, len(times), "queries/s")
