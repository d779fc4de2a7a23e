"""Finds a neural encoder's ONNX file, on disk or on the Hugging Face hub, and pins it down.

This is the only module that may use the network. It sends a repository's name and nothing else.
"""

import hashlib
import importlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from voxtrace import limits
from voxtrace.errors import InputError
from voxtrace.io.paths import PathLike, as_path, open_input

COPY_VARIABLE = "VOXTRACE_ENCODER"
"""Names the file to use for a model whose encoder has moved, or on a machine with no network."""
_SUFFIX = ".onnx"
_HUB_NAME = re.compile(
    r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>[^:]+))?(:(?P<file>.+))?"
)


@dataclass(frozen=True)
class EncoderFile:
    """What a model remembers of its encoder, whose weights it does not hold."""

    name: str
    """A whole path, or OWNER/REPOSITORY:FILE on the hub."""
    revision: str | None
    """The hub's commit. None for a file on disk."""
    sha256: str

    @classmethod
    def find(cls, given: PathLike) -> Self:
        """From a file, a folder that holds one, or OWNER/REPOSITORY[@REVISION][:FILE]."""
        path = as_path(given)
        on_hub = _HUB_NAME.fullmatch(given) if isinstance(given, str) else None
        if os.path.lexists(path) or not on_hub or on_hub["repository"].endswith(_SUFFIX):
            path = _on_disk(path)
            return cls(str(path.absolute()), None, _sha256(_contents(path)))
        repository = on_hub["repository"]
        with _hub(f"{given}: is no file or folder, and") as hub:
            listing = hub.model_info(repository, revision=on_hub["revision"])
        file = on_hub["file"] or _only_network(given, [x.rfilename for x in listing.siblings or ()])
        name = f"{repository}:{file}"
        return cls(name, listing.sha, _sha256(_contents(_downloaded(name, listing.sha))))

    @property
    def path(self) -> Path | None:
        """Where it is to be read from, unless that is the hub."""
        if copy := os.environ.get(COPY_VARIABLE):
            return _on_disk(Path(copy))
        return None if self.revision else Path(self.name)

    def read(self) -> bytes:
        """The very bytes that the model was fitted to."""
        try:
            path = self.path or _downloaded(self.name, self.revision)
            contents = _contents(path)
        except InputError as error:
            raise InputError(
                f"the model's encoder cannot be read ({error}); set {COPY_VARIABLE} to a copy of it"
            ) from None
        if (found := _sha256(contents)) != self.sha256:
            raise InputError(
                f"{path}: is not the encoder that the model was fitted to: its SHA-256 is {found}, "
                f"and that of {self.name} was {self.sha256}"
            )
        return contents

    def describe(self) -> str:
        """In words, for a report."""
        revision = f"revision {self.revision}" if self.revision else "a local file"
        return f"{self.name} ({revision}, SHA-256 {self.sha256})"


def from_extra(module: str) -> Any:
    """Import one of the libraries that only neural encoders need."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"a neural encoder needs {module}: install voxtrace with the extra [neural]"
        ) from None


def _on_disk(path: Path) -> Path:
    if not os.path.isdir(path):  # noqa: PTH112
        return path
    return path / _only_network(path, sorted(x.name for x in path.glob("[!.]*")))


def _only_network(place: PathLike, files: Sequence[str]) -> str:
    networks = [file for file in files if file.lower().endswith(_SUFFIX)]
    if not networks:
        raise InputError(f"{place}: holds no {_SUFFIX} file")
    if len(networks) > 1:
        raise InputError(
            f"{place}: holds {len(networks)} networks ({', '.join(networks[:5])}); name one, as "
            "FOLDER/FILE or OWNER/REPOSITORY:FILE"
        )
    return networks[0]


def _downloaded(name: str, commit: str | None) -> Path:
    """The hub's cache serves a commit that it holds without the network."""
    repository, _, file = name.partition(":")
    with _hub(f"{name}:") as hub:
        return Path(hub.hf_hub_download(repository, file, revision=commit))


@contextmanager
def _hub(subject: str) -> Iterator[Any]:
    hub = from_extra("huggingface_hub")
    try:
        yield hub
    except Exception as error:  # its own types, and those of whichever HTTP library it uses
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{subject} the Hugging Face hub did not serve it: {reason}") from None


def _contents(path: Path) -> bytes:
    with open_input(path) as file:
        if (size := file.seek(0, os.SEEK_END)) > limits.MAX_ENCODER_BYTES:
            raise InputError(
                f"{path}: has {size} bytes; the limit for an encoder is {limits.MAX_ENCODER_BYTES}"
            )
        file.seek(0)
        return file.read()


def _sha256(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()
