"""Disguising a recording, from file to file."""

from typing import Any, BinaryIO

from voxtrace.dsp.stretching import disguise
from voxtrace.io.atomic import check_output
from voxtrace.io.audio import load_channels, save
from voxtrace.io.paths import PathLike


def disguise_file(source: PathLike | BinaryIO, target: PathLike | BinaryIO, **changes: Any) -> None:
    """Apply `voxtrace.disguise` with these keywords; keep the channels, rate and sample format."""
    inputs = [] if hasattr(source, "read") else [source]
    if not hasattr(target, "write"):
        check_output(target, inputs)
    sound = load_channels(source)
    changed = disguise(sound.samples, sound.sample_rate, **changes)
    save(target, changed, sound.sample_rate, encoding=sound.encoding, inputs=inputs)
