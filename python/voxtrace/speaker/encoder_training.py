"""Fits the back end and the turn model of a neural encoder. The network itself never changes."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

import numpy as np

from voxtrace import augment, batch
from voxtrace.arguments import Floats
from voxtrace.errors import RefusalError
from voxtrace.io.audio import Audio
from voxtrace.io.recording import Recording
from voxtrace.speaker.back_end import BackEnd
from voxtrace.speaker.band_training import Material, numbered_speakers
from voxtrace.speaker.diarizer import Diarizer, shipped_diarizer
from voxtrace.speaker.diarizer_training import Recipe, fit_diarizer, made_up_backgrounds
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.encoder_band import EncoderBand
from voxtrace.speaker.encoder_diarizer import EncoderDiarizer, JoinedEmbedder
from voxtrace.speaker.scorer import Band
from voxtrace.speaker.shift_maps import LADDER, ShiftMaps
from voxtrace.speech.front_end import RATE
from voxtrace.speech.passages import Speech

_MOST_MATERIALS = 800
_SHIFT_ERROR = 0.5
"""In semitones: the spread of what the voice model leaves of a shift."""
_MOST_LADDERS, _LADDER_SECONDS, _LADDERS_BY_TELEPHONE = 1200, 3.5, 0.2
"""Many short pieces teach the maps more than a few long ones."""
_LEAST_TURN_SPEAKERS = 100
_TURNS = Recipe(
    480,
    projection_share=0.6,
    shrinkage=2.0,
    dimensions=100,
    change_in_speech=0.01,
    split_in_error=0.015,
)
"""An encoder's dimensions are many for so few calls, and were made to be compared as they are."""
_LEAST_SCOUT_ODDS = -2.0
"""A tenth of made-up calls of one voice pass, and 99% of those in which the encoder finds more."""


def train_encoder_bands(
    materials: Sequence[Material], unheard: Sequence[Collection[str]], embedder: NeuralEmbedder
) -> Iterator[tuple[Band, ...]]:
    """For each group of speakers to leave out, the one band. Each copy is embedded once."""
    sample = materials[:: len(materials) // _MOST_MATERIALS + 1]
    vectors = list(batch.each(partial(_embed, embedder), sample, "Embedding"))
    climbers = materials[:: len(materials) // _MOST_LADDERS + 1]
    ladders = list(batch.each(partial(_ladder, embedder), climbers, "Embedding shifts"))
    for speakers in unheard:
        parts = [
            [] if material.recording.speaker in speakers else own
            for material, own in zip(sample, vectors, strict=True)
        ]
        groups = numbered_speakers(sample, parts)
        back_end = BackEnd.fit_whitened(np.array([*chain(*parts)]), groups)
        heard = (
            own
            for material, own in zip(climbers, ladders, strict=True)
            if material.recording.speaker not in speakers
        )
        maps = ShiftMaps.fit(np.reshape([*chain(*heard)], (-1, len(LADDER), embedder.dimensions)))
        yield (EncoderBand(embedder, back_end, least_bandwidth_hz=0, share=1, maps=maps),)


def train_encoder_diarizer(
    embedder: NeuralEmbedder, recordings: Sequence[Recording], ambient: Sequence[Audio], seed: int
) -> Diarizer:
    """With too few speakers to learn what parts two voices, the shipped one serves better."""
    scout, rng = shipped_diarizer(), np.random.default_rng(seed)
    if len({recording.speaker for recording in recordings}) < _LEAST_TURN_SPEAKERS:
        return scout
    joined = JoinedEmbedder(embedder.front_end, (embedder, scout.embedder))
    backgrounds = [*made_up_backgrounds(rng), *ambient]
    fitted = fit_diarizer(scout.content, joined, recordings, backgrounds, rng, _TURNS)
    return EncoderDiarizer(**vars(fitted), scout=scout, least_scout_odds=_LEAST_SCOUT_ODDS)


def _embed(embedder: NeuralEmbedder, material: Material) -> list[Floats]:
    """Shifts are undone no better than in a case, so the back end learns to ignore the rest."""
    rng = np.random.default_rng(material.seed)
    return [
        embedder.embed(speech, np.rint([shift and rng.normal(shift, _SHIFT_ERROR)]))[0]
        for speech, shift, *_ in material.copies(pieces=1)
    ]


def _ladder(embedder: NeuralEmbedder, material: Material) -> list[Floats]:
    """A short piece at each shift of `LADDER`, unless it holds no speech."""
    rng = np.random.default_rng(material.seed)
    piece = augment.excerpt(material.recording.load(RATE, one_speaker=True), rng, _LADDER_SECONDS)
    if rng.random() < _LADDERS_BY_TELEPHONE:
        piece = augment.telephone(piece, rng)
    with suppress(RefusalError):
        return [embedder.embed(Speech(piece), LADDER)]
    return []
