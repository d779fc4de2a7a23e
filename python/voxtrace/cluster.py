"""Sends the work of `batch.each` to a Dask cluster."""

import io
import logging
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from voxtrace import batch
from voxtrace.errors import InputError, VoxtraceError

try:
    import cloudpickle
    import distributed
except ImportError:
    raise InputError("a scheduler needs Dask: install voxtrace with the extra [dask]") from None

_SILENT_SECONDS = 3
_WAIT_SECONDS = 30


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Run batches inside the block on the workers of the Dask scheduler at `address`.

    Workers need the same release of voxtrace, and must see files under the same paths. With no
    worker, at the start or later, it logs a warning after 3 s and raises an error after 30 s.
    """
    try:
        with _waiting(address, "the scheduler"):
            client: Any = distributed.Client(address, timeout=_WAIT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there: {error}") from None
    with client:
        _workers(client, address)
        token = batch.cluster_map.set(partial(_map, client, address))
        try:
            yield
        finally:
            batch.cluster_map.reset(token)


@contextmanager
def _waiting(address: str, what: str) -> Iterator[None]:
    """Say what the block waits for, if that takes long."""
    notice = f"{address}: waiting for {what}; giving up after {_WAIT_SECONDS} s"
    timer = threading.Timer(_SILENT_SECONDS, logging.getLogger(__name__).warning, [notice])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _workers(client: Any, address: str) -> int:
    """Wait until the cluster has a worker, and count their threads."""
    try:
        with _waiting(address, "a worker, as the scheduler has none"):
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        return max(1, int(sum(client.nthreads().values())))
    except TimeoutError:
        raise InputError(f"{address}: no worker joined in {_WAIT_SECONDS} s") from None
    except (OSError, RuntimeError) as error:
        raise VoxtraceError(f"{address}: the scheduler has gone: {error}") from None


def _map(
    client: Any, address: str, work: Callable[[Any], Any], items: Sequence[Any], max_task_items: int
) -> Iterator[Any]:
    """Dask is called directly: joblib's backend waits for ever on a task that kills its workers."""

    def submit(task: Callable[[], Any]) -> Callable[[], Any]:
        _Pickler(pickled := io.BytesIO()).dump(task)
        future, done = client.submit(_run, pickled.getvalue(), pure=False), threading.Event()
        future.add_done_callback(lambda _: done.set())
        return partial(result, future, done)

    def result(future: Any, done: threading.Event) -> Any:
        while not done.wait(_SILENT_SECONDS):
            _workers(client, address)
        return future.result()

    try:
        yield from batch.in_order(submit, work, items, _workers(client, address), max_task_items)
    except (distributed.KilledWorker, CancelledError) as error:
        raise VoxtraceError(f"{address}: the cluster lost a task: {error}") from None


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Makes paths absolute, since a worker has its own working folder."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Path):
            return Path, (str(value.absolute()),)
        return super().reducer_override(value)


def _run(task: bytes) -> Any:
    return pickle.loads(task)()
