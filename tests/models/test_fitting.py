import numpy as np
import pytest
from scipy import optimize, special, stats

from voxtrace.models.bounds import elub
from voxtrace.models.calibration import Calibration
from voxtrace.models.calibration_fitting import balanced, bounded_by_class, fit_calibration
from voxtrace.models.pairs import Pairs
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
    assert pairs.speaker_counts(np.ones(len(found), bool)) == (1, 4)
    apart = Pairs.fair("aabc", "1211", [None] * 4, populations="xxxy")
    assert (apart.known.tolist(), apart.questioned.tolist()) == ([0, 0, 1], [1, 2, 2])


def test_calibration_finds_the_true_ratio_of_gaussian_scores_in_each_condition():
    rng, speakers = np.random.default_rng(0), np.arange(600) // 20
    pairs = Pairs.fair(speakers, range(600), [None] * 600)
    hard = rng.integers(2, size=len(pairs.known))
    distance = np.where(hard, 1.0, 2.0)
    scores = rng.normal(distance * pairs.same + hard)
    terms = {"hard": hard}
    found = fit_calibration(pairs, scores, terms, balanced(pairs.same, hard)).unbounded(
        scores, terms
    )
    assert np.abs(found - (distance * (scores - hard) - distance**2 / 2)).mean() < 0.1


@pytest.mark.parametrize("softness", [0.25, 1])
def test_bounds_keep_order_and_a_ratio_of_one(softness):
    limits = np.array([[-2.0, 3.0], [-0.5, 1.0]])
    calibration = Calibration(("constant",), np.zeros(1), np.zeros(1), limits, softness)
    for cell, (low, high) in enumerate(limits):
        log_ratios = np.array([-1e9, -5, -0.01, 0, 0.01, 5, 1e9])
        ratios = calibration.bounded(log_ratios, np.full(7, cell))
        assert (np.diff(ratios) > 0).all()
        assert ratios[[0, 3, -1]] == pytest.approx([low, 0, high], abs=1e-6)
        assert calibration.bounds(cell) == (low, high)


@pytest.mark.parametrize("seed", range(8))
def test_the_empirical_bounds_are_lirs_when_every_trial_counts(seed):
    oracle, rng = pytest.importorskip("lir.algorithms.bayeserror"), np.random.default_rng(seed)
    same, distance = np.arange(2000) < rng.integers(100, 1000), rng.uniform(1.5, 4)
    ratios = rng.normal(np.where(same, 0.5, -0.5) * distance**2, distance) / np.log(10)
    wanted = oracle.elub(ratios.copy(), same.astype(int))
    assert elub(same, ratios, (same.sum(), (~same).sum())) == pytest.approx(wanted, abs=0.011)


def test_bounds_count_speakers_and_not_trials():
    def bounds(speakers, sessions):
        who = np.arange(speakers * sessions) // sessions
        pairs = Pairs.fair(who, range(len(who)), [None] * len(who))
        perfect = np.where(pairs.same, 20.0, -20.0)
        few = (who[pairs.questioned] < 5).astype(np.intp)
        return bounded_by_class(fit_calibration(pairs, perfect), pairs, perfect, few, 2).limits

    # With n perfect speakers and one who misleads, odds of n to 1 can be checked.
    np.testing.assert_allclose(bounds(20, 2)[0], np.log10([1 / 15, 20]), atol=0.04)
    np.testing.assert_array_equal(bounds(20, 10)[0], bounds(20, 2)[0])
    assert (np.abs(bounds(100, 2)[1]) <= np.abs(bounds(100, 2)[0])).all()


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
        Calibration(names, *rng.normal(size=(2, len(names))), np.array([[-1.0, 1.0]]), 1)
        for names in (("constant", "a", "b"), ("constant",))
    )
    scores, terms = rng.normal(size=5), {"a": rng.normal(size=5), "b": rng.normal(size=5)}
    expected = second.unbounded(first.unbounded(scores, terms))
    np.testing.assert_allclose(first.followed_by(second).unbounded(scores, terms), expected)


def test_the_gradient_of_pooled_odds_matches_finite_differences():
    votes, truths = np.random.default_rng(0).normal(size=(2, 3)), np.array([True, False])

    def loss(flat):
        odds = 2 * flat.reshape(votes.shape).mean(axis=1)
        return -np.log(special.expit(np.where(truths, odds, -odds)) + 0.02).sum()

    found = np.broadcast_to(pooled_network.odds_gradient(votes, truths), votes.shape)
    expected = optimize.approx_fprime(votes.ravel(), loss)
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-5)
