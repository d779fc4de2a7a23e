"""The comparison's back end, for embeddings from any other encoder."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from voxtrace import arguments
from voxtrace.arguments import Doubles
from voxtrace.errors import InputError
from voxtrace.io.manifest import sex_of
from voxtrace.io.modelfile import opened_model, save_model
from voxtrace.io.paths import PathLike
from voxtrace.io.records import built
from voxtrace.models.calibration import Calibration
from voxtrace.models.calibration_fitting import fit_calibration
from voxtrace.models.contract import require_fitted, seed_of
from voxtrace.models.pairs import Pairs, require_unseen
from voxtrace.speaker.back_end import BackEnd, Prints
from voxtrace.speaker.tiling import tiled_scores
from voxtrace.validation import Summary, summarize

_FITTED = {"back_end": BackEnd, "calibration": Calibration, "speakers": frozenset[str]}


@dataclass(repr=False, eq=False)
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

    nap_rank: int | None = None
    _: KW_ONLY
    calibration_share: float = 0.4
    random_state: Any = 0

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
        back_end = BackEnd.fit(rows[~held], groups[~held], rank)
        labels = (column[held] for column in _labels(groups, sessions, sexes))
        pairs, scores = _trials(back_end.prints(rows[held]), *labels)
        self.back_end_, self.calibration_ = back_end, fit_calibration(pairs, scores)
        self.speakers_ = frozenset(map(str, names.tolist()))
        return self

    def log10_lr(self, known: ArrayLike, questioned: ArrayLike) -> Doubles:
        """The (len(known), len(questioned)) ratios, bounded by what the calibration supports."""
        require_fitted(self)
        left, right = map(self.back_end_.prints, (known, questioned))
        arguments.within_memory("the ratios", len(left.codes) * len(right.codes))
        return self.calibration_.log10_lr(left.scores(right))

    def validate(
        self, X: ArrayLike, y: ArrayLike, sessions: Any = None, sexes: Any = None
    ) -> Summary:
        """Error rates, with intervals, on speakers not seen in `fit`, paired as there."""
        require_fitted(self)
        prints = self.back_end_.prints(X)
        names, groups = arguments.number_speakers(y, len(prints.codes))
        require_unseen(names.tolist(), self.speakers_)
        pairs, scores = _trials(prints, *_labels(groups, sessions, sexes))
        speakers = groups[pairs.known], groups[pairs.questioned]
        return summarize(pairs.same, self.calibration_.log10_lr(scores), *speakers)

    def save(self, path: PathLike) -> None:
        """Write a safetensors file."""
        require_fitted(self)
        parts = {name: getattr(self, f"{name}_") for name in _FITTED}
        parameters = {"nap_rank": self.nap_rank, "calibration_share": self.calibration_share}
        save_model(path, "embeddings", parts | {"parameters": parameters})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a file from `save`."""
        with opened_model(path, "embeddings") as saved:
            model = cls(**saved["parameters"])
            for name, kind in _FITTED.items():
                setattr(model, f"{name}_", built(kind, saved[name]))
            return model


def _labels(speakers: NDArray[np.intp], sessions: Any, sexes: Any) -> list[NDArray[Any]]:
    count = len(speakers)
    _, when = arguments.number_speakers(range(count) if sessions is None else sessions, count)
    words, which = arguments.number_speakers([""] * count if sexes is None else sexes, count)
    return [speakers, when, np.array([sex_of(str(word), strict=True) for word in words])[which]]


def _trials(prints: Prints, *labels: NDArray[Any]) -> tuple[Pairs, Doubles]:
    pairs = Pairs.fair(*(column.tolist() for column in labels)).of_both_kinds()
    rows = np.ones(len(prints.codes), np.intp)
    return pairs, tiled_scores(prints.take, Prints.scores, rows, pairs.known, pairs.questioned)
