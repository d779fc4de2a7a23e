"""Turns several channels into one, and notices when they hold different speakers."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import RefusalError

FRAME_SECONDS = 0.05
_LEAST_FRAMES = 10
# A voice reaches a far microphone, and rings in the room, within this many frames.
_ECHO_FRAMES = 6
_LEAST_SEPARATION_DB = 12.0
_MOST_CORRELATION = 0.5


def mixed(blocks: Iterable[Floats], frame: int, one_speaker: bool) -> Iterator[Floats]:
    """Average blocks of shape (channels, samples), inverting a channel that would cancel the rest.

    With `one_speaker`, the last block is followed by a refusal if the channels' speakers differ.
    """
    inverted, levels = dict[int, bool](), []
    for block in blocks:
        total: Floats = block[0].copy()
        for index, channel in enumerate(block[1:]):
            # Spaced microphones correlate weakly either way, and must not flip back and forth.
            if abs(agreement := _correlation(total, channel)) > _MOST_CORRELATION:
                inverted[index] = agreement < 0
            total += -channel if inverted.get(index) else channel
        yield total / np.float32(len(block))
        if one_speaker:
            count = block.shape[1] // frame
            levels.append(block[:, : count * frame].reshape(len(block), count, frame).std(axis=2))
    if levels and _hold_different_speakers(np.concatenate(levels, axis=1)):
        raise RefusalError(
            f"its {len(block)} channels seem to hold different speakers; choose one with "
            f"--channel (0 to {len(block) - 1})"
        )


def _hold_different_speakers(levels: Floats) -> bool:
    """Whether the RMS of some two channels, (channels, frames), does not rise and fall together.

    One voice gives every microphone the same envelope, apart from gain, delay and reverberation.
    Two voices give unrelated envelopes or, under crosstalk, turns in which each channel leads.
    """
    if levels.shape[1] < 2 * _LEAST_FRAMES or not levels.any():
        return False
    relative = levels.astype(np.float64) / levels.max()
    decibels = 20 * np.log10(np.maximum(relative, 1e-5))
    floor = np.quantile(decibels, 0.05, axis=1, keepdims=True)
    top = np.sort(decibels)[:, -_LEAST_FRAMES, None]
    active = (decibels > floor + 10) & (decibels > np.maximum(top - 20, top.max() - 45))
    live = np.flatnonzero(active.sum(axis=1) >= _LEAST_FRAMES)
    lags = range(-_ECHO_FRAMES, _ECHO_FRAMES + 1)
    return any(
        _lead(decibels[a], decibels[b], active[a]) + _lead(decibels[b], decibels[a], active[b])
        > _LEAST_SEPARATION_DB
        or all(_correlation(relative[a], np.roll(relative[b], n)) < _MOST_CORRELATION for n in lags)
        for a, b in combinations(live, 2)
    )


def _lead(level: Doubles, other: Doubles, active: NDArray[np.bool_]) -> float:
    """By how many decibels a channel, at its best, tops all that the other held around then."""
    padded = np.pad(other, _ECHO_FRAMES, mode="edge")
    nearby = np.lib.stride_tricks.sliding_window_view(padded, 2 * _ECHO_FRAMES + 1).max(axis=1)
    leads = np.sort((level - nearby)[active])
    return float(leads[-max(_LEAST_FRAMES // 2, len(leads) // 100)])


def _correlation(first: Floats | Doubles, second: Floats | Doubles) -> float:
    a, b = first - first.mean(), second - second.mean()
    # einsum, because BLAS would start threads whose number could change the rounding.
    ab, aa, bb = (float(np.einsum("i,i", x, y)) for x, y in ((a, b), (a, a), (b, b)))
    return ab / float(np.sqrt(aa * bb)) if aa * bb else 0.0
