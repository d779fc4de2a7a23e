"""Printing to a terminal. Names come from evidence, so nothing in them may act as a command."""

import io
import os
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import filterfalse, zip_longest
from numbers import Real
from typing import Any

import click

import voxtrace as vt
from voxtrace import stopping

NO_NAP = "NAP could not be fitted, since no speaker has two different training recordings"
PRINT_FAILURE = "voxtrace.print_failure"
"""The key in click's `Context.meta` of the reason why the standard output was lost."""
# Only a rule under the headings, in characters that every console has.
_RULED_HEAD = "    \n    \n -  \n    \n    \n    \n    \n    \n"


def echo(text: str = "", *, err: bool = False, nl: bool = True, **style: Any) -> None:
    """Print like `click.secho`. If the stream fails, the command still finishes its files."""
    try:
        click.echo(click.style(text, **style) if style else text, err=err, nl=nl)
    except OSError as error:
        # Or else Python would fail again, on flushing at exit.
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())
        # A reader that closes its pipe, like `head`, has all that it wants.
        if not (err or isinstance(error, BrokenPipeError)):
            click.get_current_context().meta[PRINT_FAILURE] = error.strerror


def printable(text: object) -> str:
    r"""Spell out control characters, direction overrides and undecodable bytes.

    >>> print(printable("a\x1b[2J.wav"))
    a\x1b[2J.wav
    """
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in str(text))


def print_table(title: str | None, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print aligned columns, one line to a row and never cut short. Floats show four digits."""
    from rich.box import Box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(
        box=Box(_RULED_HEAD, ascii=True), show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    cells = []
    for name, *values in zip_longest(columns, *rows):
        justify: Any = "right" if all(map(_is_number, values)) else "left"
        table.add_column(Text(printable(name)), justify=justify, no_wrap=True)
        cells.append(Text("\n".join(map(_text, values))))
    # One cell of many lines for each column is laid out several times faster than many rows.
    table.add_row(*cells)
    if title:
        echo(printable(title), bold=True)
    Console(file=(page := io.StringIO()), width=sys.maxsize, force_terminal=False).print(table)
    echo("\n".join(line.rstrip(" ") for line in page.getvalue().splitlines()))


def _text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, Real) and not hasattr(value, "__index__"):
        return format(value, ".0f" if 1e3 <= abs(float(value)) < 1e15 else ".4g")
    return printable(value)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) or not str(value or "").strip("+-.%0123456789")


def print_analysis(name: object, words: Mapping[str, str]) -> None:
    """Print one recording's `Analysis.in_words`."""
    echo(printable(name), bold=True)
    for label, text in words.items():
        echo(f"  {label:10}{text}")


def print_comparison(comparison: "vt.Comparison") -> None:
    """Print the ratio, and what it rests on."""
    echo(f"log10 LR {comparison.log10_lr:+.2f}: {comparison.strength}", bold=True)
    echo(f"  {comparison.in_words()}")
    echo(f"  Conditions: {comparison.conditions}.")
    echo(f"  {comparison.bounds_in_words()}")
    for caution in comparison.cautions():
        echo(f"  {printable(caution)}")
    population = printable(comparison.reference.population)
    echo(f"  Reference: {population}.")
    if validation := comparison.validation:
        echo(f"  Measured for these conditions: {validation.in_words()}.")
        for side in validation.sides:
            echo(f"  The reference's {side.name} side: {side.treatment}.")


def print_dcf_notes() -> None:
    """Say what the two forms of minDCF in the table above mean."""
    for name, note in vt.metrics.DCF_NOTES.items():
        echo(f"{name}: {note}.")


def print_errors(heading: str, errors: Iterable[object]) -> None:
    """Print each on standard error."""
    for error in filterfalse(stopping.unfinished, errors):
        echo(f"{heading}: {printable(error)}", err=True)


def numbered_notes(cautions: Iterable[str | None]) -> dict[str | None, int]:
    """Many rows have the same cautions, so those are printed once, as numbered notes."""
    return {text: number for number, text in enumerate(dict.fromkeys(filter(None, cautions)), 1)}


def print_rows(
    columns: Mapping[str, Any], cautions: Iterable[str | None], notes: Mapping[str | None, int]
) -> None:
    """Print a table, with the number of each row's note."""
    if notes:
        columns = {**columns, "caution": [notes.get(text) for text in cautions]}
    print_table(None, list(columns), zip(*columns.values(), strict=True))


def print_notes(notes: Mapping[str | None, int]) -> None:
    """Print the cautions that `print_rows` refers to."""
    print_errors("Caution", (f"{text} [{number}]" for text, number in notes.items()))


def decimals(value: float | None, places: int = 2) -> str:
    """With a fixed number of places, so that a column lines up."""
    return "" if value is None else f"{value:.{places}f}"


def count_of(count: int, noun: str) -> str:
    """Such as "1 group" or "1,200 groups"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def exit_if_failed(errors: Collection[object], heading: str = "Error") -> None:
    """End a batch in which some items failed: print why, and exit with status 1."""
    if errors:
        print_errors(heading, errors)
        raise SystemExit(1)
