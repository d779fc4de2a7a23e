"""Nuisance attribute projection as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from voxtrace.arguments import Floats
from voxtrace.models.contract import our_errors
from voxtrace.models.nap import Projection, fit_nap, fit_nap_kernel

_CHECKS = {"dtype": np.float32, "ensure_all_finite": False}


class NAP(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Removes the `rank` directions in which vectors of one speaker differ most.

    It takes supervectors or any other embeddings, and works in float32. After `fit`, `components_`
    holds the directions as orthonormal rows: fewer than `rank` if the vectors vary in fewer.

    >>> nap = NAP(rank=1).fit([[1, 0], [1, 2], [5, 1], [5, 7]], ["a", "a", "b", "b"])
    >>> nap.transform([[3, 4]]).round(3).tolist()
    [[3.0, 0.0]]
    """

    def __init__(self, rank: int = 40) -> None:
        self.rank = rank

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (recordings, dimensions) vectors and the speaker of each."""
        with our_errors():
            vectors, speakers = validate_data(self, X, y, **_CHECKS)
        self.components_ = fit_nap(vectors, speakers, self.rank).directions
        return self

    def fit_kernel(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """Like `fit(X, y).kernel(X)`, and about twice as fast for supervectors."""
        with our_errors():
            vectors, speakers = validate_data(self, X, y, **_CHECKS)
        nap, products = fit_nap_kernel(vectors, speakers, self.rank)
        self.components_ = nap.directions
        return products

    def transform(self, X: ArrayLike) -> Floats:
        """The vectors without the nuisance directions, in the same shape."""
        vectors = self._vectors(X)
        return Projection(self.components_).project(vectors)

    def kernel(self, X: ArrayLike, Y: ArrayLike | None = None) -> Floats:
        """The dot products of the projected rows of X with those of Y, or of X itself.

        Give it to `SVC(kernel="precomputed")`.
        """
        left, right = self._vectors(X), None if Y is None else self._vectors(Y)
        return Projection(self.components_).kernel(left, right)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _vectors(self, X: ArrayLike) -> Floats:
        with our_errors():
            check_is_fitted(self)
            vectors: Floats = validate_data(self, X, reset=False, **_CHECKS)
        return vectors
