"""`voxtrace compare`, `score` and `search`: likelihood ratios for one pair or many."""

import json
import shlex
from pathlib import Path
from typing import Any

import click

import voxtrace as vt
from voxtrace import stopping
from voxtrace.cli import _options as options
from voxtrace.cli._output import (
    decimals,
    echo,
    exit_if_failed,
    numbered_notes,
    print_analysis,
    print_comparison,
    print_errors,
    print_notes,
    print_rows,
)
from voxtrace.cli._selection import select, select_file, selection_options, sharing
from voxtrace.errors import InputError
from voxtrace.io.atomic import check_outputs


@click.command
@click.argument("known", nargs=-1, required=True, type=Path)
@click.argument("questioned", type=Path)
@options.report
@options.as_json
@click.option(
    "--reference",
    metavar="CORPUS",
    type=Path,
    help="Recalibrate and validate on these speakers, degraded to match the case.",
)
@options.population
@options.seed("For the degradations of the reference.")
@options.comparison_model
@selection_options()
@options.voice("known")
@options.voice("questioned")
@selection_options("known")
@selection_options("questioned")
def compare(
    known: tuple[Path, ...],
    questioned: Path,
    report: Path | None,
    as_json: bool,
    reference: Path | None,
    population: str | None,
    seed: int,
    model: Path | None,
    **selection: Any,
) -> None:
    """Give the likelihood ratio that a known speaker is the one in a questioned recording.

    KNOWN is one or more recordings of that speaker, or a folder or manifest of them. Either side
    may be disguised. The ratio is the strength of the evidence, never a verdict.

    If QUESTIONED holds several voices, the ratio is for the known speaker being one of them. A
    known recording of several voices is refused, until --known-voice chooses one.

    The reference is a manifest or a folder, as for `validate`. If the validation shows that the
    ratios are useless in the case's conditions, none is given.

    \b
    Examples:
      voxtrace compare interview.wav call.wav --report case.html
      voxtrace compare interview.wav call.wav --known-voice 2 --reference reference.csv
      voxtrace compare a.wav b.wav call.wav --questioned-channel 1 --questioned-end 40
      voxtrace compare a.wav call.wav --known-textgrid a.TextGrid --known-tier suspect
      voxtrace compare a.wav call.wav --questioned-segments call.rttm --questioned-label S1
    """
    known_side = select(vt.read_corpus(*known), selection, "known")
    selected = select_file(questioned, selection, "questioned")
    for option in ("textgrid", "segments"):
        if file := selection[option]:
            remedy = f"use --known-{option} or --questioned-{option}"
            *known_side, selected = sharing(file, [*known_side, selected], remedy)
    if not reference and (population or seed):
        raise InputError("--population and --seed need --reference")
    corpus = vt.read_corpus(reference, require=["speaker"]) if reference else None
    check_outputs([report], [*known_side, selected, model, *(corpus or ())])
    if report:
        from voxtrace.case.report import check_report_name

        check_report_name(report)
    comparison = vt.compare(
        known_side,
        selected,
        model=model,
        known_voice=selection["known_voice"],
        questioned_voice=selection["questioned_voice"],
        reference=corpus,
        population=(population or f"the speakers of {reference.name}") if reference else None,
        seed=seed,
    )
    if comparison.validation:
        print_errors("Left out", comparison.validation.validation.left_out)
    if report:
        validated = {"reference": reference, "population": population, "seed": seed or None}
        given = options.given({"report": report, "model": model, **validated, **selection})
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
        paths = [str(path) for path in (*known, questioned)]
        guard = ["--"] * any(path.startswith("-") for path in paths)
        vt.write_report(
            report, comparison, command=shlex.join(["voxtrace", "compare", *flags, *guard, *paths])
        )
    if as_json:
        echo(json.dumps(comparison.summary(), indent=2))
        return
    for recording, analysis in zip(known_side, comparison.known, strict=True):
        print_analysis(f"Known: {recording.name}", analysis.in_words())
    for voice in comparison.voices:
        words = (voice if len(comparison.voices) > 1 else comparison.questioned).in_words()
        print_analysis(f"Questioned: {selected.name}", words)
    print_comparison(comparison)


