"""`voxtrace reproduce xing2010`."""

from pathlib import Path
from typing import Any

import click

from voxtrace.cli._cluster import scheduler_option
from voxtrace.cli._output import print_table, printable


@click.command("xing2010", context_settings={"show_default": True})
@click.argument("manifest", type=Path)
@click.option("--csv", type=Path, help="Write kernel, eer and min_dcf, as fractions.")
@click.option(
    "--plot",
    type=Path,
    help="Where to draw the DET curves: PNG, SVG or PDF.",
    show_default="CSV-det.png beside the CSV, or xing2010-det.png",
)
@click.option("--random-channel", is_flag=True, help="Give each segment its own room and noise.")
@click.option("--components", "n_components", default=1024, help="Size of the background model.")
@click.option("--iterations", default=20, help="EM iterations.")
@click.option("--nap-rank", default=40, help="Directions that NAP removes.")
@click.option("--seed", default=0, help="For the split, the channels and the k-means start.")
@scheduler_option
def command(manifest: Path, csv: Path | None, plot: Path | None, **settings: Any) -> None:
    """Compare five SVM kernels for speaker verification (Xing and Li, 2010).

    MANIFEST has the columns path and speaker. Half of each speaker's recordings train; the rest
    are scored against every speaker.

    \b
    Example:
      voxtrace reproduce xing2010 corpus.csv --random-channel --csv table.csv
    """
    from voxtrace.case.performance_plots import save_det
    from voxtrace.io.atomic import check_output
    from voxtrace.io.corpus import read_corpus
    from voxtrace.io.tables import write_table
    from voxtrace.papers.xing2010 import PUBLISHED, reproduce

    recordings = read_corpus(manifest, require=("speaker",))
    inputs = [manifest, *recordings]
    if plot is None:
        beside = csv if csv and (csv.is_file() or not csv.exists()) else Path("xing2010")
        plot = beside.with_name(f"{beside.stem}-det.png")
    for output in filter(None, (csv, plot)):
        check_output(output, inputs)
    trials = reproduce(recordings, **settings)
    errors = {kernel: found.errors for kernel, found in trials.items()}
    labels = trials["nap"].labels
    print_table(
        f"Table 1: {labels.sum()} same-speaker and {(~labels).sum()} different-speaker trials",
        ["kernel", "EER %", "minDCF", "published EER %", "published minDCF"],
        [[kernel, *_cells(*errors[kernel]), *_cells(*PUBLISHED[kernel])] for kernel in errors],
    )
    if csv:
        write_table(csv, ["kernel", "eer", "min_dcf"], [[k, *e] for k, e in errors.items()], inputs)
    save_det(plot, {kernel: (t.labels, t.scores) for kernel, t in trials.items()}, inputs=inputs)
    click.echo(f"DET curves: {printable(plot)}")


def _cells(eer: float, min_dcf: float) -> list[str]:
    return [f"{100 * eer:.2f}", f"{min_dcf:.4f}"]
