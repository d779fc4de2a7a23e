"""The answers of the models in fixtures/, through the public interface alone.

Run as a script under the release that saved the models, it records them in answers.json.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

import voxtrace as vt
from voxtrace.io import examples

FIXTURES = Path(__file__).parent / "fixtures"
ANSWERS = FIXTURES / "answers.json"
RATE = 16_000


def voice(name, semitones=0, rate=RATE, tempo=1):
    samples = vt.load(examples.folder() / f"{name}.opus", RATE).samples
    return vt.Audio(vt.disguise(samples, RATE, semitones, tempo), RATE).resampled(rate)


@cache
def probes():
    """Between them, they depend on every setting."""
    plain, rng = voice("john-2").samples, np.random.default_rng(0)
    seconds = np.arange(RATE) / RATE
    beeps = [
        0.2 * np.sin(2 * np.pi * 300 * seconds[:count] * (1 + glide * seconds[:count]))
        for count, glide in ((8000, 0.003), (3200, 0))
    ]
    long = [
        gain * voice(f"cori-{i}", semitones).samples  # shifted, so that none repeats another
        for gain, semitones in ((1, 0), (0.3, 1), (0.1, -1))
        for i in range(1, 5)
    ]
    return {
        "natural": voice("cori-2"),
        "lowered": voice("cori-3", -4),
        "raised": voice("norman-2", 5),
        "lowered call": voice("kristin-2", -7, 8000),
        "call": voice("john-3", 0, 8000),
        "dull": voice("norman-3", 0, 11025),
        "noisy": vt.Audio(plain + rng.normal(0, 0.2 * plain.std(), len(plain)), RATE),
        "beeps": vt.Audio(np.r_[plain, beeps[0], np.zeros(4000), beeps[1], plain[::-1]], RATE),
        "long": vt.Audio(np.concatenate(long), RATE),
    }


def analyses(path):
    for audio in probes().values():
        found = vt.analyze(audio, model=path)
        yield [found.p_female, found.p_disguised, found.semitones, found.semitones_high]


def comparisons(path):
    known = voice("cori-1"), voice("john-1", 3, 8000)
    for name, audio in probes().items():
        yield [vt.compare(one, audio, model=path).log10_lr for one in known[name == "long" :]]
    for tempos in (0.5, 0.5), (0.5, 1):  # slow speech is unlike the reference's
        pair = (voice(f"john-{i}", tempo=tempo) for i, tempo in enumerate(tempos, 1))
        found = vt.compare(*pair, model=path)
        yield [found.log10_lr, found.unfamiliar]


def sexes(path):
    model = vt.SexClassifier.load(path)
    for name in "natural", "raised", "call", "noisy":
        yield model.predict_proba([probes()[name]])[0]


def embeddings(path):
    rows = np.sin(np.arange(64.0).reshape(8, 8) ** 2)
    yield from vt.EmbeddingComparer.load(path).log10_lr(rows[:2], rows[1:])


def supervectors(path):
    model = vt.Supervectors.load(path)
    for name in "natural", "noisy", "beeps":
        yield model.transform([probes()[name]])[0, ::8]


def verifications(path):
    model = vt.SpeakerVerifier.load(path)
    yield from model.scores([probes()[name] for name in ("natural", "noisy", "beeps")])
    yield model.enrol("new", [probes()["raised"]]).scores([probes()["dull"]])[0]


QUESTIONS = {
    "voice": analyses,
    "comparison": comparisons,
    "sex-zhang2024": sexes,
    "embeddings": embeddings,
    "ubm": supervectors,
    "verifier": verifications,
    "verifier-rbf": verifications,
    "verifier-gmm": verifications,
}

if __name__ == "__main__":
    lines = [
        f'"{name}": '
        + json.dumps(
            [np.round(np.float64(x), 5).tolist() for x in ask(FIXTURES / f"{name}.safetensors")]
        )
        for name, ask in QUESTIONS.items()
    ]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
