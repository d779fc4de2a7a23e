"""How well voices, music and crowds are found, and the ratios of whole calls.

    python -m benches.turns MANIFEST MUSIC_FOLDER

MANIFEST has path, speaker, sex and session, of speakers who are new to the models. A call is 20 s
of each voice in turns of 1 to 5 s, around 5 to 15 s of the music, by telephone. Half of the first
speakers are disguised.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np

import voxtrace as vt
from voxtrace import augment, metrics
from voxtrace.augment.conversations import HOLD, any_disguise, conversation, crowd, joined
from voxtrace.case.lists import voiceprints
from voxtrace.case.voice_scores import score_voiceprints
from voxtrace.cli._output import print_table
from voxtrace.speaker.diarizer import shipped_diarizer
from voxtrace.speech.front_end import RATE

OF_A_SPEAKER, COLLAR = 3, 0.25
rng = np.random.default_rng(0)


def drawn(sounds: list[vt.Audio], seconds: float) -> vt.Audio:
    return augment.excerpt(sounds[rng.integers(len(sounds))], rng, seconds)


def slid(audio: vt.Audio) -> vt.Audio:
    halves = (vt.Audio(x, RATE) for x in np.array_split(audio.samples, 2))
    shifts = rng.permutation([rng.uniform(2, 7), -rng.uniform(2, 7)])
    parts = (augment.shift(x, "pitch", y) for x, y in zip(halves, shifts, strict=True))
    return joined([("", x.samples) for x in parts])[0]


def alone(voices: list[vt.Audio], tunes: list[vt.Audio]) -> Iterator[list]:
    conditions = {
        "10 s": partial(augment.excerpt, rng=rng, seconds=10),
        "up to 30 s": lambda x: x,
        "by telephone": partial(augment.telephone, rng=rng),
        "disguised": partial(any_disguise, rng=rng),
        "disguise changed halfway": slid,
        "music 15 dB under": lambda x: augment.background(x, rng, drawn(tunes, 30)),
        "a room that rings for 1.2 s": lambda x: augment.reverberate(
            x, augment.room_response(rng, decay_seconds=1.2, level=1)
        ),
    }
    sure_odds = shipped_diarizer().clustering.sure_odds
    for name, change in conditions.items():
        found = [vt.diarize(change(voice)) for voice in voices]
        sure = [x.voices > 1 and x.several_odds >= sure_odds for x in found]
        lost = sum(x.misheard_seconds for x in found) / sum(sum(x.speech_seconds) for x in found)
        yield [
            name,
            *(f"{x:.1%}" for x in (np.mean([x.voices == 1 for x in found]), np.mean(sure), lost)),
        ]


def refused(sounds: list[vt.Audio]) -> str:
    outcomes = voiceprints(
        [augment.telephone(x, rng) if i % 2 else x for i, x in enumerate(sounds)]
    )
    return f"{np.mean([isinstance(x, vt.RefusalError) for x in outcomes]):.0%}"


def call(first: vt.Audio, others: list[vt.Audio], tunes: list[vt.Audio]) -> tuple:
    voices = [augment.excerpt(voice, rng, 20) for voice in (first, *others)]
    voices[0] = any_disguise(voices[0], rng) if rng.random() < 0.5 else voices[0]
    audio, truth = conversation(voices, rng, hold=drawn(tunes, rng.uniform(5, 15)))
    return augment.telephone(audio, rng), truth


def turn_errors(calls: list[tuple], count: int, *, told: bool) -> list:
    found = [vt.diarize(audio, speakers=count if told else None) for audio, _ in calls]
    errors = np.sum(
        [
            vt.diarization_error([x for x in truth if x.label != HOLD], own.turns, collar=COLLAR)
            for (_, truth), own in zip(calls, found, strict=True)
        ],
        axis=0,
    )
    shares = np.mean([x.voices == count for x in found]), *errors[:3] / errors[3]
    return [f"{count}{', told so' * told}", *(f"{x:.1%}" for x in shares)]


def ratios(rows: list[vt.Recording], sounds: list[vt.Audio], partners: list[int]) -> list:
    """Each recording is the known one against the others' calls, in which its speaker is first."""
    speaker, sex, session = (
        np.array([getattr(row, name) for row in rows]) for name in ("speaker", "sex", "session")
    )
    same = speaker[:, None] == speaker
    fair = np.where(same, session[:, None] != session, sex[:, None] == sex)
    known, questioned = np.nonzero(fair & (speaker[:, None] != speaker[partners]))
    scores = score_voiceprints(voiceprints(sounds), known, len(rows) + questioned, {})
    log10_lr, same = np.nan_to_num(scores.log10_lr), same[known, questioned]
    shares = metrics.eer(same, log10_lr), np.mean(log10_lr[~same] > 1), np.mean(log10_lr[same] < -1)
    return [*(f"{x:.1%}" for x in shares), metrics.cllr(same, log10_lr, base=10)]


@click.command
@click.argument("manifest", type=Path)
@click.argument("music", type=Path)
def main(manifest: Path, music: Path) -> None:
    corpus, tunes = vt.read_corpus(manifest), [x.load(RATE) for x in vt.read_corpus(music)]
    sessions = list({(row.speaker, row.session): row for row in reversed(corpus)}.values())
    rows = [
        row
        for i, row in enumerate(sessions)
        if [x.speaker for x in sessions[:i]].count(row.speaker) < OF_A_SPEAKER
    ]
    voices = [augment.excerpt(row.load(RATE), rng, 30) for row in rows]
    strangers = [
        [
            *{
                rows[j].speaker: j
                for j in rng.permutation(len(rows))
                if rows[j].speaker != row.speaker
            }.values()
        ]
        for row in rows
    ]
    columns = ["condition", "found as one", "refused as known", "speech lost"]
    print_table(f"One voice: {len(rows)} recordings", columns, alone(voices, tunes))
    sounds = {"music": [drawn(tunes, 10) for _ in range(60)]}
    for size in 6, 12:
        groups = ([voices[j] for j in own[:size]] for own in strangers[:30])
        sounds[f"{size} people at once"] = [crowd(group, rng, 10) for group in groups]
    refusals = [[name, refused(own)] for name, own in sounds.items()]
    print_table("No voice: 10 s, half by telephone", ["sound", "refused"], refusals)
    two, three = (
        [
            call(x, [voices[j] for j in own[:n]], tunes)
            for x, own in zip(voices, strangers, strict=True)
        ]
        for n in (1, 2)
    )
    errors = [turn_errors(two, 2, told=told) for told in (False, True)]
    errors.append(turn_errors(three, 3, told=False))
    print_table("Calls", ["voices", "count right", "missed", "false alarm", "confused"], errors)
    figures = ratios(rows, voices + [audio for audio, _ in two], [own[0] for own in strangers])
    columns = ["EER", "strangers over 10", "true pairs under 0.1", "Cllr"]
    print_table("Comparing with a call of two", columns, [figures])


if __name__ == "__main__":
    main()
