import numpy as np
import pytest
from scipy import optimize, special, stats

from voxtrace.models.calibration import Calibration
from voxtrace.models.pairs import Pairs, fit_calibration
from voxtrace.speaker.novelty import Novelty
from voxtrace.voice import pooled_network


def test_the_pooled_gradient_matches_finite_differences():
    outputs = np.random.default_rng(0).normal(size=(2, 3, 5))
    sexes, shifts = np.array([0, 1]), np.array([2.0, -4.0])

    def loss(flat):
        total = 0
        for own, sex, shift in zip(flat.reshape(outputs.shape), sexes, shifts, strict=True):
            weights = np.exp(own[:, 2 + sex]) / 4
            mean = np.average(5 * own[:, sex], weights=weights)
            total -= stats.t.logpdf(shift, 5, mean, np.sqrt(1 / weights.sum() + 0.25))
            total -= 3 * np.log(special.expit((4 * sex - 2) * own[:, 4].mean()) + 0.02)
        return total

    found = pooled_network.loss_gradient(outputs, sexes, shifts)
    np.testing.assert_allclose(
        found.ravel(), optimize.approx_fprime(outputs.ravel(), loss), atol=1e-5
    )


def test_fair_pairs_cross_sessions_and_keep_to_one_sex():
    pairs = Pairs.fair("aaabcd", "112111", ["F", "F", "F", "F", "M", None])
    found = set(zip(pairs.known.tolist(), pairs.questioned.tolist(), strict=True))
    assert found == {(0, 2), (1, 2), (0, 3), (1, 3), (2, 3), *((i, 5) for i in range(5))}
    assert pairs.distinct().tolist() == [1, 4]


def test_calibration_finds_the_true_ratio_of_gaussian_scores_in_each_condition():
    rng, speakers = np.random.default_rng(0), np.arange(600) // 20
    pairs = Pairs.fair(speakers, range(600), [None] * 600)
    hard = rng.integers(2, size=len(pairs.known))
    distance = np.where(hard, 1.0, 2.0)
    scores = rng.normal(distance * pairs.same + hard)
    terms = {"hard": hard}
    found = fit_calibration(pairs, scores, terms, hard).unbounded(scores, terms)
    assert np.abs(found - (distance * (scores - hard) - distance**2 / 2)).mean() < 0.1


def test_bounds_keep_order_and_a_ratio_of_one():
    calibration = Calibration(("constant",), np.zeros(1), np.zeros(1), np.array([99.0, 999.0]))
    ratios = calibration.bounded(np.array([-1e9, -5, -0.01, 0, 0.01, 5, 1e9]))
    assert (np.diff(ratios) > 0).all()
    assert ratios[[0, 3, -1]] == pytest.approx([-2, 0, 3], abs=1e-2)
    assert calibration.bounds == pytest.approx((ratios[0], ratios[-1]), abs=1e-6)


def test_doubt_only_ever_shrinks_support_for_one_speaker():
    novelty = Novelty(np.zeros(1), 0.7, 1.7, 8, inflation=5, kept=0.15, kept_beyond=0.5)
    ratios = np.linspace(-20, 40, 121)
    none, half, whole = (novelty.discounted(ratios, np.full(121, doubt)) for doubt in (0, 0.5, 1))
    np.testing.assert_array_equal(none, ratios)
    np.testing.assert_array_equal(whole[ratios <= 0], ratios[ratios <= 0])
    assert (np.diff([0 * whole, whole, half, none], axis=0)[:, ratios > 0] > 0).all()
    assert (np.diff(whole) > 0).all()


def test_two_calibrations_compose():
    rng = np.random.default_rng(0)
    first, second = (
        Calibration(names, *rng.normal(size=(2, len(names))), np.full(2, 9.0))
        for names in (("constant", "a", "b"), ("constant",))
    )
    scores, terms = rng.normal(size=5), {"a": rng.normal(size=5), "b": rng.normal(size=5)}
    expected = second.unbounded(first.unbounded(scores, terms))
    np.testing.assert_allclose(first.followed_by(second).unbounded(scores, terms), expected)
