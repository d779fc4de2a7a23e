"""From recordings to voiceprints, and from pairs of those to scores."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.io.recording import Source, named
from voxtrace.speaker.back_end import BackEnd, Directions, Prints
from voxtrace.speaker.conditions import Conditions
from voxtrace.speaker.diarizer import Diarizer, shipped_diarizer
from voxtrace.speaker.embedder import Embedder
from voxtrace.speaker.novelty import Novelty
from voxtrace.speaker.shift_search import Readings, ShiftSearch
from voxtrace.speaker.tiling import tiled_scores
from voxtrace.speaker.voiceprint import Voiceprint, restored_bandwidth
from voxtrace.speech.passages import Speech
from voxtrace.speech.scene import Scene
from voxtrace.voice.posterior import Posterior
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
        rank = len(self.back_end.nuisance)
        cohort = len((self.back_end.subspace or self.back_end).cohort)
        return f"{self.embedder.describe()}, NAP of rank {rank} and a cohort of {cohort}"

    def embedded(self, readings: Readings, posterior: Posterior) -> Floats:
        """(readings, dimensions), for a recording with this `posterior`."""
        return readings.embedded(self.embedder)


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
    diarizer: Diarizer | None = None

    @property
    def turn_finder(self) -> Diarizer:
        """Its `diarizer`. A model from before there were any is served by the shipped one."""
        return self.diarizer or shipped_diarizer()

    def describe(self) -> str:
        """In words, for a report."""
        bands = "; if both sides are wideband, also ".join(band.describe() for band in self.bands)
        return f"{bands}; shifts on a grid of {self.search.step_semitones:g} semitone"

    def voiceprint(self, source: Source | Speech, *, keep_embeddings: bool = False) -> Voiceprint:
        """Raises a `RefusalError` if the audio cannot support a comparison."""
        with nullcontext() if isinstance(source, Speech) else named(source):
            speech = source if isinstance(source, Speech) else Speech(source)
            assessment = self.voice.assess(speech)
            readings = self.search.readings(speech, assessment)
            bandwidth, log_weights = restored_bandwidth(assessment), readings.log_weights
            embeddings = [
                band.embedded(readings, assessment.posterior)
                if bandwidth >= band.least_bandwidth_hz
                else None
                for band in self.bands
            ]
            prints = tuple(
                None if rows is None else band.back_end.prints(rows)
                for band, rows in zip(self.bands, embeddings, strict=True)
            )
            embedder, likeliest = self.bands[0].embedder, readings.shifts[0, log_weights.argmax()]
            novelty = self.novelty.of(embedder, speech, likeliest) if self.novelty else 0.0
            scene = Scene.of(speech, self.voice.front_end)
        wideband = bandwidth >= self.wideband_hz
        one = Voiceprint(assessment, log_weights.astype("f4"), prints, wideband, novelty, scene)
        if not keep_embeddings:
            return one
        kept = tuple(None if rows is None else Directions.of(rows).codes for rows in embeddings)
        return replace(one, embeddings=kept)

    def scores(self, trials: Conditions) -> Doubles:
        """The (1 or 2, trials) scores, as in `BackEnd.scores`. None depends on the other trials."""

        def gather(chosen: NDArray[np.intp]) -> _Stack:
            return _Stack([trials.prints[i] for i in chosen])

        rows = np.array([len(one.log_weights) for one in trials.prints])
        kinds = (2 if self.bands[0].back_end.subspace else 1,)
        return tiled_scores(gather, self._tile, rows, trials.known, trials.questioned, kinds)

    def _tile(self, left: "_Stack", right: "_Stack") -> Doubles:
        """Sum the evidence over shifts, each by its probability, as a likelihood ratio does."""
        scores = self.bands[0].back_end.scores(left.prints[0], right.prints[0]).astype(np.float64)
        for i in sorted(left.prints.keys() & right.prints.keys() - {0}):
            band, (rows, columns) = self.bands[i], np.ix_(left.rows[i], right.rows[i])
            own = band.back_end.scores(left.prints[i], right.prints[i])
            scores[:, rows, columns] += band.share * (own - scores[:, rows, columns])
        sharpness = self.search.sharpness
        logs = sharpness * scores.clip(-400, 400) + left.log_weights[:, None] + right.log_weights
        sums = np.add.reduceat(np.add.reduceat(np.exp(logs), left.starts, 1), right.starts, 2)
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
