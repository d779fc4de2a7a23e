"""`voxtrace enrol` and `link`: saved lists of speakers, and groups of calls."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import voxtrace as vt
from voxtrace.cli import _options as options
from voxtrace.cli._output import echo, exit_if_failed, print_errors, print_table, printable
from voxtrace.cli._selection import read_inputs, select, selection_options
from voxtrace.io.atomic import check_outputs


@click.command
@options.inputs
@click.option(
    "--output",
    "-o",
    metavar="LIST.safetensors",
    required=True,
    type=Path,
    help="The list to write, or to add to.",
)
@options.comparison_model
@selection_options()
@options.scheduler
def enrol(inputs: tuple[Path, ...], output: Path, model: Path | None, **selection: Any) -> None:
    """Save known speakers as a list, so that `search` need not analyse them again.

    INPUT is a folder with a subfolder or a recording for each speaker, a manifest, or a recording.
    A list that exists is added to. It serves only the model that made it.

    \b
    Examples:
      voxtrace enrol suspects/ -o suspects.safetensors
      voxtrace enrol more.csv -o suspects.safetensors
    """
    found = vt.enrol(select(read_inputs(*inputs), selection), output, model=model)
    echo(
        f"Added {found.added:,} recordings; {printable(output)} holds {found.recordings:,}, "
        f"of {found.speakers:,} speakers."
    )
    exit_if_failed(found.errors)


@click.command
@options.inputs
@options.csv("Write a row for each recording, in order.")
@click.option("--plot", type=Path, help="Draw the pairs, as PNG, SVG or PDF.")
@options.comparison_model
@selection_options()
@options.scheduler
def link(
    inputs: tuple[Path, ...],
    csv: Path | None,
    plot: Path | None,
    model: Path | None,
    **selection: Any,
) -> None:
    """Group recordings by voice, whether disguised or not. The groups are leads and not evidence.

    A recording of several voices is listed under the one that speaks longest, with the groups of
    the others beside it. A recording that fails gets its reason, and the exit status is then 1.

    \b
    Example:
      voxtrace link calls/ --csv groups.csv --plot pairs.png
    """
    from voxtrace.case.linking import Link
    from voxtrace.io.tables import write_table

    recordings = select(vt.read_corpus(*inputs), selection)
    check_outputs([csv, plot], used := [*recordings, model])
    if plot:
        from voxtrace.case.figures import figure_format, save_figure
        from voxtrace.case.link_plot import link_figure

        figure_format(plot)
    found = vt.link(recordings, model=model)
    if csv:
        write_table(csv, Link._fields, found.rows, used)
    else:
        rows = sorted((row for row in found.rows if row.group), key=lambda row: row.group or 0)
        count = Link._fields.index("other_groups") + any(row.other_groups for row in rows)
        print_table(None, Link._fields[:count], [row[:count] for row in rows])
        print_errors("Caution", dict.fromkeys(row.cautions for row in rows if row.cautions))
    if plot and found.voices:
        save_figure(plot, link_figure(found), used)
    sizes = list(Counter(found.voice_groups.tolist()).values())
    echo(
        f"{len(found.voices):,} voices: {len(sizes) - sizes.count(1):,} groups, and "
        f"{sizes.count(1):,} alone. These are leads and not evidence."
    )
    exit_if_failed([row.error for row in found.rows if row.error])
