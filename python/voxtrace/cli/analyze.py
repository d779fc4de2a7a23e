"""`voxtrace analyze` and `restore`: what was done to one voice."""

import json
from pathlib import Path
from typing import Any

import click

import voxtrace as vt
from voxtrace import stopping
from voxtrace.cli import _options as options
from voxtrace.cli._output import (
    echo,
    exit_if_failed,
    print_analysis,
    print_errors,
    printable,
)
from voxtrace.cli._selection import select, select_file, selection_options
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.atomic import check_output, check_outputs


@click.command
@options.inputs
@options.csv("Write a row for each recording, in order.")
@click.option("--json", "as_json", is_flag=True, help="Print the rows as a JSON list.")
@click.option(
    "--plot", type=Path, help="Draw one recording's tracks and evidence: PNG, SVG or PDF."
)
@click.option("--each-voice", is_flag=True, help="Give a row for every voice of a recording.")
@options.voice()
@options.voice_model
@selection_options()
@options.scheduler
def analyze(
    inputs: tuple[Path, ...],
    csv: Path | None,
    as_json: bool,
    plot: Path | None,
    each_voice: bool,
    voice: int | None,
    model: Path | None,
    **selection: Any,
) -> None:
    """Say whether and how far a voice was shifted, and its likely sex.

    An INPUT is a recording, a folder, a manifest or a Kaldi data folder. A recording that cannot
    support an answer is refused with the reason, and the exit status is then 1. Of several voices,
    the findings are for the one that speaks longest.

    \b
    Examples:
      voxtrace analyze call.wav --channel 1 --plot call.png
      voxtrace analyze call.wav --each-voice
      voxtrace analyze calls/ --csv findings.csv
    """
    from voxtrace.case.analysis import COLUMNS, analyze_all, analyze_all_voices
    from voxtrace.io.tables import write_table

    recordings = select(vt.read_corpus(*inputs), selection)
    sources = [*recordings, model]
    check_outputs([csv, plot], sources)
    if each_voice and (voice or plot):
        raise InputError("--voice and --plot are for one voice, so they exclude --each-voice")
    if plot:
        from voxtrace.case.analysis_plot import analysis_figure
        from voxtrace.case.figures import figure_format, save_figure

        figure_format(plot)
        if len(recordings) > 1:
            raise InputError(f"--plot draws one recording, not {len(recordings)}")
    stopping.keep_finished()
    rows: list[dict[str, Any]] = []
    findings, errors, cautions = [], [], list[str]()
    outcomes = (
        analyze_all_voices(recordings, model=model)
        if each_voice
        else analyze_all(recordings, model=model, voice=voice)
    )
    for recording, analysis in (
        (recording, analysis)
        for recording, outcome in zip(recordings, outcomes, strict=True)
        for analysis in (outcome if isinstance(outcome, list) else [outcome])
    ):
        if isinstance(analysis, VoxtraceError):
            rows.append({"path": recording.name, **dict.fromkeys(COLUMNS), "error": str(analysis)})
            errors.append(analysis)
            continue
        rows.append({"path": recording.name, **analysis.row(), "error": None})
        cautions += analysis.cautions
        if not (csv or as_json):
            findings.append((recording.name, analysis.in_words()))
        if plot:
            save_figure(plot, analysis_figure(recording, analysis, recording.name), sources)
    # Only now, since lines printed under a progress bar would be mixed with it.
    for name, words in findings:
        print_analysis(name, words)
    if csv:
        write_table(csv, ["path", *COLUMNS, "error"], rows, sources)
    if as_json:
        echo(json.dumps(rows, indent=2))
    print_errors("Caution", dict.fromkeys(cautions))
    exit_if_failed(errors)


@click.command
@click.argument("source", metavar="IN", type=Path)
@click.argument("target", metavar="OUT", type=Path)
@click.option("--semitones", type=float, help="Undo this shift, and estimate none.")
@click.option(
    "--method",
    type=click.Choice(["pitch", "rate"]),
    default="pitch",
    help="Take rate if the recording also sounds too fast or too slow.",
)
@options.voice()
@options.voice_model
@selection_options()
def restore(
    source: Path,
    target: Path,
    semitones: float | None,
    method: str,
    voice: int | None,
    model: Path | None,
    **selection: Any,
) -> None:
    """Undo the estimated shift, for listening. Compare the original, never the result.

    In a recording of several voices, each one's shift is undone in its own turns. With --voice, the
    result holds that voice alone.

    \b
    Example:
      voxtrace restore call.wav restored.wav
    """
    from voxtrace.case.restoring import Restoration
    from voxtrace.io.encoding import audio_format

    recording = select_file(source, selection)
    audio_format(check_output(target, [recording, model]))
    plan = Restoration.of(recording, semitones, model, voice)
    for analysis in plan.findings:
        print_analysis(source, analysis.in_words())
    plan.write(target, method, inputs=[recording, model])
    print_errors("Caution", plan.cautions)
    echo(f"Wrote {printable(target)}, with {plan.in_words()} undone")
