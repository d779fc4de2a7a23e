"""Error rates of the shipped models, at and past their limits.

    python -m benches.accuracy voice|comparison|corpora MANIFEST

MANIFEST has path, speaker, sex and session. For `voice` and `comparison` its speakers must be new
to the models. `corpora` retrains the voice model once for each value of a `corpus` column, and
tests on the corpus left out. `benches.cards` prints the figures of the model cards.
Shifts are up or down by 2 to 8 semitones.
The peers are run as programs: soundstretch, sox, ffmpeg and rubberband.
"""

import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np

import voxtrace as vt
from voxtrace import augment, batch, metrics
from voxtrace.case.lists import voiceprints
from voxtrace.case.voice_scores import score_voiceprints
from voxtrace.cli._output import print_table
from voxtrace.speech.screening import usable
from voxtrace.voice.voice_model import VoiceModel
from voxtrace.voice.voice_training import train_voice_model

Change = Callable[[vt.Audio, np.random.Generator], tuple[vt.Audio, float]]
"""Gives the changed audio, and the true shift of its formants."""
VOICE_COLUMNS = ["condition", "refused", "sex AUC", "shift error", "covered", "called disguised"]


def by_program(template: str, shifts: bool = True) -> Change:
    def change(audio: vt.Audio, rng: np.random.Generator) -> tuple[vt.Audio, float]:
        semitones = round(rng.choice([-1, 1]) * rng.uniform(2, 8), 2) * shifts
        with tempfile.TemporaryDirectory() as folder:
            vt.save(Path(folder, "in.wav"), audio.samples * 0.7, audio.sample_rate)
            words = template.format(semitones=semitones, cents=100 * semitones).split()
            subprocess.run(words, cwd=folder, check=True, capture_output=True)
            return vt.load(next(Path(folder).glob("out.*"))), semitones

    return change


def natural(audio: vt.Audio, _: np.random.Generator) -> tuple[vt.Audio, float]:
    return audio, 0.0


def then_phone(change: Change) -> Change:
    def both(audio: vt.Audio, rng: np.random.Generator) -> tuple[vt.Audio, float]:
        changed, semitones = change(audio, rng)
        return augment.telephone(changed, rng), semitones

    return both


def keeping_formants(program: str) -> Change:
    change = by_program(program + " -p {semitones} in.wav out.wav")
    return lambda audio, rng: (change(audio, rng)[0], 0.0)


def denoised(audio: vt.Audio, rng: np.random.Generator) -> tuple[vt.Audio, float]:
    suppress = by_program("ffmpeg -i in.wav -af afftdn=nr=30:nf=-25:tn=1 out.wav", False)
    return suppress(augment.noise(audio, rng, snr_db=15), rng)


def faster_or_slower(audio: vt.Audio, rng: np.random.Generator) -> tuple[vt.Audio, float]:
    percent = round(100 * 2 ** (rng.choice([-1, 1]) * rng.uniform(2, 8) / 12) - 100)
    return by_program(f"soundstretch in.wav out.wav -tempo={percent}", False)(audio, rng)


SOUNDSTRETCH = by_program("soundstretch in.wav out.wav -pitch={semitones}")
VOICE: dict[str, tuple[float, Change]] = {
    "natural": (10, natural),
    "natural, resampled to 8 kHz": (10, by_program("sox in.wav -r 8000 out.wav", False)),
    "natural, resampled to 44.1 kHz": (10, by_program("sox in.wav -r 44100 out.wav", False)),
    "natural, cut at 6 kHz": (10, by_program("sox in.wav out.wav sinc -6000", False)),
    "natural, MP3 at 16 kbit/s": (10, by_program("sox in.wav -C 16 out.mp3", False)),
    "natural, Opus at 12 kbit/s": (10, by_program("ffmpeg -i in.wav -b:a 12k out.opus", False)),
    "natural, noise suppressed": (10, denoised),
    "natural, tempo changed": (10, faster_or_slower),
    "natural, 3 s": (3, natural),
    "soundstretch": (10, SOUNDSTRETCH),
    "soundstretch, telephone": (10, then_phone(SOUNDSTRETCH)),
    "soundstretch, 30 s": (30, SOUNDSTRETCH),
    "soundstretch, 3 s": (3, SOUNDSTRETCH),
    "sox": (10, by_program("sox in.wav out.wav pitch {cents}")),
    "rubberband": (10, by_program("rubberband -p {semitones} in.wav out.wav")),
    "rubberband -3 -F": (10, keeping_formants("rubberband -3 -F")),
    "rubberband -F": (10, keeping_formants("rubberband -F")),
    "rubberband -3 -F, telephone": (
        10,
        then_phone(keeping_formants("rubberband -3 -F")),
    ),
}


