"""Disguising from file to file, in memory that does not grow with the recording."""

import os
import shutil
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from voxtrace import arguments, limits
from voxtrace.arguments import Floats
from voxtrace.dsp import stretching
from voxtrace.errors import InputError
from voxtrace.io.atomic import check_output
from voxtrace.io.encoding import audio_format, save_blocks
from voxtrace.io.formats import decoder_for
from voxtrace.io.paths import PathLike, check_unchanged, version_of
from voxtrace.io.stream import counted

_FRAMES_AT_ONCE = 2**17


def disguise_file(source: PathLike | BinaryIO, target: PathLike | BinaryIO, **changes: Any) -> None:
    """Apply `voxtrace.disguise` with these keywords; keep the channels, rate and sample format."""
    if not hasattr(target, "write"):
        audio_format(check_output(target, [] if hasattr(source, "read") else [source]))
    if isinstance(source, str | os.PathLike):
        _disguise(source, None, target, changes)
        return
    with TemporaryFile() as copy:  # because a pipe cannot seek
        shutil.copyfileobj(source, copy)
        copy.flush()
        _disguise(str(getattr(source, "name", "<stream>")), copy, target, changes)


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
