"""Disguising a recording, from file to file."""

from typing import Any, BinaryIO

from voxtrace import arguments, limits
from voxtrace.dsp.stretching import disguise
from voxtrace.errors import InputError
from voxtrace.io.atomic import check_output
from voxtrace.io.encoding import audio_format, save
from voxtrace.io.paths import PathLike
from voxtrace.io.stream import decoder_for


def disguise_file(source: PathLike | BinaryIO, target: PathLike | BinaryIO, **changes: Any) -> None:
    """Apply `voxtrace.disguise` with these keywords; keep the channels, rate and sample format."""
    inputs = [] if hasattr(source, "read") else [source]
    if not hasattr(target, "write"):
        audio_format(check_output(target, inputs))
    with decoder_for(source) as decoder:
        samples = arguments.array("it", decoder.read(limits.MAX_VALUES).T)
        if not samples.size:
            raise InputError("holds no sound")
    changed = disguise(samples, decoder.sample_rate, **changes)
    save(target, changed, decoder.sample_rate, encoding=decoder.encoding, inputs=inputs)
