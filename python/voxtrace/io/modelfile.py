"""Model files: safetensors with JSON metadata and a format version. Opening one runs no code."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors.numpy

from voxtrace import arguments, limits
from voxtrace.errors import InputError, naming
from voxtrace.io import migration, records
from voxtrace.io.atomic import atomic_path
from voxtrace.io.paths import PathLike, as_path, open_input
from voxtrace.io.records import Arrays

FORMAT_VERSION = 2


def save_model(path: PathLike, kind: str, contents: object, inputs: Iterable[Any] = ()) -> None:
    """Write a tree of records, arrays and settings atomically; equal models, equal bytes."""
    arrays: Arrays = {}
    with naming(path):
        settings = records.flattened(contents, arrays)
        _check_size(sum(array.nbytes for array in arrays.values()))
        _check_finite(arrays)
    header = {"format": FORMAT_VERSION, "kind": kind, "settings": settings}
    header["crc32"] = _checksum(arrays, settings)
    with atomic_path(path, inputs) as temporary:
        temporary.write_bytes(safetensors.numpy.save(arrays, {"voxtrace": json.dumps(header)}))


@contextmanager
def opened_model(path: PathLike, kind: str) -> Iterator[dict[str, Any]]:
    """Yield the tree in a file of this `kind`, in today's format, for `records.built`.

    A missing or ill-fitting part met inside the block is an `InputError`.
    """
    with naming(path):
        header, arrays = _read(path, kind)
    try:
        if header["format"] == 1:
            yield migration.from_format_1(kind, header["settings"], arrays)
        else:
            yield records.with_arrays(header["settings"], arrays)
    except KeyError as error:
        raise InputError(f"{path}: the model is inconsistent: it lacks {error}") from None
    except (ValueError, TypeError, IndexError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: the model is inconsistent: {error}") from None


def kind_of(path: PathLike) -> str:
    """What kind of model a file holds."""
    with naming(path):
        return str(_read(path, None)[0]["kind"])


def _read(path: PathLike, kind: str | None) -> tuple[dict[str, Any], Arrays]:
    with open_input(path) as file:
        _check_size(file.seek(0, 2))
    try:
        with safetensors.safe_open(as_path(path), "numpy") as model:
            header = json.loads((model.metadata() or {})["voxtrace"])
            _check_header(header, kind)
            names = model.keys()
            arrays = {name: model.get_tensor(name) for name in names}
        intact = header["crc32"] == _checksum(arrays, header["settings"])
    except InputError:
        raise
    except Exception as error:  # safetensors and NumPy raise many types for foreign bytes
        raise InputError(f"is damaged, or is not a voxtrace model ({error})") from None
    if not intact:
        raise InputError("is damaged: its contents do not match its checksum")
    _check_finite(arrays)
    return header, arrays


def _check_header(header: Mapping[str, Any], kind: str | None) -> None:
    if arguments.integer("the format version", header["format"], 1) > FORMAT_VERSION:
        raise InputError(
            f"has model format {header['format']}, newer than this release reads "
            f"({FORMAT_VERSION}); upgrade voxtrace"
        )
    if kind not in (header["kind"], None):
        raise InputError(f"holds a model of kind {header['kind']!r}, not {kind!r}")


def _check_size(size: int) -> None:
    if size > limits.MAX_MODEL_BYTES:
        raise InputError(f"has {size} bytes; the limit for a model is {limits.MAX_MODEL_BYTES}")


def _check_finite(arrays: Arrays) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise InputError(f"the model's array {name!r} holds NaN or infinity")


def _checksum(arrays: Arrays, settings: object) -> int:
    names = sorted(arrays)
    layout = [(name, arrays[name].dtype.name, arrays[name].shape) for name in names]
    total = zlib.crc32(json.dumps([settings, layout], sort_keys=True).encode())
    for name in names:
        array = arrays[name]
        total = zlib.crc32(array.astype(array.dtype.newbyteorder("<"), copy=False).data, total)
    return total
