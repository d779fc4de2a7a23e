"""From a recording to its voiceprint: the shifts worth trying, and an embedding for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.io.corpus import Source, as_stream
from voxtrace.io.recording import named
from voxtrace.models.mixture import Mixture
from voxtrace.speaker.back_end import Backend, Prints
from voxtrace.speaker.supervectors import Views, occupancy, statistics, supervector
from voxtrace.speaker.voiceprint import Voiceprint, is_wideband
from voxtrace.speech.passages import Passage, Passages
from voxtrace.voice.voice_model import VoiceModel

_STEP_SEMITONES = 1.0
_LEAST_PROBABILITY = 0.02


@dataclass(frozen=True, eq=False)
class Band:
    """The telephone band or the whole band, and what was learnt in it."""

    views: Views
    ubms: tuple[Mixture, ...]
    backend: Backend

    def __post_init__(self) -> None:
        widths = [ubm.means.shape[1] for ubm in self.ubms]
        size = sum(ubm.means.size for ubm in self.ubms)
        if widths != [view.width for view in self.views] or size != len(self.backend.centre):
            raise InputError("the UBMs do not fit their cepstra or their back end")

    def statistics(self, passage: Passage, shifts: Doubles) -> NDArray[Any]:
        """The (shifts, views) `Statistics` of the passage with each shift undone."""
        return np.array([statistics(self.views, self.ubms, passage, shift) for shift in shifts])

    def prints(self, sums: NDArray[Any]) -> Prints:
        """One row for each shift."""
        return self.backend.prints(np.array([supervector(self.ubms, own) for own in sums]))

    def settings(self) -> str:
        """In words, for a report."""
        return (
            f"{self.views[0].low_hz:g}-{self.views[0].high_hz:g} Hz with {len(self.ubms)} UBMs of "
            f"{len(self.ubms[0].weights)} components, NAP of rank "
            f"{len(self.backend.nuisance.directions)} and a cohort of "
            f"{len(self.backend.cohort.codes)}"
        )

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The parts by name, for a model file."""
        arrays = self.backend.to_arrays(prefix)
        for i, ubm in enumerate(self.ubms):
            arrays |= ubm.to_arrays(f"{prefix}{i}.")
        return arrays

    @classmethod
    def from_arrays(cls, views: Views, arrays: Mapping[str, NDArray[Any]], prefix: str) -> Self:
        """The inverse of `to_arrays`."""
        ubms = tuple(Mixture.from_arrays(arrays, f"{prefix}{i}.") for i in range(len(views)))
        return cls(views, ubms, Backend.from_arrays(arrays, prefix))


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns a recording into a `Voiceprint`."""

    voice: VoiceModel
    narrow: Band
    wide: Band

    def settings(self) -> str:
        """In words, for a report."""
        return (
            f"{self.narrow.settings()}; if both sides are wideband, also {self.wide.settings()}; "
            f"shifts on a grid of {_STEP_SEMITONES:g} semitone"
        )

    def __call__(self, source: Source) -> Voiceprint:
        """Raises a `RefusalError` if the audio cannot support a comparison."""
        with named(source):
            passages = Passages(as_stream(source, one_speaker=True))
            found = self.voice.assess(passages)
            shifts, log_weights = found.posterior.candidates(_STEP_SEMITONES, _LEAST_PROBABILITY)
            bands = [self.narrow, self.wide] if is_wideband(found) else [self.narrow]
            spoken = (passage for passage in passages if passage.voiced.any())
            parts = ([band.statistics(passage, shifts) for band in bands] for passage in spoken)
            sums = reduce(lambda so_far, more: list(map(add, so_far, more)), parts)
        narrow, *wide = map(Band.prints, bands, sums)
        heard = occupancy(sums[0][log_weights.argmax()])
        return Voiceprint(found, log_weights.astype("f4"), narrow, wide[0] if wide else None, heard)
