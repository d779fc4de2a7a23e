import pickle

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from voxtrace import InputError
from voxtrace.models.mixture import Mixture, train_mixture


@pytest.fixture(params=[np.float32, np.float64])
def case(request):
    rng = np.random.default_rng(0)
    means, variances = rng.normal(size=(21, 7)).astype(request.param), rng.uniform(0.5, 2, (21, 7))
    model = Mixture(rng.dirichlet(np.ones(21)), means, variances)
    frames = rng.normal(size=(5003, 7)).astype(request.param)
    densities = norm.logpdf(frames[:, None].astype(float), means, np.sqrt(variances)).sum(axis=2)
    return model, frames, densities + np.log(model.weights), 500 * np.finfo(request.param).eps


def test_scores_and_statistics_match_scipy(case):
    model, frames, scores, tolerance = case
    posteriors, deviations = softmax(scores, axis=1), frames[:, None].astype(float) - model.means
    sums = model.statistics(frames[:99], second_order=True)
    sums += model.statistics(frames[99:], second_order=True)
    for found, wanted in [
        (model.log_likelihood(frames), logsumexp(scores, axis=1)),
        (model.posteriors(frames), posteriors),
        (sums.log_likelihood, logsumexp(scores, axis=1).sum()),
        (sums.counts, posteriors.sum(axis=0)),
        (sums.first, np.einsum("fk,fkd->kd", posteriors, deviations)),
        (sums.second, np.einsum("fk,fkd->kd", posteriors, deviations**2)),
    ]:
        np.testing.assert_allclose(found, wanted, atol=tolerance * np.abs(wanted).max(), rtol=0)
    assert np.array_equal(model.labels(frames), scores.argmax(axis=1))
    assert model.log_likelihood(frames[77:78]) == model.log_likelihood(frames)[77]


def test_map_means_and_supervectors_follow_the_formulas(case):
    model, frames, scores, _ = case
    posteriors = softmax(scores[:200], axis=1)
    means = (posteriors.T @ frames[:200] + 16 * model.means) / (posteriors.sum(0)[:, None] + 16)
    scaled = (means - model.means) * np.sqrt(model.weights[:, None] / model.variances)
    np.testing.assert_allclose(model.adapt(frames[:200]).means, means, atol=1e-5)
    np.testing.assert_allclose(model.supervector(frames[:200]), scaled.ravel(), atol=1e-5)
    assert not model.supervector(frames[:0], relevance=0).any()


def test_a_used_mixture_pickles_and_cannot_change(case):
    model, frames, *_ = case
    wanted = model.supervector(model.statistics(frames))
    for copy in (
        pickle.loads(pickle.dumps(model)),
        Mixture(model.weights, model.means, model.variances),
    ):
        assert np.array_equal(copy.supervector(np.asfortranarray(frames)), wanted)
    with pytest.raises(ValueError, match="read-only"):
        model.means[0] = 1


def test_training_raises_the_likelihood(case):
    frames = case[1] ** 3
    fits = [train_mixture(frames, 8, iterations=n).log_likelihood(frames).mean() for n in range(5)]
    assert np.all(np.diff(fits) > 0)


@pytest.mark.parametrize(
    "frames", [np.ones((50, 3)), [[9999], [0]] * 2, [[1e12, 0], [-1e12, 1]] * 2]
)
def test_degenerate_frames_train(frames):
    assert np.isfinite(train_mixture(frames, 3).log_likelihood(frames)).all()


def test_a_frame_far_from_every_component_has_finite_results():
    model = Mixture([1, 0], np.float32([[0], [1]]), [[1e-29], [1e-29]])
    assert model.posteriors([[1e12]]).sum() == 1
    assert np.isfinite(model.log_likelihood([[1e12]]))


def test_inconsistent_parts_are_refused():
    for weights, variances in [([1], [[0]]), ([2], [[1]]), ([0.5, 0.5], [[1]]), ([1], [[1, 1]])]:
        with pytest.raises(InputError):
            Mixture(weights, [[0]], variances)
