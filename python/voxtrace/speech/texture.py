"""Measures of what sets one voice apart from music, a crowd and noise.

A voice's harmonics glide, and all together, while notes hold still. Its level and its spectral
shape change with each syllable, which the many voices of a crowd even out. Only the telephone
band is used. Model files depend on these formulas, so they never change.
"""

from functools import cache

import numpy as np

from voxtrace import _native
from voxtrace.arguments import Floats
from voxtrace.dsp.cepstra import power_spectrogram
from voxtrace.dsp.products import matmul
from voxtrace.speech.front_end import RATE

CELL_SECONDS = 0.2
_FRAME_MS, _CELL_FRAMES = 64, 8
_HOP_MS = 1000 * CELL_SECONDS / _CELL_FRAMES
_BIN_HZ = 1000 / _FRAME_MS
_BINS = np.arange(8, 218)
"""125 to 3,400 Hz."""
_ZONES, _BANDS = 3, 14
"""Equal parts of those bins: for the harmonics, and for the spectral shape."""
_STEADY_LAGS, _CHANGE_LAGS = (2, 4, 8, 16), (2, 5, 10)
"""In frames: from a fraction of a syllable to a long note."""
_CONTEXT = ((0, 1), (-2, 0), (1, 3), (-7, 0), (1, 8))
"""Spans of cells around each. The two sides stay apart, so that a change is placed well."""
_SILENCE = 1e-2
"""Audio with no louder cell, at a peak of 1, is all silent."""
_TINY = np.float32(1e-12)


def textures(samples: Floats) -> tuple[Floats, Floats]:
    """For audio at 16 kHz, a row of measures for each `CELL_SECONDS`, rounded up.

    Also returns each cell's level, in decibels from the loudest.
    """
    cell = round(CELL_SECONDS * RATE)
    cells, lead = -(-len(samples) // cell), round((_FRAME_MS - _HOP_MS) / 2000 * RATE)
    padded = np.zeros(cells * cell + 2 * lead, np.float32)
    np.divide(samples, np.ptp(samples) or 1, out=padded[lead : lead + len(samples)])
    grid = {"frame_ms": _FRAME_MS, "hop_ms": _HOP_MS}
    power = power_spectrogram(padded, RATE, preemphasis=0.9, window="hann", **grid)
    bands = matmul(power, _band_sums(power.shape[1])) + _TINY * len(_BINS) / _BANDS
    measures = np.hstack([*_of_harmonics(power), *_of_envelope(bands)], dtype=np.float32)
    totals = bands.sum(axis=1, keepdims=True)
    levels = totals.reshape(cells, _CELL_FRAMES).sum(axis=1)
    return _pooled(measures, np.sqrt(totals)), 10 * np.log10(levels / max(levels.max(), _SILENCE))


def _of_harmonics(power: Floats) -> list[Floats]:
    """In each zone: how far peaks stand out, how long they stay, and whether they glide as one."""
    peaks, sums = _native.spectral.peak_sums(power, (_BINS[0], len(_BINS)), _ZONES, _STEADY_LAGS)
    loudness, strength, change, steepness, along, *products = sums.transpose(1, 0, 2)
    strength, change, steepness = strength + _TINY, change + _TINY, steepness + _TINY
    measures = [3 * np.sqrt(strength / loudness)]
    for lag, product in zip(_STEADY_LAGS, products, strict=True):
        measures.append(2 * product / np.sqrt(np.multiply(*_apart(strength, lag))))
    # A glide moves each peak in proportion to its frequency, so the change follows the slope.
    glide = 2 * along / np.sqrt(change * steepness)
    speed = np.tanh(200 * np.abs(along) / steepness)
    comb = matmul(peaks, _combs()).max(axis=1) / np.sqrt(strength.sum(axis=1))
    return [*measures, np.abs(glide), glide[:, 1:] * glide[:, :-1], speed, comb[:, None] / 3]


def _of_envelope(bands: Floats) -> list[Floats]:
    """How fast the level and the shape change, and how deep the dips between syllables are."""
    total = bands.sum(axis=1, keepdims=True)
    around = _around(total, -20, 21)
    level = np.log(total / around + 1e-3) / 2
    shape = np.log(bands + 3e-3 * total + 1e-4 * around)
    shape -= shape.mean(axis=1, keepdims=True)
    measures = [level, np.abs(level)]
    for lag in _CHANGE_LAGS:
        rise, turn = np.subtract(*_apart(level, lag)[::-1]), np.subtract(*_apart(shape, lag))
        # Formants move whole regions of the spectrum; a new note moves single bands.
        broad = turn[:, :-2] + turn[:, 1:-1] + turn[:, 2:]
        sizes = (np.abs(x).mean(axis=1, keepdims=True) for x in (turn, broad / 3))
        measures += [rise.clip(0, 2), (-rise).clip(0, 2), *sizes]
    return measures


def _pooled(measures: Floats, weights: Floats) -> Floats:
    """Means over `_CONTEXT`, both plain and by amplitude, which hides faint music under speech."""
    rows = np.hstack([measures, measures * weights, weights], dtype=np.float64)
    cells = rows.reshape(-1, _CELL_FRAMES, rows.shape[1]).mean(axis=1)
    means = np.stack([_around(cells, *span) for span in _CONTEXT], axis=1)
    means[:, :, measures.shape[1] : -1] /= means[:, :, -1:]
    means[:, :, -1] = np.log(means[:, :, -1] / means[:, :, -1].max(axis=1, keepdims=True) + 0.01)
    return means.reshape(len(cells), -1).astype(np.float32)


def _around(rows: Floats, start: int, stop: int) -> Floats:
    """For each row, the mean of those from `start` to `stop` places on, as far as they exist."""
    totals = np.zeros((len(rows) + 1, rows.shape[1]))
    np.cumsum(rows, axis=0, dtype=np.float64, out=totals[1:])
    places = np.arange(len(rows))
    first, end = (places + start).clip(0, len(rows) - 1), (places + stop).clip(1, len(rows))
    return np.asarray((totals[end] - totals[first]) / (end - first)[:, None] + 1e-20, rows.dtype)


def _apart(rows: Floats, lag: int) -> tuple[Floats, Floats]:
    """For each row, two that lie `lag` apart around it."""
    earlier = np.arange(len(rows)) - lag // 2
    return rows.take(earlier, 0, mode="clip"), rows.take(earlier + lag, 0, mode="clip")


@cache
def _band_sums(bins: int) -> Floats:
    weights = np.zeros((bins, _BANDS), np.float32)
    weights[_BINS, np.arange(_BANDS).repeat(len(_BINS) // _BANDS)] = 1
    return weights


@cache
def _combs() -> Floats:
    """The harmonics up to 1,500 Hz of each F0 that a voice may have."""
    hertz, fundamentals = _BIN_HZ * _BINS[:, None], np.geomspace(60, 500, 96)
    return np.asarray(np.cos(2 * np.pi * hertz / fundamentals) * (hertz < 1500), np.float32)
