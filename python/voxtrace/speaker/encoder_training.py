"""Fits the back end of a neural encoder. The network itself never changes."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from voxtrace import batch
from voxtrace.arguments import Floats
from voxtrace.speaker.back_end import BackEnd
from voxtrace.speaker.band_training import Material, numbered_speakers
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.encoder_band import EncoderBand
from voxtrace.speaker.scorer import Band

_MOST_MATERIALS = 800
_SHIFT_ERROR = 0.5
"""In semitones: the spread of what the voice model leaves of a shift."""


def train_encoder_bands(
    materials: Sequence[Material], unheard: Sequence[Collection[str]], embedder: NeuralEmbedder
) -> Iterator[tuple[Band, ...]]:
    """For each group of speakers to leave out, the one band. Each copy is embedded once."""
    sample = materials[:: len(materials) // _MOST_MATERIALS + 1]
    vectors = list(batch.each(partial(_embed, embedder), sample, "Embedding"))
    for speakers in unheard:
        parts = [
            [] if material.recording.speaker in speakers else own
            for material, own in zip(sample, vectors, strict=True)
        ]
        groups = numbered_speakers(sample, parts)
        back_end = BackEnd.fit_whitened(np.array([*chain(*parts)]), groups)
        yield (EncoderBand(embedder, back_end, least_bandwidth_hz=0, share=1),)


def _embed(embedder: NeuralEmbedder, material: Material) -> list[Floats]:
    """Shifts are undone no better than in a case, so the back end learns to ignore the rest."""
    rng = np.random.default_rng(material.seed)
    return [
        embedder.embed(speech, np.rint([shift and rng.normal(shift, _SHIFT_ERROR)]))[0]
        for speech, shift, *_ in material.copies(pieces=1)
    ]
