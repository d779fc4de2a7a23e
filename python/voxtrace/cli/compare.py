"""`voxtrace compare`."""

import json
import shlex
from pathlib import Path
from typing import Any

import click

from voxtrace.cli._findings import print_analysis, print_comparison
from voxtrace.cli._selection import require_one_file, select, select_file, selection_options
from voxtrace.errors import InputError


@click.command("compare")
@click.argument("known", nargs=-1, required=True, type=Path)
@click.argument("questioned", type=Path)
@click.option("--report", type=Path, help="Write a self-contained HTML report.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@click.option("--model", type=Path, help="A model from `validate` or `train comparison`.")
@selection_options()
@selection_options("known")
@selection_options("questioned")
def command(
    known: tuple[Path, ...],
    questioned: Path,
    report: Path | None,
    as_json: bool,
    model: Path | None,
    **selection: Any,
) -> None:
    """Give the likelihood ratio that a known speaker is the one in a questioned recording.

    KNOWN is one or more recordings of that speaker, or a folder or manifest of them. Either side
    may be disguised. The ratio is the strength of the evidence, never a verdict.

    \b
    Examples:
      voxtrace compare interview.wav call.wav --report case.html
      voxtrace compare a.wav b.wav call.wav --questioned-channel 1 --questioned-end 40
      voxtrace compare a.wav call.wav --known-textgrid a.TextGrid --known-tier suspect
    """
    from voxtrace.case.comparison import compare
    from voxtrace.io.atomic import check_outputs
    from voxtrace.io.corpus import read_corpus

    theirs = select(read_corpus(*known), selection, "known")
    other = select_file(questioned, selection, "questioned")
    if other.textgrid and other.textgrid == selection["textgrid"]:
        sharing = [x for x in (*theirs, other) if x.textgrid == other.textgrid]
        require_one_file(other.textgrid, sharing, "use --known-textgrid or --questioned-textgrid")
    check_outputs(filter(None, [report]), [*theirs, other, model])
    if report and report.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f"{report}: a report is HTML; name it .html, and print it from a browser")
    found = compare(theirs, other, model=model)
    if report:
        from voxtrace.case.report import write_report

        options = {"report": report, "model": model, **selection}
        flags = [f"--{k.replace('_', '-')}={v}" for k, v in options.items() if v is not None]
        paths = [str(path) for path in (*known, questioned)]
        guard = ["--"] * any(path.startswith("-") for path in paths)
        write_report(
            report, found, command=shlex.join(["voxtrace", "compare", *flags, *guard, *paths])
        )
    if as_json:
        click.echo(json.dumps(found.summary(), indent=2))
        return
    for recording, analysis in zip(theirs, found.known, strict=True):
        print_analysis(f"Known: {recording.name}", analysis.in_words())
    print_analysis(f"Questioned: {other.name}", found.questioned.in_words())
    print_comparison(found)
