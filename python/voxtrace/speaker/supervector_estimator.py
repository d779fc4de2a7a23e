"""From recordings to GMM supervectors."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from voxtrace import arguments
from voxtrace.arguments import Floats
from voxtrace.errors import VoxtraceError
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike
from voxtrace.io.records import built
from voxtrace.models.cache import Entry, FeatureCache, cached_features
from voxtrace.models.contract import TakesRecordings, as_list, require_fitted, seed_of
from voxtrace.models.mixture import check_size
from voxtrace.models.ubm import train_ubm
from voxtrace.speaker.presets import PRESETS, Preset
from voxtrace.speaker.supervectors import SupervectorEmbedder, whole_frames


@dataclass(repr=False, eq=False)
class Supervectors(TakesRecordings, TransformerMixin, BaseEstimator):  # type: ignore[misc]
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

    n_components: int | None = None
    _: KW_ONLY
    relevance: float | None = None
    preset: str = "default"
    iterations: int = 20
    random_state: Any = 0
    cache: PathLike | None = None
    errors: str = "raise"

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Train the UBM on a list of recordings."""
        with self.fitting(X):
            return self

    def transform(self, X: Iterable[Any]) -> Floats:
        """The (recordings, components * dimensions) supervectors, centred on the UBM."""
        require_fitted(self)
        return self.embedder_.stacked(self.frames_, as_list(X))

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Floats:
        """`fit`, then the supervectors of the recordings that it used, reading each file once."""
        with self.fitting(X) as cache:
            return self.embedder_.stacked(Entry.read, cache.entries)

    @contextmanager
    def fitting(self, X: Iterable[Any], trained: Self | None = None) -> Iterator[FeatureCache]:
        """Fit, or take over a `trained` model, and keep the features until the block ends."""
        preset, seed = self._settings(trained), seed_of(self.random_state)
        extract = partial(whole_frames, preset.front_end, preset.view)
        with cached_features(extract, as_list(X), self.cache) as cache:
            if self.errors == "raise":
                cache.complete()
            if trained:
                ubm = trained.ubm_
            else:
                ubm = train_ubm(cache, preset.n_components, iterations=self.iterations, seed=seed)
            self._adopt(preset.embedder(ubm), cache.errors)
            yield cache

    def save(self, path: PathLike) -> None:
        """Write the UBM and its feature settings as a safetensors file."""
        save_model(path, "ubm", self._contents())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a file from `save` or from `voxtrace train ubm`."""
        with opened_model(path, "ubm") as saved:
            return cls._restored(saved)

    def _settings(self, trained: Self | None) -> Preset:
        preset = PRESETS[arguments.choice("preset", self.preset, PRESETS)]
        preset = Preset.of(trained.embedder_) if trained else preset
        arguments.choice("errors", self.errors, ("raise", "skip"))
        arguments.integer("iterations", self.iterations, 0, 10_000)
        count = preset.n_components if self.n_components is None else self.n_components
        relevance = preset.relevance if self.relevance is None else self.relevance
        relevance = arguments.number("relevance", relevance, 0)
        return replace(preset, n_components=check_size(count), relevance=relevance)

    def _adopt(self, embedder: SupervectorEmbedder, skipped: dict[int, VoxtraceError]) -> None:
        self.embedder_, [self.ubm_], self.skipped_ = embedder, embedder.ubms, skipped
        self.frames_ = partial(whole_frames, embedder.front_end, embedder.views[0])

    def _contents(self) -> dict[str, Any]:
        require_fitted(self)
        seed = self.random_state if isinstance(self.random_state, int | np.integer) else None
        parameters = {"preset": self.preset, "iterations": self.iterations, "random_state": seed}
        return {"embedder": self.embedder_, "parameters": parameters}

    @classmethod
    def _restored(cls, saved: dict[str, Any]) -> Self:
        embedder = built(SupervectorEmbedder, saved["embedder"])
        preset = Preset.of(embedder)
        model = cls(preset.n_components, relevance=preset.relevance, **saved["parameters"])
        model._adopt(embedder, {})
        return model
