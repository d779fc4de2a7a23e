"""Checks on the paths that callers give, and opening of input files."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from voxtrace.errors import InputError

PathLike = str | os.PathLike[str]
Version = tuple[int, ...] | None


def as_path(value: object) -> Path:
    """Return `value` as a path, if it is one that a file could have."""
    if isinstance(value, str | os.PathLike):
        try:
            name = os.fsencode(value)
        except (TypeError, UnicodeError):
            name = b""
        if name and b"\0" not in name:
            return value if isinstance(value, Path) else Path(os.fsdecode(name))
    raise InputError(f"expected the path of a file, not {value!r:.80}")


def version_of(path: PathLike) -> Version:
    """What any writing or replacing changes, even if it puts back the time of modification."""
    try:
        status = as_path(path).stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def check_unchanged(path: PathLike, version: Version) -> None:
    """Refuse a file that is no longer as `version_of` found it."""
    if version_of(path) != version:
        raise InputError(f"{path}: changed while it was in use; try again when it is at rest")


def open_input(path: PathLike) -> BinaryIO:
    """Open a regular file for reading. A pipe or a device could block or never end."""
    file = as_path(path)
    try:
        mode = file.stat().st_mode
        if stat.S_ISREG(mode):
            return file.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    raise InputError(f"{path}: is {'a folder' if stat.S_ISDIR(mode) else 'a pipe or a device'}")
