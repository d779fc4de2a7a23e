"""Sends the work of `batch.each` to a Dask cluster."""

import io
import pickle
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

_WAIT_SECONDS = 30


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Run batches inside the block on the workers of the Dask scheduler at `address`.

    Workers need the same release of voxtrace, and must see files under the same paths.
    """
    try:
        client: Any = distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"{address}: no worker joined in {_WAIT_SECONDS} s") from None
        token = batch.cluster_map.set(partial(_map, client))
        try:
            yield
        finally:
            batch.cluster_map.reset(token)


def _map(client: Any, work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Dask is called directly: joblib's backend waits for ever on a task that kills its workers."""

    def submit(task: Callable[[], Any]) -> Any:
        _Pickler(pickled := io.BytesIO()).dump(task)
        return client.submit(_run, pickled.getvalue(), pure=False).result

    try:
        yield from batch.in_order(submit, work, items, max(1, sum(client.nthreads().values())))
    except (distributed.KilledWorker, CancelledError) as error:
        raise VoxtraceError(f"the cluster lost a task: {error}") from None


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Makes paths absolute, since a worker has its own working folder."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Path):
            return Path, (str(value.absolute()),)
        return super().reducer_override(value)


def _run(task: bytes) -> Any:
    return pickle.loads(task)()
