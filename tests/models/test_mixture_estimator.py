import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import voxtrace as vt
from voxtrace.models.kmeans import kmeans

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
FITTED = "weights_ means_ covariances_ precisions_ precisions_cholesky_ lower_bound_ n_iter_"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(900, 5)) + 3 * RNG.normal(size=(6, 5)).repeat(150, axis=0)


def both(**options):
    options = {"covariance_type": "diag", "random_state": 3} | options
    return vt.GaussianMixture(6, **options), mixture.GaussianMixture(6, **options)


def assert_alike(ours, theirs, tolerance=1e-8):
    assert set(vars(theirs)) <= set(vars(ours))
    assert ours.converged_ == theirs.converged_
    for name in FITTED.split():
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), tolerance, tolerance)


@parametrize_with_checks([vt.GaussianMixture(covariance_type="diag"), vt.NAP(rank=1)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("start", ["kmeans", "k-means++", "random", "random_from_data"])
@pytest.mark.parametrize("n_init", [1, 3])
def test_one_seed_gives_scikit_learns_model(start, n_init):
    ours, theirs = both(init_params=start, n_init=n_init)
    frames = np.sin(X)  # without clear clusters, no two starts tie
    assert np.array_equal(ours.fit_predict(frames), theirs.fit_predict(frames))
    assert_alike(ours, theirs)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-9)])
def test_every_method_matches_from_an_equal_start(dtype, tolerance):
    frames = X.astype(dtype)
    start = {"means_init": frames[::150], "precisions_init": np.ones((6, 5), dtype)}
    ours, theirs = (m.fit(frames) for m in both(weights_init=np.full(6, 1 / 6, dtype), **start))
    assert_alike(ours, theirs, tolerance)
    assert ours.means_.dtype == ours.predict_proba(frames).dtype == dtype
    for method in "predict", "predict_proba", "score_samples", "score", "aic", "bic":
        found, wanted = (getattr(model, method)(frames) for model in (ours, theirs))
        np.testing.assert_allclose(found, wanted, tolerance, tolerance)
    np.testing.assert_allclose(ours.sample(50)[0], theirs.sample(50)[0], atol=10 * tolerance)


@pytest.fixture(scope="module")
def speech_frames(manifest):
    cepstra = [vt.mfcc(each.load(8000).samples, 8000) for each in vt.read_corpus(manifest)]
    return vt.cmvn(np.vstack([np.hstack([own, vt.deltas(own)]) for own in cepstra]))


@pytest.mark.parametrize("start", ["kmeans", "random_from_data"])
def test_pruned_em_stays_with_scikit_learn(speech_frames, start):
    frames = speech_frames[:10_001]
    options = {"covariance_type": "diag", "reg_covar": 1e-2, "tol": 0, "init_params": start}
    first = vt.GaussianMixture(256, max_iter=0, random_state=0, **options).fit(frames)
    options |= {f"{name}_init": getattr(first, f"{name}_") for name in ("means", "precisions")}
    options |= {"weights_init": first.weights_, "max_iter": 18}
    ours = vt.GaussianMixture(256, **options).fit(frames)
    theirs = mixture.GaussianMixture(256, **options).fit(frames.astype(float))
    # Before 1.7, scikit-learn keeps only the last bound.
    bounds = getattr(theirs, "lower_bounds_", [theirs.lower_bound_])
    assert len(ours.lower_bounds_) == theirs.n_iter_
    np.testing.assert_allclose(ours.lower_bounds_[-len(bounds) :], bounds, atol=1e-3, rtol=0)
    assert np.mean(np.abs(ours.means_ - theirs.means_) < 1e-3) > 0.99


def test_a_pruned_k_means_start_is_as_good_as_a_full_one(speech_frames):
    frames = speech_frames
    starts = [kmeans(frames, 256, np.random.RandomState(0), 300, prune=x) for x in (True, False)]
    pruned, full = (cdist(frames, centres, "sqeuclidean").min(axis=1).mean() for centres in starts)
    assert pruned < 1.002 * full


@pytest.mark.parametrize("options", [{"max_iter": 0}, {"means_init": X[:6]}, {"reg_covar": 0.5}])
def test_other_options_match(options):
    assert_alike(*(model.fit(X) for model in both(**options)))


def test_warm_start_and_conversion_go_on_from_the_same_model():
    ours, theirs = both(warm_start=True, max_iter=2, tol=0)
    with pytest.warns(ConvergenceWarning):
        ours.fit(X).fit(X)
    converted = vt.GaussianMixture.from_sklearn(theirs.fit(X)).fit(X)
    assert_alike(ours, theirs.fit(X))
    assert_alike(converted, theirs)
    assert type(ours.to_sklearn()) is mixture.GaussianMixture
    assert ours.to_sklearn().score(X) == pytest.approx(ours.score(X))


def test_a_large_offset_costs_no_accuracy():
    near, far = both()[0].fit(X), both()[0].fit(X + 1e8)
    np.testing.assert_allclose(far.covariances_, near.covariances_, rtol=1e-6)
    np.testing.assert_allclose(far.score_samples(X + 1e8), near.score_samples(X), atol=1e-6)


def test_two_distant_float32_points_keep_positive_variances():
    model = vt.GaussianMixture(2, covariance_type="diag").fit(np.float32([[9999], [0]]))
    np.testing.assert_allclose(model.covariances_, 1e-6)
    assert sorted(model.means_.ravel()) == [0, 9999]


def test_only_an_explicit_diagonal_model_is_fitted():
    with pytest.raises(TypeError, match="covariance_type"):
        vt.GaussianMixture(2)
    with pytest.raises(vt.InputError, match="diag"):
        vt.GaussianMixture(covariance_type="full").fit(X)
    with pytest.raises(vt.InputError, match="diagonal"):
        vt.GaussianMixture.from_sklearn(mixture.GaussianMixture())
