"""`voxtrace validate`."""

import math
from pathlib import Path
from typing import Any

import click

import voxtrace as vt
from voxtrace.cli import _options as options
from voxtrace.cli._output import echo, print_dcf_notes, print_errors, print_table, printable
from voxtrace.errors import InputError, naming
from voxtrace.io.atomic import check_outputs

_STEPS = (
    "Some of pitch, rate, tempo, room and phone, in order, with commas between; and last a codec: "
    "mu-law, a-law, adpcm, gsm, opus or mp3."
)
_INTERVAL = ("95% from", "to")


@click.command
@click.argument("source", metavar="INPUT", type=Path)
@click.option("--out", "-o", type=Path, default="validation", help="The folder for the results.")
@click.option("--scores", is_flag=True, help="INPUT holds scores. Needed only without a header.")
@click.option("--model", type=Path, help="Validate this model, and not the shipped one.")
@options.encoder
@click.option("--known-as", metavar="STEPS", help=f"Degrade the known side. {_STEPS}")
@click.option("--questioned-as", metavar="STEPS", help="Degrade the questioned side likewise.")
@click.option("--known-seconds", type=float, help="Cut the known side to this length.")
@click.option("--questioned-seconds", type=float, help="Cut the questioned side to this length.")
@click.option(
    "--known-noise", type=Path, help="Give the known side the noise of this recording's pauses."
)
@click.option("--questioned-noise", type=Path, help="Likewise for the questioned side.")
@click.option(
    "--semitones", type=float, help="The size of a disguise.", show_default="2 to 8, up or down"
)
@options.population
@options.seed("For the degradations and the intervals.")
@options.scheduler
def validate(source: Path, out: Path, scores: bool, seed: int, **settings: Any) -> None:
    """Recalibrate the model to your own speakers, and measure it before and after.

    INPUT is a manifest with path, speaker, session and sex, a folder of SPEAKER/SESSION/ folders,
    or a file with a label and a score in each row. The results are metrics.csv and DET, Tippett and
    ECE plots. Recordings also give trials.csv, and model.safetensors for `compare --model`. That
    model is measured on each trial as fitted without the trial's speakers. With --encoder it is a
    new one, trained on these recordings.

    \b
    Examples:
      voxtrace validate reference.csv --questioned-as pitch,phone --questioned-seconds 20
      voxtrace validate reference.csv --questioned-as phone,gsm --questioned-noise call.wav
      voxtrace validate reference.csv --encoder campplus.onnx
      voxtrace validate scores.csv --out figures
    """
    from voxtrace.io.scores import holds_scores

    if scores or holds_scores(source):
        if given := list(options.given(settings)):
            raise InputError(f"--{given[0].replace('_', '-')} needs recordings, not scores")
        _of_scores(source, out, seed)
    else:
        _of_recordings(source, out, seed, settings)
    echo(f"Wrote the results to {printable(out)}")


def _of_scores(source: Path, out: Path, seed: int) -> None:
    from voxtrace.case.validation_files import OF_SCORES, write_scores
    from voxtrace.io.scores import read_scores

    check_outputs([out / name for name in OF_SCORES], [source])
    table = read_scores(source)
    print_errors("Left out", table.skipped)
    same, ratios = table.labels, table.log10_lr
    speakers = table.known_speakers, table.questioned_speakers
    with naming(source):
        summary = vt.validation.summarize(same, ratios, *speakers, seed)
    echo(printable(table.reading))
    if wrong := (ratios[same] == -math.inf).sum() + (ratios[~same] == math.inf).sum():
        echo(f"Cllr is infinite, since {wrong} of the ratios are infinitely wrong.")
    _print_summaries({"value": summary})
    write_scores(out, source.name, same, ratios, summary, [source])


def _of_recordings(source: Path, out: Path, seed: int, settings: dict[str, Any]) -> None:
    from voxtrace.case.validation_files import OF_RECORDINGS, write_validation
    from voxtrace.io.corpus import as_recording
    from voxtrace.speaker.comparison_model import comparison_model

    if source.is_file() and vt.read_corpus(source) == [as_recording(source)]:
        raise InputError(
            f"{source}: is not a manifest or a table of scores; "
            "for scores with no header, add --scores"
        )
    recordings, model = vt.read_corpus(source, require=("speaker",)), settings["model"]
    inputs = [source, model, settings["known_noise"], settings["questioned_noise"], *recordings]
    inputs.append(settings["encoder"])
    check_outputs([out / name for name in OF_RECORDINGS], inputs)
    comparison_model(model)
    known, questioned = (_degradation(settings, side) for side in ("known", "questioned"))
    steps = {step for side in (known, questioned) if side for step in side.steps}
    if settings["semitones"] is not None and steps <= {"room", "phone"}:
        raise InputError("--semitones needs pitch, rate or tempo in --known-as or --questioned-as")
    with naming(source):
        found = vt.validate(
            recordings,
            model=model,
            encoder=settings["encoder"],
            known=known,
            questioned=questioned,
            population=settings["population"] or f"the speakers of {source.name}",
            seed=seed,
        )
    print_errors("Left out", found.left_out)
    print_errors("Caution", found.cautions)
    _print_summaries({"before": found.summary, "recalibrated": found.recalibrated_summary})
    low, high = found.recalibrated.calibration.bounds()
    adapted = ", with its mean and cohort adapted," * found.adapted
    echo(
        "recalibrated: each trial by a model fitted without its speakers. The interval of its Cllr "
        "is for as many other speakers."
    )
    echo(f"The recalibrated model{adapted} supports log10 LR {low:+.1f} to {high:+.1f}.")
    if not found.informative:
        echo("Its Cllr is near 1: it can give no ratio in these conditions.")
    write_validation(out, found, inputs)


def _print_summaries(summaries: "dict[str, vt.validation.Summary]") -> None:
    first = next(iter(summaries.values()))
    columns = [heading for name in summaries for heading in (name, *_INTERVAL)]
    rows = [
        [own[0][0], *(figure for row in own for figure in row[1:])]
        for own in zip(*(summary.rows() for summary in summaries.values()), strict=True)
    ]
    title = f"{first.same_trials} same-speaker trials, {first.different_trials} others"
    print_table(title, ["measure", *columns], rows)
    print_dcf_notes()
    if first.eer.low is None:
        echo("Intervals need the speakers' names, and at least 4 speakers.")


def _degradation(settings: dict[str, Any], side: str) -> "vt.Degradation | None":
    steps, seconds, noise = (settings[f"{side}_{name}"] for name in ("as", "seconds", "noise"))
    if steps is None and seconds is None and noise is None:
        return None
    names = [step.strip() for step in (steps or "").split(",") if step.strip()]
    codec = names.pop() if names and names[-1] in vt.augment.CODECS else None
    if early := [name for name in names if name in vt.augment.CODECS]:
        raise InputError(f'--{side}-as takes one codec, at its end; "{early[0]}" comes earlier')
    return vt.Degradation(names, seconds, settings["semitones"], noise=noise, codec=codec)
