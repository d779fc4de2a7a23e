"""`voxtrace score`."""

from pathlib import Path

import click

from voxtrace.cli._cluster import scheduler_option
from voxtrace.cli._findings import print_errors
from voxtrace.cli._output import print_table


@click.command("score")
@click.argument("trials", type=Path)
@click.option("--csv", type=Path, help="Write known, questioned, log10_lr and error, in order.")
@click.option("--corpus", type=Path, help="Look up the list's names in this manifest or folder.")
@click.option("--model", type=Path, help="A model from `validate` or `train comparison`.")
@scheduler_option
def command(trials: Path, csv: Path | None, corpus: Path | None, model: Path | None) -> None:
    """Compare the pairs of a trial list, analysing each recording once.

    TRIALS has the columns known and questioned, or is a Kaldi or VoxCeleb list. Labels are passed
    on, so `validate` can read the result. A trial that fails gets its reason, and the exit
    status is then 1.

    \b
    Examples:
      voxtrace score trials.csv --csv scores.csv
      voxtrace score trials --corpus data/test --csv scores.csv
    """
    from voxtrace.case.lists import score
    from voxtrace.io.atomic import check_outputs
    from voxtrace.io.trials import read_trials

    listed = read_trials(trials, corpus)
    inputs = [trials, model, *listed.recordings]
    check_outputs(filter(None, [csv]), inputs)
    found = score(listed, model=model)
    if csv:
        labels = {} if listed.labels is None else {"label": listed.labels.astype("float32")}
        listed.write(csv, {"log10_lr": found.log10_lr, **labels, "error": found.errors}, inputs)
    else:
        sides = ([listed.recordings[i].name for i in x] for x in (listed.known, listed.questioned))
        print_table(
            None, ["known", "questioned", "log10_lr"], zip(*sides, found.log10_lr, strict=True)
        )
    print_errors("Left out", found.left_out)
    print_errors("Error", failures := dict.fromkeys(filter(None, found.errors.tolist())))
    if failures:
        raise SystemExit(1)
