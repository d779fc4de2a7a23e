"""Gaussian mixtures with diagonal covariances: scoring, statistics, EM and MAP adaptation."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace import _native, arguments, batch, limits
from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.models.kmeans import kmeans
from voxtrace.models.shortlists import ShortlistedComponents
from voxtrace.progress import track

MIN_VARIANCE = 1e-30


@dataclass(frozen=True, eq=False)
class Statistics:
    """Sums over frames, weighted by each component's posterior. Those of one mixture add with `+`.

    `counts` is (components,). `first` and `second` are (components, dimensions): the sums of
    `frame - mean` and of its square, about each component's own mean. `log_likelihood` is the sum
    over all frames, in nats.
    """

    counts: Doubles
    first: Doubles
    second: Doubles | None = None
    log_likelihood: float = 0.0

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.counts + other.counts,
            self.first + other.first,
            None if self.second is None or other.second is None else self.second + other.second,
            self.log_likelihood + other.log_likelihood,
        )

    def maximise(self, means: NDArray[Any], regularisation: float | Doubles) -> "Mixture":
        """The M-step of EM, given the means that the sums were taken about.

        `regularisation` is added to each variance. An emptied component stays where it was.
        """
        if self.second is None:
            raise InputError("an EM step needs statistics with second_order=True")
        counts = self.counts[:, None] + 10 * np.finfo(means.dtype).eps
        step = self.first / counts
        variances = np.maximum(self.second / counts - step**2, 0) + regularisation
        return Mixture(counts[:, 0] / counts.sum(), (means + step).astype(means.dtype), variances)


@dataclass(frozen=True, eq=False)
class Mixture:
    """A mixture of (components,) weights and (components, dimensions) means and variances.

    It works in float32 if `means` is float32, and otherwise in float64. Methods take frames as
    (frames, dimensions).

    >>> ubm = Mixture([0.5, 0.5], [[0.0], [10.0]], [[1.0], [1.0]])
    >>> ubm.adapt([[12.0]], relevance=1).means.tolist()
    [[0.0], [11.0]]
    """

    weights: NDArray[Any]
    means: NDArray[Any]
    variances: NDArray[Any]

    def __post_init__(self) -> None:
        dtype = arguments.float_type(arguments.numeric("means", self.means))
        for name, ndim in (("weights", 1), ("means", 2), ("variances", 2)):
            # Squares of the largest frames are legitimate variances.
            values = arguments.numeric(name, getattr(self, name))
            arguments.array(name, values * 1e-13 if name == "variances" else values, ndim, dtype)
            values = np.array(values, dtype, order="C")
            values.flags.writeable = False
            object.__setattr__(self, name, values)
        check_size(*self.means.shape)
        if self.variances.shape != self.means.shape or len(self.weights) != len(self.means):
            shapes = ", ".join(f"{name} {x.shape}" for name, x in vars(self).items())
            raise InputError(f"the shapes of a mixture do not agree: {shapes}")
        if self.weights.min() < 0 or abs(self.weights.sum(dtype=np.float64) - 1) > 1e-4:
            raise InputError("weights must not be negative, and must sum to 1")
        if self.variances.min() < MIN_VARIANCE:
            raise InputError(
                f"variances must be at least {MIN_VARIANCE:g}; if a component has collapsed, "
                "use fewer components or more regularisation (reg_covar)"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Mixture, (self.weights, self.means, self.variances)

    @cached_property
    def kl_scale(self) -> Floats:
        """sqrt(weight) / sigma, which makes dot products of means the KL kernel."""
        scale: Floats = np.sqrt(self.weights[:, None] / self.variances).astype(np.float32)
        return scale

    def log_likelihood(self, frames: ArrayLike) -> NDArray[Any]:
        """The (frames,) log densities, in nats."""
        checked = self._frames(frames)
        self._packed.log_likelihoods(checked, out := np.empty(len(checked), checked.dtype))
        return out

    def posteriors(self, frames: ArrayLike) -> NDArray[Any]:
        """The (frames, components) probability that each component made each frame."""
        checked = self._frames(frames)
        arguments.within_memory("the posteriors", len(checked) * len(self.weights))
        out = np.empty((len(checked), len(self.weights)), checked.dtype)
        self._packed.posteriors(checked, out)
        return out

    def labels(self, frames: ArrayLike) -> NDArray[np.int64]:
        """The (frames,) likeliest components."""
        checked = self._frames(frames)
        self._packed.labels(checked, out := np.empty(len(checked), np.int64))
        return out

    def statistics(self, frames: ArrayLike, *, second_order: bool = False) -> Statistics:
        """The sufficient statistics of `frames`. Only EM needs the second order."""
        return Statistics(*self._packed.statistics(self._frames(frames), bool(second_order)))

    def window_statistics(self, frames: ArrayLike, windows: NDArray[np.intp]) -> list[Statistics]:
        """Those of each (first, end) of `windows`. However they overlap, a frame is scored once."""
        checked, edges = self._frames(frames), np.unique(windows)
        nothing = Statistics(np.zeros(len(self.weights)), np.zeros(self.means.shape))
        pieces = [self.statistics(checked[a:b]) for a, b in itertools.pairwise(edges)]
        return [sum(pieces[first:end], nothing) for first, end in edges.searchsorted(windows)]

    def adapt(self, frames: ArrayLike | Statistics, relevance: float = 16.0) -> "Mixture":
        """This mixture with its means moved to their MAP estimates for `frames`."""
        offsets = self._offsets(frames, relevance, np.ones(self.means.shape, np.float32))
        return Mixture(self.weights, self.means + offsets.reshape(self.means.shape), self.variances)

    def supervector(self, frames: ArrayLike | Statistics, relevance: float = 16.0) -> Floats:
        """The (components * dimensions,) MAP means, less this mixture's, times `kl_scale`."""
        return self._offsets(frames, relevance, self.kl_scale)

    @cached_property
    def _packed(self) -> "_native.gmm.Packed":
        return _native.gmm.Packed(self.weights, self.means, self.variances)

    def _frames(self, frames: ArrayLike) -> NDArray[Any]:
        checked = arguments.array("frames", frames, 2, self.means.dtype)
        if checked.shape[1] != self.means.shape[1]:
            raise InputError(f"frames must have {self.means.shape[1]} columns, not {checked.shape}")
        return checked

    def _offsets(self, frames: ArrayLike | Statistics, relevance: float, scale: Floats) -> Floats:
        sums = frames if isinstance(frames, Statistics) else self.statistics(frames)
        return _native.kernel.supervector(
            np.require(sums.counts, np.float64, ["C", "A"]),
            np.require(sums.first, np.float64, ["C", "A"]),
            scale,
            arguments.number("relevance", relevance, 0),
        )


