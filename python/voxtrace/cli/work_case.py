"""`voxtrace case`."""

import json
from pathlib import Path

import click

import voxtrace as vt
from voxtrace.cli import _options as options
from voxtrace.cli._output import echo, exit_if_failed, print_comparison, print_errors, printable
from voxtrace.io.atomic import check_outputs


@click.command
@click.argument("file", metavar="CASE.toml", type=Path)
@options.report
@options.as_json
@options.scheduler
def case(file: Path, report: Path | None, as_json: bool) -> None:
    """Work a whole case from one file, and write a report to sign.

    The file names the known and the questioned exhibits, and a reference population. Each
    questioned recording gets its own validation and its own ratio. If one can support no ratio, the
    report says why, and the exit status is 1. Paths count from the file. A small one:

    \b
      case = "2031/14"
      examiner = "Your name"
      [[known]]
      path = "interview.wav"
      voice = 2
      [[questioned]]
      path = "call.wav"
      [reference]
      path = "reference.csv"

    \b
    Example:
      voxtrace case case.toml --report report.html
    """
    from voxtrace.case.report import check_report_name

    given = vt.read_case(file)
    check_outputs([report], given.inputs())
    if report:
        check_report_name(report)
    findings = given.examine()
    if report:
        vt.write_report(report, findings)
    validations = [result.validation for result in findings.results if result.validation]
    print_errors(
        "Left out", dict.fromkeys(x for own in validations for x in own.validation.left_out)
    )
    if as_json:
        echo(json.dumps(findings.summary(), indent=2))
    else:
        _print(findings)
        if report:
            echo(f"Wrote the report to {printable(report)}")
    exit_if_failed([f"{x.exhibit.title}: {x.refusal}" for x in findings.results if x.refusal])


def _print(findings: "vt.Findings") -> None:
    for result in findings.results:
        name = getattr(result.exhibit.source, "name", "")
        echo(printable(f"{result.exhibit.title}: {name}"), bold=True)
        if result.comparison:
            print_comparison(result.comparison)
        else:
            echo("No ratio can be given.", bold=True)
        echo()
    if len(findings.results) > 1:
        echo("Each ratio stands alone: they share the known speech, and must not be multiplied.")
