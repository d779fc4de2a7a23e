"""The comparison's back end, for embeddings from any other encoder."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from voxtrace import arguments
from voxtrace.arguments import Doubles, Floats
from voxtrace.errors import InputError
from voxtrace.io.manifest import sex_of
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike
from voxtrace.models.calibration import Calibration
from voxtrace.models.contract import our_errors, seed_of
from voxtrace.models.pairs import Pairs, fit_calibration, require_unseen
from voxtrace.speaker.back_end import Backend
from voxtrace.validation import Summary, summarize

_ROWS_AT_ONCE = 1024


class EmbeddingComparer(BaseEstimator):  # type: ignore[misc]
    """Likelihood ratios from (n, dimensions) embeddings: NAP, cosine, S-norm and calibration.

    `fit` keeps `calibration_share` of the speakers out of NAP and the cohort, and calibrates on
    them. NAP removes `nap_rank` directions, by default a twentieth of the dimensions.

    >>> rng = np.random.default_rng(0)
    >>> speakers = np.repeat(np.arange(60), 4)
    >>> vectors = rng.normal(size=(60, 32))[speakers] + 0.6 * rng.normal(size=(240, 32))
    >>> comparer = EmbeddingComparer().fit(vectors[:200], speakers[:200])
    >>> np.sign(comparer.log10_lr(vectors[[200]], vectors[[201, 204]])).tolist()
    [[1.0, -1.0]]
    """

    def __init__(
        self, nap_rank: int | None = None, *, calibration_share: float = 0.4, random_state: Any = 0
    ) -> None:
        self.nap_rank = nap_rank
        self.calibration_share = calibration_share
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sessions: Any = None, sexes: Any = None) -> Self:
        """Fit to embeddings and their speakers.

        Give each row's session and its sex, "F" or "M", if you have them. Pairs from one session,
        and men against women, are easy and flatter the ratios; with these they are left out.
        """
        rows = arguments.array("embeddings", X, 2)
        names, groups = arguments.number_speakers(y, len(rows))
        if len(names) < 4:
            raise InputError(f"fitting needs at least 4 speakers, not {len(names)}")
        share = arguments.number("calibration_share", self.calibration_share, 0.01, 0.99)
        order = np.random.default_rng(seed_of(self.random_state)).permutation(len(names))
        held = order[groups] < np.clip(round(share * len(names)), 2, len(names) - 2)
        rank = rows.shape[1] // 20 if self.nap_rank is None else self.nap_rank
        rank = arguments.integer("nap_rank", rank, 0, rows.shape[1] - 1)
        backend = Backend.fit(rows[~held], groups[~held], rank)
        labels = (column[held] for column in _labels(groups, sessions, sexes))
        pairs, scores = _trials(backend, rows[held], *labels)
        self.backend_, self.calibration_ = backend, fit_calibration(pairs, scores)
        self.speakers_ = frozenset(map(str, names.tolist()))
        return self

    def log10_lr(self, known: ArrayLike, questioned: ArrayLike) -> Doubles:
        """The (len(known), len(questioned)) ratios, bounded by what the calibration supports."""
        left, right = map(self._fitted().prints, (known, questioned))
        arguments.within_memory("the ratios", len(left.codes) * len(right.codes))
        scores = left.scores(right)
        return self._calibrated(scores.ravel()).reshape(scores.shape)

    def validate(
        self, X: ArrayLike, y: ArrayLike, sessions: Any = None, sexes: Any = None
    ) -> Summary:
        """Error rates, with intervals, on speakers not seen in `fit`, paired as there."""
        backend, rows = self._fitted(), arguments.array("embeddings", X, 2)
        names, groups = arguments.number_speakers(y, len(rows))
        require_unseen(names.tolist(), self.speakers_)
        pairs, scores = _trials(backend, rows, *_labels(groups, sessions, sexes))
        speakers = groups[pairs.known], groups[pairs.questioned]
        return summarize(pairs.same, self._calibrated(scores), *speakers)

    def save(self, path: PathLike) -> None:
        """Write a safetensors file."""
        arrays = self._fitted().to_arrays() | self.calibration_.to_arrays("calibration.")
        parameters = {"nap_rank": self.nap_rank, "calibration_share": self.calibration_share}
        save_model(path, "embeddings", arrays, {"speakers": sorted(self.speakers_), **parameters})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a file from `save`."""
        with opened_model(path, "embeddings") as (arrays, settings):
            model = cls(settings["nap_rank"], calibration_share=settings["calibration_share"])
            model.backend_, model.speakers_ = (
                Backend.from_arrays(arrays),
                frozenset(settings["speakers"]),
            )
            model.calibration_ = Calibration.from_arrays(arrays, "calibration.")
            return model

    def _fitted(self) -> Backend:
        with our_errors():
            check_is_fitted(self)
        return self.backend_

    def _calibrated(self, scores: ArrayLike) -> Doubles:
        values = np.asarray(scores, np.float64)
        return self.calibration_.bounded(
            self.calibration_.unbounded(values, np.ones((len(values), 1)))
        )


def _labels(speakers: NDArray[np.intp], sessions: Any, sexes: Any) -> list[NDArray[Any]]:
    count = len(speakers)
    _, when = arguments.number_speakers(range(count) if sessions is None else sessions, count)
    words, which = arguments.number_speakers([""] * count if sexes is None else sexes, count)
    return [speakers, when, np.array([sex_of(str(word), strict=True) for word in words])[which]]


def _trials(backend: Backend, rows: Floats, *labels: NDArray[Any]) -> tuple[Pairs, Doubles]:
    pairs = Pairs.fair(*(column.tolist() for column in labels))
    everyone, scores = backend.prints(rows), np.empty(len(pairs.known))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = backend.prints(rows[start : start + _ROWS_AT_ONCE]).scores(everyone)
        own = slice(*pairs.known.searchsorted([start, start + _ROWS_AT_ONCE]))
        scores[own] = block[pairs.known[own] - start, pairs.questioned[own]]
    return pairs, scores
