from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from voxtrace.errors import InputError
from voxtrace.voice.posterior import (
    F0,
    FORMANTS,
    SHIFTS,
    Cliffs,
    Posterior,
    Prior,
    by_sex_and_shift,
    student,
)

PRIOR = Prior((1.4, 2.2, 15), (0, 1, 1), 1, 1, 0.3, 0, 1)
FREEDOM = 5


def one_slider(female_odds, if_man, if_woman, traces=(1, 1)):
    voice = by_sex_and_shift(female_odds, np.array([if_man, if_woman]), np.full(2, 0.5), FREEDOM)
    return Posterior.of(PRIOR, voice, None, np.array(traces))


def passing_for_a_woman(probability):
    """A natural woman, or a man whose formants rose by 2.5 semitones and whose F0 by 10."""
    formants = by_sex_and_shift(-20, np.array([2.5, 0]), np.ones(2), FREEDOM)
    f0 = student(np.array([10.0, 0]), np.ones(2), FREEDOM)
    return one_slider(20, 4, 0).or_apart(probability, formants, f0)


def test_two_sliders_have_the_intervals_of_their_own_distributions():
    found, reach = passing_for_a_woman(1), stats.t.ppf(0.95, FREEDOM)
    assert found.estimate(FORMANTS) == pytest.approx((2.5, 2.5 - reach, 2.5 + reach), abs=0.06)
    assert found.estimate(F0) == pytest.approx((10, 10 - reach, 10 + reach), abs=0.1)
    assert found.p_apart == found.p_disguised == pytest.approx(1)


def test_where_both_readings_fit_the_sex_is_open_and_both_shifts_are_candidates():
    found = passing_for_a_woman(0.5)
    assert found.p_female == pytest.approx(0.5, abs=0.01)
    shifts, logs = found.candidates(1, 0.05)
    assert shifts.tolist() == [0, 1, 2, 3, 4]
    assert np.exp(logs).sum() == pytest.approx(1)


def test_one_slider_is_the_special_case():
    found = one_slider(-3, 5, 1)
    assert found.estimate(FORMANTS) == found.estimate(F0) == (found.semitones, *found.interval)
    assert found.p_apart == 0


def test_splices_multiply_the_odds_of_their_own_direction():
    plain, spliced = one_slider(-20, 1.5, 0), one_slider(-20, 1.5, 0, traces=(1, 4))
    odds = [x.disguised[0] / x.natural[0] for x in (plain, spliced)]
    np.testing.assert_allclose(odds[1], odds[0] * np.where(SHIFTS < 0, 1, 4))


def test_splices_leave_the_sex_alone():
    plain, spliced = one_slider(0, 4, 0), one_slider(0, 4, 0, traces=(0.5, 8))
    assert 0.6 < plain.p_female < 0.99
    assert spliced.p_female == pytest.approx(plain.p_female)


def test_other_speech_can_settle_the_sex_and_with_it_the_shift():
    alone = one_slider(0, 4, 0)
    as_man = alone.with_female_odds(-5)
    assert as_man.female_odds == pytest.approx(-5)
    assert (alone.semitones, as_man.semitones) == pytest.approx((0, 4), abs=0.05)


def test_a_recording_is_disguised_if_any_stretch_is():
    natural, raised = one_slider(-9, 0, -4), one_slider(-9, 6, 2)
    both = Posterior.mixed([natural, raised], [3, 1])
    assert natural.p_disguised < 0.1
    assert both.p_disguised == pytest.approx(raised.p_disguised)
    shifts, logs = both.candidates(3, 0.01)
    assert np.exp(logs[shifts == 6]) == pytest.approx(0.25, abs=0.02)


def test_a_leak_keeps_the_formants_and_has_its_own_shift_of_f0():
    found = passing_for_a_woman(0.8).or_leaky(
        0.95, student(np.array([5.0, 1]), np.ones(2), FREEDOM)
    )
    assert found.p_leak == pytest.approx(0.8 * 0.95)
    assert found.p_female == pytest.approx(passing_for_a_woman(0.8).p_female)
    assert found.estimate(FORMANTS).semitones == pytest.approx(0, abs=0.1)
    assert found.leak.semitones == pytest.approx(5, abs=0.05)


def test_the_likelihood_is_students_t_with_its_centre_kept_on_the_grid():
    found = student(np.array([2.0, 40]), np.array([0.5, 3]), FREEDOM)
    wanted = stats.t.pdf(SHIFTS, FREEDOM, [[2], [15]], [[0.5], [3]])
    np.testing.assert_allclose(found * stats.t.pdf(0, FREEDOM), wanted)


def test_an_edge_draws_the_shift_to_itself_and_leaves_its_probability():
    prior = replace(PRIOR, edge_weight=9)
    voice = by_sex_and_shift(0, np.array([-2.0, -3]), np.ones(2), FREEDOM)
    plain, edged = (Posterior.of(prior, voice, edge, np.ones(2)) for edge in (None, -4))
    fit, share = 1 + 9 * np.exp(-0.5 * ((SHIFTS + 4) / 0.3) ** 2), plain.disguised.sum()
    disguised, fitted = (x * fit / (x * fit).sum() for x in (plain.disguised, voice))
    np.testing.assert_allclose(edged.disguised, share * disguised)
    np.testing.assert_allclose(edged.evidence, (1 - share) * voice / voice.sum() + share * fitted)


def test_a_third_slider_is_an_error():
    with pytest.raises(InputError, match="sliders are 0 and 1"):
        one_slider(0, 4, 0).estimate(2)


def lowering_odds(edge, semitones):
    prior = replace(PRIOR, full_band_if_lowered=0.25, cliffs=Cliffs(-0.6, 0.7, 0.04))
    return prior.lowering(edge)[np.searchsorted(SHIFTS, semitones)]


def test_an_edge_counts_for_the_lowering_that_explains_it_and_against_a_deeper_one():
    at_the_peak = stats.norm.pdf(0, scale=0.7) / 0.04 + 1
    assert lowering_odds(-5, -4.4) == pytest.approx(0.25 + 0.75 * at_the_peak)
    assert lowering_odds(-5, -1.5) == pytest.approx(1, abs=0.01)
    assert lowering_odds(-5, -9) == pytest.approx(0.25, abs=0.01)
    assert lowering_odds(0, -3) == pytest.approx(0.25, abs=0.01)
    assert lowering_odds(-5, 4) == lowering_odds(None, -4) == 1
