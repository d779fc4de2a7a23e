"""How a command stops on Ctrl-C, SIGTERM or SIGHUP: it cleans up, and keeps its finished rows.

All three unwind as `KeyboardInterrupt`. A batch after `keep_finished` instead gives its
remaining items the error `UNFINISHED`, and the command goes on to write what it has, under a name
that says so. Outside `on_signals`, as in a user's own program, nothing here has any effect.
"""

import os
import signal
import threading
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count, repeat
from pathlib import Path
from typing import Any, TypeVar

from voxtrace.errors import VoxtraceError

R = TypeVar("R")

UNFINISHED = "the run was stopped before this was done"
_SIGNALS = [sent for sent in signal.Signals if sent.name in ("SIGINT", "SIGTERM", "SIGHUP")]
# Shells and job schedulers often send one signal twice, to the process and to its group.
_REPEAT_SECONDS = 2


@dataclass
class Stop:
    """The state of one command."""

    received: int = 0
    """The number of the first signal, or 0."""
    received_at: float = 0.0
    keeping: bool = False
    """Whether the next batch ends early in place of unwinding."""
    deferred: bool = False
    """Whether a first signal waits, because finished results are being handled."""
    cut_short: bool = False
    partial_files: list[Path] = field(default_factory=list)

    def handle(self, number: int, _frame: object) -> None:
        """Unwind, unless the signal has to wait or merely repeats the first."""
        if not self.received:
            self.received, self.received_at = number, time.monotonic()
            self.check()
            with suppress(OSError):  # unbuffered, since this may interrupt a print
                os.write(2, b"Finishing the results. Signal again to abandon them.\n")
        elif time.monotonic() - self.received_at > _REPEAT_SECONDS:
            raise KeyboardInterrupt

    def check(self) -> None:
        """Unwind if a signal is due. A decoder's callback may have swallowed its exception."""
        if self.received and not self.deferred:
            raise KeyboardInterrupt


_stop: ContextVar[Stop | None] = ContextVar("stop", default=None)


@contextmanager
def on_signals() -> Iterator[Stop]:
    """Handle the signals inside the block. One that is ignored, as under nohup, stays so."""
    stop, previous = Stop(), {}
    if threading.current_thread() is threading.main_thread():
        heeded = [sent for sent in _SIGNALS if signal.getsignal(sent) != signal.SIG_IGN]
        previous = {sent: signal.signal(sent, stop.handle) for sent in heeded}
    token = _stop.set(stop)
    try:
        yield stop
    finally:
        _stop.reset(token)
        for sent, handler in previous.items():
            signal.signal(sent, handler)


def keep_finished() -> None:
    """Declare that the running command has a row to show for each item of its next batch."""
    if stop := _stop.get():
        stop.keeping = True


def until_stopped(results: Generator[R, None, None], total: int) -> Iterator[R | VoxtraceError]:
    """Yield `total` results. Those that a signal forestalls are errors, if the command asked."""
    stop, finished = _stop.get(), 0
    if not (stop and stop.keeping):
        yield from results
        return
    # Only one batch is cut: one inside it unwinds, and a later one works on what was finished.
    stop.keeping = False
    try:
        with closing(results):
            for result in results:
                stop.check()
                stop.deferred = True
                finished += 1
                yield result
                stop.deferred = finished == total
                stop.check()
    except KeyboardInterrupt:
        if not finished:
            raise
        stop.deferred, stop.cut_short = True, finished < total
    yield from repeat(VoxtraceError(UNFINISHED), total - finished)


def unfinished(error: object) -> bool:
    """Whether this error, or its text, stands for work that a signal forestalled."""
    return UNFINISHED in str(error)


def finished_rows(columns: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a table without the rows whose `error` is that they are unfinished."""
    if not ((stop := _stop.get()) and stop.cut_short and "error" in columns):
        return columns
    rows = [row for row, error in enumerate(columns["error"]) if not unfinished(error)]
    return {
        name: column[rows] if hasattr(column, "dtype") else [column[row] for row in rows]
        for name, column in columns.items()
    }


def final_name(target: Path) -> Path:
    """Where an output belongs: after a batch was cut short, in a new NAME.partial.SUFFIX."""
    stop = _stop.get() or Stop()
    stop.check()
    if not stop.cut_short:
        return target
    marks = (f"partial-{number}" if number > 1 else "partial" for number in count(1))
    names = (target.with_name(f"{target.stem}.{mark}{target.suffix}") for mark in marks)
    stop.partial_files.append(next(name for name in names if not os.path.lexists(name)))
    return stop.partial_files[-1]
