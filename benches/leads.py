"""Measures `link`, and `search` in a saved list.

python -m benches.leads groups MANIFEST...        # the adjusted Rand index of each
python -m benches.leads link MANIFEST             # time and memory with 5,000 calls
python -m benches.leads search MANIFEST CALL      # the same with 10,000 enrolled speakers
python -m benches.leads strangers KNOWN CALLS     # the strangers expected, and those found
"""

import resource
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from sklearn.metrics import adjusted_rand_score

import voxtrace as vt
from benches.memory import peak_bytes
from voxtrace.case.enrolment import known_prints
from voxtrace.io.tables import write_table
from voxtrace.speaker.speaker_list import Entry, Maker, save_list

main = click.Group(help=__doc__)


def measure(*words: object) -> None:
    """Print the cost of a whole process."""
    command = [sys.executable, "-m", "voxtrace", *map(str, words)]
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    peak = peak_bytes(lambda: subprocess.run(command, check=True, capture_output=True))
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"{time.perf_counter() - start:.2f} s, {cpu:.2f} s of CPU, {(peak or 0) / 1e6:,.0f} MB")


@main.command
@click.argument("manifests", nargs=-1, type=Path)
def groups(manifests: tuple[Path, ...]) -> None:
    for manifest in manifests:
        recordings = vt.read_corpus(manifest)
        found = [group or -i for i, group in enumerate(vt.link(recordings).groups)]
        speakers = [recording.speaker for recording in recordings]
        index = adjusted_rand_score(speakers, found)
        print(f"{manifest.name}: {index:.3f}; {len(set(found))} groups of {len(set(speakers))}")


@main.command
@click.argument("manifest", type=Path)
@click.option("--calls", default=5000, help="The manifest's recordings are repeated.")
def link(manifest: Path, calls: int) -> None:
    rows = [[x.path.resolve()] for x in islice(cycle(vt.read_corpus(manifest)), calls)]
    with TemporaryDirectory() as folder:
        write_table(table := Path(folder, "calls.csv"), ["path"], rows)
        measure("link", table, "--csv", Path(folder, "out.csv"), "--plot", Path(folder, "out.png"))


@main.command
@click.argument("manifest", type=Path)
@click.argument("call", type=Path)
@click.option("--speakers", default=10_000, help="The manifest's voiceprints are repeated.")
def search(manifest: Path, call: Path, speakers: int) -> None:
    prints = [
        x for x in known_prints(vt.read_corpus(manifest), None) if not isinstance(x, Exception)
    ]
    entries = [Entry(str(i), one) for i, one in enumerate(islice(cycle(prints), speakers))]
    with TemporaryDirectory() as folder:
        save_list(path := Path(folder, "list.safetensors"), Maker.of(None), entries, [])
        print(f"The list has {path.stat().st_size / 1e6:,.0f} MB")
        for _ in range(3):
            measure("search", path, call, "--csv", Path(folder, "ranks.csv"))


@main.command
@click.argument("known", type=Path)
@click.argument("calls", type=Path)
def strangers(known: Path, calls: Path) -> None:
    """Among the wrong speakers, a mean of x in each search should have `strangers` under x."""
    with TemporaryDirectory() as folder:
        one_each = {recording.speaker: recording for recording in vt.read_corpus(known)}
        vt.enrol(list(one_each.values()), path := Path(folder, "list.safetensors"))
        questioned = vt.read_corpus(calls)
        expected = np.array(
            [
                match.strangers
                for call in questioned
                for match in vt.search(call, path)
                if match.speaker != call.speaker
            ]
        )
    for level in 0.03, 0.1, 0.3, 1, 3:
        print(f"expected {level}: found {np.sum(expected <= level) / len(questioned):.3f}")


if __name__ == "__main__":
    main()
