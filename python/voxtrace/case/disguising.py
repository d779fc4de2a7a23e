"""Disguising from file to file, in memory that does not grow with the recording."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from voxtrace import arguments, batch, limits
from voxtrace.arguments import Floats
from voxtrace.dsp import stretching
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.atomic import atomic_batch, check_output, check_outputs, make_folder, writing
from voxtrace.io.encoding import audio_format, is_writable, save_blocks, write_blocks
from voxtrace.io.formats import decoder_for
from voxtrace.io.paths import PathLike, check_unchanged, version_of
from voxtrace.io.stream import counted

_FRAMES_AT_ONCE = 2**17
_USUAL_RATE = 16_000
_KEPT_BYTES = 2**24


def disguise_file(source: PathLike | BinaryIO, target: PathLike | BinaryIO, **changes: Any) -> None:
    """Apply `voxtrace.disguise` with these keywords; keep the channels, rate and sample format."""
    if not hasattr(target, "write"):
        audio_format(check_output(target, [] if hasattr(source, "read") else [source]))
    if isinstance(source, str | os.PathLike):
        save_blocks(target, *_disguised(source, None, changes), [source])
        return
    from shutil import copyfileobj
    from tempfile import TemporaryFile

    with TemporaryFile() as copy:  # because a pipe cannot seek
        copyfileobj(source, copy)
        copy.flush()
        save_blocks(target, *_disguised(str(getattr(source, "name", "<stream>")), copy, changes))


def disguise_files(inputs: Sequence[Path], folder: Path, **changes: Any) -> list[VoxtraceError]:
    """Like `disguise_file`, from files and folders into `folder`. Return why any of them failed.

    Each keeps its name and its place below its folder. A format that we cannot write becomes WAV.
    """
    # A bad setting is named once, and not for each file.
    stretching.planned(_USUAL_RATE, _USUAL_RATE, **changes)
    named = [pair for given in inputs for pair in _named_files(given)]
    sources = [source for source, _ in named]
    targets = [
        folder / (name if is_writable(name.suffix) else name.with_suffix(".wav"))
        for _, name in named
    ]
    check_outputs(targets, sources)
    # Nobody typed these names, so what already bears one may be anything.
    if taken := next(filter(os.path.lexists, targets), None):
        raise InputError(f"{taken}: exists already; remove it, or name another folder")
    real_folder = folder.resolve()
    for given in filter(Path.is_dir, inputs):
        if real_folder.is_relative_to(given.resolve()):
            raise InputError(f"{folder}: lies inside {given}, where results would pass for inputs")
    _keep_freed_memory()
    errors = []
    with atomic_batch(targets) as (temporaries, finish):
        jobs = list(zip(sources, temporaries, targets, strict=True))
        results = batch.each_or_error(partial(_disguise_job, changes), jobs, "Disguising")
        for number, error in enumerate(results):
            if error:
                errors.append(error)
            else:
                finish(number)
    return errors


def _keep_freed_memory() -> None:
    """Stop glibc from giving each file's buffers back, and paging them in again for the next.

    That is a third of the time of a short file. It keeps twice the largest block that it has freed.
    """
    bytes(_KEPT_BYTES // 2)


def _named_files(given: Path) -> list[tuple[Path, Path]]:
    if not given.is_dir():
        return [(given, Path(given.name))]
    from voxtrace.io.corpus import files_below

    return [(path, path.relative_to(given)) for path in files_below(given)]


def _disguise_job(changes: dict[str, Any], job: tuple[Path, Path, Path]) -> None:
    source, temporary, target = job
    sound = _disguised(source, None, changes)
    with writing(target):
        make_folder(temporary.parent)
        write_blocks(temporary, target, *sound)


def _disguised(
    name: PathLike, copy: BinaryIO | None, changes: dict[str, Any]
) -> tuple[Iterator[Floats], tuple[int, int], int, str | None]:
    """The changed blocks, their shape, their sample rate and the encoding to keep."""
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
    sound = decoders[0]
    changed, shape = changed_blocks(blocks, (sound.channels, length), sound.sample_rate, changes)
    return changed, shape, sound.sample_rate, sound.encoding


def changed_blocks(
    blocks: Iterable[Floats], shape: tuple[int, int], sample_rate: int, changes: dict[str, Any]
) -> tuple[Iterator[Floats], tuple[int, int]]:
    """The changed blocks, and the shape that they have together."""
    plan = stretching.planned(shape[1], sample_rate, **changes)
    if plan.length > limits.MAX_SECONDS * sample_rate:
        hours = limits.MAX_SECONDS // 3600
        raise InputError(f"the result would be longer than the limit of {hours} hours")
    return stretching.change_blocks(blocks, shape, plan), (shape[0], plan.length)
