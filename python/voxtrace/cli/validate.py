"""`voxtrace validate`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import voxtrace as vt
from voxtrace.cli import _options as options
from voxtrace.cli._output import echo, print_dcf_notes, print_errors, print_table, printable
from voxtrace.errors import InputError, naming
from voxtrace.io.atomic import check_outputs

if TYPE_CHECKING:
    from voxtrace.case.validating import Validation

_STEPS = "Some of pitch, rate, tempo, room and phone, in order, with commas between."
_FIGURES = ("metrics.csv", "det.png", "tippett.png", "ece.png")
_MODEL = "model.safetensors"


@click.command
@click.argument("source", metavar="INPUT", type=Path)
@click.option("--out", "-o", type=Path, default="validation", help="The folder for the results.")
@click.option("--scores", is_flag=True, help="INPUT holds scores. Needed only without a header.")
@click.option("--model", type=Path, help="Validate this model, and not the shipped one.")
@click.option("--known-as", metavar="STEPS", help=f"Degrade the known side. {_STEPS}")
@click.option("--questioned-as", metavar="STEPS", help="Degrade the questioned side likewise.")
@click.option("--known-seconds", type=float, help="Cut the known side to this length.")
@click.option("--questioned-seconds", type=float, help="Cut the questioned side to this length.")
@click.option(
    "--semitones", type=float, help="The size of a disguise.", show_default="2 to 8, up or down"
)
@click.option("--population", help="Who the speakers are, in words, for reports.")
@options.seed("For the degradations and the intervals.")
@options.scheduler
def validate(source: Path, out: Path, scores: bool, seed: int, **settings: Any) -> None:
    """Measure error rates on your own speakers, and recalibrate the model to them.

    INPUT is a manifest with path, speaker, session and sex, a folder of SPEAKER/SESSION/ folders,
    or a file with a label and a score in each row. The results are metrics.csv, DET, Tippett and
    ECE plots and, from recordings, model.safetensors for `compare --model`.

    \b
    Examples:
      voxtrace validate reference.csv --questioned-as pitch,phone --questioned-seconds 20
      voxtrace validate scores.csv --out figures
    """
    from voxtrace.case.figures import save_figure
    from voxtrace.case.performance_plots import det_figure, ece_figure, tippett_figure
    from voxtrace.io.corpus import as_recording
    from voxtrace.io.scores import holds_scores, read_scores
    from voxtrace.io.tables import write_table

    inputs: list[Any] = [source, settings["model"]]
    outputs = [out / name for name in _FIGURES]
    if scores or holds_scores(source):
        if given := list(options.given(settings)):
            raise InputError(f"--{given[0].replace('_', '-')} needs recordings, not scores")
        check_outputs(outputs, inputs)
        table = read_scores(source)
        print_errors("Left out", table.skipped)
        same, ratios = table.labels, table.log10_lr
        speakers = table.known_speakers, table.questioned_speakers
        with naming(source):
            summary = vt.validation.summarize(same, ratios, *speakers, seed)
        echo(printable(table.reading))
        if wrong := (ratios[same] == -math.inf).sum() + (ratios[~same] == math.inf).sum():
            echo(f"Cllr is infinite, since {wrong} of the ratios are infinitely wrong.")
    else:
        if source.is_file() and vt.read_corpus(source) == [as_recording(source)]:
            raise InputError(
                f"{source}: is not a manifest or a table of scores; "
                "for scores with no header, add --scores"
            )
        recordings = vt.read_corpus(source, require=("speaker",))
        inputs += recordings
        check_outputs([*outputs, out / _MODEL], inputs)
        validation = _validated(source, recordings, seed, settings)
        same, ratios, summary = validation.same, validation.log10_lr, validation.summary
        validation.recalibrated.save(out / _MODEL, inputs)
    title = f"{summary.same_trials} same-speaker trials, {summary.different_trials} others"
    print_table(title, ["measure", "value", "95% from", "to"], summary.rows())
    print_dcf_notes()
    if summary.eer.low is None:
        echo("Intervals need the speakers' names, and at least 4 speakers.")
    rows = [[*row, vt.metrics.DCF_NOTES.get(row[0])] for row in summary.rows()]
    write_table(outputs[0], ["measure", "value", "low", "high", "note"], rows, inputs)
    figures = det_figure({source.name: (same, ratios)}), tippett_figure(ratios[same], ratios[~same])
    for path, figure in zip(outputs[1:], (*figures, ece_figure(same, ratios)), strict=True):
        save_figure(path, figure, inputs)
    echo(f"Wrote the results to {printable(out)}")


def _validated(
    source: Path, recordings: list[Any], seed: int, settings: dict[str, Any]
) -> "Validation":
    from voxtrace.speaker.comparison_model import comparison_model

    comparison_model(settings["model"])
    known, questioned = (_degradation(settings, side) for side in ("known", "questioned"))
    steps = {step for side in (known, questioned) if side for step in side.steps}
    if settings["semitones"] is not None and steps <= {"room", "phone"}:
        raise InputError("--semitones needs pitch, rate or tempo in --known-as or --questioned-as")
    population = settings["population"] or f"the speakers of {source.name}"
    with naming(source):
        validation = vt.validate(
            recordings,
            model=settings["model"],
            known=known,
            questioned=questioned,
            population=population,
            seed=seed,
        )
    print_errors("Left out", validation.left_out)
    print_errors("Caution", validation.cautions)
    if not all(recording.session for recording in recordings):
        echo("Files with no session each count as one. If some share one, the figures flatter.")
    low, high = validation.recalibrated.calibration.bounds()
    echo(f"Recalibrated to these speakers, the model supports log10 LR {low:+.1f} to {high:+.1f}.")
    return validation


def _degradation(settings: dict[str, Any], side: str) -> "vt.Degradation | None":
    steps, seconds = settings[f"{side}_as"], settings[f"{side}_seconds"]
    if steps is None and seconds is None:
        return None
    names = [step.strip() for step in (steps or "").split(",") if step.strip()]
    return vt.Degradation(names, seconds, settings["semitones"])
