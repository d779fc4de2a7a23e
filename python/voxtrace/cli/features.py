"""`voxtrace features`."""

from dataclasses import replace
from pathlib import Path

import click

from voxtrace import stopping
from voxtrace.cli import _options as options
from voxtrace.cli._output import echo, exit_if_failed, printable
from voxtrace.cli._selection import read_inputs


@click.command
@options.inputs
@click.option("--kind", type=click.Choice(["mfcc", "formants", "f0"]), default="mfcc")
@click.option(
    "--out",
    "-o",
    default="features",
    help="A .csv or .ark file, a .npy file for one recording, or a folder for a .npy file each.",
)
@click.option("--sample-rate", type=int, help="Resample first. Set it if the files' rates differ.")
@click.option("--channel", type=int, help="Use this channel, counted from 0, and not the mix.")
def features(
    inputs: tuple[Path, ...], kind: str, out: str, sample_rate: int | None, channel: int | None
) -> None:
    """Export MFCCs, formants or F0, a row for each frame.

    An INPUT is a recording, a folder, a manifest or a Kaldi data folder. A recording that fails is
    reported and left out, and the exit status is then 1.

    \b
    Examples:
      voxtrace features call.wav --kind f0 --out call.csv
      voxtrace features data/train --out mfcc.ark
    """
    from voxtrace.case.feature_export import export

    recordings = read_inputs(*inputs)
    if channel is not None:
        recordings = [replace(recording, channel=channel) for recording in recordings]
    stopping.keep_finished()
    report = export(recordings, out, kind, sample_rate)
    failed = [row.error for row in report if row.error]
    frames = sum(row.frames or 0 for row in report)
    done = len(report) - len(failed)
    if not any(map(stopping.unfinished, failed)):
        echo(f"Wrote {frames} frames of {done} of {len(report)} recordings to {printable(out)}")
    exit_if_failed(failed)