def check_size(n_components: object, dimensions: int = 1, frames: int | None = None) -> int:
    """Return `n_components` if a mixture of that size is within the limits, and can be trained."""
    count = arguments.integer("n_components", n_components, 1, limits.MAX_COMPONENTS)
    most = min(limits.MAX_DIMENSIONS, limits.MAX_MIXTURE_VALUES // count)
    arguments.integer(f"the dimensions of {count} components", dimensions, 1, most)
    if frames is not None and frames < count:
        raise InputError(f"{frames} frames cannot train {count} components; use fewer components")
    return count


def from_centres(
    frames: NDArray[Any], centres: NDArray[Any], regularisation: float | Doubles
) -> Mixture:
    """The mixture in which each component is fitted to the frames nearest to one centre."""
    sums = Statistics(*_native.gmm.Packed.centres(centres).statistics(frames, True))
    return sums.maximise(centres, regularisation)


def start_mixture(frames: ArrayLike, n_components: int, seed: int) -> tuple[Mixture, Doubles]:
    """A float32 k-means start for EM, and the regularisation that suits the frames' spread."""
    checked = arguments.array("frames", frames, 2)
    count = check_size(n_components, checked.shape[1], len(checked))
    rng = np.random.RandomState(arguments.seed(seed))
    variance = checked[:: len(checked) // 50_000 + 1].var(axis=0, dtype=np.float64)
    # Without a floor, digital silence would take a component of unbounded likelihood.
    regularisation = 1e-3 * np.where(variance > 1e-20, variance, 1e-3)
    return from_centres(checked, kmeans(checked, count, rng, 10), regularisation), regularisation


def train_mixture(
    frames: ArrayLike, n_components: int, *, iterations: int = 20, seed: int = 0
) -> Mixture:
    """Fit a float32 mixture to (frames, dimensions) by k-means, then `iterations` of EM.

    A thousandth of each dimension's overall variance is added to the components' variances.

    >>> sorted(train_mixture([[0], [2], [50], [52]], 2).means.ravel().tolist())
    [1.0, 51.0]
    """
    checked = arguments.array("frames", frames, 2)
    count = arguments.integer("iterations", iterations, 0, 10_000)
    mixture, regularisation = start_mixture(checked, n_components, seed)
    steps = em_steps(mixture, [checked], regularisation)
    for _ in track(range(count), "EM", count):
        mixture, _ = next(steps)
    return mixture


def em_steps(
    mixture: Mixture,
    shards: Sequence[Any],
    regularisation: float | Doubles,
    read: Callable[[Any], NDArray[Any]] = np.asarray,
) -> Iterator[tuple[Mixture, float]]:
    """Run EM without end on the frames that `read` gives for each of `shards`.

    It yields each new mixture, with the frames' total log-likelihood under the one before.
    """
    for step in itertools.count(1):
        sums = reduce(add, batch.each(partial(_e_step, mixture, read), shards, f"EM {step}"))
        mixture = sums.maximise(mixture.means, regularisation)
        yield mixture, sums.log_likelihood


def pruned_em_steps(
    mixture: Mixture, frames: NDArray[Any], regularisation: float | Doubles
) -> Iterator[tuple[Mixture, float]]:
    """Like `em_steps` on checked frames, but most steps score only a shortlist of components."""
    listed = ShortlistedComponents(frames, mixture.weights, mixture.means, mixture.variances)
    while True:
        sums = Statistics(*listed.statistics(mixture.weights, mixture.means, mixture.variances))
        mixture = sums.maximise(mixture.means, regularisation)
        yield mixture, sums.log_likelihood


def _e_step(mixture: Mixture, read: Callable[[Any], NDArray[Any]], shard: Any) -> Statistics:
    return mixture.statistics(read(shard), second_order=True)
