"""Extracts frame features from recordings and exports them as npy, CSV or a Kaldi archive."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, takewhile
from pathlib import Path

import numpy as np

from voxtrace import arguments, batch
from voxtrace.arguments import Doubles, Floats
from voxtrace.dsp import spectra
from voxtrace.dsp.cepstra import mfcc
from voxtrace.dsp.formants import formants
from voxtrace.dsp.pitch import f0
from voxtrace.errors import InputError, VoxtraceError, naming
from voxtrace.io import kaldi_files
from voxtrace.io.atomic import atomic_path, check_outputs
from voxtrace.io.decoding import Queue
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.recording import Recording
from voxtrace.io.stream import in_one_array
from voxtrace.io.tables import append_columns, open_table, write_table

KINDS = ("mfcc", "formants", "f0")
_FRAME_MS, _HOP_MS = 25.0, 10.0
_SAMPLES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Features:
    """Values of shape (frames, columns), NaN where missing, and each frame's centre in seconds."""

    columns: list[str]
    times: Doubles
    values: Floats


@dataclass(frozen=True)
class Exported:
    """What became of one recording."""

    name: str
    key: str
    """Its name in the archive, or the stem of its npy file."""
    frames: int | None
    error: str | None = None


def extract(kind: str, sample_rate: int | None, recording: Recording) -> Features:
    """The features of one recording, from `voxtrace.mfcc`, `formants` or `f0` at their defaults."""
    stream = recording.stream()
    pieces = stream.pieces(sample_rate)
    pieces = chain([next(pieces)], pieces)  # which opens the file, and so gives its rate
    with naming(recording.path):
        return _features(kind, pieces, sample_rate or stream.sample_rate)


def _cepstra(pieces: Iterator[Floats], sample_rate: int) -> Features:
    """A frame depends on no other, so the recording is never held."""
    length, hop = spectra.frame_grid(sample_rate, _FRAME_MS, _HOP_MS)
    queue, unfinished, parts = Queue(pieces), np.empty(0, np.float32), list[Floats]()
    while len(block := queue.take(_SAMPLES_AT_ONCE)) or not parts:
        samples = np.concatenate([unfinished, block])
        parts.append(mfcc(samples, sample_rate, frame_ms=_FRAME_MS, hop_ms=_HOP_MS))
        unfinished = samples[len(parts[-1]) * hop :]
    cepstra = np.concatenate(parts)
    times = (np.arange(len(cepstra)) * hop + length / 2) / sample_rate
    return Features([f"c{i}" for i in range(cepstra.shape[1])], times, cepstra)


def _features(kind: str, pieces: Iterator[Floats], sample_rate: int) -> Features:
    if kind == "mfcc":
        return _cepstra(pieces, sample_rate)
    sound = (in_one_array(pieces), sample_rate)  # F0 and formants follow the level of all of it
    if kind == "f0":
        pitch = f0(*sound)
        return Features(["f0"], pitch.times, pitch.frequencies[:, None].astype(np.float32))
    tracks = formants(*sound)
    numbers = range(1, tracks.frequencies.shape[1] + 1)
    columns = [f"{name}{i}" for name in ("f", "bandwidth", "intensity") for i in numbers]
    values = np.hstack([tracks.frequencies, tracks.bandwidths, tracks.intensities])
    return Features(columns, tracks.times, values)


def export(
    recordings: Sequence[Recording],
    out: PathLike,
    kind: str = "mfcc",
    sample_rate: int | None = None,
) -> list[Exported]:
    """Write the features of every recording, and say what became of each.

    `out` ends in .csv or .ark for one file with all recordings, or in .npy if there is only one.
    Any other name is a folder that gets an npy file for each, and `index.csv`. A failure costs
    only its recording.
    """
    arguments.choice("kind", kind, KINDS)
    rate = None if sample_rate is None else arguments.rate(sample_rate)
    path = as_path(out)
    suffix = path.suffix.lower()
    keys = _keys(recordings, as_files=suffix != ".ark")
    if suffix == ".npy" and len(recordings) != 1:
        raise InputError(f"{out}: holds one recording; name a folder to get {len(keys)} npy files")
    report: list[Exported] = []

    def extracted() -> Iterator[tuple[Recording, str, Features]]:
        results = batch.each_or_error(partial(extract, kind, rate), recordings, "Extracting")
        for recording, key, result in zip(recordings, keys, results, strict=True):
            if isinstance(result, VoxtraceError):
                report.append(Exported(recording.name, key, None, str(result)))
            else:
                report.append(Exported(recording.name, key, len(result.values)))
                yield recording, key, result
        if report and all(row.error for row in report):  # keep any earlier output
            raise InputError(report[0].error)

    if suffix == ".csv":
        with open_table(path, recordings) as table:
            for index, (recording, _, features) in enumerate(extracted()):
                names, times = [recording.name] * len(features.times), features.times.round(6)
                values = dict(zip(features.columns, features.values.T, strict=True))
                append_columns(table, {"path": names, "time": times, **values}, header=not index)
    elif suffix == ".ark":
        with atomic_path(path, recordings) as temporary, temporary.open("wb") as archive:
            for _, key, features in extracted():
                kaldi_files.write_matrix(archive, key, features.values)
    else:
        targets = {key: path if suffix == ".npy" else path / f"{key}.npy" for key in keys}
        index_file = [] if suffix == ".npy" else [path / "index.csv"]
        check_outputs([*targets.values(), *index_file], recordings)
        for _, key, features in extracted():
            # Through memory, because NumPy's own writing can miss a full disk.
            np.save(buffer := io.BytesIO(), features.values)
            with atomic_path(targets[key]) as temporary:
                temporary.write_bytes(buffer.getbuffer())
        if suffix != ".npy":
            rows = [
                (r.name, None if r.error else f"{r.key}.npy", r.frames, r.error) for r in report
            ]
            write_table(path / "index.csv", ["path", "features", "frames", "error"], rows)
    return report


def _keys(recordings: Sequence[Recording], *, as_files: bool) -> list[str]:
    """A distinct name for each: its Kaldi id, or its path below the folder that all share."""
    names = [
        Path(r.name).parent / Path(r.name).stem if r.name.endswith(r.path.name) else Path(r.name)
        for r in recordings
    ]
    levels = zip(*(name.parent.parts for name in names), strict=False)
    shared = sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, levels))
    fold = str.casefold if as_files else str
    keys, taken = [], dict[str, int]()
    for name in names:
        stem = re.sub(r"[\s\0-\x1f/]", "_", "-".join(name.parts[shared:]))
        if as_files:
            stem = re.sub(r'[\\:*?"<>|]', "_", stem[-60:]).lstrip(".")
        key = stem = stem or "_"
        while fold(key) in taken:
            taken[fold(stem)] += 1
            key = f"{stem}-{taken[fold(stem)]}"
        taken[fold(key)] = 1
        keys.append(key)
    return keys
