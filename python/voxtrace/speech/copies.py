"""Audio that occurs twice, in one recording or in two, and so is no new evidence of a voice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from voxtrace import _native
from voxtrace.speech.front_end import Passage


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """What identifies a recording's audio, as opposed to its speaker."""

    codes: NDArray[np.uint64]
    """One for each frame; 0 where the audio repeats what came earlier."""
    repeated_frames: int
    """How many speech frames do."""

    @classmethod
    def of(cls, passages: Iterable[Passage]) -> Self:
        """From all the passages of a recording, in order."""
        return cls.joined([frame_codes(passage) for passage in passages])

    @classmethod
    def joined(cls, parts: "Sequence[FrameCodes]") -> Self:
        """From the `frame_codes` of those passages."""
        if not parts:
            return cls(np.zeros(0, np.uint64), 0)
        codes, is_speech = map(np.concatenate, zip(*parts, strict=True))
        repeated = _native.copies.repeated(codes)
        # A clip looped for hours would otherwise make a search quadratic.
        codes[repeated] = 0
        return cls(codes, int(np.count_nonzero(repeated & is_speech)))


FrameCodes = tuple[NDArray[np.uint64], NDArray[np.bool_]]


_CODES: WeakKeyDictionary[Passage, FrameCodes] = WeakKeyDictionary()
"""The diarizer asks for those of a passage, and then the voice model."""


def frame_codes(passage: Passage) -> FrameCodes:
    """The code of each hop of a passage, and whether it is speech."""
    if passage in _CODES:
        return _CODES[passage]
    front_end = passage.front_end
    # A passage has fewer spectra than hops, and a copy must stay aligned into the next one.
    hops = round(len(passage.samples) / front_end.sample_rate * 1000 / front_end.hop_ms)
    codes = np.zeros(max(hops, len(passage.spectra)), np.uint64)
    codes[: len(passage.spectra)] = _native.copies.fingerprint(
        passage.spectra,
        front_end.bin_hertz[1],
        passage.frames.astype(np.uintp),
        passage.f0,
        front_end.loudness(passage.power),
    )
    is_speech = np.zeros(len(codes), bool)
    is_speech[passage.frames] = True
    return _CODES.setdefault(passage, (codes, is_speech))


def repeats(passages: Sequence[FrameCodes]) -> list[NDArray[np.bool_]]:
    """From the codes of each of a recording's passages, which hops repeat what came earlier."""
    parts = [codes for codes, _ in passages]
    repeated = _native.copies.repeated(np.concatenate(parts))
    return np.split(repeated, np.cumsum([len(part) for part in parts[:-1]], dtype=np.intp))


def share_audio(
    fingerprints: Sequence[Fingerprint], known: NDArray[np.intp], questioned: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """For the pairs that two arrays of indices name, whether some speech is in both."""
    codes = [fingerprint.codes for fingerprint in fingerprints]
    return _native.copies.shared(codes, known.astype(np.uintp), questioned.astype(np.uintp))
