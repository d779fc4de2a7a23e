"""Praat's TextGrids: long, short, free and chronological text, and binary.

Every form holds the same series of numbers and strings, so one grammar reads them all.
"""

import codecs
import io
import math
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from voxtrace.errors import InputError
from voxtrace.io.selection import Segment, Segments

_BINARY = b"ooBinaryFile"
_CHRONOLOGICAL = "Praat chronological TextGrid text file"
_CUT = "is truncated"
# Praat passes over comments, and over every word that starts as no string, flag or number does.
_TOKEN = re.compile(r'(?P<string>"[^"]*(?:""[^"]*)*")|!.*|(?P<value>["<]\S*|[-+]?\d\S*|-\S*)|\S+')
_NUMBER = re.compile(r"([-+]?\d+\.?\d*(?:[eE][-+]?\d+)?)(?:/(\d+\.?\d*))?(%?)[a-zA-Z]*(?:!.*)?")


class TextGrid(NamedTuple):
    """When the grid ends, in seconds, and the intervals with text of each interval tier."""

    end: float
    tiers: list[tuple[str, Segments]]

    def tier(self, name: str | None) -> Segments:
        """The tier of this name, which may be None if there is only one."""
        matches = [segments for tier, segments in self.tiers if name in (None, tier)]
        if len(matches) == 1:
            return matches[0]
        problem = f'{"more than one" if matches else "no"} interval tier "{name}"'
        names = ", ".join(tier for tier, _ in self.tiers) or "none"
        raise InputError(f"{'choose a tier' if name is None else problem} (found: {names})")


def is_textgrid(data: bytes) -> bool:
    """Whether a file starts as one of Praat's does."""
    return bool(re.search(rb"oo(Text|Binary)File|Praat chrono", data[:200].replace(b"\0", b"")))


def parse_textgrid(data: bytes) -> TextGrid:
    """Read the contents of a TextGrid file."""
    if not is_textgrid(data):
        raise InputError("is not a TextGrid: it does not start as Praat's files do")
    values = _Binary(data) if data.startswith(_BINARY) else _Text(data)
    if (kind := values.class_name()) not in ("TextGrid", _CHRONOLOGICAL):
        raise InputError(f'holds a Praat "{kind[:40]}", not a TextGrid')
    _, end = values.time(), values.time()
    tiers = list[tuple[str | None, list[Segment]]]()
    for _ in range(values.count() if kind == _CHRONOLOGICAL or values.exists() else 0):
        if (tier_kind := values.class_name()) not in ("IntervalTier", "TextTier"):
            raise InputError(f'is damaged: "{tier_kind[:40]}" stands where a tier should start')
        name, _, _ = values.string(), values.time(), values.time()
        has_intervals = tier_kind == "IntervalTier"
        count = 0 if kind == _CHRONOLOGICAL else values.count()
        items = [_item(values, interval=has_intervals) for _ in range(count)]
        tiers.append((name if has_intervals else None, items))
    while values.remain():
        if kind != _CHRONOLOGICAL:  # Praat would drop them, and with them some of the selection
            raise InputError("is damaged: it holds more intervals or tiers than it says")
        if not 1 <= (number := values.count()) <= len(tiers):
            raise InputError(f"is damaged: it has no tier {number}")
        interval_tier, items = tiers[number - 1]
        items.append(_item(values, interval=interval_tier is not None))
    labelled = [(name, Segments(x for x in items if x.label)) for name, items in tiers]
    return TextGrid(end, [(name, segments) for name, segments in labelled if name is not None])


def _item(values: "_Text | _Binary", *, interval: bool) -> Segment:
    start = values.time()
    end = values.time() if interval else start
    if not -math.inf < start <= end < math.inf:
        raise InputError(f"is damaged: an interval runs from {start:g} to {end:g} s")
    return Segment(start, end, values.string().strip())


class _Text:
    """The values of a text file, in order."""

    def __init__(self, data: bytes) -> None:
        # Praat itself saves any text that is not ASCII as UTF-16 with a byte-order mark.
        marked = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
        try:
            text = io.TextIOWrapper(io.BytesIO(data), "utf-16" if marked else "utf-8-sig").read()
        except UnicodeError:
            raise InputError("is not UTF-8 or Praat's UTF-16; save it again from Praat") from None
        self._text = re.sub(r'"?ooTextFile( short)?"?', " ", text, count=1)
        self._tokens: Iterator[re.Match[str]] = (
            token for token in _TOKEN.finditer(self._text) if token.lastgroup
        )
        self._next = next(self._tokens, None)

    def remain(self) -> bool:
        return self._next is not None

    def _take(self, pattern: str | re.Pattern[str], wanted: str) -> re.Match[str]:
        token, self._next = self._next, next(self._tokens, None)
        if token is None:
            raise InputError(_CUT)
        if value := re.fullmatch(pattern, token[0]):
            return value
        line = self._text.count("\n", 0, token.start()) + 1
        raise InputError(f"line {line} has {token[0][:40]} where {wanted} should be")

    def time(self) -> float:
        value, divisor, percent = self._take(_NUMBER, "a time").groups()
        return float(value) / (float(divisor or 1) or math.nan) / (100 if percent else 1)

    def count(self) -> int:
        return int(self._take(r"\+?(\d{1,9})(\.0*)?([a-zA-Z!].*)?", "a count")[1])

    def exists(self) -> bool:
        return self._take("(?i)<(exists|absent)>", "<exists>")[1].lower() == "exists"

    def string(self) -> str:
        return self._take('(?s)"(.*)"', "a text in quotes")[1].replace('""', '"')

    def class_name(self) -> str:
        return self.string().removesuffix(" 0")  # a class may state its version


class _Binary:
    """The values of a binary file, which are big-endian."""

    _WIDE = 0xFFFF
    """In place of a string's length: the real length follows, and then UTF-16."""

    def __init__(self, data: bytes) -> None:
        self._file = io.BytesIO(data.removeprefix(_BINARY))

    def remain(self) -> bool:
        return False

    def _take(self, size: int) -> bytes:
        if len(data := self._file.read(size)) < size:
            raise InputError(_CUT)
        return data

    def time(self) -> float:
        return float(struct.unpack(">d", self._take(8))[0])

    def count(self, size: int = 4) -> int:
        return int.from_bytes(self._take(size))

    def exists(self) -> bool:
        return bool(self.count(1))

    def string(self) -> str:
        if (length := self.count(2)) != self._WIDE:
            return self._take(length).decode("latin-1")
        # The length counts characters, of which some take two units.
        units = bytearray()
        for _ in range(self.count(2)):
            units += self._take(2)
            units += self._take(2 if 0xD8 <= units[-2] < 0xDC else 0)
        return units.decode("utf-16-be", "replace")

    def class_name(self) -> str:
        return self._take(self.count(1)).decode("latin-1")
