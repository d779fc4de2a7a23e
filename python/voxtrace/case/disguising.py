"""Disguising from file to file, in memory that does not grow with the recording."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from voxtrace import arguments, batch, limits
from voxtrace.arguments import Floats
from voxtrace.dsp import stretching
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.atomic import check_output, check_outputs
from voxtrace.io.encoding import audio_format, is_writable, save_blocks
from voxtrace.io.formats import decoder_for
from voxtrace.io.paths import PathLike, check_unchanged, version_of
from voxtrace.io.stream import counted

_FRAMES_AT_ONCE = 2**17
_USUAL_RATE = 16_000


def disguise_file(source: PathLike | BinaryIO, target: PathLike | BinaryIO, **changes: Any) -> None:
    """Apply `voxtrace.disguise` with these keywords; keep the channels, rate and sample format."""
    if not hasattr(target, "write"):
        audio_format(check_output(target, [] if hasattr(source, "read") else [source]))
    if isinstance(source, str | os.PathLike):
        _disguise(source, None, target, changes)
        return
    from tempfile import TemporaryFile

    with TemporaryFile() as copy:  # because a pipe cannot seek
        shutil.copyfileobj(source, copy)
        copy.flush()
        _disguise(str(getattr(source, "name", "<stream>")), copy, target, changes)


def disguise_files(inputs: Sequence[Path], folder: Path, **changes: Any) -> list[VoxtraceError]:
    """Like `disguise_file`, from files and folders into `folder`. Return why any of them failed.

    Each keeps its name and its place below its folder. A format that we cannot write becomes WAV.
    """
    # A bad setting is named once, and not for each file.
    stretching.planned(_USUAL_RATE, _USUAL_RATE, **changes)
    jobs = [
        (source, folder / (name if is_writable(name.suffix) else name.with_suffix(".wav")))
        for given in inputs
        for source, name in _named_files(given)
    ]
    check_outputs([target for _, target in jobs], [source for source, _ in jobs])
    # Nobody typed these names, so what already bears one may be anything.
    if taken := [target for _, target in jobs if target.exists()]:
        raise InputError(f"{taken[0]}: exists already; remove it, or name another folder")
    if around := [given for given in inputs if folder.resolve().is_relative_to(given.resolve())]:
        raise InputError(f"{folder}: lies inside {around[0]}, where results would pass for inputs")
    results = batch.each_or_error(partial(_disguise_job, changes), jobs, "Disguising")
    return [error for error in results if error]


def _named_files(given: Path) -> list[tuple[Path, Path]]:
    if not given.is_dir():
        return [(given, Path(given.name))]
    from voxtrace.io.corpus import files_below

    return [(path, path.relative_to(given)) for path in files_below(given)]


def _disguise_job(changes: dict[str, Any], job: tuple[Path, Path]) -> None:
    _disguise(job[0], None, job[1], changes)


def _disguise(
    name: PathLike, copy: BinaryIO | None, target: PathLike | BinaryIO, changes: dict[str, Any]
) -> None:
    version, decoders = version_of(name), []

    def read() -> Iterator[Floats]:
        with decoder_for(name, file=copy) as decoder:
            decoders.append(decoder)
            while len(frames := decoder.read(_FRAMES_AT_ONCE)):
                yield arguments.array("it", frames.T)
            if not decoder.position:
                raise InputError("holds no sound")
        check_unchanged(name, version)

    length, blocks = counted(read)
    sound, inputs = decoders[0], [] if copy else [name]
    changed, shape = changed_blocks(blocks, (sound.channels, length), sound.sample_rate, changes)
    save_blocks(target, changed, shape, sound.sample_rate, sound.encoding, inputs)


def changed_blocks(
    blocks: Iterable[Floats], shape: tuple[int, int], sample_rate: int, changes: dict[str, Any]
) -> tuple[Iterator[Floats], tuple[int, int]]:
    """The changed blocks, and the shape that they have together."""
    plan = stretching.planned(shape[1], sample_rate, **changes)
    if plan.length > limits.MAX_SECONDS * sample_rate:
        hours = limits.MAX_SECONDS // 3600
        raise InputError(f"the result would be longer than the limit of {hours} hours")
    return stretching.change_blocks(blocks, shape, plan), (shape[0], plan.length)
