"""Measures what an encoder needs to run in 8 bits, and whether it stands that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from voxtrace import batch
from voxtrace.arguments import Floats
from voxtrace.errors import InputError, naming
from voxtrace.speaker.back_end import unit
from voxtrace.speaker.band_training import Material
from voxtrace.speaker.eight_bits import Graph, Span
from voxtrace.speaker.encoder import NeuralEmbedder
from voxtrace.speaker.encoder_session import Session

_MOST_MATERIALS, _PIECE_FRAMES = 40, 400
_CHECKED_EVERY = 4
_LEAST_COSINE = 0.985
"""With the network as it came. Two recordings of one speaker differ some twenty times as much."""


def in_eight_bits(embedder: NeuralEmbedder, materials: Sequence[Material]) -> NeuralEmbedder:
    """The embedder with its `spans`; or as it is, if rounding would change what it hears."""

    def pieces_of(material: Material) -> list[Floats]:
        copies = ((x.passages(embedder.front_end), shift) for x, shift, *_ in material.copies(1))
        levels = (embedder.input.levels(next(own).samples, shift) for own, shift in copies)
        return [own[None, :_PIECE_FRAMES] for own in levels]

    sample = materials[:: len(materials) // _MOST_MATERIALS + 1]
    pieces = list(batch.each(pieces_of, sample, "Rounding the encoder", local=True))
    checked = [*chain(*pieces[::_CHECKED_EVERY])]
    del pieces[::_CHECKED_EVERY]
    if len(checked) < 2 or not (spans := _spans(embedder, [*chain(*pieces)])):
        return embedder
    rounded = replace(embedder, spans=spans)
    try:
        return rounded if _likeness(embedder, rounded, checked) >= _LEAST_COSINE else embedder
    except InputError:  # it ran as it came, so its graph is of a form that the rewriting breaks
        return embedder


def _spans(embedder: NeuralEmbedder, pieces: Sequence[Floats]) -> tuple[Span, ...]:
    """Those of the values around its convolutions, over (1, frames, filters) levels."""
    with naming(embedder.file.name):
        contents, names = Graph(embedder.file.read()).exposed()
    session, seen = Session(embedder.file.name, contents), defaultdict(list)
    for levels in pieces if names else ():
        for name, value in zip(names, session.values(names, embedder.input, levels), strict=True):
            channels = value.reshape(value.shape[1], -1)
            if channels.shape[1] > 1:  # past the pooling, nothing is left to gain
                seen[name].append((channels.min(), channels.max(), channels.mean(axis=1)))
    spans = []
    for name, own in seen.items():
        least, most, means = zip(*own, strict=True)
        spans.append(
            Span(name, float(min(0, *least)), float(max(0, *most)), np.mean(means, axis=0))
        )
    return tuple(spans)


def _likeness(first: NeuralEmbedder, second: NeuralEmbedder, pieces: Sequence[Floats]) -> float:
    """The mean cosine of their embeddings, without what all of those have in common."""
    exact, rounded = (
        unit(np.vstack([x.load().embeddings(x.input, levels) for levels in pieces]))
        for x in (first, second)
    )
    centre = exact.mean(axis=0)
    return float(np.vdot(unit(exact - centre), unit(rounded - centre)) / len(pieces))
