"""`voxtrace enrol` and `link`: saved lists of speakers, and groups of calls."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import voxtrace as vt
from voxtrace.cli import _options as options
from voxtrace.cli._output import (
    count_of,
    decimals,
    echo,
    exit_if_failed,
    numbered_notes,
    print_notes,
    print_rows,
    printable,
)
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
@click.option("--speaker", metavar="NAME", help="Who speaks in every recording given.")
@options.voice()
@options.comparison_model
@selection_options()
@options.scheduler
def enrol(
    inputs: tuple[Path, ...],
    output: Path,
    speaker: str | None,
    voice: int | None,
    model: Path | None,
    **selection: Any,
) -> None:
    """Save known speakers as a list, so that `search` need not analyse them again.

    INPUT is a folder with a subfolder or a recording for each speaker, a manifest, or a recording.
    A list that exists is added to. It serves only the model that made it.

    \b
    Examples:
      voxtrace enrol suspects/ -o suspects.safetensors
      voxtrace enrol more.csv -o suspects.safetensors
      voxtrace enrol interview.wav --voice 2 --speaker A -o suspects.safetensors
    """
    recordings = select(read_inputs(*inputs), selection)
    found = vt.enrol(recordings, output, model=model, speaker=speaker, voice=voice)
    if found.corrected:
        echo(f"Corrected the sex of {count_of(found.corrected, 'speaker')}.")
    echo(
        f"Added {count_of(found.added, 'recording')}; {printable(output)} holds "
        f"{found.recordings:,}, of {count_of(found.speakers, 'speaker')}."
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
        if cautioned := sum(bool(row.cautions) for row in found.rows):
            echo(f"See the cautions of {count_of(cautioned, 'recording')} in the table.", err=True)
    else:
        rows = sorted((row for row in found.rows if row.group), key=lambda row: row.group or 0)
        count = Link._fields.index("other_groups") + any(row.other_groups for row in rows)
        columns = {name: [getattr(row, name) for row in rows] for name in Link._fields[:count]}
        columns["log10_lr"] = [decimals(row.log10_lr) for row in rows]
        notes = numbered_notes(cautions := [row.cautions for row in rows])
        print_rows(columns, cautions, notes)
        print_notes(notes)
    if plot and found.voices:
        save_figure(plot, link_figure(found), used)
    sizes = list(Counter(found.voice_groups.tolist()).values())
    echo(
        f"{count_of(len(found.voices), 'voice')}: "
        f"{count_of(len(sizes) - sizes.count(1), 'group')}, and "
        f"{sizes.count(1):,} alone. These are leads and not evidence."
    )
    exit_if_failed([row.error for row in found.rows if row.error])
