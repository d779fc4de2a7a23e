"""Fitting the formant MLP of Zhang and Guan, by L-BFGS."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from voxtrace import arguments, batch, limits
from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.audio import Audio
from voxtrace.io.recording import as_audio, named
from voxtrace.models.contract import as_list, seed_of
from voxtrace.models.network import Network
from voxtrace.papers.formant_mlp import N_FEATURES, FormantMlp, frame_features
from voxtrace.papers.perceptron import Perceptron

R = TypeVar("R")

TRAINING_FRAMES = 16_000
"""L-BFGS reads every frame at every step. More of them cost time and gain next to nothing."""
_ACTIVATIONS = {"sigmoid": "sigmoid", "logistic": "sigmoid", "tanh": "tanh", "relu": "relu"}


def fit_formant_mlp(
    recordings: Iterable[Any],
    is_female: ArrayLike,
    *,
    hidden_layer_sizes: int | Sequence[int] = (32, 32),
    activation: str = "relu",
    max_iter: int = 1000,
    alpha: float = 1e-4,
    random_state: Any = 0,
) -> FormantMlp:
    """Fit the paper's classifier to paths, `Recording`s or `Audio`, and a true or false for each.

    `activation` is "sigmoid", "tanh" or "relu", and `alpha` the L2 penalty. Every recording gives
    an equal share of about 16,000 frames, and the result is for equal priors.

    >>> from voxtrace.io import examples
    >>> paths = [examples.folder() / f"{name}-1.opus" for name in ("cori", "john")]
    >>> model = fit_formant_mlp(paths, [True, False], max_iter=30)
    >>> model.p_female(as_audio(paths[0])) > 0.5
    True
    """
    sources, labels = as_list(recordings), arguments.array("is_female", is_female, 1)
    if len(labels) != len(sources) or set(labels.tolist()) != {0, 1}:
        raise InputError("is_female needs a true or false for each recording, and some of both")
    steps = [arguments.integer("max_iter", max_iter, 1, 10**6)]
    classifier = untrained(hidden_layer_sizes, activation, alpha, seed_of(random_state))
    work = partial(measured, partial(spread_frames, frames_each(len(sources))))
    frames = list(batch.each(work, sources, "Formants"))
    with fitting_repeatably():
        return next(checkpoints(classifier, frames, labels == 1, steps))


def measured(measure: Callable[[Audio], R], source: Any) -> R:
    """Load a recording and measure it. Errors name the recording."""
    with named(source):
        return measure(as_audio(source))


def frames_each(recordings: int) -> int:
    """How many frames each of so many recordings gives to training."""
    return -(-TRAINING_FRAMES // recordings)


def spread_frames(most: int, audio: Audio) -> Floats:
    """At most `most` rows of `frame_features`, evenly spread over the recording."""
    frames = frame_features(audio)
    return frames[spread(len(frames), most)]


def spread(count: int, most: int) -> NDArray[np.intp]:
    """At most `most` evenly spaced indices under `count`."""
    taken = min(count, most)
    return (2 * np.arange(taken) + 1) * count // (2 * taken)


def untrained(layers: int | Sequence[int], activation: str, alpha: float, seed: int) -> Perceptron:
    """A classifier with these settings, once they are checked."""
    widths = layers if isinstance(layers, Sequence | np.ndarray) else [layers]
    sizes = [arguments.integer("hidden_layer_sizes", width, 1) for width in widths]
    weights = sum((a + 1) * b for a, b in pairwise([N_FEATURES, *sizes, 1]))
    if weights > limits.MAX_MLP_WEIGHTS or sum(sizes) > limits.MAX_MLP_UNITS:
        raise InputError(
            f"hidden_layer_sizes gives {sum(sizes)} units and {weights} weights; the limits are "
            f"{limits.MAX_MLP_UNITS} and {limits.MAX_MLP_WEIGHTS}"
        )
    name = _ACTIVATIONS[arguments.choice("activation", activation, _ACTIVATIONS)]
    return Perceptron([N_FEATURES, *sizes], name, arguments.number("alpha", alpha, 0, 1e12), seed)


def fitting_repeatably() -> AbstractContextManager[Any]:
    """One BLAS thread makes the result repeatable."""
    limit: AbstractContextManager[Any] = threadpool_limits(1, "blas")
    return limit


def checkpoints(
    classifier: Perceptron,
    frames: Sequence[Floats],
    is_female: ArrayLike,
    iterations: Sequence[int],
) -> Iterator[FormantMlp]:
    """Fit to each recording's frames, and yield the model after each count of `iterations`."""
    rows = np.concatenate(frames, dtype=np.float64)
    labels = np.repeat(is_female, [len(own) for own in frames])
    mean, deviation = rows.mean(axis=0), np.maximum(rows.std(axis=0), 1e-3)
    standard = (rows - mean) / deviation
    for done, wanted in pairwise([0, *iterations]):
        classifier.fit(standard, labels, wanted - done)
        weights, biases = classifier.layers()
        # The first layer takes over the standardisation, and the last sheds the training prior.
        weights[0] = weights[0] / deviation[:, None]
        biases[0] = biases[0] - mean @ weights[0]
        biases[-1] = biases[-1] - np.log(labels.mean() / (1 - labels.mean()))
        layers = [tuple(values.astype(np.float32) for values in part) for part in (weights, biases)]
        yield FormantMlp(frame_features, Network(layers[0], layers[1], classifier.activation))
