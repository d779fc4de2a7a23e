"""Model files: safetensors with JSON metadata and a format version. Opening one runs no code."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from voxtrace import arguments, limits
from voxtrace.errors import InputError, naming
from voxtrace.io import migration, records
from voxtrace.io.atomic import atomic_path
from voxtrace.io.paths import PathLike, as_path, open_input
from voxtrace.io.records import Arrays, Stored

FORMAT_VERSION = 2
_DTYPES = {
    "BOOL": "?",
    **{f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IUF" for size in (1, 2, 4, 8)},
}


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
    with _checked(path, kind) as (header, mapped):
        arrays = {name: np.array(array) for name, array in mapped.items()}
        if header["format"] == 1:
            yield migration.from_format_1(kind, header["settings"], arrays)
        else:
            yield records.with_arrays(header["settings"], arrays)


@contextmanager
def mapped_model(path: PathLike, kind: str) -> Iterator[tuple[dict[str, Any], Stored]]:
    """Like `opened_model`, for a file too large to hold: the arguments of `records.with_arrays`."""
    with _checked(path, kind) as (header, mapped):
        yield header["settings"], mapped


def kind_of(path: PathLike) -> str:
    """What kind of model a file holds."""
    with _checked(path, None) as (header, _):
        return str(header["kind"])


def checksum_of(model: object) -> int:
    """What the model file at a path states, or what a model in memory would be saved with."""
    if isinstance(model, Path):
        with naming(model):
            return int(_header(model, None)["crc32"])
    arrays: Arrays = {}
    settings = records.flattened(model, arrays)
    return _checksum(arrays, settings)


class _Mapped(Mapping[str, NDArray[Any]]):
    """The arrays of a safetensors file. Each takes memory only for as long as it is kept."""

    def __init__(self, file: BinaryIO) -> None:
        size = int.from_bytes(file.read(8), "little")
        self._file, self._start = file, 8 + size
        self._table: dict[str, Any] = json.loads(file.read(size))
        del self._table["__metadata__"]

    def __getitem__(self, name: str) -> NDArray[Any]:
        entry = self._table[name]
        dtype, shape, (start, end) = _DTYPES[entry["dtype"]], entry["shape"], entry["data_offsets"]
        if start == end:
            return np.zeros(shape, dtype)
        mapped = np.memmap(self._file, np.uint8, "r", self._start + start, end - start)
        return np.asarray(mapped).view(dtype).reshape(shape)

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)


@contextmanager
def _checked(path: PathLike, kind: str | None) -> Iterator[tuple[dict[str, Any], Stored]]:
    with open_input(path) as file:
        with naming(path):
            _check_size(file.seek(0, 2))
            header = _header(path, kind)
            with _foreign_bytes():
                file.seek(0)
                arrays = _Mapped(file)
                if header["crc32"] != _checksum(arrays, header["settings"]):
                    raise InputError("is damaged: its contents do not match its checksum")
            _check_finite(arrays)
        try:
            yield header, arrays
        except KeyError as error:
            raise InputError(f"{path}: the model is inconsistent: it lacks {error}") from None
        except (ValueError, TypeError, IndexError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}: the model is inconsistent: {error}") from None


def _header(path: PathLike, kind: str | None) -> dict[str, Any]:
    """Opening the file, safetensors also checks that its arrays lie within it."""
    with _foreign_bytes(), safetensors.safe_open(as_path(path), "numpy") as model:
        header: dict[str, Any] = json.loads((model.metadata() or {})["voxtrace"])
        _check_header(header, kind)
        return header


@contextmanager
def _foreign_bytes() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # safetensors and NumPy raise many types for foreign bytes
        raise InputError(f"is damaged, or is not a voxtrace model ({error})") from None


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


def _check_finite(arrays: Stored) -> None:
    for name, array in arrays.items():
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise InputError(f"the model's array {name!r} holds NaN or infinity")


def _checksum(arrays: Stored, settings: object) -> int:
    names = sorted(arrays)
    layout = [(name, (array := arrays[name]).dtype.name, array.shape) for name in names]
    total = zlib.crc32(json.dumps([settings, layout], sort_keys=True).encode())
    for name in names:
        array = arrays[name]
        total = zlib.crc32(array.astype(array.dtype.newbyteorder("<"), copy=False).data, total)
    return total
