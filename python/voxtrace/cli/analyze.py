"""`voxtrace analyze`."""

import json
from pathlib import Path
from typing import Any

import click

from voxtrace.cli._cluster import scheduler_option
from voxtrace.cli._findings import print_analysis, print_errors
from voxtrace.cli._selection import select, selection_options
from voxtrace.errors import InputError, VoxtraceError


@click.command("analyze")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--csv", type=Path, help="Write a row for each recording, in order.")
@click.option("--json", "as_json", is_flag=True, help="Print the rows as a JSON list.")
@click.option(
    "--plot", type=Path, help="Draw one recording's tracks and evidence: PNG, SVG or PDF."
)
@click.option("--model", type=Path, help="A model from `train voice`, for the shipped one.")
@selection_options()
@scheduler_option
def command(
    inputs: tuple[str, ...],
    csv: Path | None,
    as_json: bool,
    plot: Path | None,
    model: Path | None,
    **selection: Any,
) -> None:
    """Say whether and how far a voice was shifted, and its likely sex.

    An INPUT is a recording, a folder, a manifest or a Kaldi data folder. A recording that cannot
    support an answer is refused with the reason, and the exit status is then 1.

    \b
    Examples:
      voxtrace analyze call.wav --channel 1 --plot call.png
      voxtrace analyze calls/ --csv findings.csv
    """
    from voxtrace.case.analysis import COLUMNS, analyze_all
    from voxtrace.io.atomic import check_outputs
    from voxtrace.io.corpus import read_corpus
    from voxtrace.io.tables import write_table

    recordings = select(read_corpus(*inputs), selection)
    sources = [*recordings, model]
    check_outputs(filter(None, (csv, plot)), sources)
    if plot and len(recordings) > 1:
        raise InputError(f"--plot draws one recording, not {len(recordings)}")
    rows: list[dict[str, Any]] = []
    findings, errors = [], []
    for recording, found in zip(recordings, analyze_all(recordings, model=model), strict=True):
        if isinstance(found, VoxtraceError):
            rows.append({"path": recording.name, **dict.fromkeys(COLUMNS), "error": str(found)})
            errors.append(found)
            continue
        rows.append({"path": recording.name, **found.row(), "error": None})
        if not (csv or as_json):
            findings.append((recording.name, found.in_words()))
        if plot:
            from voxtrace.case.analysis_plot import analysis_figure
            from voxtrace.case.figures import save_figure

            save_figure(plot, analysis_figure(recording, found, recording.name), sources)
    # Only now, since lines printed under a progress bar would be mixed with it.
    for name, words in findings:
        print_analysis(name, words)
    print_errors("Error", errors)
    if csv:
        write_table(csv, ["path", *COLUMNS, "error"], rows, sources)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    if errors:
        raise SystemExit(1)
