"""`voxtrace reproduce zhang2024`."""

from pathlib import Path

import click

from voxtrace.cli._output import print_table, printable

_TITLES = {
    2: ("Table 2: AUC by depth (ReLU, all three disguises)", "hidden layers"),
    3: ("Table 3: AUC by activation (2 layers, all three disguises)", "activation"),
    4: ("Table 4: AUC by disguise (2 layers, ReLU)", "disguise"),
}
_COLUMNS = ("iterations", "published", "recordings", "frames", "leaky frames")


@click.command("zhang2024", context_settings={"show_default": True})
@click.argument("manifest", type=Path)
@click.option("--csv", type=Path, help="Write the three tables as one.")
@click.option("--seed", default=0, help="For the shifts, the split and the first weights.")
def command(manifest: Path, csv: Path | None, seed: int) -> None:
    """Tell sex from the formants of disguised speech (Zhang and Guan, 2024).

    MANIFEST lists natural speech in the columns path, speaker and sex. Each recording is disguised
    by pitch, rate and tempo; 70% of the speakers train and the rest test. It takes a few minutes.

    \b
    Example:
      voxtrace reproduce zhang2024 corpus.csv --csv tables.csv
    """
    from voxtrace.errors import naming
    from voxtrace.io.atomic import check_output
    from voxtrace.io.corpus import read_corpus
    from voxtrace.io.tables import write_table
    from voxtrace.papers.zhang2024 import Row, reproduce

    recordings = read_corpus(manifest, require=("speaker", "sex"))
    inputs = [manifest, *recordings]
    if csv:
        check_output(csv, inputs)
    with naming(manifest):
        tables = reproduce(recordings, seed=seed)
    for reason in tables.skipped:
        click.echo(f"Left out: {printable(reason)}", err=True)
    for number, (title, setting) in _TITLES.items():
        rows = [row for row in tables.rows if row.table == number]
        cells = [[row.setting, row.iterations, *(f"{x:.4f}" for x in row[3:])] for row in rows]
        print_table(title, [setting, *_COLUMNS], cells)
        click.echo()
    click.echo(
        f"Recordings and frames: {len(tables.test_speakers)} unseen speakers, after training on "
        f"{len(tables.train_speakers)} others.\n"
        "Leaky frames: other frames of the training recordings; no guide to a new voice."
    )
    if csv:
        write_table(csv, Row._fields, tables.rows, inputs)
