"""`voxtrace restore`."""

from pathlib import Path
from typing import Any

import click

from voxtrace.cli._findings import print_analysis
from voxtrace.cli._output import printable
from voxtrace.cli._selection import select_file, selection_options


@click.command("restore")
@click.argument("source", metavar="IN", type=Path)
@click.argument("target", metavar="OUT", type=Path)
@click.option("--semitones", type=float, help="Undo this shift, and estimate none.")
@click.option(
    "--method",
    type=click.Choice(["pitch", "rate"]),
    default="pitch",
    show_default=True,
    help="Take rate if the recording also sounds too fast or too slow.",
)
@click.option("--model", type=Path, help="A model from `train voice`, for the shipped one.")
@selection_options()
def command(
    source: Path,
    target: Path,
    semitones: float | None,
    method: str,
    model: Path | None,
    **selection: Any,
) -> None:
    """Undo the estimated shift, for listening. Compare the original, never the result.

    \b
    Example:
      voxtrace restore call.wav restored.wav
    """
    from voxtrace.case.analysis import analyze, restore
    from voxtrace.io.atomic import check_output
    from voxtrace.io.encoding import save

    recording = select_file(source, selection)
    check_output(target, [recording, model])
    if semitones is None:
        found = analyze(recording, model=model)
        print_analysis(source, found.in_words())
        semitones = found.semitones
    restored = restore(recording, semitones, method=method)
    save(target, restored.samples, restored.sample_rate, inputs=[recording, model])
    click.echo(f"Wrote {printable(target)}, with {semitones:+.1f} semitones undone")
