"""`voxtrace train voice`."""

from pathlib import Path

import click

from voxtrace.cli._cluster import scheduler_option
from voxtrace.cli._findings import print_errors
from voxtrace.cli._output import printable


@click.command("voice")
@click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
@click.option("--output", "-o", required=True, type=Path, help="The model file to write.")
@click.option(
    "--effort",
    type=float,
    help="Scales the clips drawn and the training steps.",
    show_default="1 from 400 speakers up, less with fewer",
)
@click.option(
    "--seed", default=0, show_default=True, help="For the disguises and the first weights."
)
@scheduler_option
def command(inputs: tuple[Path, ...], output: Path, effort: float | None, seed: int) -> None:
    """Train the model of sex and shift that `analyze` uses.

    INPUT lists undisguised speech in the columns path, speaker and sex; the command makes its own
    disguises and channels. A good model needs hundreds of speakers, and then some minutes.

    \b
    Example:
      voxtrace train voice corpus.csv -o voice.safetensors
    """
    from voxtrace.io.atomic import check_output
    from voxtrace.io.corpus import read_corpus
    from voxtrace.speech.screening import usable
    from voxtrace.voice.voice_training import train_voice_model

    listed = read_corpus(*inputs, require=("speaker", "sex"))
    check_output(output, listed)
    recordings, left_out = usable(listed, ("speaker", "sex"))
    print_errors("Left out", left_out)
    sexes, speakers = [r.sex == "F" for r in recordings], [str(r.speaker) for r in recordings]
    model = train_voice_model(recordings, sexes, speakers, effort=effort, seed=seed)
    model.save(output, listed)
    click.echo(f"Wrote {printable(output)}, from {len(model.speakers)} speakers")
    if left_out:
        raise SystemExit(1)