def voice_row(
    name: str, recordings: Sequence[vt.Recording], model: VoiceModel | None = None
) -> list[object]:
    seconds, change = VOICE[name]

    def one(i: int) -> tuple[vt.Analysis, float, str | None]:
        rng = np.random.default_rng(i)
        audio, truth = change(augment.excerpt(recordings[i].load(), rng, seconds), rng)
        return vt.analyze(audio, model=model), truth, recordings[i].sex

    outcomes = list(batch.each_or_error(one, range(len(recordings)), name))
    kept = [x for x in outcomes if isinstance(x, tuple)]
    sexes = [(sex == "F", x.p_female) for x, _, sex in kept if sex]
    covered = [x.formant_semitones_low <= truth <= x.formant_semitones_high for x, truth, _ in kept]
    return [
        name,
        f"{1 - len(kept) / len(outcomes):.1%}",
        f"{metrics.auc(*zip(*sexes, strict=True)):.3f}",
        f"{np.mean([abs(x.formant_semitones - truth) for x, truth, _ in kept]):.2f}",
        f"{np.mean(covered):.0%}",
        f"{np.mean([x.p_disguised >= 0.5 for x, *_ in kept]):.1%}",
    ]


def other_sessions(
    recordings: Sequence[vt.Recording], joined: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each speaker's first session against all their others: as one 5-minute clip, or a list."""
    corpus = defaultdict(list)
    for recording in recordings:
        corpus[recording.speaker, recording.sex].append(recording)
    sources, known, questioned, groups = [], [], [], {}
    for speaker, own in corpus.items():
        rest = [r for r in own if r.session != own[0].session]
        for recording in (r for r in own if r.session == own[0].session):
            questioned.append((len(sources), speaker))
            sources.append(augment.excerpt(recording.load(), np.random.default_rng(0), 10))
        if rest and joined:
            samples = np.concatenate([r.load(16000).samples for r in rest])
            rest = [vt.Audio(np.resize(samples, 300 * 16000), 16000)]
        if rest:
            known.append((len(sources), speaker))
            groups[len(sources)] = range(len(sources), len(sources) + len(rest))
            sources += rest
    trials = [(i, j, a == b) for i, a in known for j, b in questioned if a[1] == b[1]]
    left, right, same = np.array(trials).T
    return same, score_voiceprints(voiceprints(sources), left, right, groups).log10_lr


def validated(
    known: vt.Degradation, questioned: vt.Degradation, recordings: Sequence[vt.Recording]
) -> tuple[np.ndarray, np.ndarray]:
    found = vt.validate(recordings, known=known, questioned=questioned)
    return found.same, found.log10_lr


_as = vt.Degradation
COMPARISON = {
    "both by telephone": partial(validated, _as(["phone"], 30), _as(["phone"], 10)),
    "known disguised": partial(validated, _as(["pitch"], 30), _as([], 10)),
    "both disguised": partial(validated, _as(["pitch"], 30), _as(["rate"], 10)),
    "questioned in a noisy room": partial(validated, _as([], 30), _as(["room"], 10)),
    "questioned 3 s": partial(validated, _as([], 30), _as([], 3)),
    "both 3 s": partial(validated, _as([], 3), _as([], 3)),
    "known 5 min": partial(other_sessions, joined=True),
    "several known recordings": partial(other_sessions, joined=False),
}


def by_corpus(manifest: str) -> dict[str, list[vt.Recording]]:
    parts = defaultdict(list)
    for recording in usable(vt.read_corpus(manifest), ("speaker", "sex"))[0]:
        parts[recording.corpus].append(recording)
    return dict(sorted(parts.items()))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("manifest")
def voice(manifest: str) -> None:
    recordings = vt.read_corpus(manifest, require=("sex",))
    print_table(None, VOICE_COLUMNS, [voice_row(name, recordings) for name in VOICE])


@main.command()
@click.argument("manifest")
def comparison(manifest: str) -> None:
    recordings, rows = vt.read_corpus(manifest, require=("speaker", "sex", "session")), []
    for name, trials in COMPARISON.items():
        same, ratios = trials(recordings)
        same, ratios = same[np.isfinite(ratios)], ratios[np.isfinite(ratios)]
        cllr = metrics.cllr(same, ratios, base=10)
        loss = cllr - metrics.min_cllr(same, ratios)
        rows.append([name, f"{metrics.eer(same, ratios):.1%}", f"{cllr:.3f}", f"{loss:.3f}"])
    print_table(None, ["condition", "EER", "Cllr", "above its minimum"], rows)


@main.command()
@click.argument("manifest")
@click.option("--effort", type=float)
def corpora(manifest: str, effort: float | None) -> None:
    parts, rows = by_corpus(manifest), []
    for corpus, unseen in parts.items():
        seen = [r for name in parts if name != corpus for r in parts[name]]
        labels = [r.sex == "F" for r in seen], [r.speaker for r in seen]
        model = train_voice_model(seen, *labels, effort=effort)
        clips = unseen * max(1, 400 // len(unseen))
        rows += [[corpus, *voice_row(name, clips, model)] for name in ("natural", "soundstretch")]
    print_table(None, ["left out", *VOICE_COLUMNS], rows)


if __name__ == "__main__":
    main()
