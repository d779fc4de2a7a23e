"""The saved list of known speakers: a model file that is read a block at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from voxtrace import _native
from voxtrace.errors import InputError
from voxtrace.io.modelfile import checksum_of, mapped_model, opened_model, save_model
from voxtrace.io.paths import PathLike, as_path
from voxtrace.io.records import built, with_arrays
from voxtrace.speaker.comparison_model import SHIPPED, ComparisonModel
from voxtrace.speaker.print_columns import PrintColumns
from voxtrace.speaker.voiceprint import Voiceprint

KIND = "speakers"
SUFFIX = ".safetensors"
_BLOCK_RECORDINGS = 500


class Entry(NamedTuple):
    """One known recording."""

    speaker: str
    voiceprint: Voiceprint


@dataclass(frozen=True)
class Maker:
    """The comparison model that made a list. Another would misread its voiceprints."""

    name: str
    checksum: int

    @classmethod
    def of(cls, model: ComparisonModel | PathLike | None) -> Self:
        """For a model in memory or in a file, or for None the shipped one."""
        if isinstance(model, ComparisonModel):
            return cls("a model in memory", checksum_of(model))
        path = as_path(model or SHIPPED)
        shipped = f"the shipped model of voxtrace {_native.VERSION}"
        return cls(shipped if path == SHIPPED else f"the model {path.name}", checksum_of(path))

    def __str__(self) -> str:
        return f"{self.name} (checksum {self.checksum:08x})"


@dataclass(frozen=True, eq=False)
class _Block:
    """Some speakers, with all their recordings."""

    speakers: tuple[str, ...]
    names: tuple[str, ...]
    cautions: tuple[tuple[str, ...], ...]
    """These three have an entry for each recording."""
    columns: PrintColumns
    parted: tuple[int, ...] = ()
    """The places of those that are one voice of several."""

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        speakers, prints = zip(*entries, strict=True)
        names, cautions = zip(*((one.name, one.cautions) for one in prints), strict=True)
        parted = tuple(i for i, one in enumerate(prints) if one.parted)
        return cls(speakers, names, cautions, PrintColumns.of(prints), parted)

    def entries(self) -> list[Entry]:
        prints = self.columns.prints(self.names, self.cautions)
        for i in self.parted:
            prints[i] = replace(prints[i], parted=True)
        return [Entry(*pair) for pair in zip(self.speakers, prints, strict=True)]


def is_list(given: object) -> bool:
    """Whether this is the path of a saved list, by its name."""
    return isinstance(given, str | Path) and Path(given).suffix.lower() == SUFFIX


def save_list(
    path: PathLike, maker: Maker, entries: Iterable[Entry], inputs: Iterable[Any]
) -> None:
    """Write voiceprints that were `summarised`."""
    speakers, blocks = defaultdict(list), [list[Entry]()]
    for entry in entries:
        speakers[entry.speaker].append(entry)
    for own in speakers.values():
        if len(blocks[-1]) >= _BLOCK_RECORDINGS:
            blocks.append([])
        blocks[-1] += own
    save_model(path, KIND, {"maker": maker, "blocks": [*map(_Block.of, blocks)]}, inputs)


def load_list(path: PathLike, maker: Maker) -> list[Entry]:
    """All of it, in memory."""
    with opened_model(path, KIND) as tree:
        own, blocks = built(Maker, tree["maker"]), built(tuple[_Block, ...], tree["blocks"])
        entries = [entry for block in blocks for entry in block.entries()]
    _require_maker(path, own, maker)
    return entries


def read_list(path: PathLike, maker: Maker) -> Iterator[list[Entry]]:
    """Blocks of whole speakers. Only those that the caller keeps stay in memory."""
    with mapped_model(path, KIND) as (tree, arrays):
        if (own := built(Maker, tree["maker"])).checksum == maker.checksum:
            for block in tree["blocks"]:
                yield built(_Block, with_arrays(block, arrays)).entries()
    _require_maker(path, own, maker)


def _require_maker(path: PathLike, own: Maker, given: Maker) -> None:
    if own.checksum != given.checksum:
        raise InputError(
            f"{path}: was made with {own}, and this is {given}; give that model with --model, or "
            "enrol the recordings again in a new list"
        )
