"""Analysis, comparison, and the commands built on them."""

import subprocess
import sys
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

import voxtrace as vt
from benches.case import Case
from benches.inputs import Inputs
from voxtrace.augment.conversations import conversation
from voxtrace.case.lists import voiceprints
from voxtrace.case.voice_scores import score_voiceprints
from voxtrace.io.tables import write_table


def cases(inputs: Inputs) -> Iterator[Case]:
    rate, folder = inputs.sample_rate, inputs.folder
    corpus = vt.read_corpus(inputs.manifest)
    known, call, trials = folder / "known.wav", folder / "call.wav", folder / "trials.csv"
    vt.save(known, inputs.long[: 30 * rate], rate)
    vt.save(call, vt.disguise(inputs.long[30 * rate : 60 * rate], rate, pitch=4), rate)
    copies = [folder / f"shifted-{i}.wav" for i in range(len(corpus))]
    for i, (recording, path) in enumerate(zip(corpus, copies, strict=True)):
        vt.save(path, vt.disguise(recording.load().samples, rate, pitch=5 if i % 2 else -4), rate)
    write_table(trials, ["known", "questioned"], [[k.path, q] for k in corpus for q in copies])
    seconds = sum(recording.load().seconds for recording in corpus)

    timed = partial(Case, unit="x real time")
    yield timed("analyze", "30 s", partial(vt.analyze, call), amount=30)
    yield timed("analyze", "4 min", partial(vt.analyze, inputs.long_wav), amount=240)
    yield timed("restore", "30 s", partial(vt.restore, call), amount=30)
    yield timed("compare", "2 x 30 s", partial(vt.compare, known, call), amount=60)
    takes = [recording.load(rate).samples for recording in corpus[:8]]
    voices = [vt.Audio(np.concatenate(own), rate) for own in (takes[:4], takes[4:])]
    talk, truth = conversation(voices, np.random.default_rng(0))
    vt.save(two := folder / "two.wav", talk.samples, talk.sample_rate)
    yield timed("diarize", "two voices, 1 min", partial(vt.diarize, two), amount=talk.seconds)
    yield timed(
        "analyze_voices", "two voices, 1 min", partial(vt.analyze_voices, two), amount=talk.seconds
    )
    yield Case("diarization_error", "1 min", partial(vt.diarization_error, truth, truth[1:]))
    making = {"size": "1 min", "amount": talk.seconds}
    yield timed(
        "augment.conversation",
        ours=lambda: conversation(voices, np.random.default_rng(0)),
        **making,
    )
    yield timed(
        "augment.crowd",
        ours=lambda: vt.augment.crowd(4 * voices, np.random.default_rng(0), talk.seconds),
        **making,
    )
    for sound in vt.augment.song, vt.augment.room_tone:
        yield timed(
            f"augment.{sound.__name__}",
            ours=lambda f=sound: f(np.random.default_rng(0), talk.seconds),
            **making,
        )
    others = np.concatenate([recording.load(rate).samples for recording in corpus[8:12]])
    vt.save(third := folder / "third.wav", np.resize(others, 30 * rate), rate)
    both = partial(vt.compare, third, two)
    yield timed("compare", "30 s and two voices", both, amount=30 + talk.seconds)
    saved, case = folder / "known.safetensors", folder / "case.toml"

    def enrol() -> None:
        saved.unlink(missing_ok=True)
        vt.enrol(corpus, saved)

    yield timed("enrol", "20 files", enrol, amount=seconds)
    yield timed("link", "20 files", partial(vt.link, copies), amount=seconds)
    case.write_text(
        "case = 'a'\nexaminer = 'b'\nknown.path = 'known.wav'\nquestioned.path = 'call.wav'\n"
    )
    yield Case("read_case", "2 exhibits", partial(vt.read_case, case))
    yield timed("validate", "20 files", partial(vt.validate, corpus), amount=seconds)
    predict = vt.SexClassifier.load().predict_proba
    yield timed("SexClassifier.predict_proba", "20 files", partial(predict, copies), amount=seconds)
    found = cache(partial(vt.compare, known, call))
    yield Case("write_report", "1 case", lambda: vt.write_report(folder / "case.html", found()))

    @cache
    def analysed() -> list:
        natural, shifted = (voiceprints(sources) for sources in (corpus, copies))
        return [*np.resize(natural, 1000), *np.resize(shifted, 1000)]

    left, right = np.divmod(np.arange(10**6), 1000)
    million = partial(Case, amount=1e6, unit="trials/s")
    yield million(
        "score, 2,000 analysed recordings",
        "1,000,000 trials",
        lambda: score_voiceprints(analysed(), left, 1000 + right, {}),
    )
    rng, speakers = np.random.default_rng(0), np.arange(1000) // 5
    vectors = rng.normal(size=(200, 256))[speakers] + 2 * rng.normal(size=(1000, 256))
    fit = partial(vt.EmbeddingComparer().fit, vectors, speakers)
    yield Case("EmbeddingComparer.fit", "1,000 x 256", fit)
    comparer = cache(fit)
    yield million(
        "EmbeddingComparer.log10_lr",
        "1,000,000 trials",
        lambda: comparer().log10_lr(vectors, vectors),
    )

    apart = folder / "apart.csv"  # `train turns` needs more speakers than there are
    write_table(apart, ["path", "speaker"], [[x.path, x.name] for x in corpus])
    model = ["-o", folder / "model.safetensors"]
    for name, size, words in (
        ("analyze", "30 s", [call]),
        ("diarize", "two voices, 1 min", [two, "--rttm", folder / "two.rttm"]),
        ("restore", "30 s", [call, folder / "restored.wav"]),
        ("compare", "2 x 30 s", [known, call]),
        ("score", "400 trials", [trials, "--csv", folder / "scores.csv"]),
        ("search", "21 files", [inputs.manifest, call]),
        ("enrol", "20 files", [inputs.manifest, "-o", saved]),
        ("link", "20 files", [inputs.manifest]),
        ("case", "2 x 30 s", [case, "--report", folder / "case.html"]),
        ("validate", "20 files", [inputs.manifest, "-o", folder / "validation"]),
        ("train voice", "20 files", [inputs.manifest, *model, "--effort", 0.001]),
        ("train comparison", "20 files", [inputs.manifest, *model, "--components", 16]),
        ("train turns", "20 files", [apart, *model]),
        ("demo", "1 case", ["-o", folder / "demo"]),
    ):
        yield whole_process(name, size, *words)


def whole_process(name: str, size: str, *words: object) -> Case:
    """The command of this `name`, from its start to its exit."""
    command = [sys.executable, "-m", "voxtrace", *name.split(), *map(str, words)]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    return Case(f"voxtrace {name}, whole process", size, run)
