"""Printing to a terminal. Names come from evidence, so nothing in them may act as a command."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import zip_longest
from numbers import Real
from typing import Any

import click

import voxtrace as vt


def printable(text: object) -> str:
    r"""Spell out control characters, direction overrides and undecodable bytes.

    >>> print(printable("a\x1b[2J.wav"))
    a\x1b[2J.wav
    """
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in str(text))


def print_table(title: str | None, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print aligned columns, one line to a row and never cut short. Floats show four digits."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    cells = []
    for name, *values in zip_longest(columns, *rows):
        justify: Any = "right" if all(map(_is_number, values)) else "left"
        table.add_column(Text(printable(name)), justify=justify, no_wrap=True)
        cells.append(Text("\n".join(map(_text, values))))
    # One cell of many lines for each column is laid out several times faster than many rows.
    table.add_row(*cells)
    if title:
        click.secho(printable(title), bold=True)
    Console(width=sys.maxsize).print(table)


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
    click.secho(printable(name), bold=True)
    for label, text in words.items():
        click.echo(f"  {label:10}{text}")


def print_comparison(comparison: "vt.Comparison") -> None:
    """Print the ratio, and what it rests on."""
    click.secho(f"log10 LR {comparison.log10_lr:+.2f}: {comparison.strength}", bold=True)
    low, high = comparison.bounds
    click.echo(f"  {comparison.in_words()}")
    click.echo(f"  Conditions: {comparison.conditions}.")
    for caution in comparison.cautions():
        click.echo(f"  {caution}")
    population = printable(comparison.reference.population)
    click.echo(f"  Reference: {population}; it supports {low:+.1f} to {high:+.1f}.")


def print_errors(heading: str, errors: Iterable[object]) -> None:
    """Print each on standard error."""
    for error in errors:
        click.echo(f"{heading}: {printable(error)}", err=True)


def exit_if_failed(errors: Collection[object], heading: str = "Error") -> None:
    """End a batch in which some items failed: print why, and exit with status 1."""
    if errors:
        print_errors(heading, errors)
        raise SystemExit(1)
