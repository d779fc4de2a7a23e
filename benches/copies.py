"""How often shared audio is found, and how often it is claimed for different speech.

    python -m benches.copies MANIFEST...

No two recordings of the manifests may hold the same speech. Each is cut to 30 s.
"""

from functools import partial
from pathlib import Path

import click
import numpy as np

import voxtrace as vt
from voxtrace import augment
from voxtrace.cli._output import print_table
from voxtrace.speech.copies import Fingerprint, share_audio
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.speech.passages import Speech

LONGEST = 30 * RATE
SAMPLED = 100
EXCERPT_SECONDS = (3, 10)
BACKGROUND_DB = -15


def by_gsm(audio: vt.Audio, rng: np.random.Generator, snr_db: float = 100) -> vt.Audio:
    noisy = augment.noise(augment.band_limit(audio, 300, 3400), rng, snr_db=snr_db)
    return augment.codec(noisy, "gsm")


COPIES = {
    "as it is": lambda audio, _: audio,
    "MP3, 24 kbit/s": lambda audio, _: augment.codec(audio, "mp3"),
    "Opus, 10 kbit/s": lambda audio, _: augment.codec(audio, "opus"),
    "telephone band, GSM": by_gsm,
    "the same, SNR 10 dB": partial(by_gsm, snr_db=10),
    "room, handset, noise, codec": augment.telephone,
}


def fingerprint(audio: vt.Audio) -> Fingerprint:
    return Fingerprint.of(Speech(audio).passages(CASEWORK))


def start_of(recording: vt.Recording) -> vt.Audio:
    return vt.Audio(recording.load(RATE).samples[:LONGEST], RATE)


def false_alarms(prints: list[Fingerprint]) -> list[int]:
    claimed = share_audio(prints, *np.triu_indices(len(prints), 1))
    return [len(claimed), int(claimed.sum())]


def over(audio: vt.Audio, background: np.ndarray) -> vt.Audio:
    gain = 10 ** (BACKGROUND_DB / 20) * audio.samples.std() / background.std()
    return vt.Audio(audio.samples + gain * background[: len(audio.samples)], RATE)


def backgrounds(rng: np.random.Generator) -> dict[str, np.ndarray]:
    notes = np.repeat(220 * 2 ** (rng.integers(0, 12, 150) / 12), LONGEST // 150)
    phase = 2 * np.pi * np.cumsum(notes) / RATE
    return {
        "tune": sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 5)),
        "whine": np.sin(2 * np.pi * 700 * np.arange(LONGEST) / RATE),
        "noise": rng.normal(size=LONGEST),
    }


@click.command(help=__doc__)
@click.argument("manifests", nargs=-1, required=True, type=Path)
def main(manifests: tuple[Path, ...]) -> None:
    recordings, rng = vt.read_corpus(*manifests), np.random.default_rng(0)
    sample = [start_of(r) for r in recordings[:: -(-len(recordings) // SAMPLED)]]
    originals, places = [*map(fingerprint, sample)], np.arange(len(sample))

    def found(change, seconds: float) -> str:
        copies = [fingerprint(change(augment.excerpt(x, rng, seconds), rng)) for x in sample]
        return f"{share_audio(originals + copies, places, len(sample) + places).mean():.0%}"

    rows = [[name, *(found(how, x) for x in EXCERPT_SECONDS)] for name, how in COPIES.items()]
    print_table("Copies found", ["copy", *(f"{x} s" for x in EXCERPT_SECONDS)], rows)

    rows = [["all", *false_alarms([fingerprint(start_of(r)) for r in recordings])]]
    for name, sound in backgrounds(rng).items():
        rows.append([f"one {name}", *false_alarms([fingerprint(over(x, sound)) for x in sample])])
    print_table("Different speech", ["recordings", "pairs", "refused"], rows)


if __name__ == "__main__":
    main()
