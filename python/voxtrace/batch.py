"""Runs one function over many items: on local threads, a Dask cluster or a joblib backend."""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from voxtrace import _native, stopping
from voxtrace.errors import VoxtraceError
from voxtrace.progress import track

T = TypeVar("T")
R = TypeVar("R")

cluster_map: ContextVar[Callable[..., Iterator[Any]] | None] = ContextVar("map", default=None)
"""The `map` of the cluster that `on_cluster` chose."""

# A task of several items spreads the cost of waking a thread, which equals that of a short MFCC.
_MAX_TASK_ITEMS = 16
_TASKS_AHEAD = 8
"""For each worker: enough to keep it busy, and few enough that results do not fill the memory."""


def each(
    work: Callable[[T], R], items: Sequence[T], label: str, *, local: bool = False
) -> Iterator[R]:
    """Yield `work(item)` for every item, in order.

    It runs on our threads, or where `on_cluster` or `joblib.parallel_config` chose, for which
    `work` must pickle. `local` keeps it in this process whatever was chosen.
    """
    return _each(work, items, label, _MAX_TASK_ITEMS, local=local)


def each_or_error(
    work: Callable[[T], R], items: Sequence[T], label: str
) -> Iterator[R | VoxtraceError]:
    """Like `each`, but an item that fails yields its error and the rest go on."""
    # Such items are whole recordings. Singly, each is handed over as soon as it is finished.
    results = _each(partial(_attempt, work), items, label, max_task_items=1)
    return stopping.until_stopped(results, len(items))


def _attempt(work: Callable[[T], R], item: T) -> R | VoxtraceError:
    try:
        return work(item)
    except VoxtraceError as error:
        # A new error, because the traceback of this one would keep the item's audio in memory.
        return type(error)(str(error))


def _each(
    work: Callable[[T], R], items: Sequence[T], label: str, max_task_items: int, local: bool = False
) -> Generator[R, None, None]:
    if len(items) <= 2:  # not worth the workers
        yield from track(map(work, items), label, len(items))
        return
    # joblib is slow to import, and until it has been, nobody can have chosen one of its backends.
    usual = _on_joblib_backend if "joblib" in sys.modules else _on_threads
    run = _on_threads if local else cluster_map.get() or usual
    yield from track(run(work, items, max_task_items), label, len(items))


def in_order(
    submit: Callable[[Callable[[], list[R]]], Callable[[], list[R]]],
    work: Callable[[T], R],
    items: Sequence[T],
    workers: int,
    max_task_items: int,
) -> Iterator[R]:
    """Map `work` over `items`. `submit` starts a task, and returns a function that waits for it."""
    # Each worker gets many tasks, so that none is left working alone for long at the end.
    size = max(1, min(max_task_items, len(items) // (16 * workers)))
    pending: deque[Callable[[], list[R]]] = deque()
    for start in range(0, len(items), size):
        pending.append(submit(partial(_task, work, items[start : start + size])))
        if len(pending) == _TASKS_AHEAD * workers:
            yield from pending.popleft()()
    while pending:
        yield from pending.popleft()()


def _task(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return [work(item) for item in items]


def _on_threads(work: Callable[[T], R], items: Sequence[T], max_task_items: int) -> Iterator[R]:
    if (threads := _native.threads()) == 1:
        yield from map(work, items)
        return
    # Unlike an executor's, this pool's threads do not keep the process alive after Ctrl-C.
    from multiprocessing.pool import ThreadPool

    with ThreadPool(threads, _native.work_alone if len(items) >= threads else None) as pool:
        yield from in_order(
            lambda task: pool.apply_async(task).get, work, items, threads, max_task_items
        )


def _on_joblib_backend(
    work: Callable[[T], R], items: Sequence[T], max_task_items: int
) -> Iterator[R]:
    from joblib.parallel import Parallel, delayed, get_active_backend

    backend, jobs = get_active_backend(prefer="threads")
    if getattr(backend, "uses_threads", False):  # joblib's own poll every 10 ms
        yield from _on_threads(work, items, max_task_items)
        return
    run = Parallel(n_jobs=jobs or -1, return_as="generator")
    # As an argument, a large item would be scattered by Dask, and lost with its worker.
    yield from run(delayed(partial(work, item))() for item in items)
