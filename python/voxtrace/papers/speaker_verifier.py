"""Speaker verification with GMM supervectors and support vector machines."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from voxtrace import arguments, batch
from voxtrace.arguments import Floats
from voxtrace.errors import InputError
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike
from voxtrace.io.records import built
from voxtrace.models.cache import Entry
from voxtrace.models.contract import TakesRecordings, as_list, require_fitted
from voxtrace.papers.adapted import AdaptedMixtures
from voxtrace.papers.svm import KERNELS, SpeakerSvms
from voxtrace.speaker.supervector_estimator import Supervectors


@dataclass(repr=False, eq=False)
class SpeakerVerifier(TakesRecordings, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Scores recordings against enrolled speakers. Scores rank; they are not likelihood ratios.

    `kernel` is "nap", "kl", "linear", "poly" (cubic) or "rbf" for one SVM of cost `C` per speaker,
    or "gmm" for plain GMM-UBM scoring. `ubm` names a file from `Supervectors.save`, whose model and
    features are then used in place of training one. The other parameters are those of
    `Supervectors`. `classes_` lists the enrolled speakers, in the order of the columns of `scores`.

    >>> rng = np.random.default_rng(0)
    >>> def features(voice):
    ...     return rng.normal(np.eye(3)[voice], size=(200, 3))
    >>> verifier = SpeakerVerifier("kl", n_components=2)
    >>> verifier = verifier.fit([features(x) for x in (0, 0, 1, 1)], ["ann", "ann", "bob", "bob"])
    >>> verifier.enrol("cat", [features(2)]).predict([features(1), features(2)]).tolist()
    ['bob', 'cat']
    """

    kernel: str = "nap"
    _: KW_ONLY
    nap_rank: int = 40
    C: float = 10.0
    ubm: PathLike | None = None
    n_components: int | None = None
    relevance: float | None = None
    preset: str = "default"
    iterations: int = 20
    random_state: Any = 0
    cache: PathLike | None = None
    errors: str = "raise"

    def fit(self, X: Iterable[Any], y: ArrayLike) -> Self:
        """Train on recordings and their speakers, and enrol each speaker against the others."""
        arguments.choice("kernel", self.kernel, (*KERNELS, "gmm"))
        rank = arguments.integer("nap_rank", self.nap_rank)
        cost, recordings = arguments.number("C", self.C, 1e-6, 1e6), as_list(X)
        _speakers(y, len(recordings))
        encoder = Supervectors(
            **{name: getattr(self, name) for name in Supervectors().get_params()}
        )
        with encoder.fitting(recordings, self._given_ubm()) as cache:
            names, groups = _speakers(np.delete(y, list(cache.errors)), len(cache.entries))
            self.backend_: SpeakerSvms | AdaptedMixtures
            if self.kernel == "gmm":
                self.backend_ = _adapt(encoder, cache.entries, groups)
            else:
                vectors = encoder.embedder_.stacked(Entry.read, cache.entries)
                scale = encoder.ubm_.kl_scale
                self.backend_ = SpeakerSvms.train(self.kernel, vectors, groups, scale, rank, cost)
        self.supervectors_, self.classes_, self.skipped_ = encoder, names, encoder.skipped_
        return self

    def enrol(self, speaker: str | int, recordings: Iterable[Any]) -> Self:
        """Add a speaker from a list of recordings, or replace one. No other score changes."""
        known, sources = self._names(), as_list(recordings)
        kind = str if isinstance(known[0], str) else int | float | np.number
        if not isinstance(speaker, kind) or not sources:
            raise InputError(f"give a speaker like {known[0]!r} and at least one recording")
        names = known if speaker in known else [*known, speaker]
        if isinstance(self.backend_, SpeakerSvms):
            vectors = self.supervectors_.transform(sources)
            self.backend_ = self.backend_.enrol(names.index(speaker), vectors)
        else:
            frames = map(self.supervectors_.frames_, sources)
            self.backend_ = self.backend_.enrol(names.index(speaker), frames)
        self.classes_ = np.array(names)
        return self

    def scores(self, X: Iterable[Any]) -> Floats:
        """The (recordings, speakers) scores. Higher means more alike."""
        speakers, sources = len(self._names()), as_list(X)
        if isinstance(self.backend_, SpeakerSvms):
            return self.backend_.scores(self.supervectors_.transform(sources))
        work = partial(_ratios, self.supervectors_.frames_, self.backend_)
        return np.array(list(batch.each(work, sources, "Scores")), np.float32).reshape(-1, speakers)

    def decision_function(self, X: Iterable[Any]) -> Floats:
        """`scores`; but for two speakers, as scikit-learn asks, the second's less the first's."""
        scores = self.scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """The best-scoring enrolled speaker of each recording, even if it is none of them."""
        best = self.scores(X).argmax(axis=1)
        names: NDArray[Any] = self.classes_[best]
        return names

    def save(self, path: PathLike) -> None:
        """Write a safetensors file. It holds the background supervectors, which `enrol` needs."""
        names = self._names()
        backend, parameters = self.backend_, {"kernel": "gmm", "nap_rank": self.nap_rank}
        if isinstance(backend, SpeakerSvms):
            parameters |= {"kernel": backend.kernel, "C": backend.cost}
        parts = {"supervectors": self.supervectors_._contents(), "scorer": backend}
        save_model(path, "verifier", parts | {"speakers": names, "parameters": parameters})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a file from `save` or from `voxtrace train verifier`."""
        with opened_model(path, "verifier") as saved:
            encoder, names = Supervectors._restored(saved["supervectors"]), saved["speakers"]
            _speakers(names, len(names))
            model = cls(**saved["parameters"], **encoder.get_params())
            model.backend_ = built(SpeakerSvms | AdaptedMixtures, saved["scorer"])
            model.backend_.check(len(names), encoder.embedder_.dimensions)
            model.supervectors_, model.classes_, model.skipped_ = encoder, np.array(names), {}
            return model

    def _names(self) -> list[Any]:
        require_fitted(self)
        return list(self.classes_.tolist())

    def _given_ubm(self) -> Supervectors | None:
        if self.ubm is None:
            return None
        trained = Supervectors.load(self.ubm)
        if self.n_components not in (None, trained.n_components):
            raise InputError(f"{self.ubm}: has {trained.n_components} components, not as asked")
        if self.preset not in ("default", trained.preset):
            raise InputError(f"{self.ubm}: has the preset {trained.preset}, not {self.preset}")
        return trained


def _speakers(labels: ArrayLike, count: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    names, groups = arguments.number_speakers(labels, count)
    if len(names) < 2:
        raise InputError(f"a verifier needs usable recordings of two speakers, not {len(names)}")
    return names, groups


def _adapt(encoder: Supervectors, entries: list[Entry], groups: NDArray[Any]) -> AdaptedMixtures:
    empty = AdaptedMixtures(encoder.ubm_, encoder.embedder_.relevance, np.empty(0, "f4"))
    members = [[entries[i] for i in np.flatnonzero(groups == g)] for g in range(groups.max() + 1)]
    means = batch.each(partial(_pooled, empty), members, "Speakers")
    return replace(empty, means=np.stack(list(means)))


def _pooled(mixtures: AdaptedMixtures, entries: list[Entry]) -> Floats:
    return mixtures.adapt(map(Entry.read, entries))


def _ratios(extract: Callable[[Any], Floats], mixtures: AdaptedMixtures, source: Any) -> Floats:
    return mixtures.scores(extract(source))
