"""Reading and writing, the metrics, and `voxtrace features`."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import librosa
import numpy as np
import sonara
import soundfile
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV, ROCCH
from sklearn.metrics import det_curve, roc_auc_score, roc_curve

import voxtrace as vt
from benches.case import Case
from voxtrace import metrics, validation
from voxtrace.io.corpus import read_corpus
from voxtrace.io.trials import read_trials

# Of the peers, only Kaldi can be set to compute the same numbers.
_KALDI_SCRIPT = """
import sys, kaldi_native_fbank as knf, numpy, soundfile
y, rate = soundfile.read(sys.argv[1], dtype="float32")
options = knf.MfccOptions()
options.frame_opts.window_type, options.frame_opts.dither = "hamming", 0
options.mel_opts.num_bins, options.use_energy, options.cepstral_lifter = 26, False, 0
online = knf.OnlineMfcc(options)
online.accept_waveform(rate, (y * 32768).tolist())
numpy.save(sys.argv[2], [online.get_frame(i) for i in range(online.num_frames_ready)])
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
                    "sonara": lambda path=path: sonara.load(str(path), sr=rate)[0],
                },
                agree=_same,
                target=1,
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
            target=1,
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
        # Kaldi's 16-bit scale moves c0, and its floor the frames of digital silence.
        assert np.mean(np.abs(ours - theirs)[:, 1:] < 0.01) > 0.95, peer

    return Case(
        "voxtrace features, whole process",
        "4 min",
        partial(run, "-m", "voxtrace", "features", inputs.long_wav, "--out"),
        {"Kaldi script": partial(run, "-c", _KALDI_SCRIPT, inputs.long_wav)},
        agree,
        len(inputs.long) / inputs.sample_rate,
        "x real time",
    )
