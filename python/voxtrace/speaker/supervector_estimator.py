"""From recordings to GMM supervectors."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from voxtrace import arguments, batch
from voxtrace.arguments import Floats
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike
from voxtrace.models.cache import Entry, FeatureCache, cached_features
from voxtrace.models.contract import as_list, our_errors, seed_of
from voxtrace.models.mixture import Mixture, check_size
from voxtrace.models.ubm import train_ubm
from voxtrace.speech.front_end import PRESETS, FrontEnd, Preset


class Supervectors(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Trains a universal background model (UBM), and gives each recording its KL supervector.

    A recording is a path, a `Recording`, an `Audio`, or your own (frames, dimensions) features.
    `preset` chooses the features, and `n_components` and the MAP `relevance` unless you give them:
    "default" has 256 and 4, and "xing2010" 1,024 and 16. Training streams from disk; name a `cache`
    folder to keep the features and to resume after a stop. With `errors="skip"`, `fit` leaves out
    unusable recordings and puts their errors in `skipped_`, by position. The model is `ubm_`.

    >>> features = np.random.default_rng(0).normal(size=(6, 100, 3))
    >>> Supervectors(n_components=4).fit_transform(features).shape
    (6, 12)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        relevance: float | None = None,
        preset: str = "default",
        iterations: int = 20,
        random_state: Any = 0,
        cache: PathLike | None = None,
        errors: str = "raise",
    ) -> None:
        self.n_components = n_components
        self.relevance = relevance
        self.preset = preset
        self.iterations = iterations
        self.random_state = random_state
        self.cache = cache
        self.errors = errors

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Train the UBM on a list of recordings."""
        with self.fitting(X):
            return self

    def transform(self, X: Iterable[Any]) -> Floats:
        """The (recordings, components * dimensions) supervectors, centred on the UBM."""
        with our_errors():
            check_is_fitted(self)
        return self._stack(self.front_end_, as_list(X))

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Floats:
        """`fit`, then the supervectors of the recordings that it used, reading each file once."""
        with self.fitting(X) as cache:
            return self._stack(Entry.read, cache.entries)

    @contextmanager
    def fitting(self, X: Iterable[Any], trained: Self | None = None) -> Iterator[FeatureCache]:
        """Fit, or take over a `trained` model, and keep the features until the block ends."""
        preset = self._settings(trained)
        with cached_features(preset.front_end, as_list(X), self.cache) as cache:
            if self.errors == "raise":
                cache.complete()
            self.ubm_: Mixture = trained.ubm_ if trained else self._train(cache, preset)
            self.front_end_: FrontEnd = preset.front_end
            self.relevance_: float = preset.relevance
            self.skipped_ = cache.errors
            yield cache

    def save(self, path: PathLike) -> None:
        """Write the UBM and its feature settings as a safetensors file."""
        save_model(path, "ubm", *self._contents())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a file from `save` or from `voxtrace train ubm`."""
        with opened_model(path, "ubm") as contents:
            return cls._restore(*contents)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags

    def _settings(self, trained: Self | None) -> Preset:
        preset = PRESETS[arguments.choice("preset", self.preset, PRESETS)]
        if trained:
            preset = Preset(trained.front_end_, len(trained.ubm_.weights), trained.relevance_)
        arguments.choice("errors", self.errors, ("raise", "skip"))
        arguments.integer("iterations", self.iterations, 0, 10_000)
        count = preset.n_components if self.n_components is None else self.n_components
        relevance = preset.relevance if self.relevance is None else self.relevance
        return Preset(
            preset.front_end, check_size(count), arguments.number("relevance", relevance, 0)
        )

    def _train(self, cache: FeatureCache, preset: Preset) -> Mixture:
        seed = seed_of(self.random_state)
        return train_ubm(cache, preset.n_components, iterations=self.iterations, seed=seed)

    def _stack(self, extract: Callable[[Any], Floats], sources: Sequence[Any]) -> Floats:
        arguments.within_memory("the supervectors", len(sources) * self.ubm_.means.size)
        vectors = np.empty((len(sources), self.ubm_.means.size), np.float32)
        work = partial(_supervector, extract, self.ubm_, self.relevance_)
        for i, vector in enumerate(batch.each(work, sources, "Supervectors")):
            vectors[i] = vector
        return vectors

    def _contents(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        with our_errors():
            check_is_fitted(self)
        seed = self.random_state if isinstance(self.random_state, int | np.integer) else None
        parameters = {"preset": self.preset, "iterations": self.iterations, "random_state": seed}
        settings = {"front_end": asdict(self.front_end_), "relevance": self.relevance_}
        return self.ubm_.to_arrays("ubm."), settings | {"training": parameters}

    @classmethod
    def _restore(cls, arrays: Mapping[str, NDArray[Any]], settings: Mapping[str, Any]) -> Self:
        ubm = Mixture.from_arrays(arrays, "ubm.")
        relevance = arguments.number("relevance", settings["relevance"], 0)
        model = cls(len(ubm.weights), relevance=relevance, **settings["training"])
        model.ubm_, model.relevance_, model.skipped_ = ubm, relevance, {}
        model.front_end_ = FrontEnd(**settings["front_end"])
        return model


def _supervector(
    extract: Callable[[Any], Floats], ubm: Mixture, relevance: float, source: Any
) -> Floats:
    return ubm.supervector(extract(source), relevance)
