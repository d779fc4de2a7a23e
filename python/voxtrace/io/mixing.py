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
_AUDIBLE_DB = 45
# The channel is chosen anew for each span, which is 7 s of stereo at 48 kHz, if one is clearer.
_SPAN_VALUES = 5 * 2**17
_SPANS_JUDGED = 4
_CLEARER_DB = 3.0


def averaged(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Average blocks of shape (channels, samples), inverting any that would cancel the rest."""
    inverted = dict[int, bool]()
    for block in blocks:
        total: Floats = block[0].copy()
        for index, channel in enumerate(block[1:]):
            # Spaced microphones correlate weakly either way, and must not flip back and forth.
            if abs(agreement := _correlation(total, channel)) > _MOST_CORRELATION:
                inverted[index] = agreement < 0
            total += -channel if inverted.get(index) else channel
        yield total / np.float32(len(block))


def clearest(blocks: Iterable[Floats], frame: int) -> Iterator[Floats]:
    """One speaker's voice from blocks of shape (channels, samples), then a refusal if it is not.

    It takes one channel, because a sum of two that differ by a delay has notches in its spectrum.
    """
    levels, chosen = list[Floats](), 0
    for span in _spans(blocks):
        levels += [_frame_levels(block, frame) for block in span]
        clarity = _speech_over_noise(np.concatenate(levels[-_SPANS_JUDGED * len(span) :], axis=1))
        if clarity.max() > clarity[chosen] + _CLEARER_DB:
            chosen = int(clarity.argmax())
        yield from (block[chosen].copy() for block in span)
    if levels and _hold_different_speakers(np.concatenate(levels, axis=1)):
        raise RefusalError(
            f"its {len(levels[0])} channels seem to hold different speakers; choose one with "
            f"--channel (0 to {len(levels[0]) - 1})"
        )


def _spans(blocks: Iterable[Floats]) -> Iterator[list[Floats]]:
    span: list[Floats] = []
    for block in blocks:
        span.append(block)
        if sum(held.size for held in span) >= _SPAN_VALUES:
            yield span
            span.clear()
    if span:
        yield span


def _frame_levels(block: Floats, frame: int) -> Floats:
    """The RMS about the mean in each whole frame of each channel: shape (channels, frames)."""
    count = block.shape[1] // frame
    levels: Floats = block[:, : count * frame].reshape(len(block), count, frame).std(axis=2)
    return levels


def _speech_over_noise(levels: Floats) -> Doubles:
    """For each channel, the decibels from its pauses to its loud frames."""
    if levels.shape[1] < _LEAST_FRAMES or not levels.any():
        return np.zeros(len(levels))
    _, floor, top = _decibels(levels)
    # A channel that is digitally silent between faint sounds is not the clearest.
    clarity: Doubles = (top - np.maximum(floor, top.max() - _AUDIBLE_DB))[:, 0]
    return clarity


def _decibels(levels: Floats) -> tuple[Doubles, Doubles, Doubles]:
    """Each frame under the loudest, and as columns the channels' noise floors and loud frames."""
    decibels = 20 * np.log10(np.maximum(levels.astype(np.float64) / levels.max(), 1e-5))
    floor = np.quantile(decibels, 0.05, axis=1, keepdims=True)
    return decibels, floor, np.sort(decibels)[:, -_LEAST_FRAMES, None]


def _hold_different_speakers(levels: Floats) -> bool:
    """Whether the RMS of some two channels, (channels, frames), does not rise and fall together.

    One voice gives every microphone the same envelope, apart from gain, delay and reverberation.
    Two voices give unrelated envelopes or, under crosstalk, turns in which each channel leads.
    """
    if levels.shape[1] < 2 * _LEAST_FRAMES or not levels.any():
        return False
    decibels, floor, top = _decibels(levels)
    relative = levels.astype(np.float64) / levels.max()
    active = (decibels > floor + 10) & (decibels > np.maximum(top - 20, top.max() - _AUDIBLE_DB))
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
