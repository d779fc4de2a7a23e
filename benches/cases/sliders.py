"""Moving F0 and keeping the formants."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import parselmouth

import voxtrace as vt
from benches.case import Case
from benches.cases.signal import run
from benches.inputs import Inputs
from voxtrace.arguments import Floats

SEMITONES = 4
TARGET = 10


def by_praat(sound: Floats, rate: int, median_hz: float) -> Floats:
    """Praat's "Change gender", with the formants, the range of F0 and the duration kept."""
    arguments = "Change gender", 60, 500, 1, median_hz, 1, 1
    return parselmouth.praat.call(parselmouth.Sound(sound, rate), *arguments).values[0]


def by_rubber_band(source: Path, target: Path) -> Floats:
    """The program, so its time includes starting it and its files."""
    return vt.load(run(["rubberband", "-F", "-p", str(SEMITONES)], source, target)).samples


def same_voice(source: Floats, rate: int, ours: Floats, theirs: Floats, peer: str) -> None:
    """Our F0 is the peer's and our F2 the source's, to a quarter of the shift in the median frame.

    The peer's F2 is no reference: Rubber Band's default engine lets it follow most of the shift.
    """
    length = min(len(ours), len(theirs))
    pitches = [vt.f0(x[:length], rate).frequencies for x in (ours, theirs)]
    voiced = np.isfinite(vt.f0(source, rate).frequencies)
    seconds = [vt.formants(x, rate).frequencies[voiced, 1] for x in (ours, source)]
    for fault, (own, other) in {f"{peer} gives another F0": pitches, "F2 moved": seconds}.items():
        assert abs(np.nanmedian(12 * np.log2(own / other))) < SEMITONES / 4, fault


def cases(inputs: Inputs) -> Iterator[Case]:
    rate, files = inputs.sample_rate, (inputs.short_wav, inputs.long_wav)
    for (size, sound), wav in zip(inputs.sizes.items(), files, strict=True):
        median_hz = float(np.nanmedian(vt.f0(sound, rate).frequencies)) * 2 ** (SEMITONES / 12)
        peers = {"Parselmouth": partial(by_praat, sound, rate, median_hz)}
        if shutil.which("rubberband"):
            peers["Rubber Band"] = partial(by_rubber_band, wav, Path(inputs.folder, "kept.wav"))
        yield Case(
            f"disguise, pitch {SEMITONES}, formants kept",
            size,
            partial(vt.disguise, sound, rate, SEMITONES, formants=0),
            peers,
            partial(same_voice, sound, rate),
            len(sound) / rate,
            "x real time",
            TARGET,
        )
