"""scikit-learn's diagonal Gaussian mixture, on our kernels."""

import copy
import warnings
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from voxtrace import arguments
from voxtrace.errors import InputError
from voxtrace.models.contract import NotFittedError, our_errors
from voxtrace.models.kmeans import kmeans
from voxtrace.models.mixture import (
    Mixture,
    Statistics,
    check_size,
    em_steps,
    from_centres,
    pruned_em_steps,
)
from voxtrace.models.shortlists import worth_pruning

_PREPARED: WeakKeyDictionary[Any, tuple[list[Any], Mixture]] = WeakKeyDictionary()
"""Each estimator's scoring model, with the attributes behind it, since users assign to them."""


@dataclass(repr=False, eq=False)
class GaussianMixture(mixture.GaussianMixture):  # type: ignore[misc]
    """A drop-in for `sklearn.mixture.GaussianMixture`, with its parameters, methods and attributes.

    `covariance_type` is required and must be "diag". One `random_state` gives scikit-learn's start
    for up to 20,000 rows, or 32 for each component; past that, k-means runs on a sample that large.
    With float32 and 256 components or more, most steps skip those that were far from a row.

    >>> model = GaussianMixture(2, covariance_type="diag", random_state=0)
    >>> model.fit([[0], [2], [50], [52]]).means_.round().tolist()
    [[51.0], [1.0]]
    """

    n_components: int = 1
    _: KW_ONLY
    covariance_type: str
    tol: float = 0.001
    reg_covar: float = 1e-06
    max_iter: int = 100
    n_init: int = 1
    init_params: str = "kmeans"
    weights_init: ArrayLike | None = None
    means_init: ArrayLike | None = None
    precisions_init: ArrayLike | None = None
    random_state: Any = None
    warm_start: bool = False
    verbose: int = 0
    verbose_interval: int = 10

    @classmethod
    def from_sklearn(cls, model: mixture.GaussianMixture) -> Self:
        """A copy of scikit-learn's diagonal mixture, fitted or not."""
        if not isinstance(model, mixture.GaussianMixture) or model.covariance_type != "diag":
            raise InputError(f"expected a GaussianMixture with diagonal covariances, not {model!r}")
        ours = cls(covariance_type="diag")
        ours.__dict__.update(copy.deepcopy(vars(model)))
        return ours

    def to_sklearn(self) -> mixture.GaussianMixture:
        """A copy as scikit-learn's own class, fitted or not."""
        theirs = mixture.GaussianMixture()
        vars(theirs).update(copy.deepcopy(vars(self)))
        return theirs

    def to_mixture(self, dtype: Any = np.float32) -> Mixture:
        """The fitted model, for statistics, MAP adaptation and supervectors.

        It works in the wider of `dtype` and the type that was fitted.
        """
        if not hasattr(self, "means_"):
            raise NotFittedError("this GaussianMixture is not fitted yet; call fit first")
        parts = [np.asarray(x) for x in (self.weights_, self.means_, self.precisions_cholesky_)]
        dtype = np.result_type(parts[1], dtype)
        state = [dtype, *(part.tobytes() for part in parts)]
        if (kept := _PREPARED.get(self)) is None or kept[0] != state:
            variances = 1 / np.square(parts[2], dtype=float)
            kept = _PREPARED[self] = state, Mixture(parts[0], parts[1].astype(dtype), variances)
        return kept[1]

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit to (rows, features) by EM, keeping the best of `n_init` starts."""
        with our_errors():
            self._validate_params()
            rng = check_random_state(self.random_state)
        arguments.choice("covariance_type", self.covariance_type, ["diag"])
        arguments.integer("n_init", self.n_init, 1, 10_000)
        frames = self._frames(X, reset=True, ensure_min_samples=2)
        frames = arguments.array("X", frames, 2, arguments.float_type(frames))
        if len(frames) < self.n_components:
            raise InputError(
                "Expected n_samples >= n_components but got "
                f"n_components = {self.n_components}, n_samples = {len(frames)}"
            )
        check_size(self.n_components, frames.shape[1])
        warm = self.warm_start and hasattr(self, "converged_")
        best: tuple[Mixture, list[float], bool] | None = None
        for attempt in range(1 if warm else self.n_init):
            self._print_verbose_msg_init_beg(attempt)
            start = self.to_mixture() if warm else self._start(frames, rng)
            start = replace(start, means=start.means.astype(frames.dtype))
            run = self._climb(frames, start, self.lower_bound_ if warm else -np.inf)
            if best is None or not run[1] or run[1][-1] > best[1][-1]:
                best = run
        assert best is not None
        self._keep(*best)
        if not self.converged_ and self.max_iter > 0:
            advice = "EM did not converge; raise max_iter or tol, or try another start"
            warnings.warn(advice, ConvergenceWarning, stacklevel=2)
        return self

    def fit_predict(self, X: ArrayLike, y: object = None) -> NDArray[np.int64]:
        """Fit, and return each row's likeliest component."""
        return self.fit(X).predict(X)

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """The (rows,) likeliest components."""
        return Mixture.labels(*self._prepared(X))

    def predict_proba(self, X: ArrayLike) -> NDArray[Any]:
        """The (rows, components) posteriors."""
        return Mixture.posteriors(*self._prepared(X))

    def score_samples(self, X: ArrayLike) -> NDArray[Any]:
        """The (rows,) log densities."""
        return Mixture.log_likelihood(*self._prepared(X))

    def sample(self, n_samples: int = 1) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Draw (n_samples, features) rows, and say which component made each."""
        count = arguments.integer("n_samples", n_samples, 1)
        arguments.within_memory("the sample", count * self.to_mixture().means.shape[1])
        # Rounded to float32, the weights can sum to more than NumPy's multinomial allows.
        theirs = self.to_sklearn()
        theirs.weights_ = self.weights_ / self.weights_.sum(dtype=np.float64)
        drawn: tuple[NDArray[Any], NDArray[np.int64]] = theirs.set_params(
            random_state=self.random_state
        ).sample(count)
        return drawn

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    def _frames(self, X: ArrayLike, **options: Any) -> NDArray[Any]:
        with our_errors():
            types = [np.float64, np.float32]
            frames: NDArray[Any] = validate_data(
                self, X, dtype=types, ensure_all_finite=False, **options
            )
        return frames

    def _prepared(self, X: Any) -> tuple[Mixture, NDArray[Any]]:
        # scikit-learn's checks take longer than scoring a short clip; a plain array needs none.
        plain = type(X) is np.ndarray and X.dtype in (np.float32, np.float64) and X.size > 0
        named = hasattr(self, "feature_names_in_")
        if not plain or named or X.shape[1:] != np.shape(getattr(self, "means_", ()))[1:]:
            self.to_mixture()
            X = self._frames(X, reset=False)
        return self.to_mixture(X.dtype), X

    def _start(self, frames: NDArray[Any], rng: np.random.RandomState) -> Mixture:
        shape = (self.n_components, frames.shape[1])
        given = {}
        for name, wanted in (("weights", shape[:1]), ("means", shape), ("precisions", shape)):
            if (values := getattr(self, f"{name}_init")) is not None:
                given[name] = arguments.array(f"{name}_init", values, None, np.float64)
                if given[name].shape != wanted:
                    raise InputError(
                        f"{name}_init must have shape {wanted}, not {given[name].shape}"
                    )
        if "precisions" in given:
            if given["precisions"].min() < 1e-25:
                raise InputError("precisions_init must be positive")
            given["variances"] = 1 / given.pop("precisions")
        drawn = self._draw(frames, rng) if len(given) < 3 else None
        return replace(drawn, **given) if drawn else Mixture(**given)

    def _draw(self, frames: NDArray[Any], rng: np.random.RandomState) -> Mixture:
        count = self.n_components
        if self.init_params == "kmeans":
            centres = kmeans(frames, count, rng, 300, prune=worth_pruning(frames, count))
            return from_centres(frames, centres, self.reg_covar)
        if self.init_params == "random":
            return _at_random(frames, count, rng, self.reg_covar)
        if self.init_params == "k-means++":
            means = kmeans(frames, count, rng, 0)
        else:
            means = frames[rng.choice(len(frames), count, replace=False)]
        return Mixture(np.full(count, 1 / count), means, np.full(means.shape, self.reg_covar))

    def _climb(
        self, frames: NDArray[Any], model: Mixture, previous: float
    ) -> tuple[Mixture, list[float], bool]:
        """Run EM. Return the model, the lower bound before each M-step, and if it converged."""
        bounds: list[float] = []
        converged = False
        if worth_pruning(frames, self.n_components):
            steps = pruned_em_steps(model, frames, self.reg_covar)
        else:
            steps = em_steps(model, [frames], self.reg_covar)
        while len(bounds) < self.max_iter and not converged:
            model, log_likelihood = next(steps)
            bounds.append(log_likelihood / len(frames))
            self._print_verbose_msg_iter_end(len(bounds), bounds[-1] - previous)
            converged, previous = bool(abs(bounds[-1] - previous) < self.tol), bounds[-1]
        if bounds:
            self._print_verbose_msg_init_end(previous, converged)
        return model, bounds, converged

    def _keep(self, model: Mixture, bounds: list[float], converged: bool) -> None:
        self.weights_, self.means_ = model.weights.copy(), model.means.copy()
        self.covariances_ = model.variances.copy()
        self.precisions_ = 1 / model.variances
        self.precisions_cholesky_ = np.sqrt(self.precisions_)
        self.converged_, self.n_iter_, self.lower_bounds_ = converged, len(bounds), bounds
        self.lower_bound_: float = bounds[-1] if bounds else -np.inf


def _at_random(
    frames: NDArray[Any], count: int, rng: np.random.RandomState, regularisation: float
) -> Mixture:
    """The mixture that random posteriors give, drawn a block at a time."""
    centre = frames.mean(axis=0, dtype=np.float64).astype(frames.dtype)
    counts, (first, second) = np.zeros(count), np.zeros((2, count, len(centre)))
    for start in range(0, len(frames), step := 2**20 // count):
        block = frames[start : start + step].astype(np.float64) - centre
        posteriors = rng.uniform(size=(len(block), count))
        posteriors /= posteriors.sum(axis=1, keepdims=True)
        counts += posteriors.sum(axis=0)
        # einsum, unlike BLAS, gives the same bits at any thread count.
        first += np.einsum("fk,fd->kd", posteriors, block)
        second += np.einsum("fk,fd->kd", posteriors, block**2)
    return Statistics(counts, first, second).maximise(np.tile(centre, (count, 1)), regularisation)
