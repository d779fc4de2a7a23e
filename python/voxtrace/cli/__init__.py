"""The command line. Each command parses, calls one function and prints."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from voxtrace import _native, progress
from voxtrace.cli import analyze, compare, demo, disguise, features, reproduce, train, validate
from voxtrace.cli._output import printable
from voxtrace.errors import VoxtraceError


def _bar(steps: Iterable[Any], label: str, total: int) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import track

    yield from track(steps, label, total, console=Console(stderr=True), transient=True)


class _Main(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if sys.stderr.isatty():
            ctx.with_resource(progress.shown_by(_bar))
        try:
            return super().invoke(ctx)
        except VoxtraceError as error:
            raise click.ClickException(printable(error)) from None
        except MemoryError:
            raise click.ClickException("out of memory") from None


_COMMANDS = [
    analyze.analyze,
    analyze.restore,
    compare.compare,
    compare.score,
    compare.search,
    disguise.disguise,
    disguise.soundstretch,
    features.features,
    validate.validate,
    demo.demo,
    reproduce.reproduce,
    train.train,
]


@click.group("voxtrace", cls=_Main, commands=_COMMANDS, context_settings={"show_default": True})
@click.version_option(_native.VERSION, prog_name="voxtrace")
def main() -> None:
    """Forensic voice analysis: detect a disguise, see through it, and compare speakers.

    Start with `voxtrace demo`.
    """
