"""GMM supervectors: how far a voice moves the means of one or more background models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import arguments, batch
from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError, RefusalError
from voxtrace.io.recording import as_audio, named
from voxtrace.models.mixture import Mixture, Statistics
from voxtrace.speaker.embedder import Embedder, Windows
from voxtrace.speaker.weighting import Weighting
from voxtrace.speech.cepstral_view import CepstralView
from voxtrace.speech.front_end import FrontEnd, Passage
from voxtrace.speech.passages import Speech

MIN_SPEECH_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class SupervectorEmbedder(Embedder):
    """The KL supervectors of several views of the speech, each under its own UBM, end to end."""

    front_end: FrontEnd
    views: tuple[CepstralView, ...]
    ubms: tuple[Mixture, ...]
    relevance: float
    count_exponent: float = 0.0
    """A component met less often than its weight expects, as in a short call, counts less."""
    unit_length: bool = False
    """Whether each view's part is scaled to length 1."""
    evening: float = 0.0
    """Each component's offset is divided by this power of its length, so that no few dominate."""
    weightings: tuple[Weighting, ...] = ()
    """One for each view, if any."""

    def __post_init__(self) -> None:
        arguments.number("relevance", self.relevance, 0)
        if not 0 < len(self.views) == len(self.ubms):
            raise InputError("each view needs one UBM")

    @property
    def dimensions(self) -> int:
        return sum(ubm.means.size for ubm in self.ubms)

    def embed(self, speech: Speech, shifts: Doubles) -> Floats:
        rows = np.array([self.supervector(sums) for sums in self.statistics(speech, shifts)])
        return self.weighted(rows) if self.weightings else rows

    def by_view(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Each view's columns of (n, dimensions) supervectors."""
        return np.split(rows, np.cumsum([ubm.means.size for ubm in self.ubms[:-1]], dtype=int), 1)

    def weighted(self, rows: NDArray[Any]) -> Floats:
        """Apply `weightings` to (n, dimensions) supervectors."""
        parts = zip(self.weightings, self.by_view(rows), strict=True)
        return np.hstack([weighting(part) for weighting, part in parts])

    def embed_windows(self, passage: Passage, windows: Windows, semitones: float = 0.0) -> Floats:
        spans = np.append(passage.frames, passage.frames[-1] + 1)[windows]
        by_view = [
            ubm.window_statistics(
                view.frames(passage, semitones), view.rows(passage).searchsorted(spans)
            )
            for view, ubm in zip(self.views, self.ubms, strict=True)
        ]
        rows = np.array([self.supervector(sums) for sums in zip(*by_view, strict=True)])
        return self.weighted(rows) if self.weightings else rows

    def describe(self) -> str:
        (low, high), components = self.views[0].bank.band_hz, len(self.ubms[0].weights)
        return f"{low:g}-{high:g} Hz with {len(self.ubms)} UBMs of {components} components"

    def statistics(self, speech: Speech, shifts: Doubles) -> NDArray[Any]:
        """The (shifts, views) `Statistics` of all the speech."""
        models = list(zip(self.views, self.ubms, strict=True))
        by_passage = (
            np.array(
                [[ubm.statistics(view.frames(passage, x)) for view, ubm in models] for x in shifts]
            )
            for passage in speech.passages(self.front_end)
            if len(passage.frames)
        )
        if (first := next(by_passage, None)) is None:
            raise RefusalError("no speech: nothing in it stands clear of the noise")
        return reduce(add, by_passage, first)

    def supervector(self, view_statistics: Sequence[Statistics]) -> Floats:
        """The embedding that the statistics of each view give."""
        parts = []
        for ubm, statistics in zip(self.ubms, view_statistics, strict=True):
            offsets = ubm.supervector(statistics, self.relevance).reshape(ubm.means.shape)
            lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
            gains = ((statistics.counts + self.relevance) / ubm.weights) ** self.count_exponent
            gains /= (gains * lengths + 1e-6) ** self.evening
            if self.unit_length:
                gains /= np.sqrt(np.square(gains * lengths).sum() + 1e-30)
            offsets *= gains.astype(np.float32)[:, None]
            parts.append(offsets.ravel())
        return np.concatenate(parts, dtype=np.float32)

    def stacked(self, extract: Callable[[Any], Floats], sources: Sequence[Any]) -> Floats:
        """The (sources, dimensions) embeddings of the frames that `extract` gives for one UBM."""
        arguments.within_memory("the supervectors", len(sources) * self.dimensions)
        vectors = batch.each(partial(self._of_frames, extract), sources, "Supervectors")
        return np.fromiter(vectors, (np.float32, (self.dimensions,)), len(sources))

    def _of_frames(self, extract: Callable[[Any], Floats], source: Any) -> Floats:
        return self.supervector([self.ubms[0].statistics(extract(source))])


def whole_frames(front_end: FrontEnd, view: CepstralView, source: Any) -> Floats:
    """One view of a path, a `Recording` or an `Audio`. A matrix is taken for its own features."""
    if isinstance(source, np.ndarray):
        frames = arguments.array("features (give samples as voxtrace.Audio)", source, 2)
        if not frames.size:
            raise RefusalError(f"features of shape {frames.shape} hold no frame")
        return frames
    with named(source):
        passage = front_end.passage(as_audio(source, front_end.sample_rate).samples)
        if (seconds := passage.speech_seconds) < MIN_SPEECH_SECONDS:
            needed = f"a speaker model needs {MIN_SPEECH_SECONDS} s"
            raise RefusalError(f"{seconds:.1f} s of speech; {needed}")
    return view.frames(passage)
