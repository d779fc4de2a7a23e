"""Outputs that appear whole or not at all, and never in place of an input."""

import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from voxtrace import stopping
from voxtrace.errors import InputError, OutputError, VoxtraceError
from voxtrace.io.paths import PathLike, as_path

_FLUSH_SECONDS = 1.0


def check_output(path: PathLike, inputs: Iterable[Any] = ()) -> Path:
    """Refuse an output that cannot be written, or is one of `inputs` under any name or link.

    `inputs` holds paths and `Recording`s; a recording also stands for the tables that named it.
    Call this before long work, so that the mistake shows at once.
    """
    check_outputs([path], inputs)
    return as_path(path)


def check_outputs(paths: Iterable[PathLike | None], inputs: Iterable[Any] = ()) -> None:
    """Like `check_output` for many outputs, looking at each file once. None is passed over."""
    targets = [as_path(path) for path in paths if path is not None]
    _check_names(targets, inputs)
    folders: dict[Path, Path] = {}
    existing_part = cache(_existing_part)
    for path in targets:
        with writing(path):
            if _is_file_or_new(path):
                target = _linked(path)
                folder = existing_part(target.parent)
                _check_length(folder / target.name)
                folders.setdefault(folder, path)
    for folder, path in folders.items():
        # Permissions do not show a read-only disk, a quota or a full disk; only writing does.
        with writing(path), _temporary(folder) as probe:
            probe.write_bytes(b"\0")


@contextmanager
def atomic_path(path: PathLike, inputs: Iterable[Any] = ()) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block succeeds.

    Missing folders are made. A symbolic link is written through. A pipe or a device, such as
    /dev/stdout, receives the finished bytes and is not replaced.
    """
    _check_names([target := as_path(path)], inputs)
    with writing(target), (_replaced if _is_file_or_new(target) else _piped)(target) as temporary:
        yield temporary


@contextmanager
def atomic_batch(targets: Sequence[Path]) -> Iterator[tuple[list[Path], Callable[[int], None]]]:
    """Like `atomic_path` for checked, new files that wait for the disk together, which is faster.

    It yields a temporary path beside each target, and a function to call with the number of each
    that is finished. Those get their names in groups, the last one however the block ends.
    """
    prefix = _temporary_name()
    temporaries = [path.with_name(f"{prefix}-{number}") for number, path in enumerate(targets)]
    unnamed, finished, flushed_at = set(range(len(targets))), list[int](), time.monotonic()

    def publish() -> None:
        nonlocal flushed_at
        for number in finished:
            with writing(targets[number]):
                _flush(temporaries[number])
        while finished:
            with writing(targets[number := finished.pop()]):
                temporaries[number].replace(targets[number])
            unnamed.remove(number)
        flushed_at = time.monotonic()

    def finish(number: int) -> None:
        finished.append(number)
        _start_flush(temporaries[number])
        if time.monotonic() - flushed_at > _FLUSH_SECONDS:
            publish()

    try:
        yield temporaries, finish
    finally:
        try:
            publish()
        finally:
            for number in unnamed:
                with suppress(OSError):
                    temporaries[number].unlink()


def _check_names(targets: list[Path], inputs: Iterable[Any]) -> None:
    folders = {path.parent for path in targets}
    # Above a folder that exists there are only folders.
    missing = [folder for folder in folders if not os.path.isdir(folder)]  # noqa: PTH112
    parents = {parent for folder in missing for parent in (folder, *folder.parents)}
    for path in (path for path, count in Counter(targets).items() if count > 1 or path in parents):
        raise InputError(f"{path}: is named for two outputs")
    for folder in filter(os.path.isfile, parents):
        raise OutputError(f"{folder}: is a file, so nothing can be written inside it")
    existing = {identity: path for path in targets if (identity := _identity(path))}
    for path in filter(Path.is_dir, existing.values()):
        raise InputError(f"{path}: is a folder; give the name of a file")
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs if existing else []
    for source in {file for item in given for file in getattr(item, "files", [item])}:
        if (identity := _identity(source)) in existing:
            raise InputError(
                f"{existing[identity]}: would replace the input {source}; choose another name"
            )


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an error of the system inside the block into an `OutputError` that names `path`."""
    try:
        yield
    except VoxtraceError:
        raise
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror or error}") from None


def _is_file_or_new(path: Path) -> bool:
    """False for a pipe or a device."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return True
    if not os.access(path, os.W_OK):
        raise PermissionError("it is read-only")
    return stat.S_ISREG(mode)


def _linked(path: Path) -> Path:
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def _existing_part(folder: Path) -> Path:
    """The existing folder in which making `folder` starts."""
    real = Path(os.path.realpath(folder))
    start = next(filter(os.path.exists, (real, *real.parents)), real)
    for name in real.relative_to(start).parts:
        _check_length(start / name)
    return start


def _check_length(path: Path) -> None:
    with suppress(FileNotFoundError):
        path.lstat()  # raises if the name is too long for this disk


def make_folder(folder: Path) -> None:
    """Make a folder if it is missing, also where a symbolic link leads to it."""
    if not folder.is_dir():
        Path(os.path.realpath(folder)).mkdir(parents=True, exist_ok=True)


def _temporary_name() -> str:
    return f".voxtrace-{os.urandom(8).hex()}"


@contextmanager
def _temporary(folder: Path, suffix: str = "") -> Iterator[Path]:
    temporary = folder / f"{_temporary_name()}{suffix[:16]}"
    try:
        temporary.touch(exist_ok=False)
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def _replaced(path: Path) -> Iterator[Path]:
    if not (target := _linked(path)).parent.is_dir():
        target = Path(os.path.realpath(target))  # the system cannot follow "missing/.."
        make_folder(target.parent)
    with _temporary(target.parent, path.suffix) as temporary:
        with suppress(FileNotFoundError):
            temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        yield temporary
        _flush(temporary)
        temporary.replace(stopping.final_name(target))


def _flush(path: Path) -> None:
    """Wait for the disk. A name that got there first would, after a power cut, hold half a file."""
    with path.open("r+b", buffering=0) as file:
        os.fsync(file)


def _start_flush(path: Path) -> None:
    """On Linux this advice starts the writing, so that `_flush` has little left to wait for."""
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError), path.open("rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def _piped(path: Path) -> Iterator[Path]:
    from shutil import copyfileobj
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        temporary = Path(folder, path.name)
        yield temporary
        with temporary.open("rb") as written, path.open("wb") as pipe:
            copyfileobj(written, pipe)


def _identity(path: Any) -> tuple[int, int] | None:
    try:
        status = os.stat(os.fspath(path))  # noqa: PTH116
    except (OSError, ValueError, TypeError):
        return None
    return status.st_dev, status.st_ino
