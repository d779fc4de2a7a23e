"""`voxtrace features`."""

import click

from voxtrace.cli._output import printable


@click.command("features")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "--kind", type=click.Choice(["mfcc", "formants", "f0"]), default="mfcc", show_default=True
)
@click.option(
    "--out",
    "-o",
    default="features",
    show_default=True,
    help="A .csv or .ark file, a .npy file for one recording, or a folder for a .npy file each.",
)
@click.option("--sample-rate", type=int, help="Resample first. Set it if the files' rates differ.")
@click.option("--channel", type=int, help="Use this channel, counted from 0, and not the mix.")
def command(
    inputs: tuple[str, ...], kind: str, out: str, sample_rate: int | None, channel: int | None
) -> None:
    """Export MFCCs, formants or F0, a row for each frame.

    An INPUT is a recording, a folder, a manifest or a Kaldi data folder. A recording that fails is
    reported and left out, and the exit status is then 1.

    \b
    Examples:
      voxtrace features call.wav --kind f0 --out call.csv
      voxtrace features data/train --out mfcc.ark
    """
    from dataclasses import replace

    from voxtrace.case.feature_export import export
    from voxtrace.io.corpus import read_corpus

    recordings = read_corpus(*inputs)
    if channel is not None:
        recordings = [replace(recording, channel=channel) for recording in recordings]
    report = export(recordings, out, kind, sample_rate)
    failed = [row.error for row in report if row.error]
    for error in failed:
        click.echo(f"Error: {printable(error)}", err=True)
    frames = sum(row.frames or 0 for row in report)
    done = len(report) - len(failed)
    click.echo(f"Wrote {frames} frames of {done} of {len(report)} recordings to {printable(out)}")
    if failed:
        raise SystemExit(1)
