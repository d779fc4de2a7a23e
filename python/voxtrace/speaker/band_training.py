"""Trains the bands of a comparison model, on disguised and degraded copies of clean speech.

It trains several sets at once, each of which has not heard some of the speakers.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxtrace import augment, batch
from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.audio import Audio
from voxtrace.io.recording import Recording
from voxtrace.models.mixture import train_mixture
from voxtrace.progress import track
from voxtrace.speaker.back_end import BackEnd
from voxtrace.speaker.damage import with_damage
from voxtrace.speaker.scorer import Band
from voxtrace.speaker.supervectors import SupervectorEmbedder
from voxtrace.speaker.training_scenes import Surroundings, changed, disguised
from voxtrace.speaker.weighting import Weighting
from voxtrace.speech.cepstral_view import CepstralView, Denoising
from voxtrace.speech.filter_bank import FilterBank
from voxtrace.speech.front_end import CASEWORK, RATE
from voxtrace.speech.passages import Speech
from voxtrace.speech.quality import MIN_SPEECH_SECONDS

WIDEBAND_HZ = 4400
_WIDE_SHARE = 0.7
_NARROW, _WIDE = partial(FilterBank, (110, 3800)), partial(FilterBank, (50, 7600))
_DENOISING = partial(Denoising, kept=0.02, restored=0.3)
_VIEWS = (
    (
        CepstralView(
            _NARROW(knee_hz=300, filters=20),
            cepstra=14,
            delta_orders=2,
            delta_reach=3,
            floor=5e-3,
            denoising=_DENOISING(frame_floor=1e-2, voice_reach=7),
        ),
        CepstralView(
            _NARROW(knee_hz=300, filters=28),
            cepstra=20,
            delta_orders=1,
            delta_reach=3,
            floor=3e-3,
            denoising=_DENOISING(frame_floor=1e-2, voice_reach=11),
        ),
        CepstralView(
            _NARROW(knee_hz=150, filters=24),
            cepstra=16,
            delta_orders=2,
            delta_reach=4,
            floor=1e-2,
            denoising=_DENOISING(frame_floor=3e-3, voice_reach=7),
        ),
    ),
    (
        CepstralView(
            _WIDE(knee_hz=400, filters=32),
            cepstra=20,
            delta_orders=2,
            delta_reach=3,
            floor=1e-3,
            denoising=_DENOISING(frame_floor=3e-3, voice_reach=7),
        ),
        CepstralView(
            _WIDE(knee_hz=400, filters=32),
            cepstra=24,
            delta_orders=1,
            delta_reach=3,
            floor=1e-2,
            denoising=_DENOISING(frame_floor=1e-2, voice_reach=11),
        ),
    ),
)
_PIECE_SECONDS, _MOST_PIECES = 10, 3
_UBM_FRAMES, _UBM_RECORDINGS = 300_000, 600
_MOST_RANK, _ROWS_PER_DIRECTION = 160, 20


@dataclass(frozen=True, eq=False)
class Material:
    """One recording, and what its copies are made with."""

    recording: Recording
    seed: np.random.SeedSequence
    ambient: Sequence[Audio]

    def copies(self, pieces: int) -> Iterator[tuple[Speech, float, bool, int]]:
        """Each with its shift, whether it is wideband, and its piece. The original comes first."""
        audio, rng = self.recording.load(RATE, one_speaker=True), np.random.default_rng(self.seed)
        parts = np.array_split(audio.samples, max(1, round(audio.seconds / _PIECE_SECONDS)))
        for i in rng.permutation(len(parts))[:pieces]:
            piece = Audio(parts[i], RATE)
            scenes = (Surroundings.draw(rng, self.ambient, 11, rng.uniform(8, 26)) for _ in "ab")
            shifted, semitones = disguised(piece, rng)
            copies = [(piece, 0.0), *((scene(piece, rng), 0.0) for scene in scenes)]
            if rng.random() < 0.5:
                copies += [(shifted, semitones), (augment.telephone(piece, rng), 0.0)]
            else:
                copies += [(augment.telephone(shifted, rng), semitones), changed(piece, rng)]
            for copy, shift in copies:
                speech = Speech(copy)
                if sum(x.speech_seconds for x in speech.passages(CASEWORK)) >= MIN_SPEECH_SECONDS:
                    yield speech, shift, copy.sample_rate == RATE, i


def train_embedders(
    materials: Sequence[Material], unheard: Sequence[Collection[str]], n_components: int, seed: int
) -> list[list[SupervectorEmbedder]]:
    """For each group of speakers to leave out, an embedder for each band, not yet weighted."""
    sample = materials[:: len(materials) // _UBM_RECORDINGS + 1]
    work = partial(_frames, _UBM_FRAMES // len(sample) + 1)
    frames = list(batch.each(work, sample, "Sampling frames"))

    def embedder(views: tuple[CepstralView, ...], speakers: Collection[str]) -> SupervectorEmbedder:
        heard = [
            x for x, m in zip(frames, sample, strict=True) if m.recording.speaker not in speakers
        ]
        pooled = (np.vstack([own[view] for own in heard]) for view in views)
        ubms = tuple(train_mixture(x, n_components, iterations=8, seed=seed) for x in pooled)
        return SupervectorEmbedder(
            CASEWORK, views, ubms, relevance=2.0, count_exponent=0.3, unit_length=True, evening=0.5
        )

    return [[embedder(views, speakers) for views in _VIEWS] for speakers in unheard]


def train_bands(
    materials: Sequence[Material],
    unheard: Sequence[Collection[str]],
    embedders: Sequence[Sequence[SupervectorEmbedder]],
) -> Iterator[tuple[Band, ...]]:
    """Give each set of embedders its weightings and back ends."""
    vectors = list(batch.each(partial(_embed, unheard, embedders), materials, "Embedding"))
    for i, own in enumerate(track(embedders, "Back ends", len(embedders))):
        bands = []
        for j, embedder in enumerate(own):
            parts = [each.pop((i, j), []) for each in vectors]
            groups = numbered_speakers(materials, parts)
            pieces = [(k, piece) for k, own in enumerate(parts) for piece, _ in own]
            rows = np.array([vector for _, vector in chain(*parts)])
            fitted = _fit_band(embedder, rows, groups, _firsts(pieces))
            bands.append(Band(*fitted, WIDEBAND_HZ, _WIDE_SHARE) if j else Band(*fitted, 0, 1))
        yield tuple(bands)


def numbered_speakers(materials: Sequence[Material], parts: Sequence[Sized]) -> NDArray[np.intp]:
    """The number of the speaker of each embedding in `parts`, which has some of each material."""
    speakers = [str(material.recording.speaker) for material in materials]
    _, groups = np.unique(np.repeat(speakers, [*map(len, parts)]), return_inverse=True)
    if not groups.any():
        raise InputError("too few speakers have 1.5 s of speech in a stretch of 10 s")
    return groups


def _firsts(keys: Sequence[object]) -> NDArray[np.intp]:
    """For each key, the place where it first occurs."""
    places = dict[object, int]()
    return np.array([places.setdefault(key, i) for i, key in enumerate(keys)], np.intp)


def _fit_band(
    embedder: SupervectorEmbedder,
    rows: NDArray[Any],
    groups: NDArray[np.intp],
    originals: NDArray[np.intp],
) -> tuple[SupervectorEmbedder, BackEnd]:
    views = zip(embedder.by_view(rows), embedder.ubms, strict=True)
    weightings = tuple(Weighting.fit(part, groups, len(ubm.weights)) for part, ubm in views)
    embedder = replace(embedder, weightings=weightings)
    rank = max(2, min(_MOST_RANK, min(rows.shape) // _ROWS_PER_DIRECTION))
    rows = embedder.weighted(rows)
    return embedder, with_damage(BackEnd.fit_with_subspace(rows, groups, rank), rows, originals)


def _frames(most: int, material: Material) -> dict[CepstralView, Floats]:
    parts = {view: [np.empty((0, view.width), np.float32)] for view in chain(*_VIEWS)}
    for speech, shift, wideband, _ in material.copies(pieces=1):
        for view in chain(*_VIEWS[: 1 + wideband]):
            parts[view] += [view.frames(x, shift) for x in speech.passages(CASEWORK)]
    frames = {view: np.vstack(own) for view, own in parts.items()}
    return {view: rows[:: len(rows) // most + 1].copy() for view, rows in frames.items()}


def _embed(
    unheard: Sequence[Collection[str]],
    embedders: Sequence[Sequence[SupervectorEmbedder]],
    material: Material,
) -> dict[tuple[int, int], list[tuple[int, NDArray[np.float16]]]]:
    """By set and band, each with its piece."""
    vectors = defaultdict(list)
    for speech, shift, wideband, piece in material.copies(_MOST_PIECES):
        for i, own in enumerate(embedders):
            if material.recording.speaker not in unheard[i]:
                for j, embedder in enumerate(own[: 1 + wideband]):
                    [vector] = embedder.embed(speech, np.array([shift]))
                    vectors[i, j].append((piece, vector.astype("f2")))
    return vectors
