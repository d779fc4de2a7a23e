"""Reading and writing, the metrics, and `voxtrace features`."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import librosa
import numpy as np
import soundfile
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV, ROCCH
from sklearn.metrics import det_curve, roc_auc_score, roc_curve

import voxtrace as vt
from benches.case import Case
from voxtrace import metrics, validation
from voxtrace.io.corpus import read_corpus
from voxtrace.io.trials import read_trials

_LIBROSA_SCRIPT = """
import sys, librosa, numpy
y, sr = librosa.load(sys.argv[1], sr=None)
frames = {"n_fft": 512, "win_length": 400, "hop_length": 160}
c = librosa.feature.mfcc(y=y, sr=sr, n_mfcc=13, n_mels=26, **frames)
numpy.save(sys.argv[2], c.T)
"""


def cases(inputs: Any) -> Iterator[Case]:
    """Every case of this subject."""
    yield from _audio(inputs)
    for count in (10_000, 1_000_000):
        yield from _metrics(count)
    yield Case("read_corpus", "20 recordings", partial(read_corpus, inputs.manifest))
    yield _trial_list(inputs)
    yield _features(inputs)


def _same(ours: Any, theirs: Any, peer: str) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5, err_msg=peer)


def _alike(ours: Any, theirs: Any, peer: str) -> None:
    length = min(len(ours), len(theirs))
    assert abs(len(ours) - len(theirs)) <= 1, peer
    assert np.corrcoef(ours[:length], theirs[:length])[0, 1] > 0.99, peer


def _audio(inputs: Any) -> Iterator[Case]:
    rate = inputs.sample_rate
    for (size, samples), wav in zip(
        inputs.sizes.items(), (inputs.short_wav, inputs.long_wav), strict=True
    ):
        case = partial(Case, size=size, amount=len(samples) / rate, unit="x real time")
        vt.save(flac := inputs.folder / f"load {size}.flac", samples, rate)
        for name, path in (("WAV", wav), ("FLAC", flac)):
            yield case(
                f"load, {name}",
                ours=lambda path=path: vt.load(path).samples,
                peers={
                    "soundfile": lambda path=path: soundfile.read(path, dtype="float32")[0],
                    "librosa": lambda path=path: librosa.load(path, sr=None)[0],
                },
                agree=_same,
            )
        yield case(
            "load, WAV to 8 kHz",
            ours=lambda wav=wav: vt.load(wav, 8000).samples,
            peers={"librosa": lambda wav=wav: librosa.load(wav, sr=8000)[0]},
            agree=_alike,
        )
        ours, theirs = (inputs.folder / f"{name}.wav" for name in ("saved", "saved by peer"))
        yield case(
            "save, WAV",
            ours=partial(vt.save, ours, samples, rate),
            peers={"soundfile": partial(soundfile.write, theirs, samples, rate)},
            agree=lambda *_, a=ours, b=theirs: _alike(*(soundfile.read(p)[0] for p in (a, b)), ""),
        )


def _metrics(count: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    known, questioned = rng.integers(40, size=(2, count))
    labels = (known == questioned).astype(int)
    scores = 2 * rng.standard_normal(count) + 4 * labels - 2

    def errors() -> tuple[Any, Any]:
        false_alarm, hit, _ = roc_curve(labels, scores)
        return false_alarm, 1 - hit

    def crossing(false_alarm: Any, miss: Any) -> float:
        return float(np.interp(0, false_alarm - miss, false_alarm))

    peers = {
        metrics.auc: {"scikit-learn": lambda: roc_auc_score(labels, scores)},
        metrics.eer: {"scikit-learn": lambda: crossing(*errors())},
        metrics.min_dcf: {"scikit-learn": lambda: np.dot([0.99, 0.1], errors()).min()},
        metrics.cllr: {"llreval": lambda: cllr(scores[labels == 1], scores[labels == 0])},
        metrics.min_cllr: {"llreval": lambda: min_cllr(PAV(scores, labels))},
        metrics.ece_curve: {},
        metrics.tippett_points: {},
    }
    case = partial(Case, size=f"{count:,} trials", amount=count, unit="trials/s")
    for function, others in peers.items():
        ours = partial(function, labels, scores)
        yield case(f"metrics.{function.__name__}", ours=ours, peers=others, agree=_same)
    yield case(
        "metrics.eer, convex hull",
        ours=partial(metrics.eer, labels, scores, convex_hull=True),
        peers={"llreval": lambda: ROCCH(PAV(scores, labels)).EER()},
        agree=_same,
    )
    yield case(
        "metrics.det_points",
        ours=partial(metrics.det_points, labels, scores),
        peers={"scikit-learn": lambda: det_curve(labels, scores)[:2]},
        agree=lambda a, b, peer: _same(np.add(*a).min(), np.add(*b).min(), peer),
    )
    summarize = partial(validation.summarize, labels, scores, known, questioned)
    yield case("validation.summarize", ours=summarize)
    forecast = partial(validation.forecast_cllr, labels, scores, known, questioned)
    yield case("validation.forecast_cllr", ours=forecast)


def _trial_list(inputs: Any) -> Case:
    rng = np.random.default_rng(0)
    pairs = rng.integers(2000, size=(200_000, 2)).tolist()
    path, scores = inputs.folder / "many trials.csv", rng.standard_normal(len(pairs))
    path.write_text("known,questioned\n" + "".join(f"a/{a}.wav,a/{b}.wav\n" for a, b in pairs))
    return Case(
        "read_trials, and writing the scores",
        f"{len(pairs):,} trials",
        lambda: read_trials(path).write(inputs.folder / "many scores.csv", {"log10_lr": scores}),
        amount=len(pairs),
        unit="trials/s",
    )


def _features(inputs: Any) -> Case:
    out = inputs.folder / "features.npy"

    def run(*words: Any) -> Any:
        subprocess.run([sys.executable, *words, out], check=True, capture_output=True)
        return np.load(out)

    def agree(ours: Any, theirs: Any, peer: str) -> None:
        # The conventions differ, so only the sizes can match: librosa pads for three more frames.
        assert np.abs(np.subtract(ours.shape, theirs.shape)).max() <= 3, peer

    return Case(
        "voxtrace features, whole process",
        "4 min",
        partial(run, "-m", "voxtrace", "features", inputs.long_wav, "--out"),
        {"librosa script": partial(run, "-c", _LIBROSA_SCRIPT, inputs.long_wav)},
        agree,
        len(inputs.long) / inputs.sample_rate,
        "x real time",
    )
