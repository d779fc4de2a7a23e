"""F0, formants, linear prediction and the formant classifier."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import librosa
import numpy as np
import parselmouth
import praatfan_rust
import sonara

import voxtrace as vt
from benches.case import Case
from benches.cases.praat_calls import formant_table
from voxtrace.compat import librosa as our_librosa
from voxtrace.compat import praat
from voxtrace.io.corpus import read_corpus
from voxtrace.io.tables import write_table
from voxtrace.papers.formant_training import fit_formant_mlp


def _same_f0(ours: vt.Pitch, theirs: Any, peer: str) -> None:
    hertz = np.array([theirs.get_value_at_time(time) for time in ours.times], float)
    difference = np.nanmedian(np.abs(ours.frequencies / hertz - 1))
    assert difference < 0.02, f"F0 differs from {peer}'s by a median of {difference:.1%}"


def _same_formants(ours: praat.Formant, theirs: Any, peer: str) -> None:
    difference = np.nanmedian(
        np.abs(ours.tracks.frequencies[:, :4] - formant_table(theirs, ours.xs()))
    )
    assert difference <= 1, f"F1-F4 differ from {peer}'s by a median of {difference:.1f} Hz"


def _same_resonances(voiced: Any, ours: vt.Formants, theirs: Any, peer: str) -> None:
    """Praat's standard ceiling misnumbers a man's formants, so the nearest of them counts."""
    gaps = np.abs(
        ours.frequencies[voiced, :3, None] - formant_table(theirs, ours.times[voiced])[:, None]
    )
    difference = np.nanmedian(np.fmin.reduce(gaps, axis=2))
    assert difference <= 150, f"F1-F3 lie a median of {difference:.0f} Hz from {peer}'s formants"


def _same_filter(ours: Any, theirs: Any, peer: str) -> None:
    share = 0.01 if peer == "sonara" else 1e-4  # it sums in float32
    np.testing.assert_allclose(ours, theirs, atol=share * np.ptp(theirs), err_msg=peer)


def _tracks(samples: Any, rate: int, size: str) -> Iterator[Case]:
    case = partial(Case, size=size, amount=len(samples) / rate, unit="x real time")
    sound, audio = parselmouth.Sound(samples, rate), vt.Audio(samples, rate)
    narrow = audio.resampled(8000)
    port = praatfan_rust.Sound(samples.astype(float), rate)
    yield case(
        "f0",
        ours=partial(vt.f0, samples, rate),
        peers={
            "Parselmouth": partial(sound.to_pitch, 0.01),
            "praatfan_rust": partial(port.to_pitch, 0.01),
        },
        agree=_same_f0,
        target=15,
    )
    yield case(
        "compat.praat to_formant_burg",
        ours=partial(praat.to_formant_burg, audio),
        peers={"Parselmouth": sound.to_formant_burg},
        agree=_same_formants,
        target=10,
    )
    narrow_sound = parselmouth.Sound(narrow.samples, 8000)
    yield case(
        "compat.praat to_formant_burg, 8 kHz",
        ours=partial(praat.to_formant_burg, narrow, None, 4, 4000),
        peers={"Parselmouth": partial(narrow_sound.to_formant_burg, None, 4, 4000)},
        agree=_same_formants,
        target=10,
    )
    yield case(
        "formants",
        ours=partial(vt.formants, samples, rate),
        # At our step. Their own is shorter, and would flatter us.
        peers={
            "Parselmouth": partial(sound.to_formant_burg, 0.01),
            "praatfan_rust": partial(port.to_formant_burg, 0.01),
        },
        agree=partial(_same_resonances, vt.f0(samples, rate).frequencies > 0),
        target=20,
    )
    yield case("formants, zhang2024", ours=partial(vt.formants, samples, rate, preset="zhang2024"))
    # In float32, librosa's own rounding would exceed the tolerance.
    doubles = samples.astype(np.float64)
    peers = {
        "librosa": partial(librosa.lpc, doubles, order=16),
        "sonara": partial(sonara.lpc, samples, order=16),
    }
    for work, ours in [
        ("LPC, Burg, order 16", partial(vt.lpc, samples, 16)),
        ("compat.librosa lpc, order 16", partial(our_librosa.lpc, samples, order=16)),
    ]:
        yield case(work, ours=ours, peers=peers, agree=_same_filter, target=2)
    yield case(
        "LPC, autocorrelation, order 16",
        ours=partial(vt.lpc, samples, 16, method="autocorrelation"),
    )
    yield case("FormantFeatures", ours=partial(vt.FormantFeatures().transform, [audio]))


def cases(inputs: Any) -> Iterator[Case]:
    """Every row of this subject."""
    for size, samples in inputs.sizes.items():
        yield from _tracks(samples, inputs.sample_rate, size)

    recordings = [recording for recording in read_corpus(inputs.manifest) if recording.sex]
    size = f"{len(recordings)} recordings"
    fit = partial(fit_formant_mlp, recordings, [r.sex == "F" for r in recordings], max_iter=50)
    yield Case("Formant MLP, fit of 50 iterations", size, fit)
    predict = partial(fit().p_female, vt.Audio(inputs.long, inputs.sample_rate))
    seconds = len(inputs.long) / inputs.sample_rate
    yield Case("Formant MLP, p_female", "4 min", predict, amount=seconds, unit="x real time")

    women, men = ({r.speaker: r for r in recordings if r.sex == sex} for sex in "FM")
    few = [*list(women.values())[:2], *list(men.values())[:2]]
    manifest = inputs.folder / "zhang2024.csv"
    rows = [[recording.path.resolve(), recording.speaker, recording.sex] for recording in few]
    write_table(manifest, ["path", "speaker", "sex"], rows)
    command = [sys.executable, "-m", "voxtrace", "reproduce", "zhang2024", manifest]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    yield Case("voxtrace reproduce zhang2024", "4 recordings", run)
