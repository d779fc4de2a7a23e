"""Whole processes over a folder of short files: users' scripts on the drop-ins, and `disguise`."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

import voxtrace as vt
from benches.case import Case
from benches.cases.signal import same_sound
from benches.inputs import Inputs

FILES = 200
_SCRIPTS = Path(__file__).parents[1] / "scripts"
_LOOP = 'out=$1; shift; for file; do soundstretch "$file" "$out/${file##*/}" -pitch=4; done'


def cases(inputs: Inputs) -> Iterator[Case]:
    rate, length = inputs.sample_rate, len(inputs.short)
    paths = [inputs.folder / "clips" / f"{number:03}.wav" for number in range(FILES)]
    starts = np.linspace(0, len(inputs.long) - length, FILES, dtype=int)
    for path, start in zip(paths, starts, strict=True):
        vt.save(path, inputs.long[start : start + length], rate)
    case = partial(Case, size=f"{FILES} files of 2 s", amount=FILES, unit="files/s")

    for work, script, peer in [
        ("A librosa feature script", "librosa_features.py", "librosa"),
        ("A Parselmouth voice report", "voice_report.py", "Parselmouth"),
    ]:
        run = partial(_script, _SCRIPTS / script, inputs.folder / "table.npy", paths)
        yield case(
            f"{work}, whole process",
            ours=partial(run, "voxtrace"),
            peers={peer: partial(run, "original")},
            agree=_same_table,
            target=5,
        )

    command = [sys.executable, "-m", "voxtrace", "disguise", "--pitch=4", "--out-dir"]
    loop = partial(_into_folder, ["sh", "-ec", _LOOP, "sh"], inputs.folder, paths)
    yield case(
        "voxtrace disguise, whole process",
        ours=partial(_into_folder, command, inputs.folder, paths),
        peers={"soundstretch": loop} if shutil.which("soundstretch") else {},
        agree=_same_files,
        target=3,
    )


def _script(script: Path, table: Path, paths: list[Path], library: str) -> Any:
    subprocess.run(
        [sys.executable, script, library, table, *paths], check=True, capture_output=True
    )
    return np.load(table)


def _same_table(ours: Any, theirs: Any, peer: str) -> None:
    """Rounding can tip the choice of a period, so a few files may differ in each measure."""
    same = np.isclose(ours, theirs, rtol=1e-3, atol=1e-6, equal_nan=True).mean(axis=0)
    assert same.min() > 0.95, (
        f"column {same.argmin()} is {peer}'s in only {same.min():.0%} of files"
    )


def _into_folder(command: list[str], parent: Path, paths: list[Path]) -> Path:
    folder = Path(mkdtemp(dir=parent))  # a new one, since `disguise` replaces no file
    subprocess.run([*command, folder, *paths], check=True, capture_output=True)
    return folder


def _same_files(ours: Path, theirs: Path, peer: str) -> None:
    found, expected = ([vt.load(x).samples for x in sorted(f.iterdir())] for f in (ours, theirs))
    assert len(found) == FILES
    same_sound(np.concatenate(found), np.concatenate(expected), peer)
