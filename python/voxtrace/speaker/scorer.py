"""From recordings to voiceprints, and from pairs of those to scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments
from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.io.recording import Source, named
from voxtrace.speaker.back_end import BackEnd, Prints
from voxtrace.speaker.embedder import Embedder
from voxtrace.speaker.novelty import Novelty
from voxtrace.speaker.tiling import tiled_scores
from voxtrace.speaker.voiceprint import Voiceprint, restored_bandwidth
from voxtrace.speech.passages import Speech
from voxtrace.voice.voice_model import VoiceModel


@dataclass(frozen=True, eq=False)
class Band:
    """One embedder with its back end, such as that of the telephone band."""

    embedder: Embedder
    back_end: BackEnd
    least_bandwidth_hz: float
    share: float
    """When both recordings reach that high, its score counts so much against the earlier bands'."""

    def __post_init__(self) -> None:
        if self.embedder.dimensions != len(self.back_end.centre):
            raise InputError("an embedder does not fit its back end")

    def describe(self) -> str:
        """In words, for a report."""
        rank, cohort = len(self.back_end.nuisance), len(self.back_end.cohort)
        return f"{self.embedder.describe()}, NAP of rank {rank} and a cohort of {cohort}"


@dataclass(frozen=True)
class ShiftSearch:
    """Which shifts are tried, and how their scores are summed."""

    step_semitones: float
    least_probability: float
    sharpness: float
    """About how many nats one unit of score is, when it competes with a shift's probability."""

    def __post_init__(self) -> None:
        arguments.number("step_semitones", self.step_semitones, 0.05, 12)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Embeds a recording once for each shift that the voice model allows, in each band."""

    voice: VoiceModel
    bands: tuple[Band, ...]
    """The first serves every recording."""
    search: ShiftSearch
    wideband_hz: float
    """Speech that ends lower is narrowband, in the conditions of a trial."""
    novelty: Novelty | None = None

    def describe(self) -> str:
        """In words, for a report."""
        bands = "; if both sides are wideband, also ".join(band.describe() for band in self.bands)
        return f"{bands}; shifts on a grid of {self.search.step_semitones:g} semitone"

    def voiceprint(self, source: Source) -> Voiceprint:
        """Raises a `RefusalError` if the audio cannot support a comparison."""
        with named(source):
            speech = Speech(source)
            assessment = self.voice.assess(speech)
            grid = self.search.step_semitones, self.search.least_probability
            shifts, log_weights = assessment.posterior.candidates(*grid)
            bandwidth, likeliest = restored_bandwidth(assessment), shifts[log_weights.argmax()]
            prints = tuple(
                band.back_end.prints(band.embedder.embed(speech, shifts))
                if bandwidth >= band.least_bandwidth_hz
                else None
                for band in self.bands
            )
            embedder = self.bands[0].embedder
            novelty = self.novelty.of(embedder, speech, likeliest) if self.novelty else 0.0
        wideband = bandwidth >= self.wideband_hz
        return Voiceprint(assessment, log_weights.astype(np.float32), prints, wideband, novelty)

    def scores(
        self, prints: Sequence[Voiceprint], known: NDArray[np.intp], questioned: NDArray[np.intp]
    ) -> Doubles:
        """Score the pairs that two arrays of indices name. No score depends on the other pairs."""
        rows = np.array([len(one.log_weights) for one in prints])
        return tiled_scores(
            lambda chosen: _Stack([prints[i] for i in chosen]), self._tile, rows, known, questioned
        )

    def _tile(self, left: "_Stack", right: "_Stack") -> Doubles:
        """Sum the evidence over shifts, each by its probability, as a likelihood ratio does."""
        scores = left.prints[0].scores(right.prints[0]).astype(np.float64)
        for i in sorted(left.prints.keys() & right.prints.keys() - {0}):
            both = np.ix_(left.rows[i], right.rows[i])
            scores[both] += self.bands[i].share * (
                left.prints[i].scores(right.prints[i]) - scores[both]
            )
        sharpness = self.search.sharpness
        logs = sharpness * scores.clip(-400, 400) + left.log_weights[:, None] + right.log_weights
        sums = np.add.reduceat(np.add.reduceat(np.exp(logs), left.starts), right.starts, axis=1)
        return np.asarray(np.log(sums) / sharpness)


class _Stack:
    """The candidate shifts of several recordings as rows; and by band, the rows that have it."""

    def __init__(self, voiceprints: Sequence[Voiceprint]) -> None:
        counts = [len(one.log_weights) for one in voiceprints]
        self.starts = np.cumsum(counts) - counts
        self.log_weights = np.concatenate([one.log_weights for one in voiceprints])
        self.prints, self.rows = dict[int, Prints](), dict[int, NDArray[np.intp]]()
        for i, parts in enumerate(zip(*(one.bands for one in voiceprints), strict=True)):
            if any(parts):
                self.prints[i] = Prints.joined([part for part in parts if part])
                self.rows[i] = np.flatnonzero(np.repeat([*map(bool, parts)], counts))
