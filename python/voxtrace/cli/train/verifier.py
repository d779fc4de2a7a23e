"""`voxtrace train verifier`."""

from pathlib import Path
from typing import Any

import click

from voxtrace.cli.train._background import background_options, train
from voxtrace.errors import InputError


@click.command("verifier", context_settings={"show_default": True})
@background_options
@click.option(
    "--kernel",
    type=click.Choice(["nap", "kl", "linear", "poly", "rbf", "gmm"]),
    default="nap",
    help="The SVM kernel, or gmm for plain GMM-UBM scoring.",
)
@click.option("--nap-rank", default=40, help="Directions that NAP removes.")
@click.option("--ubm", type=Path, help="Use this model from `train ubm`, and train none.")
def command(inputs: tuple[Path, ...], output: Path, **settings: Any) -> None:
    """Train a supervector verifier, and enrol every speaker of the corpus.

    Open the model with `voxtrace.SpeakerVerifier.load` to score recordings or enrol more speakers.

    \b
    Example:
      voxtrace train verifier corpus.csv -o verifier.safetensors --preset xing2010
    """
    from voxtrace.io.corpus import read_corpus
    from voxtrace.papers.speaker_verifier import SpeakerVerifier

    recordings = read_corpus(*inputs, require=("speaker",))
    if nameless := [recording.name for recording in recordings if recording.speaker is None]:
        raise InputError(f"{nameless[0]}: has no speaker")
    train(SpeakerVerifier(**settings), recordings, output, [*inputs, settings["ubm"]])
