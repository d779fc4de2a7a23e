"""Findings in words, as the commands print them."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import click

from voxtrace.cli._output import printable

if TYPE_CHECKING:
    from voxtrace.case.comparison import Comparison


def print_analysis(name: object, words: Mapping[str, str]) -> None:
    """Print one recording's `Analysis.in_words`."""
    click.secho(printable(name), bold=True)
    for label, text in words.items():
        click.echo(f"  {label:10}{text}")


def print_comparison(found: "Comparison") -> None:
    """Print the ratio, and what it rests on."""
    click.secho(f"log10 LR {found.log10_lr:+.2f}: {found.strength}", bold=True)
    low, high = found.bounds
    click.echo(f"  {found.in_words()}")
    click.echo(f"  Conditions: {found.conditions}.")
    for caution in found.cautions():
        click.echo(f"  {caution}")
    population = printable(found.reference.population)
    click.echo(f"  Reference: {population}; it supports {low:+.1f} to {high:+.1f}.")


def print_errors(heading: str, errors: Iterable[object]) -> None:
    """Print each on standard error."""
    for error in errors:
        click.echo(f"{heading}: {printable(error)}", err=True)
