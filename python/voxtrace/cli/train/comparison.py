"""`voxtrace train comparison`."""

from pathlib import Path
from typing import Any

import click

from voxtrace.cli._cluster import scheduler_option
from voxtrace.cli._findings import print_errors
from voxtrace.cli._output import printable


@click.command("comparison", context_settings={"show_default": True})
@click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
@click.option("--output", "-o", required=True, type=Path, help="The model file to write.")
@click.option("--population", help="Who the speakers are, in words, for reports.")
@click.option("--voice", type=Path, help="A model from `train voice`, to guide the shift search.")
@click.option("--components", "n_components", default=128, help="Size of each background model.")
@click.option("--seed", default=0, help="For the disguises, the channels and the k-means start.")
@scheduler_option
def command(
    inputs: tuple[Path, ...], output: Path, population: str | None, **settings: Any
) -> None:
    """Train the model that `compare`, `score` and `search` use.

    INPUT lists undisguised speech in the columns path, speaker, session and sex. Some speakers with
    several sessions are held out to calibrate on. If a column corpus names other collections than
    theirs, the model learns to doubt such speech. With under a few hundred speakers, recalibrating
    the shipped model with `voxtrace validate` will serve better.

    \b
    Example:
      voxtrace train comparison corpus.csv -o own.safetensors --population "adults from Leeds"
    """
    from voxtrace.io.atomic import check_output
    from voxtrace.io.corpus import read_corpus
    from voxtrace.speaker.comparison_training import train_comparison_model
    from voxtrace.speech.screening import usable

    listed = read_corpus(*inputs, require=("speaker",))
    check_output(output, sources := [*listed, settings["voice"]])
    recordings, left_out = usable(listed, ("speaker",))
    print_errors("Left out", left_out)
    population = population or f"the speakers of {inputs[0].name}"
    model = train_comparison_model(recordings, population=population, **settings)
    model.save(output, sources)
    low, high = model.calibration.bounds
    click.echo(
        f"Wrote {printable(output)}. Calibrated on {model.reference.speakers} speakers, it "
        f"supports log10 LR {low:+.1f} to {high:+.1f}."
    )
    if left_out:
        raise SystemExit(1)
