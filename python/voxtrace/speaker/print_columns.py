"""Many voiceprints as a few arrays, with only what scoring them needs.

An `Assessment` holds whole posteriors, which are larger than the embedding and slow to summarise.
Here it gives way to the figures that terms and cautions read, under the names that they read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles, Floats
from voxtrace.speaker.back_end import Prints
from voxtrace.speaker.voiceprint import Voiceprint
from voxtrace.speech.copies import Fingerprint
from voxtrace.speech.scene import Scene
from voxtrace.voice.voice_model import Assessment


class _Quality(NamedTuple):
    speech_seconds: float
    repeated_seconds: float
    snr_db: float
    bandwidth_hz: float


class _Posterior(NamedTuple):
    """Saved lists hold these in order, so a new one goes last, with a default."""

    p_female: float
    p_disguised: float
    p_apart: float
    semitones: float
    p_leak: float = 0.0


class _Assessment(NamedTuple):
    quality: _Quality
    posterior: _Posterior
    fingerprint: Fingerprint
    stretches: range
    """Only their number."""


def summarised(one: Voiceprint, p_female: float | None = None) -> Voiceprint:
    """One that scores the same, but gives no `Analysis`. `p_female` replaces what was heard."""
    found = one.assessment
    quality = _Quality(*(getattr(found.quality, name) for name in _Quality._fields))
    posterior = _Posterior(*(getattr(found.posterior, name) for name in _Posterior._fields))
    if p_female is not None:
        posterior = posterior._replace(p_female=p_female)
    summary = _Assessment(quality, posterior, found.fingerprint, range(len(found.stretches)))
    return replace(one, assessment=cast(Assessment, summary))


@dataclass(frozen=True, eq=False)
class PrintColumns:
    """An entry or a row for each voiceprint, unless said otherwise."""

    qualities: Doubles
    posteriors: Doubles
    stretches: NDArray[np.intp]
    wideband: NDArray[np.bool_]
    novelty: Doubles
    scenes: tuple[NDArray[Any], ...]
    """The fields of `Scene`."""
    frames: NDArray[np.intp]
    fingerprints: NDArray[np.uint64]
    """End to end, each with its number of `frames`."""
    shifts: NDArray[np.intp]
    log_weights: Floats
    """End to end, each with its number of `shifts`."""
    reached: NDArray[np.bool_]
    """Which bands each has."""
    bands: tuple[Prints | None, ...]
    """A row for each shift of each voiceprint that has the band."""

    @classmethod
    def of(cls, prints: Sequence[Voiceprint]) -> Self:
        """From one or more that were `summarised`. Their names and cautions are not kept."""
        found = [one.assessment for one in prints]
        bands = zip(*(one.bands for one in prints), strict=True)
        return cls(
            np.array([x.quality for x in found], np.float64),
            np.array([x.posterior for x in found], np.float64),
            np.array([len(x.stretches) for x in found]),
            np.array([one.wideband for one in prints]),
            np.array([one.novelty for one in prints], np.float64),
            tuple(np.array([getattr(one.scene, x.name) for one in prints]) for x in fields(Scene)),
            np.array([len(x.fingerprint.codes) for x in found]),
            np.concatenate([x.fingerprint.codes for x in found]),
            np.array([len(one.log_weights) for one in prints]),
            np.concatenate([one.log_weights for one in prints]),
            np.array([[band is not None for band in one.bands] for one in prints]),
            tuple(Prints.joined([*filter(None, own)]) if any(own) else None for own in bands),
        )

    def prints(self, names: Sequence[str], cautions: Sequence[tuple[str, ...]]) -> list[Voiceprint]:
        """They are views of these arrays."""
        assessments = map(
            _Assessment,
            (_Quality(*row) for row in self.qualities.tolist()),
            (_Posterior(*row) for row in self.posteriors.tolist()),
            (Fingerprint(self.fingerprints[rows], 0) for rows in _spans(self.frames)),
            map(range, self.stretches.tolist()),
        )
        bands = (
            [
                band.take(rows) if band and rows.stop > rows.start else None
                for rows in _spans(self.shifts * reached)
            ]
            for band, reached in zip(self.bands, self.reached.T, strict=True)
        )
        parts: Any = zip(
            assessments,
            (self.log_weights[rows] for rows in _spans(self.shifts)),
            zip(*bands, strict=True),
            self.wideband.tolist(),
            self.novelty.tolist(),
            map(Scene, *self.scenes),
            cautions,
            names,
            strict=True,
        )
        return [Voiceprint(*own) for own in parts]


def _spans(lengths: NDArray[np.intp]) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *np.cumsum(lengths).tolist()])]
