"""Finds the cases, checks that the contenders agree, and times them in turn."""

import os
import pkgutil
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from benches.case import Case
from benches.inputs import Inputs, prepare
from benches.memory import peak_bytes
from voxtrace import _native

SUBJECTS = [module.name for module in pkgutil.iter_modules([Path(__file__).parent / "cases"])]
OURS, TWO_THREADS = "voxtrace", "voxtrace on two threads"
_BURST = 0.002
"""Quick calls are repeated for about this many seconds in each round."""
_SLOW = 1.0
"""Seconds from which a call is too dear to repeat more than we must."""
_PROCESSORS = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None

Key = tuple[str, str, str]


@dataclass(frozen=True)
class Result:
    """What one case measured. Speeds are in `unit`, and memory in bytes."""

    subject: str
    work: str
    size: str
    unit: str
    target: float | None
    speed: float
    peer: str | None
    """The fastest one."""
    ratio: float | None
    two_thread_gain: float | None
    flops: float | None
    memory: int | None
    peer_memory: int | None
    avx2_ratio: float | None = None

    @property
    def key(self) -> Key:
        return self.subject, self.work, self.size


def collect(inputs: Inputs, subjects: Sequence[str] = SUBJECTS) -> Iterator[tuple[str, Case]]:
    """Each case of these subjects, with its subject."""
    for subject in subjects:
        for case in import_module(f"benches.cases.{subject}").cases(inputs):
            yield subject, case


def measure(
    audio: Path | None,
    subjects: Sequence[str],
    wanted: Callable[[str, str], bool],
    seconds: float,
    rematch: Mapping[Key, str] | None = None,
    memory: bool = True,
) -> list[Result]:
    """Check every case whose work and size are `wanted`, then time each for at least `seconds`.

    `rematch` keeps only the cases that it names, each against the one peer that it gives.
    """
    with tempfile.TemporaryDirectory() as folder:
        chosen = []
        for subject, case in collect(prepare(Path(folder), audio), subjects):
            if rematch is None:
                if wanted(case.work, case.size):
                    chosen.append((subject, case))
            elif peer := rematch.get((subject, case.work, case.size)):
                chosen.append((subject, replace(case, peers={peer: case.peers[peer]})))
        with _threads(1):
            checks = [check(case) for _, case in _tracked(chosen, "Checking")]
        return [
            _result(*pair, first, seconds, rematch is None, memory)
            for pair, first in zip(_tracked(chosen, "Timing"), checks, strict=True)
        ]


def check(case: Case) -> dict[str, float]:
    """Raise unless every peer's result agrees with ours. This warms each up; return its seconds."""
    results, seconds = {}, {}
    for name, call in {OURS: case.ours, **case.peers}.items():
        start = time.perf_counter()
        results[name] = call()
        seconds[name] = time.perf_counter() - start
        try:
            if name != OURS:
                case.agree(results[OURS], results.pop(name), name)
        except AssertionError as error:
            message = f"{case.work}, {case.size}: no agreement with {name}: {error}"
            raise click.ClickException(message) from None
    return seconds


def _tracked(chosen: list[tuple[str, Case]], label: str) -> Iterator[tuple[str, Case]]:
    # Not a live bar, whose thread would disturb the timings.
    for number, (subject, case) in enumerate(chosen, 1):
        click.echo(f"{label} {number}/{len(chosen)}: {case.work}, {case.size}", err=True)
        yield subject, case


def _result(
    subject: str, case: Case, first: dict[str, float], seconds: float, in_full: bool, memory: bool
) -> Result:
    calls = {OURS: case.ours, **case.peers}
    peaks = {name: peak_bytes(call) for name, call in calls.items()} if memory else {}
    if in_full and os.cpu_count() > 1 and (first[OURS] < _SLOW or case.target or case.is_batch):
        calls[TWO_THREADS] = case.ours
    best = _least_seconds(calls, seconds)
    # For a slow call, the run that was checked is as good a sample as any.
    best |= {name: min(best[name], taken) for name, taken in first.items()}
    peer = min(case.peers, key=best.get, default=None)
    return Result(
        subject,
        case.work,
        case.size,
        case.unit,
        case.target,
        speed=case.amount / best[OURS],
        peer=peer,
        ratio=peer and best[peer] / best[OURS],
        two_thread_gain=best[OURS] / best[TWO_THREADS] if TWO_THREADS in best else None,
        flops=case.flop and case.flop / best[OURS],
        memory=peaks.get(OURS),
        peer_memory=peaks.get(peer),
    )


def _least_seconds(calls: Mapping[str, Callable[[], Any]], seconds: float) -> dict[str, float]:
    """The least time of each call, over rounds in which they take turns."""
    best: dict[str, float] = {}
    start, rounds = time.perf_counter(), 0
    while True:
        for name, call in calls.items():
            # With its check, a slow call has had two runs. The others go on without it.
            if name in best and best[name] > _SLOW:
                continue
            number = max(1, int(_BURST / best.get(name, _BURST)))
            with _threads(2 if name == TWO_THREADS else 1):
                taken = timeit.timeit(call, number=number) / number
            best[name] = min(taken, best.get(name, taken))
        rounds += 1
        # Five rounds, unless they would take five times as long as was asked.
        slow = sum(taken for taken in best.values() if taken > _SLOW)
        spent = time.perf_counter() - start - slow
        if spent >= seconds * (1 if rounds >= 5 else 5) or min(best.values()) > _SLOW:
            return best


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """Our threads, here and in the commands that a case starts.

    Praat starts threads that no setting limits, so one thread also means one processor.
    """
    os.environ["OMP_NUM_THREADS"] = str(count)
    _native.set_threads(count)
    if _PROCESSORS and count == 1:
        os.sched_setaffinity(0, [max(_PROCESSORS)])
    try:
        yield
    finally:
        if _PROCESSORS:
            os.sched_setaffinity(0, _PROCESSORS)
        os.environ["OMP_NUM_THREADS"] = "1"
        _native.set_threads(1)
