"""`voxtrace diarize`."""

from pathlib import Path
from typing import Any

import click

import voxtrace as vt
from voxtrace import stopping
from voxtrace.cli import _options as options
from voxtrace.cli._output import exit_if_failed, print_analysis, print_errors
from voxtrace.cli._selection import select, selection_options
from voxtrace.errors import InputError, VoxtraceError
from voxtrace.io.atomic import check_outputs


@click.command
@options.inputs
@options.text_output("--rttm", "Write the turns of every recording as RTTM.")
@options.text_output("--praat", "Write one recording's turns as a TextGrid.")
@options.text_output("--audacity", "Write one recording's turns as Audacity labels.")
@click.option("--plot", type=Path, help="Draw one recording's timeline: PNG, SVG or PDF.")
@click.option("--speakers", type=click.IntRange(1), help="How many people speak, if you know.")
@click.option("--model", type=Path, help="A model from `train turns`, or a comparison model.")
@selection_options()
@options.scheduler
def diarize(
    inputs: tuple[Path, ...],
    rttm: Path | None,
    praat: Path | None,
    audacity: Path | None,
    plot: Path | None,
    speakers: int | None,
    model: Path | None,
    **selection: Any,
) -> None:
    """Find who spoke when, and leave out music, crowds and silence.

    The voices are S1, S2 and so on, in the order in which they first speak. Correct the turns in
    Praat or Audacity, and hand them to `analyze` or `compare` with --segments and --label.

    \b
    Examples:
      voxtrace diarize call.wav --praat call.TextGrid --plot call.png
      voxtrace diarize calls/ --rttm calls.rttm --speakers 2
    """
    from voxtrace.case.diarizing import diarize_all
    from voxtrace.io import turn_files
    from voxtrace.io.cautions import cautions_of

    recordings = select(vt.read_corpus(*inputs), selection)
    sources = [*recordings, model]
    check_outputs([rttm, praat, audacity, plot], sources)
    if (praat or audacity or plot) and len(recordings) > 1:
        raise InputError(f"only --rttm holds several recordings, and there are {len(recordings)}")
    if plot:
        from voxtrace.case.figures import figure_format, save_figure
        from voxtrace.case.timeline import timeline_figure

        figure_format(plot)
    keys = turn_files.rttm_keys(recordings) if rttm else []
    stopping.keep_finished()
    outcomes = list(diarize_all(recordings, speakers=speakers, model=model))
    done = {i: found for i, found in enumerate(outcomes) if not isinstance(found, VoxtraceError)}
    if rttm and done:
        turn_files.write_rttm(rttm, [(keys[i], found.turns) for i, found in done.items()], sources)
    for i, found in done.items():
        if praat:
            seconds = recordings[i].stream().file_seconds()
            turn_files.write_textgrid(praat, found.turns, seconds, sources)
        if audacity:
            turn_files.write_labels(audacity, found.turns, sources)
        if plot:
            save_figure(plot, timeline_figure(found, recordings[i].name), sources)
        print_analysis(recordings[i].name, found.lines())
    print_errors("Caution", cautions_of(*recordings))
    exit_if_failed([error for error in outcomes if isinstance(error, VoxtraceError)])
