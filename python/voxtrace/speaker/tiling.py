"""Scores any list of pairs through matrix products of a bounded size."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from voxtrace.arguments import Doubles

T = TypeVar("T")
Indices = NDArray[np.intp]

_TILE_ROWS = 768


def tiled_scores(
    gather: Callable[[Indices], T],
    against: Callable[[T, T], NDArray[Any]],
    rows: Indices,
    known: Indices,
    questioned: Indices,
    kinds: tuple[int, ...] = (),
) -> Doubles:
    """`against` scores all of one gathering of recordings with all of another.

    `rows` says how much room each recording takes in one. If `against` gives several kinds of
    score, `kinds` is the shape of its leading axes.
    """
    scores = np.empty((*kinds, len(known)))
    for trials, left in _tiles(known, rows):
        gathered = gather(left)
        for inner, right in _tiles(questioned[trials], rows):
            tile, chosen = against(gathered, gather(right)), trials[inner]
            places = left.searchsorted(known[chosen]), right.searchsorted(questioned[chosen])
            scores[..., chosen] = tile[..., *places]
    return scores


def _tiles(indices: Indices, rows: Indices) -> list[tuple[Indices, Indices]]:
    """Groups of positions in `indices`, each with its distinct values, of a bounded size."""
    used = np.bincount(indices, minlength=len(rows)) > 0
    tile_of = (np.cumsum(rows * used) // _TILE_ROWS).astype(np.uint16)
    order = np.argsort(tile_of[indices], kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(tile_of[indices])))
    return [(g, np.flatnonzero(used & (tile_of == i))) for i, g in enumerate(groups) if len(g)]
