"""`voxtrace search`."""

from pathlib import Path
from typing import Any

import click

from voxtrace.cli._cluster import scheduler_option
from voxtrace.cli._findings import print_errors
from voxtrace.cli._output import print_table
from voxtrace.cli._selection import select_file, selection_options


@click.command("search")
@click.argument("known", type=Path)
@click.argument("questioned", type=Path)
@click.option("--csv", type=Path, help="Write the whole ranking.")
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, help="Rows to print.")
@click.option("--model", type=Path, help="A model from `validate` or `train comparison`.")
@selection_options()
@scheduler_option
def command(
    known: Path, questioned: Path, csv: Path | None, top: int, model: Path | None, **selection: Any
) -> None:
    """Rank known speakers against one questioned recording.

    KNOWN is a folder with a subfolder or a recording for each speaker, or a manifest. The options
    that select a part apply to QUESTIONED. Among many strangers one may score high, so a search
    gives leads and not evidence.

    \b
    Example:
      voxtrace search suspects/ call.wav --channel 1
    """
    from voxtrace.case.lists import Match, search
    from voxtrace.errors import InputError
    from voxtrace.io.atomic import check_outputs
    from voxtrace.io.corpus import read_corpus
    from voxtrace.io.tables import write_table

    if questioned.is_dir() or questioned.suffix.lower() == ".csv":
        raise InputError(f"{questioned}: is not one recording; the order is KNOWN QUESTIONED")
    recordings, wanted = read_corpus(known), select_file(questioned, selection)
    inputs = [*recordings, wanted, model]
    check_outputs(filter(None, [csv]), inputs)
    matches = search(wanted, recordings, model=model)
    print_table(None, Match._fields[:3], [match[:3] for match in matches[:top]])
    if len(matches) > top:
        click.echo(f"and {len(matches) - top} more; see --top and --csv", err=True)
    if csv:
        write_table(csv, Match._fields, matches, inputs)
    print_errors("Error", failures := [match.error for match in matches if match.error])
    if failures:
        raise SystemExit(1)
