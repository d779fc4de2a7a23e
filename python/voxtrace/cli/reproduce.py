"""`voxtrace reproduce`."""

from pathlib import Path
from typing import Any

import click

import voxtrace as vt
from voxtrace.cli import _options as options
from voxtrace.cli._output import NO_NAP, echo, print_dcf_notes, print_errors, print_table, printable
from voxtrace.cli._selection import read_inputs
from voxtrace.errors import naming
from voxtrace.io.atomic import check_outputs

_TITLES = {
    2: ("Table 2: AUC by depth (ReLU, all three disguises)", "hidden layers"),
    3: ("Table 3: AUC by activation (2 layers, all three disguises)", "activation"),
    4: ("Table 4: AUC by disguise (2 layers, ReLU)", "disguise"),
}
_COLUMNS = ("iterations", "published", "recordings", "frames", "leaky frames")


@click.group
def reproduce() -> None:
    """Run a published experiment and print its tables beside the published figures."""


@reproduce.command
@click.argument("manifest", type=Path)
@options.csv("Write kernel, eer, min_dcf and normalised_min_dcf, as fractions, and the costs.")
@click.option(
    "--plot",
    type=Path,
    help="Where to draw the DET curves: PNG, SVG or PDF.",
    show_default="CSV-det.png beside the CSV, or xing2010-det.png",
)
@click.option("--random-channel", is_flag=True, help="Give each segment its own room and noise.")
@click.option("--components", "n_components", default=1024, help="Size of the background model.")
@options.iterations
@options.nap_rank
@options.ubm
@options.seed("For the split, the channels and the k-means start.")
@options.scheduler
def xing2010(manifest: Path, csv: Path | None, plot: Path | None, **settings: Any) -> None:
    """Compare five SVM kernels for speaker verification (Xing and Li, 2010).

    MANIFEST has the columns path and speaker. Half of each speaker's recordings train; the rest
    are scored against every speaker.

    \b
    Example:
      voxtrace reproduce xing2010 corpus.csv --random-channel --csv table.csv
    """
    from voxtrace.case.figures import figure_format
    from voxtrace.case.performance_plots import save_det
    from voxtrace.io.tables import write_table
    from voxtrace.papers import xing2010 as paper

    recordings = read_inputs(manifest, require=("speaker",))
    inputs = [manifest, settings["ubm"], *recordings]
    if plot is None:
        beside = csv if csv and (csv.is_file() or not csv.exists()) else Path("xing2010")
        plot = beside.with_name(f"{beside.stem}-det.png")
    check_outputs([csv, plot], inputs)
    figure_format(plot)
    trials = paper.reproduce(recordings, **options.given(settings))
    labels = trials["kl"].labels
    if nap_is_kl := settings["nap_rank"] and (trials["nap"].scores == trials["kl"].scores).all():
        del trials["nap"]
    rows: list[list[Any]] = []
    lines = []
    for kernel, published in paper.PUBLISHED.items():
        if kernel not in trials:
            rows.append([kernel, None, None, None, NO_NAP])
            lines.append([kernel, "", "", "", *_cells(*published)])
            continue
        eer, min_dcf = trials[kernel].errors
        normalised = min_dcf / vt.metrics.DEFAULT_DCF
        rows.append(
            [kernel, eer, min_dcf, normalised, f"min_dcf: {vt.metrics.DCF_NOTES['minDCF']}"]
        )
        lines.append([kernel, *_cells(eer, min_dcf), f"{normalised:.3f}", *_cells(*published)])
    if csv:
        write_table(csv, ["kernel", "eer", "min_dcf", "normalised_min_dcf", "note"], rows, inputs)
    save_det(plot, {kernel: (t.labels, t.scores) for kernel, t in trials.items()}, inputs=inputs)
    print_table(
        f"Table 1: {labels.sum()} same-speaker and {(~labels).sum()} different-speaker trials",
        ["kernel", "EER %", "minDCF", "normalised minDCF", "published EER %", "published minDCF"],
        lines,
    )
    print_dcf_notes()
    if nap_is_kl:
        echo(f"{NO_NAP}. Half of a speaker's recordings train, so give each three or more.")
    echo(f"DET curves: {printable(plot)}")


def _cells(eer: float, min_dcf: float) -> list[str]:
    return [f"{100 * eer:.2f}", f"{min_dcf:.4f}"]


@reproduce.command
@click.argument("manifest", type=Path)
@options.csv("Write the three tables as one.")
@options.seed("For the shifts, the split and the first weights.")
def zhang2024(manifest: Path, csv: Path | None, seed: int) -> None:
    """Tell sex from the formants of disguised speech (Zhang and Guan, 2024).

    MANIFEST lists natural speech in the columns path, speaker and sex. Each recording is disguised
    by pitch, rate and tempo; 70% of the speakers train and the rest test. It takes a few minutes.

    \b
    Example:
      voxtrace reproduce zhang2024 corpus.csv --csv tables.csv
    """
    from voxtrace.io.tables import write_table
    from voxtrace.papers import zhang2024 as paper

    recordings = read_inputs(manifest, require=("speaker", "sex"))
    inputs = [manifest, *recordings]
    check_outputs([csv], inputs)
    with naming(manifest):
        tables = paper.reproduce(recordings, seed=seed)
    print_errors("Left out", tables.skipped)
    for number, (title, setting) in _TITLES.items():
        rows = [row for row in tables.rows if row.table == number]
        cells = [[row.setting, row.iterations, *(f"{x:.4f}" for x in row[3:])] for row in rows]
        print_table(title, [setting, *_COLUMNS], cells)
        echo()
    echo(
        f"Recordings and frames: {len(tables.test_speakers)} unseen speakers, after training on "
        f"{len(tables.train_speakers)} others.\n"
        "Leaky frames: other frames of the training recordings; no guide to a new voice."
    )
    if csv:
        write_table(csv, paper.Row._fields, tables.rows, inputs)
