"""Features on disk, one file for each recording, so that training can stream them."""

import hashlib
import inspect
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxtrace import _native, arguments, batch
from voxtrace.arguments import Floats
from voxtrace.errors import InputError, OutputError, VoxtraceError
from voxtrace.io.atomic import writing
from voxtrace.io.paths import PathLike, as_path

Extract = Callable[[Any], ArrayLike]
_MARKER = "CACHEDIR.TAG"
_SIGNATURE = "Signature: 8a477f597d28d172789f06886806bc55\n# Features kept by voxtrace.\n"


@dataclass(frozen=True)
class Entry:
    """The (frames, dimensions) features of one recording."""

    path: Path
    shape: tuple[int, ...]
    offset: int
    """Where the values start in the .npy file."""

    def read(self, rows: Any = slice(None)) -> Floats:
        """Return the frames, or those that `rows` selects."""
        try:
            return np.array(np.memmap(self.path, np.float32, "r", self.offset, self.shape)[rows])
        except (OSError, ValueError) as error:
            raise InputError(f"{self.path}: the cached features cannot be read: {error}") from None


@dataclass(frozen=True)
class FeatureCache:
    """The features of a list of recordings. `cached_features` makes one."""

    folder: Path
    entries: list[Entry]
    """Of the recordings that gave features, in order."""
    errors: dict[int, VoxtraceError]
    """Why the others did not, by their position in the list."""

    def complete(self) -> "FeatureCache":
        """Return this cache, or raise the error of the first recording that it lacks."""
        if self.errors:
            raise next(iter(self.errors.values()))
        return self


@contextmanager
def cached_features(
    extract: Extract, recordings: Sequence[Any], folder: PathLike | None = None
) -> Iterator[FeatureCache]:
    """Store `extract(recording)`, which gives (frames, dimensions), for each of `recordings`.

    Without a `folder` they last as long as the block. In a folder they stay, and are reused while
    the recording, the bytes of every file that it names, the source and settings of `extract`,
    and the release of voxtrace are the same. Both `extract` and the recordings must pickle.
    """
    if folder is None:
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="voxtrace-") as scratch:
            paths = [Path(scratch, f"{i}.npy") for i in range(len(recordings))]
            yield _fill(Path(scratch), extract, recordings, paths, lasting=False)
        return
    home = _claim(folder)
    paths = [home / f"{key}.npy" for key in _keys(extract, recordings)]
    # No key shows a change in a global that `extract` reads, or in a function that it calls.
    if not _repeats(extract, recordings, paths):
        for path in [*home.glob("*.safetensors"), *reversed(paths)]:
            path.unlink(missing_ok=True)
    yield _fill(home, extract, recordings, paths, lasting=True)


def remove_cache(folder: PathLike) -> None:
    """Delete what `cached_features` and training put in `folder`, and the folder if then empty."""
    home = _claim(folder)
    for inbox in filter(Path.is_dir, home.glob(".voxtrace-*")):
        shutil.rmtree(inbox)
    for pattern in ("[0-9a-f]" * 40 + ".*", ".voxtrace-*", _MARKER):
        for path in home.glob(pattern):
            path.unlink()
    with suppress(OSError):
        home.rmdir()


def _claim(folder: PathLike) -> Path:
    """Make the folder, or check that it is a cache. Backup tools skip a folder with this marker."""
    home = as_path(folder).absolute()
    try:
        home.mkdir(parents=True, exist_ok=True)
        if not (home / _MARKER).exists():
            if any(not path.name.startswith(".") for path in home.iterdir()):
                raise InputError(f"{folder}: holds other files; give the cache an empty folder")
            (home / _MARKER).write_text(_SIGNATURE)
    except OSError as error:
        raise OutputError(f"{folder}: cannot hold a cache: {error.strerror}") from None
    return home


