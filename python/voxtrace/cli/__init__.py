"""The command line. Each command parses, calls one function and prints."""

import io
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

import click

from voxtrace import _native, progress, stopping
from voxtrace.cli._output import PRINT_FAILURE, echo, printable
from voxtrace.errors import VoxtraceError

_MODULES = {
    "analyze": "analyze",
    "case": "work_case",
    "compare": "compare",
    "demo": "demo",
    "diarize": "diarize",
    "disguise": "disguise",
    "enrol": "leads",
    "features": "features",
    "link": "leads",
    "reproduce": "reproduce",
    "restore": "analyze",
    "score": "compare",
    "search": "compare",
    "soundstretch": "disguise",
    "train": "train",
    "validate": "validate",
}
"""Where each command is. A run imports only its own."""


class _Terminal(io.StringIO):
    """The standard error for a progress bar, which must not fail when the terminal hangs up."""

    encoding = getattr(sys.stderr, "encoding", "ascii")

    def write(self, text: str) -> int:
        echo(text, err=True, nl=False)
        return len(text)


def _bar(steps: Iterable[Any], label: str, total: int) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import track

    console = Console(file=_Terminal(), force_terminal=True)
    yield from track(steps, label, total, console=console, transient=True)


class _Main(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For a misspelt name, click suggests one of those that were added.
        for name in [cmd_name] if cmd_name in _MODULES else _MODULES:
            self.add_command(getattr(import_module(f"{__name__}.{_MODULES[name]}"), name))
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        if sys.stderr and sys.stderr.isatty():
            ctx.with_resource(progress.shown_by(_bar))
        with stopping.on_signals() as stop:
            try:
                return super().invoke(ctx)
            except VoxtraceError as error:
                raise click.ClickException(printable(error)) from None
            except MemoryError:
                raise click.ClickException("out of memory") from None
            finally:
                if stop.received:
                    echo(
                        "Stopped; the results are incomplete." if stop.cut_short else "Stopped.",
                        err=True,
                    )
                    for path in stop.partial_files:
                        echo(f"The finished rows are in {printable(path)}", err=True)
                    raise SystemExit(128 + stop.received)
                if reason := ctx.meta.get(PRINT_FAILURE):
                    raise click.ClickException(f"the standard output cannot be written: {reason}")


@click.group("voxtrace", cls=_Main, context_settings={"show_default": True})
@click.version_option(_native.VERSION, prog_name="voxtrace")
def main() -> None:
    """Forensic voice analysis: detect a disguise, see through it, and compare speakers.

    Start with `voxtrace demo`.
    """
