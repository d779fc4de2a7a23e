"""Outputs that appear whole or not at all, and never in place of an input."""

import os
import shutil
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from voxtrace import stopping
from voxtrace.errors import InputError, OutputError, VoxtraceError
from voxtrace.io.paths import PathLike, as_path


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
    for path in targets:
        with writing(path):
            if folder := _nearest_folder(path):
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
    with writing(target), (_replaced if _nearest_folder(target) else _piped)(target) as temporary:
        yield temporary


def _check_names(targets: list[Path], inputs: Iterable[Any]) -> None:
    parents = {parent for path in targets for parent in path.parents}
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


def _nearest_folder(path: Path) -> Path | None:
    """The existing folder in which writing `path` starts; None for a pipe or a device."""
    with suppress(FileNotFoundError):
        mode = path.stat().st_mode
        if not os.access(path, os.W_OK):
            raise PermissionError("it is read-only")
        if not stat.S_ISREG(mode):
            return None
    target = Path(os.path.realpath(path))
    folder = next(filter(os.path.exists, target.parents), target.parent)
    for name in target.relative_to(folder).parts:
        with suppress(FileNotFoundError):
            (folder / name).lstat()  # raises if the name is too long for this disk
    return folder


@contextmanager
def _temporary(folder: Path, suffix: str = "") -> Iterator[Path]:
    temporary = folder / f".voxtrace-{os.urandom(8).hex()}{suffix[:16]}"
    try:
        temporary.touch(exist_ok=False)
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def _replaced(path: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with _temporary(target.parent, path.suffix) as temporary:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written)
        temporary.replace(stopping.final_name(target))


@contextmanager
def _piped(path: Path) -> Iterator[Path]:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        temporary = Path(folder, path.name)
        yield temporary
        with temporary.open("rb") as written, path.open("wb") as pipe:
            shutil.copyfileobj(written, pipe)


def _identity(path: Any) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError, TypeError):
        return None
    return status.st_dev, status.st_ino