def _keys(extract: Extract, recordings: Sequence[Any]) -> list[str]:
    import joblib

    named = [list(_files(recording)) for recording in recordings]
    files = list({path for paths in named for path in paths})
    digests = dict(zip(files, batch.each(_digest, files, "Checking files"), strict=True))
    try:
        method = joblib.hash((_native.VERSION, extract, _source(extract)), "sha1")
        return [
            joblib.hash((method, recording, [digests[path] for path in paths]), "sha1")
            for recording, paths in zip(recordings, named, strict=True)
        ]
    except Exception as error:  # pickle passes on whatever an object raises
        raise InputError(f"a cache needs a function and recordings that pickle: {error}") from None


def _source(extract: Extract) -> str | None:
    """The text of a function, since it pickles by its name alone."""
    with suppress(OSError, TypeError):
        return inspect.getsource(extract.func if isinstance(extract, partial) else extract)
    return None


def _files(item: object) -> Iterator[Path]:
    """The files that a path, or the fields of a recording or tuple, name."""
    if isinstance(item, str | os.PathLike):
        if os.path.isfile(item):  # noqa: PTH113, since Path.is_file raises on a long name
            yield Path(item)
    elif is_dataclass(item):
        yield from _files([getattr(item, field.name) for field in fields(item) if field.compare])
    elif isinstance(item, tuple | list):
        for part in item:
            yield from _files(part)


def _digest(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _stored(path: Path) -> Entry | None:
    with suppress(OSError, ValueError, EOFError):
        frames = np.load(path, mmap_mode="r")
        return Entry(path, frames.shape, frames.offset)
    return None


def _repeats(extract: Extract, recordings: Sequence[Any], paths: list[Path]) -> bool:
    """Whether the first recording that is cached still gives the same features."""
    for recording, entry in zip(recordings, map(_stored, paths), strict=True):
        if entry:
            with suppress(VoxtraceError):
                fresh, stored = arguments.array("features", extract(recording), 2), entry.read()
                # Processors with other vector instructions round differently.
                tolerance = 1e-4 * np.abs(stored).max(initial=0)
                return fresh.shape == stored.shape and np.allclose(fresh, stored, 0, tolerance)
            return False
    return True


def _fill(
    folder: Path, extract: Extract, recordings: Sequence[Any], paths: list[Path], *, lasting: bool
) -> FeatureCache:
    entries = {i: entry for i, path in enumerate(paths) if (entry := _stored(path))}
    missing = [i for i in range(len(paths)) if i not in entries]
    errors: dict[int, VoxtraceError] = {}
    with _inbox(folder) if missing else nullcontext(folder) as inbox:
        store = partial(_store, extract, inbox, lasting=lasting)
        results = batch.each_or_error(
            store, [(recordings[i], paths[i]) for i in missing], "Features"
        )
        for i, result in zip(missing, results, strict=True):
            if isinstance(result, OutputError):  # a full disk is no fault of one recording
                raise result
            if isinstance(result, VoxtraceError):
                errors[i] = result
            else:
                entries[i] = result
    return FeatureCache(folder, [entries[i] for i in sorted(entries)], errors)


@contextmanager
def _inbox(folder: Path) -> Iterator[Path]:
    """A folder for files that are being written. Workers that outlive the block cannot use it."""
    inbox = folder / f".voxtrace-{os.urandom(8).hex()}"
    try:
        with writing(folder):
            inbox.mkdir()
        yield inbox
    finally:
        with suppress(OSError):
            shutil.rmtree(inbox.rename(f"{inbox}-closed"))


def _store(extract: Extract, inbox: Path, job: tuple[Any, Path], *, lasting: bool) -> Entry:
    recording, path = job
    if not path.parent.is_dir():
        raise OutputError(f"{path.parent}: a worker cannot see the cache; use a shared folder")
    frames = arguments.array("features", extract(recording), 2)
    temporary = inbox / f"{os.urandom(8).hex()}.npy"
    with writing(path.parent):
        np.save(temporary, frames)
        if lasting:  # waiting for the disk is wasted on a file that no later run will see
            with temporary.open("r+b") as written:
                os.fsync(written)
        return Entry(path, frames.shape, temporary.replace(path).stat().st_size - frames.nbytes)
