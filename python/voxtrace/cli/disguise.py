"""`voxtrace disguise`, and the same job under `soundstretch`'s options."""

import sys
from pathlib import Path

import click

from voxtrace.cli._output import echo, exit_if_failed

_PERCENT = click.FloatRange(-95, 5000)
_SPEECH_SIZES = {"sequence_ms": 40, "seek_ms": 15, "overlap_ms": 8}


@click.command
@click.argument("files", metavar="IN OUT", nargs=-1, required=True)
@click.option("--out-dir", type=Path, help="Take every name as an input, and write to this folder.")
@click.option("--pitch", default=0.0, help="Semitones to raise the voice by; keeps the duration.")
@click.option("--tempo", default=1.0, help="Factor on the speed; keeps the pitch.")
@click.option("--rate", default=1.0, help="Factor on both speed and pitch.")
@click.option(
    "--formants",
    type=float,
    help="Semitones to raise the formants by; 0 keeps them. By default they follow the pitch.",
)
def disguise(files: tuple[str, ...], out_dir: Path | None, **changes: float | None) -> None:
    """Change a recording's pitch, formants, tempo or playback rate.

    OUT keeps the channels, the sample rate and, if its format has it, the sample format of IN.
    With --out-dir, the inputs are any number of files and folders, and keep their names; no file is
    replaced. One that fails is reported and left out, and the exit status is then 1.

    \b
    Example:
      voxtrace disguise call.wav raised.wav --pitch 4 --tempo 1.2
      voxtrace disguise call.wav changed.wav --pitch 9 --formants 2.5
      voxtrace disguise calls/ more/*.wav --out-dir raised --pitch 4
    """
    from voxtrace.case.disguising import disguise_file, disguise_files

    if out_dir is not None:
        exit_if_failed(disguise_files([*map(Path, files)], out_dir, **changes))
    elif len(files) == 2:
        disguise_file(files[0], files[1], **changes)
    else:
        raise click.UsageError("give IN and OUT, or any number of inputs and --out-dir")


@click.command(context_settings={"token_normalize_func": str.lower})
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@click.option("-tempo", type=_PERCENT, default=0, help="Change of tempo, in percent.")
@click.option("-pitch", type=click.FloatRange(-60, 60), default=0, help="Change in semitones.")
@click.option("-rate", type=_PERCENT, default=0, help="Change of playback rate, in percent.")
@click.option("-speech", is_flag=True, help="Splice in short pieces, which suit speech.")
@click.option("-quick", is_flag=True, help="Allow a coarser search. Ours stays exact.")
@click.option("-naa", is_flag=True, help="Allow aliasing. Ours stays filtered.")
def soundstretch(
    source: str,
    target: str,
    tempo: float,
    pitch: float,
    rate: float,
    speech: bool,
    quick: bool,
    naa: bool,
) -> None:
    """Stand in for SoundTouch's soundstretch program.

    IN and OUT may be `stdin` and `stdout`. The result matches that program's in length and pitch,
    not sample for sample. Beat detection (-bpm) is not offered.

    \b
    Example:
      voxtrace soundstretch call.wav raised.wav -pitch=4 -tempo=10
    """
    from voxtrace.case.disguising import disguise_file

    if quick or naa:
        echo("Note: -quick and -naa give up no quality here; the output is the same.", err=True)
    disguise_file(
        sys.stdin.buffer if source == "stdin" else source,
        sys.stdout.buffer if target == "stdout" else target,
        pitch=pitch,
        tempo=1 + tempo / 100,
        rate=1 + rate / 100,
        **(_SPEECH_SIZES if speech else {}),
    )
