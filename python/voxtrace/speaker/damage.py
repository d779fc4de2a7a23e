"""Learns how much of a voice's embedding its surroundings have destroyed.

A noise suppressor leaves quiet pauses, so no measure of the audio shows what it took. But it moves
the embedding along the directions that NAP removes, as noise and rooms do, and that can be read.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Floats
from voxtrace.models.descent import Descent
from voxtrace.speaker.back_end import BackEnd, Prints

_HIDDEN, _BATCH, _PASSES = (96, 32), 256, 20
_ROWS_AT_ONCE = 512
_FEWEST_ROWS = 2000
"""With fewer, the network would learn the speakers."""


def with_damage(back_end: BackEnd, rows: Floats, originals: NDArray[np.intp]) -> BackEnd:
    """Teach a back end from embeddings, and for each the row of the speech that it is a copy of."""
    if not back_end.subspace or len(rows) < _FEWEST_ROWS:
        return back_end
    parts = [
        back_end.prints(rows[i : i + _ROWS_AT_ONCE]) for i in range(0, len(rows), _ROWS_AT_ONCE)
    ]
    prints, rng = Prints.joined(parts), np.random.default_rng(0)
    kept = np.einsum("ij,ij->i", prints.codes, prints.codes[originals], dtype=np.int32)
    lost = (1 - kept * prints.scales * prints.scales[originals]).astype(np.float32)
    inputs = (prints.inner or prints).standardised()
    descent = Descent([inputs.shape[1], *_HIDDEN, 1], _PASSES * len(rows) // _BATCH, rng, 3e-3, 1.0)
    for chosen in rng.integers(len(rows), size=(descent.steps, _BATCH)):
        *layers, guesses = descent.network.layers(inputs[chosen])
        descent.step(layers, (guesses - lost[chosen, None]) / np.float32(_BATCH))
    return replace(back_end, subspace=replace(back_end.subspace, damage=descent.network))