@click.command
@click.argument("trials", type=Path)
@options.csv("Write known, questioned, log10_lr, error and cautions, in order.")
@click.option(
    "--corpus",
    type=Path,
    multiple=True,
    help="Look up the list's names in this manifest or folder. Give it twice for separate "
    "enrolment and test folders, in that order.",
)
@click.option("--enrolment", type=Path, help="A list of the recordings of each known model.")
@options.comparison_model
@options.scheduler
def score(
    trials: Path,
    csv: Path | None,
    corpus: tuple[Path, ...],
    enrolment: Path | None,
    model: Path | None,
) -> None:
    """Compare the pairs of a trial list, analysing each recording once.

    TRIALS has the columns known and questioned, or is a NIST, Kaldi or VoxCeleb list. Labels are
    passed on, so `validate` can read the result. A trial that fails gets its reason, and the exit
    status is then 1.

    \b
    Examples:
      voxtrace score trials.csv --csv scores.csv
      voxtrace score trials --corpus data/enroll --corpus data/test --csv scores.csv
      voxtrace score key.tsv --enrolment enrollment.tsv --corpus data --csv scores.csv
    """
    listed = vt.read_trials(trials, corpus or None, enrolment=enrolment)
    inputs = [trials, enrolment, model, *listed.recordings]
    check_outputs([csv], inputs)
    stopping.keep_finished()
    scores = vt.score(listed, model=model)
    notes = numbered_notes(scores.cautions.tolist())
    if csv:
        labels = {} if listed.labels is None else {"label": listed.labels.astype("float32")}
        remarks = {"error": scores.errors, "cautions": scores.cautions}
        listed.write(csv, {"log10_lr": scores.log10_lr, **labels, **remarks}, inputs)
    else:
        columns = {**listed.columns(), "log10_lr": scores.log10_lr}
        print_rows(columns, scores.cautions, notes)
    print_errors("Left out", scores.left_out)
    print_notes(notes)
    exit_if_failed(dict.fromkeys(filter(None, scores.errors.tolist())))


@click.command
@click.argument("known", type=Path)
@click.argument("questioned", type=Path)
@options.csv("Write the whole ranking.")
@click.option("--top", type=click.IntRange(1), default=20, help="Rows to print.")
@options.comparison_model
@options.voice()
@selection_options()
@options.scheduler
def search(
    known: Path, questioned: Path, csv: Path | None, top: int, model: Path | None, **selection: Any
) -> None:
    """Rank known speakers against one questioned recording.

    KNOWN is a list from `enrol`, a folder with a subfolder or a recording for each speaker, or a
    manifest. The options that select a part apply to QUESTIONED. The score is the log10 LR before
    its bounds, and "strangers" is how many would score as high by chance in a list of this size. A
    search gives leads and not evidence.

    \b
    Examples:
      voxtrace search suspects.safetensors call.wav
      voxtrace search suspects/ call.wav --channel 1
    """
    from voxtrace.case.searching import Match
    from voxtrace.io.tables import write_table
    from voxtrace.speaker.speaker_list import is_list

    if questioned.is_dir() or questioned.suffix.lower() == ".csv" or is_list(questioned):
        raise InputError(f"{questioned}: is not one recording; the order is KNOWN QUESTIONED")
    recordings = [] if is_list(known) else vt.read_corpus(known)
    inputs = [known, *recordings, selected := select_file(questioned, selection), model]
    check_outputs([csv], inputs)
    stopping.keep_finished()
    matches = vt.search(selected, recordings or known, model=model, voice=selection["voice"])
    if csv:
        write_table(csv, Match._fields, matches, inputs)
    notes = numbered_notes(match.cautions for match in matches[:top])
    names = "speaker", "log10_lr", "score", "strangers", "recordings"
    columns = {name: [getattr(x, name) for x in matches[:top]] for name in names}
    for name, places in ("log10_lr", 2), ("score", 2), ("strangers", 4):
        columns[name] = [decimals(value, places) for value in columns[name]]
    print_rows(columns, [match.cautions for match in matches[:top]], notes)
    if len(matches) > top:
        echo(f"and {len(matches) - top} more; see --top and --csv", err=True)
    echo("These are leads and not evidence.", err=True)
    print_notes(notes)
    exit_if_failed([match.error for match in matches if match.error])
