"""The metrics against scikit-learn and llreval, and the intervals against a plain bootstrap."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from voxtrace import InputError, VoxtraceError, metrics, validation

FUNCTIONS = [getattr(metrics, name) for name in metrics.__all__]


@pytest.fixture(params=range(12))
def trials(request):
    rng = np.random.default_rng(request.param)
    labels = np.r_[0, 1, rng.random(rng.choice([3, 50, 3000])) < rng.uniform(0.05, 0.9)].astype(int)
    scores = 2 * rng.standard_normal(len(labels)) + rng.uniform(-1, 6) * (labels - 0.5)
    return labels, scores.round(rng.choice([0, 1, 12]))


def test_against_scikit_learn(trials):
    false_alarm, hit, _ = roc_curve(*trials)
    assert metrics.auc(*trials) == pytest.approx(roc_auc_score(*trials))
    assert metrics.eer(*trials) == pytest.approx(np.interp(0, false_alarm + hit - 1, false_alarm))
    cost = (0.1 * (1 - hit) + 0.99 * false_alarm).min()
    assert metrics.min_dcf(*trials) == pytest.approx(cost)
    assert metrics.min_dcf(*trials, normalize=True) == pytest.approx(cost / 0.1)
    corners = set(zip(false_alarm.round(9), (1 - hit).round(9), strict=True))
    ours = set(zip(*np.round(metrics.det_points(*trials), 9), strict=True))
    every = roc_curve(*trials, drop_intermediate=False)
    assert ours <= set(zip(every[0].round(9), (1 - every[1]).round(9), strict=True))
    assert {(0, 1), (1, 0)} <= ours & corners


def test_against_llreval(trials):
    llreval = pytest.importorskip("llreval.quick_eval")
    from llreval.cllr import cross_entropy

    labels, scores = trials
    eer, cllr, min_cllr = llreval.scoreslabels_2_eer_cllr_mincllr(scores, labels)
    assert metrics.eer(*trials, convex_hull=True) == pytest.approx(eer, abs=1e-5)
    assert metrics.cllr(*trials) == pytest.approx(cllr)
    assert metrics.cllr(labels, scores / np.log(10), base=10) == pytest.approx(cllr)
    assert metrics.min_cllr(*trials) == pytest.approx(min_cllr, abs=1e-9)
    curve = metrics.ece_curve(*trials)
    expected = cross_entropy(scores[labels == 1], scores[labels == 0], 10 / 11)
    assert curve.actual[curve.log10_prior_odds == 1] == pytest.approx(expected)
    assert (curve.minimum <= np.minimum(curve.actual, curve.neutral) + 1e-12).all()


def test_tippett_points_count_trials(trials):
    labels, scores = trials
    thresholds, target, nontarget = metrics.tippett_points(*trials, points=20)
    for kind, shares in ((1, target), (0, nontarget)):
        np.testing.assert_allclose(shares, (scores[labels == kind, None] >= thresholds).mean(0))


def test_equal_perfect_and_extreme_scores():
    labels = [1, 0, 0, 1, 0]
    assert (metrics.eer(labels, [3] * 5), metrics.auc(labels, [3] * 5)) == (0.5, 0.5)
    assert (metrics.cllr(labels, [0] * 5), metrics.min_cllr(labels, [3] * 5)) == (1, 1)
    assert (metrics.eer(labels, labels), metrics.min_cllr(labels, labels)) == (0, 0)
    assert metrics.eer([-1, 1], [1, 0]) == 1
    assert metrics.cllr([0, 1], [1e6, 1e6], base=2) == pytest.approx(5e5)


def test_millions_of_trials():
    rng = np.random.default_rng(0)
    labels = rng.random(3_500_000) < 0.02
    scores = rng.standard_normal(len(labels)) + 2 * labels
    assert metrics.eer(labels, scores) == pytest.approx(0.15866, abs=0.003)


@pytest.mark.parametrize("function", [*FUNCTIONS, validation.summarize])
def test_bad_input(function):
    for labels, scores in [
        *(([0, 1], bad) for bad in ([0, np.nan], [0, 1e301], [1], "ab", None, [[0, 1]], [0, 1j])),
        *((bad, [0, 1]) for bad in ([1, 1], [0, 0], [1, 2], [1, np.nan], ["0", "1"], None)),
        ([], []),
    ]:
        with pytest.raises(VoxtraceError):
            function(labels, scores)
    scores = np.arange(8.0).astype(">f8")[::-2]
    assert repr(function([0, 1, 0, 1], scores)) == repr(function([0, 1, 0, 1], [7, 5, 3, 1]))
    assert scores.tolist() == [7, 5, 3, 1]


def test_intervals_equal_those_of_copying_the_trials():
    rng = np.random.default_rng(1)
    known, questioned = rng.integers(8, size=(2, 600))
    labels = known == questioned
    scores = (rng.standard_normal(600) + labels * (1 + known / 4) - 1).round(1)
    summary = validation.summarize(labels, scores, known, questioned, seed=5, resamples=60)

    def figures(times):
        trials = np.repeat(labels, times), np.repeat(scores, times)
        cllr = metrics.cllr(*trials, base=10)
        min_dcf, normalised = (metrics.min_dcf(*trials, normalize=x) for x in (False, True))
        return metrics.eer(*trials), min_dcf, cllr, metrics.min_cllr(*trials), normalised

    rng = np.random.default_rng(5)
    draws = [np.bincount(rng.integers(8, size=8), minlength=8) for _ in range(60)]
    copies = [figures(n[known] * np.where(labels, 1, n[questioned])) for n in draws]
    expected = np.vstack([figures(1), np.quantile(copies, [0.025, 0.975], axis=0)]).T
    np.testing.assert_allclose([row[1:] for row in summary.rows()], expected)
    assert (summary.speakers, summary.same_trials) == (8, labels.sum())


def test_intervals_need_speakers():
    trials = [1, 0, 1, 0], [1.0, 0.0, 2.0, 1.5]
    assert validation.summarize(*trials).cllr.low is None
    assert validation.summarize(*trials, list("aabb"), list("abba")).eer.high is None
    for speakers in (["a"], "abcd", ["a", "", "b", "c"], [[1], [2], [3], [4]], 3):
        with pytest.raises(InputError, match="speakers"):
            validation.summarize(*trials, speakers)


def test_infinite_ratios_count_as_the_most_extreme():
    labels = [1] * 4 + [0] * 4
    right = [np.inf, 2, 2, 2, -2, -2, -2, -np.inf]
    wrong = [-np.inf, 2, 2, 2, -2, -2, -2, np.inf]
    assert metrics.cllr(labels, right, base=10) == pytest.approx(0.75 * np.log2(1.01))
    assert (metrics.eer(labels, wrong), metrics.cllr(labels, wrong)) == (0.25, np.inf)
    assert metrics.min_dcf(labels, wrong) == pytest.approx(0.1)
    summary = validation.summarize(labels, wrong, list("abcdefgh"))
    assert (summary.eer.value, summary.cllr.value, summary.cllr.high) == (0.25, np.inf, np.inf)
    assert summary.cllr.low == pytest.approx(np.log2(1.01))
