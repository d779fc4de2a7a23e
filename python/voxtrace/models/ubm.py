"""Trains a universal background model on cached features, in memory that they do not grow."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.records import built
from voxtrace.models.cache import Entry, FeatureCache
from voxtrace.models.kmeans import sample_size
from voxtrace.models.mixture import Mixture, check_size, em_steps, start_mixture

Shard = list[tuple[Entry, slice]]
"""The frames of one task. They do not depend on the workers, so neither does the model."""
_SHARD_FRAMES = 2**15


def train_ubm(
    cache: FeatureCache, n_components: int, *, iterations: int = 20, seed: int = 0
) -> Mixture:
    """Fit a mixture like `train_mixture`, reading the frames from disk in each iteration.

    Each iteration is saved in the cache, and the same call goes on from there after a stop.

    >>> from voxtrace.models.cache import cached_features
    >>> with cached_features(np.array, [[[0], [2]], [[50], [52]]]) as cache:
    ...     sorted(train_ubm(cache, 2).means.ravel().tolist())
    [1.0, 51.0]
    """
    iterations = arguments.integer("iterations", iterations, 0, 10_000)
    seed = arguments.seed(seed)
    widths = {entry.shape[1] for entry in cache.entries}
    if len(widths) != 1:
        found = f"found {sorted(widths)}" if widths else next(iter(cache.errors.values()), "none")
        raise InputError(f"training needs recordings with features of one width: {found}")
    count = check_size(n_components, widths.pop(), sum(entry.shape[0] for entry in cache.entries))
    job = repr((count, seed, [entry.path.name for entry in cache.entries]))
    checkpoint = cache.folder / f"{hashlib.sha1(job.encode()).hexdigest()}.safetensors"
    done, mixture, regularisation = _resume(checkpoint, iterations) or (
        0,
        *start_mixture(_sample(cache.entries, sample_size(count), seed), count, seed),
    )
    steps = em_steps(mixture, _shards(cache.entries), regularisation, _read)
    for step in range(done + 1, iterations + 1):
        mixture, _ = next(steps)
        progress = {"iterations": step, "mixture": mixture, "regularisation": regularisation}
        save_model(checkpoint, "checkpoint", progress)
    return mixture


def _resume(checkpoint: Path, iterations: int) -> tuple[int, Mixture, Doubles] | None:
    with suppress(InputError), opened_model(checkpoint, "checkpoint") as saved:
        if saved["iterations"] <= iterations:
            return saved["iterations"], built(Mixture, saved["mixture"]), saved["regularisation"]
    return None


def _sample(entries: list[Entry], size: int, seed: int) -> Floats:
    """Up to `size` frames: one at random from each of that many equal stretches."""
    starts = np.cumsum([0, *(entry.shape[0] for entry in entries)])
    edges = np.linspace(0, starts[-1], min(size, starts[-1]) + 1).round().astype(np.int64)
    picks = np.random.default_rng(seed).integers(edges[:-1], edges[1:])
    groups = zip(entries, np.split(picks, picks.searchsorted(starts[1:-1])), starts, strict=False)
    return np.vstack([entry.read(rows - start) for entry, rows, start in groups if len(rows)])


def _shards(entries: list[Entry]) -> list[Shard]:
    shards: list[Shard] = []
    room = 0
    for entry in entries:
        for start in range(0, entry.shape[0], _SHARD_FRAMES):
            if room <= 0:
                shards.append([])
                room = _SHARD_FRAMES
            shards[-1].append((entry, slice(start, start + _SHARD_FRAMES)))
            room -= entry.shape[0] - start
    return shards


def _read(shard: Shard) -> Floats:
    return np.vstack([entry.read(rows) for entry, rows in shard])
