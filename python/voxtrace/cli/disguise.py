"""`voxtrace disguise`, and the same job under `soundstretch`'s options."""

import sys

import click

from voxtrace.cli._output import echo

_PERCENT = click.FloatRange(-95, 5000)
_SPEECH_SIZES = {"sequence_ms": 40, "seek_ms": 15, "overlap_ms": 8}


@click.command
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@click.option("--pitch", default=0.0, help="Semitones to raise the voice by; keeps the duration.")
@click.option("--tempo", default=1.0, help="Factor on the speed; keeps the pitch.")
@click.option("--rate", default=1.0, help="Factor on both speed and pitch.")
@click.option(
    "--formants",
    type=float,
    help="Semitones to raise the formants by; 0 keeps them. By default they follow the pitch.",
)
def disguise(
    source: str, target: str, pitch: float, tempo: float, rate: float, formants: float | None
) -> None:
    """Change a recording's pitch, formants, tempo or playback rate.

    OUT keeps the channels, the sample rate and, if its format has it, the sample format of IN.

    \b
    Example:
      voxtrace disguise call.wav raised.wav --pitch 4 --tempo 1.2
      voxtrace disguise call.wav changed.wav --pitch 9 --formants 2.5
    """
    from voxtrace.case.disguising import disguise_file

    disguise_file(source, target, pitch=pitch, tempo=tempo, rate=rate, formants=formants)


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
