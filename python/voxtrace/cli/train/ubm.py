"""`voxtrace train ubm`."""

from pathlib import Path
from typing import Any

import click

from voxtrace.cli.train._background import background_options, train


@click.command("ubm", context_settings={"show_default": True})
@background_options
def command(inputs: tuple[Path, ...], output: Path, **settings: Any) -> None:
    """Train a universal background model on files, folders or manifests.

    Features stream from disk. After an interruption, the same command goes on where it stopped.
    Use the model with `voxtrace train verifier --ubm` or `voxtrace.Supervectors.load`.

    \b
    Example:
      voxtrace train ubm corpus.csv -o ubm.safetensors --components 512
    """
    from voxtrace.io.corpus import read_corpus
    from voxtrace.speaker.supervector_estimator import Supervectors

    train(Supervectors(**settings), read_corpus(*inputs), output, inputs)
