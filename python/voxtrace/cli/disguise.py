"""`voxtrace disguise`."""

import click


@click.command("disguise")
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@click.option("--pitch", default=0.0, help="Semitones to raise the voice by; keeps the duration.")
@click.option("--tempo", default=1.0, help="Factor on the speed; keeps the pitch.")
@click.option("--rate", default=1.0, help="Factor on both speed and pitch.")
def command(source: str, target: str, pitch: float, tempo: float, rate: float) -> None:
    """Change a recording's pitch, tempo or playback rate.

    OUT keeps the channels, the sample rate and, if its format has it, the sample format of IN.

    \b
    Example:
      voxtrace disguise call.wav raised.wav --pitch 4 --tempo 1.2
    """
    from voxtrace.case.disguising import disguise_file

    disguise_file(source, target, pitch=pitch, tempo=tempo, rate=rate)
